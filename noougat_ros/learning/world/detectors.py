"""Simulated cameras and 3D detectors. Their errors persist; they miss what is hidden and invent what is not there."""

import itertools
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera

from .stages import Stage, wander

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_ROUNDED = np.array([(np.cos(a) / 2, np.sin(a) / 2, z) for a in np.arange(8) * np.pi / 4 for z in (-0.5, 0.5)])


class SensorMessage(NamedTuple):
    """The arguments of `update`, or with boxes of seven numbers those of `update_3d`."""

    sensor: str
    boxes: Array
    scores: Array
    classes: Array
    depths: Array | None = None


def aimed_camera(
    place: tuple[float, float, float], yaw: float, pitch: float, focal: float, size: tuple[int, int]
) -> Camera:
    """`pitch` is downwards."""
    ahead = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    right, mount = np.array([np.sin(yaw), -np.cos(yaw), 0]), np.eye(4)
    mount[:3] = np.c_[right, np.cross(ahead, right), ahead, place]
    return Camera([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]], size, mount=mount)


def outline_in(camera: Camera, stage: Stage, rounded: bool = False) -> tuple[Array, Array]:
    """Each object's box in the image, uncut, and its nearest depth: (times, objects, 4) and (times, objects)."""
    boxes, placed = stage.boxes, stage.poses @ camera.mount
    points = (_ROUNDED if rounded else _CORNERS) * boxes[..., None, 3:6]
    flat = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * boxes[..., 6:])
    points = (
        np.stack([flat.real, flat.imag, points[..., 2]], -1) + (boxes[..., :3] - placed[:, None, :3, 3])[:, :, None]
    )
    points = points @ (placed[:, None, :3, :3] @ camera.matrix.T)
    pixels = points[..., :2] / points[..., 2:].clip(0.05)
    return np.concatenate([pixels.min(2), pixels.max(2)], -1), points[..., 2].min(2)


def _hidden(lows: Array, highs: Array, depths: Array) -> Array:
    """The greatest share of each box, in any number of dimensions, that a nearer one covers."""
    hidden = np.zeros(depths.shape)
    for time, there in enumerate(np.isfinite(depths)):
        low, high, depth = lows[time, there], highs[time, there], depths[time, there]
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
        hidden[time, there] = (shared * (depth < depth[:, None])).max(1, initial=0) / (high - low).prod(-1)
    return hidden


def _errors(rng: np.random.Generator, stage: Stage, width: int) -> Array:
    shape, slow = (*stage.boxes.shape[:2], width), rng.uniform(0, 0.8)
    kept = np.exp(-(stage.stamps[1] - stage.stamps[0]) / rng.uniform(0.2, 1.5))
    return np.sqrt(slow) * wander(rng, shape, kept) + np.sqrt(1 - slow) * 0.85 * rng.standard_t(5, shape)


def _with_ghosts(rng: np.random.Generator, stage: Stage) -> tuple[Stage, Array]:
    """Adds things that stand beside the way and sometimes look like objects, and second boxes on real ones."""
    times, real = stage.boxes.shape[:2]
    count = rng.integers(0, 2 * real + 2)
    _, kinds, sizes = np.unique(stage.classes, return_inverse=True, return_counts=True)
    models, when = rng.choice(real, count, p=1 / sizes[kinds] / len(sizes)), rng.integers(0, times, count)
    ghosts, doubles = stage.boxes[:, models].copy(), rng.random(count) < 0.15
    fixed = ghosts[when, np.arange(count)]
    fixed[:, :2] += rng.normal(0, 6, (count, 2))
    fixed[:, 6] += rng.normal(0, 0.7, count)
    ghosts[:, ~doubles] = fixed[~doubles]
    ghosts[..., :6] += rng.normal(0, 0.15, (count, 6)).clip(-0.5, 0.5) * ghosts[..., [4, 4, 5, 3, 4, 5]]
    ghosts[abs(stage.stamps[:, None] - stage.stamps[when]) > rng.exponential(rng.choice([0.1, 1, 3, 10]), count)] = (
        np.nan
    )
    staged = Stage(
        stage.stamps, stage.poses, np.r_[stage.classes, stage.classes[models]], np.hstack([stage.boxes, ghosts])
    )
    return staged, np.arange(real + count) >= real


def _scores(rng: np.random.Generator, stage: Stage, ghosts: Array, ease: Array) -> tuple[Array, Array]:
    """Logits, and whether each box is given. `ease` is from 0 for what cannot be seen to 1 for what is plain."""
    best, floor = rng.uniform(1.5, 6), rng.choice([-2.2, -2.2, -1.1, -0.8, 0.0])
    usual = np.where(
        ghosts, rng.normal(-1.4, 0.9, len(ghosts)), -2.5 + (best + 2.5) * ease * rng.normal(1, 0.12, len(ghosts))
    )
    logits = usual + _errors(rng, stage, 1)[..., 0] * (0.4 + best / 8)
    return logits, (logits > floor) & (ease > 0) & (rng.random(ease.shape) > rng.uniform(0, 0.1))


def film(rng: np.random.Generator, stage: Stage, name: str, camera: Camera, depth: bool) -> list[SensorMessage]:
    stage, ghosts = _with_ghosts(rng, stage)
    whole, depths = outline_in(camera, stage, rng.random() < 0.5)
    limits = np.tile(camera.size, 2) - 1
    boxes = whole.clip(0, limits)
    sizes = boxes[..., 2:] - boxes[..., :2]
    there = (sizes.min(-1) > 3) & (depths > 0.3)
    hidden = _hidden(boxes[..., :2], boxes[..., 2:], np.where(there, np.where(ghosts, 1e3, depths), np.nan))
    inside = sizes.prod(-1) / (whole[..., 2:] - whole[..., :2]).prod(-1)
    ease = np.where(there, np.tanh(sizes[..., 1] / rng.uniform(15, 35)) * (1 - hidden**2) * inside**0.3, 0)
    logits, given = _scores(rng, stage, ghosts, np.where(ghosts, there, ease))
    spread = (rng.uniform(0.01, 0.035) * np.tile(sizes, 2) + rng.uniform(0.3, 1.2)) * (1 + hidden[..., None])
    spread[:, stage.classes == "pedestrian", ::2] *= rng.uniform(1, 4)
    boxes = (whole + spread * _errors(rng, stage, 4)).clip(0, limits)
    readings = (
        depths
        + (0.1 + depths**2 / rng.uniform(600, 3000)) * _errors(rng, stage, 1)[..., 0]
        + 0.15 * stage.boxes[..., 4]
    )
    readings *= np.where(rng.random(depths.shape) < 0.05 + hidden / 2, rng.uniform(0.4, 1.8, depths.shape), 1)
    readings[rng.random(depths.shape) < 0.1] = np.nan
    scores = 1 / (1 + np.exp(-logits))
    return [
        SensorMessage(name, boxes[t, own], scores[t, own], stage.classes[own], readings[t, own] if depth else None)
        for t, own in enumerate(given)
    ]


def in_base_frame(stage: Stage) -> Array:
    boxes, poses = stage.boxes.copy(), stage.poses
    boxes[..., :3] = (boxes[..., :3] - poses[:, None, :3, 3]) @ poses[:, :3, :3]
    boxes[..., 6] -= np.arctan2(poses[:, 1, :1], poses[:, 0, :1])
    return boxes


def scan(rng: np.random.Generator, stage: Stage, name: str) -> list[SensorMessage]:
    stage, ghosts = _with_ghosts(rng, stage)
    boxes = in_base_frame(stage)
    ranges, bearings = np.hypot(boxes[..., 0], boxes[..., 1]) + 0.01, np.arctan2(boxes[..., 1], boxes[..., 0])
    there, halves = (ranges < 70) & (abs(bearings) < rng.choice([0.8, 4])), boxes[..., 4] / 1.6 / ranges
    depths = np.where(there, np.where(ghosts, 1e3, ranges), np.nan)
    hidden = _hidden((bearings - halves)[..., None], (bearings + halves)[..., None], depths)
    ease = np.where(there, np.tanh(rng.uniform(20, 50) * boxes[..., 3] ** 0.3 / ranges) ** 2 * (1 - 0.7 * hidden**2), 0)
    logits, given = _scores(rng, stage, ghosts, np.where(ghosts, there, ease))
    errors = _errors(rng, stage, 7) * rng.uniform(0.5, 2) * (3 - 2 * ease[..., None]) * (1 + ghosts[:, None])
    miss = (errors[..., 0] * (0.025 + 0.012 * boxes[..., 3]) + 0.035j * errors[..., 1]) * np.exp(1j * boxes[..., 6])
    boxes[..., :3] += np.stack([miss.real, miss.imag, 0.03 * errors[..., 2]], -1)
    boxes[..., 3:6] *= np.exp(0.03 * errors[..., 3:6])
    boxes[..., 6] += errors[..., 6] * np.where(stage.classes == "pedestrian", 0.2, 0.015) + np.pi * (
        rng.random(ease.shape) < 0.05
    )
    scores = logits * rng.uniform(1, 2.5) + rng.uniform(0, 2) if rng.random() < 0.5 else 1 / (1 + np.exp(-logits))
    return [SensorMessage(name, boxes[t, own], scores[t, own], stage.classes[own]) for t, own in enumerate(given)]
