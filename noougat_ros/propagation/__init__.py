"""Masks and keypoints, marked once and followed with no model trained for them (Waldmann et al.)."""
