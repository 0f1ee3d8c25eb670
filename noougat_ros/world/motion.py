"""How objects move: an interacting multiple model filter of standing still, cruising and manoeuvring."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .state import (
    ACCELERATION,
    CRUISING,
    HEIGHT,
    LENGTH,
    MANOEUVRING,
    MODES,
    STATE,
    STATIONARY,
    VX,
    VY,
    VZ,
    WIDTH,
    YAW,
    YAW_RATE,
    X,
    Y,
    Z,
)

# Variances that are gained in a second.
WANDER = 0.005  # of any position, since poses drift
CRUISE_SHARE = 0.1  # of a class's agility
MANOEUVRE_SHARE = 4.0
WHEELED_CRUISE = 0.1  # and of a wheeled class's, along its length
WHEELED_MANOEUVRE = 0.5
SIDEWAYS = 0.05
MANOEUVRE_SIDEWAYS = 2.5
CRUISE_JERK = 0.1
MANOEUVRE_JERK = 18.0
CRUISE_STEERING = 0.0003
MANOEUVRE_STEERING = 0.1
YAW_WANDER = 0.001
MANOEUVRE_YAW_WANDER = 0.003
SPIN = 0.5  # of the yaw of what has no wheels
CLIMB = 0.0005  # of the vertical speed, for each metre a second

ACCELERATION_MEMORY = 6.0  # seconds
STEERING_MEMORY = 8.0

# Switches between modes, a second.
STARTS = 0.02
WALKER_STARTS = 0.1
STOPS = 0.5  # of what has no speed left
STOPPED = 0.3  # metres a second
SWERVES = 0.2
SETTLES = 0.3


@subroutine
def _shear(gaussian: Record, target: int, source: int, factor: float) -> None:
    """The covariance after adding a multiple of one variable to another."""
    covariance = gaussian.covariance
    for k in range(STATE):
        covariance[target, k] += factor * covariance[source, k]
    for k in range(STATE):
        covariance[k, target] += factor * covariance[k, source]


@subroutine
def _scale(gaussian: Record, target: int, factor: float) -> None:
    gaussian.mean[target] *= factor
    for k in range(STATE):
        gaussian.covariance[target, k] *= factor
        gaussian.covariance[k, target] *= factor


@subroutine
def add_variance(gaussian: Record, first: int, yaw: float, along: float, across: float) -> None:
    """To two neighbouring variables that form a vector on the ground."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    gaussian.covariance[first, first] += along * cos * cos + across * sin * sin
    gaussian.covariance[first + 1, first + 1] += along * sin * sin + across * cos * cos
    gaussian.covariance[first, first + 1] += (along - across) * cos * sin
    gaussian.covariance[first + 1, first] += (along - across) * cos * sin


@kernel
def loosen_scale(gaussian: Record, scene: Record, origin: Array, moving: bool, variance: float) -> None:
    """One camera sees the same if an object is larger, further away and faster in proportion."""
    mean, own = gaussian.mean, scene.base_velocity
    velocity = moving * (mean[VX] - own[X]), moving * (mean[VY] - own[Y])
    motion = (mean[X] - origin[X], mean[Y] - origin[Y], mean[Z] - origin[Z], *velocity, 0.0, 0.0, 0.0, 0.0)
    line = (*motion, mean[LENGTH], mean[WIDTH], mean[HEIGHT])
    for i in range(STATE):
        for k in range(STATE):
            gaussian.covariance[i, k] += variance * line[i] * line[k]


@kernel
def carry(gaussian: Record, seconds: float) -> None:
    """Move half as far as the velocity goes in that time, which may be negative."""
    for axis in range(3):
        gaussian.mean[X + axis] += gaussian.mean[VX + axis] * seconds / 2
        _shear(gaussian, X + axis, VX + axis, seconds / 2)


@kernel
def steer(gaussian: Record, seconds: float) -> None:
    """Let the yaw rate and the acceleration change the velocity."""
    mean = gaussian.mean
    turn, vx, vy = mean[YAW_RATE] * seconds, mean[VX], mean[VY]
    cos, sin = math.cos(mean[YAW] + turn / 2), math.sin(mean[YAW] + turn / 2)
    mean[VX] = vx * math.cos(turn) - vy * math.sin(turn) + mean[ACCELERATION] * seconds * cos
    mean[VY] = vx * math.sin(turn) + vy * math.cos(turn) + mean[ACCELERATION] * seconds * sin
    mean[YAW] += turn
    for target, source, factor in (
        (VX, VY, -turn),
        (VY, VX, turn),
        (VX, YAW_RATE, -vy * seconds),
        (VY, YAW_RATE, vx * seconds),
        (VX, ACCELERATION, cos * seconds),
        (VY, ACCELERATION, sin * seconds),
        (YAW, YAW_RATE, seconds),
    ):
        _shear(gaussian, target, source, factor)


@kernel
def predict(gaussian: Record, mode: int, kind: Record, seconds: float) -> None:
    covariance, yaw, brisk = gaussian.covariance, gaussian.mean[YAW], mode == MANOEUVRING
    add_variance(gaussian, X, 0.0, WANDER * seconds, WANDER * seconds)
    covariance[Z, Z] += WANDER * seconds
    covariance[YAW, YAW] += ((MANOEUVRE_YAW_WANDER if brisk else YAW_WANDER) if kind.wheeled else SPIN) * seconds
    if mode == STATIONARY:
        for variable in (VX, VY, VZ, YAW_RATE, ACCELERATION):
            _scale(gaussian, variable, 0.0)
        return
    speed = math.hypot(gaussian.mean[VX], gaussian.mean[VY])
    carry(gaussian, seconds)
    if kind.wheeled:
        along = kind.agility * (WHEELED_MANOEUVRE if brisk else WHEELED_CRUISE)
        add_variance(gaussian, VX, yaw, along * seconds, (MANOEUVRE_SIDEWAYS if brisk else SIDEWAYS) * seconds)
        _scale(gaussian, ACCELERATION, math.exp(-seconds / ACCELERATION_MEMORY))
        _scale(gaussian, YAW_RATE, math.exp(-seconds / STEERING_MEMORY))
        rolling = min(speed / 3 + 0.1, 1.0) / (1 + (speed / 15) ** 2)  # it turns neither at rest nor sharply at speed
        covariance[ACCELERATION, ACCELERATION] += (MANOEUVRE_JERK if brisk else CRUISE_JERK) * seconds
        covariance[YAW_RATE, YAW_RATE] += (MANOEUVRE_STEERING if brisk else CRUISE_STEERING) * rolling * seconds
        steer(gaussian, seconds)
    else:
        push = kind.agility * (MANOEUVRE_SHARE if brisk else CRUISE_SHARE) * seconds
        add_variance(gaussian, VX, 0.0, push, push)
    covariance[VZ, VZ] += (CLIMB * speed if kind.grounded else kind.agility) * seconds
    carry(gaussian, seconds)


@kernel
def merge(merged: Record, modes: Record, weights: tuple[float, float, float]) -> None:
    for i in range(STATE):
        merged.mean[i] = modes[0].mean[i]
        for mode in range(1, MODES):
            merged.mean[i] += weights[mode] * (modes[mode].mean[i] - modes[0].mean[i])
    merged.covariance[:] = 0.0
    for mode in range(MODES):
        own, weight = modes[mode], weights[mode]
        for i in range(STATE):
            apart = own.mean[i] - merged.mean[i]
            for k in range(STATE):
                merged.covariance[i, k] += weight * (own.covariance[i, k] + apart * (own.mean[k] - merged.mean[k]))


@subroutine
def merge_modes(track: Record) -> None:
    merge(track.estimate, track.modes, (track.weights[0], track.weights[1], track.weights[2]))


@subroutine
def _stopping(gaussian: Record) -> float:
    """From 1 for what has come to rest, to 0 for what is surely moving."""
    variance = STOPPED**2 + (gaussian.covariance[VX, VX] + gaussian.covariance[VY, VY]) / 2
    return STOPPED / math.sqrt(variance) * math.exp(-(gaussian.mean[VX] ** 2 + gaussian.mean[VY] ** 2) / (2 * variance))


@kernel
def advance(track: Record, kind: Record, seconds: float, spare: Record) -> None:
    """Mix the modes and predict each."""
    span, weights = min(seconds, 1.0), track.weights
    starting = weights[STATIONARY] * (STARTS if kind.wheeled else WALKER_STARTS) * span
    swerving, settling = weights[CRUISING] * SWERVES * span, weights[MANOEUVRING] * SETTLES * span
    halting = weights[CRUISING] * STOPS * span * _stopping(track.modes[CRUISING])
    braking = weights[MANOEUVRING] * STOPS * span * _stopping(track.modes[MANOEUVRING])
    inflows = (
        (weights[STATIONARY] - starting, halting, braking),
        (0.0, max(weights[CRUISING] - halting - swerving, 1e-12), settling),
        (starting, swerving, max(weights[MANOEUVRING] - braking - settling, 1e-12)),
    )
    for mode in range(MODES):
        still, cruising, manoeuvring = inflows[mode]
        total = weights[mode] = still + cruising + manoeuvring
        merge(spare[mode], track.modes, (still / total, cruising / total, manoeuvring / total))
    for mode in range(MODES):
        track.modes[mode] = spare[mode]
        predict(track.modes[mode], mode, kind, seconds)
