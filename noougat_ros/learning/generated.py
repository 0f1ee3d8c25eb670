"""Generated scenes, for what data lacks: exact lines, fast small objects, odd rates, swarms, streets, flights."""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform, wander
from noougat_ros.learning.scenes import Scene
from noougat_ros.learning.swarms import swarm
from noougat_ros.learning.viewpoints import drive, flight, stroll

SIZE = (1280, 720)
PLAIN, SWARMS = 0.075, 0.1  # shares of all clips, generated or not, that show plain motion and swarms


def generate(rng: Generator, share: float) -> Scene:
    """`share` is that of generated scenes among all. Beyond those two parts, it goes to lifelike ones."""
    choice = rng.random() * max(share, PLAIN + SWARMS)
    if choice < SWARMS:
        rate = float(rng.choice([15, 25, 30, 30, 60]))
        scene = _scene(swarm(rng, np.arange(0, 14, 1 / rate), SIZE), rate)
        return scene if len(scene.truth) else generate(rng, share)
    if choice < SWARMS + PLAIN:
        rate = float(rng.choice([1, 2, 5, 10, 15, 30, 30, 30, 30, 60, 120]))
        return _scene(_open_field(rng, rate, int(max(6 * rate, 40))), rate)
    if rng.random() < 0.16:
        return _scene(_pursuit(rng, 30.0, 300), 30.0)
    scene = (drive, stroll, flight)[rng.choice(3, p=[0.42, 0.42, 0.16])](rng)
    return scene if len(scene.truth) else generate(rng, share)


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


def _pursuit(rng: Generator, rate: float, length: int) -> Array:
    """One object, which a pilot keeps in view: it swings about the picture, and turns and bobs as it goes."""
    stamps, size = np.arange(length) / rate, log_uniform(rng, 20, 130) * np.array([log_uniform(rng, 0.35, 2), 1])
    sway = log_uniform(rng, 0.15, 2)
    pushes = wander(rng, stamps, log_uniform(rng, 0.04, 0.6), (4,)) * np.exp(0.7 * wander(rng, stamps, 1.5, (1,)))
    swings = _sprung(pushes, 2 * np.pi * sway / rate, rng.uniform(0.2, 1))
    swings /= swings.std(0)
    bob = np.sin(stamps[:, None] * rng.uniform(6, 16) + rng.uniform(0, 7, 4)) * log_uniform(rng, 0.002, 0.08)
    sizes = size * np.exp(swings[:, 2:] * log_uniform(rng, 0.01, 0.2) / (1 + sway) + bob[:, 2:] * [1, 0.3])
    centres = swings[:, :2] * log_uniform(rng, 15, 160) * [1, 0.5] / (1 + sway) + bob[:, :2] * size * 0.3
    boxes = np.hstack([np.array(SIZE) / 2 + centres, sizes])
    return (boxes.round() if rng.random() < 0.6 else boxes)[:, None]


@kernel
def _sprung(pushes: Array, frequency: float, damping: float) -> Array:
    """The places of masses on springs. `frequency` is in radians a frame."""
    places = np.empty_like(pushes)
    for i in range(pushes.shape[1]):
        place = speed = 0.0
        for frame in range(len(pushes)):
            speed += frequency * (frequency * (pushes[frame, i] - place) - 2 * damping * speed)
            place = places[frame, i] = place + speed
    return places
