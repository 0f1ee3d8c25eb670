"""Examples as shuffled batches of arrays: a network's inputs, then its targets."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.learning.rollouts import Example
from noougat_ros.tracking.features import NODE
from noougat_ros.tracking.graph import ONLINE, WINDOWED

Batch = tuple[Array, ...]

BATCH_EDGES, BATCH_OBJECTS = 3000, 768
HIERARCHY_WEIGHT = 0.5  # against ALT, whose word is final


def graph_batches(rng: Generator, examples: list[Example]) -> list[Batch]:
    order = rng.permutation(len(examples))
    numbers = np.cumsum([len(examples[index].graph.edges) for index in order]) // BATCH_EDGES
    groups = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
    return [_one_graph([examples[index] for index in group]) for group in groups if len(group)]


def _one_graph(examples: list[Example]) -> Batch:
    graphs = [example.graph for example in examples]
    nodes, edges = np.array([[len(graph.nodes), len(graph.edges)] for graph in graphs]).T
    levels = np.array([example.level for example in examples])
    weights = np.where(np.isin(levels, (ONLINE, WINDOWED)), 1, HIERARCHY_WEIGHT) * [one.weight for one in examples]
    weights = (weights / BATCH_EDGES).astype(np.float32)
    links, real = np.concatenate([one.links for one in examples]), np.concatenate([one.real for one in examples])
    all_nodes = np.concatenate([graph.nodes for graph in graphs])
    ends = np.vstack([graph.ends for graph in graphs]) + np.repeat(nodes.cumsum() - nodes, edges)[:, None]
    stakes = 1 / (0.6 + all_nodes.view(NODE)["crowded"][ends[:, 1], 0] ** 4)  # a link inside a huddle is soon revised
    return (
        all_nodes,
        np.concatenate([graph.edges for graph in graphs]),
        ends,
        np.vstack([graph.neighbours for graph in graphs]) + np.repeat(edges.cumsum() - edges, nodes)[:, None],
        np.repeat(levels, nodes),
        np.stack([np.nan_to_num(links), np.repeat(weights, edges) * stakes * np.isfinite(links)]),
        np.stack([np.nan_to_num(real), np.repeat(weights, nodes) * np.isfinite(real)]),
    )


class ObjectBatches:
    """Some passes over rows that each describe one object."""

    def __init__(self, rng: Generator, parts: list[Batch], passes: int) -> None:
        self._columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        count = len(self._columns[0]) if parts else 0
        self._order = np.concatenate([rng.permutation(count) for _ in range(passes)])

    def __len__(self) -> int:
        return -(-len(self._order) // BATCH_OBJECTS)

    def __iter__(self) -> Iterator[Batch]:
        for start in range(0, len(self._order), BATCH_OBJECTS):
            yield tuple(column[self._order[start : start + BATCH_OBJECTS]] for column in self._columns)
