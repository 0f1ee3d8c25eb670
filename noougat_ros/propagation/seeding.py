"""Seeds for label propagation, and the tracks that they ride on. The node and the command share these."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.existence import MIN_EXISTENCE, counted
from noougat_ros.propagation import seeds
from noougat_ros.propagation.crops import bounds_of
from noougat_ros.propagation.results import Labels
from noougat_ros.tracking.settings import MAX_LATENCY
from noougat_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from noougat_ros.propagation.propagator import Propagator

_CONTAINED = 0.5  # share of a seed's bounds that its track's box must hold
_REMEMBERED = 600  # messages of tracks


class Seed(NamedTuple):
    """One object's first labels: a boolean mask or a box, or keypoints, or both."""

    mask: Array | None = None
    box: Array | None = None
    points: Array | None = None
    joints: Sequence[str] | None = None

    def bounds(self, size: tuple[int, int]) -> Array:
        """The box around it. A seed that does not fit an image of that width and height is a ValueError."""
        found = []
        if self.mask is not None:
            found.append(bounds_of(seeds.checked_masks(self.mask, size, 1)[1]))
        if self.box is not None:
            found.append(seeds.checked_box(self.box, size))
        if self.points is not None:
            points = seeds.checked_keypoints(self.points, self.joints, size)[1]
            found.append(np.r_[points.min(axis=0), points.max(axis=0) + 1])
        corners = np.array(found)
        return np.r_[corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)]

    def plant(self, propagator: "Propagator", image: Array, identity: int, guide: Array | None) -> Labels:
        boxes = {} if guide is None else {identity: guide}
        labels = Labels(image.shape[1::-1])
        if self.points is not None:
            labels |= propagator.seed_keypoints(image, self.points, self.joints, identity, boxes=boxes)
        if self.mask is not None:
            labels |= propagator.seed_mask(image, self.mask, identity, boxes=boxes)
        elif self.box is not None:
            labels |= propagator.seed_box(image, self.box, identity, boxes=boxes)
        return labels


def track_under(bounds: Array, boxes: Mapping[int, Array]) -> int | None:
    """The id of the box that fits a seed's bounds best, among those that hold most of them. A seed may be a part."""
    best, choice = 0.0, None
    own = np.prod(bounds[2:] - bounds[:2])
    for identity, box in boxes.items():
        shared = (np.minimum(box[2:], bounds[2:]) - np.maximum(box[:2], bounds[:2])).clip(0).prod()
        overlap = shared / (own + np.prod(box[2:] - box[:2]) - shared)
        if shared >= _CONTAINED * own and overlap > best:
            best, choice = overlap, identity
    return choice


class TrackHistory:
    """A tracker's latest results, from which boxes are had for the time of any recent image."""

    def __init__(self, min_existence: float = MIN_EXISTENCE) -> None:
        self._min_existence = min_existence
        self._frames: deque[Tracks] = deque(maxlen=_REMEMBERED)

    def add(self, tracks: Tracks) -> None:
        """A silent detector's last frame is repeated with all rows coasting. That tells nothing new."""
        if not (self._frames and self._frames[-1].stamp == tracks.stamp):
            self._frames.append(tracks)

    def boxes_at(self, stamp: float) -> dict[int, Array]:
        """The objects seen in the nearest frame and not doubtful, moved to `stamp`; none if it is too far away."""
        nearest = min(reversed(self._frames), key=lambda tracks: abs(tracks.stamp - stamp), default=None)
        if nearest is None or abs(ahead := stamp - nearest.stamp) > MAX_LATENCY:
            return {}
        seen = counted(nearest, self._min_existence)
        return dict(
            zip(nearest.ids[seen].tolist(), nearest.boxes[seen] + ahead * nearest.velocities[seen], strict=True)
        )
