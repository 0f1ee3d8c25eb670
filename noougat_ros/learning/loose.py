"""What sets a simulated detector of the older, looser kind apart: boxes that fit badly, and many that are false."""

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.learning.noise import log_uniform, wander


def loosened(rng: Generator, stamps: Array, boxes: Array) -> Array:
    """(frames, objects, 4) corners whose sides stray far and for long, or that come from a sliding window."""
    shape, sizes = boxes.shape[1:], boxes[..., 2:] - boxes[..., :2]
    lasting = rng.uniform(0.3, 0.8)
    noise = lasting * wander(rng, stamps, log_uniform(rng, 0.5, 6), shape)
    noise += np.sqrt(1 - lasting**2) * wander(rng, stamps, log_uniform(rng, 0.02, 0.25), shape)
    upright = log_uniform(rng, 0.3, 0.8)
    spread = log_uniform(rng, 0.04, 0.15) * np.array([1, upright, 1, upright]) * np.exp(rng.normal(0, 0.3, shape))
    boxes = boxes + noise * spread * np.tile(sizes, 2)
    if rng.random() < 0.5 or not np.isfinite(sizes).any():
        return boxes

    # The window has one shape, which suits objects that are all alike. It comes in a few sizes, and moves on a grid.
    aspects = sizes[..., 0] / sizes[..., 1]
    aspect, level = np.nanmedian(aspects), np.log(2) / rng.integers(4, 11)
    heights = np.exp(np.round(np.log((boxes[..., 3] - boxes[..., 1]).clip(1)) / level) * level)[..., None]
    cell = heights / rng.uniform(11, 32)
    centres, halves = np.round((boxes[..., :2] + boxes[..., 2:]) / 2 / cell) * cell, heights * [aspect / 2, 0.5]
    fits = np.abs(np.log((aspects / aspect).clip(1e-3)))[..., None] < 0.7
    return np.where(fits, np.concatenate([centres - halves, centres + halves], -1), boxes)


def impostors(rng: Generator, stamps: Array, truth: Array) -> tuple[Array, Array]:
    """Boxes and scores of what moves like an object and is none, such as a reflection or a cyclist."""
    models = rng.integers(truth.shape[1], size=rng.binomial(truth.shape[1] + 2, rng.uniform(0.05, 0.5)))
    boxes, shape = truth[:, models], (len(models), 4)
    sizes = np.tile(boxes[..., 2:] - boxes[..., :2], 2)
    strays = np.tile(rng.normal(0, [2.5, 0.15], (len(models), 2)), 2) + rng.normal(0, 0.1, shape)
    boxes = boxes + sizes * (strays + log_uniform(rng, 0.03, 0.1) * wander(rng, stamps, 0.1, shape))
    urge = 0.85 * wander(rng, stamps, log_uniform(rng, 0.4, 4), shape[:1]) + 0.5 * wander(rng, stamps, 0.05, shape[:1])
    logits = rng.uniform(-2.5, -1) + rng.uniform(0.7, 1.4) * urge
    return boxes, np.where(urge > rng.uniform(-0.5, 0.8), 1 / (1 + np.exp(-logits)), np.nan)


def as_margins(rng: Generator, scores: Array) -> Array:
    """Probabilities as a classifier's margins, which start near 0 and reach a few units, or a hundred."""
    logits = np.log(scores.clip(1e-3, 0.999) / (1 - scores.clip(1e-3, 0.999)))
    least, usual = np.quantile(logits, [0, 0.95]) if len(logits) else (0, 1)
    top = rng.uniform(1.5, 4) if rng.random() < 0.6 else rng.uniform(40, 150)
    return ((logits - least) / (usual - least + 0.1)) ** rng.uniform(1, 2) * top - rng.choice([0, 0.5])
