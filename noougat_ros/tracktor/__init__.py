"""Tracktor: tracking from images alone, by asking a detector's head where last frame's boxes have gone.

from noougat_ros.vision.tracktor import Tracktor

tracker = Tracktor(detector="fasterrcnn_mobilenet_v3_large_fpn", classes=["person"])
tracks = tracker.track(12.0, image)
ahead = tracker.forecast(12.1)
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from noougat_ros.tracktor.tracker import Tracktor

__all__ = ["Tracktor"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading the settings does not wait for Numba and OpenCV."""
    if name != "Tracktor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from noougat_ros.tracktor.tracker import Tracktor

    return Tracktor
