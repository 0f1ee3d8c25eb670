"""Keypoints to soft labels on a grid of cells, and back, at a finer resolution than the cells."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.propagation.crops import Crop
from noougat_ros.propagation.results import Keypoints, frozen

_SPREAD = 0.5  # cells; of each joint's Gaussian
_TOP = 5  # cells that a position is the mean of
_NEAR = 2  # and how far from the strongest they may lie, so that two legs do not average to the air between them
_GONE = 0.001  # confidence under which a joint is missing
_FAINT = 0.1  # share of the median confidence that a joint needs to steer the crop
_FLESH = 1.15  # an object's size over that of its joints' bounds
_LONELY = 0.2  # share of the image's shorter side around one or two joints, which say nothing of the object's size


class KeypointCodec:
    """A channel for each joint."""

    parts = True

    def __init__(self, joints: tuple[str, ...], points: Array, image_size: tuple[int, int]) -> None:
        self.first = Keypoints(joints, frozen(points), frozen(np.ones(len(points))))
        self._least = _LONELY * min(image_size) if len(points) < 3 else 1.0
        self._peaks = np.ones(len(points))
        self.first_bounds = self._around(points)

    def encode(self, crop: Crop) -> Array:
        x, y = crop.to_cells(self.first.points).T
        squares = (np.arange(crop.rows)[:, None, None] - y) ** 2 + (np.arange(crop.columns)[:, None] - x) ** 2
        soft = np.exp(-squares / (2 * _SPREAD**2)).astype(np.float32)
        soft[soft < 1e-6] = 0  # they would decay to subnormal numbers, which are slow
        self._peaks = soft.max(axis=(0, 1))
        return soft

    def decode(self, soft: Array, crop: Crop) -> Keypoints:
        channels = soft.reshape(crop.rows * crop.columns, -1).T
        ys, xs = np.divmod(np.arange(channels.shape[1]), crop.columns)
        peak = channels.argmax(axis=1)[:, None]
        near = channels * ((np.abs(ys - ys[peak]) <= _NEAR) & (np.abs(xs - xs[peak]) <= _NEAR))
        top = np.argpartition(-near, _TOP, axis=1)[:, :_TOP]
        weights = np.take_along_axis(near, top, axis=1)
        confidences = np.minimum(weights.max(axis=1) / self._peaks, 1).astype(float)
        total = np.where(confidences < _GONE, np.nan, weights.sum(axis=1))[:, None]
        cells = np.c_[(xs[top] * weights).sum(axis=1), (ys[top] * weights).sum(axis=1)] / total
        return Keypoints(self.first.joints, frozen(crop.to_pixels(cells)), frozen(confidences))

    def bounds(self, soft: Array, crop: Crop) -> Array | None:
        """Where the joints lie in the image, or None if all are gone."""
        found = self.decode(soft, crop)
        sure = found.confidences >= max(_GONE, _FAINT * float(np.median(found.confidences)))
        return self._around(found.points[sure]) if sure.any() else None

    def _around(self, points: Array) -> Array:
        low, high = points.min(axis=0), points.max(axis=0) + 1
        lack = (np.maximum(_FLESH * (high - low), self._least) - (high - low)) / 2
        return np.r_[low - lack, high + lack]
