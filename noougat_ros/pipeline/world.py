"""Several sensors' pipeline: TF, calibrations and detections in; objects in metres out. Times are nanoseconds."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.frames import SensorFrame
from noougat_ros.core.transforms import TransformBuffer, TransformError
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.motion import decode_transforms
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline import depth_pairing
from noougat_ros.pipeline.collisions import seen_from, times_to_collision
from noougat_ros.pipeline.footprint import read_footprint
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.odometry import Odometry
from noougat_ros.pipeline.placing import upright_boxes
from noougat_ros.pipeline.scheduler import Scheduler
from noougat_ros.pipeline.world_sensor import Uncalibrated, WorldSensor
from noougat_ros.pipeline.world_settings import WorldPipelineSettings
from noougat_ros.pipeline.world_sinks import WorldForecast, WorldResult, WorldSink
from noougat_ros.pipeline.world_status import combined_status
from noougat_ros.world.objects import Objects
from noougat_ros.world.settings import MAX_WORLD_HORIZON
from noougat_ros.world.tracker import MissingPose, WorldTracker

_MOST_WAITING = 256  # messages of one sensor, while a simulated clock stands still
_IN_3D = " (3D)"  # ends the tracker's name for a 3D detector: a camera's first, empty messages may pass for one's
_TRACKER_NOTES = {
    "late_frames": "A message was dropped because a newer one had been tracked. Are two detectors on one topic?",
    "repeated_frames": "A message was dropped because it had the stamp of the one before. Is the sensor frozen?",
    "stray_frames": "A message was dropped because its stamp was far from the other sensors'",
    "restarts": "The stamps stepped back by over a second, so tracking starts afresh",
}


class WorldScheduler(Scheduler):
    """`deadline` is when a waiting message must be looked at again, or 0."""

    deadline = 0

    @property
    def due(self) -> int:
        return min(super().due, self.deadline) if self.deadline else super().due


class WorldPipeline:
    """Add `sinks`, give it messages as they arrive, and call `tick` whenever the clock reaches `scheduler.due`.

    It is ready when made: every kernel that it uses has been compiled. It is not thread-safe.

    Attributes:
        clock: Now, or 0 while there is no clock yet.
        buffer: The transforms. Whoever adds to it calls `moved` then.
        health: Counts of what is no one sensor's fault. Each of `sensors` has its own.
    """

    def __init__(self, settings: WorldPipelineSettings, clock: Callable[[], int], warn: Warn) -> None:
        self.settings, self.clock, self.scheduler = settings, clock, WorldScheduler(settings.planner, clock)
        self.health, self.buffer = Health(warn, self.scheduler.time), TransformBuffer()
        self.tracker = WorldTracker(**settings.tracker.values())
        self.odometry = Odometry(self.buffer, self.tracker, settings.world_frame, settings.base_frame, clock)
        self.sensors = {name: WorldSensor(name, settings, clock, warn) for name in settings.names}
        self.sinks: list[WorldSink] = []
        self._gathering = False
        self._owed: bool | None = None  # whether a tracked message that the sinks have not had brings a forecast
        self.reset()
        decode_detections(encode_detections(0, "", np.ones((1, 4)), np.ones(1), [""]))
        nothing = seen_from(np.zeros((1, 4, 4)), np.zeros((0, 1, 3)), np.zeros((0, 1)))
        times_to_collision(nothing, np.zeros((0, 3)), np.zeros(1), np.zeros((3, 2)), 0.0)

    def transforms(self, message: bytes, *, static: bool = False) -> None:
        """Take in a TFMessage. A bad one is counted."""
        try:
            faults = self.odometry.store(decode_transforms(message), static)
        except ValueError as error:
            faults = [f"A message of transforms was refused: {error}"]
        for fault in faults:
            self.health.note("refused_transforms", fault)
        self.moved()

    def moved(self) -> None:
        self.odometry.follow()
        self._release()

    def camera_info(self, name: str, message: Any) -> None:
        """`message` has the fields of a sensor_msgs/CameraInfo."""
        self.sensors[name].calibrate(message)
        self._release()

    def depth(self, name: str, message: bytes) -> None:
        """Take in a sensor_msgs/Image of depths."""
        self.sensors[name].take_depth(message)
        self._release()

    def receive(
        self, name: str, message: bytes, waited: int = 0, decode: Callable[[bytes], SensorFrame] = decode_detections
    ) -> None:
        """Track a detector's message, now or when what it needs has come. A bad one is counted and changes nothing."""
        self.sensors[name].take(message, waited, decode)
        self._release()

    @contextmanager
    def together(self) -> Iterator[None]:
        """The sinks get only the last message that is tracked in this block, at its end. It is for a backlog."""
        self._gathering = True
        try:
            yield
        finally:
            self._gathering = False
        if self._owed is not None:
            self._publish()

    def tick(self) -> None:
        """Publish what is due without new input, and give up on messages that have waited too long."""
        self._release()
        now = self.clock()
        if self.scheduler.tick(now, lambda _since: False)[0]:
            result = self.result(now)
            for sink in self.sinks:
                sink.forecast(result, now)

    def flush(self) -> None:
        """Track or drop the messages that still wait. Call it at the end of the input."""
        self._release(patient=False)

    def result(self, now: int) -> WorldResult:
        distrusted = {name.removesuffix(_IN_3D): why for name, why in self.tracker.distrusted.items()}
        reports = [sensor.report(now, distrusted.get(name, "")) for name, sensor in self.sensors.items()]
        status, cause = combined_status(reports)
        if status is Status.OK and not self.odometry.is_known(now):
            status, cause = Status.BLIND, "TF no longer gives the robot's pose"
        objects = self.objects
        if self.scheduler.overdue and all(now >= sensor.scheduler.due for sensor in self.sensors.values()):
            objects = dataclasses.replace(objects, coasting=np.ones(len(objects), bool))
        return WorldResult(self._stamp, status, cause, objects, reports, self._sensor, self._frame, self._pose)

    def predict(self, now: int) -> WorldForecast:
        """For the objects of `result`."""
        obstacles = self.settings.obstacles
        start = self.scheduler.target(now) if self._sensor else now + round(self.settings.planner.lead * SECOND)
        reach = obstacles.path_duration
        if self._sensor:
            reach = min(reach, MAX_WORLD_HORIZON - (start - self._stamp) / SECOND)
        steps, step = np.arange(int(reach / obstacles.path_step + 1e-6) + 1), round(obstacles.path_step * SECOND)
        stamps, times = (start + step * steps).tolist(), steps * obstacles.path_step
        paths = self.tracker.paths([stamp / SECOND for stamp in stamps])
        if not self.odometry.is_known(now):
            return WorldForecast(stamps, paths, None, np.zeros(3), np.zeros(len(self.objects)))
        poses, velocity = self.odometry.predict(start, times)
        seen, footprint = seen_from(poses, paths.positions, paths.headings), read_footprint(obstacles.footprint)
        collisions = times_to_collision(seen, self.objects.sizes.copy(), times, footprint, obstacles.clearance)
        return WorldForecast(stamps, paths, poses, velocity, collisions)

    def configure(self, settings: WorldPipelineSettings) -> None:
        """Go on with settings in which only live ones differ."""
        self.settings = settings
        self.scheduler.configure(settings.planner)
        self.tracker.configure(**settings.tracker.values())
        for sensor in self.sensors.values():
            sensor.configure(settings)

    def reset(self) -> None:
        """Forget every object. Ids are not reused; calibrations and transforms stay."""
        self.tracker.reset()
        self.odometry.reset()
        self.scheduler.reset()
        for sensor in self.sensors.values():
            sensor.reset()
        self.objects: Objects = self.tracker.forecast(0.0)
        self._pose: Array | None = None
        self._stamp, self._sensor, self._frame, self.scheduler.deadline = 0, "", SensorFrame(0, stamped=False), 0

    def _release(self, *, patient: bool = True) -> None:
        """Track the messages that can be, in the order of their stamps."""
        sensors, deadlines = [sensor for sensor in self.sensors.values() if sensor.waiting], []
        while sensors:
            sensor = min(sensors, key=lambda one: one.waiting[0].stamp)
            if deadline := self._attempt(sensor, patient and len(sensor.waiting) <= _MOST_WAITING):
                deadlines.append(deadline)
            if deadline or not sensor.waiting:
                sensors.remove(sensor)
        self.scheduler.deadline = min(deadlines, default=0)

    def _attempt(self, sensor: WorldSensor, patient: bool) -> int:
        """Track or drop a sensor's oldest message, or return the time until which it may wait."""
        frame, now = sensor.waiting[0], self.scheduler.time()

        def deadline(patience: int) -> int:
            return frame.received + patience if patient and 0 <= now - frame.received < patience else 0

        if sensor.depths.is_coming(frame.stamp) and (until := deadline(depth_pairing.WAIT)):
            return until
        try:
            tracked = self._track(sensor, frame)
        except (TransformError, MissingPose, Uncalibrated) as error:
            if until := deadline(round(self.settings.transform_timeout * SECOND)):
                return until
            if isinstance(error, Uncalibrated):
                sensor.health.fault("uncalibrated_frames", str(error))
            else:
                sensor.health.fault(
                    "frames_without_transform", f"A message was dropped for want of a transform: {error}"
                )
            tracked = False
        except ValueError as error:
            sensor.adapter.refuse(error)
            tracked = False
        sensor.waiting.popleft()
        if tracked:
            self._tracked(sensor, frame)
        return 0

    def _track(self, sensor: WorldSensor, frame: SensorFrame) -> bool:
        """Whether the tracker took the frame. What it lacks is raised before anything has changed."""
        tracker, base_frame = self.tracker, self.settings.base_frame
        stamp, before = frame.stamp / SECOND, tracker.counts
        if frame.space == "ground":
            boxes = np.zeros((0, 7))
            if len(frame.boxes):
                boxes = upright_boxes(frame, self.buffer.lookup(base_frame, frame.frame_id, frame.stamp))
            pose = self.odometry.pose_at(frame.stamp)
            objects = tracker.update_3d(stamp, boxes, frame.scores, frame.classes, sensor=sensor.name + _IN_3D)
        else:
            if sensor.camera is not (camera := sensor.mounted(frame, self.buffer, base_frame)):
                tracker.set_camera(sensor.name, camera)
            pose, depths = self.odometry.pose_at(frame.stamp), sensor.depths_for(frame, self.buffer)
            objects = tracker.update(stamp, frame.boxes, frame.scores, frame.classes, camera=sensor.name, depths=depths)
        counts = tracker.counts
        for cause, text in _TRACKER_NOTES.items():
            if getattr(counts, cause) > getattr(before, cause):
                sensor.health.note(cause, text)
        if counts.frames == before.frames:
            return False
        sensor.adapter.review_invalid(frame, counts.invalid_boxes - before.invalid_boxes)
        self.objects = objects
        if objects.stamp == stamp:
            self._stamp, self._pose = frame.stamp, pose
        elif objects.stamp != self._stamp / SECOND:  # another sensor's wrong clock has been undone
            self._stamp, self._pose = round(objects.stamp * SECOND), pose
        return True

    def _tracked(self, sensor: WorldSensor, frame: SensorFrame) -> None:
        now, self._sensor, self._frame, sensor.frame = self.clock(), sensor.name, frame, frame
        sensor.tracked += 1
        sensor.health.mended("frames_without_transform")
        sensor.health.mended("uncalibrated_frames")
        sensor.scheduler.frame(frame.stamp, frame.received, now)
        self._owed = self.scheduler.frame(self._stamp, frame.received, now)
        if not self._gathering:
            self._publish()

    def _publish(self) -> None:
        forecast, self._owed = self._owed, None
        result = self.result(now := self.clock())
        for sink in self.sinks if forecast else ():
            sink.forecast(result, now)
        for sink in self.sinks:
            sink.frame(result)
