"""What is learned of each sensor while it runs: its scale of scores, its noise, its view, and whether to believe it."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record, clamp

from .kalman import dot
from .measurement import STRAY, stray_channel_of
from .state import BOTTOM, CAMERA, LEFT, RIGHT, SECTORS, TOP, X, Y, Z

SURE_LOGIT = 5.0  # probabilities beyond it are alike
LEAST_PERCENT = 20.0  # the usual best from which scores that are never negative are percentages, or shares of it
SCORE_MEMORY = 30.0  # seconds
NOISE_RATE = 0.01
USUAL_MISFIT = 0.6
LEAST_NOISE = 0.3
MOST_NOISE = 30.0
DISSENT_MEMORY = 1.0  # seconds
DISTRUST = 0.7


@subroutine
def _logit(sensor: Record, score: float) -> float:
    if sensor.improbable > 0.1 and (sensor.negative > 0.02 or sensor.highest < LEAST_PERCENT):
        return score * min(1.0, LEAST_PERCENT / max(sensor.highest, -sensor.lowest, 1.0))
    unit = 1.0 if sensor.improbable <= 0.1 else 100.0 if sensor.highest <= 100 else sensor.highest
    share = clamp(score / unit, 1e-6, 1 - 1e-6)
    return clamp(math.log(share / (1 - share)), -SURE_LOGIT, SURE_LOGIT)


@subroutine
def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30.0)))


@kernel
def read_scores(sensor: Record, observations: Array) -> None:
    """Give each observation its probability and level. The limits follow in bounded steps, so no outlier moves them."""
    if not len(observations):
        return
    lowest, highest, improbable, negative = math.inf, -math.inf, 0, 0
    for seen in observations:
        lowest, highest = min(lowest, seen.score), max(highest, seen.score)
        improbable, negative = improbable + (not -0.05 <= seen.score <= 1.05), negative + (seen.score < 0)
    sensor.scored += 1
    slow = max(1 / sensor.scored, sensor.interval / SCORE_MEMORY)
    quick = min(8 * slow, 1.0 if sensor.scored < 3 else 0.5)
    sensor.improbable += slow * (improbable / len(observations) - sensor.improbable)
    sensor.negative += slow * (negative / len(observations) - sensor.negative)
    limit = math.inf if sensor.scored == 1 else max(abs(sensor.highest), abs(sensor.lowest), 1.0)
    sensor.highest += (quick if highest > sensor.highest else slow) * clamp(highest - sensor.highest, -limit, limit)
    sensor.lowest += (quick if lowest < sensor.lowest else slow) * clamp(lowest - sensor.lowest, -limit, limit)

    best = max(_logit(sensor, sensor.highest), 1.0)
    floor = min(_logit(sensor, sensor.lowest), 0.0)
    for seen in observations:
        logit = _logit(sensor, seen.score)
        seen.probability, seen.level = _sigmoid(logit), clamp((logit - floor) / (best - floor), 0.0, 1.2)


@subroutine
def score_probability(sensor: Record, score: float) -> float:
    return _sigmoid(_logit(sensor, score))


@subroutine
def learn_noise(sensor: Record, rows: Record) -> None:
    for row in range(rows.count):
        channel = rows.channel[row]
        if channel >= 0 and (channel != stray_channel_of(sensor) or rows.misfit[row] < STRAY):
            change = NOISE_RATE * rows.share[row] * (min(rows.misfit[row], 4.0) - USUAL_MISFIT)
            sensor.noise[channel] = clamp(sensor.noise[channel] * (1 + change), LEAST_NOISE, MOST_NOISE)


@subroutine
def angles(sensor: Record, direction: tuple[float, float, float]) -> tuple[float, float]:
    """Right of and below a camera's axis."""
    right, down = dot(direction, sensor.rotation[:, X]), dot(direction, sensor.rotation[:, Y])
    ahead = dot(direction, sensor.rotation[:, Z])
    return math.atan2(right, ahead), math.atan2(down, math.sqrt(right**2 + ahead**2))


@subroutine
def sector_of(sensor: Record, offset: tuple[float, float, float]) -> int:
    bearing = math.atan2(dot(offset, sensor.rotation[:, Y]), dot(offset, sensor.rotation[:, X]))
    return int((bearing / math.tau + 0.5) * SECTORS) % SECTORS


@subroutine
def in_view(sensor: Record, offset: tuple[float, float, float]) -> bool:
    """A 3D detector's view is where it has found objects before."""
    if sensor.modality != CAMERA:
        return math.hypot(offset[X], offset[Y]) < sensor.reach[sector_of(sensor, offset)]
    right, down = angles(sensor, offset)
    return sensor.limits[LEFT] < right < sensor.limits[RIGHT] and sensor.limits[TOP] < down < sensor.limits[BOTTOM]


@subroutine
def follow_dissent(sensor: Record, kept: int, lost: int) -> None:
    """It has kept or lost so many of the objects that it once showed, and that others still see in its view."""
    rate = min(sensor.interval / DISSENT_MEMORY, 0.3)
    if kept * 4 > lost:
        sensor.dissent *= 1 - rate
    elif lost >= 3:
        sensor.dissent += rate * (1 - sensor.dissent)
    else:  # nothing speaks for it or against it
        sensor.dissent *= 1 - rate / 30
