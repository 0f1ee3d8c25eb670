"""The online tracker's predictions, from where the camera points at their own time."""

import dataclasses
from collections.abc import Callable

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera

from .aiming import TargetEstimate, aimed, turned
from .networks import Networks
from .online import OnlineTracker
from .prediction import Prediction
from .settings import TrackerSettings
from .tracks import Frame, Tracks

# A followed object's own forecast is the better one while it is fresh, and then gives way to the follower's.
FRESH_TIME, HANDOVER_TIME = 0.5, 0.5


class Viewpoint:
    """`caught_up` gives the objects as the newest image up to a stamp shows them, if there is one."""

    def __init__(self, engine: OnlineTracker, caught_up: Callable[[float], Prediction | None]) -> None:
        self._engine, self._caught_up, self._turns = engine, caught_up, engine.validator.turns

    def turned(self, tracks: Tracks) -> Tracks:
        return turned(tracks, self._engine.validator.stamp, self._turns) if self._turns.active else tracks

    def forecast(self, stamp: float) -> Tracks:
        fresher = self._caught_up(stamp)
        if fresher and not self._turns.between(fresher.stamp, fresher.start):
            return fresher.at(stamp)
        ahead = self.turned(self._engine.forecast(stamp))
        if not fresher:
            return ahead
        boxes = ahead.boxes + self._missed(fresher)  # the images' own forecast would extrapolate the camera's motion
        boxes.setflags(write=False)
        return dataclasses.replace(ahead, boxes=boxes)

    def target(self, stamp: float) -> TargetEstimate | None:
        engine, follower, since = self._engine, self._engine.follower, self._engine.validator.stamp
        if follower.id is None:
            return None
        state, *motion = follower.estimate(stamp := max(stamp, since))
        target = TargetEstimate(stamp, follower.id, follower.label, state, follower.last_seen)
        if state == "lost":
            return target
        box, velocity, stddev = np.array(motion)
        trust = 1 - (max(stamp - since - FRESH_TIME, 0.0) + since - follower.last_seen) / HANDOVER_TIME
        if trust > 0 and follower.id in (ids := (ahead := engine.forecast(stamp)).ids.tolist()):
            row, fresher = ids.index(follower.id), self._caught_up(stamp)
            own = (
                ahead.boxes[row] + (self._missed(fresher)[row] if fresher else 0),
                ahead.velocities[row],
                ahead.stddev[row],
            )
            box, velocity, stddev = trust * np.array(own) + (1 - trust) * np.array(motion)
        return aimed(target._replace(box=tuple(box.tolist())), velocity, stddev, since, self._turns)

    def _missed(self, fresher: Prediction) -> Array:
        """(n, 4) how far the newest image shows each object from where it was predicted for that time."""
        misses = fresher.at(fresher.start).boxes - self.turned(self._engine.forecast(fresher.start)).boxes
        return np.tile(misses.reshape(-1, 2, 2).mean(axis=1), 2)


def compile_turning(networks: Networks, frame: Frame) -> None:
    """So that the first pose does not hold up a frame."""
    trial = OnlineTracker(TrackerSettings(), networks)
    turns = trial.validator.turns
    turns.set_camera(camera := Camera(np.eye(3), (64, 64)))
    for stamp in (0.0, 0.1):
        turns.move(stamp, np.eye(4))
        turned(trial.push(frame._replace(stamp=stamp))[0], stamp, turns)
    assert trial.validator.turn
    trial.validator.turn.warps(np.ones((1, 2)))
    trial.validator.turn.rays(np.ones((1, 2)))
    camera.project(camera.rays([1, 1]))
