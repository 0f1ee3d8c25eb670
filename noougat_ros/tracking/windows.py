"""Tracking with a window: results wait for later frames, and are the better for it."""

from dataclasses import dataclass

from .hindsight import Hindsight
from .intake import Arrival, Intake
from .linking import WindowLinker
from .networks import Networks
from .reporting import Outlook, Reporter
from .settings import SLACK, TrackerSettings, WindowSettings
from .tracks import Array, Frame, Tracks


@dataclass
class _Waiting:
    stamp: float
    moment: Array
    detections: Array
    dropped: int = 0  # frames that were dropped after this one, and are owed a result each


class OfflineTracker:
    def __init__(self, settings: TrackerSettings, networks: Networks, window: WindowSettings) -> None:
        self.settings, self.networks, self._window = settings, networks, window
        self.intake = Intake()
        self.reporter = Reporter(networks.predict, networks.physical, self.intake.labels)
        self._forget()

    def reset(self) -> None:
        self.intake.reset()
        self._forget()

    def _forget(self) -> None:
        self.reporter.reset()
        self.outlook: Outlook | None = None
        self._linker = WindowLinker(self.networks.judge, self._window.graph == "full")
        self._unlinked: list[_Waiting] = []
        self._linked: list[_Waiting] = []

    def push(self, frame: Frame) -> list[Tracks]:
        """The results that have become final."""
        intake = self.intake
        arrival = intake.admit(frame, self.settings.image_size)
        if arrival is Arrival.DROPPED:
            if waiting := self._unlinked or self._linked:
                waiting[-1].dropped += 1
            return [self.outlook.remembered()] if self.outlook and not waiting else []
        results = []
        if arrival in (Arrival.RESTART, Arrival.RETURN):
            results = self.flush()
            self._forget()
        self._unlinked.append(_Waiting(intake.stamp, intake.moment, intake.detections))
        if len(self._unlinked) >= self._window.window:
            results += self._advance(self.settings.max_age if self._window.graph == "full" else 0.0)
        return results

    def flush(self) -> list[Tracks]:
        return self._advance(0.0)

    def _advance(self, hold: float) -> list[Tracks]:
        """Link the waiting frames, and release those that are at least `hold` seconds old.

        A track can be given a past for as long as its first frame is held, which is all that makes a graph full.
        """
        if self._unlinked:
            moments, detections = [one.moment for one in self._unlinked], [one.detections for one in self._unlinked]
            self._linker.add(moments, detections, self.settings)
            self._linked, self._unlinked = self._linked + self._unlinked, []
        count = sum(one.stamp <= self._linked[-1].stamp - hold + min(hold, SLACK) for one in self._linked)
        frames, self._linked = self._linked[:count], self._linked[count:]
        if not frames:
            return []

        sizes, results = [len(one.detections) for one in frames], []
        hindsight = Hindsight(self._linker, self.reporter, sizes, self._window.max_fill)
        for one in frames:
            self.outlook = outlook = hindsight.play(one.stamp, one.moment, one.detections, self.settings)
            results += [outlook.at(one.stamp), *(outlook.remembered() for _ in range(one.dropped))]
        self._linker.close(sum(sizes), frames[-1].moment["stamp"][0] - self.settings.max_age - SLACK)
        if self.intake.labels.overgrown:
            in_use = self.reporter.tails, self._linker.detections, self.intake.detections
            self.intake.labels.keep(records["label"] for records in in_use)
        return results
