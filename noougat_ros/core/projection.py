"""Kernels between pixels and directions in the optical frame, for the `optics` that `lens` packs."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.core.lens import CURVE, CX, CY, FISHEYE, FX, FY, P1, P2, S1, S2, S3, S4, SKEW
from noougat_ros.core.rigid import Vector

_ROUNDS, _SETTLED = 20, 1e-10


@subroutine
def _along_curve(optics: Array, radius: float, bending: bool) -> float:
    """The distorted radius of an ideal one, or the other way round.

    The table is smooth, so each step goes where the slope points, within the range that is not yet ruled out.
    """
    count = (len(optics) - CURVE) // 2
    low, other = (CURVE, count) if bending else (CURVE + count, -count)
    at, high = low, low + count - 2
    while True:
        share = (radius - optics[at]) / (optics[at + 1] - optics[at])
        if share > 1 and at < high:
            low = at + 1
        elif share < 0 and at > low:
            high = at - 1
        else:
            return optics[at + other] + share * (optics[at + other + 1] - optics[at + other])
        at = int(min(max(at + share, low), high))


@subroutine
def _radial(optics: Array, x: float, y: float, bending: bool) -> tuple[float, float]:
    radius = math.sqrt(x * x + y * y)
    scale = _along_curve(optics, radius, bending) / radius if radius else 1.0
    return x * scale, y * scale


@subroutine
def _decentring(optics: Array, x: float, y: float) -> tuple[float, float]:
    """The tangential and thin prism terms, which stop growing where the calibration stops holding."""
    last = optics[CURVE + (len(optics) - CURVE) // 2 - 2]
    scale = last / max(math.sqrt(x * x + y * y), last)
    x, y = x * scale, y * scale
    square = x * x + y * y
    right = 2 * optics[P1] * x * y + optics[P2] * (square + 2 * x * x) + (optics[S1] + optics[S2] * square) * square
    down = 2 * optics[P2] * x * y + optics[P1] * (square + 2 * y * y) + (optics[S3] + optics[S4] * square) * square
    return right, down


@subroutine
def ray_of(optics: Array, column: float, row: float) -> Vector:
    """Of any length."""
    bent_y = (row - optics[CY]) / optics[FY]
    bent_x = (column - optics[CX] - optics[SKEW] * bent_y) / optics[FX]
    if len(optics) == CURVE:
        return bent_x, bent_y, 1.0
    x, y = _radial(optics, bent_x, bent_y, False)
    if optics[FISHEYE]:
        radius = math.sqrt(x * x + y * y)
        angle = min(radius, math.pi)
        scale = math.sin(angle) / radius if radius else 1.0
        return x * scale, y * scale, math.cos(angle)
    for _ in range(_ROUNDS):
        (right, down), before_x, before_y = _decentring(optics, x, y), x, y
        x, y = _radial(optics, bent_x - right, bent_y - down, False)
        if abs(x - before_x) + abs(y - before_y) < _SETTLED:
            break
    return x, y, 1.0


@subroutine
def pixel_of(optics: Array, point: Vector) -> tuple[float, float]:
    """NaN where the lens cannot see."""
    x, y, z = point
    if optics[FISHEYE]:
        radius = math.sqrt(x * x + y * y)
        scale = _along_curve(optics, math.atan2(radius, z), True) / radius if radius else 0.0
        x, y = x * scale, y * scale
    elif z > 0:
        x, y = x / z, y / z
        if len(optics) > CURVE:
            (right, down), (x, y) = _decentring(optics, x, y), _radial(optics, x, y, True)
            x, y = x + right, y + down
    else:
        x = y = math.nan
    return optics[FX] * x + optics[SKEW] * y + optics[CX], optics[FY] * y + optics[CY]


@kernel
def rays_of(optics: Array, pixels: Array) -> Array:
    rays = np.empty((len(pixels), 3))
    for i in range(len(pixels)):
        rays[i, 0], rays[i, 1], rays[i, 2] = ray_of(optics, pixels[i, 0], pixels[i, 1])
    return rays


@kernel
def pixels_of(optics: Array, points: Array) -> Array:
    pixels = np.empty((len(points), 2))
    for i in range(len(points)):
        pixels[i, 0], pixels[i, 1] = pixel_of(optics, (points[i, 0], points[i, 1], points[i, 2]))
    return pixels
