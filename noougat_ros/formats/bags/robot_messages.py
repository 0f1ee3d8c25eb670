"""The messages in which a robot reports its place and what is around it, as the bytes that go into a bag."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.rigid import from_rows
from noougat_ros.formats.bags.types import DETECTIONS_3D_TYPE, typestore
from noougat_ros.formats.bags.writer import encode_stamped, stamped_header
from noougat_ros.formats.messages.motion import IMU_TYPE, TF_TYPE

_UNKNOWN = np.array([-1.0, *[0.0] * 8])  # a covariance that says that there is no such reading


def encode_transforms(stamp: int, parent: str, children: Mapping[str, Array]) -> bytes:
    """A tf2_msgs/TFMessage with the 4x4 pose of each child frame in `parent`."""
    transforms = [
        _geometry(
            "TransformStamped",
            stamped_header(stamp, parent),
            name,
            _geometry(
                "Transform",
                _geometry("Vector3", *pose[:3, 3].tolist()),
                _geometry("Quaternion", *from_rows(pose.tolist())[1]),
            ),
        )
        for name, pose in children.items()
    ]
    return bytes(typestore().serialize_cdr(typestore().types[TF_TYPE](transforms), TF_TYPE))


def encode_gyro(stamp: int, frame_id: str, rates: Array) -> bytes:
    """A sensor_msgs/Imu with angular rates alone."""
    return encode_stamped(
        IMU_TYPE,
        stamp,
        frame_id,
        orientation=_geometry("Quaternion", 0.0, 0.0, 0.0, 1.0),
        orientation_covariance=_UNKNOWN,
        angular_velocity=_geometry("Vector3", *rates.tolist()),
        angular_velocity_covariance=np.zeros(9),
        linear_acceleration=_geometry("Vector3", 0.0, 0.0, 0.0),
        linear_acceleration_covariance=_UNKNOWN,
    )


def encode_boxes_3d(stamp: int, frame_id: str, boxes: Array, scores: Array, classes: Array, ids: Array) -> bytes:
    """A vision_msgs/Detection3DArray of (n, 7) centres, sizes and yaws. A negative id is left empty."""
    header, detections, covariance = stamped_header(stamp, frame_id), [], np.zeros(36)
    halves = zip(np.sin(boxes[:, 6] / 2).tolist(), np.cos(boxes[:, 6] / 2).tolist(), strict=True)
    for box, half, score, label, number in zip(boxes.tolist(), halves, scores.tolist(), classes, ids, strict=True):
        pose = _geometry("Pose", _geometry("Point", *box[:3]), _geometry("Quaternion", 0.0, 0.0, *half))
        hypothesis = _vision("ObjectHypothesis", str(label), score)
        result = _vision("ObjectHypothesisWithPose", hypothesis, _geometry("PoseWithCovariance", pose, covariance))
        solid = _vision("BoundingBox3D", pose, _geometry("Vector3", *box[3:6]))
        detections.append(_vision("Detection3D", header, [result], solid, str(number) if number >= 0 else ""))
    return encode_stamped(DETECTIONS_3D_TYPE, stamp, frame_id, detections=detections)


def _geometry(name: str, *fields: Any) -> Any:
    return typestore().types[f"geometry_msgs/msg/{name}"](*fields)


def _vision(name: str, *fields: Any) -> Any:
    return typestore().types[f"vision_msgs/msg/{name}"](*fields)
