"""Rigid motions as plain tuples, for which Python's arithmetic is several times quicker than NumPy's.

A quaternion is x, y, z, w, as in ROS. A `Rigid` is a translation and then a unit quaternion.
"""

import math
from collections.abc import Sequence

import numpy as np

from noougat_ros.core import Array

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Rigid = tuple[Vector, Quaternion]

ORIGIN: Vector = (0.0, 0.0, 0.0)
NO_TURN: Quaternion = (0.0, 0.0, 0.0, 1.0)
IDENTITY: Rigid = (ORIGIN, NO_TURN)

_NORM_TOLERANCE = 0.01  # tf2's, of a quaternion's squared length


def product(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation b, then a."""
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def conjugate(turn: Quaternion) -> Quaternion:
    return -turn[0], -turn[1], -turn[2], turn[3]


def normalized(turn: Quaternion) -> Quaternion:
    x, y, z, w = turn
    length = math.hypot(x, y, z, w)
    return x / length, y / length, z / length, w / length


def rotated(turn: Quaternion, vector: Vector) -> Vector:
    (x, y, z, w), (a, b, c) = turn, vector
    u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u


def from_rotation_vector(x: float, y: float, z: float) -> Quaternion:
    angle = math.hypot(x, y, z)
    scale = math.sin(angle / 2) / angle if angle else 0.5
    return x * scale, y * scale, z * scale, math.cos(angle / 2)


def rotation_vector(turn: Quaternion) -> Vector:
    """The axis times the angle, the short way round."""
    x, y, z, w = turn
    sine = math.hypot(x, y, z)
    scale = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w) if sine else 0.0
    return x * scale, y * scale, z * scale


def turn_between(a: Quaternion, b: Quaternion) -> Vector:
    """The rotation vector that leads from a to b, in a's own axes."""
    return rotation_vector(product(conjugate(a), b))


def compose(a: Rigid, b: Rigid) -> Rigid:
    """As the product of their matrices."""
    (x, y, z), (u, v, w) = a[0], rotated(a[1], b[0])
    return (x + u, y + v, z + w), product(a[1], b[1])


def inverse(motion: Rigid) -> Rigid:
    back = conjugate(motion[1])
    x, y, z = rotated(back, motion[0])
    return (-x, -y, -z), back


def interpolate(a: Rigid, b: Rigid, share: float) -> Rigid:
    """Along a straight line, and turning at a steady rate. A share over 1 goes on past b."""
    (x, y, z), (u, v, w), (i, j, k) = a[0], b[0], turn_between(a[1], b[1])
    position = x + (u - x) * share, y + (v - y) * share, z + (w - z) * share
    return position, product(a[1], from_rotation_vector(i * share, j * share, k * share))


def from_values(values: Sequence[float]) -> Rigid:
    """Of a message's position and orientation: seven numbers. Raises ValueError unless they are a rigid transform."""
    x, y, z, i, j, k, w = values
    square = i * i + j * j + k * k + w * w
    if not math.isfinite(x + y + z + square):
        raise ValueError("it is not a rigid transform: it holds NaN or infinity")
    if abs(square - 1) > _NORM_TOLERANCE:
        raise ValueError(f"it is not a rigid transform: its quaternion has length {math.sqrt(square):.3g}, not 1")
    scale = square**-0.5
    return (x, y, z), (i * scale, j * scale, k * scale, w * scale)


def from_rows(rows: Sequence[Sequence[float]]) -> Rigid:
    """Of a 4x4 matrix that is known to be rigid."""
    (a, b, c, x), (d, e, f, y), (g, h, i, z), _ = rows
    if a + e + i > 0:
        turn = h - f, c - g, d - b, 1 + a + e + i
    elif a >= e and a >= i:
        turn = 1 + a - e - i, b + d, c + g, h - f
    elif e >= i:
        turn = b + d, 1 - a + e - i, f + h, c - g
    else:
        turn = c + g, f + h, 1 - a - e + i, d - b
    return (x, y, z), normalized(turn)


def as_matrix(motion: Rigid) -> Array:
    (u, v, t), (x, y, z, w) = motion
    return np.array(
        (
            *(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), u),
            *(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), v),
            *(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), t),
            *(0.0, 0.0, 0.0, 1.0),
        )
    ).reshape(4, 4)
