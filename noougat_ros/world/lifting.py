"""A new track's first estimate, from one detection."""

import math

from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .aspect import choose_yaw, distance_by_size
from .flow import usual_flow
from .ground import clearance, clearance_of, follow_class, size_variance, stand
from .kalman import correct, dot
from .measurement import NEAR_SURFACE, linearise, nearest_depth, reach, stray_channel_of
from .motion import add_variance, merge_modes
from .state import (
    ACCELERATION,
    BOTTOM,
    CAMERA,
    CRUISING,
    DEPTH,
    HEIGHT,
    LEFT,
    LENGTH,
    MANOEUVRING,
    MODES,
    RIGHT,
    TOP,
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

FIRST_DOUBT = 1.0
PASSING_YAW = 0.06
BESIDE = 1.5  # metres from the camera to the flank of a vehicle that passes it
STRAY_YAW = 0.5  # more for one that manoeuvres
PARKED = 0.5  # the share of new objects that stand still
STANDING = 0.25  # and of those without wheels
FIRST_ACCELERATION = 0.7
FIRST_YAW_RATE = 0.08
FIRST_SIDEWAYS = 1.0  # metres a second
FAST = 2.5  # times its class's usual speed
FIRST_CLIMB = 0.02  # a slope
FLOW_TRUST = 5.0  # the weight of a precedent on the very spot, against all other guesses
FLOW_FOLLOWING = 10.0
FLOW_SPREAD = 0.25  # of the speed around a precedent's, as a share of the class's
DEPTH_GATE = 6.0


@kernel
def _guess_distance(rows: Record, kind: Record, seen: Record, sensor: Record, scene: Record) -> tuple[float, float]:
    """From the class's size, the ground and any depth. Also returns the size that goes with it, over the class's."""
    mean, origin, ray, cut = rows.trial[MODES].mean, sensor.origin, seen.ray, seen.cut
    by_height, by_width = distance_by_size(rows, kind, seen, TOP), distance_by_size(rows, kind, seen, LEFT)
    whole = not (cut[TOP] or cut[BOTTOM])
    by_size = by_height if whole else min(by_height, by_width)
    variance = size_variance(kind, 2) / kind.size[2] ** 2 + (0.0 if whole else 0.1)
    guess = math.log(by_size)

    above, _ = clearance(scene, origin[X], origin[Y], origin[Z])
    sinking = above - clearance(scene, origin[X] + ray[X], origin[Y] + ray[Y], origin[Z] + ray[Z])[0]
    sinking += mean[HEIGHT] / 2 / by_size
    if kind.grounded and above > 0 and sinking > 1e-3 and not cut[BOTTOM]:
        by_ground = above / sinking
        doubt = clearance(scene, origin[X] + by_ground * ray[X], origin[Y] + by_ground * ray[Y], 0.0)[1] / above**2
        guess += variance / (variance + doubt) * (math.log(by_ground) - guess)
        variance *= doubt / (variance + doubt)

    axis = sensor.rotation[:, Z]
    if seen.depths[0] and dot(axis, ray) > 0.1:
        near = NEAR_SURFACE * reach(mean, kind.roundness, axis, rows.gain, 0.0) / by_size
        by_depth = math.log(nearest_depth(seen, math.exp(guess) * dot(axis, ray)) / max(dot(axis, ray) - near, 0.1))
        if (by_depth - guess) ** 2 < DEPTH_GATE * variance or not (kind.family or seen.crowded):
            guess = by_depth
    return math.exp(guess), math.exp(guess) / by_size if whole else 1.0


@kernel
def _guess_motion(track: Record, kind: Record, flow: tuple[float, float, float, float, float]) -> None:
    """It may stand still, cruise as others did there, or do anything."""
    still, moving, vx, vy, _ = flow
    yaw, speed = track.modes[CRUISING].mean[YAW], math.hypot(vx, vy)
    if kind.wheeled:
        moving *= ((vx * math.cos(yaw) + vy * math.sin(yaw)) / (speed + 1e-9)) ** 4
    usual = PARKED if kind.wheeled else STANDING
    free = (1 - usual) / 2
    weights = usual + FLOW_TRUST * still, free + FLOW_TRUST * moving, free
    for mode in range(MODES):
        track.weights[mode] = weights[mode] / sum(weights)
    for mode in (CRUISING, MANOEUVRING):
        own, brisk = track.modes[mode], mode == MANOEUVRING
        share = 0.0 if brisk else FLOW_FOLLOWING * moving / (FLOW_FOLLOWING * moving + free)
        own.mean[VX], own.mean[VY] = share * vx, share * vy
        along = (1 - share) * kind.speed**2 + share * ((FLOW_SPREAD * kind.speed) ** 2 + (1 - share) * speed**2)
        sideways = FIRST_SIDEWAYS**2 + (along + (share * speed) ** 2) * own.covariance[YAW, YAW]
        add_variance(own, VX, yaw, along, min(sideways, kind.speed**2) if kind.wheeled else along)
        own.covariance[VZ, VZ] = (kind.speed * (FIRST_CLIMB if kind.grounded else 0.5)) ** 2
        if kind.wheeled:
            own.covariance[ACCELERATION, ACCELERATION] = (1.0 if brisk else 0.1) * FIRST_ACCELERATION**2
            own.covariance[YAW_RATE, YAW_RATE] = (1.0 if brisk else 0.1) * FIRST_YAW_RATE**2


@subroutine
def _pass_by(first: Record, seen: Record, sensor: Record) -> bool:
    """A vehicle that reaches out of the image to one side is not in the camera's own place. Is it close beside?"""
    mean, outwards = first.mean, seen.normals[RIGHT if seen.cut[LEFT] else LEFT]
    cos, sin = math.cos(mean[YAW]), math.sin(mean[YAW])
    side = math.copysign(1.0, seen.ray[Y] * cos - seen.ray[X] * sin)
    aside = side * ((mean[Y] - sensor.origin[Y]) * cos - (mean[X] - sensor.origin[X]) * sin)
    if side * (outwards[Y] * cos - outwards[X] * sin) <= 0 or aside > 2 * BESIDE + mean[WIDTH]:
        return False
    push = side * max(BESIDE + mean[WIDTH] / 2 - aside, 0.0)
    mean[X], mean[Y] = mean[X] - push * sin, mean[Y] + push * cos
    first.covariance[X, X] = first.covariance[Y, Y] = 0.0
    first.covariance[YAW, YAW] = PASSING_YAW**2
    add_variance(first, X, mean[YAW], mean[LENGTH] ** 2, (BESIDE / 2) ** 2)
    return True


@kernel
def begin(track: Record, kind: Record, seen: Record, sensor: Record, scene: Record, rows: Record) -> None:
    """Set the track's estimates from this detection alone."""
    first = rows.trial[MODES]
    mean, covariance = first.mean, first.covariance
    mean[:], covariance[:] = 0.0, 0.0
    for axis in range(3):
        mean[LENGTH + axis] = kind.size[axis]
    if sensor.modality == CAMERA:
        mean[YAW], covariance[YAW, YAW] = math.atan2(scene.base[Y, X], scene.base[X, X]), 1.0
        distance, scale = _guess_distance(rows, kind, seen, sensor, scene)
        sight = distance * seen.ray[X], distance * seen.ray[Y]
        flow = usual_flow(scene, kind, sensor.origin[X] + sight[X], sensor.origin[Y] + sight[Y], sight)
        if kind.wheeled:
            covariance[YAW, YAW] = choose_yaw(rows, kind, seen, scene, flow[4], max(flow[0], flow[1])) ** 2
            distance, scale = _guess_distance(rows, kind, seen, sensor, scene)
        for axis in range(3):
            mean[X + axis], covariance[axis, axis] = (
                sensor.origin[axis] + distance * seen.ray[axis],
                (FIRST_DOUBT * distance) ** 2,
            )
            mean[LENGTH + axis] *= scale
    else:
        covariance[YAW, YAW], mean[YAW], scale = 1.0, seen.box[6], 1.0
        flow = usual_flow(scene, kind, seen.box[X], seen.box[Y], (0.0, 0.0))
        for axis in range(3):
            mean[X + axis], mean[LENGTH + axis], covariance[axis, axis] = seen.box[axis], seen.box[3 + axis], 100.0
    for axis in range(3):
        odd = (mean[LENGTH + axis] - kind.size[axis]) ** 2  # a size far from its class's is not drawn far back
        variance = max(size_variance(kind, axis), odd**2 / (81 * size_variance(kind, axis)))
        track.assumed_size[axis] = mean[LENGTH + axis]
        track.assumed_variance[axis] = covariance[LENGTH + axis, LENGTH + axis] = min(
            variance, size_variance(kind, axis) + 4 * odd
        )

    passing = kind.wheeled != 0 and seen.cut[LEFT] != seen.cut[RIGHT] and _pass_by(first, seen, sensor)
    if passing:  # it may well be overtaking
        flow = flow[0], 1.0, scene.base_velocity[X], scene.base_velocity[Y], flow[4]
    for _ in range(3 if sensor.modality == CAMERA and seen.cut.any() else 0):  # the box's centre is not the object's
        rows.trial[0] = first
        linearise(rows, first, kind, seen, sensor)
        correct(rows.trial[0], rows, DEPTH)
        if kind.grounded:
            stand(rows.trial[0], scene, 1 / clearance_of(scene, mean)[1], rows)
        for axis in range(3):
            mean[X + axis] += (rows.trial[0].mean[X + axis] - mean[X + axis]) * 0.7
    linearise(rows, first, kind, seen, sensor)
    correct(first, rows, stray_channel_of(sensor))
    track.ground_information = 1 / clearance_of(scene, mean)[1]
    if sensor.modality == CAMERA and kind.grounded:
        stand(first, scene, track.ground_information, rows)

    for mode in range(MODES):
        track.modes[mode] = first
    if sensor.modality == CAMERA and not passing:
        track.modes[MANOEUVRING].covariance[YAW, YAW] += STRAY_YAW**2
    _guess_motion(track, kind, flow)
    if sensor.modality != CAMERA:  # no id of a camera's links its next box, however fast it is
        fast = (FAST * kind.speed) ** 2
        add_variance(track.modes[MANOEUVRING], VX, mean[YAW], fast, 0.0 if kind.wheeled else fast)
    follow_class(track, kind)
    merge_modes(track)
