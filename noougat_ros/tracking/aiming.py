"""Predictions, which are for a camera that stands still, as the camera sees them once it has turned."""

import math
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.rigid import NO_TURN

from .onward import RECENT
from .paths import BOX, STDDEV, VELOCITY
from .tracks import Tracks
from .turning import turn_rows
from .turns import CameraTurns, Turn

_STEP = 1e-3  # seconds, over which a bearing's rate is taken


class TargetEstimate(NamedTuple):
    """The followed object at one time. Angles are radians, and NaN without a camera. Once lost, every number is NaN.

    Attributes:
        state: "tracked" if the newest frame shows it, "coasting" while it is only predicted, and then "lost".
        last_seen: The stamp of the newest frame that showed it.
        box: x1, y1, x2, y2 in pixels. It may lie outside the image, and is NaN behind the camera.
        bearing, elevation: From the optical axis to its centre, positive to the left and upwards.
        bearing_rate, elevation_rate: How fast they would change if the camera stopped turning, a second.
    """

    stamp: float
    id: int
    label: Any
    state: str
    last_seen: float
    box: tuple[float, ...] = (math.nan,) * 4
    bearing: float = math.nan
    elevation: float = math.nan
    bearing_rate: float = math.nan
    elevation_rate: float = math.nan
    bearing_stddev: float = math.nan
    elevation_stddev: float = math.nan


def turned(tracks: Tracks, since: float, turns: CameraTurns) -> Tracks:
    """Objects that are in the pixels of the frame at `since`, in those of their own stamp."""
    if not (len(tracks) and (turn := turns.between(since, tracks.stamp))):
        return tracks
    lately = turns.between(since, tracks.stamp - RECENT) or turn
    motion = np.array([tracks.boxes, tracks.velocities, tracks.stddev])
    motion = turn_rows(*turn.packed, lately.rotation, RECENT, turns.doubt(tracks.stamp), motion)
    motion.setflags(write=False)
    rows = tracks.ids, motion[BOX], tracks.scores, tracks.classes, motion[VELOCITY], motion[STDDEV]
    flags = tracks.detection_index, tracks.coasting, tracks.existence
    return Tracks(tracks.stamp, *rows, *flags, tracks.time_to_contact)


def aimed(target: TargetEstimate, velocity: Array, stddev: Array, since: float, turns: CameraTurns) -> TargetEstimate:
    """With its angles, and with its box moved from the pixels of the frame at `since` to those of its own stamp."""
    if not (camera := turns.camera):
        return target
    turn = turns.between(since, target.stamp) or Turn(camera, camera, NO_TURN)
    box = np.reshape(target.box, (2, 2))
    centre, (across, down) = box.mean(axis=0), (stddev[:2] + stddev[2:]) / 2
    steps = np.array([(0, 0), (velocity[:2] + velocity[2:]) / 2 * _STEP, (across, 0), (0, down)])
    x, y, z = turn.rays(centre + steps).T
    angles = np.array([np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z))])
    changes = (angles[:, 1:] - angles[:, :1] + np.pi) % (2 * np.pi) - np.pi
    spreads = np.hypot(np.hypot(changes[:, 1], changes[:, 2]), turns.doubt(target.stamp))
    (warp,) = turn.warps(centre[None])
    moved = warp[:, :2] @ centre + warp[:, 2] + (box - centre) * math.sqrt(np.linalg.det(warp[:, :2]))
    seen = moved.ravel() if z[0] > 0 or camera.model == "equidistant" else np.full(4, np.nan)
    numbers = np.concatenate([angles[:, 0], changes[:, 0] / _STEP, spreads]).tolist()
    return TargetEstimate(*target[:5], tuple(seen.tolist()), *numbers)
