"""Tracks drawn on a recording's images, as a video with one frame for each image."""

import dataclasses
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from noougat_ros.core import SECOND, Array, no_warning
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.drawing import Painter, canvas_of
from noougat_ros.formats.recordings import Recording
from noougat_ros.formats.video import VideoWriter
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.replay import read_frames
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import Result, Sink
from noougat_ros.tracking.tracks import Tracks

_RATE_SAMPLE = 31
_BLANK_SIDES = (64, 4096)  # pixels
_BLANK_GREY = 48


class VideoSink(Sink):
    """Use it in a `with` block. A recording without images is drawn on a blank one for each tracked frame."""

    def __init__(self, path: Path, recording: Recording, pipeline: Pipeline) -> None:
        settings, self._health, self._tracker = pipeline.settings, pipeline.health, pipeline.tracker
        self._painter = Painter(settings.min_existence)
        self._horizons = [
            ahead for ahead in settings.planner.forecast_horizons if ahead and settings.windows.window == 1
        ]
        self._patience = settings.planner.stale_timeout
        self._pictures = recording.images()
        self._next = next(self._pictures, None)
        self._blank: Array | None = None
        stamps: Iterable[int] = (picture.stamp for picture in recording.images())
        if self._next is None:
            self._blank = _blank(recording, settings)
            stamps = (frame.stamp for frame in read_frames(recording, settings, Health(no_warning)))
        steps = np.diff(list(islice(stamps, _RATE_SAMPLE)))
        self._interval = float(np.median(steps[steps > 0])) if (steps > 0).any() else SECOND / 30
        self._video = VideoWriter(path, SECOND / self._interval)
        self._held: tuple[int, Tracks, Sequence[Tracks]] | None = None
        self._shown = self._matched = 0

    def frame(self, result: Result) -> None:
        """Write the images that come before this frame, and hold its tracks for those that follow."""
        stamp, tracks = result.frame.stamp, result.tracks
        ahead = [self._tracker.forecast(tracks.stamp + horizon) for horizon in self._horizons]
        if self._blank is not None:
            self._video.write(self._painter.draw(self._blank, tracks, ahead))
            return
        if self._held and stamp < self._held[0]:  # a restart: first finish the images of the pass before
            while self._next and self._next.stamp > max(self._shown, stamp + SECOND):
                self._show(self._next)
        while self._next and self._next.stamp < stamp - self._interval / 2:
            self._show(self._next)
        self._held = stamp, tracks, ahead

    def __enter__(self) -> "VideoSink":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: object) -> None:
        if kind:
            self._video.__exit__(kind, error, traceback)
            return
        with self._video:
            while self._next:
                self._show(self._next)
        if self._blank is None and not self._matched:
            self._health.note("bare_videos", "No image's stamp is near a detection's, so the video has no boxes")

    def _show(self, picture: CameraImage) -> None:
        self._shown, self._next = picture.stamp, next(self._pictures, None)
        try:
            image = picture.decode()
        except ValueError as error:
            self._health.note("skipped_images", f"An image was left out of the video: {error}")
            return
        if self._held and abs(age := (picture.stamp - self._held[0]) / SECOND) < self._patience:
            _, tracks, ahead = self._held
            self._matched += 1
            moved = dataclasses.replace(tracks, stamp=tracks.stamp + age, boxes=tracks.boxes + age * tracks.velocities)
            image = self._painter.draw(image, moved, [dataclasses.replace(one, stamp=one.stamp + age) for one in ahead])
        else:
            self._painter.finish(image := canvas_of(image), picture.stamp / SECOND, "no detections for this image")
        self._video.write(image)


def _blank(recording: Recording, settings: PipelineSettings) -> Array:
    """Of the image's size, or else large enough for every box."""
    size = np.zeros(2)
    for frame in read_frames(recording, settings, Health(no_warning)):
        if all(frame.image_size):
            size = np.array(frame.image_size)
            break
        corners = frame.boxes[:, 2:]
        size = np.maximum(size, corners.max(axis=0, initial=0, where=np.isfinite(corners)))
    width, height = np.ceil(size.clip(*_BLANK_SIDES)).astype(int)
    return np.full((height, width, 3), _BLANK_GREY, np.uint8)
