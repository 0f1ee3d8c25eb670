"""Scores in metres: WorldTracker on a robot's recording, against 3D ground truth or its own later estimates."""
