"""Walls against the robot's footprint, which stand for what a failed sensor cannot see."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.placing import EVERYWHERE
from noougat_ros.pipeline.world import failed_sensors
from noougat_ros.pipeline.world_sinks import WorldResult
from noougat_ros.world.objects import Objects, PredictedPaths

LABEL = "blind_zone"
GAP, THICKNESS, HEIGHT = 0.05, 0.5, 2.0
"""Metres. A wall is near enough to lie in any stop zone, and thick enough to mark any costmap."""

_OUTWARDS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # the sides: front, left, back and right
_OVERLAP = math.radians(1)  # that a view must have with a side's quarter of the circle
_VARIANCE = 0.01


def blind_sides(result: WorldResult) -> list[int]:
    """The sides that a failed sensor looks out over. There is at least one unless the status is OK."""
    if result.status is Status.OK:
        return []
    views = [(one.view_direction, one.view_width) for one in failed_sensors(result.sensors)] or [EVERYWHERE]
    return [
        side
        for side in range(len(_OUTWARDS))
        if any(
            abs(math.remainder(direction - side * math.pi / 2, math.tau)) <= math.pi / 4 + max(width / 2 - _OVERLAP, 0)
            for direction, width in views
        )
    ]


def walls(footprint: Array, sides: Sequence[int]) -> tuple[Array, Array]:
    """The centre and the size of a box for each side, along the base frame's axes. All four close a ring."""
    low, high, outwards = footprint.min(axis=0) - GAP, footprint.max(axis=0) + GAP, _OUTWARDS[list(sides)]
    centres, sizes = np.full((len(sides), 3), HEIGHT / 2), np.full((len(sides), 3), HEIGHT)
    centres[:, :2] = (low + high) / 2 + outwards * (high - low + THICKNESS) / 2
    sizes[:, :2] = np.where(outwards, THICKNESS, high - low + 2 * THICKNESS)
    return centres, sizes


def with_walls(objects: Objects, sides: Sequence[int], centres: Array, sizes: Array, pose: Array) -> Objects:
    """The objects, and then the walls of a robot at `pose`, which are sure, stand still, and have the ids -1 to -4."""
    rows = {
        "ids": -1 - np.array(sides),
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


def _followed_by(column: Array, added: object, count: int) -> Array:
    return np.concatenate([column, np.broadcast_to(added, (count, *column.shape[1:]))])
