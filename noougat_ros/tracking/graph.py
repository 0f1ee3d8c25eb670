"""The graph of possible links from tails to heads, pruned to nearest neighbours."""

import math
from typing import NamedTuple

import numpy as np

from .boxes import Box, H, Record, W, X, Y, box_of, change
from .chains import moment_of
from .compiling import kernel, subroutine
from .crowd import CONFIDENT
from .edges import EDGE, describe_edge, with_crowd
from .features import NODE, describe_node, names, squashed
from .settings import SLACK
from .tracklets import END, MEDIUM, SLOW, believed, carry, labels_agree, predicted
from .tracks import Array

NEIGHBOURS = 6  # at most, for a tail and for a head
WIDEST_GATE = 6.0  # box sizes, for an object that was plain a frame ago and now has nothing near it
LOOKS_REACH = 1.4  # times as far, since an appearance can vouch for a link that the boxes alone make hopeless
EDGE_WIDTH, NODE_WIDTH = len(names(EDGE)), len(names(NODE))

ONLINE, TOP_LEVEL, WINDOWED, MERGING = 0, 8, 9, 10
LEVELS = MERGING + 1
"""Graph levels: ALT on one frame; the hierarchy's 1 to TOP_LEVEL, which also serves those above; ALT in a window; and
whole tracks with each other."""

Groups = tuple[int, int]
"""The runs of frames that links stay within: the first one's first frame, and the length of each."""
UNGROUPED: Groups = (0, 2**62)

CANDIDATE = np.dtype([("distance", "f8"), ("other", "i8")])


class Graph(NamedTuple):
    """The network's input. Edge 0 is a blank, which stands in for a node without neighbours.

    Attributes:
        nodes: (heads + linked tails + 1, NODE_WIDTH). The heads come first, and the blank edge's node last.
        edges: (e, EDGE_WIDTH).
        ends: (e, 2), the nodes that each edge joins: its tail's, then its head's.
        neighbours: (nodes, NEIGHBOURS), each node's edges, with the first repeated to fill the row.
        tails: (e,), each edge's index among the tails.
    """

    nodes: Array
    edges: Array
    ends: Array
    neighbours: Array
    tails: Array


@subroutine
def _gate(tail: Record, gap: float, interval: float) -> float:
    """How far a successor may be, in box sizes. Wide while the velocity is unknown, and wider as time passes."""
    if tail.hits == 1:
        return 1.5 + 5 * tail.last.relative_score**2 + 2 * gap
    miss = tail.fast_miss[X] + tail.fast_miss[Y] if tail.hits > 2 else 0.3
    return 0.9 + 3 * miss + 2 * math.sqrt(gap) + 3 * min(gap, interval)


@subroutine
def _distance(expected: Box, found: Box) -> float:
    apart = ((found[X] - expected[X]) ** 2 + 2 * (found[Y] - expected[Y]) ** 2) / (expected[W] * expected[H])
    return math.sqrt(apart + change(expected[W], found[W]) ** 2 + 4 * change(expected[H], found[H]) ** 2)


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
    nearest: Array = np.empty((count, NEIGHBOURS), CANDIDATE)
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
    nearest: Array, tail: Record, heads: Array, lefts: Array, start: int, stop: int, interval: float, gate: float
) -> None:
    """Offer the tail those of one frame's heads that are within `gate` box sizes."""
    first = heads[start].last
    gap = first.stamp - tail.last.stamp
    held = box_of(tail.last.state)
    straight = predicted(tail, tail.slow, believed(gap, interval, SLOW))
    swept = with_crowd(tail, tail.medium, believed(gap, interval, MEDIUM), first.state)
    reach = gate * math.sqrt(held[W] * held[H])
    right = max(held[X], straight[X], swept[X]) + reach
    left = min(held[X], straight[X], swept[X]) - reach - held[W]
    for j in range(_first_above(lefts, start, stop, left), stop):
        if lefts[j] > right:
            break
        found = box_of(heads[j].last.state)
        if abs(found[Y] - swept[Y]) > reach + abs(held[Y] - swept[Y]) + abs(straight[Y] - swept[Y]):
            continue
        distance = min(_distance(held, found), _distance(straight, found), _distance(swept, found))
        if distance < gate and labels_agree(tail, heads[j]):
            _offer(nearest, distance + 0.3 * math.sqrt(gap), j)


@subroutine
def _nearest_heads(tails: Array, heads: Array, moments: Array, groups: Groups, max_age: float) -> Array:
    stamps, lefts = np.empty(len(heads)), np.empty(len(heads))
    for j in range(len(heads)):
        stamps[j], lefts[j] = heads[j].last.stamp, heads[j].last.state[X] - heads[j].last.state[W] / 2
    nearest, scratch = _vacant(len(tails)), np.empty(1, END)
    for i in range(len(tails)):
        tail = tails[i]
        stamp, last_frame = tail.last.stamp, _group(tail, groups)[1]
        start = _first_above(stamps, 0, len(heads), stamp)
        while start < len(heads) and stamps[start] - stamp <= max_age + SLACK:
            frame = heads[start].last.frame
            if frame > last_frame:
                break
            moment = moment_of(moments, frame)
            tail = _carried(tail, scratch, moments, frame)
            stop = _first_above(stamps, start, len(heads), stamps[start])
            gap = stamps[start] - stamp
            _search_frame(
                nearest[i], tail, heads, lefts, start, stop, moment.interval, _gate(tail, gap, moment.interval)
            )
            if nearest[i, 0].other < 0 and gap < 1.5 * moment.interval and tail.last.relative_score > CONFIDENT:
                _search_frame(nearest[i], tail, heads, lefts, start, stop, moment.interval, WIDEST_GATE)
            start = stop
    return nearest


@subroutine
def _group(end: Record, groups: Groups) -> tuple[int, int]:
    origin, length = groups
    first = end.last.frame - (end.last.frame - origin) % length
    return first, first + length - 1


@subroutine
def _carried(end: Record, scratch: Array, moments: Array, frame: int) -> Record:
    """The end in a frame's coordinates: itself, or a copy in `scratch` if the camera's motion is known."""
    if end.last.frame == frame or not moment_of(moments, frame).has_camera:
        return end
    scratch[0] = end
    carry(scratch[0], moments, frame)
    return scratch[0]


@subroutine
def _prune(nearest: Array, tails: Array, head_count: int) -> int:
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
                if mutual and candidate.distance < (0.3 + 2 * best) * (LOOKS_REACH if tails[i].look_weight else 1.0):
                    count += 1
                else:
                    candidate.other = -1
    return count


@subroutine
def _room(end: Record, moments: Array, groups: Groups, is_head: bool) -> float:
    first, last = _group(end, groups)
    return abs(moment_of(moments, first if is_head else last).stamp - end.last.stamp)


@subroutine
def _attach(neighbours: Array, degrees: Array, node: int, edge: int) -> None:
    for k in range(degrees[node], degrees[node] + 1 if degrees[node] else NEIGHBOURS):
        neighbours[node, k] = edge
    degrees[node] += 1


@kernel
def build(tails: Array, heads: Array, moments: Array, groups: Groups, max_age: float) -> tuple[Array, ...]:
    """The fields of a `Graph`, with links from tails to later heads in the same group.

    The heads are in order of time, then of left edge. `moments` covers the frames between tails and heads.
    """
    nearest = _nearest_heads(tails, heads, moments, groups, max_age)
    edge_count = _prune(nearest, tails, len(heads)) + 1
    node_count = len(heads) + 1
    for i in range(len(tails)):
        linked = False
        for candidate in nearest[i]:
            linked |= candidate.other >= 0
        node_count += linked

    nodes, edges = np.zeros(node_count, NODE), np.zeros(edge_count, EDGE)
    ends, edge_tails = np.full((edge_count, 2), node_count - 1), np.zeros(edge_count, np.int64)
    neighbours, degrees = np.zeros((node_count, NEIGHBOURS), np.int64), np.zeros(node_count, np.int64)
    for j in range(len(heads)):
        head = heads[j]
        describe_node(nodes[j], head, moment_of(moments, head.last.frame), True, _room(head, moments, groups, True))
    node, edge, scratch = len(heads), 1, np.empty(1, END)
    for i in range(len(tails)):
        for candidate in nearest[i]:
            if candidate.other >= 0:
                head = heads[candidate.other]
                tail = _carried(tails[i], scratch, moments, head.last.frame)
                describe_edge(edges[edge], tail, head, moment_of(moments, head.last.frame), candidate.distance)
                ends[edge, 0], ends[edge, 1], edge_tails[edge] = node, candidate.other, i
                _attach(neighbours, degrees, node, edge)
                _attach(neighbours, degrees, candidate.other, edge)
                edge += 1
        if degrees[node]:
            tail = tails[i]
            moment = moment_of(moments, tail.last.frame)
            describe_node(nodes[node], tail, moment, False, _room(tail, moments, groups, False))
            node += 1
    return squashed(nodes, NODE_WIDTH), squashed(edges, EDGE_WIDTH), ends, neighbours, edge_tails
