"""Tracktor: tracking from images alone, by asking a detector's head where last frame's boxes have gone."""
