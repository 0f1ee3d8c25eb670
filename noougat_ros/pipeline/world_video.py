"""A replay's objects in metres as a video: the view from above, beside a camera's images where there are any."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.core.transforms import TransformError
from noougat_ros.formats.camera_view import draw_objects
from noougat_ros.formats.drawing import side_by_side
from noougat_ros.formats.lettering import Labeller
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.recordings.robot import RobotRecording
from noougat_ros.formats.top_view import TopView
from noougat_ros.formats.video import VideoWriter
from noougat_ros.pipeline.footprint import read_footprint
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_sinks import WorldResult, WorldSink

_RATE_SAMPLE = 31


class WorldVideoSink(WorldSink):
    """Use it in a `with` block. It has a frame for each image, or else for the busiest sensor's messages."""

    def __init__(self, path: Path, recording: RobotRecording, pipeline: WorldPipeline) -> None:
        self._pipeline, self._recording, self._min_existence = pipeline, recording, pipeline.settings.min_existence
        self._sensor = max(recording.sensors, key=lambda one: (one.image is not None, one.detections.messages))
        self._settings = pipeline.settings.sensor(self._sensor.name)
        steps = np.diff([stamp for stamp, _ in islice(self._moments(), _RATE_SAMPLE)])
        self._interval = float(np.median(steps[steps > 0])) if (steps > 0).any() else SECOND / 10
        self._video = VideoWriter(path, SECOND / self._interval)
        self._view, self._labeller = TopView(min_existence=self._min_existence), Labeller()
        self._waiting = self._moments()
        self._next, self._shown = next(self._waiting, None), 0
        self._held: tuple[WorldResult, Any] = pipeline.result(0), None  # with its paths
        self._footprint = read_footprint(pipeline.settings.obstacles.footprint)

    def frame(self, result: WorldResult) -> None:
        """Write the moments before this result, and hold it for those that follow."""
        stamp, wanted = result.stamp, self._pipeline.settings.obstacles
        if stamp < self._held[0].stamp:  # a restart: first finish the pass before
            while self._next and self._next[0] > max(self._shown, stamp + SECOND):
                self._show(*self._next)
        while self._next and self._next[0] < stamp - self._interval / 2:
            self._show(*self._next)
        ahead = np.arange(wanted.path_step, wanted.path_duration + 1e-6, wanted.path_step)
        self._held = result, self._pipeline.tracker.paths(result.objects.stamp + ahead)

    def __enter__(self) -> "WorldVideoSink":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: object) -> None:
        if kind:
            self._video.__exit__(kind, error, traceback)
            return
        with self._video:
            while self._next:
                self._show(*self._next)

    def _moments(self) -> Iterator[tuple[int, CameraImage | None]]:
        if self._sensor.image:
            return ((image.stamp, image) for image in self._recording.images(self._sensor))
        offset = round(self._settings.detections.stamp_offset * SECOND)
        return ((message.received, None) for message in self._recording.delayed(self._sensor.detections, offset))

    def _show(self, stamp: int, picture: CameraImage | None) -> None:
        self._shown, self._next = stamp, next(self._waiting, None)
        try:
            image = picture.decode() if picture else None
        except ValueError as error:
            self._pipeline.health.note("skipped_images", f"An image was left out of the video: {error}")
            return
        result, paths = self._held
        age = (stamp - result.stamp) / SECOND if result.stamp else 0.0
        caption = "" if result.status is Status.OK else f"{result.status.name}: {result.cause}"
        objects, pose = result.objects, self._pose(stamp, result)
        if abs(age) > self._settings.timing.stale_timeout:
            objects, paths, caption = objects[:0], None, f"{Status.STALE.name}: nothing was tracked for {age:.1f} s"
        moved = objects.positions + age * objects.velocities
        objects = dataclasses.replace(objects, stamp=stamp / SECOND, positions=moved)
        top = self._view.draw(objects, pose, paths, caption=caption, footprint=self._footprint)
        if image is not None and (camera := self._pipeline.sensors[self._sensor.name].camera):
            options: dict[str, Any] = {"min_existence": self._min_existence, "labeller": self._labeller}
            image = draw_objects(image, objects, camera, pose, paths, **options)
        self._video.write(top if image is None else side_by_side(image, top))

    def _pose(self, stamp: int, result: WorldResult) -> Any:
        settings = self._pipeline.settings
        with suppress(TransformError):
            return self._pipeline.buffer.lookup(settings.world_frame, settings.base_frame, stamp)
        return result.pose
