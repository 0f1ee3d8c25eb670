"""`WindowTracker` and `track_sequence`, whose results come later and are the better for it."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from noougat_ros.core.frames import SensorFrame
from noougat_ros.core.settings import Settings, group
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Frame, Tracks

from .base import TrackerBase


@dataclasses.dataclass(frozen=True)
class _WindowTrackerSettings(Settings):
    tracker: TrackerSettings = group(TrackerSettings)
    windows: WindowSettings = group(WindowSettings)


class WindowTracker(TrackerBase):
    """Takes frames one at a time and hands out results a window at a time, one for each frame, in order.

    The keyword arguments are the fields of `WindowSettings` and `TrackerSettings`.
    """

    def __init__(self, **settings: Any) -> None:
        chosen = _WindowTrackerSettings.of(settings)
        super().__init__(chosen.tracker, chosen.windows)

    def push(
        self,
        stamp: float,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        embeddings: Any = None,
        camera_motion: Any = None,
    ) -> list[Tracks]:
        """Take in a frame, as `Tracker.update` does, and return the results that have become final."""
        return self._engine.push(self._frame(stamp, boxes, scores, classes, camera_motion, embeddings), self.images)

    def step(self, frame: SensorFrame) -> list[Tracks]:
        """`push`, for the pipeline."""
        return self._engine.push(self._input(frame), self.images)

    def flush(self) -> list[Tracks]:
        """The results for all frames still waiting. Tracking can go on afterwards."""
        return self._engine.flush()


def track_sequence(frames: Iterable[Any], window: int = 256, **settings: Any) -> Iterator[Tracks]:
    """Yield a result for each frame, tracking `window` frames together. The settings are `WindowTracker`'s.

    A frame is a `Frame`, a tuple of its first fields, or a mapping or any other record that has them by name.
    """
    return _results(WindowTracker(window=window, **settings), frames)


def _results(tracker: WindowTracker, frames: Iterable[Any]) -> Iterator[Tracks]:
    for frame in map(_as_frame, frames):
        if frame.image is not None:
            tracker.observe(frame.stamp, frame.image)
        yield from tracker.push(*frame[:4], embeddings=frame.embeddings, camera_motion=frame.camera_motion)
    yield from tracker.flush()


def _as_frame(item: Any) -> Frame:
    try:
        if hasattr(item, "stamp"):
            return Frame(**{name: getattr(item, name) for name in Frame._fields if hasattr(item, name)})
        return Frame(**item) if hasattr(item, "keys") else Frame(*item)
    except TypeError as error:
        raise ValueError(f"Each frame must be (stamp, boxes, scores, classes) or a Frame: {error}") from error
