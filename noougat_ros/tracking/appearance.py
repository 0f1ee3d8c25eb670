"""Appearance. An embedding of any length and scale becomes a descriptor, judged by the scene's own distances.

The network sees only ratios: how far two descriptors are apart, against how far apart one object is from frame to
frame, and against how far apart different objects are. Where those two are alike, the embeddings say nothing.
"""

import math
from functools import lru_cache

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import GLOBAL_X, GLOBAL_Y, Record, box_of, iou, shifted, warp_of, warped

DESCRIPTOR = 64  # numbers in one
MAX_EMBEDDING = 65_536
LEAST_DISTANCE = 1e-5
SAMPLES = 12  # detections a frame that calibrate the cue
SAMPLE_MEMORY = 150  # pairs

SPREAD = np.dtype([("count", "f8"), ("mean", "f8"), ("variance", "f8")])
"""Running statistics of log distances."""


@lru_cache(maxsize=8)
def _signs(length: int) -> Array:
    return np.random.default_rng(0).choice([-1.0, 1.0], length)


def add_descriptors(scene: Array, detections: Array, earlier: Array, embeddings: Array) -> None:
    """Give the detections their descriptors, from the caller's (n, length) rows, and update the scene's calibration."""
    _add_descriptors(scene, detections, earlier, embeddings, _signs(embeddings.shape[1]))


@subroutine
def distance(a: Array, b: Array) -> float:
    """The log of the squared distance."""
    total = np.float32(LEAST_DISTANCE)
    for i in range(DESCRIPTOR):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return math.log(total)


@subroutine
def _fold(descriptor: Array, embedding: Array, signs: Array) -> bool:
    """A count sketch at unit length, which keeps distances to within about a tenth. False if there is no direction."""
    norm = math.sqrt(np.sum(embedding * embedding))
    if not 0 < norm < math.inf:
        return False
    for i in range(len(embedding)):
        descriptor[i % DESCRIPTOR] += signs[i] * embedding[i] / norm
    return True


@subroutine
def _sample(spread: Record, value: float) -> None:
    spread.count = min(spread.count + 1, SAMPLE_MEMORY)
    offset = value - spread.mean
    spread.mean += offset / spread.count
    spread.variance += (offset * (value - spread.mean) - spread.variance) / spread.count


@kernel
def _add_descriptors(scenes: Array, detections: Array, earlier: Array, embeddings: Array, signs: Array) -> None:
    scene = scenes[0]
    for detection in detections:
        detection.has_descriptor = _fold(detection.descriptor, embeddings[detection.row], signs)
    stride = len(detections) // SAMPLES + 1
    for i in range(scene.frames % stride, len(detections), stride):
        one = detections[i]
        if not one.has_descriptor or one.relative_score < 0.5:
            continue
        other = detections[(i + 1 + scene.frames % max(len(detections) - 1, 1)) % len(detections)]
        if other.has_descriptor and other.relative_score >= 0.5 and iou(box_of(one.state), box_of(other.state)) < 0.2:
            _sample(scene.strangers, distance(one.descriptor, other.descriptor))
        best, same = 0.4, -1
        for j in range(len(earlier)):
            box = warped(box_of(earlier[j].state), warp_of(scene.warp), True)
            right = one.state[GLOBAL_X] - earlier[j].state[GLOBAL_X]
            down = one.state[GLOBAL_Y] - earlier[j].state[GLOBAL_Y]
            overlap = iou(shifted(box, right, down), box_of(one.state))
            if overlap > best and earlier[j].has_descriptor:
                best, same = overlap, j
        if same >= 0:
            _sample(scene.selves, distance(one.descriptor, earlier[same].descriptor))
