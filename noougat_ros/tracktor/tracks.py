"""What Tracktor remembers of each identity: where to look for it next, and how it looks."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracking.rounding import match
from noougat_ros.tracktor.overlaps import pairwise_iou
from noougat_ros.tracktor.settings import AlgorithmSettings
from noougat_ros.vision.detectors import Found

STEPS = 5  # displacements that a velocity is the mean of
LOOKS = 10  # embeddings that an appearance is the mean of


class RegressedTrack:
    """`box` is in the newest frame. A track is active if it was seen in that frame."""

    def __init__(self, identity: int) -> None:
        self.identity = identity
        self.box, self.label, self.seen, self.active = np.zeros(4), 0, 0.0, False
        self._steps: deque[Array] = deque(maxlen=STEPS)  # right, down, seconds; without the camera's share
        self._looks: deque[Array] = deque(maxlen=LOOKS)

    def expected(self, warp: Array | None, seconds: float) -> Array:
        """The box after the camera's motion and so many seconds of its own."""
        box = self.box if warp is None else (self.box.reshape(2, 2) @ warp[:, :2].T + warp[:, 2]).ravel()
        if not (seconds and self._steps):
            return box
        right, down, elapsed = sum(self._steps, np.zeros(3))
        return box + np.array([right, down] * 2) * (seconds / elapsed)

    def see(self, stamp: float, box: Array, label: int, look: Array | None, warp: Array | None) -> None:
        if self.active:
            shift = (box - self.expected(warp, 0.0)).reshape(2, 2).mean(0)
            self._steps.append(np.append(shift, stamp - self.seen))
        else:
            self._steps.clear()
        self.box, self.label, self.seen, self.active = box, label, stamp, True
        if look is not None and look.any():
            self._looks.append(look)

    def miss(self, expected: Array) -> None:
        self.box, self.active = expected, False

    def distances(self, looks: Array) -> Array:
        """The cosine distance to each unit row; infinite where either side has no appearance."""
        if not self._looks:
            return np.full(len(looks), np.inf)
        return np.where(looks.any(1), 1 - looks @ unit_rows(np.mean(self._looks, 0, keepdims=True))[0], np.inf)


def unit_rows(embeddings: Array) -> Array:
    """A row that has no direction becomes zero."""
    norms = np.linalg.norm(embeddings, axis=1, keepdims=True)
    return np.divide(embeddings, norms, out=np.zeros_like(embeddings), where=np.isfinite(norms) & (norms > 0))


def reidentify(
    lost: Sequence[RegressedTrack], boxes: Array, found: Found, looks: Array, settings: AlgorithmSettings
) -> Array:
    """For each detection, the identity that it revives, or 0. `boxes` are where the lost tracks are expected."""
    distances = np.array([track.distances(looks) for track in lost]).reshape(len(lost), len(looks))
    allowed = (distances < settings.reid_distance) & (pairwise_iou(boxes, found.boxes) >= settings.reid_overlap)
    allowed &= np.array([track.label for track in lost])[:, None] == found.classes
    tails, heads = map(np.ascontiguousarray, np.nonzero(allowed))
    partners = match(tails, heads, settings.reid_distance - distances[allowed], 0.0, len(looks))
    return np.array([*(track.identity for track in lost), 0])[partners]
