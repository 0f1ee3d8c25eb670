"""What the work on images is told of the tracks."""

from typing import NamedTuple

from noougat_ros.tracking.settings import MAX_HORIZON
from noougat_ros.tracking.tracks import Array, Tracks


class Briefing(NamedTuple):
    """All that looking needs from tracking.

    Attributes:
        objects: (n, 4) rough boxes at the time of the image before, which are not background.
        image_size: What the boxes refer to, or 0, 0 for the image itself.
    """

    objects: Array
    image_size: tuple[int, int]


def rough_boxes(tracks: Tracks, stamp: float) -> Array:
    """Moved on in straight lines, since a mask does not need a forecast."""
    return tracks.boxes + min(max(stamp - tracks.stamp, 0.0), MAX_HORIZON) * tracks.velocities
