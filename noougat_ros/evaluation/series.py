"""Boxes over time: detections, a tracker's results, and what forecasts them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from noougat_ros.core import Array, nanoseconds
from noougat_ros.core.frames import SensorFrame
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.tracking.settings import SLACK

Forecaster = Callable[[Array, Array], BoxFrames]
"""From results' frames, where -1 is none, and a moment in seconds for each, to the boxes shown at those moments."""


@dataclass(frozen=True, eq=False)
class Series:
    """Boxes over time.

    Attributes:
        stamps: (frames,) capture times in seconds, rising.
        arrivals: (frames,) when each was received, or None if that is unknown.
    """

    stamps: Array
    arrivals: Array | None
    boxes: BoxFrames

    def corners_at(self, stamp: float) -> Array:
        """The boxes of the newest frame that is no later."""
        return self.boxes.at(np.searchsorted(self.stamps, [stamp + SLACK]) - 1).corners


@dataclass(frozen=True, eq=False)
class DetectionSeries(Series):
    """Detections.

    Attributes:
        scores: For each row.
        sizes: The image's size at each frame.
        motions: The camera's motion, for the frames that have one.
        shifts: (frames,) the seconds added to each stamp so that they rise across restarts, or None if there are none.
    """

    scores: Array
    sizes: Sequence[tuple[int, int]]
    motions: Mapping[int, Array]
    shifts: Array | None = None

    def frames(self, picked: Iterable[int]) -> Iterator[SensorFrame]:
        """They arrive as they are captured. Classes are positions in `boxes.names`."""
        boxes, before = self.boxes, -1
        for number in picked:
            rows, stamp = slice(boxes.starts[number], boxes.starts[number + 1]), nanoseconds(self.stamps[number])
            motion = chained(self.motions.get(step) for step in range(before + 1, number + 1)) if self.motions else None
            frame, before = SensorFrame(stamp, "", boxes.corners[rows], self.scores[rows], boxes.classes[rows]), number
            yield frame._replace(received=stamp, number=number, image_size=self.sizes[number], camera_motion=motion)


def chained(motions: Iterable[Array | None]) -> Array | None:
    """Camera motions one after another, as one."""
    whole = None
    for motion in motions:
        if motion is not None:
            whole = motion if whole is None else motion @ np.vstack([whole, [0, 0, 1]])
    return whole


def interpolating(results: BoxFrames, counts: Array, times: Array, paths: BoxFrames) -> Forecaster:
    """From recorded forecasts. Each frame of `results` has `counts` frames in `paths`, at rising `times`."""
    ends = np.cumsum(counts)
    knots = sort_keys(np.repeat(np.arange(len(counts)), counts), times)

    def forecaster(frames: Array, moments: Array) -> BoxFrames:
        shown, first, last = results.at(frames), (ends - counts)[frames], ends[frames] - 1
        following = np.searchsorted(knots, frames + 1j * moments)
        before, after = np.clip(following - 1, first, last), np.clip(following, first, last)
        share = np.clip((moments - times[before]) / np.maximum(times[after] - times[before], 1e-9), 0, 1)
        start, end = (paths.at(np.where(frames < 0, -1, knot)).corners for knot in (before, after))
        return shown.moved(start + share[shown.frame, None] * (end - start))

    return forecaster


def sort_keys(frames: Array, moments: Array) -> Array:
    """Complex numbers sort by their real part and then by the other, so one array orders frames and then moments."""
    return (frames + 1j * moments)[frames >= 0]
