"""`tracks` and `tracked_detections` for consumers that can wait: a second tracker that sees a window at a time."""

import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import noougat_ros
from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.intake import Sighting
from noougat_ros.pipeline.outputs import Outputs
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Array, Tracks

if TYPE_CHECKING:
    from noougat_ros.vision.glimpses import Glimpse

Defer = Callable[[Callable[[], None]], object]
"""Runs jobs one at a time, in order, away from the caller's thread."""

_SPARE_JOBS = 256
_GLIMPSES = 64  # that wait for a frame; and the backlog of frames from which they are dropped, being large
_PAUSE = 0.004  # seconds between a window's messages, so that a subscriber's short queue does not overflow


class _Waiting(NamedTuple):
    sighting: Sighting
    status: Status
    online_ids: Array  # for each detection, then a 0 for the index -1


class Windowed:
    """With `defer`, the public methods return at once and the work is done later."""

    def __init__(self, settings: PipelineSettings, outputs: Outputs, health: Health, defer: Defer | None) -> None:
        self._tracker = noougat_ros.WindowTracker(**settings.part(TrackerSettings, WindowSettings))
        if settings.use_images:
            self._tracker.prepare_for_images()
        self._glimpses: deque[Glimpse] = deque(maxlen=_GLIMPSES)
        self._outputs, self._health, self._defer = outputs, health, defer
        self._window = settings.window
        self._streams = settings.graph == "bipartite"
        self._jobs: deque[Callable[[], None]] = deque()
        self._waiting: deque[_Waiting] = deque()
        self._last: tuple[Sighting, Tracks, Array] | None = None

    def frame(self, sighting: Sighting, status: Status, online: Tracks) -> None:
        if len(self._jobs) > 2 * self._window + _SPARE_JOBS:
            self._health.note("window_drops", "Window tracking cannot keep up, so `tracks` skips frames. Lower window")
            return
        online_ids = np.zeros(len(sighting.boxes) + 1, np.int64)
        online_ids[online.detection_index] = online.ids
        online_ids[-1] = 0
        glimpses = list(self._glimpses)
        self._glimpses.clear()
        if glimpses and len(self._jobs) > _GLIMPSES:
            self._health.note("window_image_drops", "Window tracking is behind, so it skips images", len(glimpses))
            glimpses = []
        self._run(lambda: self._push(_Waiting(sighting, status, online_ids), glimpses))

    def glimpse(self, glimpse: "Glimpse") -> None:
        self._glimpses.append(glimpse)

    def stale(self) -> None:
        """Finish the open window, since no more may come, and say that the detector is silent."""
        if self._streams and not self._jobs:
            self._run(self._repeat)

    def flush(self) -> None:
        self._run(lambda: self._publish(self._tracker.flush()))

    def reset(self) -> None:
        self.flush()
        self._glimpses.clear()
        self._run(self._tracker.reset)

    def configure(self, values: dict[str, Any]) -> None:
        self._run(lambda: self._tracker.configure(**values))

    def _run(self, job: Callable[[], None]) -> None:
        if self._defer is None:
            job()
        else:
            self._jobs.append(job)
            self._defer(lambda: self._jobs.popleft()())

    def _push(self, frame: _Waiting, glimpses: list["Glimpse"]) -> None:
        for glimpse in glimpses:
            self._tracker.remember(glimpse)
        self._waiting.append(frame)
        seen = frame.sighting
        detections = seen.boxes, seen.scores, seen.classes
        self._publish(self._tracker.push(seen.stamp / SECOND, *detections, camera_motion=seen.camera_motion))

    def _repeat(self) -> None:
        self._publish(self._tracker.flush())
        if self._last:
            sighting, tracks, forecast_ids = self._last
            self._outputs.silence(sighting, Status.STALE, tracks, forecast_ids)

    def _publish(self, window: list[Tracks]) -> None:
        for tracks in window:
            sighting, status, online_ids = self._waiting.popleft()
            self._last = sighting, tracks, online_ids[tracks.detection_index]
            self._outputs.frame(sighting, status, *self._last[1:])
            if self._defer and len(self._jobs) < self._window:
                time.sleep(_PAUSE)
