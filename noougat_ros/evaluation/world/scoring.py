"""HOTA by distance on the ground, and the errors of positions, velocities and forecasts."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.metrics import Comparison, Tally
from noougat_ros.evaluation.world.records import HORIZONS, GroundFrames, Trajectories
from noougat_ros.evaluation.world.truth import WorldTruth

SHOWN = {"velocity": (2,), "ahead": (len(HORIZONS), 2), "covariance": (len(HORIZONS), 3), "seen": (2,)}
"""The columns of what a tracker shows. `ahead` holds its forecasts and `seen` where it last saw the object, both as
offsets from the position. `covariance` holds each forecast's xx, xy and yy."""

_CHI2_90 = 4.605  # the squared Mahalanobis distance within which 90 % of a 2D normal distribution lies


class GroundScorer(NamedTuple):
    """Scores what was shown at the ground truth's frames, for each of some classes. The tracker reports `offered`."""

    truth: WorldTruth
    classes: Sequence[str]
    offered: set[str]

    def scenes(self, shown: GroundFrames) -> dict[str, Comparison]:
        return {name: self.truth.judged(shown, name, self.offered).scene for name in self.classes}

    def hota(self, shown: GroundFrames) -> dict[str, Tally]:
        return {name: metrics.hota(scene) for name, scene in self.scenes(shown).items()}

    def with_errors(self, shown: GroundFrames, measure: Callable[[Comparison], Tally]) -> dict[str, Tally]:
        truth, tallies = self.truth, {}
        for name in self.classes:
            scene, labels, rows = truth.judged(shown, name, self.offered)
            ids, times = truth.objects.index.ids[labels], truth.stamps[shown.index.frame[rows]]
            tallies[name] = measure(scene) | {"errors": errors(truth.trajectories, ids, times, shown, rows)}
        return tallies


def against_later(later: Trajectories, shown: GroundFrames, stamps: Array) -> dict[str, Tally]:
    """Each object against its own track's later estimates."""
    rows = np.arange(len(shown.positions))
    return {"all": {"errors": errors(later, shown.index.ids, stamps[shown.index.frame], shown, rows)}}


def held(shown: GroundFrames) -> GroundFrames:
    """Each object where it was last seen."""
    return shown.moved(shown.positions[:, :2] + shown.columns["seen"])


def errors(trajectories: Trajectories, ids: Array, times: Array, shown: GroundFrames, rows: Array) -> Tally:
    """Sums over the `rows` of `shown`, which are the objects `ids`. Most have an entry for each horizon."""
    own = {name: values[rows] for name, values in shown.columns.items()}
    true = np.stack([trajectories.places(ids, times + horizon) for horizon in HORIZONS], axis=1)
    true -= shown.positions[rows, None, :2]
    guesses = {
        "forecast": own["ahead"],
        "still": own["seen"][:, None],
        "constant_velocity": own["velocity"][:, None] * np.array(HORIZONS)[:, None],
    }
    (x, y), (xx, xy, yy) = np.moveaxis(true - own["ahead"], 2, 0), np.moveaxis(own["covariance"].astype(float), 2, 0)
    speed_errors = np.linalg.norm(trajectories.velocities(ids, times) - own["velocity"], axis=1)
    return {
        "count": np.isfinite(x).sum(axis=0),
        **{name: np.nansum(np.linalg.norm(true - guess, axis=2), axis=0) for name, guess in guesses.items()},
        "covered": 100 * (yy * x * x - 2 * xy * x * y + xx * y * y <= _CHI2_90 * (xx * yy - xy * xy)).sum(axis=0),
        "velocity_count": int(np.isfinite(speed_errors).sum()),
        "velocity": float(np.nansum(speed_errors)),
    }


def mean_errors(classes: Mapping[str, Tally]) -> Tally:
    """Means within each class, and then over the classes. None where nothing could be measured."""

    def mean(name: str, count: str) -> list[float | None]:
        sums, counts = (np.array([one["errors"][key] for one in classes.values()], float).T for key in (name, count))
        pairs = zip(np.atleast_2d(sums), np.atleast_2d(counts), strict=True)
        return [float((total[n > 0] / n[n > 0]).mean()) if n.any() else None for total, n in pairs]

    curves = {name: mean(name, "count") for name in ("forecast", "still", "constant_velocity", "covered")}
    return curves | {"velocity": mean("velocity", "velocity_count")[0]}
