"""From linked detections to results. Online tracking and windows both end here, a frame at a time."""

from dataclasses import dataclass, replace

import numpy as np

from noougat_ros.core import Array

from .class_codes import ClassCodes
from .forecast import MotionModel, constant_velocity, project, survey
from .paths import BOX, EXISTENCE, ID, LABEL, ROW, SCORE, STDDEV, VELOCITY, Paths, boxes_at, list_tracks
from .settings import MAX_HORIZON, TrackerSettings
from .track_manager import TrackManager
from .tracks import Tracks


def _freeze(*arrays: Array) -> None:
    for array in arrays:
        array.setflags(False)  # type: ignore[call-arg]  # the keyword `write` would cost more than the call


@dataclass(slots=True)
class Prediction:
    """One frame's objects, which can be read off at its stamp or later. The paths count from `start`."""

    stamp: float
    start: float
    paths: Paths
    slots: Array
    ids: Array
    scores: Array
    classes: Array
    rows: Array
    coasting: Array
    existence: Array
    tails: Array  # the tracker's own, which its next frame changes
    scene: Array

    def at(self, stamp: float) -> Tracks:
        if stamp != self.stamp:
            stamp = min(max(stamp, self.stamp), self.stamp + MAX_HORIZON)
        paths, horizon = self.paths, stamp - self.start if stamp > self.start else 0.0
        motion, contact = np.empty((3, len(self.ids), 4)), np.empty(len(self.ids))
        boxes_at(motion, contact, paths.estimates, paths.corners, paths.spreads, paths.physical, horizon)
        _freeze(motion, contact)
        ids, boxes, velocities, stddev = self.ids, motion[BOX], motion[VELOCITY], motion[STDDEV]
        rows, coasting, existence = self.rows, self.coasting, self.existence
        return Tracks(
            stamp, ids, boxes, self.scores, self.classes, velocities, stddev, rows, coasting, existence, contact
        )

    def projected(self, spans: Array, warps: Array) -> tuple[Array, Array, Array]:
        """The estimates and the motion predictor's inputs for a later time. The arguments are those of `project`."""
        return project(self.tails, self.slots, self.scene, spans, warps)

    def remembered(self) -> Tracks:
        """The answer to a frame that was dropped: the same objects, none of them seen in it."""
        _freeze(rows := np.full_like(self.rows, -1), coasting := np.ones_like(self.coasting))
        return replace(self, rows=rows, coasting=coasting).at(self.stamp)


class Predictor(TrackManager):
    """The live tracks, and the motion model that refines and forecasts them."""

    def __init__(self, model: MotionModel, physical: bool, labels: ClassCodes) -> None:
        super().__init__()
        self._model, self._physical, self._labels = model, physical, labels

    def renumber(self, slot: int) -> int:
        """Give a track an id that none has had."""
        self.tracks["id"][slot] = self._last_id = self._last_id + 1
        return self._last_id

    def predict(self, contexts: Array, cues: Array, settings: TrackerSettings) -> tuple[Array, Array]:
        learned = settings.forecaster == "learned" and len(cues)
        return (self._model if learned else constant_velocity)(contexts, cues)

    def report(self, stamp: float, scene: Array, settings: TrackerSettings) -> Prediction:
        tracks, tails, physical = self.tracks, self.tails, self._physical and settings.forecaster == "learned"
        slots, estimates, contexts, cues = survey(tracks, tails, scene, settings.coast_time)
        motions, spreads = self.predict(contexts, cues, settings)
        count = len(slots)
        numbers, beliefs, coasting = np.empty((3, count), np.int64), np.empty((2, count)), np.empty(count, np.bool_)
        corners = list_tracks(
            numbers, beliefs, coasting, tracks, tails, scene, slots, estimates, motions, spreads, physical
        )
        paths, classes = Paths(estimates, corners, spreads, physical), self._labels.decode(numbers[LABEL])
        _freeze(numbers, beliefs, coasting, classes)
        ids, rows, scores, existence = numbers[ID], numbers[ROW], beliefs[SCORE], beliefs[EXISTENCE]
        return Prediction(stamp, stamp, paths, slots, ids, scores, classes, rows, coasting, existence, tails, scene)
