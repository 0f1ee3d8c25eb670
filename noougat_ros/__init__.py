"""Stable identities and timestamped forecasts from any detector's boxes.

from noougat_ros import Tracker

tracker = Tracker(image_size=(1920, 1080))
tracks = tracker.update(12.0, [[100, 200, 140, 300]], [0.9], ["person"])
ahead = tracker.forecast(12.1)
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

__path__ = pkgutil.extend_path(__path__, __name__)  # a checkout finds the generated noougat_ros.msg

if TYPE_CHECKING:
    from .tracking.intake import Frame
    from .tracking.tracker import Tracker
    from .tracking.tracks import Counts, Tracks
    from .tracking.windows import WindowTracker, track_sequence

__all__ = ["Counts", "Frame", "Tracker", "Tracks", "WindowTracker", "track_sequence"]
_MODULES = dict(zip(__all__, ("tracks", "intake", "tracker", "tracks", "windows", "windows"), strict=True))


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that only wants `noougat_ros.msg` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".tracking.{_MODULES[name]}", __name__), name)
