"""Overlaps among a frame's few boxes, as corners."""

import numpy as np

from noougat_ros.core import Array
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
