"""Walls against the robot's footprint, which stand for what a failed sensor cannot see."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.encoders.objects import SensorReport
from noougat_ros.pipeline.placing import EVERYWHERE
from noougat_ros.pipeline.world_status import failed_sensors
from noougat_ros.world.objects import Objects, PredictedPaths

LABEL = "blind_zone"
GAP, THICKNESS, HEIGHT = 0.05, 0.5, 2.0
"""Metres. A wall is near enough to lie in any stop zone, and thick enough to mark any costmap."""

_OUTWARDS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # the sides: front, left, back and right
_OVERLAP = math.radians(1)  # that a view must have with a side's quarter of the circle
_PLANNING = 1.0  # seconds of the robot's motion that a wall is thicker by, or a slow planner would find it behind
_VARIANCE = 0.01


class Walls(NamedTuple):
    """A box for each of `sides`, along the axes of the base frame, which is at `pose` at `stamp`."""

    sides: Array
    centres: Array
    sizes: Array
    stamp: int
    pose: Array


def walls_for(sensors: Sequence[SensorReport], footprint: Array, stamp: int, pose: Array, velocity: Array) -> Walls:
    """On each side that a failed sensor looks out over, or on all if none has failed. All four close a ring."""
    views = [(one.view_direction, one.view_width) for one in failed_sensors(sensors)] or [EVERYWHERE]
    sides = np.flatnonzero([any(_looks_over(side, *view) for view in views) for side in range(len(_OUTWARDS))])
    low, high, outwards = footprint.min(axis=0) - GAP, footprint.max(axis=0) + GAP, _OUTWARDS[sides]
    depths = THICKNESS + _PLANNING * np.maximum(outwards @ (velocity @ pose[:3, :2]), 0)[:, None]
    centres, sizes = np.full((len(sides), 3), HEIGHT / 2), np.full((len(sides), 3), HEIGHT)
    centres[:, :2] = (low + high) / 2 + outwards * (high - low + depths) / 2
    sizes[:, :2] = np.where(outwards, depths, high - low + 2 * THICKNESS)
    return Walls(sides, centres, sizes, stamp, pose)


def _looks_over(side: int, direction: float, width: float) -> bool:
    return abs(math.remainder(direction - side * math.pi / 2, math.tau)) <= math.pi / 4 + max(width / 2 - _OVERLAP, 0)


def with_walls(objects: Objects, walls: Walls | None) -> Objects:
    """The objects, and then any walls, which are sure, stand still, and have the ids -1 to -4."""
    if not walls:
        return objects
    sides, centres, sizes, _, pose = walls
    rows = {
        "ids": -1 - sides,
        "classes": np.array(LABEL, object),
        "positions": centres @ pose[:3, :3].T + pose[:3, 3],
        "sizes": sizes,
        "headings": math.atan2(pose[1, 0], pose[0, 0]),
        "covariances": _VARIANCE * np.eye(6),
        "coasting": False,
        **dict.fromkeys(("scores", "existence", "stationary"), 1.0),
        **dict.fromkeys(("velocities", "yaw_rates"), 0.0),
    }
    return dataclasses.replace(
        objects, **{name: _followed_by(getattr(objects, name), added, len(sides)) for name, added in rows.items()}
    )


def paths_with_walls(paths: PredictedPaths, walled: Objects) -> PredictedPaths:
    """With a path that goes nowhere for each further row of `walled`."""
    first = len(paths.positions)
    added = walled.positions[first:, None], 0.0, walled.headings[first:, None], _VARIANCE * np.eye(2)
    count = len(walled) - first
    return PredictedPaths(paths.stamps, *(_followed_by(*pair, count) for pair in zip(paths[1:], added, strict=True)))


def _followed_by(column: Array, added: Any, count: int) -> Any:
    return np.concatenate([column, np.broadcast_to(added, (count, *column.shape[1:]))])
