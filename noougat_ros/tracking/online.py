"""Online tracking: NOOUGAT with a window of one frame."""

import numpy as np

from .alt import link_frame
from .detections import MOMENT
from .intake import Arrival, Intake
from .networks import Networks
from .reporting import Outlook, Reporter
from .settings import TrackerSettings
from .tracks import Array, Frame, Tracks


class OnlineTracker:
    """`outlook` is that of the newest frame, if there has been one."""

    def __init__(self, settings: TrackerSettings, networks: Networks) -> None:
        self.settings, self.networks = settings, networks
        self.intake = Intake()
        self.reporter = Reporter(networks.predict, networks.physical, self.intake.labels)
        self.reset()

    def reset(self) -> None:
        self.intake.reset()
        self.reporter.reset()
        self.outlook: Outlook | None = None
        self._before_leap = self.reporter.snapshot()

    def push(self, frame: Frame) -> list[Tracks]:
        """The frame's result, alone in a list."""
        intake, reporter, settings = self.intake, self.reporter, self.settings
        arrival = intake.admit(frame, settings.image_size)
        if arrival is Arrival.DROPPED and self.outlook:
            return [self.outlook.remembered()]
        if arrival is Arrival.LEAP:
            self._before_leap = reporter.snapshot()
        elif arrival is Arrival.RETURN:
            reporter.restore(*self._before_leap)
        elif arrival is Arrival.RESTART:
            reporter.reset()

        moment, detections = intake.moment, intake.detections
        reporter.age(moment, settings)
        slots, real = self.link()
        reporter.extend(moment, detections, slots, real, settings)
        self.outlook = reporter.report(intake.stamp, moment, settings)
        if intake.labels.overgrown:
            intake.labels.keep([reporter.tails["label"], self._before_leap[1]["label"]])
        return [self.outlook.at(intake.stamp)]

    def link(self) -> tuple[Array, Array]:
        """For each of the newest detections, its track's slot (or -1) and the probability that it is real."""
        tails, intake = self.reporter.tails, self.intake
        return link_frame(self.networks.judge, tails, intake.detections, intake.moment, self.settings.max_age)

    def flush(self) -> list[Tracks]:
        """No frame ever waits."""
        return []

    def forecast(self, stamp: float) -> Tracks:
        return (self.outlook or self.reporter.report(stamp, np.zeros(1, MOMENT), self.settings)).at(stamp)
