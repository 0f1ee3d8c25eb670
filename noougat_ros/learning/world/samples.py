"""What the network is asked while the tracker follows a drive, beside the right answers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.compiling import kernel
from noougat_ros.world.classes import BUILT_IN, CYCLE, PERSON, VEHICLE
from noougat_ros.world.engine import Network
from noougat_ros.world.forecast import travel
from noougat_ros.world.state import CAMERA, SOLID, VX, X
from noougat_ros.world.tracker import WorldTracker

from .detectors import SensorMessage
from .stages import Stage

HORIZONS = (0.0, 0.5, 1.0, 2.0, 3.0, 5.0)
HALF_SPAN = 0.3  # seconds either way over which a true velocity is taken
MATCH, MATCH_SHARE = 1.2, 0.2  # metres within which a track is a true object; and from one camera, a share of its range

ANSWER = np.dtype(
    [
        ("real", "f4"),  # NaN where the labels do not tell
        ("velocity", "f4", 2),  # the filter's errors along and across the course; NaN where unknown
        ("misses", "f4", (len(HORIZONS), 2)),
        ("covariance", "f4", (4, 4)),  # the filter's, of position and velocity
    ]
)


class Drive(NamedTuple):
    """`labelled` tells, for a time's number and (n, 3) places, whether an object there would have a label."""

    stage: Stage
    cameras: dict[str, Camera]
    messages: list[list[SensorMessage]]
    labelled: Callable[[int, Array], Array] | None = None
    ground: str = "base"


class WorldSamples(NamedTuple):
    evidence: Array
    situations: Array
    cues: Array
    answers: Array


def play(tracker: WorldTracker, stamp: float, pose: Array, messages: list[SensorMessage]) -> None:
    tracker.move(stamp, pose)
    for sensor, boxes, scores, classes, depths in messages:
        if boxes.shape[1] == 4:
            tracker.update(stamp, boxes, scores, classes, camera=sensor, depths=depths)
        else:
            tracker.update_3d(stamp, boxes, scores, classes, sensor=sensor)


@kernel
def _estimates(tracks: Array, kinds: Array, horizons: Array) -> tuple[Array, Array, Array]:
    """Of the touched tracks: family, course, height and tolerance; physical paths; and covariances."""
    slots = [slot for slot in range(len(tracks)) if tracks[slot].touched]
    facts, paths, covariances = (
        np.empty((len(slots), 4)),
        np.empty((len(slots), len(horizons) + 1, 2)),
        np.empty((len(slots), 4, 4)),
    )
    for row, slot in enumerate(slots):
        track = tracks[slot]
        mean, planar = track.estimate.mean, np.array([X, X + 1, VX, VX + 1])
        far = MATCH_SHARE * np.hypot(mean[0] - track.origin[0], mean[1] - track.origin[1])
        alone = track.histories[CAMERA].hits > 0 and track.stamp - track.histories[SOLID].seen > 0.5
        tolerance = MATCH * (2 if kinds[track.label].family == VEHICLE else 1)
        facts[row] = float(kinds[track.label].family), track.course, mean[2], max(tolerance, far * alone)
        for column, horizon in enumerate(horizons):
            x, y = travel(track, horizon)[:2]
            paths[row, column] = mean[0] + x, mean[1] + y
        paths[row, -1], covariances[row] = travel(track, 0.0)[2:4], track.estimate.covariance[planar][:, planar]
    return facts, paths, covariances


def _at(stage: Stage, stamps: Array) -> Array:
    """(stamps, objects, 2), NaN beyond an object's labels."""
    places = np.interp(stamps, stage.stamps, np.arange(len(stage.stamps)), np.nan, np.nan)
    known = np.nan_to_num(places).round(3)
    before, after = stage.boxes[np.floor(known).astype(int), :, :2], stage.boxes[np.ceil(known).astype(int), :, :2]
    return before + (after - before) * (places - np.floor(known))[:, None, None]


def _answers(drive: Drive, time: int, families: Array, facts: Array, paths: Array, covariances: Array) -> Array:
    stamp, (family, course, heights, tolerances) = drive.stage.stamps[time], facts.T
    truth = _at(drive.stage, stamp + np.array([*HORIZONS, HALF_SPAN, -HALF_SPAN])).transpose(1, 0, 2)
    truth[:, -2] = (truth[:, -2] - truth[:, -1]) / (2 * HALF_SPAN)
    apart = np.linalg.norm(paths[:, None, 0] - truth[:, 0], axis=2) / tolerances[:, None]
    alike = (family[:, None] == families) | (family[:, None] * families == 0)
    alike |= np.isin(family, (PERSON, CYCLE))[:, None] & np.isin(families, (PERSON, CYCLE))
    closeness = np.nan_to_num(1 - apart).clip(0) * alike
    rows, columns = linear_sum_assignment(closeness, maximize=True)
    rows, columns = rows[closeness[rows, columns] > 0], columns[closeness[rows, columns] > 0]

    answers, misses = np.zeros(len(facts), ANSWER), np.full(paths.shape, np.nan)
    if drive.labelled:
        answers["real"][~drive.labelled(time, np.c_[paths[:, 0], heights])] = np.nan
    answers["real"][rows], misses[rows] = 1, truth[columns, :-1] - paths[rows]
    turn = np.zeros((len(facts), 4, 4))
    turn[:, :2, :2] = turn[:, 2:, 2:] = np.array(
        [[np.cos(course), np.sin(course)], [-np.sin(course), np.cos(course)]]
    ).transpose(2, 0, 1)
    misses = misses @ turn[:, :2, :2].transpose(0, 2, 1)
    answers["misses"], answers["velocity"] = misses[:, :-1], misses[:, -1]
    answers["covariance"] = turn @ covariances @ turn.transpose(0, 2, 1)
    return answers


def samples_of(drive: Drive, weights: str, network: Network, rng: np.random.Generator) -> WorldSamples | None:
    """One message of each moment is sampled, since the others show the same tracks."""
    tracker, stage = WorldTracker(drive.cameras, weights=weights, ground=drive.ground), drive.stage
    engine, asked, parts = tracker.engine, [], []
    families = np.array([BUILT_IN[name].family if name in BUILT_IN else 0 for name in stage.classes])

    def recorded(*inputs: Array) -> tuple[Array, Array]:
        estimates = _estimates(engine.tracks[: engine.count], engine.classes.records, np.array(HORIZONS))
        asked.append(([one.copy() for one in inputs], estimates))
        return network(*inputs)

    engine.network = recorded
    for time, messages in enumerate(drive.messages):
        play(tracker, stage.stamps[time], stage.poses[time], messages)
        if asked:
            inputs, estimates = asked[rng.integers(len(asked))]
            parts.append((*inputs, _answers(drive, time, families, *estimates)))
            asked.clear()
    return WorldSamples(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
