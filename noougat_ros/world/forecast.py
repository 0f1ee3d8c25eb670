"""Where a track will be: its estimate, carried along its turn and its braking, and corrected by the network."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .kalman import dot, wrapped
from .motion import WANDER
from .state import ACCELERATION, STATIONARY, VX, VY, VZ, YAW, YAW_RATE, X, Y, Z

STEP = 0.04  # radians of a turn that count as straight
NEGLIGIBLE = 0.002  # metres a second
SPEEDING = 2.0  # seconds for which an acceleration lasts
BRAKING = 3.0  # and more, for each metre a second squared of braking
TURNING = 2.0
MOVING = 0.4  # the probability of moving from which an object goes its whole way

SHIFTS, POSITION_TRUST, VELOCITY_TRUST, SPREADS = 0, 8, 9, 10
"""Where a track's corrections start: four shifts, two factors and four variances. Pairs are along and across."""

POSITION, VELOCITY, HEADING, TURN_RATE, COVARIANCE, MOTION = 0, 3, 6, 7, 8, 44
"""Where the parts of a row of motion start, and its length."""


@kernel
def shift_weights(seconds: float) -> tuple[float, float, float, float]:
    """How far each of the network's shifts has moved the object: an offset, a velocity and two fading accelerations."""
    return 1.0, seconds, seconds**2 / (2 + 4 * seconds), seconds**2 / (2 + seconds / 3)


@kernel
def spread_weights(seconds: float) -> tuple[float, float, float, float]:
    return 1.0, seconds**2, seconds**3, seconds**4 / (1 + seconds / 5)


@kernel
def coast(mean: Array, seconds: float) -> tuple[float, float, float, float, float, float]:
    """The way gone and the velocity, in x and y, the turn and its rate. What brakes comes to rest, and stays."""
    if (abs(mean[ACCELERATION]) + abs(mean[YAW_RATE]) * (1 + abs(mean[VX]) + abs(mean[VY]))) * seconds < NEGLIGIBLE:
        return mean[VX] * seconds, mean[VY] * seconds, mean[VX], mean[VY], 0.0, mean[YAW_RATE]
    speed, direction = math.hypot(mean[VX], mean[VY]), math.atan2(mean[VY], mean[VX])
    push = mean[ACCELERATION] * math.cos(direction - mean[YAW])
    lasting = SPEEDING + BRAKING * max(-push, 0.0)
    if speed + push * lasting < 0:
        seconds = min(seconds, -lasting * math.log1p(speed / (push * lasting)))
    x = y = gone = turn = 0.0
    steps = 1 + int(min(abs(mean[YAW_RATE]) * seconds / STEP, 8.0))
    for step in range(1, steps + 1):
        time = seconds * step / steps
        further = speed * time + push * lasting * (time + lasting * math.expm1(-time / lasting))
        before, turn = turn, -mean[YAW_RATE] * TURNING * math.expm1(-time / TURNING)
        x += (further - gone) * math.cos(direction + (before + turn) / 2)
        y += (further - gone) * math.sin(direction + (before + turn) / 2)
        gone = further
    speed -= push * lasting * math.expm1(-seconds / lasting)
    rate = mean[YAW_RATE] - turn / TURNING
    return x, y, speed * math.cos(direction + turn), speed * math.sin(direction + turn), turn, rate


@subroutine
def travel(track: Record, seconds: float) -> tuple[float, float, float, float, float, float]:
    """As `coast`. What most likely stands still stays put: the chance that it starts is in its covariance."""
    x, y, vx, vy, turn, rate = coast(track.estimate.mean, seconds)
    share = min((1 - track.weights[STATIONARY]) / MOVING, 1.0)
    return share * x, share * y, share * vx, share * vy, share * turn, share * rate


@subroutine
def _add_block(
    covariance: Array, row: int, column: int, course: tuple[float, float], along: float, across: float
) -> None:
    cos, sin = course
    covariance[row, column] += along * cos * cos + across * sin * sin
    covariance[row + 1, column + 1] += along * sin * sin + across * cos * cos
    covariance[row, column + 1] += (along - across) * cos * sin
    covariance[row + 1, column] += (along - across) * cos * sin


@subroutine
def _covariance(out: Array, track: Record, seconds: float, course: tuple[float, float]) -> None:
    own, learned = track.estimate.covariance, track.corrections
    near, far = learned[POSITION_TRUST], learned[VELOCITY_TRUST]
    for i in range(3):
        for k in range(3):
            mixed, rate = near * far * own[i, VX + k], far**2 * own[VX + i, VX + k]
            out[i, k] = near**2 * own[i, k] + seconds * (mixed + near * far * own[k, VX + i]) + seconds**2 * rate
            out[i, VX + k] = out[VX + k, i] = mixed + seconds * rate
            out[VX + i, VX + k] = rate
    out[Z, Z] += WANDER * (seconds**2 + 0.1)
    out[VZ, VZ] += WANDER
    for term, weight in enumerate(spread_weights(seconds)):
        along, across = learned[SPREADS + 2 * term], learned[SPREADS + 2 * term + 1]
        _add_block(out, X, X, course, weight * along, weight * across)
        if term:  # as of a velocity, a random walk of it, and an acceleration
            rate = (1.0, 3 * seconds, 4 * seconds**2 / (1 + seconds / 5))[term - 1]
            mixed = (seconds, 1.5 * seconds**2, 2 * seconds**3 / (1 + seconds / 5))[term - 1]
            _add_block(out, VX, VX, course, rate * along, rate * across)
            _add_block(out, X, VX, course, mixed * along, mixed * across)
            _add_block(out, VX, X, course, mixed * along, mixed * across)


@subroutine
def _heading(track: Record, wheeled: bool, vx: float, vy: float, turn: float) -> float:
    """The yaw is turned to the way that the object goes, or else to the way that its detector has mostly said."""
    yaw = track.estimate.mean[YAW] + turn
    moving = (1 - track.weights[STATIONARY]) * math.hypot(vx, vy)
    if not wheeled and moving > 0.3:
        return math.atan2(vy, vx)
    forwards = track.forwards + (vx * math.cos(yaw) + vy * math.sin(yaw)) ** 3 * (moving > 0.5) / 5
    return yaw if forwards >= 0 else yaw + math.pi


@subroutine
def _move_frame(out: Array, covariance: Array, frame: Array) -> None:
    for first in (POSITION, VELOCITY):
        x, y, z = out[first], out[first + 1], out[first + 2]
        for i in range(3):
            out[first + i] = frame[i, X] * x + frame[i, Y] * y + frame[i, Z] * z + frame[i, 3] * (first == POSITION)
    out[HEADING] += math.atan2(frame[Y, X], frame[X, X])
    for _ in range(2):  # turn the rows, and transpose
        before = covariance.copy()
        for column in range(6):
            for i in range(6):
                covariance[column, i] = dot(frame[i % 3], before[i - i % 3 :, column])


@kernel
def motions(tracks: Array, kinds: Array, slots: Array, stamps: Array, frame: Array) -> Array:
    """(slots, stamps, MOTION). `frame` leads from the tracker's own frame to the world's."""
    out, moved = np.empty((len(slots), len(stamps), MOTION)), (frame != np.eye(4)).any()
    covariance = np.empty((6, 6))
    for row in range(len(slots)):
        track = tracks[slots[row]]
        mean, course = track.estimate.mean, (math.cos(track.course), math.sin(track.course))
        for column in range(len(stamps)):
            own, seconds = out[row, column], max(stamps[column] - track.stamp, 0.0)
            x, y, vx, vy, turn, own[TURN_RATE] = travel(track, seconds)
            weights, later = shift_weights(seconds), shift_weights(seconds + 1e-4)
            for term in range(4):
                along, across = track.corrections[SHIFTS + 2 * term], track.corrections[SHIFTS + 2 * term + 1]
                east, north = along * course[0] - across * course[1], along * course[1] + across * course[0]
                rate = (later[term] - weights[term]) / 1e-4
                x, y, vx, vy = x + weights[term] * east, y + weights[term] * north, vx + rate * east, vy + rate * north
            own[X], own[Y], own[Z] = mean[X] + x, mean[Y] + y, mean[Z] + seconds * mean[VZ]
            own[VX], own[VY], own[VZ] = vx, vy, mean[VZ]
            own[HEADING] = _heading(track, kinds[track.label].wheeled, vx, vy, turn)
            _covariance(covariance, track, seconds, course)
            if moved:
                _move_frame(own, covariance, frame)
            own[HEADING] = wrapped(own[HEADING], math.tau)
            for i in range(36):
                own[COVARIANCE + i] = covariance[i // 6, i % 6]
    return out
