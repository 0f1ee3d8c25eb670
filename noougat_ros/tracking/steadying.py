"""The last touch to a window's boxes: each side moves towards a straight line through its track's nearby boxes.

It does so only as far as the side keeps to such lines within its own uncertainty. So a walker's box stops trembling,
while a dancer's, or one that a shaking camera throws about, stays where it was seen.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .prediction import Prediction

WIDTHS = (0.07, 0.2, 0.4)  # seconds: the standard deviations of the fits' Gaussian weights, one fit after the other
REACH = 2.5  # of those
TOLERANCE = 0.45  # of a side's stddev, by which it may usually miss a line that is then half believed


@subroutine
def _neighbours(row: int, ids: Array, stamps: Array, reach: float) -> range:
    first = last = row
    while first and ids[first - 1] == ids[row] and stamps[row] - stamps[first - 1] < reach:
        first -= 1
    while last + 1 < len(ids) and ids[last + 1] == ids[row] and stamps[last + 1] - stamps[row] < reach:
        last += 1
    return range(first, last + 1)


@kernel
def _shifts(ids: Array, stamps: Array, sides: Array, stddev: Array, width: float) -> Array:
    """How far to move each side. The rows are in order of id, then of time."""
    misses, shifts, sums = np.zeros(sides.shape), np.zeros(sides.shape), np.empty((4, 5))
    for row in range(len(ids)):
        sums[:] = 0.0
        for other in _neighbours(row, ids, stamps, REACH * width):
            lag = (stamps[other] - stamps[row]) / width
            near = math.exp(-lag * lag / 2)
            for c in range(4):
                weight, rise = near * (stddev[row, c] / stddev[other, c]) ** 2, sides[other, c] - sides[row, c]
                for k, term in enumerate((1.0, lag, lag * lag + 1e-6, rise, lag * rise)):
                    sums[c, k] += weight * term
        for c in range(4):
            total, lags, squares, rises, products = sums[c, 0], sums[c, 1], sums[c, 2], sums[c, 3], sums[c, 4]
            misses[row, c] = (squares * rises - lags * products) / (total * squares - lags * lags)
    for row in range(len(ids)):
        others = _neighbours(row, ids, stamps, REACH * width)
        for other in others:
            for c in range(4):
                shifts[row, c] += (misses[other, c] / stddev[other, c]) ** 2 / len(others)
        for c in range(4):
            shifts[row, c] = misses[row, c] / (1 + (shifts[row, c] / TOLERANCE**2) ** 2)
    return shifts


def steady(predictions: list[Prediction]) -> None:
    """Move the paths of consecutive frames in place. Coasting objects are left alone."""
    ids, coasting = (np.concatenate([getattr(one, name) for one in predictions]) for name in ("ids", "coasting"))
    sizes = [len(one.ids) for one in predictions]
    stamps = np.repeat([one.scene["stamp"][0] for one in predictions], sizes)
    sides = np.concatenate([one.paths.corners[:, 0] for one in predictions])
    extents = sides[:, 2:] - sides[:, :2]
    stddev = np.concatenate([one.paths.spreads[:, 0] for one in predictions]) * np.tile(extents, 2)
    rows = np.flatnonzero(~coasting & (stddev > 0).all(1))
    rows, shifts = rows[np.argsort(ids[rows], kind="stable")], np.zeros_like(sides)
    for width in WIDTHS:
        shifts[rows] += _shifts(ids[rows], stamps[rows], sides[rows] + shifts[rows], stddev[rows], width)
    shifts[(shifts[:, :2] - shifts[:, 2:] > extents / 2).any(1)] = 0  # a box must not turn inside out
    for one, own in zip(predictions, np.split(shifts, np.cumsum(sizes)[:-1]), strict=True):
        one.paths.corners[:] += own[:, None]
