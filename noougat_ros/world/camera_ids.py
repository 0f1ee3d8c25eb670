"""One camera's own ids, from the same graph, network and rounding as `Tracker`'s, without its forecasts."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.compiling import kernel
from noougat_ros.tracking.alt import link_frame
from noougat_ros.tracking.boxes import STILL, Warp
from noougat_ros.tracking.detections import Described, describe
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.scores import SCALE
from noougat_ros.tracking.screening import LARGEST
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.track_manager import TrackManager

from .kalman import dot
from .observations import from_image
from .state import X, Y, Z

_SETTINGS = TrackerSettings(max_age=1.0)  # the world bridges longer gaps better
_CORNERS = np.array([0, 1, 2, 1, 2, 3, 0, 3])


@kernel
def _links(tracks: Array, detections: Array, rows: int, sureness: Array, real: Array) -> Array:
    """For each detection: its id or 0, how sure its link is, and how real it seems."""
    ids = np.zeros(rows)
    for track in tracks:
        if track.row >= 0:
            ids[track.row] = track.id
    links = np.empty((len(detections), 3))
    for j in range(len(detections)):
        links[j, 0], links[j, 1], links[j, 2] = ids[detections[j].row], sureness[j], real[j]
    return links


@kernel
def _turn(sensors: Array, index: int, pose: Array, mount: Array, matrix: Array) -> Warp:
    """How the camera's turn since its last message has moved the middle of its image."""
    before, turn = sensors[index].rotation, np.zeros((3, 3))
    for i in range(3):
        for k in range(3):
            for axis in range(3):
                turn[i, k] += dot(pose[axis], mount[:, i]) * before[axis, k]
    if turn[Z, Z] < 0.8:
        return 1.0, 0.0, 0.0, 0.0, 1.0, 0.0
    roll, x, y = math.atan2(turn[Y, X], turn[X, X]), matrix[X, Z], matrix[Y, Z]
    cos, sin = math.cos(roll), math.sin(roll)
    right, down = matrix[X, X] * turn[X, Z] / turn[Z, Z], matrix[Y, Y] * turn[Y, Z] / turn[Z, Z]
    return cos, -sin, x + right - cos * x + sin * y, sin, cos, y + down - sin * x - cos * y


class CameraIds:
    def __init__(self, camera: Camera, networks: Networks) -> None:
        self.camera, self._link, self._manager = camera, networks.link, TrackManager()
        self.reset()

    def reset(self) -> None:
        self._stamp, self._scale, self._described = -math.inf, np.zeros(1, SCALE), Described.blank(0)
        self._manager.reset()

    def observe(
        self,
        room: Array,
        sensors: Array,
        index: int,
        stamp: float,
        pose: Array,
        boxes: Array,
        scores: Array,
        labels: Array,
        depths: Array,
    ) -> tuple[int, int]:
        """Fill `room` with observations. Returns their number, and that of the invalid boxes."""
        if stamp <= self._stamp:
            self.reset()
        camera, manager, self._stamp = self.camera, self._manager, stamp
        warp = _turn(sensors, index, pose, camera.mount, camera.matrix)
        self._described = describe(
            self._scale, self._described, stamp, boxes, scores, labels, warp, warp != STILL, camera.size
        )
        scene, detections, valid = self._described
        manager.age(scene, _SETTINGS)
        slots, real, sureness = link_frame(self._link, manager, detections, scene, _SETTINGS.max_age)
        manager.extend(scene, detections, slots, real, _SETTINGS)
        links = _links(manager.tracks, detections, len(boxes), sureness, real)
        corners = camera.rays(boxes.take(_CORNERS, 1).reshape(-1, 2).clip(-LARGEST, LARGEST))
        count = from_image(
            room, sensors, index, pose, camera.mount, camera.size, detections, boxes, corners, depths, links
        )
        return count, len(boxes) - len(valid)
