"""Rollouts: the tracker runs on a clip, and the graphs that it meets become examples.

Training on its own past, mistakes included, shows the network the tracks that it will really meet.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.learning.clips import Clip
from noougat_ros.learning.targets import EVIDENCE, claims_of, grade, note_evidence
from noougat_ros.tracking.alt import Assignment, EdgeScorer, GraphInput, Linker, link, link_frame
from noougat_ros.tracking.chains import picked
from noougat_ros.tracking.forecast import survey
from noougat_ros.tracking.graph import HEAD, ONLINE, TAIL, WINDOWED, Graph
from noougat_ros.tracking.linking import WindowLinker
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.track_manager import TrackManager
from noougat_ros.tracking.validation import FrameValidator

SETTINGS = TrackerSettings(max_age=5.0, coast_time=1.0)
EASY_SHARE = 0.1  # of the graphs that the network already gets right, kept with their weight raised to match
HIERARCHY_SHARE = 0.5  # of its graphs that are kept
MOST_EDGES = 600  # in one example from the hierarchy


class Example(NamedTuple):
    """A graph and its targets, which are NaN where there is none."""

    graph: Graph
    level: int
    links: Array
    real: Array
    weight: float


class Recorder:
    """Stands between the tracker and its network. With no network, it answers with the truth.

    It notes the links that are made, and so can tell whose each tracklet is.
    """

    def __init__(self, rng: Generator, scorer: EdgeScorer | None) -> None:
        self._rng, self._scorer = rng, scorer
        self.examples: list[Example] = []

    def run_online(self, clip: Clip) -> None:
        for _ in _track(self._link, self._start(clip)):
            pass

    def run_windows(self, clip: Clip, window: int) -> None:
        linker, frames = WindowLinker(self._link, full=True), self._start(clip)
        for start in range(0, len(frames), window):
            scenes, detections = zip(*frames[start : start + window], strict=True)
            linker.add(list(scenes), list(detections), SETTINGS)
            linker.close(int(linker.detections["stamp"].searchsorted(clip.stamps[start] - 1)), -np.inf)

    def _start(self, clip: Clip) -> list[tuple[Array, Array]]:
        frames, self._evidence = _described(clip)
        self._chains = np.zeros((2, 2, len(self._evidence)), np.int64)
        return frames

    def _neighbours(self, level: int) -> Array:
        """The serials before and after each detection. The hierarchy's chains are not those of ALT."""
        return self._chains[int(ONLINE < level < WINDOWED)]

    def _link(self, tails: Array, heads: Array, scenes: Array, level: int, *limits: Any) -> Assignment:
        assignment = link(self._score, tails, heads, scenes, level, *limits)
        linked, (before, after) = assignment.predecessors >= 0, self._neighbours(level)
        earlier, later = tails["last"]["serial"][assignment.predecessors[linked]], heads["last"]["serial"][linked]
        before[later], after[earlier] = earlier, later
        return assignment

    def _targets(self, graph_input: GraphInput) -> tuple[Array, Array]:
        graph, level, tails, heads = graph_input
        heads, (before, after) = picked(heads, graph.heads >= 0), self._neighbours(level)
        # A frame's link is right or wrong by the detection itself, whatever the hierarchy put after it.
        lengths = np.ones(len(heads), np.int64) if level == WINDOWED else heads["hits"].copy()
        past = claims_of(tails["last"]["serial"].copy(), tails["hits"].copy(), before, self._evidence)
        future = claims_of(heads["last"]["serial"].copy(), lengths, after, self._evidence)
        edge_tails, edge_heads, gaps = graph.links[:, TAIL], graph.ends[:, HEAD], np.zeros(len(graph.edges))
        gaps[1:] = heads["last"]["stamp"][edge_heads[1:]] - tails["last"]["stamp"][edge_tails[1:]]
        return grade(past, future, edge_tails, edge_heads, gaps, len(graph.nodes))

    def _score(self, graph_input: GraphInput) -> tuple[Array, Array]:
        graph, level, targets = graph_input.graph, graph_input.level, self._targets(graph_input)
        links, real = self._scorer(graph_input) if self._scorer else (np.nan_to_num(one)[:, None] for one in targets)
        if len(graph_input.heads):
            error = np.nansum(np.abs(links[:, 0] - targets[0])) + 0.2 * np.nansum(np.abs(real[:, 0] - targets[1]))
            chance = min(EASY_SHARE + 0.7 * error, 1.0) if self._scorer else 1.0
            if self._rng.random() < chance * (1.0 if level in (ONLINE, WINDOWED) else HIERARCHY_SHARE):
                example = Example(graph, level, *targets, 1 / chance)
                crowded = ONLINE < level < WINDOWED and len(graph.edges) > MOST_EDGES
                self.examples.append(_excerpt(self._rng, example) if crowded else example)
        return links, real


def _track(link: Linker, frames: list[tuple[Array, Array]]) -> Iterator[tuple[TrackManager, Array]]:
    """The tracks and the scene's state after each frame."""
    manager = TrackManager()
    for scene, detections in frames:
        manager.age(scene, SETTINGS)
        slots, real, _ = link_frame(link, manager, detections, scene, SETTINGS.max_age)
        manager.extend(scene, detections, slots, real, SETTINGS)
        yield manager, scene


def forecast_examples(rng: Generator, link: Linker, clip: Clip) -> tuple[Array, ...]:
    """The motion predictor's inputs and targets. Each frame gives one object, so that crowds do not drown the rest."""
    examples, (frames, evidence) = [], _described(clip)
    for (manager, scene), futures in zip(_track(link, frames), clip.futures, strict=True):
        slots, estimates, contexts, cues = survey(manager.tracks, manager.tails, scene, SETTINGS.coast_time)
        identities = evidence["truth"]["identity"][manager.tails["last"]["serial"][slots]]
        rows = rng.permutation(np.flatnonzero(identities >= 0))[:1]
        future = futures[:, identities[rows]].swapaxes(0, 1)
        examples.append((contexts[rows], cues[rows], estimates["anchor"][rows], future))
    contexts, cues, anchors, futures = map(np.concatenate, zip(*examples, strict=True))
    return contexts, cues, forecast_targets(anchors, futures.swapaxes(0, 1))


def forecast_targets(anchors: Array, futures: Array) -> Array:
    """The motions (n, horizons, 4) from n anchors to their corners (horizons, n, 4)."""
    boxes, anchors = futures.swapaxes(0, 1), anchors[:, None]
    shifts = ((boxes[..., :2] + boxes[..., 2:]) / 2 - anchors[..., :2]) / anchors[..., 2:]
    growth = np.log((boxes[..., 2:] - boxes[..., :2]) / anchors[..., 2:])
    return np.concatenate([shifts, growth], -1, dtype=np.float32)


def _described(clip: Clip) -> tuple[list[tuple[Array, Array]], Array]:
    """Each frame's scene and detections, and the EVIDENCE."""
    validator, frames, evidence = FrameValidator(), [], np.zeros(len(clip.truth), EVIDENCE)
    for frame, truth in clip.frames():
        validator.admit(frame, clip.image_size)
        note_evidence(evidence, validator.detections, truth, validator.scene["interval"][0])
        frames.append((validator.scene, validator.detections))
    return frames, evidence


def _excerpt(rng: Generator, example: Example) -> Example:
    """A run of a large graph's edges, which are in order of time. The low levels would otherwise outweigh the rest."""
    graph = example.graph
    start = int(rng.integers(1, len(graph.edges) - MOST_EDGES + 1))
    edges = np.r_[0, start : start + MOST_EDGES]
    nodes, ends = np.unique(graph.ends[edges], return_inverse=True)
    ends, neighbours = ends.reshape(-1, 2), graph.neighbours[nodes] - start + 1
    inside = (neighbours > 0) & (neighbours <= MOST_EDGES)
    whole = inside.all(1)  # a node that has lost an edge is not a fair question
    part = Graph(graph.nodes[nodes], graph.edges[edges], ends, neighbours * inside, graph.links[edges], graph.heads)
    links = np.where(whole[ends].all(1), example.links[edges], np.nan)
    return example._replace(graph=part, links=links, real=np.where(whole, example.real[nodes], np.nan))
