"""A tracker's results and forecasts, from running ours or from a recording."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import noougat_ros
from noougat_ros.evaluation.frames import BoxFrames, FramesBuilder, spans
from noougat_ros.evaluation.scoring import seen
from noougat_ros.formats.existence import MIN_EXISTENCE, counted
from noougat_ros.pipeline.briefing import rough_boxes
from noougat_ros.tracking.settings import SLACK, TrackerSettings
from noougat_ros.tracking.tracks import Array

if TYPE_CHECKING:
    from noougat_ros.evaluation.loading.images import Reel

Forecaster = Callable[[Array, Array], BoxFrames]
"""From results' frames, where -1 is none, and a moment in seconds for each, to the boxes shown at those moments."""

Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
"""Wraps items, given a label and their number."""


@dataclass(frozen=True, eq=False)
class Series:
    """Boxes over time.

    Attributes:
        stamps: (frames,) capture times in seconds, rising.
        arrivals: (frames,) when each was received, or None if that is unknown.
    """

    stamps: Array
    arrivals: Array | None
    boxes: BoxFrames

    def corners_at(self, stamp: float) -> Array:
        """The boxes of the newest frame that is no later."""
        return self.boxes.at(np.searchsorted(self.stamps, [stamp + SLACK]) - 1).corners


@dataclass(frozen=True, eq=False)
class Feed(Series):
    """Detections.

    Attributes:
        scores: For each row.
        sizes: The image's size at each frame.
        motions: The camera's motion, for the frames that have one.
        shifts: (frames,) the seconds added to each stamp so that they rise across restarts, or None if there are none.
    """

    scores: Array
    sizes: Sequence[tuple[int, int]]
    motions: Mapping[int, Array]
    shifts: Array | None = None

    def frames(self, picked: Iterable[int], tracker: Any) -> Iterator[Any]:
        """A tracker's input, with classes as their positions in `boxes.names`. It is told the image's size."""
        boxes, before = self.boxes, -1
        for index in picked:
            if before < 0 or self.sizes[index] != self.sizes[before]:
                tracker.configure(image_size=self.sizes[index])
            rows = slice(boxes.starts[index], boxes.starts[index + 1])
            motion = chained(self.motions.get(step) for step in range(before + 1, index + 1)) if self.motions else None
            stamp, before = float(self.stamps[index]), index
            yield noougat_ros.Frame(stamp, boxes.corners[rows], self.scores[rows], boxes.classes[rows], motion)


def no_progress(items: Iterable[Any], label: str, total: int | None) -> Iterable[Any]:
    return items


class Run(NamedTuple):
    """`seconds` is the time spent inside the tracker, if it ran here."""

    results: BoxFrames
    forecaster: Forecaster | None = None
    seconds: float | None = None


class Camera(NamedTuple):
    """`reel` starts a pass over the images for a tracker; `arrivals` are when each frame of the run is tracked."""

    reel: "Callable[[Any], Reel]"
    arrivals: Array


def chained(motions: Iterable[Array | None]) -> Array | None:
    """Camera motions one after another, as one."""
    whole = None
    for motion in motions:
        if motion is not None:
            whole = motion if whole is None else motion @ np.vstack([whole, [0, 0, 1]])
    return whole


def track_online(
    feed: Feed,
    picked: Array,
    wanted: Iterable[tuple[Array, Array]],
    settings: Mapping[str, Any],
    progress: Progress,
    camera: Camera | None = None,
    min_existence: float = MIN_EXISTENCE,
) -> Run:
    """Track the picked frames. The run can forecast for the (frames, moments) in `wanted`, and for no others."""
    keys = np.unique(np.concatenate([np.empty(0, complex), *(_keys(*request) for request in wanted)]))
    first_key, moments = np.searchsorted(keys.real, np.arange(len(picked) + 1)), keys.imag
    tracker = noougat_ros.Tracker(**{name: settings[name] for name in settings.keys() & TrackerSettings.specs()})
    builder, ahead, seconds = FramesBuilder(), bytearray(), 0.0
    reel, tracks = camera and camera.reel(tracker), tracker.forecast(0.0)
    for index, frame in enumerate(progress(feed.frames(picked, tracker), "tracking", len(picked))):
        if camera and reel:
            reel.show_for_frame(frame.stamp, camera.arrivals[index], partial(rough_boxes, tracks))
        start = time.perf_counter()
        tracks = tracker.update(*frame[:4], camera_motion=frame.camera_motion)
        seconds += time.perf_counter() - start
        builder.add(*seen(tracks, min_existence))
        rows = counted(tracks, min_existence)
        if reel:
            reel.review_frame()
        for moment in moments[first_key[index] : first_key[index + 1]].tolist():
            if reel:
                reel.show_for_forecast(moment, partial(rough_boxes, tracks))
            ahead += tracker.forecast(moment).boxes[rows].astype(np.float32).tobytes()
    results, corners = _named(builder.build(), feed), np.frombuffer(ahead, np.float32).reshape(-1, 4)
    offsets = np.append(0, np.cumsum(np.diff(results.starts)[keys.real.astype(int)]))

    def forecaster(frames: Array, moments: Array) -> BoxFrames:
        shown = results.at(frames)
        firsts = offsets[np.searchsorted(keys, _keys(frames, moments))]
        return shown.moved(corners.take(spans(firsts, np.diff(shown.starts)[frames >= 0])[1], axis=0))

    return Run(results, forecaster, seconds)


def track_windows(
    feed: Feed,
    settings: Mapping[str, Any],
    progress: Progress,
    camera: Camera | None = None,
    online: Series | None = None,
    min_existence: float = MIN_EXISTENCE,
) -> Run:
    """Track every frame, in windows of any length. The `online` results tell objects from background in the images."""
    count = len(feed.stamps)
    tracker, builder, seconds = noougat_ros.WindowTracker(**{"window": 1, **settings}), FramesBuilder(), 0.0
    reel = camera and camera.reel(tracker)
    for index, frame in enumerate(progress(feed.frames(range(count), tracker), "tracking in windows", count), 1):
        if camera and reel and online:
            reel.show_for_frame(frame.stamp, camera.arrivals[index - 1], online.corners_at)
        start = time.perf_counter()
        done = tracker.push(*frame[:4], camera_motion=frame.camera_motion) + (tracker.flush() if index == count else [])
        seconds += time.perf_counter() - start
        for tracks in done:
            builder.add(*seen(tracks, min_existence))
    return Run(_named(builder.build(), feed), None, seconds)


def interpolating(results: BoxFrames, counts: Array, times: Array, paths: BoxFrames) -> Forecaster:
    """From recorded forecasts. Each frame of `results` has `counts` frames in `paths`, at rising `times`."""
    ends = np.cumsum(counts)
    knots = _keys(np.repeat(np.arange(len(counts)), counts), times)

    def forecaster(frames: Array, moments: Array) -> BoxFrames:
        shown, first, last = results.at(frames), (ends - counts)[frames], ends[frames] - 1
        following = np.searchsorted(knots, frames + 1j * moments)
        before, after = np.clip(following - 1, first, last), np.clip(following, first, last)
        share = np.clip((moments - times[before]) / np.maximum(times[after] - times[before], 1e-9), 0, 1)
        start, end = (paths.at(np.where(frames < 0, -1, knot)).corners for knot in (before, after))
        return shown.moved(start + share[shown.frame, None] * (end - start))

    return forecaster


def _keys(frames: Array, moments: Array) -> Array:
    """Complex numbers sort by their real part and then by the other, so one array orders frames and then moments."""
    return (frames + 1j * moments)[frames >= 0]


def _named(results: BoxFrames, feed: Feed) -> BoxFrames:
    names = tuple(feed.boxes.names[int(code)] for code in results.names)
    return BoxFrames(results.starts, results.ids, results.corners, results.classes, names)
