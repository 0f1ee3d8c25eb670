"""The constant-velocity baseline, for any tracker's results.

To give it its best chance, its three gains are fitted in hindsight to where that tracker later saw each object.
"""

from itertools import product

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import usual_period
from noougat_ros.tracking.settings import MAX_HORIZON

_SMOOTHINGS = (0.1, 0.2, 0.4, 0.7, 1.0)  # the newest step's weight in the velocity
_REACHES = (0.3, 0.5, 0.75, 1.0)  # how much of the velocity is used
_GROWTHS = (0.0, 0.5, 1.0)  # how much of the change in size is carried on
_FIT_ROWS = 5000
_CENTRE = np.tile(np.eye(2), (2, 2)) / 2
_MIXES = np.array([reach * (_CENTRE * (1 - grow) + np.eye(4) * grow) for reach, grow in product(_REACHES, _GROWTHS)])


class ConstantVelocity:
    def __init__(self, stamps: Array, results: BoxFrames) -> None:
        self._stamps, self._results = stamps, results
        self._period = usual_period(stamps)
        self._objects = int(results.ids.max(initial=0)) + 1
        self._fits: dict[int, tuple[float, Array]] = {}
        self._smoothed: tuple[float, Array] = (0.0, np.empty(0))

    def __call__(self, frames: Array, moments: Array) -> BoxFrames:
        """The results of `frames`, each moved on to its moment."""
        shown = self._results.at(frames)
        if not len(shown.ids):
            return shown
        horizons = np.clip(moments - self._stamps[frames], 0, MAX_HORIZON)
        lag = max(round(float(np.median(horizons[frames >= 0])) / self._period), 1)
        if lag not in self._fits:
            self._fits[lag] = self._fit(lag)
        smoothing, mix = self._fits[lag]
        velocities = self._velocities(smoothing).take(self._results.rows(frames)[1], axis=0)
        return shown.moved(shown.corners + velocities @ mix * horizons.astype(np.float32)[shown.frame, None])

    def _fit(self, lag: int) -> tuple[float, Array]:
        results = self._results
        frames = np.arange(len(results) - lag)[:: len(results.ids) // _FIT_ROWS + 1]
        keys = [results.at(picked).keys(self._objects) for picked in (frames, frames + lag)]
        _, first, second = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        now, later = results.rows(frames)[1][first], results.rows(frames + lag)[1][second]
        if not len(now):
            return 1.0, np.eye(4, dtype=np.float32)
        elapsed = (self._stamps[results.frame[later]] - self._stamps[results.frame[now]])[:, None]
        actual = results.corners[later]
        size = np.tile(np.maximum(actual[:, 2:] - actual[:, :2], 1), 2)
        travelled = actual - results.corners[now]
        misses = [
            np.minimum(np.abs(self._velocities(smoothing)[now] * elapsed @ _MIXES - travelled) / size, 0.5).sum((1, 2))
            for smoothing in _SMOOTHINGS
        ]
        smoothing, mix = divmod(int(np.argmin(misses)), len(_MIXES))
        return _SMOOTHINGS[smoothing], _MIXES[mix].astype(np.float32)

    def _velocities(self, smoothing: float) -> Array:
        if self._smoothed[0] != smoothing:
            results = self._results
            found = _smooth(self._stamps, results.frame, results.ids, results.corners, self._objects, smoothing)
            self._smoothed = smoothing, found
        return self._smoothed[1]


@kernel
def _smooth(stamps: Array, frames: Array, ids: Array, corners: Array, objects: int, smoothing: float) -> Array:
    """Each row's velocity: an exponentially weighted mean of its track's steps so far."""
    velocities = np.zeros((len(ids), 4), np.float32)
    previous, weight = np.full(objects, -1), np.zeros(objects)
    for row in range(len(ids)):
        track = ids[row]
        before, previous[track] = previous[track], row
        if before >= 0:
            weight[track] += smoothing * (1 - weight[track])
            elapsed = stamps[frames[row]] - stamps[frames[before]]
            for c in range(4):
                step = (corners[row, c] - corners[before, c]) / elapsed
                velocities[row, c] = velocities[before, c] + smoothing / weight[track] * (step - velocities[before, c])
    return velocities
