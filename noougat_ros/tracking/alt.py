"""NOOUGAT's autoregressive layer: one graph, one pass of the network, one rounding.

The same step links a frame to the live tracks, a window's tracklets to the past, and each level of the hierarchy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .graph import ONLINE, UNGROUPED, Graph, Groups, build
from .rounding import match
from .tracklets import begin_all
from .tracks import Array

ONLINE_THRESHOLD = 0.42  # under a half, since online each refusal costs an identity
LONE_LENIENCE = 0.17  # less for a lone track, and a little for two or three: there a newcomer is seldom another object


class Question(NamedTuple):
    """A graph, with the ends that it was built from and the level that the network is told."""

    graph: Graph
    level: int
    tails: Array
    heads: Array


Judge = Callable[[Question], tuple[Array, Array]]
"""Gives the probability that each edge is a true link, and that each node is a real object."""


class Verdict(NamedTuple):
    """For each head: the tail that it continues (or -1), and the probability that it is real."""

    predecessors: Array
    real: Array
    graph: Graph
    links: Array

    @property
    def sureness(self) -> Array:
        """The probability of each head's link."""
        heads, sure = self.graph.ends[1:, 1], np.zeros(len(self.real), np.float32)
        chosen = self.predecessors[heads] == self.graph.tails[1:]
        sure[heads[chosen]] = self.links[1:][chosen]
        return sure


def link(
    judge: Judge,
    tails: Array,
    heads: Array,
    moments: Array,
    level: int,
    groups: Groups,
    max_age: float,
    threshold: float,
) -> Verdict:
    graph = Graph(*build(tails, heads, moments, groups, max_age))
    links, real = judge(Question(graph, level, tails, heads))
    predecessors = match(graph.tails[1:], graph.ends[1:, 1].copy(), links[1:], threshold, len(heads))
    return Verdict(predecessors, real[: len(heads)], graph, links)


def link_frame(judge: Judge, tails: Array, detections: Array, moment: Array, max_age: float) -> tuple[Array, Array]:
    """Online ALT: the bipartite graph from the live tracks to one frame's detections."""
    threshold = ONLINE_THRESHOLD - LONE_LENIENCE / max(len(tails), 1) ** 3
    return link(judge, tails, begin_all(detections), moment, ONLINE, UNGROUPED, max_age, threshold)[:2]
