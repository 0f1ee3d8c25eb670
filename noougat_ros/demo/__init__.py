"""`make demo`: a drive down a generated street through the real world_node, and what forecasts gain."""
