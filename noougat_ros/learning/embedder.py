"""A simulated appearance model, from useless to nearly perfect. A box's embedding is a blend of what shows in it."""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.detector import shared_area
from noougat_ros.learning.noise import log_uniform, wander


def embed(rng: Generator, stamps: Array, found: Boxes, identities: Array, truth: Array) -> Array:
    """(detections, length), for detections of `truth`, which is (frames, objects, 4)."""
    length, count = int(rng.choice([6, 12, 24])), truth.shape[1]
    objects = rng.standard_normal((count, length))
    if rng.random() < 0.5:  # uniforms, or dark coats
        alike = rng.random(count) < rng.uniform(0.3, 1)
        teams = rng.standard_normal((2, length))[rng.integers(2, size=count)]
        objects[alike] = teams[alike] + log_uniform(rng, 0.05, 0.7) * objects[alike]
    looks = objects + log_uniform(rng, 0.1, 1.5) * wander(rng, stamps, log_uniform(rng, 0.5, 8), (count, length))
    looks += log_uniform(rng, 0.05, 0.6) * wander(rng, stamps, 0.15, (count, length))
    embeddings = _blend(found.boxes, found.frames, identities, np.ascontiguousarray(truth), looks, rng.uniform(0.4, 1))

    centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
    size = np.median(found.boxes[:, 2] - found.boxes[:, 0]) if len(found) else 1.0
    background = np.sin(centres / size @ rng.normal(0, 1.5, (2, length)) + rng.uniform(0, 7, length))
    embeddings += log_uniform(rng, 0.05, 1.5) * background + rng.uniform(0, 3) * rng.standard_normal(length)
    return embeddings + log_uniform(rng, 0.05, 1.2) * rng.standard_normal(embeddings.shape)


@kernel
def _blend(boxes: Array, frames: Array, identities: Array, truth: Array, looks: Array, leak: float) -> Array:
    """Paints each box from back to front. `leak` is how much of another object gets into its embedding."""
    embeddings = np.zeros((len(boxes), looks.shape[2]))
    for row, frame in enumerate(frames):
        if not row or frame != frames[row - 1]:
            order = np.argsort(truth[frame, :, 3])[: np.isfinite(truth[frame, :, 3]).sum()]
        for j in order:
            share = shared_area(boxes[row], truth[frame, j]) / shared_area(boxes[row], boxes[row])
            if share > 0:
                share *= 1.0 if j == identities[row] else leak * share**0.5
                for k in range(looks.shape[2]):
                    embeddings[row, k] += share * (looks[frame, j, k] - embeddings[row, k])
    return embeddings
