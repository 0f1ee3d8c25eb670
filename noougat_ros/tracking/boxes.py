"""Box arithmetic for kernels. A box is (centre x, centre y, width, height); a warp is a 2x3 map's six numbers."""

import math
from typing import Any

import numpy as np

from noougat_ros.core.compiling import subroutine

Box = tuple[float, float, float, float]
Warp = tuple[float, float, float, float, float, float]
Record = Any
"""One element of a structured array."""

X, Y, W, H, GLOBAL_X, GLOBAL_Y = range(6)  # a state is a box, then the scene's total shift
CHANNELS = GLOBAL_Y + 1
STILL: Warp = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


@subroutine
def box_of(values: Any) -> Box:
    return values[X], values[Y], values[W], values[H]


@subroutine
def shifted(box: Box, right: float, down: float) -> Box:
    return box[X] + right, box[Y] + down, box[W], box[H]


@subroutine
def bottom(box: Box) -> float:
    return box[Y] + box[H] / 2


@subroutine
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@subroutine
def rough_log(value: float) -> float:
    """Within 0.03, from the float's own bits. Features take hundreds of logs a frame, and need no more."""
    return (np.float32(value).view(np.int32) / 2**23 - 126.957) * 0.693


@subroutine
def change(old: float, new: float) -> float:
    """The relative change of a size: close to log(new / old), but cheaper, and within 2 either way."""
    return 2 * (new - old) / (new + old)


@subroutine
def intersection(a: Box, b: Box) -> float:
    width = min((a[W] + b[W]) / 2 - abs(a[X] - b[X]), a[W], b[W])
    height = min((a[H] + b[H]) / 2 - abs(a[Y] - b[Y]), a[H], b[H])
    return max(width, 0.0) * max(height, 0.0)


@subroutine
def iou(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    return shared / (a[W] * a[H] + b[W] * b[H] - shared)


@subroutine
def giou(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    union = a[W] * a[H] + b[W] * b[H] - shared
    hull = max((a[W] + b[W]) / 2 + abs(a[X] - b[X]), a[W], b[W]) * max((a[H] + b[H]) / 2 + abs(a[Y] - b[Y]), a[H], b[H])
    return shared / union - (hull - union) / hull


@subroutine
def warp_of(values: Any) -> Warp:
    return values[0], values[1], values[2], values[3], values[4], values[5]


@subroutine
def warped(box: Box, warp: Warp, is_position: bool) -> Box:
    """A box, or its rate of change, seen through a warp. Boxes stay upright and keep their shape."""
    xx, xy, x0, yx, yy, y0 = warp
    zoom = math.sqrt(xx * yy - xy * yx)
    x, y = xx * box[X] + xy * box[Y], yx * box[X] + yy * box[Y]
    return x + x0 * is_position, y + y0 * is_position, box[W] * zoom, box[H] * zoom


@subroutine
def chained(first: Warp, second: Warp) -> Warp:
    xx, xy, x0, yx, yy, y0 = first
    a, b, c, d, e, f = second
    return a * xx + b * yx, a * xy + b * yy, a * x0 + b * y0 + c, d * xx + e * yx, d * xy + e * yy, d * x0 + e * y0 + f


@subroutine
def inverted(warp: Warp) -> Warp:
    xx, xy, x0, yx, yy, y0 = warp
    k = 1 / (xx * yy - xy * yx)
    return yy * k, -xy * k, (xy * y0 - yy * x0) * k, -yx * k, xx * k, (yx * x0 - xx * y0) * k
