"""From linked detections to results. Online tracking and windows both end here, a frame at a time."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array

from .class_codes import ClassCodes
from .forecast import MotionModel, constant_velocity, project, survey
from .paths import BOX, EXISTENCE, ID, LABEL, ROW, SCORE, STDDEV, VELOCITY, Paths, boxes_at, list_tracks
from .settings import MAX_HORIZON, TrackerSettings
from .track_manager import TrackManager
from .tracks import Tracks


def _frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


class Prediction(NamedTuple):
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
        stamp = min(max(stamp, self.stamp), self.stamp + MAX_HORIZON)
        motion, contact = boxes_at(*self.paths, max(stamp - self.start, 0.0))
        motion, contact = _frozen(motion), _frozen(contact)
        boxes, velocities, stddev = motion[BOX], motion[VELOCITY], motion[STDDEV]
        flags = self.rows, self.coasting, self.existence
        return Tracks(stamp, self.ids, boxes, self.scores, self.classes, velocities, stddev, *flags, contact)

    def projected(self, spans: Array, warps: Array) -> tuple[Array, Array, Array]:
        """The estimates and the motion predictor's inputs for a later time. The arguments are those of `project`."""
        return project(self.tails, self.slots, self.scene, spans, warps)

    def remembered(self) -> Tracks:
        """The answer to a frame that was dropped: the same objects, none of them seen in it."""
        rows, coasting = _frozen(np.full_like(self.rows, -1)), _frozen(np.ones_like(self.coasting))
        return self._replace(rows=rows, coasting=coasting).at(self.stamp)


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
        slots, estimates, contexts, cues = survey(self.tracks, self.tails, scene, settings.coast_time)
        motions, spreads = self.predict(contexts, cues, settings)
        physical = self._physical and settings.forecaster == "learned"
        corners, *columns = list_tracks(self.tracks, self.tails, scene, slots, estimates, motions, spreads, physical)
        numbers, beliefs, coasting = map(_frozen, columns)
        paths, classes = Paths(estimates, corners, spreads, physical), _frozen(self._labels.decode(numbers[LABEL]))
        rows = numbers[ID], beliefs[SCORE], classes, numbers[ROW], coasting, beliefs[EXISTENCE]
        return Prediction(stamp, stamp, paths, slots, *rows, self.tails, scene)
