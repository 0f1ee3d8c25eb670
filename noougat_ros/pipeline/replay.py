"""Recordings through the pipeline, with their receive times as the clock. `track`, `eval` and training all run this."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from noougat_ros.core import SECOND, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Recording
from noougat_ros.formats.recordings.motion import MotionMessage
from noougat_ros.pipeline.detection_adapter import DetectionAdapter
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.motion_replay import MotionReplay
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import Sink

LONGEST_SILENCE = 60 * SECOND
"""How much of a gap between messages gets the node's STALE outputs. A clock that is set can jump by years."""

_DECODED_AHEAD = 2


class ReplayClock:
    """A node's clock, set by receive times. While it is ticking, its `pipeline` gets every tick that falls due."""

    pipeline: Any
    now = 1  # 0 would mean that there is no clock
    _ticking = False

    def _start(self, time: int) -> None:
        self.now = max(time, 1)
        self.pipeline.scheduler.reset()

    def _advance(self, time: int) -> None:
        end = min(time, self.now + LONGEST_SILENCE)
        while self._ticking and (due := self.pipeline.scheduler.due) < end:
            self.now = max(due, self.now)
            self.pipeline.tick()
        self.now = max(time, 1)


class Replay(ReplayClock):
    """The node's part, played without ROS: each frame goes to the pipeline at its receive time, and none is dropped."""

    pipeline: Pipeline

    def __init__(self, settings: PipelineSettings, warn: Warn, *, online: bool = True) -> None:
        self.pipeline = Pipeline(settings, lambda: self.now, warn, online=online)

    def play(
        self,
        frames: Iterable[SensorFrame],
        *sinks: Sink,
        images: Iterable[CameraImage] = (),
        motion: Iterable[MotionMessage] = (),
    ) -> None:
        """At equal times an image, and the camera's motion, come before a frame."""
        pipeline, images = self.pipeline, iter(images)
        pipeline.sinks[:], self._ticking = sinks, any(sink.follows_clock for sink in sinks)
        image, moving = next(images, None), MotionReplay(pipeline, motion)
        for index, frame in enumerate(frames):
            if not index:
                self._start(min(frame.received, (image or frame).received))
                pipeline.camera.describe(frame.image_size)
            while image and image.received <= frame.received:
                moving.play_until(image.received, self._advance)
                self._advance(image.received)
                if features := pipeline.process(image, pipeline.foreground):
                    pipeline.observe(features)
                image = next(images, None)
            moving.play_until(frame.received, self._advance)
            self._advance(frame.received)
            pipeline.camera.describe(frame.image_size)
            pipeline.track(frame)
        pipeline.flush()


def read_frames(recording: Recording, settings: PipelineSettings, health: Health) -> Iterator[SensorFrame]:
    """A recording as the tracker sees it: in image pixels, filtered by class, and with capture times.

    The image's size is that of the settings, or else the camera's. If the boxes need one, an image is the last resort.
    """
    adapter, size = DetectionAdapter(health), settings.tracker.image_size
    for frame in recording.frames(health.warn):
        if (
            not (all(size) or all(frame.image_size))
            and settings.detections.box_space != "image"
            and frame.space != "ground"
        ):
            if not (image := next(recording.images(), None)):
                raise InputError(
                    f"{recording.path} does not give the image's size, which box_space needs. Pass --image-size"
                )
            size = image.decode().shape[1::-1]
        try:
            yield adapter.adapt(frame._replace(image_size=size) if all(size) else frame, settings.detections)
        except ValueError as error:
            adapter.refuse(error)


def has_images(recording: Recording, warn: Warn) -> bool:
    if not (count := recording.image_count()):
        warn("There are no images, so --camera has no effect")
    return count > 0


def decoded_ahead(recording: Recording) -> Generator[CameraImage, None, None]:
    """Every image, decoded on another thread while the one before is worked on."""
    with ThreadPoolExecutor(1) as decoder:
        waiting: deque[CameraImage] = deque()
        for image in recording.images():
            waiting.append(image._replace(decode=decoder.submit(image.decode).result))
            if len(waiting) > _DECODED_AHEAD:
                yield waiting.popleft()
        yield from waiting
