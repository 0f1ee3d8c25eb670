"""Tracktor for the library: a tracker and its box regressor in one."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from noougat_ros.core.settings import Settings, group, setting
from noougat_ros.tracker import Tracker
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.tracks import Frame, Tracks
from noougat_ros.tracktor.regression import BoxRegressor, DetectorOutput, usable
from noougat_ros.tracktor.settings import NetworkSettings, TracktorSettings
from noougat_ros.vision.detectors import Detector


@dataclass(frozen=True)
class _Arguments(Settings):
    tracker: TrackerSettings = group(TrackerSettings)
    tracktor: TracktorSettings = group(TracktorSettings, without=["proposals"])
    classes: tuple[str, ...] = setting((), "The detector's classes to track. Empty for all.", live=True)


class Tracktor(Tracker):
    """A `Tracker` that finds its own boxes. It also takes `classes` and the fields of `TracktorSettings`.

    `detector` is a fetched name, a file of weights, or a `Detector` of your own. `image_size` follows the images.
    """

    def __init__(self, detector: Detector | str | os.PathLike[str] = NetworkSettings.detector, **settings: Any) -> None:
        own = None if isinstance(detector, str | os.PathLike) else detector
        self._arguments = _Arguments.of(settings | {"detector": "" if own else detector})
        super().__init__(**self._arguments.tracker.values())
        self.regressor = BoxRegressor(self, self._arguments.tracktor, own)
        self.detector = self.regressor.detector
        self.configure()

    def configure(self, **settings: Any) -> None:
        arguments = self._arguments.changed(settings)
        self.regressor.configure(arguments.tracktor.algorithm, arguments.classes)
        super().configure(**arguments.tracker.values())
        self._arguments = arguments

    def observe(self, stamp: float, image: Any) -> None:
        """As `Tracker.observe`. Frames between the tracked ones are optional, and improve the forecasts."""
        if np.ndim(image) >= 2:
            self.follow_size((np.shape(image)[1], np.shape(image)[0]))
        super().observe(stamp, image)

    def track(self, stamp: float, image: Any, proposals: Any = None) -> Tracks:
        """Take in a BGR or grey frame, and return the objects at its stamp, as `Tracker.update` does.

        `proposals` are another detector's (n, 4) boxes, to be refined and scored in place of this detector's own.
        """
        proposals = None if proposals is None else usable(proposals)
        self.observe(stamp, image)
        return self.track_examined(stamp, self.regressor.examine(image, detect=proposals is None), proposals)

    def track_examined(self, stamp: float, output: DetectorOutput, proposals: Any = None) -> Tracks:
        """The quick half of `track`, for an image that has been observed and that the `regressor` has examined."""
        found = self.regressor.find(stamp, output, proposals)
        (tracks,) = self._engine.push(Frame(stamp, *found[:-1]), self.images, found.identities)
        self.regressor.follow()
        return tracks
