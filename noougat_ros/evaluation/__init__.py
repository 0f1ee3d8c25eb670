"""Scores for any tracker's results, on time and under latency. `scoring.score` is the entry point for Python."""
