"""Generated moments with a plain right answer, which recorded data has too few of to teach.

Each function gives a few objects as (frames, objects, 4) corners, which are NaN where an object is absent.
"""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform
from noougat_ros.learning.scenes import Scene

SIZE = np.array([1600, 900])
DURATION = 7.0  # seconds
BODIES = ((1.8, 1.5), (2.5, 3.2), (0.6, 1.75), (0.4, 0.6))  # width and height in metres: car, lorry, person, cone


def encounter(rng: Generator) -> Scene:
    """One kind of moment, among a few bystanders. Boxes end at the image's border."""
    rate = float(rng.choice([10, 15, 20, 30, 30, 60]))
    stamps = np.arange(0, DURATION, 1 / rate)
    kind = rng.choice(len(KINDS), p=SHARES)
    parts = [KINDS[kind](rng, stamps) for _ in range(rng.integers(1, 3))]
    parts += [_cruiser(rng, stamps, _shape(rng), 0.3) for _ in range(rng.choice([0, 0, 1, 2, 4]))]
    corners = np.hstack(parts).clip(0, np.tile(SIZE, 2))
    frames, ids = np.nonzero((corners[..., 2:] - corners[..., :2] > 4).all(-1))
    if not len(frames):
        return encounter(rng)
    truth = Boxes.of(corners[frames, ids], frames=frames, ids=ids)
    return Scene(rate, len(stamps), (int(SIZE[0]), int(SIZE[1])), truth, plain=True)


def _shape(rng: Generator, least: float = 20, most: float = 200) -> Array:
    return log_uniform(rng, least, most) * np.array([1, rng.choice([0.5, 0.8, 1, 2.6])])


def _heading(rng: Generator) -> Array:
    angle = rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.choice([0, np.pi])
    return np.array([np.cos(angle), np.sin(angle)])


def _boxes(centres: Array, shape: Array) -> Array:
    return np.hstack([centres - shape / 2, centres + shape / 2])[:, None]


def _travel(rng: Generator, stamps: Array, speeds: Array, sharpness: float) -> Array:
    """The distance covered when the speed passes through `speeds`, changing at `sharpness` a second."""
    changes, speed = np.sort(rng.uniform(1, DURATION - 1, len(speeds) - 1)), np.full(len(stamps), float(speeds[0]))
    for start, step in zip(changes, np.diff(speeds), strict=True):
        speed += np.sign(step) * np.clip((stamps - start) * sharpness, 0, abs(step))
    return speed.cumsum() * stamps[1]


def _cruiser(rng: Generator, stamps: Array, shape: Array, fastest: float) -> Array:
    velocity = _heading(rng) * shape[0] * rng.choice([0, 1, 1]) * rng.uniform(0, fastest)
    return _boxes(rng.uniform(0.1, 0.9, 2) * SIZE + (stamps[:, None] - DURATION / 2) * velocity, shape)


def _closing(rng: Generator, stamps: Array) -> Array:
    """Something ahead keeps its distance, closes steadily, brakes or pulls away."""
    width, height = BODIES[rng.choice(len(BODIES), p=[0.55, 0.1, 0.25, 0.1])]
    speeds = rng.choice([0, 1], 2) * rng.uniform(-0.3, 1, 2) * log_uniform(rng, 2, 20) * width**0.5
    closed = _travel(rng, stamps, speeds, rng.uniform(1.5, 9))
    distance = closed[rng.integers(len(stamps) * 2 // 3, len(stamps))] - closed + log_uniform(rng, 3, 20) * width**0.5
    side = rng.normal(0, rng.choice([0.4, 3])) + rng.choice([0, 0, 0.7]) * rng.normal() * (stamps - DURATION / 2)
    eye = rng.uniform(0.5, 2)
    metres = side[:, None] * [1, 0, 1, 0] + [-width / 2, eye - height, width / 2, eye]
    return (np.tile(SIZE, 2) / 2 + rng.uniform(600, 1400) * metres / np.where(distance > 1, distance, np.nan)[:, None])[
        :, None
    ]


def _stop_and_go(rng: Generator, stamps: Array) -> Array:
    """It stands, sets off, halts or turns back."""
    shape = _shape(rng)
    speeds = rng.choice([0, 0, 1, 1, -1], rng.integers(2, 4)) * log_uniform(rng, 0.5, 4)
    gone = _travel(rng, stamps, speeds, log_uniform(rng, 2, 60)) * shape[0]
    return _boxes(rng.uniform(0.25, 0.75, 2) * SIZE + (gone - gone.mean())[:, None] * _heading(rng), shape)


def _at_the_border(rng: Generator, stamps: Array) -> Array:
    """It comes into view, or leaves it."""
    shape, axis, place = _shape(rng, 50, 350), rng.choice([0, 0, 1]), rng.uniform(0.2, 0.8, 2)
    place[axis], velocity = rng.integers(2), rng.normal(0, 0.1, 2) * rng.integers(2)
    velocity[axis] = rng.choice([-1, 1])
    seconds = stamps[:, None] - rng.uniform(1, DURATION - 1)
    return _boxes(place * SIZE + seconds * velocity * shape[axis] * log_uniform(rng, 0.3, 2.5), shape)


def _relieved(rng: Generator, stamps: Array) -> Array:
    """One goes out of sight. Then it returns on its course, or one like it appears nearby, off that course."""
    shape, heading, place = _shape(rng, 25, 140), _heading(rng), rng.uniform(0.3, 0.7, 2) * SIZE
    velocity = heading * shape[0] * rng.choice([0, 1, 1]) * rng.uniform(0.3, 2.5)
    since, gap = stamps[:, None] - rng.uniform(1.5, 3), log_uniform(rng, 0.1, 3.8)
    first = _boxes(place + since * velocity, shape)
    if rng.random() < 0.4:
        first[(since[:, 0] > 0) & (since[:, 0] < gap)] = np.nan
        return first
    aside = heading[::-1] * [1, -1] * rng.choice([-1, 1]) * shape * log_uniform(rng, 1.0, 5)
    second = _boxes(place + aside + (since - gap) * velocity * rng.choice([-1, -1, 0, 1]), shape * rng.normal(1, 0.04))
    first[since[:, 0] > 0], second[since[:, 0] < gap] = np.nan, np.nan
    return np.hstack([first, second])


def _specks(rng: Generator, stamps: Array) -> Array:
    return np.hstack([_cruiser(rng, stamps, _shape(rng, 6, 12).clip(6), 4) for _ in range(rng.integers(1, 4))])


KINDS = (_closing, _stop_and_go, _at_the_border, _relieved, _specks)
SHARES = (0.32, 0.2, 0.16, 0.25, 0.07)
