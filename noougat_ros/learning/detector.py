"""A simulated detector, with new habits for every clip. Most of its faults come from occlusion, as real ones do."""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.loose import as_margins, impostors, loosened
from noougat_ros.learning.noise import log_uniform, wander

CLUTTERED = 0.5  # share of detectors
LOOSE, MISLED, MARGINS = 0.2, 0.3, 0.4  # shares of detectors; the last is of the loose ones
OBSTRUCTED = 0.25  # share of clips


def detect(rng: Generator, stamps: Array, truth: Array, flawless: float) -> Boxes:
    """Detections of `truth`, which is (frames, objects, 4) and NaN where absent. Each one's id is its object, or -1."""
    objects = np.broadcast_to(np.arange(truth.shape[1]), truth.shape[:2])
    if rng.random() < flawless:
        return _rows(truth, np.full(truth.shape[:2], rng.choice([1.0, 0.9, rng.uniform(0.3, 1)])), objects)

    depth = truth[..., 3] + 0.02 * (truth[..., 3] - truth[..., 1]) * wander(rng, stamps, 1.0, truth.shape[1:2])
    cover, occluders, overlap, twins = _occlusion(truth, depth)
    boxes = _misplace(rng, stamps, truth, cover, occluders) + _confuse(rng, stamps, truth, overlap, twins)
    scores = _score(rng, stamps, truth, cover, overlap)
    boxes += _guess(rng, stamps, truth, scores)
    if loose := rng.random() < LOOSE:
        boxes = loosened(rng, stamps, boxes)
        scores = scores ** np.exp(rng.uniform(0.3, 1) * wander(rng, stamps, log_uniform(rng, 0.1, 3), cover.shape[1:]))
    for _ in range(rng.integers(1, 5) * (rng.random() < OBSTRUCTED)):
        _obstruct(rng, truth, boxes, scores)
    false = [_duplicate(rng, stamps, boxes, scores, cover, occluders), _hallucinate(rng, stamps, truth)]
    if rng.random() < CLUTTERED:
        false += [_clutter(rng, stamps, truth, overlap, twins) for _ in range(rng.integers(1, 3))]
    if loose or rng.random() < MISLED:
        false.append(impostors(rng, stamps, truth))

    boxes, scores = map(np.hstack, zip((boxes, scores), *false, strict=True))
    sources = np.hstack([objects, np.full((len(stamps), scores.shape[1] - objects.shape[1]), -1)])
    least = rng.choice([0.1, 0.1, rng.uniform(0.1, 0.6)])
    scores[~(boxes[..., 2:] > boxes[..., :2]).all(-1) | (scores < least)] = np.nan
    limit = rng.uniform(0.3, 0.6) if loose else rng.choice([0.7, 0.7, 0.75, 0.8, rng.uniform(0.45, 0.85)])
    _suppress(boxes, scores, float(limit))
    if loose and rng.random() < MARGINS:
        scores[np.isfinite(scores)] = as_margins(rng, scores[np.isfinite(scores)])
    elif rng.random() < 0.2:  # two-stage detectors are sure of nearly everything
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
    noise = flicker * rng.standard_normal(truth.shape)
    noise += np.sqrt(1 - flicker**2) * wander(rng, stamps, log_uniform(rng, 0.08, 0.8), shape)
    wildness = rng.uniform(0.2, 0.8)  # most boxes are good, and a few miss a limb
    noise *= np.exp(wildness * wander(rng, stamps, log_uniform(rng, 0.03, 0.4), shape) - wildness**2 / 2)
    top = log_uniform(rng, 0.2, 1.1)
    sides = np.array([1, top, 1, top * log_uniform(rng, 0.25, 1.5)]) * rng.uniform(0.8, 1.2, 4)
    spread = log_uniform(rng, 0.008, 0.075) * sides * np.exp(rng.normal(0, 0.25, shape))
    blur = 1 + rng.uniform(0.3, 2, 4) * (cover[..., None] ** 2) / sides**0.5
    boxes = truth + noise * (spread * sizes + rng.uniform(0, 0.7)) * blur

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


def _confuse(rng: Generator, stamps: Array, truth: Array, overlap: Array, twins: Array) -> Array:
    """Where two boxes nearly coincide, either may take a side from the other, whichever object is in front."""
    apart = np.take_along_axis(truth, twins[..., None], 1) - truth
    memory = log_uniform(rng, 0.04, 0.25)
    urge = 0.8 * wander(rng, stamps, memory, truth.shape[1:]) + 0.6 * wander(rng, stamps, memory, (truth.shape[1], 1))
    urge += 0.5 * (apart * [1, 1, -1, -1] < 0) + 4 * (overlap[..., None] - rng.uniform(0.65, 1.1))
    return apart * np.clip(0.3 + 0.7 * urge, 0, 1) * (overlap[..., None] > 0.25) * rng.choice([0, 0.5, 1, 1])


def _score(rng: Generator, stamps: Array, truth: Array, cover: Array, overlap: Array) -> Array:
    """NaN for a miss."""
    shape = cover.shape[1:]
    luck = 0.8 * wander(rng, stamps, log_uniform(rng, 0.08, 0.6), shape) + 0.6 * rng.standard_normal(cover.shape)
    logits = rng.uniform(1.7, 3.5) + rng.uniform(0.05, 0.5) * wander(rng, stamps, 4.0, shape)
    logits -= rng.uniform(1.0, 3.2) * cover ** rng.uniform(1.0, 3)
    logits -= rng.uniform(0, 2) * overlap * (1 - cover)
    logits += luck * (log_uniform(rng, 0.05, 0.5) + rng.uniform(0.3, 1.0) * cover**2)
    if rng.random() < 0.3 and np.isfinite(truth).any():  # small objects are harder
        size = np.log(np.sqrt(_sizes(truth)[..., :2].prod(-1)))
        logits -= rng.uniform(0, 2.5) * np.clip(np.nanmedian(size) - size, 0, 2)
    limit = rng.uniform(1.0, 1.45) if rng.random() < 0.65 else rng.uniform(0.35, 0.9)
    missed = cover - 0.12 * luck > limit
    missed |= wander(rng, stamps, log_uniform(rng, 0.02, 1.5), shape) > rng.uniform(1.0, 4.5)
    return np.where(missed, np.nan, 1 / (1 + np.exp(-logits)))


def _guess(rng: Generator, stamps: Array, truth: Array, scores: Array) -> Array:
    """A doubtful box is a rough one, and stays wrong in the same way for a while."""
    doubt = (1 - np.nan_to_num(scores, nan=1.0)[..., None]) ** 2 * rng.uniform(0, 0.35)
    return doubt * _sizes(truth) * [1, 0.4, 1, 0.4] * wander(rng, stamps, log_uniform(rng, 0.2, 2), truth.shape[1:])


def _obstruct(rng: Generator, truth: Array, boxes: Array, scores: Array) -> None:
    """A post or wall on some object's way. A box shrinks to what shows beside it, so its object seems to slow down."""
    present = truth[np.isfinite(truth[..., 0])]
    if not len(present):
        return
    left, _, right, _ = present[rng.integers(len(present))]
    start = (left + right) / 2
    stop = start + (right - left) * log_uniform(rng, 0.7, 3)
    before, after = start - boxes[..., 0], boxes[..., 2] - stop
    shown = np.maximum(before, after) / (boxes[..., 2] - boxes[..., 0])
    behind = (shown < 1) & (rng.random(truth.shape[1]) < 0.7)
    modal = rng.choice([1, 1, rng.random()])
    boxes[..., 0] += modal * (behind & (after >= before)) * (stop - boxes[..., 0])
    boxes[..., 2] += modal * (behind & (after < before)) * (start - boxes[..., 2])
    scores *= np.where(behind, 1 - rng.uniform(0, 1.2) * (1 - shown) ** 2, 1)
    scores[behind & (shown < rng.uniform(0.4, 0.7))] = np.nan


def _clutter(rng: Generator, stamps: Array, truth: Array, overlap: Array, twins: Array) -> tuple[Array, Array]:
    """Faint, lasting boxes beside objects and between them, where one more might be hiding."""
    shape, memory = truth.shape[1:], log_uniform(rng, 0.3, 3)
    between = rng.uniform(0, 0.7, (shape[0], 1)) * (np.take_along_axis(truth, twins[..., None], 1) - truth)
    aside = np.tile(wander(rng, stamps, 2 * memory, (shape[0], 2)) * [0.3, 0.06], 2)
    aside += (0.1 * wander(rng, stamps, memory, shape) + 0.025 * rng.standard_normal(truth.shape)) * [1, 0.7, 1, 0.7]
    urge = wander(rng, stamps, memory, shape[:1]) + 0.35 * wander(rng, stamps, 0.08, shape[:1])
    urge += 1.8 * overlap**0.5 - rng.uniform(1.3, 2.6)
    scores = np.minimum(0.1 * np.exp(rng.uniform(0.6, 1.3) * urge), 0.7)
    return truth + between + aside * _sizes(truth), np.where(urge > 0, scores, np.nan)


def _duplicate(
    rng: Generator, stamps: Array, boxes: Array, scores: Array, cover: Array, occluders: Array
) -> tuple[Array, Array]:
    """Second boxes: on a part of an object, or on it and its occluder together."""
    shape = boxes.shape[1:]
    front = np.take_along_axis(boxes, occluders[..., None], 1)
    blend = np.clip(0.5 + 0.45 * wander(rng, stamps, 0.2, shape), 0, 1)
    astray = wander(rng, stamps, log_uniform(rng, 0.1, 1), shape)
    doubles = boxes + blend * (front - boxes) + 0.17 * _sizes(boxes) * [1, 0.5, 1, 0.5] * astray * np.abs(astray)
    urge = wander(rng, stamps, log_uniform(rng, 0.03, 0.6), shape[:1]) + 1.3 * cover - rng.uniform(0.8, 3.0)
    strength = np.minimum(0.12 + rng.uniform(0.25, 0.9) * urge, rng.choice([0.95, 1.1]))
    return doubles, np.where(urge > 0, np.minimum(scores * strength, 0.999), np.nan)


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
    urge = wander(rng, stamps, log_uniform(rng, 0.02, 2), (count,)) - rng.uniform(0.5, 2.5, count)
    return ghosts, np.where(urge > 0, np.minimum(0.1 + rng.uniform(0.15, 0.6) * urge, 0.85), np.nan)


@subroutine
def shared_area(a: Array, b: Array) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)


@subroutine
def corner_iou(a: Array, b: Array) -> float:
    shared = shared_area(a, b)
    return shared / (shared_area(a, a) + shared_area(b, b) - shared)


@kernel
def _occlusion(truth: Array, depth: Array) -> tuple[Array, Array, Array, Array]:
    """The share of each object that nearer ones hide, and the one that hides most; its greatest IoU, and with whom.

    An object that touches no other is given itself.
    """
    cover, occluders = np.zeros(depth.shape), np.empty(depth.shape, np.int64)
    overlap, twins = np.zeros(depth.shape), np.empty(depth.shape, np.int64)
    for frame, i in np.ndindex(depth.shape):
        most, own, occluders[frame, i], twins[frame, i] = 0.0, truth[frame, i], i, i
        for j in range(depth.shape[1]):
            hidden = shared_area(own, truth[frame, j]) / shared_area(own, own)
            if j == i or not hidden > 0 or np.isnan(depth[frame, j]):
                continue
            if corner_iou(own, truth[frame, j]) > overlap[frame, i]:
                overlap[frame, i], twins[frame, i] = corner_iou(own, truth[frame, j]), j
            if depth[frame, j] > depth[frame, i]:
                cover[frame, i] += (1 - cover[frame, i]) * hidden
                if hidden > most:
                    most, occluders[frame, i] = hidden, j
    return cover, occluders, overlap, twins


@kernel
def _suppress(boxes: Array, scores: Array, limit: float) -> None:
    """Non-maximum suppression, which sets the losers' scores to NaN."""
    for frame in range(len(boxes)):
        order = np.argsort(-scores[frame])[: np.isfinite(scores[frame]).sum()]
        for rank, i in enumerate(order):
            for j in order[:rank]:
                if np.isfinite(scores[frame, j]) and corner_iou(boxes[frame, i], boxes[frame, j]) > limit:
                    scores[frame, i] = np.nan
