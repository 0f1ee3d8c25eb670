"""Messages as each detector fills them, built from the interfaces that the tests declare."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import bags
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

PACKAGES = [path.parent for path in sorted(Path(__file__).parent.glob("**/type_hashes.txt"))]

YOLO, DETECTIONS_3D = "yolo_msgs/msg/DetectionArray", "vision_msgs/msg/Detection3DArray"
RESULT, ROIS = "ultralytics_ros/msg/YoloResult", "tier4_perception_msgs/msg/DetectedObjectsWithFeature"
OBJECTS = "autoware_perception_msgs/msg/DetectedObjects"
SCORE = 0.9375


@cache
def store():
    types = get_typestore(Stores.ROS2_HUMBLE)
    parsed = {}
    for path in (path for package in PACKAGES for path in package.glob("msg/*.msg")):
        parsed |= get_types_from_msg(path.read_text(), f"{path.parents[1].name}/msg/{path.stem}")
    types.register(parsed)
    return types


def message(kind, stamp, **fields):
    return bags.serialize("jazzy", kind, store(), header=bags.header(stamp), **fields)


def xyz(x, y, z=0.0):
    return {"x": x, "y": y, "z": z}


def pose(x, y, z, yaw=0.0):
    return {"position": xyz(x, y, z), "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}


def results(label, position=(0, 0, 0)):
    return [{"hypothesis": {"class_id": label, "score": SCORE}, "pose": {"pose": pose(*position)}}]


def yolo(x, y, w, h, theta=0.0, **more):
    box = {"center": {"position": xyz(x, y), "theta": theta}, "size": xyz(w, h)}
    return {"class_id": 0, "class_name": "person", "score": SCORE, "bbox": box, **more}


def yolo_3d(x, y, w, h):
    return yolo(x, y, w, h, bbox3d={"center": pose(3, 1, 0.5), "size": xyz(0.4, 0.6, 1.7), "frame_id": "base_link"})


def depthai(x, y, w, h, position=(0.5, 0.25, 3.0)):
    return {"results": results("15", position), "bbox": {"center": pose(x, y, 0), "size": xyz(w, h, 0.01)}}


def isaac(x, y, w, h, label="0"):
    return {"results": results(label), "bbox": {"center": {"position": xyz(x, y)}, "size_x": w, "size_y": h}}


def yolox(x, y, w, h):
    found = {"existence_probability": SCORE, "classification": [{"label": 7, "probability": 1.0}]}
    roi = {"x_offset": round(x - w / 2), "y_offset": round(y - h / 2), "width": round(w), "height": round(h)}
    return {"object": found, "feature": {"roi": roi}}


def lidar(x, y, w, h, yaw=0.0, **shape):
    return {
        "existence_probability": SCORE,
        "classification": [{"label": 2, "probability": 0.25}, {"label": 1, "probability": 0.75}],
        "kinematics": {"pose_with_covariance": {"pose": pose(x, y, 0.75, yaw)}},
        "shape": {"dimensions": xyz(w, h, 1.5), **shape},
    }


def metric(x, y, w, h):
    box = {"center": pose(x, y, 0.75), "size": xyz(w, h, 1.5)}
    return {"results": results("car"), "bbox": box}


def ultralytics(stamp, boxes):
    masks = [{"height": 1, "width": 3, "step": 3, "encoding": "mono8", "data": [0, 255, 0]} for _ in boxes]
    return message(RESULT, stamp, detections={"detections": [isaac(*box, "person") for box in boxes]}, masks=masks)


class Detector(NamedTuple):
    """`message` takes a stamp and rows of centre x, centre y, width, height."""

    kind: str
    label: str
    space: str
    message: Callable

    def boxes(self, index):
        """Two objects on their way. On the ground, they are behind the origin and to its right."""
        if self.space == "ground":
            return [(-20 + index / 4, -3.5, 4.5, 2), (-8, -6 + index / 16, 0.5, 0.5)]
        return [(60 + 4 * index, 100, 40, 80), (240 - 2 * index, 200, 50, 100)]

    @property
    def tolerance(self):
        """Of a tracked box."""
        return 0.1 if self.space == "ground" else 3


def _listing(kind, label, space, item, field="detections"):
    return Detector(kind, label, space, lambda stamp, rows: message(kind, stamp, **{field: [item(*r) for r in rows]}))


DETECTORS = {
    "yolo_ros": _listing(YOLO, "person", "image", yolo),
    "yolo_ros_3d": _listing(YOLO, "person", "image", yolo_3d),
    "depthai": _listing(DETECTIONS_3D, "15", "network", depthai),
    "ultralytics_ros": Detector(RESULT, "person", "image", ultralytics),
    "tensorrt_yolox": _listing(ROIS, "pedestrian", "image", yolox, "feature_objects"),
    "metric": _listing(DETECTIONS_3D, "car", "ground", metric),
    "autoware_lidar": _listing(OBJECTS, "car", "ground", lidar, "objects"),
    "isaac": _listing(bags.DETECTIONS, "0", "image", isaac),
}


def recorded(detector, frames, topic="/detector/out", boxes=None):
    """(topic, type, receive time, bytes) at 25 Hz, arriving 50 ms late."""
    stamps = [bags.EPOCH + index * bags.SECOND // 25 for index in range(frames)]
    return [
        (topic, detector.kind, stamp + bags.SECOND // 20, detector.message(stamp, (boxes or detector.boxes)(index)))
        for index, stamp in enumerate(stamps)
    ]
