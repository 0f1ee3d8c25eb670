"""Objects' columns in the forms that messages hold them. `objects` has the fields of the library's `Objects`."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.rigid import from_rows
from noougat_ros.formats.colours import colour_of

_UNKNOWN_HEADING = np.pi**2 / 12  # the variance of an axis that may point anywhere
_LEVEL = 0.01  # the variance of roll and pitch, which are given as 0, and the least of a heading


def upright_poses(positions: Array, headings: Array) -> Array:
    """(..., 7) positions, and quaternions about z."""
    poses = np.zeros((*headings.shape, 7))
    poses[..., :3], poses[..., 5], poses[..., 6] = positions, np.sin(headings / 2), np.cos(headings / 2)
    return poses


def pose_vectors(poses: Array) -> Array:
    """(k, 7) positions and quaternions of 4x4 poses."""
    return np.array([(*position, *rotation) for position, rotation in map(from_rows, poses.tolist())])


def pose_covariances(objects: Any) -> Array:
    """(n, 36) of x, y, z, roll, pitch and yaw. A heading is taken to be as sure as the direction of travel."""
    covariances = np.zeros((len(objects), 6, 6))
    covariances[:, :3, :3], covariances[:, 3, 3], covariances[:, 4, 4] = objects.covariances[:, :3, :3], _LEVEL, _LEVEL
    doubt, squared_speed = objects.covariances[:, [3, 4], [3, 4]].mean(axis=1), (objects.velocities[:, :2] ** 2).sum(1)
    covariances[:, 5, 5] = np.clip((doubt + 1e-9) / (squared_speed + 1e-12), _LEVEL, _UNKNOWN_HEADING)
    return covariances.reshape(-1, 36)


def labels_of(objects: Any) -> list[str]:
    return list(map(str, objects.classes.tolist()))


def rgba_of(ids: Array, opacity: Array) -> Array:
    """(n, 4) from 0 to 1: the colours that these ids have in videos."""
    return np.c_[np.reshape([colour_of(number)[::-1] for number in ids.tolist()], (-1, 3)) / 255, opacity]
