"""From the predictor's output to boxes, velocities and their uncertainty, at any time that a forecast can reach."""

import math
from dataclasses import dataclass

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import Record, W, X, Y, box_of, clamp
from .estimates import HORIZONS, corners_of
from .existence import SURE
from .kinematics import NEAREST, THINNEST, magnification

LEEWAY = 2.0  # of the physical estimate's stddev, by which a learned correction may move a side
CLEAR_GROWTH = 3.0  # stddev from which a growth is half believed
LEAST_SPREAD = 0.5  # of that stddev
BRAKING_SPREAD = 0.7  # box sizes a second, for each unit by which the growth has just changed
BIAS_FADING = 0.9  # of the spread's growth takes the bias's place: a forecast's spread was learned with some in it
GROWTH = 0.92  # of a spread with the horizon, against training's, whose cameras are wilder than real ones
LEAST_GROWTH = 0.25  # of a stddev, as a share a second, with the horizon and while an object coasts
EXISTENCE_MEMORY = 1.5  # seconds in which an unseen object's existence halves
FURTHEST_CONTACT = 100.0  # seconds; an object that closes more slowly is not closing

BOX, VELOCITY, STDDEV = ID, LABEL, ROW = range(3)  # rows of the arrays that the kernels fill
SCORE, EXISTENCE = range(2)


@dataclass(slots=True)
class Paths:
    """Where objects are heading.

    Attributes:
        estimates: (n,) ESTIMATE records.
        corners: (n, horizons, 4) in pixels.
        spreads: (n, horizons, 4) their stddev in box sizes.
        physical: Whether the corners rest on the estimates.
    """

    estimates: Array
    corners: Array
    spreads: Array
    physical: bool


@subroutine
def _keep_closing(corners: Array, estimate: Record, k: int) -> None:
    """An object that is clearly closing grows at least as its course does. Training teaches that growth fades."""
    clear = estimate.sure_growth**2
    clear /= clear + (CLEAR_GROWTH * estimate.growth_doubt) ** 2
    for axis in (X, Y):
        if not (estimate.cut[axis] or estimate.cut[axis + 2]):
            wanted = estimate.course[k, axis + 2] - estimate.course[k, axis]
            wanted -= estimate.course[0, axis + 2] - estimate.course[0, axis]
            gained = corners[k, axis + 2] - corners[k, axis] - (corners[0, axis + 2] - corners[0, axis])
            lack = clear * max(wanted - gained, 0.0) / 2
            corners[k, axis], corners[k, axis + 2] = corners[k, axis] - lack, corners[k, axis + 2] + lack


@subroutine
def _hold(corners: Array, spreads: Array, estimate: Record, k: int) -> None:
    """Keep the learned correction within what the physical estimate leaves in doubt."""
    for c in range(4):
        size, doubt, course = estimate.anchor[W + c % 2], estimate.doubt[k, c], estimate.course[k, c]
        leeway = LEEWAY * doubt
        corners[c] = clamp(corners[c], course - leeway, course + leeway)
        spreads[c] = max(spreads[c], LEAST_SPREAD * doubt / size, BRAKING_SPREAD * estimate.growth_change * HORIZONS[k])
    for axis in (X, Y):
        least = THINNEST / 2 * (estimate.course[k, axis + 2] - estimate.course[k, axis])
        lack = least - (corners[axis + 2] - corners[axis])
        if lack > 0:
            corners[axis], corners[axis + 2] = corners[axis] - lack / 2, corners[axis + 2] + lack / 2


@kernel
def lay_paths(estimates: Array, motions: Array, spreads: Array, physical: bool) -> Array:
    """The corners that a predictor's motions lead to. It widens `spreads` where the estimate is less certain."""
    corners = np.empty(motions.shape)
    for row in range(len(estimates)):
        for k in range(len(HORIZONS)):
            found = corners_of(box_of(estimates[row].anchor), motions[row, k])
            for c in range(4):
                corners[row, k, c] = found[c]
            if physical:
                if k and estimates[row].sure_growth > 1 / FURTHEST_CONTACT:
                    _keep_closing(corners[row], estimates[row], k)
                _hold(corners[row, k], spreads[row, k], estimates[row], k)
    return corners


@subroutine
def _between(k: int, horizon: float, growth: float) -> tuple[float, float]:
    """The share of the way from one horizon's box to the next one's, and its rate. What closes in speeds up."""
    start, stop = HORIZONS[k], HORIZONS[k + 1]
    ratio = magnification(growth, start) / magnification(growth, stop)
    share = (horizon - start) / (stop - start)
    bend = 1 / (1 + share * (ratio - 1))
    return share * ratio * bend, ratio * bend * bend / (stop - start)


@subroutine
def _beyond(horizon: float, growth: float) -> tuple[float, float]:
    """As `_between`, past the last horizon: the last stretch goes on, at the same speed in the world."""
    start, stop = HORIZONS[-2] * magnification(growth, HORIZONS[-2]), HORIZONS[-1] * magnification(growth, HORIZONS[-1])
    grown = magnification(growth, horizon)
    rate = grown * grown if grown * NEAREST < 1 else grown
    return (horizon * grown - start) / (stop - start), rate / (stop - start)


@subroutine
def _keep_size(box: Array, last: Array) -> None:
    """A box that is shrinking must not turn inside out."""
    for axis in (X, Y):
        lack = max(THINNEST * (last[axis + 2] - last[axis]) - (box[axis + 2] - box[axis]), 0.0)
        box[axis], box[axis + 2] = box[axis] - lack / 2, box[axis + 2] + lack / 2


@subroutine
def _follow_growth(velocities: Array, box: Array, estimate: Record, growth: float) -> None:
    """Give the sides the rates that the object's growth asks for. A side that is cut goes with the opposite one."""
    for axis in (X, Y):
        length = box[axis + 2] - box[axis]
        if estimate.cut[axis] and not estimate.cut[axis + 2]:
            velocities[axis] = velocities[axis + 2] - growth * length
        elif estimate.cut[axis + 2] and not estimate.cut[axis]:
            velocities[axis + 2] = velocities[axis] + growth * length
        elif not estimate.cut[axis]:
            own = (velocities[axis + 2] - velocities[axis]) / length
            lack = (growth - own) * length / 2
            most = (LEEWAY * estimate.growth_doubt + abs(estimate.sure_growth) / 2) * length
            lack = clamp(lack, -most, most)
            velocities[axis], velocities[axis + 2] = velocities[axis] - lack, velocities[axis + 2] + lack


@kernel
def boxes_at(
    results: Array, contacts: Array, estimates: Array, corners: Array, spreads: Array, physical: bool, horizon: float
) -> None:
    """Fill in corners, their velocities and their stddev as (3, n, 4), and the times to contact, at a horizon."""
    k, beyond = 0, horizon > HORIZONS[-1]
    while k < len(HORIZONS) - 2 and horizon >= HORIZONS[k + 1]:
        k += 1
    for row in range(len(estimates)):
        estimate = estimates[row]
        sure_growth = estimate.sure_growth * physical
        share, rate = _beyond(horizon, sure_growth) if beyond else _between(k, horizon, sure_growth)
        for c in range(4):
            start, stop = corners[row, k, c], corners[row, k + 1, c]
            results[BOX, row, c], results[VELOCITY, row, c] = start + share * (stop - start), (stop - start) * rate
            spread = spreads[row, k, c] + share * (spreads[row, k + 1, c] - spreads[row, k, c])
            now, spread = spreads[row, 0, c], max(spread, spreads[row, k + 1, c]) if beyond else spread
            spread = now + GROWTH * (spread - now)
            bias = estimate.bias[c % 2] ** 2
            variance = spread**2 + max(bias - BIAS_FADING * (spread**2 - now**2), 0.0)
            least = (now**2 + bias) * (1 + LEAST_GROWTH * horizon) ** 2
            results[STDDEV, row, c] = math.sqrt(max(variance, least)) * estimate.anchor[W + c % 2]
        if beyond:
            _keep_size(results[BOX, row], corners[row, k + 1])
        if physical:
            growth = estimate.likely_growth * magnification(estimate.sure_growth, horizon)
            _follow_growth(results[VELOCITY, row], results[BOX, row], estimate, growth)
        closing = estimate.sure_growth > 1 / FURTHEST_CONTACT and estimate.growth > 0
        contacts[row] = max(1 / estimate.growth - horizon, 0.0) if closing else np.inf


@kernel
def list_tracks(
    numbers: Array,
    beliefs: Array,
    coasting: Array,
    tracks: Array,
    tails: Array,
    scene: Array,
    slots: Array,
    estimates: Array,
    motions: Array,
    spreads: Array,
    physical: bool,
) -> Array:
    """Return the listed tracks' corners, and fill in their other columns.

    Those are the ids, labels and detection rows (3, n); the scores and existence (2, n); and the coasting flags.
    It also widens `spreads` where needed, so that an object only gets less certain while it coasts.
    """
    corners = lay_paths(estimates, motions, spreads, physical)
    for row in range(len(slots)):
        track, tail = tracks[slots[row]], tails[slots[row]]
        numbers[ID, row], numbers[LABEL, row], numbers[ROW, row] = track.id, tail.label, track.row
        existence = track.existence / (1 + (scene[0].stamp - tail.last.stamp) / EXISTENCE_MEMORY)
        beliefs[SCORE, row], beliefs[EXISTENCE, row] = tail.last.given_score, max(existence, SURE * track.bridged)
        coasting[row] = track.row < 0 and not track.bridged
        for c in range(4):
            size = estimates[row].anchor[W + c % 2]
            if track.row < 0:
                least = track.stddev[c] / size * (1 + LEAST_GROWTH * scene[0].interval)
                shortfall = max(least - spreads[row, 0, c], 0.0)
                for k in range(len(HORIZONS)):
                    spreads[row, k, c] += shortfall
            track.stddev[c] = spreads[row, 0, c] * size
    return corners
