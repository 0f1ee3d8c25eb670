"""Ground truth in a Detection2DArray.

The message has no field for a benchmark's marks, so they go in the covariance of the hypothesis's pose: entry 0 is -1,
ROS's sign for "no pose", and entries 1 to 3 are visibility, truncation and occlusion, each plus 1 (0 is not labelled).
"""

import numpy as np

from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.messages._kernels import ORIENTATION_W, POSE_VALUES
from noougat_ros.formats.messages.detections import encode_detections

_COVARIANCE = ORIENTATION_W + 1
_MARKS = ("visibility", "truncation", "occlusion")
_FIRST_NAMED_ID = 2**53


def encode_labels(stamp: int, frame_id: str, labels: Boxes) -> bytes:
    poses = np.zeros((len(labels), POSE_VALUES))
    poses[:, ORIENTATION_W], poses[:, _COVARIANCE] = 1, -1
    for column, mark in enumerate(_MARKS, _COVARIANCE + 1):
        poses[:, column] = getattr(labels, mark) + 1
    return encode_detections(stamp, frame_id, labels.boxes, labels.scores, labels.classes, labels.ids, poses)


def id_number(text: str, named_ids: dict[str, int]) -> int:
    """An id that is not a number gets one, kept in `named_ids`. An empty id is -1."""
    if text.isascii() and text.isdigit() and len(text) < 16:
        return int(text)
    return named_ids.setdefault(text, _FIRST_NAMED_ID + len(named_ids)) if text else -1


def decode_labels(message: SensorFrame, frame: int, named_ids: dict[str, int]) -> Boxes:
    marks = {}
    if (poses := message.poses) is not None:
        for column, mark in enumerate(_MARKS, _COVARIANCE + 1):
            marks[mark] = np.where(poses[:, _COVARIANCE] == -1, (poses[:, column] - 1).round(12), -1)
    return Boxes.of(
        message.boxes,
        class_names=None,
        frames=np.full(len(message.boxes), frame),
        ids=np.array([id_number(text, named_ids) for text in message.ids or ()], np.int64),
        scores=message.scores,
        classes=np.array(message.classes, object),
        **marks,
    )
