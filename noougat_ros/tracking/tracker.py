"""Online tracking: NOOUGAT with a window of one frame, and PVT++'s forecasts."""

from typing import Any

import numpy as np

from .alt import link_frame
from .detections import MOMENT
from .intake import Arrival, Frame, Intake, checked_stamp
from .networks import Networks
from .reporting import Outlook, Reporter
from .settings import TrackerSettings
from .tracks import Counts, Tracks


class Tracker:
    """Follows the objects of one camera. The keyword arguments are the fields of `TrackerSettings`.

    Making one compiles or loads all that it will run, so the first frame is as quick as the rest. Trackers share no
    state; each is for one thread at a time.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = TrackerSettings.of(settings)
        self._networks = Networks.load(self._settings.weights)
        self._start()
        self.update(0.0, [[0.0, 0.0, 1.0, 1.0]], [1.0])
        self._start()

    def _start(self) -> None:
        self._intake = Intake()
        self._reporter = Reporter(self._networks.predict, self._intake.labels)
        self.reset()

    @property
    def settings(self) -> TrackerSettings:
        return self._settings

    @property
    def counts(self) -> Counts:
        return self._intake.counts

    def configure(self, **settings: Any) -> None:
        """Change settings from the next frame on, keeping the tracks. `weights` cannot change."""
        self._settings = self._settings.changed(settings)

    def reset(self) -> None:
        """Forget all tracks. Their ids are not given out again."""
        self._intake.reset()
        self._reporter.reset()
        self._outlook: Outlook | None = None
        self._before_leap = self._reporter.tracks, self._reporter.tails

    def update(
        self, stamp: float, boxes: Any, scores: Any, classes: Any = None, *, camera_motion: Any = None
    ) -> Tracks:
        """Take in one frame's detections, and return the objects at its stamp.

        Args:
            stamp: When the frame was captured, in seconds. A frame no newer than the last is dropped and counted, and
                gets the remembered objects; a step back of over a second starts tracking afresh.
            boxes: (n, 4) x1, y1, x2, y2 in pixels. Invalid ones are dropped and counted.
            scores: (n,) on any scale where more is surer.
            classes: n labels of any hashable kind. If None, all are 0.
            camera_motion: 2x3 affine map from the previous frame's pixels to this one's.
        """
        intake, reporter, settings = self._intake, self._reporter, self._settings
        arrival = intake.admit(Frame(stamp, boxes, scores, classes, camera_motion), settings.image_size)
        if arrival is Arrival.DROPPED and self._outlook:
            return self._outlook.remembered()
        if arrival is Arrival.LEAP:
            self._before_leap = reporter.tracks, reporter.tails
        elif arrival is Arrival.RETURN:
            reporter.tracks, reporter.tails = self._before_leap
        elif arrival is Arrival.RESTART:
            reporter.reset()

        moment, detections = intake.moment, intake.detections
        reporter.age(moment, settings)
        slots, real = link_frame(self._networks.judge, reporter.tails, detections, moment, settings.max_age)
        reporter.extend(moment, detections, slots, real, settings)
        self._outlook = reporter.report(intake.stamp, moment, settings)
        if intake.labels.overgrown:
            intake.labels.keep([reporter.tails["label"], self._before_leap[1]["label"]])
        return self._outlook.at(intake.stamp)

    def forecast(self, stamp: float) -> Tracks:
        """The objects of the last update, in the same rows, where they will be at `stamp`. This changes nothing.

        The result's own stamp is the time really predicted for: from the last frame's to `MAX_HORIZON` after it.
        """
        stamp = checked_stamp(stamp)
        return (self._outlook or self._reporter.report(stamp, np.zeros(1, MOMENT), self._settings)).at(stamp)
