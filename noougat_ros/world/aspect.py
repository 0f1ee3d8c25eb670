"""What a box's width against its height tells: a vehicle's yaw, and whether a person's legs are hidden."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .classes import PERSON
from .kalman import assign, dot
from .measurement import reach, upright_share
from .state import BOTTOM, LEFT, LENGTH, MODES, TOP, YAW, X, Y

YAWS = 12  # that are tried for a vehicle in an image
ALIGNED = 3.0  # the log of how much likelier a vehicle is to lie along the robot's own way
CROSSING = 1.0  # and across it
IN_LINE = 12.0  # and like a precedent on the very spot
FIRST_YAW = 0.2  # radians
ASKEW_YAW = 0.5
ASPECT_NOISE = 0.15
STOUT = 2.0  # times as wide for its height as its class


@subroutine
def distance_by_size(rows: Record, kind: Record, seen: Record, first: int) -> float:
    """At which the trial state would fill the box from one side to its opposite."""
    mean, spare = rows.trial[MODES].mean, rows.gain
    length = mean[LENGTH]
    mean[LENGTH] *= upright_share(seen) if kind.wheeled and first == TOP else 1.0
    size = reach(mean, kind.roundness, seen.normals[first], spare, 0.0)
    size += reach(mean, kind.roundness, seen.normals[first + 1], spare, 0.0)
    mean[LENGTH] = length
    return size / (dot(seen.ray, seen.normals[first]) + dot(seen.ray, seen.normals[first + 1]))


@subroutine
def _aspect_cost(rows: Record, kind: Record, seen: Record) -> float:
    miss = math.log(distance_by_size(rows, kind, seen, LEFT) / distance_by_size(rows, kind, seen, TOP))
    return (miss / ASPECT_NOISE) ** 2 / 2


@kernel
def find_hidden_feet(observations: Array, kinds: Array, rows: Record) -> None:
    """A person's box that is far too wide shows only the upper body. Taken for the whole, it would seem far away."""
    mean = rows.trial[MODES].mean
    for seen in observations:
        kind = kinds[seen.label]
        if kind.family == PERSON and not seen.cut.any():
            assign(mean[LENGTH:], kind.size)
            mean[YAW] = 0.0
            by_width, by_height = distance_by_size(rows, kind, seen, LEFT), distance_by_size(rows, kind, seen, TOP)
            seen.cut[BOTTOM] = by_height > STOUT * by_width


@kernel
def choose_yaw(rows: Record, kind: Record, seen: Record, scene: Record, usual: float, vote: float) -> float:
    """Give the trial state the yaw that best explains the box's shape, and return how far off that may be."""
    mean, own = rows.trial[MODES].mean, math.atan2(scene.base[Y, X], scene.base[X, X])
    best, least, doubt = own, math.inf, FIRST_YAW
    for step in range(YAWS + 1):
        mean[YAW] = own + step * math.pi / YAWS if step < YAWS else usual
        likely = ALIGNED if step == 0 else CROSSING if 2 * step == YAWS else IN_LINE * vote if step == YAWS else 0.0
        cost = _aspect_cost(rows, kind, seen) * (not seen.cut.any()) - likely
        if cost < least:
            best, least, doubt = mean[YAW], cost, FIRST_YAW if likely > CROSSING else ASKEW_YAW
    mean[YAW] = best
    return doubt
