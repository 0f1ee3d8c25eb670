"""Better tracks for consumers that can wait: a second tracker that sees a window at a time."""

import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import Result, Sink
from noougat_ros.tracker import WindowTracker
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from noougat_ros.vision.cues import VisualCues
    from noougat_ros.vision.image_features import ImageFeatures

Defer = Callable[[Callable[[], object]], object]
"""Runs jobs one at a time, in order, away from the caller's thread."""

_SPARE_JOBS = 256
_IMAGE_BACKLOG = 64  # frames from which images are dropped, being large
_PAUSE = 0.004  # seconds between a window's messages, so that a subscriber's short queue does not overflow


class Windows:
    """With `defer`, the input is live: the methods return at once, and a long silence ends a window early."""

    def __init__(self, settings: PipelineSettings, sinks: list[Sink], health: Health, defer: Defer | None) -> None:
        self._tracker = WindowTracker(**settings.tracker.values(), **settings.windows.values())
        self._sinks, self._health, self._defer, self._window = sinks, health, defer, settings.windows.window
        self._jobs: deque[Callable[[], object]] = deque()
        self._waiting: deque[Result] = deque()
        self._last: Result | None = None
        self._last_image: ImageFeatures | None = None

    def frame(self, online: Result, cues: "VisualCues | None") -> None:
        """Follow the online tracker, with its frame and the images that it has been given."""
        if len(self._jobs) > 2 * self._window + _SPARE_JOBS:
            self._health.note("window_drops", "Window tracking cannot keep up, so `tracks` skips frames. Lower window")
            return
        images = cues.history.after(self._last_image) if cues else []
        self._last_image = images[-1] if images else self._last_image
        if images and len(self._jobs) > _IMAGE_BACKLOG:
            self._health.note("window_image_drops", "Window tracking is behind, so it skips images", len(images))
            images = []
        self._run(lambda: self._push(online, images))

    def silence(self, online: Result) -> None:
        if self._defer and online.status is Status.STALE and not self._jobs:
            self._run(lambda: self._repeat(online))

    def flush(self) -> None:
        self._run(lambda: self._publish(self._tracker.flush()))

    def reset(self) -> None:
        self.flush()
        self._run(self._tracker.reset)

    def configure(self, settings: TrackerSettings) -> None:
        self._run(lambda: self._tracker.configure(**settings.values()))

    def _run(self, job: Callable[[], object]) -> None:
        if self._defer is None:
            job()
        else:
            self._jobs.append(job)
            self._defer(lambda: self._jobs.popleft()())

    def _push(self, online: Result, images: list["ImageFeatures"]) -> None:
        for features in images:
            self._tracker.visual_cues().history.add(features)
        self._waiting.append(online)
        self._publish(self._tracker.step(online.frame._replace(embeddings=None)))

    def _repeat(self, online: Result) -> None:
        self._publish(self._tracker.flush())
        if self._last:
            for sink in self._sinks:
                sink.silence(self._last._replace(status=online.status, cause=online.cause))

    def _publish(self, window: list[Tracks]) -> None:
        for tracks in window:
            online = self._waiting.popleft()
            ids = np.zeros(len(online.frame.boxes) + 1, np.int64)  # by detection, then a 0 for the index -1
            ids[online.tracks.detection_index] = online.tracks.ids
            ids[-1] = 0
            self._last = online._replace(tracks=tracks, forecast_ids=ids[tracks.detection_index])
            for sink in self._sinks:
                sink.frame(self._last)
            if self._defer and len(self._jobs) < self._window:
                time.sleep(_PAUSE)
