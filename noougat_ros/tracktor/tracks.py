"""What Tracktor remembers of each identity, and the overlaps and appearances by which it tells them apart."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracking.rounding import match
from noougat_ros.tracktor.settings import AlgorithmSettings
from noougat_ros.vision.detectors import Found

SAME_OBJECT = 0.75  # IoU above which boxes of two classes are one object, named twice


def pairwise_iou(first: Array, second: Array) -> Array:
    """(n, m) for (n, 4) and (m, 4)."""
    a, b = first[:, None], second[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(2)
    areas = (a[..., 2:] - a[..., :2]).prod(2) + (b[..., 2:] - b[..., :2]).prod(2)
    return shared / np.maximum(areas - shared, 1e-12)


def clashes(first: Found, second: Found, limit: float) -> Array:
    """(n, m) whether two boxes are taken for one object. A rider and a bicycle may overlap by more than `limit`."""
    limits = np.where(first.classes[:, None] == second.classes, limit, max(limit, SAME_OBJECT))
    return pairwise_iou(first.boxes, second.boxes) > limits


def survivors(found: Found, least_score: float, limit: float) -> Array:
    """The rows that score over `least_score` and pass non-maximum suppression, strongest first."""
    order = np.argsort(-found.scores, kind="stable")[: np.count_nonzero(found.scores > least_score)]
    clashing, kept = clashes(found.rows(order), found.rows(order), limit), np.ones(len(order), bool)
    for rank in range(len(order)):
        if kept[rank]:
            kept[rank + 1 :] &= ~clashing[rank, rank + 1 :]
    return order[kept]


STEPS = 5  # displacements that a velocity is the mean of
EMBEDDINGS = 10  # embeddings that an appearance is the mean of


class RegressedTrack:
    """`box` is in the newest frame. A track is active if it was seen in that frame."""

    def __init__(self, identity: int) -> None:
        self.identity = identity
        self.box, self.label, self.seen, self.active = np.zeros(4), 0, 0.0, False
        self._steps: deque[Array] = deque(maxlen=STEPS)  # right, down, seconds; without the camera's share
        self._embeddings: deque[Array] = deque(maxlen=EMBEDDINGS)

    def expected(self, warp: Array | None, seconds: float) -> Array:
        """The box after the camera's motion and so many seconds of its own."""
        box = self.box if warp is None else (self.box.reshape(2, 2) @ warp[:, :2].T + warp[:, 2]).ravel()
        if not (seconds and self._steps):
            return box
        right, down, elapsed = sum(self._steps, np.zeros(3))
        return box + np.array([right, down] * 2) * (seconds / elapsed)

    def see(self, stamp: float, box: Array, label: int, embedding: Array | None, warp: Array | None) -> None:
        if self.active:
            shift = (box - self.expected(warp, 0.0)).reshape(2, 2).mean(0)
            self._steps.append(np.append(shift, stamp - self.seen))
        else:
            self._steps.clear()
        self.box, self.label, self.seen, self.active = box, label, stamp, True
        if embedding is not None and embedding.any():
            self._embeddings.append(embedding)

    def miss(self, expected: Array) -> None:
        self.box, self.active = expected, False

    def distances(self, embeddings: Array) -> Array:
        """The cosine distance to each unit row; infinite where either side has no appearance."""
        if not self._embeddings:
            return np.full(len(embeddings), np.inf)
        return np.where(
            embeddings.any(1), 1 - embeddings @ unit_rows(np.mean(self._embeddings, 0, keepdims=True))[0], np.inf
        )


def unit_rows(embeddings: Array) -> Array:
    """A row that has no direction becomes zero."""
    norms = np.linalg.norm(embeddings, axis=1, keepdims=True)
    return np.divide(embeddings, norms, out=np.zeros_like(embeddings), where=np.isfinite(norms) & (norms > 0))


def reidentify(
    lost: Sequence[RegressedTrack], boxes: Array, found: Found, embeddings: Array, settings: AlgorithmSettings
) -> Array:
    """For each detection, the identity that it revives, or 0. `boxes` are where the lost tracks are expected."""
    distances = np.array([track.distances(embeddings) for track in lost]).reshape(len(lost), len(embeddings))
    allowed = (distances < settings.reid_distance) & (pairwise_iou(boxes, found.boxes) >= settings.reid_overlap)
    allowed &= np.array([track.label for track in lost])[:, None] == found.classes
    tails, heads = map(np.ascontiguousarray, np.nonzero(allowed))
    partners = match(tails, heads, settings.reid_distance - distances[allowed], 0.0, len(embeddings))
    return np.array([*(track.identity for track in lost), 0])[partners]
