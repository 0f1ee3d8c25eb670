"""visualization_msgs/MarkerArray: each object's box, label, path and uncertainty, and the node's status."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.encoders.columns import labels_of, rgba_of, upright_poses
from noougat_ros.formats.encoders.writer import Rows, header_fields, time_fields

_CUBE, _CYLINDER, _LINE_STRIP, _TEXT = 1, 3, 4, 9
_DELETE_ALL = 3
_ELLIPSE = 2 * 2.146  # standard deviations across the ellipse that holds 90 %
_THINNEST = 0.01  # metres; RViz warns of a marker with a scale of 0
_RED, _WHITE = (1.0, 0.15, 0.1), (1.0, 1.0, 1.0)
_CLEAR = Rows(1, {"action": _DELETE_ALL, "pose.orientation.w": 1.0})


def marker_fields(groups: list[Rows], lifetime: int) -> dict[str, Any]:
    """They replace all earlier markers, and vanish `lifetime` nanoseconds after the node does."""
    lasting = {"lifetime": time_fields(lifetime)}
    return {"markers": [_CLEAR, *(Rows(rows.length, {**rows.values, **lasting}) for rows in groups)]}


def object_markers(stamp: int, frame_id: str, objects: Any, paths: Any, faint: Array, collisions: Array) -> list[Rows]:
    """`objects` are at the start of their `paths`. `collisions` are their times to collision."""
    colours = rgba_of(objects.ids, np.where(faint, 0.25, 0.8))
    colours[np.isfinite(collisions), :3] = _RED
    shared = header_fields(stamp, frame_id) | {"id": objects.ids % 2**31, "color": colours}
    lift = objects.sizes * (0.0, 0.0, 0.5)
    letters = np.clip(objects.sizes[:, 2] / 3, 0.15, 0.8)
    speeds = np.hypot(objects.velocities[:, 0], objects.velocities[:, 1])
    texts = [
        f"{label} {number} {speed:.1f}m/s" + (f"\n{time:.1f}s" if time < np.inf else "")
        for label, number, speed, time in zip(labels_of(objects), objects.ids, speeds, collisions, strict=True)
    ]
    variances, axes = np.linalg.eigh(objects.covariances[:, :2, :2])
    kinds = {
        "boxes": {
            "type": _CUBE,
            "pose": upright_poses(objects.positions, objects.headings),
            "scale": np.maximum(objects.sizes, _THINNEST),
        },
        "labels": {
            "type": _TEXT,
            "pose": upright_poses(objects.positions + 1.5 * lift, np.zeros(len(objects))),
            "scale.z": letters,
            "text": texts,
        },
        "paths": {
            "type": _LINE_STRIP,
            "pose": upright_poses(objects.positions - lift, np.zeros(len(objects))),
            "scale.x": letters / 4,
            "points": len(paths.stamps),
            "points.*": paths.positions - objects.positions[:, None],  # RViz draws points in single precision
        },
        "uncertainty": {
            "type": _CYLINDER,
            "pose": upright_poses(objects.positions - lift, np.arctan2(axes[:, 1, 0], axes[:, 0, 0])),
            "scale": np.maximum(np.c_[_ELLIPSE * np.sqrt(variances.clip(0)), np.zeros(len(objects))], _THINNEST),
            "color": colours * (1.0, 1.0, 1.0, 0.4),
        },
    }
    return [Rows(len(objects), shared | values | {"ns": name}) for name, values in kinds.items()]


def robot_markers(frame_id: str, footprint: Array, centres: Array, sizes: Array, warning: str) -> list[Rows]:
    """In the base frame: the footprint, a wall for each of `centres` and `sizes`, and a warning if there is one."""
    shared = header_fields(0, frame_id) | {"frame_locked": True, "pose.orientation.w": 1.0}
    extent = float(np.ptp(footprint, axis=0).max())
    outline = {"ns": "footprint", "type": _LINE_STRIP, "scale.x": extent / 40, "color": (*_WHITE, 1.0)}
    outline |= {
        "points": len(footprint) + 1,
        "points.*": np.pad(footprint[[*range(len(footprint)), 0]], ((0, 0), (0, 1))),
    }
    blind = {"ns": "blind_zones", "id": np.arange(len(centres)), "type": _CUBE, "color": (*_RED, 0.4)}
    text = {"ns": "status", "type": _TEXT, "pose.position.z": 2.5, "scale.z": extent / 5, "color": (*_RED, 1.0)}
    return [
        Rows(1, shared | outline),
        Rows(len(centres), shared | blind | {"pose.position": centres, "scale": sizes}),
        Rows(int(bool(warning)), shared | text | {"text": warning}),
    ]
