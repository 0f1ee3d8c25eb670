"""Which boxes overlap, and their best one-to-one pairing. Both are sparse, so their cost is linear in the frames."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.formats.boxes import iou
from noougat_ros.tracking.rounding import match

ROUNDING = 1e-12
"""An overlap this close to a threshold has reached it."""

MATCH_IOU = 0.5 - ROUNDING

_CROWD = 100  # boxes in a frame, from which sorting them is quicker than trying every pair


class Overlaps(NamedTuple):
    """Pairs of rows from two records, in the order of the first's rows."""

    first: Array
    second: Array
    iou: Array

    def where(self, keep: Array) -> "Overlaps":
        return Overlaps(self.first[keep], self.second[keep], self.iou[keep])

    def matched(self) -> "Overlaps":
        """The one-to-one pairs, each with an IoU of 0.5 or more, whose IoUs have the largest sum."""
        close = self.where(self.iou >= MATCH_IOU)
        return close.where(assign(*close))


def overlaps(first: BoxFrames, second: BoxFrames) -> Overlaps:
    """Every pair of boxes that share a frame and some area."""
    if len(first) != len(second):
        raise ValueError(f"Boxes of {len(first)} frames cannot be compared with boxes of {len(second)}")
    a, b = (np.ascontiguousarray(side.corners, np.float32) for side in (first, second))
    lows, highs = second.starts[first.frame], second.starts[first.frame + 1]
    if len(crowded := np.flatnonzero(np.diff(second.starts) > _CROWD)):
        order = np.arange(len(b))
        for frame in crowded.tolist():  # a box can touch only a run of those that are sorted by their left edges
            own, (start, end) = slice(*first.starts[frame : frame + 2]), second.starts[frame : frame + 2]
            order[start:end] = rows = start + b[start:end, 0].argsort()
            lows[own] = start + np.fmax.accumulate(b[rows, 2]).searchsorted(a[own, 0])
            highs[own] = start + b[rows, 0].searchsorted(a[own, 2])
        left, places = _touching(a, b.take(order, axis=0), lows, highs)
        right = np.sort(left * len(b) + order[places], kind="stable") - left * len(b)
    else:
        left, right = _touching(a, b, lows, highs)
    return Overlaps(left, right, iou(a.take(left, axis=0), b.take(right, axis=0)))


def assign(rows: Array, columns: Array, weights: Array) -> Array:
    """Mark the edges of the matching of greatest weight. `rows` is sorted.

    Most edges outweigh all their rivals together, and so are in it. Only what they leave open is searched.
    """
    weights = weights.astype(float, copy=False)
    chosen = 3 * weights > (np.bincount(rows, weights)[rows] + np.bincount(columns, weights)[columns]) * (1 + ROUNDING)
    left = np.flatnonzero(np.bincount(rows, chosen)[rows] + np.bincount(columns, chosen)[columns] == 0)
    distinct, heads = np.unique(columns[left], return_inverse=True)
    chosen[left] = match(rows[left], heads, weights[left], 0.0, len(distinct))[heads] == rows[left]
    return chosen


@kernel
def _touching(a: Array, b: Array, lows: Array, highs: Array) -> Array:
    """(2, n) the rows of each pair. Row i of `a` is tried against rows lows[i] to highs[i] of `b`."""
    pairs, count = np.empty((2 * len(a) + 1, 2), np.int64), 0
    for i in range(len(a)):
        while count + highs[i] - lows[i] > len(pairs):
            pairs = np.concatenate((pairs, pairs))
        x1, y1, x2, y2 = a[i, 0], a[i, 1], a[i, 2], a[i, 3]
        for j in range(lows[i], highs[i]):
            pairs[count, 0], pairs[count, 1] = i, j  # kept only if they touch; a branch here costs more
            count += (min(x2, b[j, 2]) > max(x1, b[j, 0])) & (min(y2, b[j, 3]) > max(y1, b[j, 1]))
    return pairs[:count].T.copy()
