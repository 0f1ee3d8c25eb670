"""A sensor's message as observations in the world frame."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .kalman import Vector, dot
from .sensors import angles, read_scores
from .state import BOTTOM, LEFT, RIGHT, TOP, X, Y, Z

BORDER = 0.006  # how near to the border a side is cut by it, as a share of the image
FURTHEST = 10_000.0  # metres
LARGEST = 1000.0


@subroutine
def _turned(rotation: Array, vector: Vector) -> tuple[float, float, float]:
    return dot(rotation[X], vector), dot(rotation[Y], vector), dot(rotation[Z], vector)


@subroutine
def _store_unit(target: Array, vector: tuple[float, float, float]) -> None:
    length = math.sqrt(dot(vector, vector))
    for axis in range(3):
        target[axis] = vector[axis] / length


@subroutine
def _place(sensor: Record, pose: Array, mount: Array) -> None:
    for i in range(3):
        sensor.origin[i] = dot(pose[i], mount[:, 3]) + pose[i, 3]
        for k in range(3):
            sensor.rotation[i, k] = dot(pose[i], mount[:, k])


@kernel
def from_image(
    observations: Array,
    sensors: Array,
    index: int,
    pose: Array,
    mount: Array,
    image_size: tuple[int, int],
    detections: Array,
    boxes: Array,
    corners: Array,
    depths: Array,
    links: Array,
) -> int:
    """Fill in an observation for each of the camera's `detections`, and count them.

    `corners` has the rays through each given box's corners, clockwise from the top left. `links` has a row of id,
    sureness and belief for each detection.
    """
    sensor, count = sensors[index], 0
    _place(sensor, pose, mount)
    for j in range(len(detections)):
        detection, seen = detections[j], observations[count]
        box, rays = boxes[detection.row], corners[4 * detection.row : 4 * detection.row + 4]
        for side, first in ((LEFT, 3), (TOP, 0), (RIGHT, 1), (BOTTOM, 2)):
            a, b = _turned(sensor.rotation, rays[first]), _turned(sensor.rotation, rays[(first + 1) % 4])
            normal = a[Y] * b[Z] - a[Z] * b[Y], a[Z] * b[X] - a[X] * b[Z], a[X] * b[Y] - a[Y] * b[X]
            _store_unit(seen.normals[side], normal)
        ray = _turned(sensor.rotation, (rays[:, X].sum(), rays[:, Y].sum(), rays[:, Z].sum()))
        _store_unit(seen.ray, ray)
        seen.key[0], seen.key[1] = angles(sensor, ray)
        for axis in range(2):
            seen.extent[axis] = dot(seen.ray, seen.normals[2 * axis]) + dot(seen.ray, seen.normals[2 * axis + 1])
            margin = 1 + BORDER * image_size[axis]  # a side far beyond the border is the detector's own estimate
            seen.cut[2 * axis] = abs(box[axis]) < margin
            seen.cut[2 * axis + 1] = abs(box[2 + axis] - image_size[axis]) < margin + 1
        seen.label, seen.score = detection.label, detection.given_score
        for k in range(2):
            depth = depths[detection.row, min(k, depths.shape[1] - 1)] if len(depths) else 0.0
            seen.depths[k] = depth if 0 < depth < FURTHEST else 0.0
        seen.link, seen.sureness, seen.belief = int(links[j, 0]), links[j, 1], links[j, 2]
        seen.rivalled, seen.crowded = detection.rivalled, max(detection.crowded, detection.covered)
        count += seen.extent[0] > 1e-6 and seen.extent[1] > 1e-6
    read_scores(sensor, observations[:count])
    return count


@subroutine
def _coincidence(first: Record, second: Record) -> float:
    """From 1 for two boxes with one centre, to 0 where the second's centre is a box's length or width away."""
    box, cos, sin = first.box, math.cos(first.box[6]), math.sin(first.box[6])
    x, y, z = second.box[X] - box[X], second.box[Y] - box[Y], second.box[Z] - box[Z]
    return max(1 - max(abs(x * cos + y * sin) / box[3], abs(y * cos - x * sin) / box[4], abs(z) / box[5]), 0.0)


@kernel
def from_solids(
    observations: Array, sensors: Array, index: int, pose: Array, boxes: Array, scores: Array, labels: Array
) -> int:
    """Fill in an observation for each valid box, and count them."""
    sensor, count = sensors[index], 0
    _place(sensor, pose, np.eye(4))
    for j in range(len(boxes)):
        box, seen = boxes[j], observations[count]
        valid = math.isfinite(scores[j]) and math.isfinite(box[6]) and max(box[3], box[4], box[5]) > 0
        for axis in range(3):
            valid = valid and abs(box[axis]) < FURTHEST and 0 <= box[3 + axis] < LARGEST
            seen.box[axis], seen.box[3 + axis] = dot(pose[axis], box) + pose[axis, 3], max(box[3 + axis], 0.01)
        forwards = _turned(sensor.rotation, (math.cos(box[6]), math.sin(box[6]), 0.0))
        seen.box[6] = math.atan2(forwards[Y], forwards[X])
        seen.key[0], seen.key[1] = seen.box[X], seen.box[Y]
        seen.label, seen.score = labels[j], scores[j]
        seen.link, seen.sureness, seen.belief, seen.rivalled, seen.crowded = 0, 0.0, 0.0, 0.0, 0.0
        seen.cut[:], seen.depths[:] = 0, 0.0
        count += valid
    read_scores(sensor, observations[:count])

    order, keys = sorted_keys(observations[:count])
    for i in range(count):
        seen = observations[order[i]]
        span = max(seen.box[3], seen.box[4])
        for k in range(np.searchsorted(keys[0], keys[0, i] - span), np.searchsorted(keys[0], keys[0, i] + span)):
            if k != i and abs(keys[1, k] - keys[1, i]) < span:
                other = observations[order[k]]
                coincidence = _coincidence(seen, other)
                if (seen.score, i) > (other.score, k):
                    other.rivalled = max(other.rivalled, coincidence)
    return count


@kernel
def sorted_keys(observations: Array) -> tuple[Array, Array]:
    """The order of the observations by their first key, and both keys in that order, (2, n)."""
    keys = np.empty((2, len(observations)))
    for j in range(len(observations)):
        keys[0, j] = observations[j].key[0]
    order = np.argsort(keys[0], kind="mergesort")
    for j in range(len(observations)):
        keys[0, j], keys[1, j] = observations[order[j]].key[0], observations[order[j]].key[1]
    return order, keys
