"""Objects in metres: from any sensors' detections to one list in a fixed frame, with predicted paths."""
