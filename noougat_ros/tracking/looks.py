"""Appearance. An embedding of any length and scale becomes a look, and is judged against the scene's own distances.

The network sees only ratios: how far two looks are apart, against how far apart one object is from frame to frame, and
against how far apart different objects are. Where those two are alike the embeddings say nothing, and it can tell.
"""

import math
from functools import lru_cache

import numpy as np

from .boxes import Record, box_of, iou, shifted, warp_of, warped
from .compiling import kernel, subroutine
from .tracks import Array

LOOK = 64  # numbers in a look
MAX_EMBEDDING = 65_536
LEAST_DISTANCE = 1e-5
SAMPLES = 12  # detections a frame that calibrate the cue
SAMPLE_MEMORY = 150  # pairs

SPREAD = np.dtype([("count", "f8"), ("mean", "f8"), ("variance", "f8")])
"""Running statistics of log distances."""


@lru_cache(maxsize=8)
def _signs(length: int) -> Array:
    return np.random.default_rng(0).choice([-1.0, 1.0], length)


def dress(moment: Array, detections: Array, earlier: Array, embeddings: Array) -> None:
    """Give the detections their looks, from the caller's (n, length) rows, and update the moment's calibration."""
    _dress(moment, detections, earlier, embeddings, _signs(embeddings.shape[1]))


@subroutine
def distance(a: Array, b: Array) -> float:
    """The log of the squared distance."""
    total = np.float32(LEAST_DISTANCE)
    for i in range(LOOK):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return math.log(total)


@subroutine
def _fold(look: Array, embedding: Array, signs: Array) -> bool:
    """A count sketch at unit length, which keeps distances to within about a tenth. False if there is no direction."""
    norm = math.sqrt(np.sum(embedding * embedding))
    if not 0 < norm < math.inf:
        return False
    for i in range(len(embedding)):
        look[i % LOOK] += signs[i] * embedding[i] / norm
    return True


@subroutine
def _sample(spread: Record, value: float) -> None:
    spread.count = min(spread.count + 1, SAMPLE_MEMORY)
    offset = value - spread.mean
    spread.mean += offset / spread.count
    spread.variance += (offset * (value - spread.mean) - spread.variance) / spread.count


@kernel
def _dress(moments: Array, detections: Array, earlier: Array, embeddings: Array, signs: Array) -> None:
    moment = moments[0]
    for detection in detections:
        detection.has_look = _fold(detection.look, embeddings[detection.row], signs)
    stride = len(detections) // SAMPLES + 1
    for i in range(moment.frames % stride, len(detections), stride):
        one = detections[i]
        if not one.has_look or one.relative_score < 0.5:
            continue
        other = detections[(i + 1 + moment.frames % max(len(detections) - 1, 1)) % len(detections)]
        if other.has_look and other.relative_score >= 0.5 and iou(box_of(one.state), box_of(other.state)) < 0.2:
            _sample(moment.strangers, distance(one.look, other.look))
        best, same = 0.4, -1
        for j in range(len(earlier)):
            box = warped(box_of(earlier[j].state), warp_of(moment.warp), True)
            right, down = one.state[-2] - earlier[j].state[-2], one.state[-1] - earlier[j].state[-1]  # the crowd's
            overlap = iou(shifted(box, right, down), box_of(one.state))
            if overlap > best and earlier[j].has_look:
                best, same = overlap, j
        if same >= 0:
            _sample(moment.selves, distance(one.look, earlier[same].look))
