"""Training clips: a stretch of a scene, at some rate, through some detector and camera.

NOOUGAT's augmentations are here. A clip starts anywhere, so every past is of random start and length; runs of up to
eight frames are skipped; and tracks and detections are dropped.
"""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.detector import detect
from noougat_ros.learning.embedder import embed
from noougat_ros.learning.noise import log_uniform, wander
from noougat_ros.learning.quirks import detect_tidily, on_arrival, with_odd_scores, with_second_labels
from noougat_ros.learning.scenes import Scene
from noougat_ros.learning.targets import identify
from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.tracks import Frame

MOST_OBJECTS = 40  # for the simulated detector: a crowd's other side teaches nothing more
MOST_SKIPPED = 8
EMBEDDED = 0.25  # share of clips with embeddings
ABRUPT = 0.4  # share of filmed clips
SHAKY = 0.4  # share of the clips of a lone object whose true box itself trembles
REAL_DETECTOR = 0.65  # share of clips, in scenes that have one
ROUGHENED = 0.6  # share of those: real detections are few enough to be learned by heart
TIDY, ODD_SCORES, SECOND_LABELS, ODD_STAMPS = 0.75, 0.3, 0.08, 0.12  # shares of the clips of plain scenes


@dataclass(frozen=True)
class Clip:
    """
    Attributes:
        detections: Their frames count along `stamps`.
        truth: A TRUTH record for each detection. Its identity indexes `futures`.
        futures: (frames, horizons, objects, 4) where each object is at each horizon; NaN if absent.
        scored: (frames, objects) whether each is to be found.
        camera_motion: (frames, 2, 3), or None if the tracker is not told.
        sources: The scene's frame for each of the clip's, and `poses` the map from that one's pixels.
    """

    stamps: Array
    detections: Boxes
    truth: Array
    futures: Array
    scored: Array
    camera_motion: Array | None
    image_size: tuple[int, int]
    embeddings: Array | None
    sources: Array
    poses: Array

    def frames(self) -> Iterator[tuple[Frame, Array]]:
        """What the tracker is given, and the truth about it."""
        found, starts = self.detections, self.detections.starts(len(self.stamps))
        for number, stamp in enumerate(self.stamps):
            own = slice(starts[number], starts[number + 1])
            motion = None if self.camera_motion is None else self.camera_motion[number]
            embeddings = None if self.embeddings is None else self.embeddings[own]
            frame = Frame(stamp, found.boxes[own], found.scores[own], found.classes[own], motion, embeddings)
            yield frame, self.truth[own]


def draw_clip(rng: Generator, scene: Scene, frames: int, flawless: float, filmed: bool = False) -> Clip:
    """A clip of up to `frames` frames. One that is to be filmed keeps nearer to a camera's rate, and moves it more."""
    real = bool(scene.detections) and rng.random() < REAL_DETECTOR
    rate = scene.rate * log_uniform(rng, 0.8, 1.25)
    places = _places(rng, scene, frames, whole=real)
    if filmed:
        places = np.arange(0.0, scene.length, rng.choice([1, 1, 1, 1, 2, 3]))[:frames]
    ahead = int(np.ceil(HORIZONS[-1] * rate))
    direction = -1 if rng.random() < 0.3 else 1
    start = int(rng.integers(max(scene.length - int(places[-1]), 1)))
    order = np.arange(scene.length)[::direction][start : start + int(places[-1]) + ahead + 2]
    if filmed and rng.random() < ABRUPT:
        order = _jerked(rng, order, rate)
    stamps = places / rate

    lone = len(scene.truth) <= scene.length and not scene.plain
    moving = rng.random() < (0.6 if filmed or lone else 0.2) * (0.3 if scene.plain else 1)
    poses = _poses(rng, scene, len(order), rate, moving)
    truth, scored, classes = _objects(rng, scene, order, poses, crop=not real)
    if not real and lone and rng.random() < SHAKY:
        truth = _shaken(rng, truth, rate)
    futures = _between(truth, places[:, None] + np.array(HORIZONS) * rate)
    shown = order[places.astype(int)]
    if real:
        found = _gather(scene.detections[rng.integers(len(scene.detections))], shown, poses[places.astype(int)])
        found = _roughened(rng, found) if rng.random() < ROUGHENED else found
    elif scene.plain and rng.random() < TIDY:
        found = _label(rng, detect_tidily(rng, futures[:, 0], scene.image_size), classes)
        found = with_second_labels(rng, found) if rng.random() < SECOND_LABELS else found
        found = with_odd_scores(rng, stamps, found) if rng.random() < ODD_SCORES else found
    else:
        found = _label(rng, detect(rng, stamps, futures[:, 0], flawless), classes)
    ignore = _gather(scene.ignore if real and scene.ignore else Boxes.empty(), shown, poses[places.astype(int)])
    answers = identify(found, futures[:, 0], scored[places.astype(int)], ignore)
    kept = _dropout(rng, stamps, found.frames, answers["identity"])

    told = rng.random() < (0.4 if moving or scene.camera_motion is not None else 0.1) and not (places % 1).any()
    return Clip(
        on_arrival(rng, stamps) if scene.plain and not filmed and rng.random() < ODD_STAMPS else stamps,
        _rescore(rng, found)[kept],
        answers[kept],
        futures,
        scored[places.astype(int)],
        _camera_motion(rng, scene, order, poses, places.astype(int)) if told else None,
        scene.image_size if rng.random() < 0.8 else (0, 0),
        embed(rng, stamps, found[kept], answers["identity"][kept], futures[:, 0]) if rng.random() < EMBEDDED else None,
        shown,
        poses[places.astype(int)],
    )


def _places(rng: Generator, scene: Scene, frames: int, whole: bool) -> Array:
    """The clip's frames, counted in the scene's from the clip's start. A fraction lies between two."""
    step, choice = 1.0, rng.random()
    if choice < 0.42:
        step = max(round(scene.rate / log_uniform(rng, 3.5, 15)), 1)
    elif choice < 0.46:
        step = max(round(scene.rate / log_uniform(rng, 1, 3)), 1)
    elif choice < 0.5 and not whole and scene.rate < 40:
        step = 1 / rng.integers(2, 5)
    steps = np.ones(frames - 1)
    if rng.random() < 0.2:
        skips = rng.integers(1, max(int(MOST_SKIPPED / max(step, 1)), 1) + 1, frames - 1)
        steps += (rng.random(frames - 1) < log_uniform(rng, 0.01, 0.4)) * skips
    places = np.r_[0, steps.cumsum()] * step
    return places[places <= scene.length - 1]


def _jerked(rng: Generator, order: Array, rate: float) -> Array:
    """Played back and forth, with pauses, so that steady objects turn and stop in ways that only the pictures show."""
    spells = (rng.random(len(order)) < 1 / rate).cumsum()
    steps = np.r_[1, rng.choice([1, 1, -1, -1, 0], spells[-1])][spells]
    return order[np.abs(steps.cumsum() - 1).clip(max=len(order) - 1)]


def _poses(rng: Generator, scene: Scene, frames: int, rate: float, moving: bool) -> Array:
    """(frames, 3, 3) maps from the scene's pixels to the clip's: perhaps a mirror, and a pan, shake and zoom."""
    poses = np.tile(np.eye(3), (frames, 1, 1))
    size = np.array(scene.image_size) if all(scene.image_size) else scene.truth.boxes[:, 2:].max(0)
    if moving:
        stamps = np.arange(frames) / rate
        rates = wander(rng, stamps, log_uniform(rng, 0.2, 2), (3,)) * log_uniform(rng, 0.01, 0.2) * [1, 0.4, 0.3]
        rates += (rng.random((frames, 1)) < 0.005) * rng.normal(0, [0.04, 0.015, 0], (frames, 3)) * rate
        path = 0.25 * np.tanh(rates.cumsum(0) / rate / 0.25)
        path += wander(rng, stamps, 0.1, (3,)) * log_uniform(rng, 2e-5, 2e-3)
        if rng.random() < 0.6:  # a gimbal or a hand sways smoothly, at a few frequencies
            cycles = log_uniform(rng, 0.2, 1.5) * np.exp(rng.normal(0, 0.7, (6, 1, 3)))
            sway = np.sin(2 * np.pi * (cycles * stamps[:, None] + rng.random((6, 1, 3)))) / (1 + cycles**2)
            path = path * rng.random() ** 2 + sway.sum(0) * log_uniform(rng, 0.002, 0.04) * [1, 0.6, 0.2]
        poses[:, 0, 0] = poses[:, 1, 1] = zoom = 1.1 * np.exp(path[:, 2])
        poses[:, :2, 2] = size / 2 * (1 - zoom[:, None]) + path[:, :2] * size[0]
    return np.array([[-1, 0, size[0]], [0, 1, 0], [0, 0, 1]]) @ poses if rng.random() < 0.5 else poses


def _gather(boxes: Boxes, frames: Array, poses: Array) -> Boxes:
    """The boxes of the given frames, renumbered along them and seen through their poses."""
    starts, stops = np.searchsorted(boxes.frames, frames), np.searchsorted(boxes.frames, frames, "right")
    renumbered = np.repeat(np.arange(len(frames)), stops - starts)
    picked = boxes[np.arange(len(renumbered)) + (stops - (stops - starts).cumsum())[renumbered]]
    pose = poses[renumbered]
    corners = picked.boxes.reshape(-1, 2, 2) * pose[:, None, [0, 1], [0, 1]] + pose[:, None, :2, 2]
    return dataclasses.replace(picked, frames=renumbered, boxes=np.sort(corners, 1).reshape(-1, 4))


def _objects(rng: Generator, scene: Scene, order: Array, poses: Array, crop: bool) -> tuple[Array, Array, Array]:
    """Boxes (frames, objects, 4), whether each is scored (frames, objects), and the objects' classes."""
    rows = _gather(scene.truth, order, poses)
    if crop:
        rows = rows[rows.scored]
    ids, firsts = np.unique(rows.ids, return_index=True)
    if crop and len(ids) > MOST_OBJECTS:
        corners = rows.boxes[firsts, :2]
        nearest = np.argsort(np.abs(corners - rng.choice(corners)).sum(1), kind="stable")
        rows = rows[np.isin(rows.ids, ids[nearest[:MOST_OBJECTS]])]
    ids, firsts, columns = np.unique(rows.ids, return_index=True, return_inverse=True)
    shape = len(order), max(len(ids), 1)
    boxes, scored = np.full((*shape, 4), np.nan), np.zeros(shape, bool)
    boxes[rows.frames, columns], scored[rows.frames, columns] = rows.boxes, rows.scored
    return boxes, scored, np.unique(rows.classes[firsts], return_inverse=True)[1]


def _shaken(rng: Generator, truth: Array, rate: float) -> Array:
    noise = wander(rng, np.arange(len(truth)) / rate, log_uniform(rng, 0.02, 0.5), truth.shape[1:]).clip(-4, 4)
    return truth + np.tile(truth[..., 2:] - truth[..., :2], 2) * log_uniform(rng, 0.005, 0.06) * noise


def _roughened(rng: Generator, found: Boxes) -> Boxes:
    sizes = np.tile(found.boxes[:, 2:] - found.boxes[:, :2], 2)
    boxes = found.boxes + sizes * [1, 0.6, 1, 0.6] * rng.normal(0, log_uniform(rng, 0.002, 0.02), sizes.shape)
    powers = log_uniform(rng, 0.7, 1.4) * np.exp(rng.normal(0, rng.uniform(0, 0.15), len(found)))
    shares = found.scores.clip(0, 1)
    return dataclasses.replace(found, boxes=boxes, scores=found.scores - shares + shares**powers)


def _between(truth: Array, places: Array) -> Array:
    padded = np.concatenate([truth, np.full_like(truth[:1], np.nan)])
    below, above = (padded[np.minimum(index, len(truth)).astype(int)] for index in (np.floor(places), np.ceil(places)))
    return below + (places % 1)[..., None, None] * (above - below)


def _label(rng: Generator, found: Boxes, classes: Array) -> Boxes:
    """Each object's own class, or one made up for it, now and then mistaken."""
    if rng.random() < 0.2:
        classes = rng.integers(3, size=len(classes))
    labels = np.r_[classes, 0][found.ids]
    if rng.random() < (0.7 if classes.any() else 0.15):
        labels = labels + (rng.random(len(labels)) < log_uniform(rng, 0.003, 0.08))
    return dataclasses.replace(found, classes=labels)


def _dropout(rng: Generator, stamps: Array, frames: Array, identities: Array) -> Array:
    """Which detections to keep, when single ones fail, and objects hide for a while, come late or go for good."""
    kept = rng.random(len(frames)) >= rng.choice([0, 0, 0, rng.uniform(0, 0.15)])
    if rng.random() < 0.4:
        for identity in np.unique(identities[identities >= 0]):
            if rng.random() < 0.35:
                since = stamps[frames] - rng.uniform(-1, stamps[-1])
                kept &= (identities != identity) | (since < 0) | (since > log_uniform(rng, 0.1, 5))
    if rng.random() < 0.25:
        for identity in np.unique(identities[identities >= 0]):
            if rng.random() < 0.5:
                kept &= (identities != identity) | ((stamps[frames] < rng.uniform(0, stamps[-1])) == rng.integers(2))
    return kept


def _rescore(rng: Generator, found: Boxes) -> Boxes:
    """Now and then, a detector that is never sure, or one that gives no scores."""
    choice = rng.random()
    if choice < 0.08:
        return dataclasses.replace(found, scores=found.scores * rng.uniform(0.2, 0.8))
    if choice < 0.12 and len(found):
        return dataclasses.replace(found, scores=(found.scores >= 0.4 * found.scores.max()).astype(float) - 1e-9)
    return found


def _camera_motion(rng: Generator, scene: Scene, order: Array, poses: Array, places: Array) -> Array:
    steps: Array = np.tile(np.eye(3), (len(order), 1, 1))
    if scene.camera_motion is not None:
        steps[1:, :2] = scene.camera_motion[np.maximum(order[1:], order[:-1])]
        if order[0] > order[-1]:
            steps = np.linalg.inv(steps)
    for frame in range(1, places[-1] + 1):
        steps[frame] = steps[frame] @ steps[frame - 1]
    total = (poses @ steps)[places]
    motion = (total @ np.linalg.inv(np.concatenate([total[:1], total[:-1]])))[:, :2]
    motion[:, :, 2] += rng.normal(0, 0.2, (len(motion), 2))
    return motion
