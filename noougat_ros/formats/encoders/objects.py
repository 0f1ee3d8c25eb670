"""noougat_ros/ObjectArray."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.encoders.columns import labels_of
from noougat_ros.formats.encoders.writer import Rows, header_fields, time_fields
from noougat_ros.formats.messages.tracks import Heading, Status

FORMAT = 1
"""The version of the message's layout, as in its .msg file."""


class SensorReport(NamedTuple):
    """The fields of SensorStatus.msg. `stamp` is in nanoseconds."""

    name: str
    status: Status
    cause: str
    stamp: int
    optional: bool
    view_direction: float
    view_width: float


def heading_fields(heading: Heading, sensors: Sequence[SensorReport]) -> dict[str, Any]:
    names, statuses, causes, stamps, optional, directions, widths = zip(*sensors, strict=True)
    reports = {
        "name": list(names),
        "status": statuses,
        "is_optional": optional,
        "stamp": time_fields(stamps),
        "view_direction": directions,
        "view_width": widths,
        "cause": list(causes),
    }
    return header_fields(heading.stamp, heading.frame_id) | {
        "status": heading.status,
        "format": FORMAT,
        "latency_known": heading.latency is not None,
        "latency": heading.latency or 0.0,
        "cause": heading.cause,
        "sensors": Rows(len(sensors), reports),
    }


def robot_fields(path: Array, velocity: Array) -> dict[str, Any]:
    """`path` is (k, 7) positions and quaternions."""
    return {"robot_path": Rows(len(path), {"": path}), "robot_velocity": velocity}


def object_fields(objects: Any, stamps: Sequence[int], paths: Any, time_to_collision: Array) -> dict[str, Any]:
    rows = {
        "id": objects.ids,
        "score": objects.scores,
        "existence": objects.existence,
        "stationary": objects.stationary,
        "position": objects.positions,
        "velocity": objects.velocities,
        "size": objects.sizes,
        "heading": objects.headings,
        "yaw_rate": objects.yaw_rates,
        "covariance": objects.covariances.reshape(-1, 36),
        "time_to_collision": time_to_collision,
        "coasting": objects.coasting,
        "class_id": labels_of(objects),
        "path": len(stamps),
        "path.position": paths.positions,
        "path.velocity": paths.velocities,
        "path.heading": paths.headings,
        "path.covariance": np.reshape(paths.covariances, (len(objects), len(stamps), 4)),
    }
    return {"stamps": Rows(len(stamps), {"": time_fields(stamps)}), "objects": Rows(len(objects), rows)}
