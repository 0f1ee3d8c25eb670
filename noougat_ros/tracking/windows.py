"""Tracking with a window: results wait for later frames, and are the better for it."""

from dataclasses import dataclass

from noougat_ros.core import Array

from .linking import WindowLinker
from .networks import Networks
from .prediction import Prediction, Predictor
from .settings import SLACK, TrackerSettings, WindowSettings
from .smoothing import Smoother
from .steadying import steady
from .tracks import Frame, Tracks
from .validation import FrameValidator, ImageCues, StampOrder


@dataclass
class _Waiting:
    stamp: float
    scene: Array
    detections: Array
    dropped: int = 0  # frames that were dropped after this one, and are owed a result each


class OfflineTracker:
    def __init__(self, settings: TrackerSettings, networks: Networks, window: WindowSettings) -> None:
        self.settings, self.networks, self._window = settings, networks, window
        self.validator = FrameValidator()
        self.predictor = Predictor(networks.predict, networks.physical, self.validator.labels)
        self._forget()

    def reset(self) -> None:
        self.validator.reset()
        self._forget()

    def _forget(self) -> None:
        self.predictor.reset()
        self.prediction: Prediction | None = None
        self._linker = WindowLinker(self.networks.link, self._window.graph == "full", self.networks.score_edges)
        self._unlinked: list[_Waiting] = []
        self._linked: list[_Waiting] = []

    def push(self, frame: Frame, images: ImageCues | None = None) -> list[Tracks]:
        """The results that have become final."""
        validator = self.validator
        order = validator.admit(frame, self.settings.image_size, images)
        if order is StampOrder.DROPPED:
            if waiting := self._unlinked or self._linked:
                waiting[-1].dropped += 1
            return [self.prediction.remembered()] if self.prediction and not waiting else []
        results = []
        if order in (StampOrder.RESTART, StampOrder.RETURN):
            results = self.flush()
            self._forget()
        self._unlinked.append(_Waiting(validator.stamp, validator.scene, validator.detections))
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
            scenes, detections = [one.scene for one in self._unlinked], [one.detections for one in self._unlinked]
            self._linker.add(scenes, detections, self.settings)
            self._linked, self._unlinked = self._linked + self._unlinked, []
        count = sum(one.stamp <= self._linked[-1].stamp - hold + min(hold, SLACK) for one in self._linked)
        frames, self._linked = self._linked[:count], self._linked[count:]
        if not frames:
            return []

        sizes, results = [len(one.detections) for one in frames], []
        smoother = Smoother(self._linker, self.predictor, sizes, self._window.max_fill)
        predictions = [smoother.play(one.stamp, one.scene, one.detections, self.settings) for one in frames]
        if self.settings.forecaster == "learned":  # the baseline keeps the detector's own boxes
            steady(predictions)
        self.prediction = predictions[-1]
        for one, prediction in zip(frames, predictions, strict=True):
            results += [prediction.at(one.stamp), *(prediction.remembered() for _ in range(one.dropped))]
        self._linker.close(sum(sizes), frames[-1].scene["stamp"][0] - self.settings.max_age - SLACK)
        if self.validator.labels.overgrown:
            in_use = self.predictor.tails, self._linker.detections, self.validator.detections
            self.validator.labels.keep(records["label"] for records in in_use)
        return results
