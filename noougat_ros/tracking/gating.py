"""Rules under the network's links, from each object's own history.

An object that has kept to its course does not leap off it, so such a link is never offered. And a box that is where
such an object should be is that object, so the link is made unless the network has a better use for either end.
Lengths are in box sizes, and a pair of limits is a constant and a multiple of something that varies.
"""

import math

from noougat_ros.core.compiling import subroutine

from .box_edges import side
from .boxes import GLOBAL_X, GLOBAL_Y, Box, H, Record, W, X, Y, box_of, change, clamp, shifted
from .existence import SECOND_BOX, is_in_plain_view
from .kinematics import box_after
from .tracklets import level

SMALLEST_IMAGE = 640.0  # pixels across, where the size is not known
NEW_UNSTEADINESS, NEW_FOR = 0.3, 0.4  # what a new track is assumed to have, and the seconds in which that halves

# A leap
FIRST_STEP, FIRST_SPEED = 2.5, 4.0  # for an object of unknown speed; more a second
SMALL_STEP = 0.05  # share of the image that even the smallest box may cross in one step
SWERVE, SWERVING = 0.5, 0.5  # for a perfectly steady object; more a second squared
RESTLESS, RESTLESS_SPEED = 5.0, 12.0  # times its unsteadiness; more a second
SLOWING = 0.2  # added to the distance of a box that is short of its course

# On course; more for each unit of the detector's noise
NEXT_STEADY, NEXT_MISS, NEXT_RESIZE = (0.03, 0.7), (0.05, 1.2), (0.04, 1.8)  # within a frame or two
RETURN_STEADY, RETURN_MISS, RETURN_RESIZE = (0.05, 0.7), (0.2, 1.0), (0.12, 2.0)  # after a gap
RETURN_DRIFT, RETURN_SPAN = 0.07, 0.7  # more a second unseen; the seconds for which it must have been followed
FIRST_NOISE, MOST_NOISE = 0.07, 0.15
GRAIN = 0.002  # share of the image's width, by which any detector's boxes may jitter

# Plain
PLAIN_HITS, PLAIN_DISTANCE, PLAIN_SCORE = 3, 0.5, 0.75  # the last as a share of the usual best


@subroutine
def _miss(expected: Box, found: Box) -> float:
    """In box sizes. A box that is cut short, as by a post, may lie anywhere within the whole one."""
    total = 0.0
    for axis in (X, Y):
        larger, smaller = max(expected[W + axis], found[W + axis]), min(expected[W + axis], found[W + axis])
        total += (max(abs(found[axis] - expected[axis]) - (larger - smaller) / 2, 0.0) / larger) ** 2
    return math.sqrt(total)


@subroutine
def _image_width(scene: Record) -> float:
    return scene.image_size[X] or max(scene.extent[X], SMALLEST_IMAGE)


@subroutine
def _unsteadiness(tail: Record) -> float:
    """In box sizes: how far the object usually strays from a straight line, and more while it is new."""
    return tail.slow_miss[X] + tail.slow_miss[Y] + NEW_UNSTEADINESS / (1 + (tail.span / NEW_FOR) ** 2)


@subroutine
def leeway(tail: Record, gap: float, scene: Record) -> float:
    """How far the object can have strayed from its course in some seconds."""
    size = min(tail.last.state[W], tail.last.state[H])
    allowed = max(FIRST_STEP + FIRST_SPEED * gap, SMALL_STEP * _image_width(scene) / size)
    if tail.hits <= 2:
        return allowed
    restless = _unsteadiness(tail) * (RESTLESS + RESTLESS_SPEED * gap)
    return min(SWERVE + SWERVING * gap * gap + restless, allowed + 3 * gap * gap)


@subroutine
def is_leap(tail: Record, new: Record, course: Box, allowed: float) -> bool:
    """Whether a box is beyond the `leeway` of the object's course, even if the camera has moved with the crowd."""
    gap, found, held = new.stamp - tail.last.stamp, box_of(new.state), box_of(tail.last.state)
    usual = tail.long.mean  # if it went out of sight bit by bit, the rest of it may be on either side
    whole = course[X], course[Y], max(course[W], 2 * usual[W] - course[W]), max(course[H], 2 * usual[H] - course[H])
    if _miss(whole, found) <= allowed:
        return False
    right = new.state[GLOBAL_X] - level(tail.slow, GLOBAL_X) - tail.slow.slope[GLOBAL_X] * gap
    down = new.state[GLOBAL_Y] - level(tail.slow, GLOBAL_Y) - tail.slow.slope[GLOBAL_Y] * gap
    least = min(_miss(whole, found), _miss(shifted(whole, right, down), found))
    # It may have slowed or stopped, though that counts against it.
    way = (course[X] - held[X]) / held[W], (course[Y] - held[Y]) / held[H]
    gone = (found[X] - held[X]) / held[W] * way[X] + (found[Y] - held[Y]) / held[H] * way[Y]
    short = 1 - clamp(gone / (way[X] ** 2 + way[Y] ** 2 + 1e-9), 0.0, 1.0)
    slowed = shifted(whole, short * (held[X] - course[X]), short * (held[Y] - course[Y]))
    return min(least, _miss(slowed, found) + SLOWING * min(least, 1.0)) > allowed


@subroutine
def course_of(tail: Record, gap: float) -> Box:
    """Where the object should be, some seconds after it was last seen."""
    return box_after(tail.kinematics, gap)


@subroutine
def is_plain(tail: Record, new: Record, distance: float, interval: float) -> bool:
    """Whether a box that has no rival goes on a track beyond doubt. It is `distance` box sizes from where expected."""
    unbroken = tail.hits >= PLAIN_HITS and new.stamp - tail.last.stamp < 1.5 * interval and new.label == tail.label
    strong = min(new.relative_score, tail.recent_score) > PLAIN_SCORE and new.rivalled < SECOND_BOX
    return unbroken and strong and distance < PLAIN_DISTANCE


@subroutine
def _emerges(tail: Record, found: Box, gap: float, axis: int) -> bool:
    """Whether the object slid behind something along this axis, and the box is its front coming out."""
    usual, own, other = box_of(tail.long.mean), tail.kinematics, 1 - axis
    if tail.hits < 5 or tail.last.state[W + axis] > 0.75 * usual[W + axis] or found[W + axis] > 1.5 * usual[W + axis]:
        return False
    forward = tail.long.slope[axis] > 0
    rear, front = (axis, axis + 2) if forward else (axis + 2, axis)
    travel = own.rates[rear] * gap
    if (travel > 0) != forward or abs(own.rates[front]) > 0.5 * abs(own.rates[rear]):
        return False
    expected = own.values[rear] + travel + math.copysign(usual[W + axis], travel)
    in_time = abs(side(found, front) - expected) < 0.4 * usual[W + axis] + 0.25 * abs(travel)
    aside = abs(found[other] - level(tail.long, other) - tail.long.slope[other] * gap)
    return in_time and aside < 0.15 * usual[W + other] and abs(change(usual[W + other], found[W + other])) < 0.25


@subroutine
def _noise(tail: Record, course: Box, found: Box, scene: Record) -> float:
    """The detector's, on this object. Where the box is a few pixels across, it is large from the start."""
    seen = min(tail.fast_miss[W] + tail.fast_miss[H], MOST_NOISE) if tail.hits > 4 else FIRST_NOISE
    return max(seen, GRAIN * _image_width(scene) / min(found[W], found[H], course[W], course[H]) - 0.1)


@subroutine
def _resize(expected: Box, found: Box) -> float:
    return max(abs(change(expected[W], found[W])), abs(change(expected[H], found[H])))


@subroutine
def _within(value: float, limit: tuple[float, float], noise: float) -> bool:
    least, per_noise = limit
    return value < least + per_noise * noise


@subroutine
def is_on_course(tail: Record, new: Record, course: Box, scene: Record) -> bool:
    """Whether a box in plain view is where a steady object should be, and of its size."""
    if not is_in_plain_view(new):
        return False
    gap, found = new.stamp - tail.last.stamp, box_of(new.state)
    noise = _noise(tail, course, found, scene)
    resize = min(_resize(box_of(tail.slow.mean), found), _resize(course, found))
    if gap < 2.5 * scene.interval:
        miss = min(_miss(course, found), _miss(box_of(tail.last.state), found))
        steady = _within(tail.slow_miss[X] + tail.slow_miss[Y], NEXT_STEADY, noise)
        return steady and _within(miss, NEXT_MISS, noise) and _within(resize, NEXT_RESIZE, noise)
    if _emerges(tail, found, gap, X) or _emerges(tail, found, gap, Y):
        return True
    x, y = level(tail.long, X) + tail.long.slope[X] * gap, level(tail.long, Y) + tail.long.slope[Y] * gap
    miss = min(_miss(course, found), _miss((x, y, course[W], course[H]), found)) - RETURN_DRIFT * gap
    steady = _within(_unsteadiness(tail), RETURN_STEADY, noise) and tail.span > RETURN_SPAN
    return steady and _within(miss, RETURN_MISS, noise) and _within(resize, RETURN_RESIZE, noise)
