"""Images in: camera motion, appearance, forecasts from the newest frame, Tracktor and label propagation."""
