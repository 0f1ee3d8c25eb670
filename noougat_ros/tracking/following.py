"""One object that is kept under its id for longer than the others, also out of sight."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array

from .class_codes import ClassCodes
from .settings import SLACK, TrackerSettings
from .track_manager import TrackManager

TO_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])


class FollowedBox(NamedTuple):
    """`state` is tracked, coasting or lost. The arrays are of x1, y1, x2, y2, in pixels and pixels a second."""

    state: str
    box: Array
    velocity: Array
    stddev: Array


class TargetFollower:
    """`id`, `label` and `last_seen` are those of the followed object. The id is None while there is none."""

    def __init__(self, manager: TrackManager, labels: ClassCodes, settings: Callable[[], TrackerSettings]) -> None:
        self._manager, self._labels, self._settings = manager, labels, settings
        self.reset()

    def reset(self) -> None:
        self.id: int | None = None
        self.label: Any = None
        self.last_seen = self._stamp = -math.inf
        self._box = self._velocity = np.zeros(4)

    def follow(self, track_id: int | None) -> None:
        if track_id is None:
            self.id = None
        elif track_id != self.id:
            if not track_id or track_id not in self._manager.tracks["id"].tolist():
                raise ValueError(f"There is no track with id {track_id!r} to follow")
            self.id = int(track_id)
            self._read()

    def update(self, stamp: float, scene: Array) -> None:
        self._stamp, self._clock = stamp, float(scene["stamp"][0])
        if self.id:
            self._read()

    def _read(self) -> None:
        for tail in self._manager.tails[self._manager.tracks["id"] == self.id]:
            self.label = self._labels.decode(np.array([tail["label"]])).tolist()[0]
            self.last_seen = self._stamp - (self._clock - float(tail["last"]["stamp"]))
            self._box, self._velocity = tail["last"]["state"][:4].copy(), tail["slow"]["slope"][:4] * (1, 1, 0, 0)

    def carry(self, warp_at: Callable[[Array], Array]) -> None:
        if self.id:
            warp = warp_at(self._box[None, :2])[0]
            self._box[:2], self._velocity[:2] = warp @ (*self._box[:2], 1), warp[:, :2] @ self._velocity[:2]

    def estimate(self, stamp: float) -> FollowedBox:
        unseen = max(stamp, self._stamp) - self.last_seen
        state = "tracked" if self.last_seen == self._stamp else "coasting"
        state = "lost" if unseen > self._settings().follow_time + SLACK else state
        box, stddev = self._box + unseen * self._velocity, np.tile(self._box[2:], 2) * (0.05 + unseen / 2)
        return FollowedBox(state, box @ TO_CORNERS, self._velocity @ TO_CORNERS, stddev)
