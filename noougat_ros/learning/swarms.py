"""Generated swarms: many small look-alikes, such as insects, fish or herds from above, that stop, dart and turn."""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.learning.noise import log_uniform, wander

RESTING, CRAWLING, DARTING = range(3)


def swarm(rng: Generator, stamps: Array, image_size: tuple[int, int]) -> Array:
    """(frames, objects, 4) centres and sizes, which are NaN where an object is absent."""
    count, length = int(log_uniform(rng, 10, 90)), log_uniform(rng, 10, 70)
    gaits, onsets = _gaits(rng, stamps, count)
    paces = np.array([0, log_uniform(rng, 0.5, 4), log_uniform(rng, 4, 25)])  # body lengths a second
    speeds = paces[gaits] * np.exp(0.4 * wander(rng, stamps, 0.3, (count,)))
    swerves = wander(rng, stamps, log_uniform(rng, 0.05, 0.6), (count,)) * log_uniform(rng, 0.7, 6) * stamps[1]
    turns = swerves * np.where(gaits == RESTING, 0.2, 1) + onsets * rng.normal(0, rng.uniform(0.3, 1.6), gaits.shape)
    headings = rng.uniform(0, 7, count) + turns.cumsum(0)

    arena = np.minimum(np.sqrt(count * log_uniform(rng, 2, 60)) * np.array([1.3, 0.77]), np.array(image_size) / length)
    starts = rng.random(count) * arena[0] + 1j * rng.random(count) * arena[1]
    agility = 1 - np.exp(-stamps[1] / log_uniform(rng, 0.02, 0.2))
    room = float(rng.choice([0, rng.uniform(0.3, 0.9)]))
    places, facing = _walk(starts, speeds * stamps[1], headings, arena, agility, room)

    centres = (np.stack([places.real, places.imag], -1) - arena / 2) * length + np.array(image_size) / 2
    bodies = length * np.exp(rng.normal(0, rng.uniform(0.02, 0.15), (count, 1)))
    axes, girth = np.stack([np.cos(facing), np.sin(facing)], -1), rng.uniform(0.25, 1)
    sizes = bodies * np.hypot(axes, girth * axes[..., ::-1])
    sizes *= np.exp(log_uniform(rng, 0.01, 0.1) * wander(rng, stamps, 0.15, (count, 2)))
    return np.where(_present(rng, stamps, count)[..., None], np.concatenate([centres, sizes], -1), np.nan)


def _gaits(rng: Generator, stamps: Array, count: int) -> tuple[Array, Array]:
    """(frames, objects) gaits, and whether each has just begun."""
    durations = np.array([log_uniform(rng, 0.3, 4), log_uniform(rng, 0.4, 3), log_uniform(rng, 0.1, 0.8)])
    drawn = rng.choice(3, (len(stamps), count), p=rng.dirichlet([3, 4, 3]))
    chances, gaits = rng.random(drawn.shape), drawn.copy()
    for frame in range(1, len(stamps)):
        ends = chances[frame] < stamps[1] / durations[gaits[frame - 1]]
        gaits[frame] = np.where(ends, drawn[frame], gaits[frame - 1])
    return gaits, np.diff(gaits, axis=0, prepend=gaits[:1]) != 0


def _present(rng: Generator, stamps: Array, count: int) -> Array:
    """Some swarms stay. In others, each member lands or comes out of a nest, and soon goes again."""
    stays = log_uniform(rng, 1, 8) * np.exp(rng.normal(0, 0.8, count)) if rng.random() < 0.7 else np.inf
    return np.abs(stamps[:, None] - rng.uniform(0, stamps[-1], count)) < stays / 2


@kernel
def _walk(starts: Array, steps: Array, headings: Array, arena: Array, agility: float, room: float) -> tuple[Array, ...]:
    """Places in body lengths, and the way each body faces. They turn back at the walls, and keep `room` apart."""
    places, facing = np.empty(steps.shape, np.complex128), np.empty(steps.shape)
    here, faces, paces, detours = starts.copy(), headings[0].copy(), steps[0].copy(), np.zeros(len(starts))
    for frame in range(len(steps)):
        for i in range(len(here)):
            if not (0 < here[i].real < arena[0] and 0 < here[i].imag < arena[1]):
                inward = np.angle((complex(arena[0], arena[1]) / 2 - here[i]) * np.exp(-1j * faces[i]))
                detours[i] = faces[i] + inward - headings[frame, i]
            faces[i] += agility * (headings[frame, i] + detours[i] - faces[i])
            paces[i] += agility * (steps[frame, i] - paces[i])
            here[i] += paces[i] * np.exp(1j * faces[i])
            for j in range(len(here)):
                apart = abs(here[i] - here[j])
                if 0 < apart < room:
                    here[i] += agility * (room / apart - 1) * (here[i] - here[j])
        places[frame], facing[frame] = here, faces
    return places, facing
