"""Kernels that carry tracks and boxes through a turn of the camera.

No one affine map fits a turn across a wide image, so each box gets the one that is exact where it lies.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.core.lens import FISHEYE, FX
from noougat_ros.core.projection import pixel_of, ray_of
from noougat_ros.core.rigid import Quaternion, Vector

from .boxes import W, Warp, X, Y, box_of, warped
from .paths import BOX, STDDEV, VELOCITY
from .tracklets import move_box, move_end

WIDEST, WIDEST_FISHEYE = 1.47, 3.0
"""Radians from the optical axis, up to which there are pixels worth the name. What goes further stays there."""


_STEP = 0.1  # pixels, over which a turn's stretching is measured


@subroutine
def turned_ray(optics: Array, rotation: Quaternion, column: float, row: float) -> Vector:
    (x, y, z, w), (a, b, c) = rotation, ray_of(optics, column, row)
    u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u


@kernel
def turned_rays(optics: Array, rotation: Quaternion, points: Array) -> Array:
    rays = np.empty((len(points), 3))
    for i in range(len(points)):
        rays[i, 0], rays[i, 1], rays[i, 2] = turned_ray(optics, rotation, points[i, X], points[i, Y])
    return rays


@kernel
def local_warp(before: Array, after: Array, rotation: Quaternion, x: float, y: float) -> Warp:
    """The affine map that is exact near one pixel. `before` and `after` are the two images' optics."""
    a, b, c = turned_ray(before, rotation, x, y)
    least = max(math.sqrt(a * a + b * b), 1e-9) / math.tan(WIDEST_FISHEYE if after[FISHEYE] else WIDEST)
    u, v = pixel_of(after, (a, b, max(c, least)))
    if c > least:
        right = pixel_of(after, turned_ray(before, rotation, x + _STEP, y))
        down = pixel_of(after, turned_ray(before, rotation, x, y + _STEP))
        xx, xy, yx, yy = (right[X] - u) / _STEP, (down[X] - u) / _STEP, (right[Y] - v) / _STEP, (down[Y] - v) / _STEP
        if xx * yy - xy * yx > 1e-9:
            return xx, xy, u - xx * x - xy * y, yx, yy, v - yx * x - yy * y
    return 1.0, 0.0, u - x, 0.0, 1.0, v - y


@kernel
def local_warps(before: Array, after: Array, rotation: Quaternion, points: Array) -> Array:
    warps = np.empty((len(points), 2, 3))
    for i in range(len(points)):
        warp = local_warp(before, after, rotation, points[i, X], points[i, Y])
        for k in range(6):
            warps[i, k // 3, k % 3] = warp[k]
    return warps


@kernel
def turn_ends(before: Array, after: Array, rotation: Quaternion, ends: Array) -> None:
    for end in ends:
        move_end(end, local_warp(before, after, rotation, end.last.state[X], end.last.state[Y]))


@kernel
def turn_frame(before: Array, after: Array, rotation: Quaternion, detections: Array, candidates: Array) -> None:
    for detection in detections:
        move_box(detection.state, local_warp(before, after, rotation, detection.state[X], detection.state[Y]), True)
    for candidate in candidates:
        move_box(candidate.box, local_warp(before, after, rotation, candidate.box[X], candidate.box[Y]), True)
        candidate.left = candidate.box[X] - candidate.box[W] / 2


@kernel
def turn_rows(
    before: Array, after: Array, rotation: Quaternion, lately: Quaternion, seconds: float, doubt: float, motion: Array
) -> Array:
    """Corners, their velocities and their stddev, (3, n, 4), as the turned camera sees them.

    `lately` is the rotation up to a moment that is some `seconds` earlier, which gives the speed of the turn itself.
    `doubt` is the turn's own stddev in radians.
    """
    result = np.empty(motion.shape)
    for i in range(motion.shape[1]):
        box = _centred(motion[BOX, i])
        warp = local_warp(before, after, rotation, box[X], box[Y])
        moved, earlier = warped(box, warp, True), warped(box, local_warp(before, after, lately, box[X], box[Y]), True)
        speed, zoom = (
            warped(_centred(motion[VELOCITY, i]), warp, False),
            math.sqrt(warp[0] * warp[4] - warp[1] * warp[3]),
        )
        for c in range(4):
            axis, half = c % 2, c // 2 - 0.5
            result[BOX, i, c] = side = moved[axis] + half * moved[W + axis]
            turning = (side - earlier[axis] - half * earlier[W + axis]) / seconds
            result[VELOCITY, i, c] = speed[axis] + half * speed[W + axis] + turning
            result[STDDEV, i, c] = math.hypot(motion[STDDEV, i, c] * zoom, doubt * after[FX])
    return result


@subroutine
def _centred(corners: Array) -> tuple[float, float, float, float]:
    x1, y1, x2, y2 = box_of(corners)
    return (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
