"""Tracking with a window: results wait for later frames, and are the better for it."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .hierarchy import WindowLinker
from .intake import Arrival, Frame, Intake
from .networks import Networks
from .reporting import Outlook, Reporter
from .settings import Settings, TrackerSettings, WindowSettings
from .smoothing import Hindsight
from .tracker import Tracker
from .tracks import Array, Counts, Tracks


@dataclasses.dataclass(frozen=True)
class _AllSettings(WindowSettings, TrackerSettings, Settings):
    pass


class _Waiting(NamedTuple):
    stamp: float
    moment: Array
    detections: Array
    dropped: list[None]  # an entry for each frame that was dropped after this one


class WindowTracker:
    """Takes frames one at a time and hands out results a window at a time, one for each frame, in order.

    The keyword arguments are the fields of `WindowSettings` and `TrackerSettings`.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = _AllSettings.of(settings)
        self._online: Tracker | None = None
        if self._settings.window == 1 and self._settings.graph == "bipartite":
            self._online = Tracker(**{name: getattr(self._settings, name) for name in TrackerSettings.specs()})
            return
        self._networks = Networks.load(self._settings.weights)
        self._start()
        self.push(0.0, [[0.0, 0.0, 1.0, 1.0]], [1.0])
        self.flush()
        self._start()

    def _start(self) -> None:
        self._intake = Intake()
        self._reporter = Reporter(self._networks.predict, self._intake.labels)
        self._forget()

    def _forget(self) -> None:
        self._reporter.reset()
        self._linker = WindowLinker(self._networks.judge, self._settings.max_age)
        self._unlinked: list[_Waiting] = []
        self._linked: list[_Waiting] = []
        self._outlook: Outlook | None = None

    @property
    def counts(self) -> Counts:
        return (self._online or self._intake).counts

    def configure(self, **settings: Any) -> None:
        """Change the settings that `Tracker.configure` can."""
        self._settings = self._settings.changed(settings)
        if self._online:
            self._online.configure(**{name: getattr(self._settings, name) for name in TrackerSettings.specs()})
        else:
            self._linker.max_age = self._settings.max_age

    def reset(self) -> None:
        """Forget all tracks, and the frames that are waiting. Ids are not given out again."""
        if self._online:
            self._online.reset()
        else:
            self._intake.reset()
            self._forget()

    def push(
        self, stamp: float, boxes: Any, scores: Any, classes: Any = None, *, camera_motion: Any = None
    ) -> list[Tracks]:
        """Take in a frame, as `Tracker.update` does, and return the results that have become final."""
        if self._online:
            return [self._online.update(stamp, boxes, scores, classes, camera_motion=camera_motion)]
        intake = self._intake
        arrival = intake.admit(Frame(stamp, boxes, scores, classes, camera_motion), self._settings.image_size)
        if arrival is Arrival.DROPPED:
            if waiting := self._unlinked or self._linked:
                waiting[-1].dropped.append(None)
                return []
            return [self._outlook.remembered()] if self._outlook else []
        results = []
        if arrival in (Arrival.RESTART, Arrival.RETURN):
            results = self.flush()
            self._forget()
        self._unlinked.append(_Waiting(intake.stamp, intake.moment, intake.detections, []))
        if len(self._unlinked) >= self._settings.window:
            results += self._advance(self._settings.max_age if self._settings.graph == "full" else 0.0)
        return results

    def flush(self) -> list[Tracks]:
        """The results for all frames still waiting. Tracking can go on afterwards."""
        return [] if self._online or not (self._unlinked or self._linked) else self._advance(0.0)

    def _advance(self, hold: float) -> list[Tracks]:
        """Link the waiting frames, and release those that are at least `hold` seconds old.

        A track can be given a past for as long as its first frame is held, which is all that makes a graph full.
        """
        if self._unlinked:
            self._linker.add([one.moment for one in self._unlinked], [one.detections for one in self._unlinked])
            self._linked += self._unlinked
            self._unlinked = []
        count = sum(one.stamp <= self._linked[-1].stamp - hold for one in self._linked)
        released, self._linked = self._linked[:count], self._linked[count:]
        if not released:
            return []
        results = self._replay(released)
        self._linker.close(sum(len(one.detections) for one in released), released[-1].stamp)
        labels = self._intake.labels
        if labels.overgrown:
            labels.keep([self._reporter.tails["label"], self._linker.detections["label"]])
        return results

    def _replay(self, frames: list[_Waiting]) -> list[Tracks]:
        reporter, settings = self._reporter, self._settings
        hindsight = Hindsight(self._linker, self._networks.predict, settings)
        results = []
        for frame in frames:
            reporter.age(frame.moment, settings)
            slots, real = hindsight.assign(reporter, frame.detections)
            reporter.extend(frame.moment, frame.detections, slots, real, settings)
            self._outlook = hindsight.report(reporter, frame.stamp, frame.moment)
            results += [self._outlook.at(frame.stamp), *(self._outlook.remembered() for _ in frame.dropped)]
        return results


def track_sequence(frames: Iterable[Any], window: int = 256, **settings: Any) -> Iterator[Tracks]:
    """Yield a result for each frame, tracking `window` frames together. The settings are `WindowTracker`'s.

    A frame is a `Frame`, a tuple of its fields, or any record that has them as attributes.
    """
    return _results(WindowTracker(window=window, **settings), frames)


def _results(tracker: WindowTracker, frames: Iterable[Any]) -> Iterator[Tracks]:
    for item in frames:
        try:
            named = hasattr(item, "stamp")
            frame = Frame(**{k: getattr(item, k) for k in Frame._fields if hasattr(item, k)}) if named else Frame(*item)
        except TypeError as error:
            raise ValueError(f"Each frame must be (stamp, boxes, scores, classes) or a Frame: {error}") from error
        yield from tracker.push(*frame[:4], camera_motion=frame.camera_motion)
    yield from tracker.flush()
