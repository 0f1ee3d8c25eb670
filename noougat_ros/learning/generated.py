"""Generated scenes, for what public data lacks: exact lines, fast small objects, odd rates, and more driving."""

import numpy as np
from numpy.random import Generator

from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform, wander
from noougat_ros.learning.scenes import Scene
from noougat_ros.tracking.tracks import Array

SIZE = (1280, 720)
HEIGHTS_AND_SHAPES = ((1.7, 0.38), (1.5, 1.7))  # metres, and width over height: a person, a car


def generate(rng: Generator) -> Scene:
    if rng.random() < 0.6:
        rate = float(rng.choice([1, 2, 5, 10, 15, 30, 30, 30, 30, 60, 120]))
        return _scene(_open_field(rng, rate, int(max(6 * rate, 40))), rate)
    return _scene(_street(rng, 20.0, 300), 20.0)


def _scene(centred: Array, rate: float) -> Scene:
    """From (frames, objects, 4) centres and sizes, which are NaN where an object is absent."""
    frames, ids = np.nonzero(((centred[..., :2] > 0) & (centred[..., :2] < SIZE)).all(-1))
    centres, sizes = np.hsplit(centred[frames, ids], 2)
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return Scene(rate, len(centred), SIZE, Boxes.of(boxes, frames=frames, ids=ids))


def _open_field(rng: Generator, rate: float, length: int) -> Array:
    """A few objects that go straight, or turn, or wait and then set off."""
    count = int(log_uniform(rng, 1, 14))
    size = log_uniform(rng, 8, 90) * np.exp(rng.normal(0, rng.uniform(0, 0.3), (count, 1)))
    sizes = size * [1, rng.choice([1, 1, 2.5, log_uniform(rng, 0.4, 3)])]
    speed = min(log_uniform(rng, 0.3, 12) if rng.random() < 0.75 else rng.uniform(0.5, 4) * rate, 4 * rate)
    heading = (
        rng.choice([0, rng.uniform(0, 7)]) + rng.choice([0, np.pi], count) + rng.normal(0, rng.choice([0, 1]), count)
    )
    heading = heading + rng.choice([0, 0, 0.5]) * wander(rng, np.arange(length) / rate, 3.0, (count,))
    moving = (rng.random(count) < 0.85) * rng.uniform(0.5, 1.3, count) * np.ones((length, 1))
    if rng.random() < 0.25:
        moving = moving * np.clip((np.arange(length)[:, None] - rng.uniform(0, length, count)) / rate, 0, 1)
    steps = (speed * moving / rate)[..., None] * size * np.stack([np.cos(heading), np.sin(heading)], -1)
    paths = steps.cumsum(0)
    paths += rng.uniform(0.1, 0.9, (count, 2)) * SIZE - paths[rng.integers(length, size=count), np.arange(count)]
    return np.concatenate([paths, np.broadcast_to(sizes, paths.shape)], -1)


def _street(rng: Generator, rate: float, length: int) -> Array:
    """People and cars on level ground, through a pinhole camera that stands, walks or drives."""
    stamps, count = np.arange(length) / rate, int(log_uniform(rng, 8, 45))
    pace = rng.choice([0, 1.4, rng.uniform(3, 14)])
    yaw = (wander(rng, stamps, 3.0, ()) * rng.uniform(0, 0.15) * (pace > 0)).cumsum() / rate
    route = (pace / rate * np.stack([np.sin(yaw), np.cos(yaw)], -1)).cumsum(0)

    is_car = rng.random(count) < (0.7 if pace > 2 else 0.1)
    height, shape = np.array(HEIGHTS_AND_SHAPES)[is_car.astype(int)].T * rng.normal(1, 0.08, (2, count))
    heading = np.where(is_car, rng.choice([0, np.pi], count), rng.uniform(0, 7, count))
    heading = heading + wander(rng, stamps, 4.0, (count,)) * np.where(is_car, 0.03, 0.3)
    speed = np.where(is_car, rng.uniform(3, 14, count), rng.normal(1.3, 0.25, count)) * (rng.random(count) < 0.7)
    paths = (speed[:, None] / rate * np.stack([np.sin(heading), np.cos(heading)], -1)).cumsum(0)
    met = rng.integers(length, size=count)
    paths += route[met] + rng.uniform([-9, 6], [9, 30], (count, 2)) - paths[met, np.arange(count)]

    side, ahead = np.moveaxis(paths - route[:, None], -1, 0)
    cos, sin = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
    side, depth = side * cos - ahead * sin, side * sin + ahead * cos
    scale = rng.uniform(600, 1100) / np.where((depth > 3) & (depth < 70), depth, np.nan)
    gait = 1 + 0.15 * (~is_car & (speed > 0)) * np.sin(11 * stamps[:, None] + rng.uniform(0, 7, count))
    mount = rng.uniform(1.3, 2.0 if pace else 6.0)
    horizon = SIZE[1] / 2 - 50 * (mount - 1.3) + 3 * (pace > 0) * wander(rng, stamps, 0.4, (1,))
    x, y = SIZE[0] / 2 + side * scale, horizon + (mount - height / 2) * scale
    return np.stack([x, y, height * shape * gait * scale, height * scale], -1)
