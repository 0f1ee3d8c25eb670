"""autoware_perception_msgs/TrackedObjects and PredictedObjects.

As in Autoware's own tracker, a pose is in the header's frame, and a twist is along the object's own axes.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.detectors.adapters import AUTOWARE_LABELS
from noougat_ros.formats.encoders.columns import labels_of, pose_covariances, upright_poses
from noougat_ros.formats.encoders.writer import Rows, header_fields, time_fields

_SIGN_UNKNOWN, _AVAILABLE = 1, 2
_OTHER_NAMES = {
    "car": "van vehicle suv pickup taxi automobile regularvehicle",
    "truck": "lorry boxtruck largevehicle constructionvehicle forklift",
    "motorcycle": "motorbike motorcyclist",
    "bicycle": "bike cyclist bicyclist rider",
    "pedestrian": "person people human walker adult child personsitting",
    "animal": "dog cat horse cow sheep bear",
}
_NUMBERS = {
    name: number
    for number, label in enumerate(AUTOWARE_LABELS)
    for name in (label.replace("_", ""), *_OTHER_NAMES.get(label, "").split())
}


def tracked_fields(stamp: int, frame_id: str, objects: Any, run: int) -> dict[str, Any]:
    """A UUID is the object's id and then `run`, which keeps apart the ids of a node that has been restarted."""
    stationary = objects.stationary >= 0.5
    rows = _object_fields(objects, run, "kinematics.") | {
        "kinematics.orientation_availability": np.where(stationary, _SIGN_UNKNOWN, _AVAILABLE),
        "kinematics.is_stationary": stationary,
    }
    return header_fields(stamp, frame_id) | {"objects": Rows(len(objects), rows)}


def predicted_fields(stamp: int, frame_id: str, objects: Any, run: int, paths: Any, step: int) -> dict[str, Any]:
    """Each object has one path, which starts at its initial pose and goes on every `step` nanoseconds."""
    rows = _object_fields(objects, run, "kinematics.initial_") | {
        "kinematics.predicted_paths": 1,
        "kinematics.predicted_paths.path": len(paths.stamps),
        "kinematics.predicted_paths.path.*": upright_poses(paths.positions, paths.headings)[:, None],
        "kinematics.predicted_paths.time_step": time_fields(step),
        "kinematics.predicted_paths.confidence": 1.0,
    }
    return header_fields(stamp, frame_id) | {"objects": Rows(len(objects), rows)}


@lru_cache(maxsize=1024)
def label_number(label: str) -> int:
    """Autoware's constant for a class. It is UNKNOWN, which planners also stop for, where Autoware has none."""
    return _NUMBERS.get(re.sub(r"[\s_-]", "", label).casefold(), 0)


def _object_fields(objects: Any, run: int, kinematics: str) -> dict[str, Any]:
    uuids = np.empty((len(objects), 2), "<i8")
    uuids[:, 0], uuids[:, 1] = objects.ids, run
    to_own, twist_covariances = _to_own_axes(objects.headings), np.zeros((len(objects), 6, 6))
    twist_covariances[:, :3, :3] = to_own @ objects.covariances[:, 3:, 3:] @ to_own.transpose(0, 2, 1)
    return {
        "object_id.uuid": uuids.view(np.uint8),
        "existence_probability": objects.existence,
        "classification": 1,
        "classification.label": np.array(list(map(label_number, labels_of(objects))), np.uint8)[:, None],
        "classification.probability": 1.0,
        f"{kinematics}pose_with_covariance.pose": upright_poses(objects.positions, objects.headings),
        f"{kinematics}pose_with_covariance.covariance": pose_covariances(objects),
        f"{kinematics}twist_with_covariance.twist.linear": (to_own @ objects.velocities[..., None])[..., 0],
        f"{kinematics}twist_with_covariance.twist.angular.z": objects.yaw_rates,
        f"{kinematics}twist_with_covariance.covariance": twist_covariances.reshape(-1, 36),
        "shape.dimensions": objects.sizes,  # of a BOUNDING_BOX, which is type 0
    }


def _to_own_axes(headings: Array) -> Array:
    rotations = np.zeros((len(headings), 3, 3))
    rotations[:, 0, 0] = rotations[:, 1, 1] = np.cos(headings)
    rotations[:, 0, 1], rotations[:, 1, 0], rotations[:, 2, 2] = np.sin(headings), -np.sin(headings), 1.0
    return rotations
