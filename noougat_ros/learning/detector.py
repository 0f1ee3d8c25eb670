"""A simulated detector, with new habits for every clip. Most of its faults come from occlusion, as real ones do."""

import numpy as np
from numpy.random import Generator

from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform, wander
from noougat_ros.tracking.compiling import kernel, subroutine
from noougat_ros.tracking.tracks import Array


def detect(rng: Generator, stamps: Array, truth: Array, flawless: float) -> Boxes:
    """Detections of `truth`, which is (frames, objects, 4) and NaN where absent. Each one's id is its object, or -1."""
    objects = np.broadcast_to(np.arange(truth.shape[1]), truth.shape[:2])
    if rng.random() < flawless:
        return _rows(truth, np.full(truth.shape[:2], rng.choice([1.0, 0.9, rng.uniform(0.3, 1)])), objects)

    depth = truth[..., 3] + 0.02 * (truth[..., 3] - truth[..., 1]) * wander(rng, stamps, 1.0, truth.shape[1:2])
    cover, occluders = _occlusion(truth, depth)
    boxes = _misplace(rng, stamps, truth, cover, occluders)
    scores = _score(rng, stamps, truth, cover)
    doubles, double_scores = _duplicate(rng, stamps, boxes, scores, cover, occluders)
    ghosts, ghost_scores = _hallucinate(rng, stamps, truth)

    boxes, scores = np.hstack([boxes, doubles, ghosts]), np.hstack([scores, double_scores, ghost_scores])
    sources = np.hstack([objects, np.full((len(stamps), scores.shape[1] - objects.shape[1]), -1)])
    scores[~(boxes[..., 2:] > boxes[..., :2]).all(-1) | (scores < rng.choice([0.1, 0.1, rng.uniform(0.1, 0.6)]))] = (
        np.nan
    )
    _suppress(boxes, scores, rng.choice([0.7, 0.7, 0.75, 0.8, rng.uniform(0.45, 0.85)]))
    if rng.random() < 0.2:  # two-stage detectors are sure of nearly everything
        scores = 1 / (1 + (1 / scores - 1) ** rng.uniform(1.5, 3))
    return _rows(boxes, scores, sources)


def _rows(boxes: Array, scores: Array, sources: Array) -> Boxes:
    found = np.nonzero(np.isfinite(scores + boxes[..., 0]))
    return Boxes.of(boxes[found], frames=found[0], scores=scores[found], ids=sources[found])


def _sizes(boxes: Array) -> Array:
    return np.tile(boxes[..., 2:] - boxes[..., :2], 2)


def _misplace(rng: Generator, stamps: Array, truth: Array, cover: Array, occluders: Array) -> Array:
    sizes, shape = _sizes(truth), truth.shape[1:]
    flicker = rng.uniform(0.25, 0.9)
    noise = flicker * rng.standard_normal(truth.shape) * np.exp(rng.normal(0, 0.4, (*cover.shape, 1)))
    noise += np.sqrt(1 - flicker**2) * wander(rng, stamps, log_uniform(rng, 0.08, 0.8), shape)
    spread = log_uniform(rng, 0.008, 0.075) * np.tile([1, log_uniform(rng, 0.25, 1.1)], 2) * rng.uniform(0.7, 1.3, 4)
    boxes = truth + noise * (spread * sizes + rng.uniform(0, 0.7)) * (1 + rng.uniform(0.3, 2) * cover[..., None] ** 2)

    # Each side may be drawn to the occluder's, or stop where the object goes behind it.
    front = np.take_along_axis(truth, occluders[..., None], 1)
    mood = wander(rng, stamps, log_uniform(rng, 0.08, 0.4), shape[:1])[..., None]
    pull = (
        rng.uniform(0, 0.5)
        * cover[..., None] ** 1.5
        * np.clip(0.7 * mood + 0.6 * wander(rng, stamps, 0.15, shape), 0, 2)
    )
    outward = (front - truth) * [1, 1, -1, -1] < 0
    boxes += pull * np.clip(front - truth, -sizes, sizes) * np.where(outward, 1, rng.uniform(0, 0.7))
    behind = np.where(outward, np.roll(front, 2, -1) - truth, 0)
    behind[np.abs(behind) > 0.9 * sizes] = 0
    return boxes + rng.choice([0, 0, rng.uniform(0, 0.6)]) * cover[..., None] * np.clip(0.5 - mood / 2, 0, 1) * behind


def _score(rng: Generator, stamps: Array, truth: Array, cover: Array) -> Array:
    """NaN for a miss."""
    shape = cover.shape[1:]
    luck = 0.8 * wander(rng, stamps, log_uniform(rng, 0.08, 0.6), shape) + 0.6 * rng.standard_normal(cover.shape)
    logits = rng.uniform(1.7, 3.5) + rng.uniform(0.05, 0.5) * wander(rng, stamps, 4.0, shape)
    logits -= rng.uniform(1.0, 3.2) * cover ** rng.uniform(1.0, 3)
    logits += luck * (log_uniform(rng, 0.05, 0.5) + rng.uniform(0.3, 1.0) * cover**2)
    if rng.random() < 0.3 and np.isfinite(truth).any():  # small objects are harder
        size = np.log(np.sqrt(_sizes(truth)[..., :2].prod(-1)))
        logits -= rng.uniform(0, 2.5) * np.clip(np.nanmedian(size) - size, 0, 2)
    limit = rng.uniform(1.0, 1.35) if rng.random() < 0.8 else rng.uniform(0.45, 0.9)
    missed = cover - 0.12 * luck > limit
    missed |= wander(rng, stamps, log_uniform(rng, 0.02, 0.5), shape) > rng.uniform(1.5, 4.5)
    return np.where(missed, np.nan, 1 / (1 + np.exp(-logits)))


def _duplicate(
    rng: Generator, stamps: Array, boxes: Array, scores: Array, cover: Array, occluders: Array
) -> tuple[Array, Array]:
    """Second boxes: on a part of an object, or on it and its occluder together."""
    shape = boxes.shape[1:]
    front = np.take_along_axis(boxes, occluders[..., None], 1)
    blend = np.clip(0.5 + 0.45 * wander(rng, stamps, 0.2, shape), 0, 1)
    doubles = boxes + blend * (front - boxes) + 0.2 * _sizes(boxes) * [1, 0.5, 1, 0.5] * wander(rng, stamps, 0.2, shape)
    urge = wander(rng, stamps, log_uniform(rng, 0.03, 0.3), shape[:1]) + 1.3 * cover - rng.uniform(1.0, 3.0)
    return doubles, np.where(urge > 0, scores * np.minimum(0.12 + rng.uniform(0.25, 0.9) * urge, 0.95), np.nan)


def _hallucinate(rng: Generator, stamps: Array, truth: Array) -> tuple[Array, Array]:
    """Things that look like objects and stay put, or move with the scene, and come and go."""
    present = truth[np.isfinite(truth[..., 0])]
    count = int(rng.integers(0, 4 + truth.shape[1] // 2)) if len(present) else 0
    models = present[rng.integers(max(len(present), 1), size=count)]
    sizes = _sizes(models)
    steps = np.diff(truth[..., :2], axis=0, prepend=truth[:1, :, :2])
    drift = (np.nansum(steps, 1) / np.isfinite(steps).sum(1).clip(1)).cumsum(0) * rng.integers(2)
    ghosts = models + np.tile(rng.normal(0, [3, 0.5], (count, 2)) * sizes[:, :2] + drift[:, None], 2)
    ghosts += sizes * (rng.normal(0, 0.1, (count, 4)) + 0.06 * wander(rng, stamps, 0.1, (count, 4)))
    urge = wander(rng, stamps, log_uniform(rng, 0.02, 0.5), (count,)) - rng.uniform(0.8, 2.5, count)
    return ghosts, np.where(urge > 0, np.minimum(0.1 + rng.uniform(0.15, 0.6) * urge, 0.85), np.nan)


@subroutine
def shared_area(a: Array, b: Array) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)


@subroutine
def corner_iou(a: Array, b: Array) -> float:
    shared = shared_area(a, b)
    return shared / (shared_area(a, a) + shared_area(b, b) - shared)


@kernel
def _occlusion(truth: Array, depth: Array) -> tuple[Array, Array]:
    """The share of each object that nearer ones hide, and the one that hides most (itself, if none)."""
    cover, occluders = np.zeros(depth.shape), np.empty(depth.shape, np.int64)
    for frame, i in np.ndindex(depth.shape):
        most, occluders[frame, i] = 0.0, i
        for j in range(depth.shape[1]):
            if depth[frame, j] > depth[frame, i]:
                hidden = shared_area(truth[frame, i], truth[frame, j]) / shared_area(truth[frame, i], truth[frame, i])
                cover[frame, i] += (1 - cover[frame, i]) * hidden
                if hidden > most:
                    most, occluders[frame, i] = hidden, j
    return cover, occluders


@kernel
def _suppress(boxes: Array, scores: Array, limit: float) -> None:
    """Non-maximum suppression, which sets the losers' scores to NaN."""
    for frame in range(len(boxes)):
        order = np.argsort(-scores[frame])[: np.isfinite(scores[frame]).sum()]
        for rank, i in enumerate(order):
            for j in order[:rank]:
                if np.isfinite(scores[frame, j]) and corner_iou(boxes[frame, i], boxes[frame, j]) > limit:
                    scores[frame, i] = np.nan
