"""The bipartite graph from the world's tracks to one message's observations, for the same rounding as in an image."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .classes import CYCLE, PERSON
from .kalman import assign, correct, dot
from .measurement import linearise, stray_channel_of
from .motion import add_variance, carry, loosen_scale, predict, steer
from .observations import sorted_keys
from .sensors import angles
from .state import CAMERA, HEIGHT, LENGTH, MANOEUVRING, MODES, SOLID, VX, X, Y, Z

GATE = 4.0  # standard deviations
UNMEASURED = 0.12  # the share by which a camera's distance may be off, beyond its covariance
MOST_RIVALS = 64  # observations that one track is tried against

# An edge's weight is a log likelihood ratio, plus these.
LEAST_WEIGHT = -2.0
LEAST_SOLID_WEIGHT = -3.0
SAME_ID = 5.0  # where the camera's own tracker links the two
ID_INTERVAL = 0.25  # seconds between frames, at which that counts for half
OTHER_CLASS = 1.5
OTHER_FAMILY = 6.0
TENTATIVE = 1.5  # less for a track that may be clutter
FAINT = 1.5  # and for a camera's box that may be
UNSEEN = 0.5  # for each second
RIVALLED = 2.0


@subroutine
def lateness_variance(kind: Record, seconds: float) -> float:
    """Of where an object was some time before its estimate, beyond what the estimate's own covariance says."""
    return kind.agility * abs(seconds) ** 3 / 3


@subroutine
def shift(gaussian: Record, seconds: float) -> None:
    """Move an estimate in time, in a way that the opposite shift undoes."""
    carry(gaussian, seconds)
    steer(gaussian, seconds)
    carry(gaussian, seconds)


@subroutine
def offset_of(track: Record, sensor: Record) -> tuple[float, float, float]:
    """From the sensor to the track, at the sensor's stamp."""
    mean, origin, seconds = track.estimate.mean, sensor.origin, sensor.stamp - track.stamp
    return (
        mean[X] + seconds * mean[VX + X] - origin[X],
        mean[Y] + seconds * mean[VX + Y] - origin[Y],
        mean[Z] + seconds * mean[VX + Z] - origin[Z],
    )


@subroutine
def is_unmeasured(track: Record, sensor: Record) -> bool:
    """Whether this 3D detector would be the first to measure a distance that a camera has only inferred."""
    return sensor.modality == SOLID and not track.histories[SOLID].hits


@subroutine
def _margin(track: Record, kind: Record, direction: tuple[float, float, float], seconds: float) -> float:
    """Metres along a direction by which an observation may miss the track."""
    covariance, variance = track.estimate.covariance, 4 * lateness_variance(kind, seconds)
    for i in range(3):
        for k in range(3):
            variance += direction[i] * direction[k] * (covariance[i, k] + seconds**2 * covariance[VX + i, VX + k])
    return GATE * math.sqrt(max(variance, 0.0))


@subroutine
def _gate(track: Record, kind: Record, sensor: Record) -> tuple[float, float, float, float]:
    """The keys at which the track is expected, and how far from each it may be."""
    offset, seconds, mean = offset_of(track, sensor), sensor.stamp - track.stamp, track.estimate.mean
    size = max(mean[LENGTH], mean[LENGTH + 1], mean[HEIGHT])
    if sensor.modality == SOLID:
        east, north = _margin(track, kind, (1.0, 0.0, 0.0), seconds), _margin(track, kind, (0.0, 1.0, 0.0), seconds)
        slack = size / 2 + 2 * UNMEASURED * math.hypot(offset[X], offset[Y]) * is_unmeasured(track, sensor)
        return offset[X] + sensor.origin[X], offset[Y] + sensor.origin[Y], east + slack, north + slack
    right, down = angles(sensor, offset)
    distance, cos, sin, axes = math.sqrt(dot(offset, offset)) + 1e-3, math.cos(right), math.sin(right), sensor.rotation
    sideways = (
        cos * axes[X, X] - sin * axes[X, Z],
        cos * axes[Y, X] - sin * axes[Y, Z],
        cos * axes[Z, X] - sin * axes[Z, Z],
    )
    across = _margin(track, kind, sideways, seconds) + size / 2
    upwards = _margin(track, kind, (axes[X, Y], axes[Y, Y], axes[Z, Y]), seconds) + size / 2
    near = 1 + size / distance  # then a box's centre is far from the object's
    return right, down, near * across / distance + 0.01, near * upwards / distance + 0.02


@subroutine
def class_penalty(kinds: Array, first: int, second: int) -> float:
    """Sensors may name classes differently, and a rider is often taken for a person."""
    one, other = kinds[first].family, kinds[second].family
    alike = one == other or not (one and other) or (min(one, other), max(one, other)) == (PERSON, CYCLE)
    return 0.0 if first == second else OTHER_CLASS if alike else OTHER_FAMILY


@subroutine
def _prior(track: Record, seen: Record, sensor: Record, kinds: Array) -> float:
    weight = -class_penalty(kinds, track.label, seen.label) - UNSEEN * max(sensor.stamp - track.stamp, 0.0)
    weight -= TENTATIVE * (1 - min(track.sure_for + track.existence, 1.0))
    weight -= FAINT * (1 - min(2 * seen.level, 1.0)) * (sensor.modality == CAMERA) + RIVALLED * seen.rivalled
    if seen.link and track.links[sensor.index] == seen.link:
        weight += SAME_ID * seen.sureness / (1 + (sensor.interval / ID_INTERVAL) ** 2)
    return weight - (LEAST_WEIGHT if sensor.modality == CAMERA else LEAST_SOLID_WEIGHT)


@subroutine
def _doubled(edges: Array) -> Array:
    room = np.empty((3, 2 * edges.shape[1]))
    for part in range(3):
        assign(room[part, : edges.shape[1]], edges[part])
    return room


@kernel
def build_edges(tracks: Array, kinds: Array, observations: Array, sensor: Record, scene: Record, rows: Record) -> Array:
    """(3, edges): each one's track, observation and weight, which is positive. They are grouped by track."""
    order, keys = sorted_keys(observations)
    edges, count = np.empty((3, 2 * len(observations) + MOST_RIVALS)), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        kind, seconds, tried = kinds[track.label], sensor.stamp - track.stamp, 0
        first, second, first_margin, second_margin = _gate(track, kind, sensor)
        if count + MOST_RIVALS > edges.shape[1]:
            edges = _doubled(edges)
        above = np.searchsorted(keys[0], first)
        below = above - 1
        while tried < MOST_RIVALS:  # outwards, nearest first
            up = keys[0, above] - first if above < len(order) else math.inf
            down = first - keys[0, below] if below >= 0 else math.inf
            if not min(up, down) < first_margin:
                break
            place, above, below = (above, above + 1, below) if up < down else (below, above, below - 1)
            if abs(keys[1, place] - second) > second_margin:
                continue
            if not tried:
                rows.trial[MODES] = track.estimate
                if is_unmeasured(track, sensor):
                    loosen_scale(rows.trial[MODES], scene, track.origin, True, UNMEASURED**2)
                if seconds > 0:
                    predict(rows.trial[MODES], MANOEUVRING, kind, seconds)
                elif seconds < 0:
                    shift(rows.trial[MODES], seconds)
                    add_variance(
                        rows.trial[MODES], X, 0.0, lateness_variance(kind, seconds), lateness_variance(kind, seconds)
                    )
            seen, tried = observations[order[place]], tried + 1
            rows.trial[0] = rows.trial[MODES]
            linearise(rows, rows.trial[0], kind, seen, sensor)
            weight = correct(rows.trial[0], rows, stray_channel_of(sensor)) + _prior(track, seen, sensor, kinds)
            edges[0, count], edges[1, count], edges[2, count] = slot, order[place], weight
            count += weight > 0
    return edges[:, :count]
