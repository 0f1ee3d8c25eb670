"""A made-up frame, tracked just before a real one is expected.

The processor's caches go cold between frames, and with few objects refilling them takes longer than tracking does.
"""

import math
import statistics
from collections import deque

import numpy as np

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.pipeline.outputs import PREDICTED, Outputs
from noougat_ros.pipeline.settings import PipelineSettings

_LEAD = 2 * SECOND // 1000  # from the start of warming to the expected frame
_JITTER = 2 * SECOND // 1000  # beyond it, the caches would mostly be cold again, or the frame would have come
_SHORTEST_INTERVAL = 15 * SECOND // 1000  # under it, they stay warm enough
_INTERVALS = 5
_BOXES = np.array([[8.0, 8.0, 40.0, 80.0], [30.0, 8.0, 62.0, 80.0]])


class Warmer:
    """It has a pipeline of its own, so results do not depend on it. Times are nanoseconds on any steady clock.

    Attributes:
        due: When to call `warm`. It is infinite unless the detector keeps a steady pace.
    """

    def __init__(self, weights: str) -> None:
        self.due = math.inf
        self._intervals: deque[int] = deque([0] * _INTERVALS, _INTERVALS)
        self._arrival, self._now = 0, SECOND
        outputs = Outputs(lambda: self._now, lambda _topic, _data: None, lambda topic: topic == PREDICTED)
        self._pipeline = Pipeline(PipelineSettings(weights=weights), outputs)

    def heard(self, arrival: int) -> None:
        """Take note of a real frame."""
        self._intervals.append(arrival - self._arrival)
        self._arrival, usual = arrival, statistics.median(self._intervals)
        steady = statistics.fmean(abs(interval - usual) for interval in self._intervals) < _JITTER
        self.due = arrival + usual - _LEAD if steady and usual >= _SHORTEST_INTERVAL else math.inf

    def warm(self) -> None:
        self.due, self._now = math.inf, self._now + SECOND // 30
        self._pipeline.detections(encode_detections(self._now, "", _BOXES, np.ones(2), ["thing"] * 2))
