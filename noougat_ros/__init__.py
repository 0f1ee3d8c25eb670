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
    from .tracker import Tracker, WindowTracker, track_sequence
    from .tracking.tracks import Counts, Frame, Tracks

__all__ = ["Counts", "Frame", "Tracker", "Tracks", "WindowTracker", "track_sequence"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that only wants `noougat_ros.msg` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(".tracker", __name__)
    except AttributeError as error:  # Python would drop it, and say that this package has no such name
        raise ImportError(f"{__name__}.{name} failed to import: {error}") from error
    return getattr(module, name)
