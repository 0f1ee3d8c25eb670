"""Recordings through the node's pipeline, with their receive times as the clock."""
