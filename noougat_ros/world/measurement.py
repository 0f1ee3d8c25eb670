"""What a detection says of an object's state, as rows of a Kalman filter's update.

Each side of a camera's box is a plane through the camera that touches the object. So any lens and any viewpoint are
alike, and a side that the image's border cuts is simply left out.
"""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record, clamp

from .kalman import add_row, assign, correct, dot, wrapped
from .state import (
    BOTTOM,
    CAMERA,
    DEPTH,
    HEIGHT,
    LEFT,
    LENGTH,
    RIGHT,
    SOLID_YAW,
    STATE,
    TOP,
    VX,
    VY,
    WIDTH,
    YAW,
    X,
    Y,
    Z,
)

# A camera's errors, as shares of the box's width or height.
CENTRE_X_NOISE = 0.018
WIDTH_NOISE = 0.12
ROUND_WIDTH_NOISE = 0.15  # of what has no wheels, whose width hardly depends on its yaw
CENTRE_Y_NOISE = 0.03
HEIGHT_NOISE = 0.035
CUT_NOISE = 3.0  # the factor on the variances of a box that is cut across them
EDGE_NOISE = 2.0  # and on that of a side whose opposite is cut
PIXELS = 0.8  # and in pixels
UNSEEN_EXTENT = 0.3  # radians
WHEELBASE = 0.8  # a vehicle's roof and wheels span less than its length
CORNER = 0.08  # the share of its width by which an object's corner may be off the solid's
BONNET = 0.6  # the share of its length in view, under which a box's top may be below the roof
SHAKE = 0.002  # radians by which the camera's pitch may be off
DOUBT_NOISE = 3.0  # the variances' gain as the score's level falls to 0
CROWD_NOISE = 3.0  # and as the box overlaps others
DEPTH_NOISE = 0.15  # metres
STEREO_NOISE = 0.0008  # metres for each square metre of depth
NEAR_SURFACE = 0.7  # the share of the way from a vehicle's centre to its nearest corner at which a depth lies

# A 3D detector's, in metres and radians.
SOLID_NOISE = 0.04
SOLID_LENGTH_NOISE = 0.02  # more along the object, as a share of its length
SOLID_WIDTH_NOISE = 0.015
SOLID_RANGE_NOISE = 0.001
SOLID_DOUBT_NOISE = 4.0
SIZE_NOISE = 0.08  # a share
YAW_NOISE = 0.04
WALKER_YAW_NOISE = 0.5

SLIP = 0.15  # metres a second at which wheels seem to go sideways, over a second
TURNING_SLIP = 0.02  # more for each metre a second
STRAY_DEPTHS = 0.12  # the share that are of something else
HIDDEN_DEPTHS = 0.6  # more, as the box overlaps others
STRAY_YAWS = 0.05
STRAY = 9.0  # and beyond which a depth or a yaw is of something else


@subroutine
def nearest_depth(seen: Record, expected: float) -> float:
    """Of a box's two readings, the one that is closer to what was expected."""
    return seen.depths[int(seen.depths[0] * seen.depths[1] < expected**2)]


@kernel
def reach(mean: Array, roundness: float, normal: Array, gradient: Array, factor: float) -> float:
    """How far the object extends from its centre along a unit vector. `factor` times its gradient is written too."""
    cos, sin = math.cos(mean[YAW]), math.sin(mean[YAW])
    along, across = normal[X] * cos + normal[Y] * sin, normal[Y] * cos - normal[X] * sin
    length, width = mean[LENGTH] * along, mean[WIDTH] * across
    oval = math.sqrt(length**2 + width**2) + 1e-9
    by_length = ((1 - roundness) * math.copysign(1.0, length) + roundness * length / oval) / 2
    by_width = ((1 - roundness) * math.copysign(1.0, width) + roundness * width / oval) / 2
    gradient[LENGTH], gradient[WIDTH] = factor * by_length * along, factor * by_width * across
    gradient[HEIGHT] = factor * abs(normal[Z]) / 2
    gradient[YAW] = factor * (by_length * mean[LENGTH] * across - by_width * mean[WIDTH] * along) * (roundness < 1)
    return by_length * length + by_width * width + mean[HEIGHT] * abs(normal[Z]) / 2


@subroutine
def _add_sides(
    rows: Record, first: int, sign: float, weight: float, variance: float, span: float, channel: int
) -> None:
    """A row for one side plus `sign` times its opposite."""
    own, opposite = rows.sides[first], rows.sides[first ^ 1]
    gradient = add_row(rows, -weight * (own[STATE] + sign * opposite[STATE]), variance, span, channel)
    for k in range(STATE):
        gradient[k] = weight * (own[k] + sign * opposite[k])


@subroutine
def upright_share(seen: Record) -> float:
    """Of a vehicle's length, that which bounds its box above and below. From high up it is all."""
    return WHEELBASE + (1 - WHEELBASE) * clamp(4 * abs(seen.ray[Z]) - 0.8, 0.0, 1.0)


@subroutine
def _trim(mean: Array, offset: tuple[float, float, float], border: Array) -> None:
    """Shorten a state to the part of its length that is inside the image, which is all that a detector's box bounds."""
    cos, sin = math.cos(mean[YAW]), math.sin(mean[YAW])
    along, across = border[X] * cos + border[Y] * sin, border[Y] * cos - border[X] * sin
    inside = dot(offset, border) + mean[WIDTH] / 2 * abs(across)
    lost = clamp(mean[LENGTH] / 2 - inside / (abs(along) + 1e-6), 0.0, 0.9 * mean[LENGTH])
    mean[X], mean[Y] = mean[X] + math.copysign(lost / 2, along) * cos, mean[Y] + math.copysign(lost / 2, along) * sin
    mean[LENGTH] -= lost


@subroutine
def _slide_freely(gradient: Array, yaw: float) -> None:
    """What is seen at the border stays there while a vehicle moves along its length."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    along = gradient[X] * cos + gradient[Y] * sin
    gradient[X], gradient[Y], gradient[LENGTH] = gradient[X] - along * cos, gradient[Y] - along * sin, 0.0


@subroutine
def _depth_row(rows: Record, visible: Array, kind: Record, seen: Record, sensor: Record, trimmed: bool) -> None:
    axis, origin = sensor.rotation[:, Z], sensor.origin
    centre = dot((visible[X] - origin[X], visible[Y] - origin[Y], visible[Z] - origin[Z]), axis)
    depth = nearest_depth(seen, centre - visible[WIDTH] / 2)
    variance = (DEPTH_NOISE**2 + (STEREO_NOISE * depth**2) ** 2) * sensor.noise[DEPTH]
    gradient = add_row(rows, 0.0, variance + trimmed * (visible[WIDTH] / 2) ** 2, depth, DEPTH)
    rows.strays = min(STRAY_DEPTHS + HIDDEN_DEPTHS * seen.crowded, 0.8)
    share = NEAR_SURFACE if kind.wheeled else 1.0
    rows.innovation[rows.count - 1] = depth + share * reach(visible, kind.roundness, axis, gradient, -share) - centre
    assign(gradient[:3], axis)
    if trimmed:
        _slide_freely(gradient, visible[YAW])


@kernel
def _box_rows(rows: Record, mean: Array, kind: Record, seen: Record, sensor: Record) -> None:
    offset = (mean[X] - sensor.origin[X], mean[Y] - sensor.origin[Y], mean[Z] - sensor.origin[Z])
    distance = max(dot(offset, seen.ray), mean[WIDTH] / 4)
    visible, shown = rows.start, mean[LENGTH]
    assign(visible, mean)
    for side in range(4):
        if side == TOP and kind.wheeled:
            if seen.cut[LEFT] != seen.cut[RIGHT]:
                _trim(visible, offset, seen.normals[RIGHT if seen.cut[RIGHT] else LEFT])
            shown = visible[LENGTH]
            visible[LENGTH] = min(shown, upright_share(seen) * mean[LENGTH])
        gradient, normal = rows.sides[side], seen.normals[side]
        inside = dot(offset, normal) + (visible[X] - mean[X]) * normal[X] + (visible[Y] - mean[Y]) * normal[Y]
        angle = (inside - reach(visible, kind.roundness, normal, gradient, -1 / distance)) / distance
        for axis in range(3):
            gradient[axis] = (normal[axis] - angle * seen.ray[axis]) / distance
        gradient[STATE] = angle
        gradient[LENGTH] *= visible[LENGTH] / mean[LENGTH]
    visible[LENGTH], trimmed = shown, shown < WHEELBASE * mean[LENGTH]
    if trimmed:
        _slide_freely(rows.sides[BOTTOM], mean[YAW])

    roofless = shown < BONNET * mean[LENGTH]
    cut = (seen.cut[LEFT], seen.cut[RIGHT], seen.cut[TOP] | roofless, seen.cut[BOTTOM])
    doubt = 1 + DOUBT_NOISE * (1 - min(seen.level, 1.0)) ** 2 + CROWD_NOISE * seen.crowded
    floor = (PIXELS * sensor.pixel) ** 2
    for first, centre_noise, size_noise, shake in (
        (LEFT, CENTRE_X_NOISE, WIDTH_NOISE if kind.wheeled else ROUND_WIDTH_NOISE, 0.0),
        (TOP, CENTRE_Y_NOISE, HEIGHT_NOISE, SHAKE),
    ):
        extent = seen.extent[first // 2]
        if cut[first] or cut[first + 1]:  # its errors are those of the whole object's box
            extent += clamp(-rows.sides[first, STATE] - rows.sides[first + 1, STATE], 0.0, UNSEEN_EXTENT)
        clipped = cut[TOP - first] or cut[BOTTOM - first]  # then the outline's widest part may be unseen
        factor = doubt * (CUT_NOISE if clipped else 1.0)
        centre = ((centre_noise * extent) ** 2 + floor + shake**2) * factor * sensor.noise[first]
        size = ((size_noise * extent) ** 2 + 2 * floor) * factor * sensor.noise[first + 1]
        if not (cut[first] or cut[first + 1]):
            _add_sides(rows, first, -1.0, 0.5, centre, 2 * extent, first)
            _add_sides(rows, first, 1.0, 1.0, size, extent, first + 1)
        else:
            lone = EDGE_NOISE * (centre + size / 4) + (CORNER * mean[WIDTH] / distance) ** 2
            for side in (first, first + 1):
                if not cut[side]:
                    _add_sides(rows, side, 0.0, 1.0, lone, 2 * extent, -1)
                elif rows.sides[side, STATE] > 0:  # it does reach the border
                    _add_sides(rows, side, 0.0, 1.0, lone, 0.0, -1)

    if seen.depths[0] and not roofless:
        _depth_row(rows, visible, kind, seen, sensor, trimmed)


@kernel
def _solid_rows(rows: Record, mean: Array, kind: Record, seen: Record, sensor: Record) -> None:
    box = seen.box
    doubt = 1 + SOLID_DOUBT_NOISE * (1 - min(seen.level, 1.0)) ** 2
    distance = math.hypot(box[X] - sensor.origin[X], box[Y] - sensor.origin[Y])
    floor, cos, sin = SOLID_NOISE**2 + (SOLID_RANGE_NOISE * distance) ** 2, math.cos(box[6]), math.sin(box[6])
    for channel, x, y, share in ((0, cos, sin, SOLID_LENGTH_NOISE), (1, -sin, cos, SOLID_WIDTH_NOISE)):
        variance = (floor + (share * box[3 + channel]) ** 2) * doubt * sensor.noise[channel]
        innovation = (box[X] - mean[X]) * x + (box[Y] - mean[Y]) * y
        gradient = add_row(rows, innovation, variance, 2 + box[3], channel)
        gradient[X], gradient[Y] = x, y
    add_row(rows, box[Z] - mean[Z], 4 * floor * doubt * sensor.noise[2], 1.0, 2)[Z] = 1.0
    for k in range(3):
        variance = ((SIZE_NOISE * box[3 + k]) ** 2 + floor) * doubt * sensor.noise[3 + k]
        add_row(rows, box[3 + k] - mean[LENGTH + k], variance, 0.0, 3 + k)[LENGTH + k] = 1.0
    variance = YAW_NOISE**2 * doubt * sensor.noise[6] if kind.wheeled else WALKER_YAW_NOISE**2
    add_row(rows, wrapped(box[6] - mean[YAW], math.pi), variance, math.pi, SOLID_YAW)[YAW] = 1.0
    rows.strays = STRAY_YAWS


@subroutine
def linearise(rows: Record, gaussian: Record, kind: Record, seen: Record, sensor: Record) -> None:
    rows.count = 0
    if sensor.modality == CAMERA:
        _box_rows(rows, gaussian.mean, kind, seen, sensor)
    else:
        _solid_rows(rows, gaussian.mean, kind, seen, sensor)


@subroutine
def stray_channel_of(sensor: Record) -> int:
    """A depth may be that of an occluder, and a yaw may be a quarter turn off."""
    return DEPTH if sensor.modality == CAMERA else SOLID_YAW


@kernel
def keep_on_wheels(gaussian: Record, rows: Record, seconds: float) -> None:
    """What has wheels moves along its length."""
    mean, covariance = gaussian.mean, gaussian.covariance
    cos, sin = math.cos(mean[YAW]), math.sin(mean[YAW])
    along, across = mean[VX] * cos + mean[VY] * sin, mean[VY] * cos - mean[VX] * sin
    slip = (SLIP**2 + (TURNING_SLIP * along) ** 2) / seconds
    rows.count = 0
    gradient = add_row(rows, -across, slip + (covariance[VX, VX] + covariance[VY, VY]) * covariance[YAW, YAW], 0.0, -1)
    gradient[VX], gradient[VY], gradient[YAW] = -sin, cos, -along
    correct(gaussian, rows, DEPTH)
