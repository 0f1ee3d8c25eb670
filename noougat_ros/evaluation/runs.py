"""Running our tracker on an input's detections."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noougat_ros.core import Array, Warn, nanoseconds, no_warning
from noougat_ros.core.frames import SensorFrame
from noougat_ros.evaluation.frames import BoxFrames, FramesBuilder
from noougat_ros.evaluation.series import DetectionSeries, Forecaster, sort_keys
from noougat_ros.formats.boxes import spans
from noougat_ros.formats.existence import counted
from noougat_ros.formats.recordings.motion import MotionMessage
from noougat_ros.pipeline.motion_replay import MotionReplay
from noougat_ros.pipeline.replay import Replay
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import Result, Sink

if TYPE_CHECKING:
    from noougat_ros.evaluation.playback import ImagePlayback


class Run(NamedTuple):
    """`seconds` is the time spent inside the tracker, if it ran here."""

    results: BoxFrames
    forecaster: Forecaster | None = None
    seconds: float | None = None


class Runner(Sink):
    """Replays frames once, and keeps their results and the forecasts for the (frames, moments) in `wanted`."""

    def __init__(
        self, settings: PipelineSettings, wanted: Iterable[tuple[Array, Array]] = (), warn: Warn = no_warning
    ) -> None:
        self._replay = Replay(settings, warn, online=settings.poses.pose_source != "off")
        self.pipeline = self._replay.pipeline
        self._keys = np.unique(np.concatenate([np.empty(0, complex), *(sort_keys(*request) for request in wanted)]))
        self._builder, self._ahead = FramesBuilder(), bytearray()
        self._done, self._seconds = 0, 0.0

    def run(
        self,
        feed: DetectionSeries,
        picked: Iterable[int],
        images: "ImagePlayback | None" = None,
        motion: Callable[[Any], Iterable[MotionMessage]] = lambda source: (),
    ) -> Run:
        """The camera's `motion` is known up to each frame's arrival, and up to each moment that is forecast for."""
        pipeline, self._feed = self.pipeline, feed
        self._motion = MotionReplay(pipeline, motion(pipeline.camera.motion.source)) if pipeline.camera.motion else None
        self._images, start = images, time.perf_counter()
        self._replay.play(self._timed(feed.frames(picked)), self)
        seconds, keys, results = time.perf_counter() - start - self._seconds, self._keys, self._builder.build()
        results = replace(results, names=tuple(feed.boxes.names[int(code)] for code in results.names))
        corners = np.frombuffer(self._ahead, np.float32).reshape(-1, 4)
        offsets = np.append(0, np.cumsum(np.diff(results.starts)[keys.real.astype(int)]))

        def forecaster(frames: Array, moments: Array) -> BoxFrames:
            shown = results.at(frames)
            firsts = offsets[np.searchsorted(keys, sort_keys(frames, moments))]
            return shown.moved(corners.take(spans(firsts, np.diff(shown.starts)[frames >= 0])[1], axis=0))

        return Run(results, forecaster, seconds)

    def _timed(self, frames: Iterator[SensorFrame]) -> Iterator[SensorFrame]:
        """Each after its images. `_seconds` counts all that is not tracking."""
        start = time.perf_counter()
        for frame in frames:
            if self._motion:
                arrivals = self._feed.stamps if self._feed.arrivals is None else self._feed.arrivals
                self._motion.play_until(nanoseconds(arrivals[frame.number]), lambda time: None)
            if self._images:
                self._images.show_for_frame(frame)
            self._seconds += time.perf_counter() - start
            yield frame
            start = time.perf_counter()

    def frame(self, result: Result) -> None:
        start, tracks = time.perf_counter(), result.tracks
        rows = counted(tracks, self.pipeline.settings.min_existence)
        self._builder.add(tracks.ids[rows], tracks.boxes[rows], tracks.classes[rows])
        first, last = self._keys.searchsorted([complex(self._done, -np.inf), complex(self._done, np.inf)])
        for moment in self._keys.imag[first:last].tolist():
            if self._motion:
                self._motion.play_until(nanoseconds(moment), lambda time: None)
            if self._images:
                self._images.show_for_forecast(moment)
            self._ahead += self.pipeline.tracker.forecast(moment).boxes[rows].astype(np.float32).tobytes()
        self._done, self._seconds = self._done + 1, self._seconds + time.perf_counter() - start
