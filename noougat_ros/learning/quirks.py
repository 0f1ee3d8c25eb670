"""A tidy simulated detector for plain scenes, and the odd habits that detectors and drivers have on robots."""

import dataclasses

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform


def detect_tidily(rng: Generator, truth: Array, image_size: tuple[int, int]) -> Boxes:
    """Detections of (frames, objects, 4) with a pixel or so of jitter, and perhaps clutter that lasts one frame."""
    frames, ids = np.nonzero(np.isfinite(truth[..., 0]))
    boxes = truth[frames, ids] + rng.normal(0, log_uniform(rng, 0.2, 2.5), (len(ids), 4))
    scores = (0.8 + 0.17 * rng.random((truth.shape[1],)))[ids] + rng.normal(0, log_uniform(rng, 0.003, 0.03), len(ids))
    count = int(len(truth) * rng.choice([0, 0, rng.uniform(0, 0.6)]))
    places, sizes = rng.random((count, 2)) * image_size, np.exp(rng.uniform(3, 5.3, (count, 2)))
    boxes, frames = (
        np.vstack([boxes, np.hstack([places, places + sizes])]),
        np.r_[frames, rng.integers(len(truth), size=count)],
    )
    scores, ids = np.r_[scores.clip(0, 1), rng.uniform(0.05, 0.5, count)], np.r_[ids, np.full(count, -1)]
    order = np.argsort(frames, kind="stable")
    order = order[(boxes[order, 2:] > boxes[order, :2]).all(1)]
    return Boxes.of(boxes[order], frames=frames[order], scores=scores[order], ids=ids[order])


def with_odd_scores(rng: Generator, stamps: Array, found: Boxes) -> Boxes:
    """One object fades, night falls, a class is weak, or a score is absurd for a moment."""
    if not len(found):
        return found
    since, one = stamps[found.frames] - rng.uniform(0, stamps[-1]), rng.integers(len(found))
    fallen = np.clip(since / log_uniform(rng, 0.01, 2), 0, 1) * rng.uniform(0.4, 0.85)
    factors = (
        1 - fallen * (found.ids == found.ids[one]),
        1 - fallen,
        np.where(found.classes == found.classes[one], rng.uniform(0.3, 0.7), 1),
        np.where((found.ids == found.ids[one]) & (np.abs(since) < 0.2), log_uniform(rng, 3, 1e4), 1),
    )
    return dataclasses.replace(found, scores=found.scores * factors[rng.integers(len(factors))])


def with_second_labels(rng: Generator, found: Boxes) -> Boxes:
    """One object also gets a box of another class, in most frames."""
    if not len(found):
        return found
    twice = (found.ids == rng.choice(found.ids)) & (rng.random(len(found)) < rng.uniform(0.4, 1))
    rows = np.repeat(np.arange(len(found)), 1 + twice)
    both, second = found[rows], np.r_[False, np.diff(rows) == 0]
    sizes = np.tile(both.boxes[:, 2:] - both.boxes[:, :2], 2)
    boxes = both.boxes + second[:, None] * sizes * rng.normal(0, log_uniform(rng, 0.003, 0.04), sizes.shape)
    scores = both.scores * np.where(second, rng.normal(0.95, 0.05, len(rows)), 1)
    return dataclasses.replace(both, boxes=boxes, scores=scores.clip(0, 1), classes=both.classes + 7 * second)


def on_arrival(rng: Generator, stamps: Array) -> Array:
    """The stamps that a driver gives when frames reach it unevenly, or in bunches."""
    numbers = np.arange(len(stamps))
    if rng.random() < 0.4:
        return stamps + rng.random(len(stamps)) * np.diff(stamps).min(initial=1.0) * rng.uniform(0.1, 0.7)
    firsts = numbers % rng.integers(2, 5) == 0 if rng.random() < 0.6 else rng.random(len(stamps)) < 0.6
    starts = np.maximum.accumulate(numbers * firsts)
    lasts = np.searchsorted(starts, starts, "right") - 1
    return stamps[lasts] + (numbers - lasts) * min(0.001, np.diff(stamps).min(initial=1.0))
