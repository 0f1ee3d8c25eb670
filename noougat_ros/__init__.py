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
    from .core.camera import Camera as Camera
    from .drop_in import DetectionsTracker as DetectionsTracker
    from .formats.drawing import Painter as Painter
    from .formats.drawing import draw as draw
    from .formats.top_view import TopView as TopView
    from .tracker import Tracker as Tracker
    from .tracker import WindowTracker as WindowTracker
    from .tracker import track_sequence as track_sequence
    from .tracking.aiming import TargetEstimate as TargetEstimate
    from .tracking.tracks import Counts as Counts
    from .tracking.tracks import Frame as Frame
    from .tracking.tracks import Tracks as Tracks
    from .world.objects import Objects as Objects
    from .world.tracker import MissingPose as MissingPose
    from .world.tracker import WorldTracker as WorldTracker

_NAMES = {
    "core.camera": ["Camera"],
    "drop_in": ["DetectionsTracker"],
    "formats.drawing": ["Painter", "draw"],
    "formats.top_view": ["TopView"],
    "tracker": ["Tracker", "WindowTracker", "track_sequence"],
    "tracking.aiming": ["TargetEstimate"],
    "tracking.tracks": ["Counts", "Frame", "Tracks"],
    "world.objects": ["Objects"],
    "world.tracker": ["MissingPose", "WorldTracker"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that only wants `noougat_ros.msg` does not wait for Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(f".{_MODULES[name]}", __name__)
    except AttributeError as error:  # Python would drop it, and say that this package has no such name
        raise ImportError(f"{__name__}.{name} failed to import: {error}") from error
    return getattr(module, name)
