"""Detections one by one, gathered into a sensor frame."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import SensorFrame

NO_ROTATION = (0.0, 0.0, 0.0, 1.0)
_NO_COVARIANCE = (0.0,) * 36


class DetectedBox(NamedTuple):
    """One detection. Its box is given by centre, size and angle in radians.

    Attributes:
        pose: Position in metres, orientation and covariance, as `pose_values` gives them, if measured.
        box_3d: Centre, orientation and size in metres, as `box_values` gives them, if measured.
    """

    label: str
    score: float
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0
    angle: float = 0.0
    pose: Sequence[float] | None = None
    box_3d: Sequence[float] | None = None


def pose_values(pose: Any, covariance: Array | None = None) -> list[float]:
    """Of a geometry_msgs/Pose."""
    return [*_placement(pose), *(_NO_COVARIANCE if covariance is None else covariance.tolist())]


def box_values(centre: Any, size: Any) -> list[float]:
    """Of a geometry_msgs/Pose and a Vector3."""
    return [*_placement(centre), size.x, size.y, size.z]


def image_frame(header: Any, rows: Sequence[DetectedBox]) -> SensorFrame:
    """The frame of boxes in pixels. A rotated one becomes the upright box that encloses it."""
    return _frame(header, rows, np.array(list(map(_corners, rows)), float).reshape(-1, 4))


def ground_frame(header: Any, rows: Sequence[DetectedBox]) -> SensorFrame:
    """The frame of 3D boxes, each tracked as the upright rectangle that encloses it seen from above, in metres."""
    solids = np.array([row.box_3d for row in rows], float).reshape(-1, 10)
    return _frame(header, rows, footprints(solids))._replace(space="ground")


def footprints(solids: Array) -> Array:
    """(n, 4) corners, for (n, 10) centres, orientations and sizes."""
    with np.errstate(invalid="ignore", over="ignore"):
        half = (np.abs(rotations(solids[:, 3:7])) @ solids[:, 7:, None])[:, :2, 0] / 2
        return np.hstack([solids[:, :2] - half, solids[:, :2] + half])


def rotations(quaternions: Array) -> Array:
    """(n, 3, 3) of rows x, y, z, w, of any length. One that was left at zero is no rotation."""
    x, y, z, w = quaternions.T
    terms = [
        [-y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, -x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, -x * x - y * y],
    ]
    return np.eye(3) + np.moveaxis(2 * np.array(terms) / np.maximum((quaternions**2).sum(axis=1), 1e-12), 2, 0)


def _placement(pose: Any) -> tuple[float, ...]:
    position, orientation = pose.position, pose.orientation
    return position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w


def _corners(row: DetectedBox) -> tuple[float, float, float, float]:
    """In plain Python, since for a few boxes NumPy's calls would cost more than the sums."""
    x, y, width, height, angle = row[2:7]
    if angle and width > 0 and height > 0:
        cos, sin = (abs(math.cos(angle)), abs(math.sin(angle))) if math.isfinite(angle) else (math.nan, math.nan)
        width, height = width * cos + height * sin, width * sin + height * cos
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _frame(header: Any, rows: Sequence[DetectedBox], boxes: Array) -> SensorFrame:
    return SensorFrame(
        header.stamp.sec * SECOND + header.stamp.nanosec,
        header.frame_id,
        boxes,
        np.array([row.score for row in rows], float),
        [row.label for row in rows],
        poses=_measured([row.pose for row in rows]),
        boxes_3d=_measured([row.box_3d for row in rows]),
    )


def _measured(rows: list[Sequence[float] | None]) -> Array | None:
    """With NaN where nothing was measured, or None if nothing was anywhere."""
    width = next((len(row) for row in rows if row), 0)
    return np.array([row or (np.nan,) * width for row in rows], float) if width else None
