"""A Kalman filter's update, one row at a time and robust to outliers, and the small algebra around it."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .state import DEPTH, HEIGHT, LENGTH, STATE

Vector = Array | tuple[float, float, float]

TAILS = 5.0  # degrees of freedom of the errors' distribution
OUTLIER = 5.0  # the misfit beyond which a number counts for less


@subroutine
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@subroutine
def assign(target: Array, source: Array) -> None:
    """`target[:] = source`, which takes Numba seconds to compile."""
    for i in range(len(target)):
        target[i] = source[i]


@subroutine
def wrapped(angle: float, period: float) -> float:
    return angle - period * math.floor(angle / period + 0.5)


@subroutine
def add_row(rows: Record, innovation: float, variance: float, span: float, channel: int) -> Array:
    """Returns the row's gradient, which is zero, for the caller to fill."""
    row, rows.count = rows.count, rows.count + 1
    rows.innovation[row], rows.variance[row], rows.span[row], rows.channel[row] = innovation, variance, span, channel
    rows.jacobian[row] = 0.0
    return rows.jacobian[row]


@kernel
def correct(gaussian: Record, rows: Record, stray_channel: int) -> float:
    """Apply the rows. Returns the log of how much likelier they are for this object than for an unrelated one."""
    mean, covariance, gain, ratio = gaussian.mean, gaussian.covariance, rows.gain, 1.0
    for k in range(STATE):
        rows.start[k] = mean[k]
    for row in range(rows.count):
        gradient, innovation, variance = rows.jacobian[row], rows.innovation[row], rows.variance[row]
        gain[:] = 0.0
        for i in range(STATE):
            if gradient[i]:
                innovation -= gradient[i] * (mean[i] - rows.start[i])
                for k in range(STATE):
                    gain[k] += gradient[i] * covariance[i, k]
        for k in range(STATE):
            variance += gradient[k] * gain[k]
        misfit = innovation**2 / variance
        rows.misfit[row], rows.share[row] = misfit, rows.variance[row] / variance
        belief = 1.0
        if rows.channel[row] == stray_channel:
            density = (1 - rows.strays) * rows.span[row] * 0.4 / math.sqrt(variance) * math.exp(-misfit / 2)
            belief = density / (density + rows.strays)
            ratio *= density + rows.strays if stray_channel == DEPTH else 1.0
        else:
            if rows.span[row]:
                ratio *= rows.span[row] * 0.38 / math.sqrt(variance) * (1 + misfit / TAILS) ** (-(TAILS + 1) / 2)
            variance *= math.sqrt(max(misfit / OUTLIER, 1.0))
        shrinking = belief * (1 - (1 - belief) * misfit)
        for i in range(STATE):
            step = gain[i] / variance
            mean[i] += belief * step * innovation
            for k in range(STATE):
                covariance[i, k] -= shrinking * step * gain[k]
    for k in range(LENGTH, HEIGHT + 1):
        mean[k] = max(mean[k], rows.start[k] / 4)
    return math.log(ratio + 1e-200)
