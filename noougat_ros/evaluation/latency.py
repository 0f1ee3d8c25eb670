"""PVT++'s latency-aware evaluation: when each result is ready, and which one a consumer holds at each moment."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array

GRACES = tuple(step / 50 for step in range(51))
"""e-LAE's grace periods, in frames. LAE is the first."""

CURVE = (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)
"""The latencies, in seconds, at which accuracy is plotted."""

SHELF_LIFE = 1.0
"""Seconds for which a result stands in for newer ones, unless results normally come less often."""

TIME_ROUNDING = 2e-6  # seconds; a float holds today's time to a quarter of a microsecond


class Timing(NamedTuple):
    """For each result, in rising order, when its frame was captured and when it was ready. In seconds."""

    stamps: Array
    ready: Array

    def delayed(self, latency: float) -> "Timing":
        return Timing(self.stamps, self.stamps + latency)

    def newest(self, moments: Array, grace: float = 0.0, period: float | None = None) -> Array:
        """For each moment, the last result that was ready within `grace` frames of it, or -1.

        `period` is the time from one frame of `moments` to the next, if they are only a sample of the frames.
        """
        period, own = period or usual_period(moments), usual_period(self.stamps)
        available = np.minimum.accumulate(self.ready[::-1])[::-1]
        finished = np.searchsorted(available, moments + grace * period + TIME_ROUNDING, side="right")
        captured = np.searchsorted(self.stamps, moments + min(period, own) / 2 - TIME_ROUNDING)
        index = np.minimum(finished, captured) - 1
        expiry = np.append(self.ready + max(SHELF_LIFE, 2.5 * own), -np.inf)
        return np.where(moments <= expiry[index], index, -1)


def usual_period(stamps: Array) -> float:
    return float(np.median(np.diff(stamps))) if len(stamps) > 1 else SHELF_LIFE


def same_frame(stamps: Array, moments: Array) -> Array:
    """For each moment, the frame among `stamps` that was current then, or -1 if that frame is missing."""
    own = usual_period(stamps)
    shifted = moments + min(own, usual_period(moments)) / 2 - TIME_ROUNDING
    index = np.searchsorted(stamps, shifted) - 1
    return np.where(shifted < np.append(stamps + own, -np.inf)[index], index, -1)


def schedule(arrivals: Array, processing_time: float) -> tuple[Array, Array]:
    """The frames that a tracker gets to, and when it finishes each.

    It needs `processing_time` seconds a frame. When it is free it takes the newest frame that has arrived and skips
    the others, or else waits for the next. Frames that arrive out of order are skipped too.
    """
    if not processing_time:
        return np.arange(len(arrivals)), arrivals
    available = np.minimum.accumulate(arrivals[::-1])[::-1]
    taken, finished = [], []
    following, free = 0, -np.inf
    while following < len(arrivals):
        start = max(free, available[following])
        following = int(np.searchsorted(available, start + TIME_ROUNDING, side="right"))
        free = start + processing_time
        taken.append(following - 1)
        finished.append(free)
    return np.array(taken), np.array(finished)
