"""Rollouts: the tracker runs on a clip, and the questions that it asks become lessons.

Training on its own past, mistakes included, shows the network the tracks that it will really meet.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from noougat_ros.learning.answers import grade
from noougat_ros.learning.clips import Clip
from noougat_ros.tracking.alt import Judge, Question, link_frame
from noougat_ros.tracking.chains import picked
from noougat_ros.tracking.forecast import survey
from noougat_ros.tracking.graph import HEAD_NODE, ONLINE, TAIL, WINDOWED, Graph
from noougat_ros.tracking.intake import Intake
from noougat_ros.tracking.linking import WindowLinker
from noougat_ros.tracking.roster import Roster
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.tracklets import begin_all
from noougat_ros.tracking.tracks import Array

SETTINGS = TrackerSettings(max_age=5.0, coast_time=1.0)
EASY_SHARE = 0.1  # of the graphs that the network already gets right, kept with their weight raised to match
HIERARCHY_SHARE = 0.5  # of its graphs that are kept
MOST_EDGES = 600  # in one lesson from the hierarchy


class Lesson(NamedTuple):
    """A graph and its targets, which are NaN where there is none."""

    graph: Graph
    level: int
    links: Array
    real: Array
    weight: float


class Recorder:
    """Stands between the tracker and its network. With no network, it answers with the truth."""

    def __init__(self, rng: Generator, judge: Judge | None) -> None:
        self._rng, self._judge = rng, judge
        self.lessons: list[Lesson] = []

    def run_online(self, clip: Clip) -> None:
        for _ in _track(self._ask, clip):
            pass

    def run_windows(self, clip: Clip, window: int) -> None:
        linker, frames = WindowLinker(self._ask, full=True), list(_frames(clip))
        for start in range(0, len(frames), window):
            moments, detections = zip(*frames[start : start + window], strict=True)
            linker.add(list(moments), list(detections), SETTINGS)
            linker.close(int(linker.detections["stamp"].searchsorted(clip.stamps[start] - 1)), -np.inf)

    def _ask(self, question: Question) -> tuple[Array, Array]:
        graph, level = question.graph, question.level
        # A frame's link is right or wrong by the detection itself, whatever the hierarchy put after it.
        heads = begin_all(np.ascontiguousarray(question.heads["last"])) if level == WINDOWED else question.heads
        heads = picked(heads, graph.heads[:, HEAD_NODE] >= 0)
        targets = grade(question.tails, heads, graph.links[:, TAIL], graph.ends[:, 1], len(graph.nodes))
        links, real = self._judge(question) if self._judge else (np.nan_to_num(one)[:, None] for one in targets)
        if len(question.heads):
            error = np.nansum(np.abs(links[:, 0] - targets[0])) + 0.2 * np.nansum(np.abs(real[:, 0] - targets[1]))
            chance = min(EASY_SHARE + 0.7 * error, 1.0) if self._judge else 1.0
            if self._rng.random() < chance * (1.0 if level in (ONLINE, WINDOWED) else HIERARCHY_SHARE):
                lesson = Lesson(graph, level, *targets, 1 / chance)
                crowded = ONLINE < level < WINDOWED and len(graph.edges) > MOST_EDGES
                self.lessons.append(_excerpt(self._rng, lesson) if crowded else lesson)
        return links, real


def _track(judge: Judge, clip: Clip) -> Iterator[tuple[Roster, Array]]:
    """The tracks and the moment after each frame."""
    roster = Roster()
    for moment, detections in _frames(clip):
        roster.age(moment, SETTINGS)
        slots, real = link_frame(judge, roster.tails, detections, moment, SETTINGS.max_age)
        roster.extend(moment, detections, slots, real, SETTINGS)
        yield roster, moment


def forecast_lessons(rng: Generator, judge: Judge, clip: Clip) -> tuple[Array, ...]:
    """The motion predictor's inputs and targets. Each frame gives one object, so that crowds do not drown the rest."""
    lessons = []
    for (roster, moment), futures in zip(_track(judge, clip), clip.futures, strict=True):
        slots, estimates, contexts, cues = survey(roster.tracks, roster.tails, moment, SETTINGS.coast_time)
        identities = roster.tails["last"]["truth"]["identity"][slots]
        rows = rng.permutation(np.flatnonzero(identities >= 0))[:1]
        lessons.append(
            (contexts[rows], cues[rows], estimates["anchor"][rows], futures[:, identities[rows]].swapaxes(0, 1))
        )
    contexts, cues, anchors, futures = map(np.concatenate, zip(*lessons, strict=True))
    return contexts, cues, forecast_targets(anchors, futures.swapaxes(0, 1))


def forecast_targets(anchors: Array, futures: Array) -> Array:
    """The motions (n, horizons, 4) from n anchors to their corners (horizons, n, 4)."""
    boxes, anchors = futures.swapaxes(0, 1), anchors[:, None]
    shifts = ((boxes[..., :2] + boxes[..., 2:]) / 2 - anchors[..., :2]) / anchors[..., 2:]
    growth = np.log((boxes[..., 2:] - boxes[..., :2]) / anchors[..., 2:])
    return np.concatenate([shifts, growth], -1, dtype=np.float32)


def _frames(clip: Clip) -> Iterator[tuple[Array, Array]]:
    intake = Intake()
    for frame, answers in clip.frames():
        intake.admit(frame, clip.image_size)
        intake.detections["truth"] = answers[intake.detections["row"]]
        yield intake.moment, intake.detections


def _excerpt(rng: Generator, lesson: Lesson) -> Lesson:
    """A run of a large graph's edges, which are in order of time. The low levels would otherwise outweigh the rest."""
    graph = lesson.graph
    start = int(rng.integers(1, len(graph.edges) - MOST_EDGES + 1))
    edges = np.r_[0, start : start + MOST_EDGES]
    nodes, ends = np.unique(graph.ends[edges], return_inverse=True)
    ends, neighbours = ends.reshape(-1, 2), graph.neighbours[nodes] - start + 1
    inside = (neighbours > 0) & (neighbours <= MOST_EDGES)
    whole = inside.all(1)  # a node that has lost an edge is not a fair question
    part = Graph(graph.nodes[nodes], graph.edges[edges], ends, neighbours * inside, graph.links[edges], graph.heads)
    links = np.where(whole[ends].all(1), lesson.links[edges], np.nan)
    return lesson._replace(graph=part, links=links, real=np.where(whole, lesson.real[nodes], np.nan))
