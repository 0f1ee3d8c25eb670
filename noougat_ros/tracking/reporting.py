"""From linked detections to results. Online tracking and windows both end here, a frame at a time."""

from typing import NamedTuple

import numpy as np

from . import roster
from .forecast import Paths, Predictor, boxes_at, constant_velocity, roll_call, survey
from .labels import Labels
from .settings import MAX_HORIZON, TrackerSettings
from .tracklets import END
from .tracks import Array, Tracks


class Outlook(NamedTuple):
    """One frame's objects, which can be read off at its stamp or later."""

    stamp: float
    paths: Paths
    ids: Array
    scores: Array
    classes: Array
    rows: Array
    coasting: Array

    def at(self, stamp: float) -> Tracks:
        stamp = min(max(stamp, self.stamp), self.stamp + MAX_HORIZON)
        boxes, velocities, stddev = boxes_at(*self.paths, stamp - self.stamp)
        columns = self.ids, boxes, self.scores, self.classes, velocities, stddev, self.rows, self.coasting
        for column in columns:
            column.setflags(False)
        return Tracks(stamp, *columns)

    def remembered(self) -> Tracks:
        """The answer to a frame that was dropped: the same objects, none of them seen in it."""
        return self._replace(rows=np.full_like(self.rows, -1), coasting=np.ones_like(self.coasting)).at(self.stamp)


class Reporter:
    """The live tracks. A frame replaces `tracks` and `tails` with new arrays, so older ones can be kept and put back."""

    def __init__(self, predictor: Predictor, labels: Labels) -> None:
        self._predictor, self._labels = predictor, labels
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        self.tracks, self.tails = np.zeros(0, roster.TRACK), np.zeros(0, END)

    def age(self, moment: Array, settings: TrackerSettings) -> None:
        self.tracks, self.tails = roster.age(self.tracks, self.tails, moment, settings.max_age)

    def extend(self, moment: Array, detections: Array, slots: Array, real: Array, settings: TrackerSettings) -> None:
        self.tracks, self.tails, self._last_id = roster.extend(
            self.tracks, self.tails, moment, detections, slots, real, settings.confident_score, self._last_id
        )

    def report(self, stamp: float, moment: Array, settings: TrackerSettings) -> Outlook:
        slots, anchors, contexts, cues = survey(self.tracks, self.tails, moment, settings.coast_time)
        learned = settings.forecaster == "learned" and len(slots)
        motions, spreads = (self._predictor if learned else constant_velocity)(contexts, cues)
        ids, scores, labels, rows, coasting = roll_call(self.tracks, self.tails, moment, slots, anchors, spreads)
        return Outlook(
            stamp, Paths(anchors, motions, spreads), ids, scores, self._labels.decode(labels), rows, coasting
        )
