"""Examples for the visual branch: clips with pictures, under generated camera motion.

Labelled footage is scarce, so scenes that have none are painted: patches of the footage move along their boxes, over a
frame of it. Without any footage, generated pictures take its place.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.learning.clips import Clip
from noougat_ros.learning.noise import log_uniform
from noougat_ros.learning.rollouts import SETTINGS, forecast_targets
from noougat_ros.learning.scenes import Scene
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import MAX_LATENCY
from noougat_ros.tracking.tracks import Frame
from noougat_ros.vision.cues import VisualCues
from noougat_ros.vision.thumbnails import AREA

DETECTOR_STEPS = (1, 1, 1, 2, 3, 6)  # camera frames for each of the detector's
SAMPLES = 3  # latencies tried on each frame
USUAL_LAG = 0.2  # seconds
MOST_OBJECTS = 8
PLAIN = 0.3  # share of painted objects with next to no texture, where flow fails
TEXTURE = 48  # pixels on a side


def visual_examples(
    rng: Generator, scene: Scene, clip: Clip, stock: list[Array], networks: Networks
) -> Iterator[tuple[Array, ...]]:
    """The joint predictor's inputs and targets, with detections that are late by chance amounts."""
    size = scene.image_size if all(scene.image_size) else (1280, 720)
    settings = SETTINGS.changed({"image_size": size})
    tracker, cues = OnlineTracker(settings, networks), VisualCues(settings, networks)
    pictures = _film(rng, scene, clip, size, stock)
    found, starts, shown = clip.detections, clip.detections.starts(len(clip.stamps)), 0
    identities: dict[int, int] = {}
    for frame in range(0, len(clip.stamps), int(rng.choice(DETECTOR_STEPS))):
        stamp, own = clip.stamps[frame], slice(starts[frame], starts[frame + 1])
        while shown < len(clip.stamps) and clip.stamps[shown] <= stamp + 0.7 * MAX_LATENCY:
            objects = clip.futures[max(shown - 1, 0), 0]
            cues.observe(clip.stamps[shown], next(pictures), objects[np.isfinite(objects[:, 0])], size)
            shown += 1
        (tracks,) = tracker.push(Frame(stamp, found.boxes[own], found.scores[own], found.classes[own]), cues)
        seen = ~tracks.coasting
        identities |= zip(tracks.ids[seen], clip.truth["identity"][own][tracks.detection_index[seen]], strict=True)
        whose, first = np.array([identities[one] for one in tracks.ids], int), cues.history.of_frame(stamp)
        for lag in rng.exponential(USUAL_LAG, SAMPLES * (first >= 0 and (whose >= 0).any())):
            last = cues.history.newest(stamp + lag)
            images = cues.history.images[min(first + 1, last) : last + 1]
            if tracker.prediction and all(image.flow is not None for image in images):
                estimates, *inputs = cues.inputs(tracker.prediction, first, last)
                rows = rng.permutation(np.flatnonzero(whose >= 0))[:MOST_OBJECTS]
                futures = clip.futures[np.searchsorted(clip.stamps, images[-1].stamp)]
                yield (
                    *(part[rows] for part in inputs),
                    forecast_targets(estimates["anchor"][rows], futures[:, whose[rows]]),
                )


def collage(rng: Generator) -> Array:
    """Overlapping shapes of all sizes, many small and few large, which have a photograph's edges and plain areas."""
    picture, contrast = np.full((270, 480, 3), rng.uniform(60, 190)), rng.uniform(15, 60)
    for size in np.sort(200 * rng.random(int(log_uniform(rng, 60, 1500))) ** 6 + 2)[::-1]:
        x, y = rng.integers((480, 270)).tolist()
        wide, tall = (size * np.exp(rng.normal(0, 0.6, 2))).astype(int).tolist()
        colour = (120 + contrast * (rng.normal() + 0.35 * rng.standard_normal(3))).tolist()
        if rng.random() < 0.5:
            cv2.rectangle(picture, (x - wide, y - tall), (x + wide, y + tall), colour, -1)
        else:
            cv2.ellipse(picture, (x, y), (wide, tall), rng.uniform(0, 180), 0, 360, colour, -1)
    picture += rng.normal(0, rng.uniform(1, 10), (270, 480, 1))
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.2)).clip(0, 255).astype(np.uint8)


def _film(rng: Generator, scene: Scene, clip: Clip, size: tuple[int, int], stock: list[Array]) -> Iterator[Array]:
    zoom = (AREA / (size[0] * size[1])) ** 0.5
    shape = round(size[0] * zoom), round(size[1] * zoom)
    backdrop = cv2.resize(stock[rng.integers(len(stock))], shape)
    textures = [_texture(rng, stock) for _ in range(0 if scene.pictures else clip.futures.shape[2])]
    grain = rng.uniform(0, 4)
    for source, pose, boxes in zip(clip.sources, clip.poses, clip.futures[:, 0] * zoom, strict=True):
        picture = cv2.resize(scene.pictures[source], shape) if scene.pictures else backdrop
        picture = cv2.warpAffine(picture, pose[:2] * [1, 1, zoom], shape, borderMode=cv2.BORDER_REFLECT)
        if not scene.pictures:
            for index in np.argsort(boxes[:, 3])[: np.isfinite(boxes[:, 3]).sum()]:
                _paint(picture, textures[index], boxes[index])
        noise = np.empty(picture.shape[:2], np.uint8)
        cv2.setRNGSeed(int(rng.integers(2**31)))
        cv2.randu(noise, 0, 1 + 3 * grain)  # type: ignore[call-overload]
        yield cv2.add(picture, cv2.cvtColor(noise, cv2.COLOR_GRAY2BGR))


def _texture(rng: Generator, stock: list[Array]) -> Array:
    """A tinted patch, with an oval of some girth as its fourth channel."""
    picture, side = stock[rng.integers(len(stock))], int(rng.integers(8, 32))
    top, left = rng.integers(0, np.array(picture.shape[:2]) - side + 1)
    patch = cv2.resize(picture[top : top + side, left : left + side], (TEXTURE, TEXTURE)) * rng.uniform(0.5, 1.3, 3)
    if rng.random() < PLAIN:
        patch = rng.uniform(0, 255, 3) + rng.choice([0, 0.15]) * (patch - patch.mean())
    y, x = np.ogrid[-1 : 1 : TEXTURE * 1j, -1 : 1 : TEXTURE * 1j]
    oval = np.clip(8 * (1 - np.hypot(x / rng.uniform(0.55, 1.2), y)), 0, 1)
    return np.dstack([patch.clip(0, 255), oval]).astype(np.float32)


def _paint(picture: Array, texture: Array, box: Array) -> None:
    (left, top), (right, low) = np.floor(box[:2]).clip(0).astype(int), np.ceil(box[2:]).clip(0).astype(int)
    region = picture[top:low, left:right]
    if region.size:
        wide, tall = (box[2:] - box[:2]) / TEXTURE
        placement = np.array([[wide, 0, box[0] - left + (wide - 1) / 2], [0, tall, box[1] - top + (tall - 1) / 2]])
        sprite = cv2.warpAffine(texture, placement, region.shape[1::-1])
        region[:] = region + sprite[..., 3:] * (sprite[..., :3] - region)
