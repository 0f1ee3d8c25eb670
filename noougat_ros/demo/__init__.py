"""`make demo`: a generated scene through the real node, and what forecasting gained."""
