"""Seeded detections for the `drone` suite, made from its labels. It shares nothing with the training's simulator."""

import numpy as np

from noougat_ros.formats.boxes import Boxes

JITTER, JITTER_PIXELS = 0.023, 0.32  # a side's error: this share of the box's size, and this much more
SCORE, SMALLNESS, SCORE_SPREAD = 0.86, 1.5, 0.06  # the mean score is SCORE - SMALLNESS / the size in pixels
MEMORY = 0.6  # an error's correlation with that of the frame before
MISSED = 0.043
GHOSTS, GHOST_LIFE = 0.046, 2.5  # false boxes for each true one, and the mean number of frames that one lasts


def detect(truth, length, image_size, seed):
    rng = np.random.default_rng(seed)
    errors, latest = rng.standard_normal((len(truth), 5)), {}
    for row, identity in enumerate(truth.ids.tolist()):
        if identity in latest:
            errors[row] = MEMORY * errors[latest[identity]] + np.sqrt(1 - MEMORY**2) * errors[row]
        latest[identity] = row
    sizes = truth.boxes[:, 2:] - truth.boxes[:, :2]
    boxes = truth.boxes + errors[:, :4] * (JITTER * np.tile(sizes, 2) + JITTER_PIXELS)
    scores = SCORE - SMALLNESS / np.sqrt(sizes.prod(1)).clip(3) + SCORE_SPREAD * errors[:, 4]
    found = rng.random(len(truth)) > MISSED

    lives = rng.geometric(1 / GHOST_LIFE, round(GHOSTS * len(truth) / GHOST_LIFE))
    ghost = np.repeat(np.arange(len(lives)), lives)
    ghost_frames = (
        rng.integers(length, size=len(lives))[ghost] + np.arange(len(ghost)) - (lives.cumsum() - lives)[ghost]
    )
    ghost_sizes = rng.choice(sizes, len(lives))
    corners = (rng.random((len(lives), 2)) * (image_size - ghost_sizes))[ghost] + rng.normal(0, 0.7, (len(ghost), 2))
    ghost_scores = rng.uniform(0.1, 0.6, len(lives))[ghost] + rng.normal(0, 0.03, len(ghost))

    rows = Boxes.of(
        np.vstack([boxes[found], np.hstack([corners, corners + ghost_sizes[ghost]])]),
        frames=np.r_[truth.frames[found], ghost_frames],
        scores=np.r_[scores[found], ghost_scores].clip(0.1, 0.98),
    )
    return rows[rows.frames < length]
