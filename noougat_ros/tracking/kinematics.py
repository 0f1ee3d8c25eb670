"""The physical estimate of a tracklet's motion, which needs no training. Forecasts and links are held to it.

Each side of the box has a filter of its own, so a side that stands at the image's border or at a post does not slow
the others. A fifth follows the box's scale. Through a pinhole, an object that closes at a steady speed has 1 / size
linear in time, and every side speeds up with it: after t seconds it has moved t / (1 - growth * t) times its rate.
"""

import math

import numpy as np

from noougat_ros.core.compiling import subroutine

from . import imm
from .box_edges import BOTTOM, LEFT, RIGHT, TOP, side
from .boxes import Box, H, Record, W, Warp, X, Y, box_of, clamp, warped
from .imm import FILTER, Dynamics

SIDE = Dynamics((0.45, 0.26, 0.05, 0.24), (10.0, 2.0, 0.5, 0.065), (0.007, 0.3, 5.0, 0.007), 0.17)
SCALE = Dynamics((0.63, 0.15, 0.07, 0.15), (8.0, 1.25, 0.4, 0.065), (0.003, 0.22, 0.4, 0.003), 0.06)
FIRST_GROWTH = 0.3  # stddev, as a share a second

FIRST_NOISE, LEAST_NOISE = 0.02, 0.001  # box sizes
NOISE_MEMORY = 2.0  # seconds
SCALE_NOISE = 1.3  # times what the sides' noise implies
COVERED_NOISE = 4.0  # times more, for a box that is wholly behind another
SURE_GROWTH, SURE_STRETCH = 2.0, 9.0  # variances from which a growth, and a change of shape, count for half
GROWTH_MEMORY = 0.5  # seconds

STILL_SHARE = 0.3  # of the speed that the other sides imply, under which a side stands still
NEAREST = 0.25  # share of its distance to which an object is ever extrapolated
THINNEST = 0.2  # share of its width or height to which a box is

KINEMATICS = np.dtype(
    [
        ("sides", FILTER, 4),
        ("scale", FILTER),  # of the log of the height, as both dimensions tell it
        ("aspect", "f8"),  # the usual log of width / height
        ("aspect_variance", "f8"),
        ("elapsed", "f8"),  # seconds between the last two boxes
        ("cut", "i2", 4),  # for each side, whether it is not the object's own
        # The estimate, at the last detection
        ("values", "f8", 4),
        ("rates", "f8", 4),
        ("growth", "f8"),  # of the size, as a share a second
        ("sure_growth", "f8"),  # the same, less what noise could explain
        ("recent_growth", "f8"),  # its running mean
    ]
)


@subroutine
def _size_of(box: Box) -> float:
    return math.sqrt(box[W] * box[H])


@subroutine
def magnification(growth: float, seconds: float) -> float:
    """By how much an object's image has grown after some seconds."""
    return 1 / max(1 - growth * seconds, NEAREST)


@subroutine
def sides_after(own: Record, seconds: float) -> Box:
    """Left, top, right and bottom, some seconds after the last detection."""
    reach = seconds * magnification(own.sure_growth, seconds)
    left, right = _span_after(own, X, reach)
    top, low = _span_after(own, Y, reach)
    return left, top, right, low


@subroutine
def _span_after(own: Record, axis: int, reach: float) -> tuple[float, float]:
    """Where a moving side would overtake a standing one, as on the way out of the image, it pushes it along."""
    near, far = own.values[axis] + own.rates[axis] * reach, own.values[axis + 2] + own.rates[axis + 2] * reach
    lack = max(THINNEST * (own.values[axis + 2] - own.values[axis]) - (far - near), 0.0)
    if not lack:
        return near, far
    share = abs(own.rates[axis]) / (abs(own.rates[axis]) + abs(own.rates[axis + 2]))
    return near - lack * (1 - share), far + lack * share


@subroutine
def box_after(own: Record, seconds: float) -> Box:
    left, top, right, low = sides_after(own, seconds)
    return (left + right) / 2, (top + low) / 2, right - left, low - top


@subroutine
def begin_kinematics(own: Record, detection: Record) -> None:
    """The filters start with the second detection, which most heads never get."""
    box = box_of(detection.state)
    own.growth = own.sure_growth = own.recent_growth = own.elapsed = 0.0
    for c in range(4):
        own.values[c], own.rates[c], own.cut[c] = side(box, c), 0.0, detection.cut[c]


@subroutine
def _start(own: Record, box: Box, elapsed: float) -> None:
    size = _size_of(box)
    for c in range(4):
        imm.start(own.sides[c], side(box, c), 0.0, (FIRST_NOISE * size) ** 2, (size * (2 + 0.3 / elapsed)) ** 2, SIDE)
    imm.start(own.scale, math.log(box[H]), 0.0, 2 * FIRST_NOISE**2, FIRST_GROWTH**2, SCALE)
    own.aspect, own.aspect_variance = math.log(box[W] / box[H]), 0.0


@subroutine
def _noise(own: Record, c: int, size: float) -> float:
    """A side's own, drawn towards the opposite one's, since a few dozen samples say little."""
    return 0.6 * own.sides[c].noise + 0.4 * own.sides[(c + 2) % 4].noise + (LEAST_NOISE * size) ** 2


@subroutine
def _stretching(own: Record, box: Box, axis: int) -> tuple[float, float]:
    """The rate of one dimension as its two sides tell it, in shares a second, and its variance."""
    near, far, length = own.sides[axis].mixture, own.sides[axis + 2].mixture, box[W + axis]
    return (far.rate - near.rate) / length, (far.rate_variance + near.rate_variance) / length**2


@subroutine
def _is_stuck(own: Record, box: Box, c: int) -> bool:
    """Whether a side stands still although the rest of the box says that it should move."""
    (rate, variance), (other, other_variance) = _stretching(own, box, c % 2), _stretching(own, box, 1 - c % 2)
    own_rate, mismatch = abs(own.sides[c].mixture.rate), abs(rate - other) * box[W + c % 2]
    if own_rate > STILL_SHARE * mismatch or (rate - other) ** 2 < 4 * (variance + other_variance):
        return False
    if abs(other) < 0.4 * abs(rate):  # the opposite side moves alone: the object is crossing the border
        return True
    # It is closing, if both other sides move. A walker's width swings, so a narrow box must have been closing before.
    axis = 1 - c % 2
    slower = min(abs(own.sides[axis].mixture.rate), abs(own.sides[axis + 2].mixture.rate))
    spreading = other > 2 * max(rate, 0.0) and slower > 0.15 * other * box[W + axis]
    rigid = box[W + axis] > 0.7 * box[W + c % 2] or own.recent_growth > 0.1
    return spreading and rigid and not (own.cut[axis] or own.cut[axis + 2])


@subroutine
def _follow_cuts(own: Record, last: Record, detection: Record) -> None:
    """A side that comes into view starts with the opposite one's speed."""
    box = box_of(detection.state)
    for c in range(4):
        was_cut, opposite = own.cut[c], own.sides[(c + 2) % 4].mixture
        own.cut[c] = detection.cut[c] or (detection.outermost[c] and _is_stuck(own, box, c))
        if was_cut and last.cut[c] and not (own.cut[c] or own.cut[(c + 2) % 4]):
            rate = opposite.rate + own.sure_growth * box[W + c % 2] * (1 if c >= RIGHT else -1)
            imm.start(own.sides[c], side(box, c), rate, own.sides[c].noise, 2 * opposite.rate_variance, SIDE)


@subroutine
def _follow_scale(own: Record, box: Box, elapsed: float, share: float, blur: float, was_down: bool) -> None:
    """The width counts as far as it has kept its proportion to the height, and alone if the height is cut.

    `blur` multiplies the noise, and `was_down` is whether the height was cut in the box before.
    """
    size, height, aspect = _size_of(box), math.log(box[H]), math.log(box[W] / box[H])
    tall = (_noise(own, TOP, size) + _noise(own, BOTTOM, size)) / box[H] ** 2
    wide = (_noise(own, LEFT, size) + _noise(own, RIGHT, size)) / box[W] ** 2
    across, down = own.cut[LEFT] or own.cut[RIGHT], own.cut[TOP] or own.cut[BOTTOM]
    stray = aspect - own.aspect
    if across and down:
        imm.start(own.scale, height, own.growth / (1 + elapsed), tall, own.scale.mixture.rate_variance, SCALE)
        own.aspect = aspect
        return
    if was_down and not down:
        imm.remap(own.scale, -stray, 1.0, 0.0)
    if across or (was_down and not down):
        own.aspect, stray = aspect, 0.0
    if down:
        part, noise = 1.0, max(wide, own.aspect_variance)
    else:
        own.aspect_variance += share * (stray * stray - own.aspect_variance) * (not across)
        own.aspect += share * stray
        part = 0.0 if across else tall / max(own.aspect_variance, tall + wide, stray * stray / 6)
        noise = tall * (1 - part)
    grown = magnification(own.sure_growth, elapsed)
    imm.predict(own.scale, elapsed, elapsed * math.sqrt(grown), grown, 1.0, SCALE)
    imm.correct(own.scale, height + part * stray, noise * blur * SCALE_NOISE, elapsed)


@subroutine
def _significant(value: float, variance: float, strictness: float) -> float:
    """The value if it stands out of its noise, and else next to nothing."""
    square = value * value
    return value * square * square / (square * square + (strictness * variance) ** 2 + 1e-30)


@subroutine
def _summarise(own: Record, box: Box) -> None:
    """A box is taken to keep its shape, unless its sides clearly say otherwise."""
    scale = own.scale.mixture
    own.growth = clamp(scale.rate, -5.0, 5.0)
    own.sure_growth = _significant(own.growth, scale.rate_variance, SURE_GROWTH)
    for axis in (X, Y):
        near, far, length = own.sides[axis].mixture, own.sides[axis + 2].mixture, box[W + axis]
        rate, variance = _stretching(own, box, axis)
        excess = rate - own.growth
        if own.cut[axis] or own.cut[axis + 2]:
            excess = 0.0
        excess = (excess - _significant(excess, variance, SURE_STRETCH)) * length / 2
        own.values[axis], own.values[axis + 2] = near.value, max(far.value, near.value + length / 2)
        own.rates[axis], own.rates[axis + 2] = near.rate + excess, far.rate - excess


@subroutine
def follow_kinematics(own: Record, last: Record, detection: Record, hits: int) -> None:
    """Take in a tracklet's detection number `hits`, which counts from 1."""
    box, elapsed = box_of(detection.state), abs(detection.stamp - last.stamp)
    if hits == 2:
        _start(own, box_of(last.state), elapsed)
    size, grown = _size_of(box), magnification(own.sure_growth, elapsed)
    share = max(1 / (hits - 0.5), min(elapsed / NOISE_MEMORY, 0.05))
    blur = 1 + COVERED_NOISE * detection.covered
    for c in range(4):
        if hits > 2 and elapsed < 3 * own.elapsed:
            imm.learn_noise(own.sides[c], side(box, c), elapsed, own.elapsed, share)
    for c in range(4):
        imm.predict(own.sides[c], elapsed, elapsed * grown, grown * grown, size, SIDE)
        imm.correct(own.sides[c], side(box, c), _noise(own, c, size) * blur, elapsed)
    was_down = bool(own.cut[TOP] or own.cut[BOTTOM])
    _follow_cuts(own, last, detection)
    _follow_scale(own, box, elapsed, share, blur, was_down)
    if own.cut[BOTTOM] and not (was_down or detection.cut[BOTTOM]):  # found out late: the height has misled the scale
        rate, variance = _stretching(own, box, X)
        imm.start(own.scale, math.log(box[H]), rate, own.scale.mixture.variance, variance, SCALE)
        own.aspect = math.log(box[W] / box[H])
    _summarise(own, box)
    own.recent_growth += (own.sure_growth - own.recent_growth) * elapsed / (elapsed + GROWTH_MEMORY)
    own.elapsed = elapsed


@subroutine
def carry_kinematics(own: Record, box: Box, warp: Warp, hits: int) -> None:
    """Follow the camera. `box` is the last detection's, before the warp."""
    moved = warped(box, warp, True)
    zoom = moved[W] / box[W]
    speed = (own.rates[LEFT] + own.rates[RIGHT]) / 2, (own.rates[TOP] + own.rates[BOTTOM]) / 2, 0.0, 0.0
    turned = warped(speed, warp, False)
    for c in range(4):
        shift, rate_shift = moved[c % 2] - zoom * box[c % 2], turned[c % 2] - zoom * speed[c % 2]
        own.values[c], own.rates[c] = own.values[c] * zoom + shift, own.rates[c] * zoom + rate_shift
        if hits > 1:
            imm.remap(own.sides[c], shift, zoom, rate_shift)
    if hits > 1:
        imm.remap(own.scale, math.log(zoom), 1.0, 0.0)
