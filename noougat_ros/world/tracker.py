"""The library's face in metres: `WorldTracker`. Input is checked here, once."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.poses import PoseHistory
from noougat_ros.tracking.foreign import unpacked
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.validation import RESTART, checked_boxes, checked_stamp

from .camera_ids import CameraIds
from .depth import NO_DEPTHS, box_depths
from .engine import Engine
from .network import WorldNetwork
from .objects import Objects, PredictedPaths, WorldCounts
from .observations import from_solids
from .sensors import DISTRUST
from .settings import MAX_SENSORS, MAX_WORLD_HORIZON, WorldSettings
from .state import CAMERA, SOLID
from .timeline import Placement, Timeline

_DROPPED = {Placement.LATE: "late_frames", Placement.REPEATED: "repeated_frames", Placement.STRAY: "stray_frames"}
_ORIGIN = np.eye(4)


class MissingPose(ValueError):
    """The poses that `move` was given do not reach a message's stamp."""


class WorldTracker:
    """One list of objects in a fixed frame, from any number of cameras and 3D detectors.

    `cameras` maps names to `Camera`s. The keyword arguments are the fields of `WorldSettings`. Trackers share no state;
    each is for one thread at a time. Bad input raises ValueError and changes nothing.
    """

    def __init__(self, cameras: Mapping[str, Camera] | None = None, **settings: Any) -> None:
        chosen = WorldSettings.of(settings)
        self._networks, network = Networks.load(chosen.networks.weights), WorldNetwork(chosen.networks.weights)
        self._start(Engine(chosen, network))
        self._warm_up()
        self._start(Engine(chosen, network))
        if not isinstance(cameras, Mapping | None):
            raise ValueError('cameras must map names to cameras, such as {"front": Camera(...)}')
        for name, camera in (cameras or {}).items():
            self.set_camera(name, camera)

    def _start(self, engine: Engine) -> None:
        self.engine, self.poses, self._timeline = engine, PoseHistory(), Timeline()
        self._cameras: dict[str, CameraIds] = {}
        self._indices: dict[str, int] = {}
        self._counts, self._before_leap = dict.fromkeys(WorldCounts.__slots__, 0), engine.snapshot()

    def _warm_up(self) -> None:
        """Compile or load every kernel, so that the first message is as quick as the rest."""
        self.set_camera("camera", Camera([[50, 0, 32], [0, 50, 32], [0, 0, 1]], (64, 64)))
        for stamp in (0.0, 0.1):
            self.move(stamp, _ORIGIN)
            self.update(stamp, [[8, 8, 40, 40]], [1.0], depths=np.ones((8, 8)))
            self.update_3d(stamp, [[5, 0, 1, 1, 1, 2, 0]], [1.0])

    @property
    def settings(self) -> WorldSettings:
        return self.engine.settings

    @property
    def counts(self) -> WorldCounts:
        return WorldCounts(**self._counts)

    @property
    def stamp(self) -> float:
        """The newest of any sensor, or -inf."""
        return self._timeline.now

    @property
    def distrusted(self) -> dict[str, str]:
        """The sensors that are not believed at present, each with the reason."""
        dissenting = zip(self._indices, self.engine.sensors["dissent"].tolist(), strict=True)
        lost = "It has lost the objects that other sensors still see in its view. Is it blocked, or has it moved?"
        return {name: lost for name, dissent in dissenting if dissent > DISTRUST} | {
            name: f"Its stamps are {stamp - self.stamp:+.1f} s from the other sensors'. Is its clock right?"
            for name, stamp in self._timeline.strays.items()
        }

    def configure(self, **settings: Any) -> None:
        """Change live settings from the next message on, keeping the objects."""
        self.engine.configure(self.settings.changed(settings))

    def reset(self) -> None:
        """Forget all objects and poses. Ids are not given out again."""
        self._forget()
        self.poses.clear()
        self._timeline = Timeline()

    def set_camera(self, name: str, camera: Camera) -> None:
        """Add a camera, or give one a new calibration or mount. A camera that turns may be set before each update."""
        if not isinstance(camera, Camera):
            raise ValueError(f"Camera {name!r} must be a noougat_ros.Camera, got {type(camera).__name__}")
        if name in self._cameras:
            self._cameras[name].camera = camera
        else:
            self._check_new(name)
            self._indices[name], self._cameras[name] = self.engine.add_sensor(CAMERA), CameraIds(camera, self._networks)
        self.engine.calibrate(self._indices[name], camera)

    def move(self, stamp: float, pose: Any) -> None:
        """Take in the robot's pose, 4x4 from the base frame to the world, at any rate. Without any, it stands at 0."""
        self.poses.add(checked_stamp(stamp), pose)

    def update(
        self,
        stamp: float,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        camera: str | None = None,
        depths: Any = None,
    ) -> Objects:
        """Take in one camera's detections, and return all objects at the newest stamp of any sensor.

        Args:
            stamp: When the frame was captured, in seconds. It may be older than other sensors' stamps.
            boxes, scores, classes: As for `Tracker.update`. Names such as "car" and "person" bring their usual sizes.
            camera: Its name, if there are several.
            depths: For each box, metres along the optical axis to its near surface, or NaN. Or a depth image of the
                same view at any resolution, in uint16 millimetres or float metres, with 0 or NaN in its holes.
        """
        name = next(iter(self._cameras)) if camera is None and len(self._cameras) == 1 else camera
        if name is None or name not in self._cameras:
            raise ValueError(
                f"Unknown camera {camera!r}. The cameras are: {', '.join(map(repr, self._cameras)) or 'none'}"
            )
        if scores is None:
            boxes, scores, classes, _ = unpacked(boxes, classes)
        stamp, view, engine = checked_stamp(stamp), self._cameras[name], self.engine
        boxes, scores = checked_boxes(boxes, scores)
        labels, pose = engine.classes.encode(classes, len(boxes)), self._pose_at(stamp)
        depths = NO_DEPTHS if depths is None else box_depths(depths, boxes, view.camera.size)
        if self._admits(name, stamp):
            index, room = self._indices[name], engine.room_for(len(boxes))
            count, invalid = view.observe(room, engine.sensors, index, stamp, pose, boxes, scores, labels, depths)
            self._counts["invalid_boxes"] += invalid
            engine.track(index, stamp, pose, count)
        return engine.objects(self.stamp)

    def update_3d(
        self, stamp: float, boxes: Any, scores: Any, classes: Any = None, *, sensor: str = "lidar"
    ) -> Objects:
        """Take in a 3D detector's boxes, and return all objects at the newest stamp of any sensor.

        Args:
            boxes: (n, 7) in the base frame: the centre's x, y and z, length, width, height and yaw.
            scores: (n,) on any scale where more is surer.
            sensor: A name of its own for each detector.
        """
        stamp, engine = checked_stamp(stamp), self.engine
        boxes, scores = checked_boxes(boxes, scores, "x, y, z, length, width, height, yaw")
        if sensor not in self._indices or sensor in self._cameras:
            self._check_new(sensor)
        labels, pose = engine.classes.encode(classes, len(boxes)), self._pose_at(stamp)
        if sensor not in self._indices:
            self._indices[sensor] = engine.add_sensor(SOLID)
        if self._admits(sensor, stamp):
            index, room = self._indices[sensor], engine.room_for(len(boxes))
            count = from_solids(room, engine.sensors, index, pose, boxes, scores, labels)
            self._counts["invalid_boxes"] += len(boxes) - count
            engine.track(index, stamp, pose, count)
        return engine.objects(self.stamp)

    def forecast(self, stamp: float) -> Objects:
        """The objects of the last update, in the same rows, where they will be at `stamp`. This changes nothing.

        The result's own stamp is the time really predicted for: from the newest message's to 5 s after it.
        """
        stamp, now = checked_stamp(stamp), self.stamp
        return self.engine.objects(min(max(stamp, now), now + MAX_WORLD_HORIZON) if math.isfinite(now) else stamp)

    def paths(self, stamps: Any) -> PredictedPaths:
        """`forecast` for several times at once."""
        times, now = np.array([checked_stamp(stamp) for stamp in stamps]), self.stamp
        return self.engine.paths(times.clip(now, now + MAX_WORLD_HORIZON) if math.isfinite(now) else times)

    def _check_new(self, name: str) -> None:
        if name in self._indices:
            raise ValueError(f"{name!r} cannot name both a camera and a 3D detector")
        if len(self._indices) == MAX_SENSORS:
            raise ValueError(f"{name!r} is one sensor over the limit of {MAX_SENSORS}. Does each keep its name?")

    def _pose_at(self, stamp: float) -> Array:
        if not self.poses:
            return _ORIGIN
        pose = self.poses.at(stamp, continuous=True)
        if pose is None:
            reach = f"{self.poses.oldest:.3f} to {self.poses.newest:.3f} s"
            raise MissingPose(f"There is no pose for {stamp:.3f} s; poses reach from {reach}. Call move first")
        return pose

    def _admits(self, name: str, stamp: float) -> bool:
        placement = self._timeline.place(
            name, stamp, abs(self.poses.newest - stamp) < RESTART < abs(self.poses.newest - self.stamp)
        )
        if placement is not Placement.NEXT:
            if placement in _DROPPED:
                self._counts[_DROPPED[placement]] += 1
                return False
            if placement is Placement.RETURN:
                self.engine.restore(self._before_leap)
            else:
                self._before_leap = self.engine.snapshot()
            if placement is Placement.RESTART:
                self._counts["restarts"] += 1
                self._forget()
        self._counts["frames"] += 1
        self.engine.frame = self.poses.correction(self.stamp)
        return True

    def _forget(self) -> None:
        self.engine.reset()
        for view in self._cameras.values():
            view.reset()
