"""NOOUGAT's autoregressive layer: one graph, one pass of the network, one rounding.

The same step links a frame to the live tracks, a window's tracklets to the past, and each level of the hierarchy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel

from .graph import HEAD, LIKELY, ONLINE, RULED_OUT, RULING, TAIL, Graph, build
from .neighbours import UNGROUPED, Groups
from .rounding import match
from .settings import MAX_DETECTIONS
from .track_manager import TrackManager

ONLINE_THRESHOLD = 0.38  # under a half, since online each refusal costs an identity
REAL, SURENESS = range(2)
LAST_RESORT = 1e-3  # above the threshold
PLAINLY = 0.98  # the probability of what the network is not asked
_ALL_PLAIN = np.full(MAX_DETECTIONS, PLAINLY, np.float32)
LONE_LENIENCE = 0.13  # less for a lone track, and a little for two or three: there a newcomer is seldom another object


class GraphInput(NamedTuple):
    """A graph, with the ends that it was built from and the level that the network is told."""

    graph: Graph
    level: int
    tails: Array
    heads: Array


EdgeScorer = Callable[[GraphInput], tuple[Array, Array]]
"""Gives the probability that each edge is a true link, (e, 1), and that each node is a real object, (n, 1)."""


class Assignment(NamedTuple):
    """For each head: the tail that it continues (or -1), and the probabilities that it is real and that the link is."""

    predecessors: Array
    real: Array
    sureness: Array


@kernel
def _decide(predecessors: Array, links: Array, places: Array, linked: Array, real: Array, threshold: float) -> Array:
    """Fill in the open heads' `predecessors`, and return every head's REAL and SURENESS.

    A link that the rules find likely is worth just enough to be made if both of its ends are left over.
    """
    tails, heads, weights = np.empty(len(links), np.int64), np.empty(len(links), np.int64), np.empty(len(links))
    count = 0
    for edge in range(1, len(links)):
        least = threshold + LAST_RESORT * (1 + linked[edge, 0]) if links[edge, RULING] == LIKELY else 0.0
        tails[count], heads[count], weights[count] = links[edge, TAIL], links[edge, HEAD], max(linked[edge, 0], least)
        count += weights[count] > threshold and links[edge, RULING] != RULED_OUT
    partners = match(tails[:count], heads[:count], weights[:count], threshold, len(places))
    beliefs = np.zeros((2, len(places)), np.float32)
    for j in range(len(places)):
        if places[j] < 0:
            beliefs[REAL, j] = beliefs[SURENESS, j] = PLAINLY
        else:
            predecessors[j], beliefs[REAL, j] = partners[j], real[places[j], 0]
    for edge in range(1, len(links)):
        if predecessors[links[edge, HEAD]] == links[edge, TAIL]:
            beliefs[SURENESS, links[edge, HEAD]] = linked[edge, 0]
    return beliefs


def link(
    scorer: EdgeScorer,
    tails: Array,
    heads: Array,
    scenes: Array,
    level: int,
    groups: Groups,
    max_age: float,
    threshold: float,
) -> Assignment:
    predecessors = np.empty(len(heads), np.int64)
    if not (tables := build(predecessors, tails, heads, scenes, groups, max_age, level)):
        return Assignment(predecessors, plain := _ALL_PLAIN[: len(heads)], plain)
    graph = Graph(*tables)
    linked, real = scorer(GraphInput(graph, level, tails, heads))
    beliefs = _decide(predecessors, graph.links, graph.heads, linked, real, threshold)
    return Assignment(predecessors, beliefs[REAL], beliefs[SURENESS])


Linker = Callable[[Array, Array, Array, int, Groups, float, float], Assignment]
"""`link`, with its scorer given."""


def link_frame(link: Linker, manager: TrackManager, detections: Array, scene: Array, max_age: float) -> Assignment:
    """Online ALT: the bipartite graph from the live tracks to one frame's detections."""
    heads, threshold = manager.heads_of(detections), ONLINE_THRESHOLD - LONE_LENIENCE / (len(manager.tails) or 1) ** 3
    return link(manager.tails, heads, scene, ONLINE, UNGROUPED, max_age, threshold)
