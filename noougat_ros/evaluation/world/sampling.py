"""What a planner would get from the world pipeline at chosen moments, taken down while a recording is replayed."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.evaluation.latency import SHELF_LIFE, TIME_ROUNDING
from noougat_ros.evaluation.world.records import HORIZONS, GroundBuilder
from noougat_ros.evaluation.world.scoring import SHOWN
from noougat_ros.formats.existence import counted
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_sinks import WorldResult, WorldSink

_LONGEST_INTERVAL = 2.0  # seconds between results, past which the sensors are taken to have been silent
_STEP = 0.1  # seconds between the moments that are scored without ground truth


class Sample(NamedTuple):
    """At `time`, the objects as forecast for `moment` go `into` a record. Both are seconds."""

    time: float
    moment: float
    into: GroundBuilder


class Sampler(WorldSink):
    """A replay's sink, whose `before` is that replay's too. Call `finish` when it ends.

    Args:
        samples: By rising time. Each is taken once all that has arrived by then is done.
        name_of: The class under which a tracked one is scored.
        patient: Whether a sample also waits for messages that have arrived but still lack their transform.

    Attributes:
        latencies: Of each tracked message, in seconds.
        first, last: When the first and the newest one were tracked.
    """

    def __init__(
        self, pipeline: WorldPipeline, samples: Iterable[Sample], name_of: Callable[[Any], str], patient: bool = False
    ) -> None:
        self.pipeline, self._samples, self._name_of, self._patient = pipeline, iter(samples), name_of, patient
        self._min_existence = pipeline.settings.values()["min_existence"]
        self._next = next(self._samples, None)
        self.first, self.last, self._expiry = math.nan, math.nan, -math.inf
        self._start = math.inf  # when the first message came
        self.latencies: list[float] = []

    def before(self, time: int) -> None:
        self._take_until(time / SECOND)

    def finish(self) -> None:
        self._take_until(math.inf)

    def frame(self, result: WorldResult) -> None:
        now = self.pipeline.clock() / SECOND
        self.latencies.append(now - result.frame.stamp / SECOND)
        self._start = min(self._start, result.frame.received / SECOND)
        if now != self.last:  # a result stands as long as one in pixels does
            self._expiry = now + float(np.fmax(SHELF_LIFE, 2.5 * min(now - self.last, _LONGEST_INTERVAL)))
            self.first, self.last = float(np.fmin(self.first, now)), now
        if self._patient:
            self._take_until(now)

    def take(self, sample: Sample) -> None:
        objects, into = self.pipeline.objects, sample.into
        current = self._start <= sample.time + TIME_ROUNDING <= self._expiry
        rows = counted(objects, self._min_existence) & current
        horizons = HORIZONS if "ahead" in into.shapes else HORIZONS[:1]
        paths = self.pipeline.tracker.paths([sample.moment + horizon for horizon in horizons])
        ahead = paths.positions[rows]
        into.add(
            sample.moment,
            objects.ids[rows],
            list(map(self._name_of, objects.classes[rows].tolist())),
            ahead[:, 0],
            seen=objects.positions[rows, :2] - ahead[:, 0, :2],
            ahead=ahead[:, :, :2] - ahead[:, :1, :2],
            velocity=paths.velocities[rows, 0, :2],
            covariance=paths.covariances[rows][:, :, [0, 0, 1], [0, 1, 1]],
        )

    def _take_until(self, end: float) -> None:
        if self._patient:
            waiting = (sensor.waiting[0].stamp / SECOND for sensor in self.pipeline.sensors.values() if sensor.waiting)
            end = min(end, min(waiting, default=end))
        while self._next and self._next.time + TIME_ROUNDING < end:
            self.take(self._next)
            self._next = next(self._samples, None)


class SelfSampler(Sampler):
    """For a recording without ground truth: what is `shown` ten times a second, and the tracker's own `estimates`.

    `skew` is the seconds by which the recorder's clock is ahead of the stamps'.
    """

    def __init__(self, pipeline: WorldPipeline, name_of: Callable[[Any], str], skew: float) -> None:
        super().__init__(pipeline, (), name_of)
        self.shown = GroundBuilder(SHOWN)
        self.estimates = GroundBuilder({}, like=self.shown)
        self._skew, self._step, self._newest = skew, 0, pipeline.objects

    def frame(self, result: WorldResult) -> None:
        super().frame(result)
        self._step = max(self._step, math.ceil((self.last - self._skew - TIME_ROUNDING) / _STEP))
        if result.objects.stamp != self._newest.stamp:
            self._keep_newest()
        self._newest = result.objects

    def finish(self) -> None:
        self._keep_newest()

    def before(self, time: int) -> None:
        while (moment := self._step * _STEP) + self._skew + TIME_ROUNDING < min(time / SECOND, self._expiry):
            self.take(Sample(moment + self._skew, moment, self.shown))
            self._step += 1

    def _keep_newest(self) -> None:
        """Each stamp's last estimate has all that its sensors saw."""
        objects, kept = self._newest, self.estimates.stamps
        if len(objects) and not (kept and 0 <= objects.stamp - kept[-1] < _STEP / 3):
            rows = counted(objects, self._min_existence)
            self.estimates.add(objects.stamp, objects.ids[rows], objects.classes[rows], objects.positions[rows])
