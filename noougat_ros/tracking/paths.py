"""From the predictor's output to boxes, velocities and their uncertainty, at any time up to the last horizon."""

import math
from typing import NamedTuple

import numpy as np

from .boxes import Record, W, X, Y, clamp
from .compiling import kernel, subroutine
from .forecast import HORIZONS
from .tracks import Array

# A detector's steady error, which no track can reveal, across and down
BIAS = (0.02, 0.01)  # box sizes
DOUBTFUL_BIAS = (5.5, 2.4)  # pixels more, in full for a track whose scores usually fall short of 1 by...
FULL_DOUBT = 0.15
LARGEST_BIAS = 0.2  # box sizes
BIAS_FADING = 0.9  # of the spread's growth takes the bias's place: a forecast's spread was learned with some in it
GROWTH = 0.82  # of a spread with the horizon, against training's, whose cameras are wilder than real ones
COASTING_GROWTH = 0.2  # least relative growth of a coasting object's stddev, a second


class Paths(NamedTuple):
    """Where objects are heading: `anchors` (n, 4) are their last boxes, then comes a `Predictor`'s output.

    `biases` (n, 2) are the detector's likely steady errors across and down, in box sizes.
    """

    anchors: Array
    motions: Array
    spreads: Array
    biases: Array


@subroutine
def _corner(anchor: Array, motion: Array, c: int) -> float:
    axis = c % 2
    size = anchor[W + axis]
    half = size * math.exp(clamp(motion[W + axis], -2.0, 2.0)) / 2
    return anchor[axis] + size * motion[axis] + (half if c >= 2 else -half)


@kernel
def boxes_at(
    anchors: Array, motions: Array, spreads: Array, biases: Array, horizon: float
) -> tuple[Array, Array, Array]:
    """Corners, their velocities and their stddev, each (n, 4), for a horizon from 0 to MAX_HORIZON."""
    k = 0
    while k < len(HORIZONS) - 2 and horizon >= HORIZONS[k + 1]:
        k += 1
    length = HORIZONS[k + 1] - HORIZONS[k]
    share = (horizon - HORIZONS[k]) / length
    count = len(anchors)
    boxes, velocities, stddev = np.empty((count, 4)), np.empty((count, 4)), np.empty((count, 4))
    for row in range(count):
        for c in range(4):
            start, stop = _corner(anchors[row], motions[row, k], c), _corner(anchors[row], motions[row, k + 1], c)
            boxes[row, c], velocities[row, c] = start + share * (stop - start), (stop - start) / length
            spread = spreads[row, k, c] + share * (spreads[row, k + 1, c] - spreads[row, k, c])
            now = spreads[row, 0, c]
            spread = now + GROWTH * (spread - now)
            unseen = max(biases[row, c % 2] ** 2 - BIAS_FADING * (spread**2 - now**2), 0.0)
            stddev[row, c] = math.sqrt(spread**2 + unseen) * anchors[row, W + c % 2]
    return boxes, velocities, stddev


@subroutine
def _bias(tail: Record, moment: Record, c: int) -> float:
    doubt = min((1 - tail.usual_score * clamp(moment.peak_score, 0.0, 1.0)) / FULL_DOUBT, 1.0)
    return min(math.sqrt(BIAS[c] ** 2 + doubt * (DOUBTFUL_BIAS[c] / tail.last.state[W + c]) ** 2), LARGEST_BIAS)


@kernel
def roll_call(
    tracks: Array, tails: Array, moment: Array, slots: Array, anchors: Array, spreads: Array
) -> tuple[Array, ...]:
    """The listed tracks' ids, scores, labels, detection rows, coasting flags and biases.

    It also widens `spreads` where needed, so that an object only gets less certain while it coasts.
    """
    count = len(slots)
    ids, labels, rows = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    scores, coasting, biases = np.empty(count), np.empty(count, np.bool_), np.empty((count, 2))
    for row in range(count):
        track, tail = tracks[slots[row]], tails[slots[row]]
        ids[row], scores[row], labels[row], rows[row] = track.id, track.score, tail.label, track.row
        coasting[row] = track.row < 0 and not track.bridged
        biases[row, X], biases[row, Y] = _bias(tail, moment[0], X), _bias(tail, moment[0], Y)
        for c in range(4):
            size = anchors[row, W + c % 2]
            if track.row < 0:
                least = track.stddev[c] / size * (1 + COASTING_GROWTH * moment[0].interval)
                shortfall = max(least - spreads[row, 0, c], 0.0)
                for k in range(len(HORIZONS)):
                    spreads[row, k, c] += shortfall
            track.stddev[c] = spreads[row, 0, c] * size
    return ids, scores, labels, rows, coasting, biases
