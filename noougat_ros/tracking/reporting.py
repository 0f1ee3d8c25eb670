"""From linked detections to results. Online tracking and windows both end here, a frame at a time."""

from typing import NamedTuple

import numpy as np

from .forecast import Predictor, constant_velocity, survey
from .labels import Labels
from .paths import Paths, boxes_at, roll_call
from .roster import Roster
from .settings import MAX_HORIZON, TrackerSettings
from .tracks import Array, Tracks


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

    def at(self, stamp: float) -> Tracks:
        stamp = min(max(stamp, self.stamp), self.stamp + MAX_HORIZON)
        boxes, velocities, stddev = boxes_at(*self.paths, max(stamp - self.start, 0.0))
        columns = self.ids, boxes, self.scores, self.classes, velocities, stddev, self.rows, self.coasting
        heights, growth = boxes[:, 3] - boxes[:, 1], velocities[:, 3] - velocities[:, 1]
        contact = np.divide(heights, growth, out=np.full(len(boxes), np.inf), where=growth > 0)
        columns += np.clip(self.scores, 0.5, 1.0), contact
        for column in columns:
            column.setflags(write=False)
        return Tracks(stamp, *columns)

    def remembered(self) -> Tracks:
        """The answer to a frame that was dropped: the same objects, none of them seen in it."""
        return self._replace(rows=np.full_like(self.rows, -1), coasting=np.ones_like(self.coasting)).at(self.stamp)


class Reporter(Roster):
    def __init__(self, predictor: Predictor, labels: Labels) -> None:
        super().__init__()
        self._predictor, self._labels = predictor, labels

    def predict(self, contexts: Array, cues: Array, settings: TrackerSettings) -> tuple[Array, Array]:
        learned = settings.forecaster == "learned" and len(cues)
        return (self._predictor if learned else constant_velocity)(contexts, cues)

    def report(self, stamp: float, moment: Array, settings: TrackerSettings) -> Outlook:
        slots, anchors, contexts, cues = survey(self.tracks, self.tails, moment, settings.coast_time)
        motions, spreads = self.predict(contexts, cues, settings)
        called = roll_call(self.tracks, self.tails, moment, slots, anchors, spreads)
        ids, scores, labels, rows, coasting, biases = called
        paths = Paths(anchors, motions, spreads, biases)
        return Outlook(stamp, stamp, paths, slots, ids, scores, self._labels.decode(labels), rows, coasting)
