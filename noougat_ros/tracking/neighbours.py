"""Which pairs of a tail and a head the network is asked about: near neighbours, less the leaps and the plain ones."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import Box, H, Record, W, X, Y, box_of, change
from .chains import scene_at
from .edges import with_global_motion
from .gating import course_of, is_leap, is_plain, leeway
from .global_motion import CONFIDENT
from .settings import SLACK
from .tracklets import END, MEDIUM, SLOW, believed, carry, labels_agree, predicted

NEIGHBOURS = 6  # at most, for a tail and for a head
WIDEST_GATE = 6.0  # box sizes, for an object that was plain a frame ago and now has nothing near it
LOOKS_REACH = 1.4  # times as far, since an appearance can vouch for a link that the boxes alone make hopeless
STEP = 0.3  # box sizes, within which nothing is a leap
LONG_GAP = 0.25  # seconds, after which an object is also looked for at the full reach of its course
WEAK_RIVAL = 2.0  # box sizes further off that a rival counts, if it has no score at all
RIVAL, PER_DISTANCE, PER_MISS = 0.4, 2.0, 5.0  # a rival is this near in box sizes, and further by those of a pair

Groups = tuple[int, int]
"""The runs of frames that links stay within: the first one's first frame, and the length of each."""
UNGROUPED: Groups = (0, 2**62)

LEFT_EDGE = 4  # the row after the heads' boxes, in the table that a search sweeps: whole heads lie too far apart
NEIGHBOUR = np.dtype([("distance", "f8"), ("other", "i8")])


@subroutine
def _gate(tail: Record, gap: float, interval: float) -> float:
    """How far a successor may be, in box sizes. Wide while the velocity is unknown, and wider as time passes."""
    if tail.hits == 1:
        return 1.5 + 5 * tail.last.relative_score**2 + 2 * gap
    miss = tail.fast_miss[X] + tail.fast_miss[Y] if tail.hits > 2 else 0.3
    return 0.9 + 3 * miss + 2 * math.sqrt(gap) + 3 * min(gap, interval)


@subroutine
def _apart(expected: Box, found: Box) -> float:
    """The square of the distance between the centres, in box sizes."""
    return ((found[X] - expected[X]) ** 2 + 2 * (found[Y] - expected[Y]) ** 2) * (1 / (expected[W] * expected[H]))


@subroutine
def _unlike(expected: Box, found: Box) -> float:
    """The square of the whole distance, which counts the sizes too."""
    return _apart(expected, found) + change(expected[W], found[W]) ** 2 + 4 * change(expected[H], found[H]) ** 2


@subroutine
def _offer(nearest: Array, distance: float, other: int) -> None:
    """Insert into a list of the nearest few, kept in order."""
    place = len(nearest) - 1
    if distance >= nearest[place].distance:
        return
    while place and nearest[place - 1].distance > distance:
        nearest[place] = nearest[place - 1]
        place -= 1
    nearest[place].distance, nearest[place].other = distance, other


@subroutine
def _vacant(count: int) -> Array:
    nearest: Array = np.empty((count, NEIGHBOURS), NEIGHBOUR)
    for candidate in nearest.reshape(count * NEIGHBOURS):
        candidate.distance, candidate.other = np.inf, -1
    return nearest


@subroutine
def _first_above(values: Array, start: int, stop: int, limit: float) -> int:
    while start < stop:
        middle = (start + stop) // 2
        if values[middle] > limit:
            stop = middle
        else:
            start = middle + 1
    return start


@subroutine
def _search_frame(
    nearest: Array, tail: Record, heads: Array, sweep: Array, start: int, stop: int, scene: Record, gate: float
) -> None:
    """Offer the tail those of one frame's heads that are within `gate` box sizes."""
    first = heads[start].last
    gap, interval = first.stamp - tail.last.stamp, scene.interval
    held, course = box_of(tail.last.state), course_of(tail, gap)
    straight = predicted(tail, tail.slow, believed(gap, interval, SLOW))
    swept = with_global_motion(tail, tail.medium, believed(gap, interval, MEDIUM), first.state)
    allowed, long_gone = leeway(tail, gap, scene), gap > LONG_GAP and tail.span > 2 * LONG_GAP
    waited, reach = 0.3 * math.sqrt(gap), gate * math.sqrt(held[W] * held[H])
    right = max(held[X], straight[X], swept[X], course[X]) + reach
    left = min(held[X], straight[X], swept[X], course[X]) - reach - held[W]
    top = min(held[Y], straight[Y], swept[Y], course[Y]) - reach
    low = max(held[Y], straight[Y], swept[Y], course[Y]) + reach
    far = course if long_gone else held
    for j in range(_first_above(sweep[LEFT_EDGE], start, stop, left), stop):
        if sweep[LEFT_EDGE, j] > right:
            break
        found, limit = box_of(sweep[:, j]), min(gate, nearest[-1].distance - waited)
        apart = min(_apart(held, found), _apart(straight, found), _apart(swept, found), _apart(far, found))
        if apart >= limit * limit or not top < found[Y] < low:
            continue
        distance = math.sqrt(
            min(_unlike(held, found), _unlike(straight, found), _unlike(swept, found), _unlike(far, found))
        )
        if distance >= limit or not labels_agree(tail, heads[j]):
            continue
        if distance < STEP or not is_leap(tail, heads[j].last, course, allowed):
            _offer(nearest, distance + waited, j)


@subroutine
def nearest_heads(tails: Array, heads: Array, scenes: Array, groups: Groups, max_age: float) -> Array:
    stamps, sweep = np.empty(len(heads)), np.empty((LEFT_EDGE + 1, len(heads)))
    for j in range(len(heads)):
        last = heads[j].last
        stamps[j], sweep[LEFT_EDGE, j] = last.stamp, last.state[X] - last.state[W] / 2
        for c in range(4):
            sweep[c, j] = last.state[c]
    nearest, scratch = _vacant(len(tails)), np.empty(1, END)
    for i in range(len(tails)):
        tail = tails[i]
        stamp, last_frame = tail.last.stamp, group_of(tail, groups)[1]
        start = _first_above(stamps, 0, len(heads), stamp)
        while start < len(heads) and stamps[start] - stamp <= max_age + SLACK:
            frame = heads[start].last.frame
            if frame > last_frame:
                break
            scene = scene_at(scenes, frame)
            tail = carried(tail, scratch, scenes, frame)
            stop = _first_above(stamps, start, len(heads), stamps[start])
            gap = stamps[start] - stamp
            _search_frame(nearest[i], tail, heads, sweep, start, stop, scene, _gate(tail, gap, scene.interval))
            if nearest[i, 0].other < 0 and gap < 1.5 * scene.interval and tail.last.relative_score > CONFIDENT:
                _search_frame(nearest[i], tail, heads, sweep, start, stop, scene, WIDEST_GATE)
            start = stop
    return nearest


@subroutine
def group_of(end: Record, groups: Groups) -> tuple[int, int]:
    origin, length = groups
    first = end.last.frame - (end.last.frame - origin) % length
    return first, first + length - 1


@subroutine
def carried(end: Record, scratch: Array, scenes: Array, frame: int) -> Record:
    """The end in a frame's coordinates: itself, or a copy in `scratch` if the camera's motion is known."""
    if end.last.frame == frame or not scene_at(scenes, frame).has_camera:
        return end
    scratch[0] = end
    carry(scratch[0], scenes, frame)
    return scratch[0]


@subroutine
def prune(nearest: Array, tails: Array, head_count: int) -> int:
    """Keep the pairs that are among each other's nearest and not hopeless for both, and count them."""
    rivals = _vacant(head_count)
    for i in range(len(nearest)):
        for candidate in nearest[i]:
            if candidate.other >= 0:
                _offer(rivals[candidate.other], candidate.distance, i)
    count = 0
    for i in range(len(nearest)):
        for candidate in nearest[i]:
            if candidate.other >= 0:
                theirs = rivals[candidate.other]
                mutual = False
                for rival in theirs:
                    mutual |= rival.other == i
                best = max(nearest[i, 0].distance, theirs[0].distance)
                if mutual and candidate.distance < (0.3 + 2 * best) * (
                    LOOKS_REACH if tails[i].descriptor_weight else 1.0
                ):
                    count += 1
                else:
                    candidate.other = -1
    return count


@subroutine
def settle(nearest: Array, tails: Array, heads: Array, scenes: Array, settled: Array) -> int:
    """Take out the pairs that are plain and have no near rival, and count them. `settled` gets each one's tail."""
    least, second, count = np.full(len(heads), np.inf), np.full(len(heads), np.inf), 0
    for i in range(len(tails)):
        handicap = WEAK_RIVAL * (1 - tails[i].best_score) ** 2
        for one in nearest[i]:
            if one.other >= 0:
                second[one.other] = min(second[one.other], max(least[one.other], one.distance + handicap))
                least[one.other] = min(least[one.other], one.distance + handicap)
    for i in range(len(tails)):
        j, distance = nearest[i, 0].other, nearest[i, 0].distance
        if j < 0 or settled[j] >= 0 or not is_plain(tails[i], heads[j].last, distance, scenes[-1].interval):
            continue
        rival = second[j]
        for one in nearest[i, 1:]:
            if one.other >= 0:
                rival = min(rival, one.distance + WEAK_RIVAL * (1 - heads[one.other].last.relative_score) ** 2)
        if rival > RIVAL + PER_DISTANCE * distance + PER_MISS * (tails[i].slow_miss[X] + tails[i].slow_miss[Y]):
            settled[j], count = i, count + 1
    for i in range(len(tails)):
        taken = nearest[i, 0].other >= 0 and settled[nearest[i, 0].other] == i
        for one in nearest[i]:
            if one.other >= 0 and (taken or settled[one.other] >= 0):
                one.other = -1
    return count
