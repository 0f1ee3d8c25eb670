"""Take one observation into a track."""

import math

from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .association import UNMEASURED, is_unmeasured, lateness_variance, offset_of, shift
from .classes import PERSON
from .flow import leave_precedent
from .ground import clearance, follow_class, fresh_ground, size_variance, stand, teach_class, teach_ground
from .kalman import add_row, correct, dot
from .measurement import STRAY, keep_on_wheels, linearise, stray_channel_of
from .motion import advance, loosen_scale, merge_modes
from .sensors import DISTRUST, learn_noise
from .state import CAMERA, DEPTH, HEIGHT, LEFT, LENGTH, MODES, RIGHT, SOLID, STATIONARY, VX, VY, WIDTH, X, Y, Z

SAME_TIME = 1e-4  # seconds
EVIDENCE = 0.6  # a detector's errors persist from frame to frame, so each counts for less between the modes
SOLID_EVIDENCE = 0.8
CUT_EVIDENCE = 0.02  # the part of a parked car that is left as we pass fits badly, which is no sign that it has started
BESIDE_SOLID = 30.0  # the factor on a camera's variances while a 3D detector has the object too
DISTRUSTED = 1000.0
SOLID_MEMORY = 0.35  # seconds for which a 3D detector that has shown an object is counted on
DEPTH_PATIENCE = 3.0  # readings
DEPTH_AGREEMENT = 0.08
DEPTH_MEMORY = 1.0  # seconds
SIZE_MEMORY = 3.0  # seconds for which the size of what moves is known from one camera alone
STILL_SIZE_MEMORY = 30.0
TRIANGULATED = 0.9  # the probability of standing still from which the robot's own motion measures a size
PARALLAX = 0.1  # radians between two cameras' views, from which they measure a distance
PERSISTENCE = 0.1  # seconds within which a sensor's errors are much the same
WALKING = 1.5  # metres a second
CREEP = 1.5  # metres a second, under which vehicles seldom drive for long
CREEPING = 1.0  # the log of how much less likely that gets in a second
CAMERA_SLIP = 6.0  # the factor on the wheels' slip where no sensor measures the yaw
TRENDS = (0.25, 0.8, 2.5)  # seconds
DRIFTS = (0.2, 0.7)


@kernel
def _recall_size(gaussian: Record, kind: Record, rows: Record, share: float) -> None:
    """Forget a share of what is known of an object's size, and take its class's in its place.

    Boxes fit no solid exactly, and a filter that kept all of their small misfits would let the size drift.
    """
    rows.count = 0
    for axis in range(3):
        size, variance = LENGTH + axis, size_variance(kind, axis)
        gaussian.covariance[size, size] += share * variance * (size != HEIGHT)
        add_row(rows, kind.size[axis] - gaussian.mean[size], variance / share, 0.0, -1)[size] = 1.0
    if kind.family == PERSON:
        for axis in (VX, VY):
            add_row(rows, -gaussian.mean[axis], WALKING**2 / share, 0.0, -1)[axis] = 1.0
    correct(gaussian, rows, DEPTH)


@subroutine
def _review_depth(track: Record, kind: Record, seen: Record, sensor: Record, scene: Record, fits: bool) -> None:
    """Depths that keep missing the track alike are right, unless they are those of something in front or behind."""
    mean, offset = track.estimate.mean, offset_of(track, sensor)
    scale = seen.depths[0] / max(dot(offset, sensor.rotation[:, Z]) - mean[WIDTH] / 2, 0.1)
    alike, track.depth_scale = abs(scale / (track.depth_scale + 1e-9) - 1) < DEPTH_AGREEMENT, scale
    track.depth_doubts = 0 if fits else 1 + track.depth_doubts * alike
    track.ranged = sensor.stamp if fits else track.ranged
    if track.depth_doubts < DEPTH_PATIENCE:
        return
    x, y, z = sensor.origin[X], sensor.origin[Y], sensor.origin[Z]
    height, variance = clearance(
        scene, x + scale * offset[X], y + scale * offset[Y], z + scale * (offset[Z] - mean[HEIGHT] / 2)
    )
    usual = (scale * mean[HEIGHT] - kind.size[2]) ** 2 < 9 * size_variance(kind, 2)
    if usual or (height**2 < 4 * variance and 0.45 < scale < 1 and seen.crowded < 0.1):
        track.depth_doubts, track.ranged = 0.0, sensor.stamp
        for mode in range(MODES):
            loosen_scale(track.modes[mode], scene, sensor.origin, mode != STATIONARY, 4 * (scale - 1) ** 2)
        for axis in range(3):
            track.assumed_variance[axis] += (2 * (scale - 1) * mean[LENGTH + axis]) ** 2


@subroutine
def _follow_motion(track: Record, expected: tuple[float, float], seconds: float) -> None:
    mean = track.estimate.mean
    for axis in range(2):
        for k in range(len(TRENDS)):
            rate = max(1 - math.exp(-seconds / TRENDS[k]), min(2 / track.frames, 1.0) * (seconds > 0))
            track.trend[k, axis] += rate * (mean[VX + axis] - track.trend[k, axis])
        for k in range(len(DRIFTS)):
            pull = (mean[axis] - expected[axis]) / (DRIFTS[k] + seconds) if track.frames > 2 else 0.0
            track.drift[k, axis] = track.drift[k, axis] * math.exp(-seconds / DRIFTS[k]) + pull


@subroutine
def _weigh(rows: Record, sensor: Record, guided: bool, lateness: float) -> None:
    factor = DISTRUSTED if sensor.dissent > DISTRUST else BESIDE_SOLID if guided else 1.0
    factor *= max(PERSISTENCE / sensor.interval, 1.0) ** 0.5
    for row in range(rows.count):
        slope = rows.jacobian[row, X] ** 2 + rows.jacobian[row, Y] ** 2
        rows.variance[row] = factor * rows.variance[row] + lateness * slope


@subroutine
def _creeping(gaussian: Record) -> float:
    return 1 / (1 + (math.hypot(gaussian.mean[VX], gaussian.mean[VY]) / CREEP) ** 4)


@subroutine
def _has_parallax(track: Record, sensor: Record) -> bool:
    offset, other = offset_of(track, sensor), track.origin
    baseline = math.hypot(other[X] - sensor.origin[X], other[Y] - sensor.origin[Y])
    return track.held & ~(1 << sensor.index) != 0 and baseline > PARALLAX * math.hypot(offset[X], offset[Y])


@subroutine
def _is_driving(scene: Record) -> bool:
    return math.hypot(scene.base_velocity[X], scene.base_velocity[Y]) > 1


@subroutine
def _teach(track: Record, kind: Record, scene: Record, alone: bool) -> None:
    triangulated = track.weights[STATIONARY] > TRIANGULATED and _is_driving(scene)
    if triangulated or not (alone and kind.family):
        teach_class(kind, track)
    leave_precedent(scene, track, kind)
    if kind.grounded:
        teach_ground(scene, track.estimate, min(track.step, 0.5))


@kernel
def absorb(track: Record, kind: Record, seen: Record, sensor: Record, scene: Record, rows: Record) -> float:
    """Returns how badly the observation fitted. An older one than the track's newest is applied where it was then."""
    seconds, mean = sensor.stamp - track.stamp, track.estimate.mean
    late, seconds = (seconds * (seconds < -SAME_TIME), 0.0) if seconds < SAME_TIME else (0.0, seconds)
    expected = mean[X] + seconds * mean[VX], mean[Y] + seconds * mean[VY]
    follow_class(track, kind)
    for mode in range(MODES * is_unmeasured(track, sensor)):
        loosen_scale(track.modes[mode], scene, track.origin, mode != STATIONARY, UNMEASURED**2)
    if _has_parallax(track, sensor):
        track.ranged = track.stamp
    if seconds:
        advance(track, kind, seconds, rows.trial)
        track.stamp, track.step, track.frames = sensor.stamp, seconds, track.frames + 1

    in_image, trusted = sensor.modality == CAMERA, sensor.dissent <= DISTRUST
    guided = in_image and track.histories[SOLID].hits > 0 and sensor.stamp - track.histories[SOLID].seen < SOLID_MEMORY
    inferred = in_image and not guided  # whether cameras are all that place it
    alone = inferred and sensor.stamp - track.ranged > DEPTH_MEMORY
    travel = seconds * (math.hypot(mean[VX], mean[VY]) + math.hypot(scene.base_velocity[X], scene.base_velocity[Y]) / 2)
    ground = fresh_ground(track, scene, seconds, travel) if inferred and kind.grounded else 0.0
    leaving = (
        _is_driving(scene)
        and seen.cut[LEFT] != seen.cut[RIGHT]
        and track.weights[STATIONARY] > 0.5
        and track.frames > 5
    )
    trust = CUT_EVIDENCE if leaving and kind.wheeled else EVIDENCE if in_image else SOLID_EVIDENCE
    likeliest, misfit, depth_fits = track.weights.argmax(), 0.0, False
    for mode in range(MODES):
        own, moving = track.modes[mode], mode != STATIONARY
        if alone and seconds:
            share = min(
                seconds / (SIZE_MEMORY if moving and not track.histories[SOLID].hits else STILL_SIZE_MEMORY), 0.5
            )
            loosen_scale(own, scene, sensor.origin, moving, share * size_variance(kind, 2) / kind.size[2] ** 2)
            _recall_size(own, kind, rows, share)
        if late:
            shift(own, late)
        linearise(rows, own, kind, seen, sensor)
        _weigh(rows, sensor, guided, lateness_variance(kind, late) * moving)
        evidence = trust * correct(own, rows, stray_channel_of(sensor))
        if in_image and kind.wheeled and moving:
            evidence -= CREEPING * min(seconds, 1.0) * _creeping(own)
        track.weights[mode] *= math.exp(evidence)
        if mode == likeliest and rows.count:
            misfit = math.log1p(rows.misfit[: rows.count].mean())
            depth_fits = rows.channel[rows.count - 1] == DEPTH and rows.misfit[rows.count - 1] < STRAY
            if track.sure_for and trusted and not guided:
                learn_noise(sensor, rows)
        if late:
            shift(own, -late)
        if ground > 0:
            stand(own, scene, ground, rows)
        if kind.wheeled and seconds and moving:
            keep_on_wheels(own, rows, min(seconds, 1.0) / (CAMERA_SLIP**2 if inferred else 1.0))
    total = track.weights.sum()
    for mode in range(MODES):
        track.weights[mode] = max(track.weights[mode] / total, 1e-6)
    merge_modes(track)
    _follow_motion(track, expected, seconds)

    if seen.depths[0] and inferred and (depth_fits or seen.cut[LEFT] == seen.cut[RIGHT]):
        _review_depth(track, kind, seen, sensor, scene, depth_fits)
    if track.sure_for and seconds and trusted and not guided and not seen.cut.any():
        _teach(track, kind, scene, alone)
    return misfit
