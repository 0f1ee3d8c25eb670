"""Boxes in, tracks out. Nothing here knows of ROS, files or torch."""
