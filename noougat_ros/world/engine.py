"""The world's records, and the order in which the kernels and the network work on them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.compiling import blank
from noougat_ros.tracking.chains import joined

from . import forecast as part
from .classes import ClassTable
from .features import describe
from .forecast import motions
from .ground import FIRST_ROUGHNESS
from .life_cycle import step
from .listing import EXISTENCE, ID, LABEL, SCORE, SIZE, SLOT, STILL, judge, listed
from .network import INPUTS
from .objects import Objects, PredictedPaths
from .settings import WorldSettings
from .state import OBSERVATION, ROWS, SCENE, SENSOR, TRACK

Network = Callable[[Array, Array, Array], tuple[Array, Array]]

FIRST_INTERVAL = 0.5  # seconds, until a sensor's second message


class Snapshot(NamedTuple):
    tracks: Array
    scene: Array
    sensors: Array


class Engine:
    """`frame` leads from the frame that the tracks are kept in, which the pose's jumps do not move, to the world's."""

    def __init__(self, settings: WorldSettings, network: Network) -> None:
        self.settings, self.network, self.classes = settings, network, ClassTable(settings.class_sizes)
        self.sensors, self.scene, self.frame = np.zeros(0, SENSOR), np.zeros(1, SCENE), np.eye(4)
        self._work = np.zeros(1, ROWS)
        self._make_observations(64)
        self.reset()

    def reset(self) -> None:
        """Forget the objects and the time. What has been learned of the sensors and the classes stays."""
        scene, sensors = np.zeros(1, SCENE), joined([self.sensors])
        scene["now"] = scene["base_stamp"] = sensors["stamp"] = -math.inf
        scene["roughness"], sensors["messages"], sensors["dissent"] = FIRST_ROUGHNESS, 0, 0
        self.restore(Snapshot(blank(0, TRACK), scene, sensors))

    def snapshot(self) -> Snapshot:
        return Snapshot(*(joined([records]) for records in (self.tracks[: self.count], self.scene, self.sensors)))

    def restore(self, snapshot: Snapshot) -> None:
        for counter in ("ids", "serials"):
            snapshot.scene[counter] = self.scene[counter]
        self.tracks, self.scene, self.count = snapshot.tracks, snapshot.scene, len(snapshot.tracks)
        self.sensors[: len(snapshot.sensors)] = snapshot.sensors
        self.configure(self.settings)
        self._list()

    def configure(self, settings: WorldSettings) -> None:
        self.settings = settings
        self.scene["coast_time"], self.scene["max_age"] = settings.coast_time, settings.max_age

    def add_sensor(self, modality: int) -> int:
        index, sensor = len(self.sensors), np.zeros(1, SENSOR)
        sensor["index"], sensor["modality"], sensor["stamp"] = index, modality, -math.inf
        sensor["interval"], sensor["noise"] = FIRST_INTERVAL, 1.0
        self.sensors = joined([self.sensors, sensor])
        return index

    def calibrate(self, index: int, camera: Camera) -> None:
        (width, height), sensors = camera.size, self.sensors
        x, y, z = camera.rays(np.array([[0, height / 2], [width, height / 2], [width / 2, 0], [width / 2, height]])).T
        sensors["limits"][index] = *np.arctan2(x, z)[:2], *np.arcsin(y)[2:]
        sensors["pixel"][index] = 1 / camera.matrix[1, 1]

    def room_for(self, count: int) -> Array:
        """Observations to fill in."""
        if count > len(self._observations):
            self._make_observations(2 * count)
        if self.count + count >= len(self.tracks):  # the last stays blank
            self.tracks = joined([self.tracks[: self.count], blank(self.count // 2 + 2 * count + 8, TRACK)])
        return self._observations

    def _make_observations(self, count: int) -> None:
        self._observations = blank(count, OBSERVATION)
        self._records = [blank(count, layout) for layout in INPUTS.values()]
        self._inputs = [records.view(np.float32).reshape(count, -1) for records in self._records]

    def track(self, index: int, stamp: float, pose: Array, count: int) -> None:
        """Take in the first `count` observations."""
        tracks, scene, kinds, settings = self.tracks, self.scene, self.classes.records, self.settings
        ground = (settings.ground == "base", settings.ground_height, self.frame)
        seen = self._observations[:count]
        self.count, touched = step(tracks, scene, self.sensors, kinds, self._work, seen, index, stamp, pose, *ground)
        if touched:
            describe(tracks, scene, kinds, *self._records)
            evidence, situations, cues = self._inputs
            judge(
                tracks,
                scene,
                self.sensors,
                index,
                *self.network(evidence[:touched], situations[:touched], cues[:touched]),
            )
        self._list()
        if self.classes.overgrown:
            self.classes.keep(tracks["label"][: self.count])

    def _list(self) -> None:
        whole, numbers, coasting = listed(self.tracks, self.scene)
        classes = self.classes.labels[whole[LABEL]]
        for array in (whole, numbers, coasting, classes):
            array.setflags(write=False)
        self.slots, self._sizes, self._stationary = whole[SLOT], numbers[:, SIZE:], numbers[:, STILL]
        self._rows = whole[ID], classes, numbers[:, SCORE], numbers[:, EXISTENCE], coasting

    def _motions(self, stamps: Array) -> Array:
        motion = motions(self.tracks, self.classes.records, self.slots, stamps, self.frame)
        motion.setflags(write=False)
        return motion

    def objects(self, stamp: float) -> Objects:
        motion = self._motions(np.array([stamp]))[:, 0]
        return Objects(
            stamp,
            *self._rows,
            motion[:, part.POSITION : part.VELOCITY],
            motion[:, part.VELOCITY : part.HEADING],
            self._sizes,
            motion[:, part.HEADING],
            motion[:, part.COVARIANCE :].reshape(-1, 6, 6),
            motion[:, part.TURN_RATE],
            self._stationary,
        )

    def paths(self, stamps: Array) -> PredictedPaths:
        motion = self._motions(stamps)
        positions, velocities = motion[..., part.POSITION : part.VELOCITY], motion[..., part.VELOCITY : part.HEADING]
        covariances = motion[..., part.COVARIANCE :].reshape(*motion.shape[:2], 6, 6)[..., :2, :2]
        return PredictedPaths(stamps, positions, velocities, motion[..., part.HEADING], covariances)
