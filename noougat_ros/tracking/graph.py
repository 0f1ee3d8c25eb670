"""The graph of possible links from tails to heads, as the network's input."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import Record
from .chains import scene_at
from .edges import EDGE, describe_edge
from .features import NODE, describe_node, names, squashed
from .gating import course_of, is_on_course
from .neighbours import NEIGHBOURS, Groups, carried, group_of, nearest_heads, prune, settle
from .tracklets import END

UNLIKE = 2.0  # deviations from an object's own appearance, beyond which a box is not its by place alone
ALIKE, APART = 1.5, -3.0  # deviations from that and from strangers', within and beyond which it is recognised
RECOGNITION_GAP = 0.3  # seconds unseen, from which a clear appearance goes before the place
EDGE_WIDTH, NODE_WIDTH = len(names(EDGE)), len(names(NODE))

ONLINE, TOP_LEVEL, WINDOWED, MERGING = 0, 8, 9, 10
LEVELS = MERGING + 1
"""Graph levels: ALT on one frame; the hierarchy's 1 to TOP_LEVEL, which also serves those above; ALT in a window; and
whole tracks with each other."""

TAIL, HEAD, RULING = range(3)
RULED_OUT, OPEN, LIKELY = -1, 0, 1  # what the rules say of a link


class Graph(NamedTuple):
    """The network's input. Edge 0 is a blank, which stands in for a node without neighbours.

    Attributes:
        nodes: (open heads + linked tails + 1, NODE_WIDTH). The heads come first, and the blank edge's node last.
        edges: (e, EDGE_WIDTH).
        ends: (e, 2), the nodes that each edge joins: its tail's, then its head's.
        neighbours: (nodes, NEIGHBOURS), each node's edges, with the first repeated to fill the row.
        links: (e, 3), each edge's TAIL and HEAD, as indices among those given, and the RULING on it.
        heads: (heads,), each head's node, or -1 if it plainly continues a tail.
    """

    nodes: Array
    edges: Array
    ends: Array
    neighbours: Array
    links: Array
    heads: Array


@subroutine
def _room(end: Record, scenes: Array, groups: Groups, is_head: bool) -> float:
    first, last = group_of(end, groups)
    return abs(scene_at(scenes, first if is_head else last).stamp - end.last.stamp)


@subroutine
def _attach(neighbours: Array, degrees: Array, node: int, edge: int) -> None:
    for k in range(degrees[node], degrees[node] + 1 if degrees[node] else NEIGHBOURS):
        neighbours[node, k] = edge
    degrees[node] += 1


@subroutine
def _recognise(edges: Array, links: Array) -> None:
    """Of one tail's links: an object that clearly returns in one box is not in another that is unlike it."""
    found = False
    for k in range(len(edges)):
        cues = edges[k].looks
        if edges[k].gap > 4 * RECOGNITION_GAP and cues.usual_to_selves < ALIKE and cues.usual_to_strangers < APART:
            links[k, RULING], found = LIKELY, True
    for k in range(len(edges) if found else 0):
        if edges[k].looks.usual_to_selves > UNLIKE and edges[k].looks.usual_to_strangers > APART / 2:
            links[k, RULING] = RULED_OUT


@kernel
def build(
    plain: Array, tails: Array, heads: Array, scenes: Array, groups: Groups, max_age: float, level: int
) -> tuple[Array, ...] | None:
    """The fields of a `Graph`, with links from tails to later heads in the same group, or None if no head is open.

    The heads are in order of time, then of left edge. `scenes` covers the frames between tails and heads.
    `plain` gets the tail that each head plainly continues, or -1.
    """
    nearest, plain[:] = nearest_heads(tails, heads, scenes, groups, max_age), -1
    settled = settle(nearest, tails, heads, scenes, plain) if level == ONLINE else 0
    if settled == len(heads):
        return None
    edge_count, node_count = prune(nearest, tails, len(heads)) + 1, len(heads) - settled + 1
    for i in range(len(tails)):
        linked = False
        for candidate in nearest[i]:
            linked |= candidate.other >= 0
        node_count += linked

    nodes, edges = np.zeros(node_count, NODE), np.zeros(edge_count, EDGE)
    ends, links = np.full((edge_count, 2), node_count - 1), np.zeros((edge_count, 3), np.int64)
    neighbours, degrees = np.zeros((node_count, NEIGHBOURS), np.int64), np.zeros(node_count, np.int64)
    node, edge, places, scratch = 0, 1, np.full(len(heads), -1), np.empty(1, END)
    for j in range(len(heads)):
        if plain[j] < 0:
            head, room = heads[j], _room(heads[j], scenes, groups, True)
            describe_node(nodes[node], head, scene_at(scenes, head.last.frame), True, room)
            places[j], node = node, node + 1
    for i in range(len(tails)):
        first = edge
        for candidate in nearest[i]:
            if candidate.other >= 0:
                head, head_node = heads[candidate.other], places[candidate.other]
                tail, scene = (
                    carried(tails[i], scratch, scenes, head.last.frame),
                    scene_at(scenes, head.last.frame),
                )
                course = course_of(tail, head.last.stamp - tail.last.stamp)
                describe_edge(edges[edge], tail, head, scene, course, candidate.distance)
                unlike = edges[edge].looks.usual_to_selves > UNLIKE
                links[edge, RULING] = not unlike and is_on_course(tail, head.last, course, scene)
                ends[edge, TAIL], ends[edge, HEAD] = node, head_node
                links[edge, TAIL], links[edge, HEAD] = i, candidate.other
                _attach(neighbours, degrees, node, edge)
                _attach(neighbours, degrees, head_node, edge)
                edge += 1
        if degrees[node]:
            _recognise(edges[first:edge], links[first:edge])
            tail = tails[i]
            scene = scene_at(scenes, tail.last.frame)
            describe_node(nodes[node], tail, scene, False, _room(tail, scenes, groups, False))
            node += 1
    return squashed(nodes, NODE_WIDTH), squashed(edges, EDGE_WIDTH), ends, neighbours, links, places
