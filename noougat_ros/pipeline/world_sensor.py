"""One of the world pipeline's sensors: its calibration, depth images and waiting messages, and whether it can see."""

from collections import deque
from collections.abc import Callable
from typing import Any

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.camera import Camera
from noougat_ros.core.frames import SensorFrame
from noougat_ros.core.transforms import TransformBuffer
from noougat_ros.formats.depth_images import decode_depth
from noougat_ros.formats.encoders.objects import SensorReport
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline import placing
from noougat_ros.pipeline.depth_pairing import DepthPairing
from noougat_ros.pipeline.detection_adapter import DetectionAdapter
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.scheduler import Scheduler
from noougat_ros.pipeline.world_settings import SensorSettings, WorldPipelineSettings
from noougat_ros.tracking.settings import MAX_LATENCY
from noougat_ros.world.depth import box_depths


class Uncalibrated(ValueError):
    """A camera's boxes cannot be turned into directions."""


class WorldSensor:
    """A camera or a 3D detector; its messages show which. Times are nanoseconds.

    Attributes:
        camera: Its calibration and mount at its newest tracked message, if it is a camera.
        waiting: Its messages that lack a transform, a calibration or a depth image, oldest first.
        frame: The newest one that was tracked.
        received, tracked: Counts of its messages.
        publishers, unable: As a `Pipeline`'s.
    """

    def __init__(self, name: str, settings: WorldPipelineSettings, clock: Callable[[], int], warn: Warn) -> None:
        self.name, self.topics, self.unable = name, settings.topics(name), ""
        self.settings: SensorSettings = settings.sensor(name)
        self.scheduler = Scheduler(self.settings.timing, clock)
        self.health = Health(lambda text: warn(f"{name}: {text}"), self.scheduler.time)
        self.adapter, self.received, self.tracked = DetectionAdapter(self.health), 0, 0
        self.publishers: tuple[str, ...] = ()
        self.waiting: deque[SensorFrame] = deque()
        self.camera: Camera | None = None
        self._calibration: Camera | None = None
        self._uncalibrated = f"No calibration has come on {self.topics.camera_info}"
        self._optical_frame, self._view = "", placing.EVERYWHERE
        self.reset()

    def reset(self) -> None:
        self.scheduler.reset()
        self.adapter.reset()
        self.health.forget_faults()
        self.waiting.clear()
        self.frame, self.depths = SensorFrame(0, stamped=False), DepthPairing()
        self._paired: int | None = None  # when a message last had a depth image

    def configure(self, settings: WorldPipelineSettings) -> None:
        self.settings = settings.sensor(self.name)
        self.scheduler.configure(self.settings.timing)

    def calibrate(self, info: Any) -> None:
        try:
            self._calibration = Camera.from_info(info, rectified=self.settings.rectified)
        except ValueError as error:
            self._calibration, self._uncalibrated = None, f"camera_info cannot be used: {error}"
        self._optical_frame, self.camera = info.header.frame_id.lstrip("/"), None

    def take_depth(self, message: bytes) -> None:
        try:
            self.depths.add(decode_depth(message), self.scheduler.time())
        except ValueError as error:
            self.health.fault("refused_depth_images", f"A depth image was refused: {error}")

    def take(self, message: bytes, waited: int, decode: Callable[[bytes], SensorFrame]) -> None:
        """Put a detector's message among the `waiting`. A bad one is counted."""
        self.received += 1
        size, received = self._calibration.size if self._calibration else (0, 0), self.scheduler.time() - waited
        try:
            frame = decode(message)._replace(received=received, image_size=size, camera_frame=self._optical_frame)
            if frame.space != "ground" and self.settings.detections.box_space != "image" and not self._calibration:
                self.health.fault("uncalibrated_frames", self._uncalibrated)
            else:
                self.waiting.append(self.adapter.adapt(frame, self.settings.detections, publishers=self.publishers))
        except ValueError as error:
            self.adapter.refuse(error)

    def mounted(self, frame: SensorFrame, buffer: TransformBuffer, base_frame: str) -> Camera:
        """The camera as it was when it captured a frame. Raises Uncalibrated or TransformError."""
        if not self._calibration:
            raise Uncalibrated(self._uncalibrated)
        if not (optical_frame := self._optical_frame or frame.frame_id):
            raise Uncalibrated("Neither camera_info nor the detections have a frame_id, so the camera has no place")
        mount = buffer.lookup(base_frame, optical_frame, frame.stamp)
        if mistake := placing.wrong_camera(frame, optical_frame, mount, buffer):
            raise Uncalibrated(mistake)
        if not (self.camera and mount.tobytes() == self.camera.mount.tobytes()):
            self.camera = self._calibration.mounted(mount)
            self._view = placing.view_of(self.camera)
        return self.camera

    def depths_for(self, frame: SensorFrame, buffer: TransformBuffer) -> Array | None:
        """The detector's own readings, or else a depth image. Without either, the camera's boxes are still tracked."""
        optical_frame, now = self._optical_frame or frame.frame_id, self.scheduler.time()
        if (readings := placing.measured_depths(frame, optical_frame, buffer)) is not None:
            return readings
        if self.depths.heard is None and not self.settings.depth_topic:
            return None
        if not (image := self.depths.take(frame.stamp)):
            if self._paired is None or abs(now - self._paired) >= self.scheduler.timeout:
                self.health.fault("frames_without_depth", self._why_no_depth(frame.stamp, now))
            return None
        self._paired = now
        self.health.mended("frames_without_depth")
        try:
            if not placing.is_same_frame(buffer, optical_frame, image.frame_id, frame.stamp):
                raise ValueError(
                    f"it is in the frame {image.frame_id!r}, and the camera's is {optical_frame!r}. "
                    "Use the depth that is registered, or aligned, to the camera"
                )
            assert self.camera
            box_depths(image.depths, frame.boxes[:0], self.camera.size)  # refuses an image of another shape
        except ValueError as error:
            self.health.fault("refused_depth_images", f"A depth image was refused: {error}")
            return None
        return image.depths

    def report(self, now: int, distrusted: str) -> SensorReport:
        status, frame = self.scheduler.status(now), self.frame
        if cause := self.unable or self.health.faults(self.scheduler.timeout) or distrusted:
            status = status if status in (Status.WAITING, Status.STALE) else Status.BLIND
        elif status is Status.HORIZON_CAPPED:
            cause = _clock_hint(frame.stamp, now)
        elif status is Status.STALE:
            cause = f"The detector is silent on {self.topics.detections}"
        elif status is Status.WAITING:
            cause = f"Waiting for detections on {self.topics.detections}"
        view = placing.EVERYWHERE if frame.space == "ground" else self._view
        return SensorReport(self.name, status, cause, frame.stamp, self.settings.optional, *view)

    def _why_no_depth(self, stamp: int, now: int) -> str:
        heard, offset = self.depths.heard, self.depths.offset(stamp)
        if heard is None or offset is None or abs(now - heard) >= self.scheduler.timeout / 2:
            return f"No depth images come on {self.topics.depth}"
        return f"No depth image has the detections' stamp; the nearest is {offset / SECOND:+.2f} s from it"


def _clock_hint(stamp: int, now: int) -> str:
    if not now:
        return "use_sim_time is set but /clock has not come, so nothing is predicted. Play bags with --clock"
    age = (now - stamp) / SECOND
    return (
        f"Detections are {f'{age:.2f} s old' if age > 0 else f'{-age:.2f} s ahead of the clock'}, and must be 0 to "
        f"{MAX_LATENCY:g} s old. For a bag or a simulator set use_sim_time; otherwise check the clocks and stamp_offset"
    )
