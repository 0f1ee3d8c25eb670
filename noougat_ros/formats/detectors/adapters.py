"""One function for each type of message, from the object with its fields to a sensor frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.detectors.rows import (
    NO_ROTATION,
    DetectedBox,
    box_values,
    footprints,
    ground_frame,
    image_frame,
    pose_values,
    rotations,
)
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import decode_detections

Adapter = Callable[[Any], SensorFrame]

ADAPTERS: dict[str, Adapter] = {}
"""By the name of the type. These are the types that can be tracked."""

SOLIDS_TYPE = "vision_msgs/msg/Detection3DArray"

_DEPTHAI_DEPTH = 0.01  # what depthai-ros puts in size.z of a box in pixels
AUTOWARE_LABELS = (
    *("unknown", "car", "truck", "bus", "trailer", "motorcycle", "bicycle", "pedestrian"),
    *("animal", "hazard", "over_drivable", "under_drivable"),
)
_CYLINDER, _POLYGON = 1, 2


def adapter(kind: str) -> Callable[[Adapter], Adapter]:
    """Makes the function that it decorates the adapter of a type, such as yolo_msgs/msg/DetectionArray."""

    def register(function: Adapter) -> Adapter:
        ADAPTERS[kind] = function
        return function

    return register


@adapter(DETECTIONS_TYPE)
def detection_2d_array(message: Any) -> SensorFrame:
    """In any release's layout. The current one is read faster from its bytes, by `decode_detections`."""
    rows, ids = [], []
    for detection in message.detections:
        label, score, pose = _best_hypothesis(detection.results)
        box = detection.bbox
        centre = getattr(box.center, "position", box.center)
        rows.append(DetectedBox(label, score, centre.x, centre.y, box.size_x, box.size_y, box.center.theta, pose))
        ids.append(str(getattr(detection, "tracking_id", getattr(detection, "id", ""))))
    return image_frame(message.header, rows)._replace(ids=ids)


@adapter(SOLIDS_TYPE)
def detection_3d_array(message: Any) -> SensorFrame:
    """Boxes in metres, or depthai-ros's flat boxes in its network's pixels."""
    found = [(detection.bbox, *_best_hypothesis(detection.results)) for detection in message.detections]
    if not found or any(box.size.z != _DEPTHAI_DEPTH or box.center.position.z for box, *_ in found):
        rows = [
            DetectedBox(label, score, pose=pose or pose_values(box.center), box_3d=box_values(box.center, box.size))
            for box, label, score, pose in found
        ]
        return ground_frame(message.header, rows)
    rows = [
        DetectedBox(label, score, box.center.position.x, box.center.position.y, box.size.x, box.size.y, pose=pose)
        for box, label, score, pose in found
    ]
    frame = image_frame(message.header, rows)
    if frame.poses is not None:
        frame.poses[:, 1] *= -1  # the camera's y points up, and that of the header's optical frame points down
    return frame._replace(space="network")


def decode_solids(data: bytes) -> SensorFrame | None:
    """The same, much faster, from the bytes of a message in the current layout with boxes in metres; or else None."""
    try:
        frame = decode_detections(data, solid=True)
    except MessageError:
        return None
    solids, poses = frame.boxes, frame.poses
    if poses is None or ((solids[:, 9] == _DEPTHAI_DEPTH) & (solids[:, 2] == 0)).all():
        return None
    unplaced = ~poses[:, :3].any(axis=1)
    poses[unplaced, :7], poses[unplaced, 7:] = solids[unplaced, :7], 0.0
    return frame._replace(boxes=footprints(solids), boxes_3d=solids, space="ground")


@adapter("yolo_msgs/msg/DetectionArray")
def yolo_detection_array(message: Any) -> SensorFrame:
    """yolo_ros's 3D node fills `bbox3d`, and gives it a frame."""
    rows, metric_frame = [], ""
    for detection in message.detections:
        centre, size, solid = detection.bbox.center, detection.bbox.size, detection.bbox3d
        label = detection.class_name or str(detection.class_id)
        row = DetectedBox(label, detection.score, centre.position.x, centre.position.y, size.x, size.y, centre.theta)
        metric_frame = metric_frame or solid.frame_id
        if metric_frame and solid.frame_id == metric_frame:
            row = row._replace(pose=pose_values(solid.center), box_3d=box_values(solid.center, solid.size))
        rows.append(row)
    frame = image_frame(message.header, rows)
    return frame if metric_frame in ("", frame.frame_id) else frame._replace(metric_frame=metric_frame)


@adapter("ultralytics_ros/msg/YoloResult")
def yolo_result(message: Any) -> SensorFrame:
    """Only the outer header is filled."""
    message.detections.header = message.header
    return detection_2d_array(message.detections)._replace(ids=None)


@adapter("tier4_perception_msgs/msg/DetectedObjectsWithFeature")
def detected_objects_with_feature(message: Any) -> SensorFrame:
    rows = []
    for found in message.feature_objects:
        row, roi = _autoware_object(found.object), found.feature.roi
        x, y = roi.x_offset + roi.width / 2, roi.y_offset + roi.height / 2
        pose, box_3d = _unless_zero(row.pose, slice(3)), _unless_zero(row.box_3d, slice(7, None))
        rows.append(DetectedBox(row.label, row.score, x, y, roi.width, roi.height, 0.0, pose, box_3d))
    return image_frame(message.header, rows)


@adapter("autoware_perception_msgs/msg/DetectedObjects")
def detected_objects(message: Any) -> SensorFrame:
    return ground_frame(message.header, [_autoware_object(found) for found in message.objects])


def _best_hypothesis(results: list[Any]) -> tuple[str, float, list[float] | None]:
    """Its class, score and pose. Before Galactic, the first two were fields of the result itself."""
    if not results:
        return "", 1.0, None
    pairs = [(getattr(result, "hypothesis", result), result.pose) for result in results]
    best, placed = max(pairs, key=lambda pair: (pair[0].score == pair[0].score, pair[0].score))  # NaN comes last
    label = best.class_id if hasattr(best, "class_id") else best.id
    return str(label), best.score, _unless_zero(pose_values(placed.pose, placed.covariance), slice(3))


def _unless_zero(values: Any, part: slice) -> Any:
    """A position or size that was left at zero was not measured."""
    return values if any(values[part]) else None


def _autoware_object(found: Any) -> DetectedBox:
    """Some of Autoware's detectors leave the existence at 0, and put their score in the classification."""
    best = max(found.classification, key=lambda one: one.probability, default=None)
    number = best.label if best else 0
    label = AUTOWARE_LABELS[number] if number < len(AUTOWARE_LABELS) else str(number)
    score = found.existence_probability or (best and best.probability) or 1.0
    placed = found.kinematics.pose_with_covariance
    pose = pose_values(placed.pose, placed.covariance if found.kinematics.has_position_covariance else None)
    return DetectedBox(label, score, pose=pose, box_3d=_autoware_box(placed.pose, found.shape))


def _autoware_box(pose: Any, shape: Any) -> list[float]:
    """The box around a shape. A cylinder's diameter is in x, and a polygon is in the object's own frame."""
    box = box_values(pose, shape.dimensions)
    if shape.type == _CYLINDER:
        box[3:9] = *NO_ROTATION, shape.dimensions.x, shape.dimensions.x
    elif shape.type == _POLYGON and shape.footprint.points:
        corners = np.array([(point.x, point.y) for point in shape.footprint.points])
        low, high = corners.min(axis=0), corners.max(axis=0)
        with np.errstate(invalid="ignore", over="ignore"):
            box[:3] = box[:3] + rotations(np.array([box[3:7]]))[0, :, :2] @ ((low + high) / 2)
            box[7:9] = high - low
    return box
