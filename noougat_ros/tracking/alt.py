"""NOOUGAT's autoregressive layer: one graph, one pass of the network, one rounding.

The same step links a frame to the live tracks, a window's tracklets to the past, and each level of the hierarchy.
"""

from collections.abc import Callable
from typing import NamedTuple

from .graph import ONLINE, UNGROUPED, Graph, Groups, build
from .rounding import match
from .tracklets import begin_all
from .tracks import Array

ONLINE_THRESHOLD = 0.15  # lenient, since online each refusal costs an identity


class Question(NamedTuple):
    """A graph, with the ends that it was built from and the level that the network is told."""

    graph: Graph
    level: int
    tails: Array
    heads: Array


Judge = Callable[[Question], tuple[Array, Array]]
"""Gives the probability that each edge is a true link, and that each node is a real object."""


def link(
    judge: Judge,
    tails: Array,
    heads: Array,
    moments: Array,
    level: int,
    groups: Groups,
    max_age: float,
    threshold: float,
) -> tuple[Array, Array]:
    """For each head, the tail that it continues (or -1) and the probability that it is real."""
    graph = Graph(*build(tails, heads, moments, groups, max_age))
    links, real = judge(Question(graph, level, tails, heads))
    return match(graph.tails[1:], graph.ends[1, 1:], links[1:], threshold, len(heads)), real[: len(heads)]


def link_frame(judge: Judge, tails: Array, detections: Array, moment: Array, max_age: float) -> tuple[Array, Array]:
    """Online ALT: the bipartite graph from the live tracks to one frame's detections."""
    return link(judge, tails, begin_all(detections), moment, ONLINE, UNGROUPED, max_age, ONLINE_THRESHOLD)
