"""The ground that objects stand on, and the sizes of their classes. All objects share both, and teach them."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record, clamp

from .kalman import add_row, correct, dot
from .state import DEPTH, HEIGHT, LENGTH, MODES, STATE, X, Y, Z

KERB = 0.08  # metres by which the ground departs from a plane anywhere
FIRST_ROUGHNESS = 0.015
LEAST_ROUGHNESS = 0.002
ROUGHNESS_MEMORY = 20.0  # seconds of one object
ROUGHENING = 200.0  # metres of travel after which nothing is known of the roughness
FIRST_HEIGHT = 0.1  # how far the plane may be from the settings': metres, and a slope
FIRST_SLOPE = 0.015
PLANE_MEMORY = 20.0  # seconds
PLANE_REACH = 40.0  # metres of travel
PLANE_RATE = 0.3  # independent readings that one object gives the plane in a second
PATCH = 30.0  # metres over which the ground under one object is forgotten
PATCH_MEMORY = 20.0  # and seconds
SIZE_EVIDENCE = 30.0  # objects by which a class's size is remembered
LEAST_SIZE = 0.005
SIZE_RATE = 1.0  # objects' worth that one gives its class in a second
LEAST_MEASURED = 0.6  # share of the variance of its height that must be gone


@subroutine
def lay_ground(scene: Record, in_base: bool, height: float, frame: Array) -> None:
    """Level in the robot's base frame, or else in the world's, to which `frame` leads."""
    for axis in range(3):
        scene.ground_normal[axis] = scene.base[axis, Z] if in_base else frame[Z, axis]
    scene.ground_offset = height + (dot(scene.ground_normal, scene.base[:, 3]) if in_base else -frame[Z, 3])


@subroutine
def clearance(scene: Record, x: float, y: float, z: float) -> tuple[float, float]:
    """A point's height above the ground, and the variance of the ground there."""
    east, north = x - scene.base[X, 3], y - scene.base[Y, 3]
    learned = scene.ground[0] + scene.ground[1] * east + scene.ground[2] * north
    variance = (KERB * scene.roughness / FIRST_ROUGHNESS) ** 2 + scene.roughness**2 * (east**2 + north**2)
    return dot((x, y, z), scene.ground_normal) - scene.ground_offset - learned, variance


@subroutine
def clearance_of(scene: Record, mean: Array) -> tuple[float, float]:
    return clearance(scene, mean[X], mean[Y], mean[Z] - mean[HEIGHT] / 2)


@kernel
def stand(gaussian: Record, scene: Record, information: float, rows: Record) -> None:
    """Draw an object to the ground. One that is plainly off it, on a bridge or a shelf, is hardly drawn."""
    height, variance = clearance_of(scene, gaussian.mean)
    rows.count = 0
    off = 1 + (height**2 / (9 * (variance + gaussian.covariance[Z, Z] + gaussian.covariance[HEIGHT, HEIGHT] / 4))) ** 2
    gradient = add_row(rows, -height, off / information, 0.0, -1)
    gradient[X], gradient[Y] = scene.ground_normal[X] - scene.ground[1], scene.ground_normal[Y] - scene.ground[2]
    gradient[Z], gradient[HEIGHT] = scene.ground_normal[Z], -0.5
    correct(gaussian, rows, DEPTH)


@subroutine
def fresh_ground(track: Record, scene: Record, seconds: float, travel: float) -> float:
    """The information that the ground has for a track beyond what it gave before, as its errors persist."""
    _, variance = clearance_of(scene, track.estimate.mean)
    known = track.ground_information * math.exp(-travel / PATCH - seconds / PATCH_MEMORY)
    track.ground_information = max(known, 1 / variance)
    return track.ground_information - known


@kernel
def teach_ground(scene: Record, estimate: Record, seconds: float) -> None:
    mean, covariance = estimate.mean, estimate.covariance
    height, variance = clearance_of(scene, mean)
    own = max(covariance[Z, Z] - covariance[Z, HEIGHT] + covariance[HEIGHT, HEIGHT] / 4, 0.0)
    if height**2 > 16 * (variance + own) + 1:
        return
    terms = (1.0, mean[X] - scene.base[X, 3], mean[Y] - scene.base[Y, 3])
    weight = PLANE_RATE * seconds / (variance + height**2 / 4)
    for i in range(3):
        for k in range(3):
            scene.ground_moments[i, k] += weight * terms[i] * terms[k]
        scene.ground_moments[i, 3] += weight * terms[i] * (height + dot(terms, scene.ground))
    surprise = min((height**2 + min(own, variance)) / variance, 4.0) - 1
    scene.roughness = clamp(scene.roughness * (1 + surprise * seconds / ROUGHNESS_MEMORY), LEAST_ROUGHNESS, 0.05)


@kernel
def follow_ground(scene: Record, seconds: float, travel: float) -> None:
    """Forget some of what objects have taught, and fit the plane to the rest."""
    moments, kept = scene.ground_moments, math.exp(-seconds / PLANE_MEMORY - travel / PLANE_REACH)
    scene.roughness += (FIRST_ROUGHNESS - scene.roughness) * min(travel / ROUGHENING, 1.0)
    moments *= kept
    for _ in range(3):  # Gauss-Seidel steps, from the last fit
        for i in range(3):
            prior = 1 / (FIRST_SLOPE if i else FIRST_HEIGHT) ** 2
            miss = moments[i, 3] - dot(moments[i], scene.ground) - prior * scene.ground[i]
            scene.ground[i] += miss / (moments[i, i] + prior)


@subroutine
def size_variance(kind: Record, axis: int) -> float:
    """Of one more object of a class."""
    doubt = 1 / (1 / kind.size_doubt**2 + kind.size_evidence / kind.spread[2] ** 2)
    return kind.size[axis] ** 2 * (kind.spread[axis] ** 2 + doubt)


@kernel
def follow_class(track: Record, kind: Record) -> None:
    """Move the estimates to where they would be, had the class's present size been known from the start."""
    for axis in range(3):
        pull = clamp(kind.size[axis] - track.assumed_size[axis], -track.assumed_size[axis] / 2, math.inf)
        if abs(pull) > 0.002 * kind.size[axis]:
            track.assumed_size[axis] += pull
            for mode in range(MODES):
                own = track.modes[mode]
                share = pull / max(track.assumed_variance[axis], own.covariance[LENGTH + axis, LENGTH + axis])
                for k in range(STATE):
                    own.mean[k] += share * own.covariance[LENGTH + axis, k]
                for k in range(LENGTH, HEIGHT + 1):
                    own.mean[k] = max(own.mean[k], LEAST_SIZE)


@kernel
def teach_class(kind: Record, track: Record) -> None:
    """An object counts as far as its height has been measured, and not merely assumed."""
    estimate = track.estimate
    measured = 1 - estimate.covariance[HEIGHT, HEIGHT] / track.assumed_variance[2]
    fresh = min(measured - track.size_given, measured * track.step * SIZE_RATE)
    if fresh <= 0 or measured < LEAST_MEASURED:
        return
    track.size_given += fresh
    kind.size_evidence = min(kind.size_evidence + fresh, SIZE_EVIDENCE)
    rate = fresh / (kind.size_evidence + (kind.spread[2] / kind.size_doubt) ** 2)
    for axis in range(3):
        limit = 3 * math.sqrt(size_variance(kind, axis))
        miss = (estimate.mean[LENGTH + axis] - kind.size[axis]) / (max(measured, 0.3) if axis == 2 else 1.0)
        kind.size[axis] += rate * clamp(miss, -min(limit, kind.size[axis] / 2), limit)
