"""What the world's network is told of a track. Vectors are along and across the track's course."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record, clamp

from .classes import CYCLE, PERSON, VEHICLE
from .ground import clearance_of
from .state import (
    ACCELERATION,
    CAMERA,
    CRUISING,
    HEIGHT,
    LENGTH,
    MANOEUVRING,
    MODALITIES,
    SOLID,
    STATIONARY,
    VX,
    VY,
    YAW,
    YAW_RATE,
    X,
    Y,
)


def _floats(*names: str | tuple[str, int]) -> np.dtype:
    return np.dtype([(name, "f4") if isinstance(name, str) else (name[0], "f4", name[1]) for name in names])


SIGHTINGS = _floats(
    *("seen", "hits", "fresh", "missed", "shown", "level", "recent_level", "mean_level", "best_level"),
    *("probability", "mean_probability", "floor", "belief", "mean_belief", "misfit"),
)
EVIDENCE = np.dtype(
    [
        *_floats("person", "vehicle", "cycle", "age", "sensors", "rivalled", "crowded", "cut", "range").descr,
        *_floats("clearance", "oddness", "moving").descr,
        ("sightings", SIGHTINGS, MODALITIES),
    ]
)
"""For its existence."""

SITUATION = _floats(
    *("wheeled", "person", "stationary", "stationary_odds", "manoeuvring", "age", "step", "range", "cut", "crowded"),
    *(
        "solid",
        "ranged",
        "cameras",
        "level",
        "misfit",
        ("position_doubt", 2),
        ("velocity_doubt", 2),
        "side",
        "facing",
        "stature",
        "clearance",
    ),
)
"""For its motion: numbers that a mirror leaves as they are."""

MOTION_CUES = np.dtype(
    [
        *((name, "f4", 2) for name in ("velocity", "cruising", "manoeuvring", "acceleration", "sharp_acceleration")),
        *((name, "f4", 2) for name in ("robot", "road", "sight", "far", "still")),
        ("trend", "f4", (3, 2)),
        ("drift", "f4", (2, 2)),
    ]
)
"""And vectors, in metres and seconds. The network's corrections are sums of these."""


@subroutine
def _sightings(out: Record, history: Record, now: float) -> None:
    out.seen, out.hits = history.hits > 0, math.log1p(min(history.hits, 30.0)) / 2
    out.fresh = math.exp(-5 * max(now - history.seen, 0.0)) if history.hits else 0.0
    out.missed, out.shown = (history.chances - history.shown) / 3, history.shown / 3
    out.level, out.recent_level, out.mean_level = history.level, history.recent_level, history.mean_level
    out.best_level, out.probability, out.mean_probability = (
        history.best_level,
        history.probability,
        history.mean_probability,
    )
    out.floor, out.belief, out.mean_belief, out.misfit = (
        history.floor,
        history.belief,
        history.mean_belief,
        history.misfit,
    )


@subroutine
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@subroutine
def _range_of(track: Record) -> float:
    return math.hypot(track.estimate.mean[X] - track.origin[X], track.estimate.mean[Y] - track.origin[Y]) + 1e-3


@subroutine
def _evidence(out: Record, track: Record, kind: Record, scene: Record) -> None:
    mean = track.estimate.mean
    out.person, out.vehicle, out.cycle = kind.family == PERSON, kind.family == VEHICLE, kind.family == CYCLE
    out.age, out.sensors = math.log1p(min(track.frames, 30.0)) / 2, min(_count_bits(track.held & scene.live), 3) - 1
    out.rivalled, out.crowded, out.cut, out.range = (
        track.rivalled,
        track.crowded,
        2 * track.cut,
        min(_range_of(track) / 30, 2.0),
    )
    height, variance = clearance_of(scene, mean)
    out.clearance = min(math.log1p(height**2 / (variance + 0.04)), 3.0) / 2 if kind.grounded else 0.0
    oddness = 0.0
    for axis in range(3):
        oddness += ((mean[LENGTH + axis] / kind.size[axis] - 1) / kind.spread[axis]) ** 2
    out.oddness, out.moving = min(math.log1p(oddness), 3.0) / 2, 1 - track.weights[STATIONARY]
    for modality in range(MODALITIES):
        _sightings(out.sightings[modality], track.histories[modality], track.stamp)


@subroutine
def _store(out: Array, x: float, y: float, course: tuple[float, float]) -> None:
    out[0], out[1] = x * course[0] + y * course[1], y * course[0] - x * course[1]


@subroutine
def _doubts(out: Array, covariance: Array, first: int, course: tuple[float, float]) -> float:
    """Writes the logs of the standard deviations, and returns the whole one."""
    cos, sin = course
    xx, xy, yy = covariance[first, first], covariance[first, first + 1], covariance[first + 1, first + 1]
    along = max(xx * cos * cos + 2 * xy * cos * sin + yy * sin * sin, 0.0)
    out[0], out[1] = math.log(along + 1e-3) / 4, math.log(max(xx + yy - along, 0.0) + 1e-3) / 4
    return math.sqrt(max(xx + yy, 0.0))


@subroutine
def _acceleration(out: Array, mean: Array, course: tuple[float, float]) -> None:
    x = mean[ACCELERATION] * math.cos(mean[YAW]) - mean[YAW_RATE] * mean[VY]
    _store(out, x, mean[ACCELERATION] * math.sin(mean[YAW]) + mean[YAW_RATE] * mean[VX], course)


@subroutine
def _motion(out: Record, cues: Record, track: Record, kind: Record, scene: Record) -> None:
    mean, weights = track.estimate.mean, track.weights
    vx, vy = mean[VX], mean[VY]
    backwards = vx * math.cos(mean[YAW]) + vy * math.sin(mean[YAW]) < 0
    if kind.wheeled:
        track.course = mean[YAW] + math.pi * backwards
    else:
        track.course = math.atan2(vy, vx) if vx or vy else math.atan2(scene.base[Y, X], scene.base[X, X])
    course, distance = (math.cos(track.course), math.sin(track.course)), _range_of(track)

    out.wheeled, out.person = kind.wheeled, kind.family == PERSON
    out.stationary, out.manoeuvring = weights[STATIONARY], weights[MANOEUVRING]
    out.stationary_odds = clamp(
        math.log(weights[STATIONARY] / (weights[CRUISING] + weights[MANOEUVRING])) / 4, -2.0, 2.0
    )
    out.age, out.step = (
        math.log(clamp(track.stamp - track.born, 0.03, 5.0)) / 2,
        math.log(clamp(track.step * 10, 0.3, 6.0)),
    )
    out.range, out.cut, out.crowded = min(distance / 30, 2.5), 2 * track.cut, track.crowded
    out.solid = track.histories[SOLID].hits > 0 and track.stamp - track.histories[SOLID].seen < 0.5
    out.ranged, out.cameras = track.stamp - track.ranged < 0.5, math.log(min(_count_bits(track.held), 8))
    history = track.histories[SOLID if out.solid else CAMERA]
    out.level, out.misfit = history.recent_level, history.misfit
    spread = _doubts(out.position_doubt, track.estimate.covariance, X, course)
    doubt = _doubts(out.velocity_doubt, track.estimate.covariance, VX, course)
    east, north, forwards = mean[X] - track.origin[X], mean[Y] - track.origin[Y], scene.base[:, X]
    driving = min(math.hypot(scene.base_velocity[X], scene.base_velocity[Y]), 1.0)
    out.side = driving * min(abs(north * forwards[X] - east * forwards[Y]) / 5, 3.0)
    out.facing = driving * (course[0] * forwards[X] + course[1] * forwards[Y])

    height, variance = clearance_of(scene, mean)
    out.stature = clamp((mean[HEIGHT] / kind.size[2] - 1) / kind.spread[2], -3.0, 3.0)
    out.clearance = clamp(height / math.sqrt(variance), -3.0, 3.0) * kind.grounded

    parked, share = track.modes[STATIONARY].mean, min(4 * weights[STATIONARY], 1.0)
    _store(cues.still, share * (parked[X] - mean[X]), share * (parked[Y] - mean[Y]), course)
    _store(cues.far, spread * east / distance / 2, spread * north / distance / 2, course)
    _store(cues.velocity, vx, vy, course)
    for cue, mode in ((cues.cruising, CRUISING), (cues.manoeuvring, MANOEUVRING)):
        share = min(4 * (1 - weights[STATIONARY]), 1.0)
        _store(cue, share * (track.modes[mode].mean[VX] - vx), share * (track.modes[mode].mean[VY] - vy), course)
    _acceleration(cues.acceleration, mean, course)
    _acceleration(cues.sharp_acceleration, track.modes[MANOEUVRING].mean, course)
    share = min(doubt / 4, 1.0)
    _store(cues.robot, share * scene.base_velocity[X], share * scene.base_velocity[Y], course)
    ahead = driving * (vx * forwards[X] + vy * forwards[Y])
    _store(cues.road, (ahead * forwards[X] - driving * vx) / 2, (ahead * forwards[Y] - driving * vy) / 2, course)
    _store(cues.sight, share * east / distance, share * north / distance, course)
    for k in range(3):
        _store(
            cues.trend[k],
            (track.trend[k, X] - vx) * (track.frames > 1),
            (track.trend[k, Y] - vy) * (track.frames > 1),
            course,
        )
    for k in range(2):
        _store(cues.drift[k], track.drift[k, X], track.drift[k, Y], course)


@kernel
def describe(tracks: Array, scenes: Array, kinds: Array, evidence: Array, situations: Array, cues: Array) -> None:
    """Fill in a record of each kind for each track that the message touched."""
    row = 0
    for track in tracks[: scenes[0].count]:
        if track.touched:
            _evidence(evidence[row], track, kinds[track.label], scenes[0])
            _motion(situations[row], cues[row], track, kinds[track.label], scenes[0])
            row += 1
