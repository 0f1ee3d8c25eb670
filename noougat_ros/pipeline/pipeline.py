"""One sensor's pipeline: frames in; the planner's boxes first, then the rest. Times are nanoseconds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.camera_feed import CameraFeed
from noougat_ros.pipeline.detection_adapter import DetectionAdapter
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.pairing import ImagePairing
from noougat_ros.pipeline.poses import LastPoses
from noougat_ros.pipeline.scheduler import Scheduler
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import Result, Sink
from noougat_ros.pipeline.windows import Defer, Windows
from noougat_ros.tracker import Tracker
from noougat_ros.tracking.settings import MAX_LATENCY
from noougat_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from noougat_ros.vision.image_features import ImageFeatures, ImageProcessor

_TRACKER_FAULTS = {
    "late_frames": "A message was dropped because a newer one had been tracked. Are two {sensor}s on one topic?",
    "repeated_frames": "A message was dropped because it had the stamp of the one before. Is the camera frozen?",
    "restarts": "The stamps stepped back by over a second, so tracking starts afresh",
    "contradicted_poses": "The boxes do not show a sudden turn of the camera's poses, so it was left out. "
    "If this recurs, check pose_offset, and that the camera's frame in TF is the optical one",
}


class Sensor(NamedTuple):
    """What sets a pipeline's pace, in the words of its warnings."""

    name: str = "detector"
    messages: str = "detections"


class Pipeline:
    """Add `sinks`, give it frames as they arrive, and call `tick` whenever the clock reaches `scheduler.due`.

    It is ready when made: every kernel that it uses has been compiled. It is not thread-safe.

    Attributes:
        clock: Now, or 0 while there is no clock yet.
        frame: The newest one that was tracked.
        tracks: The online tracker's objects at that frame.
        poses: What the detector last measured of each of them.
        camera: Give it what the camera says of itself.
        health: Counts of drops, rejections and warnings by cause.
        publishers: The names of the nodes that publish its input, where the source knows them.
        unable: Why the source cannot read its input, while that is so.
    """

    def __init__(
        self,
        settings: PipelineSettings,
        clock: Callable[[], int],
        warn: Warn,
        *,
        defer: Defer | None = None,
        online: bool = True,
    ) -> None:
        """`defer` takes window work off the caller's thread. Unless `online`, windows are all that is tracked."""
        self.settings, self.clock, self.sensor, self.unable = settings, clock, Sensor(), ""
        self.tracker, self.scheduler = Tracker(**settings.tracker.values()), Scheduler(settings.planner, clock)
        self.health = Health(warn, self.scheduler.time)
        self.publishers: tuple[str, ...] = ()
        self.sinks: list[Sink] = []
        self.adapter, self.pairing = DetectionAdapter(self.health), ImagePairing(self.health)
        self._track = self.tracker.step if online or settings.windows.window == 1 else self.tracker.skip
        self._windows = Windows(settings, self.sinks, self.health, defer) if settings.windows.window > 1 else None
        self.frame: SensorFrame
        self.tracks: Tracks
        self._processor: ImageProcessor | None = None
        self.camera, self._counts = CameraFeed(settings, self.tracker, self.health), self.tracker.counts
        if settings.use_images:
            self.tracker.visual_cues()
        decode_detections(encode_detections(0, "", np.ones((1, 4)), np.ones(1), [""]))
        self.reset()

    def arrived(self, frame: SensorFrame, waited: int = 0) -> SensorFrame:
        """With what is known of the camera, and a receive time of `waited` ago."""
        received, camera = self.scheduler.time() - waited, self.camera
        return frame._replace(received=received, image_size=camera.image_size, camera_frame=camera.own_frame)

    def receive(
        self, message: bytes, waited: int = 0, decode: Callable[[bytes], SensorFrame] = decode_detections
    ) -> None:
        """Track a detector's message. A bad one is counted and changes nothing."""
        try:
            frame = self.arrived(decode(message), waited)
            frame = self.adapter.adapt(frame, self.settings.detections, publishers=self.publishers)
        except ValueError as error:
            self.adapter.refuse(error)
        else:
            self.track(frame)

    def track(self, frame: SensorFrame) -> None:
        """Track a frame that is in image pixels and has its capture time."""
        try:
            tracks = self._track(frame)
        except ValueError as error:
            self.adapter.refuse(error)
            return
        counts, before = self.tracker.counts, self._counts
        if counts.frames > before.frames:  # not late or repeated
            self.adapter.review_invalid(frame, counts.invalid_boxes - before.invalid_boxes)
            previous, self.frame, self.tracks = self.frame.stamp, frame, self.tracks if tracks is None else tracks
            if tracks is not None:
                self.poses.update(frame, tracks)
            self._publish_frame(previous)
            if motion := self.camera.motion:
                unknown = self.camera.why_no_pose(frame.stamp / SECOND)
                motion.review(frame.stamp, unknown, tracks, bool(self.tracker.followed))
            if self.settings.use_images:
                self.pairing.frame(frame.stamp, counts.frames_without_image == before.frames_without_image)
        self._counts = counts
        for cause, text in _TRACKER_FAULTS.items():
            if new := getattr(counts, cause) - getattr(before, cause):
                self.health.note(cause, text.format(sensor=self.sensor.name), new)

    def foreground(self, stamp: float) -> Array:
        """Rough boxes at a time in seconds, for the work on images. Any thread may ask."""
        tracks = self.tracks
        return tracks.boxes + min(max(stamp - tracks.stamp, 0.0), MAX_LATENCY) * tracks.velocities

    def process(self, image: CameraImage, foreground: Callable[[float], Array]) -> "ImageFeatures | None":
        """Do the slow work on an image here and now. A bad one is counted."""
        from noougat_ros.pipeline.images import ForegroundBoxes, ImageProcessor, features_of  # OpenCV is slow to import

        self._processor = self._processor or ImageProcessor(self.settings.tracker)
        boxes = ForegroundBoxes(foreground(self._processor.stamp), self.camera.image_size)
        return features_of(image, self._processor, boxes, self.health.note)

    def observe(self, features: "ImageFeatures") -> None:
        """Take in a processed image. Any output that it brings is left to `tick`."""
        self.tracker.visual_cues().history.add(features)
        self.pairing.image(round(features.stamp * SECOND))
        self.scheduler.image()
        if self.settings.detections.box_space != "image" and not all(self.camera.image_size):
            self.camera.describe(features.thumbnail.size)

    def result(self, now: int) -> Result:
        """The newest frame's objects, with the status that holds `now`."""
        status, cause = self.scheduler.status(now), self.unable or self.health.faults(self.scheduler.timeout)
        if cause:
            status = status if status in (Status.WAITING, Status.STALE) else Status.BLIND
        elif status is Status.HORIZON_CAPPED:
            cause = self.scheduler.explain_cap(now, self.sensor.messages)
        elif status is Status.STALE:
            cause = f"The {self.sensor.name} is silent"
        elif status is Status.WAITING:
            cause = f"Waiting for {self.sensor.messages}"
        return Result(self.frame, status, self.tracks, self.tracks.ids, cause)

    def tick(self) -> None:
        """Publish what is due without new input: coasting objects, the status, forecasts by rate or by image."""
        now = self.clock()
        forecast, heartbeat = self.scheduler.tick(now, self.pairing.deserves_output)
        result = self.result(now)
        if forecast:
            for sink in self.sinks:
                sink.forecast(result, now)
        if heartbeat and self._windows and result.status is not Status.WAITING:
            self._windows.silence(result)
        elif heartbeat:
            for sink in self.sinks:
                sink.silence(result)

    def configure(self, settings: PipelineSettings) -> None:
        """Go on with settings in which only live ones differ."""
        self.settings = self.camera.settings = settings
        self.scheduler.configure(settings.planner)
        self.tracker.configure(**settings.tracker.values() | {"image_size": self.camera.image_size})
        if self._windows:
            self._windows.configure(settings.tracker)

    def flush(self) -> None:
        """Publish the frames that still wait for their window. Call it at the end of the input."""
        if self._windows:
            self._windows.flush()

    def reset(self) -> None:
        """Forget every object. Ids are not reused."""
        self.tracker.reset()
        if self._windows:
            self._windows.reset()
        self.pairing.reset()
        self.adapter.reset()
        self.health.forget_faults()
        self.poses = LastPoses()
        self.scheduler.reset()
        self.frame, self.tracks = SensorFrame(0, stamped=False), self.tracker.forecast(0.0)

    def _with_turn(self, result: Result, before: int) -> Result:
        """The window tracker takes no poses, so it is given the camera's turn since the frame `before`."""
        frame = result.frame
        if not self.camera.motion or self.settings.use_images or frame.camera_motion is not None:
            return result
        turn = self.tracker.turn_between(before / SECOND, frame.stamp / SECOND)
        return result._replace(frame=frame._replace(camera_motion=turn))

    def _publish_frame(self, before: int) -> None:
        frame, now = self.frame, self.clock()
        forecast = self.scheduler.frame(frame.stamp, frame.received, now)
        result = self.result(now)
        for sink in self.sinks if forecast else ():
            sink.forecast(result, now)
        for sink in self.sinks:
            sink.tracked(result)
        if self._windows:
            self._windows.frame(self._with_turn(result, before), self.tracker.images)
        else:
            for sink in self.sinks:
                sink.frame(result)
        if result.status is Status.HORIZON_CAPPED:
            self.health.note("capped_forecasts", result.cause)
