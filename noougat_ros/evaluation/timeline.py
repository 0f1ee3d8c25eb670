"""Which identity each object carried, and when that changed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import usual_period
from noougat_ros.evaluation.metrics import Comparison

LANES = 24
"""Objects shown of one input: those with the most switches, and then those that last longest."""

_STEPS = 500  # in time; a finer stretch could not be seen


class Stretch(NamedTuple):
    """Seconds from the input's first frame. The identity is None while the object is missed."""

    start: float
    end: float
    identity: str | None


class Lane(NamedTuple):
    """One labelled object or, without ground truth, one track. `switches` are seconds."""

    label: str
    stretches: list[Stretch]
    switches: list[float]


class IdentityTimeline(NamedTuple):
    """`objects` and `switches` count the whole input. Without ground truth, switches cannot be known and are None."""

    name: str
    seconds: float
    lanes: list[Lane]
    objects: int
    switches: int | None


class _Life(NamedTuple):
    """An object's frames, and in each the id that it had among `results`, or -1."""

    label: str
    frames: Array
    ids: Array
    results: BoxFrames

    def switches(self) -> Array:
        found = self.ids >= 0
        return self.frames[found][1:][np.diff(self.ids[found]) != 0]


def against_truth(name: str, stamps: Array, scenes: Mapping[str, Comparison]) -> IdentityTimeline:
    """The switches are those that CLEAR counts."""
    lives = []
    for kind, scene in scenes.items():
        pairs, ids = metrics.followed(scene), np.full(len(scene.truth.ids), -1)
        ids[pairs.first] = scene.results.ids[pairs.second]
        lives += _lives("object" if kind == "all" else kind, scene.truth, ids, scene.results)
    return _timeline(name, stamps, lives, sum(len(life.switches()) for life in lives))


def of_tracks(name: str, stamps: Array, results: BoxFrames) -> IdentityTimeline:
    return _timeline(name, stamps, _lives("track", results, results.ids, results), None)


def _lives(kind: str, objects: BoxFrames, ids: Array, results: BoxFrames) -> list[_Life]:
    order = np.argsort(objects.ids, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(objects.ids[order])) + 1) if len(order) else []
    return [
        _Life(f"{kind} {objects.id_name(objects.ids[rows[0]])}", objects.frame[rows], ids[rows], results)
        for rows in groups
    ]


def _timeline(name: str, stamps: Array, lives: list[_Life], switches: int | None) -> IdentityTimeline:
    edges = np.append(stamps, stamps[-1] + usual_period(stamps)) - stamps[0]
    shown = sorted(lives, key=lambda life: (-len(life.switches()), -len(life.frames)))[:LANES]
    lanes = [_lane(life, edges) for life in sorted(shown, key=lambda life: (life.frames[0], life.label))]
    return IdentityTimeline(name, float(edges[-1]), lanes, len(lives), switches)


def _lane(life: _Life, edges: Array) -> Lane:
    def thinned(frames: Array) -> Array:
        return np.unique(frames * _STEPS // len(edges), return_index=True)[1]

    rows, stride = thinned(life.frames.astype(np.int64)), -(-len(edges) // _STEPS)
    frames, ids = life.frames[rows], life.ids[rows]
    lasts = life.frames[np.append(rows[1:], len(life.frames)) - 1]
    firsts = np.flatnonzero(np.append(True, (np.diff(ids) != 0) | (frames[1:] - lasts[:-1] > stride)))
    ends = lasts[np.append(firsts[1:], len(rows)) - 1] + 1
    stretches = [
        Stretch(
            float(edges[frames[first]]), float(edges[end]), None if ids[first] < 0 else life.results.id_name(ids[first])
        )
        for first, end in zip(firsts, ends, strict=True)
    ]
    switches = life.switches().astype(np.int64)
    return Lane(life.label, stretches, edges[switches[thinned(switches)]].tolist())
