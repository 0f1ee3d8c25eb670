"""From a sensor's own frame to the robot's: mounts, 3D boxes and depths, by TF at the capture time."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.frames import SensorFrame
from noougat_ros.core.transforms import TransformBuffer, TransformError
from noougat_ros.formats.detectors.rows import rotations

EVERYWHERE = 0.0, math.tau
"""The direction and width of a view that is not known to be narrower."""

_POINT_SIZE = 0.5  # metres, for an object that comes with a position and no size
_SKYWARD = 0.9  # the upward part of an optical axis that shows a frame to be a body's
_SAME_PLACE, _SAME_CAMERA = 0.002, 0.2  # metres between two frames
_BORDER = np.array([(0, 0), (0.5, 0), (1, 0), (1, 0.5), (1, 1), (0.5, 1), (0, 1), (0, 0.5)])


def upright_boxes(frame: SensorFrame, to_base: Array) -> Array:
    """(n, 7) centre, length, width, height and yaw in the base frame. A box's height is along its steepest axis."""
    assert frame.boxes_3d is not None
    centres, sizes, rows = frame.boxes_3d[:, :3], frame.boxes_3d[:, 7:], np.arange(len(frame.boxes_3d))
    if frame.poses is not None:  # some detectors give only the hypothesis's position
        centres = np.where(centres.any(axis=1, keepdims=True), centres, frame.poses[:, :3])
    sizes = np.where((sizes == 0) & centres.any(axis=1, keepdims=True), _POINT_SIZE, sizes)
    with np.errstate(invalid="ignore", over="ignore"):
        axes = to_base[:3, :3] @ rotations(frame.boxes_3d[:, 3:7])
        order = np.array([(1, 2, 0), (0, 2, 1), (0, 1, 2)])[np.abs(axes[:, 2]).argmax(axis=1)]
        yaws = np.arctan2(axes[rows, 1, order[:, 0]], axes[rows, 0, order[:, 0]])
        return np.column_stack([centres @ to_base[:3, :3].T + to_base[:3, 3], sizes[rows[:, None], order], yaws])


def measured_depths(frame: SensorFrame, optical_frame: str, buffer: TransformBuffer) -> Array | None:
    """(n,) along the optical axis, from the positions that the detector gives, if it gives any."""
    if frame.poses is None or not np.count_nonzero(frame.poses[:, :3]):
        return None
    to_camera: Array | None
    if frame.metric_frame:
        to_camera = buffer.lookup(optical_frame, frame.metric_frame, frame.stamp)
    else:
        to_camera = _between(buffer, optical_frame, frame.frame_id, frame.stamp)
    with np.errstate(invalid="ignore", over="ignore"):
        depths = frame.poses[:, 2] if to_camera is None else frame.poses[:, :3] @ to_camera[2, :3] + to_camera[2, 3]
    return np.where(frame.poses[:, :3].any(axis=1) & (depths > 0), depths, np.nan)


def wrong_camera(frame: SensorFrame, optical_frame: str, mount: Array, buffer: TransformBuffer) -> str:
    """What shows that a frame's boxes would be put in the wrong place, if anything does."""
    if mount[2, 2] > _SKYWARD and "optical" not in optical_frame:
        return (
            f"The z axis of {optical_frame!r} points up, so it is not the camera's optical frame, whose z points "
            "forward and y down. Put that frame in camera_info's header"
        )
    offset = _between(buffer, optical_frame, frame.frame_id, frame.stamp)
    if offset is not None and math.hypot(*offset[:3, 3]) > _SAME_CAMERA and frame.frame_id != frame.metric_frame:
        return f"The detections are in {frame.frame_id!r}, but camera_info is of another camera, {optical_frame!r}"
    return ""


def is_same_frame(buffer: TransformBuffer, one: str, other: str, stamp: int) -> bool:
    """Drivers give registered depth a frame of its own, which coincides with the colour camera's."""
    if other in ("", one):
        return True
    offset = _between(buffer, one, other, stamp)
    return offset is not None and np.abs(offset - np.eye(4)).max() <= _SAME_PLACE


def view_of(camera: Camera) -> tuple[float, float]:
    """The direction and width of the sector that holds all that a mounted camera sees, from above."""
    rays = camera.rays(_BORDER * camera.size) @ camera.mount[:3, :3].T
    bearings = np.sort(np.arctan2(rays[:, 1], rays[:, 0]))
    gaps = np.diff(bearings, append=bearings[0] + math.tau)
    if not gaps.max() > math.pi:  # it looks straight down, or all around
        return EVERYWHERE
    widest = int(gaps.argmax())
    return math.remainder(bearings[widest] + gaps[widest] / 2 + math.pi, math.tau), math.tau - float(gaps[widest])


def _between(buffer: TransformBuffer, target: str, source: str, stamp: int) -> Array | None:
    """None if the source is the target, or is no more than a name that a detector has chosen."""
    if source in ("", target):
        return None
    try:
        return buffer.lookup(target, source, stamp)
    except TransformError:
        return None
