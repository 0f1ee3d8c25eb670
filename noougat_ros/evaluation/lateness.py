"""LAE, e-LAE and accuracy against latency, for each way of showing a late result."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.latency import CURVE, GRACES, Timing, usual_period
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.scorers import Scorer
from noougat_ros.evaluation.series import Forecaster

SAMPLE = 5000
"""Frames behind e-LAE and each point of a curve. A longer input gives a seeded random sample."""

ScorerFor = Callable[[Array], Scorer]
"""The yardstick for some of the frames."""


class HeldResults(NamedTuple):
    """Which result is held at each moment.

    Attributes:
        moments: The frames' times.
        actual: At each moment, with no grace period.
        sample: The frames that the other pairings cover.
        by_grace, by_latency: For each grace period at the actual latency, and for each latency of the curve.
    """

    moments: Array
    actual: Array
    sample: Array
    by_grace: dict[float, Array]
    by_latency: dict[float, Array]

    @classmethod
    def of(cls, timing: Timing, moments: Array, curve: bool = True) -> "HeldResults":
        sample = np.sort(np.random.default_rng(0).permutation(len(moments))[:SAMPLE])
        few, period = moments[sample], min(usual_period(moments), usual_period(timing.stamps))
        by_grace = {grace: timing.newest(few, grace, period) for grace in GRACES}
        by_latency = {latency: timing.delayed(latency).newest(few, 0.0, period) for latency in CURVE if curve}
        return cls(moments, timing.newest(moments), sample, by_grace, by_latency)

    def requests(self) -> Iterator[tuple[Array, Array]]:
        """Every call that `tallies` makes of a forecaster lies within these."""
        yield self.actual, self.moments
        for frames in _distinct(*self.by_grace.values(), *self.by_latency.values()).values():
            yield frames, self.moments[self.sample]

    def stretches(self, whole: bool) -> list[Array]:
        """All the frames: together, or else in runs short enough to bound the memory."""
        count = len(self.moments)
        return np.array_split(np.arange(count), 1 if whole else -(-count // SAMPLE))

    def tallies(self, forecaster: Forecaster, scorer_for: ScorerFor, whole: bool) -> Tally:
        """A pairing that recurs is scored once: under a steady latency, the 51 grace periods share two."""

        def scored(scorer: Scorer, frames: Array, held: Array) -> Tally:
            return scorer.tally(forecaster(held, self.moments[frames]))

        sampled = scorer_for(self.sample)
        pairings = _distinct(*self.by_grace.values(), *self.by_latency.values())
        found = {key: scored(sampled, self.sample, held) for key, held in pairings.items()}
        parts = (scored(scorer_for(frames), frames, self.actual[frames]) for frames in self.stretches(whole))
        return {
            "lae": found[self.actual.tobytes()] if len(self.moments) <= SAMPLE else metrics.total(parts),
            "by_grace": {grace: found[held.tobytes()] for grace, held in self.by_grace.items()},
            "by_latency": {latency: found[held.tobytes()] for latency, held in self.by_latency.items()},
        }


def _distinct(*pairings: Array) -> dict[bytes, Array]:
    return {pairing.tobytes(): pairing for pairing in pairings}
