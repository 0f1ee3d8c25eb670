"""Kernels that carry tracks and boxes through a turn of the camera.

No one affine map fits a turn across a wide image, so each box gets the one that is exact where it lies.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.core.rigid import Quaternion

from .boxes import W, Warp, X, Y, box_of, warped
from .paths import BOX, STDDEV, VELOCITY
from .tracklets import move_box, move_end

WIDEST = 1.47
"""Radians from the optical axis, up to which a flat image has pixels worth the name."""


@kernel
def homography(before: Array, after: Array, rotation: Quaternion) -> Array:
    """The 3x3 map between the pixels of two pinhole cameras with these matrices."""
    x, y, z, w = rotation
    rows = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )
    result = np.zeros((3, 3))
    for i in range(3):
        for j in range(3):
            for k in range(3):
                result[i, j] += after[i, k] * rows[k][j]
        result[i, 0] /= before[0, 0]  # on the right by the inverse of `before`, which is triangular
        result[i, 1] = (result[i, 1] - result[i, 0] * before[0, 1]) / before[1, 1]
        result[i, 2] -= result[i, 0] * before[0, 2] + result[i, 1] * before[1, 2]
    return result


@kernel
def local_warps(mapping: Array, after: Array, points: Array) -> Array:
    """(n, 2, 3) a homography's tangent at each point. `after` is the matrix of the camera that it leads to."""
    warps, centre_x, centre_y = np.zeros((len(points), 2, 3)), after[0, 2], after[1, 2]
    for i in range(len(points)):
        x, y = points[i, X], points[i, Y]
        depth = mapping[2, 0] * x + mapping[2, 1] * y + mapping[2, 2]
        right = mapping[0, 0] * x + mapping[0, 1] * y + mapping[0, 2] - centre_x * depth
        down = mapping[1, 0] * x + mapping[1, 1] * y + mapping[1, 2] - centre_y * depth
        least = max(math.hypot(right / after[0, 0], down / after[1, 1]), 1e-9) / math.tan(WIDEST)
        moved = centre_x + right / max(depth, least), centre_y + down / max(depth, least)
        for row in (X, Y):
            for column in (X, Y):
                slope = (mapping[row, column] - moved[row] * mapping[2, column]) / depth
                warps[i, row, column] = slope if depth > least else row == column
            warps[i, row, 2] = moved[row] - warps[i, row, X] * x - warps[i, row, Y] * y
    return warps


@subroutine
def _warp(warps: Array, i: int) -> Warp:
    return warps[i, 0, 0], warps[i, 0, 1], warps[i, 0, 2], warps[i, 1, 0], warps[i, 1, 1], warps[i, 1, 2]


@kernel
def turn_ends(ends: Array, warps: Array) -> None:
    for i in range(len(ends)):
        move_end(ends[i], _warp(warps, i))


@kernel
def frame_centres(detections: Array, candidates: Array) -> Array:
    """(n, 2) of a frame's detections, and then of its candidates."""
    centres = np.empty((len(detections) + len(candidates), 2))
    for i in range(len(centres)):
        box = box_of(detections[i].state) if i < len(detections) else box_of(candidates[i - len(detections)].box)
        centres[i, X], centres[i, Y] = box[X], box[Y]
    return centres


@kernel
def turn_frame(detections: Array, candidates: Array, warps: Array) -> None:
    """The `warps` are in the order of `frame_centres`."""
    for i in range(len(warps)):
        if i < len(detections):
            move_box(detections[i].state, _warp(warps, i), True)
        else:
            candidate = candidates[i - len(detections)]
            move_box(candidate.box, _warp(warps, i), True)
            candidate.left = candidate.box[X] - candidate.box[W] / 2


@kernel
def turn_rows(motion: Array, warps: Array, lately: Array, seconds: float, doubt: float) -> Array:
    """Corners, their velocities and their stddev, (3, n, 4), as the turned camera sees them.

    `lately` are the warps of a moment that is some `seconds` earlier, which give the speed of the turn itself.
    `doubt` is the turn's own stddev in pixels.
    """
    result = np.empty(motion.shape)
    for i in range(motion.shape[1]):
        warp, box = _warp(warps, i), _centred(motion[BOX, i])
        moved, earlier = warped(box, warp, True), warped(box, _warp(lately, i), True)
        speed, zoom = (
            warped(_centred(motion[VELOCITY, i]), warp, False),
            math.sqrt(warp[0] * warp[4] - warp[1] * warp[3]),
        )
        for c in range(4):
            axis, half = c % 2, c // 2 - 0.5
            result[BOX, i, c] = side = moved[axis] + half * moved[W + axis]
            turning = (side - earlier[axis] - half * earlier[W + axis]) / seconds
            result[VELOCITY, i, c] = speed[axis] + half * speed[W + axis] + turning
            result[STDDEV, i, c] = math.hypot(motion[STDDEV, i, c] * zoom, doubt)
    return result


@subroutine
def _centred(corners: Array) -> tuple[float, float, float, float]:
    x1, y1, x2, y2 = box_of(corners)
    return (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
