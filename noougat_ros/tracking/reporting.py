"""From linked detections to results. Online tracking and windows both end here, a frame at a time."""

from typing import NamedTuple

import numpy as np

from .forecast import Predictor, constant_velocity, survey
from .labels import Labels
from .paths import Paths, boxes_at, roll_call
from .roster import Roster
from .settings import MAX_HORIZON, TrackerSettings
from .tracks import Array, Tracks


def _frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


class Outlook(NamedTuple):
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

    def at(self, stamp: float) -> Tracks:
        stamp = min(max(stamp, self.stamp), self.stamp + MAX_HORIZON)
        motion, contact = boxes_at(*self.paths, max(stamp - self.start, 0.0))
        motion, contact = _frozen(motion), _frozen(contact)
        ids, scores, classes, rows, coasting, existence = self[4:]
        return Tracks(stamp, ids, motion[0], scores, classes, motion[1], motion[2], rows, coasting, existence, contact)

    def remembered(self) -> Tracks:
        """The answer to a frame that was dropped: the same objects, none of them seen in it."""
        rows, coasting = _frozen(np.full_like(self.rows, -1)), _frozen(np.ones_like(self.coasting))
        return self._replace(rows=rows, coasting=coasting).at(self.stamp)


class Reporter(Roster):
    def __init__(self, predictor: Predictor, physical: bool, labels: Labels) -> None:
        super().__init__()
        self._predictor, self._physical, self._labels = predictor, physical, labels

    def predict(self, contexts: Array, cues: Array, settings: TrackerSettings) -> tuple[Array, Array]:
        learned = settings.forecaster == "learned" and len(cues)
        return (self._predictor if learned else constant_velocity)(contexts, cues)

    def report(self, stamp: float, moment: Array, settings: TrackerSettings) -> Outlook:
        slots, estimates, contexts, cues = survey(self.tracks, self.tails, moment, settings.coast_time)
        motions, spreads = self.predict(contexts, cues, settings)
        physical = self._physical and settings.forecaster == "learned"
        corners, *columns = roll_call(self.tracks, self.tails, moment, slots, estimates, motions, spreads, physical)
        numbers, beliefs, coasting = map(_frozen, columns)
        paths, classes = Paths(estimates, corners, spreads, physical), _frozen(self._labels.decode(numbers[1]))
        return Outlook(stamp, stamp, paths, slots, numbers[0], beliefs[0], classes, numbers[2], coasting, beliefs[1])
