"""The library's face: `Tracker` for now, `WindowTracker` and `track_sequence` for later but better."""

from .online import Tracker
from .windowed import WindowTracker, track_sequence

__all__ = ["Tracker", "WindowTracker", "track_sequence"]
