"""How a camera goes on turning past its newest pose. Times are seconds.

A smooth turn goes on, and goes on tightening for a moment. A jerky one soon dies away, and swings part of the way back.
Gravity bounds tilt and roll, so those must be far smoother than a pan to be believed.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from noougat_ros.core.rigid import (
    ORIGIN,
    Quaternion,
    Vector,
    conjugate,
    from_rotation_vector,
    product,
    rotated,
    turn_between,
)

RECENT = 0.02
"""Over which the newest rate is taken, and for which it is believed as it is."""

STRIDE, STRIDES = 0.1, 4  # of the rates that show how smooth a turn is
ROUGHNESS = 300.0, 1.0, 300.0  # how much their kinks count against their size, for tilt, pan and roll
STEADY_TIME, TIGHTENING_TIME, FLEETING_TIME, SWING_TIME = 6.0, 0.15, 0.08, 0.2  # in which each part fades
SWING_BACK = 0.4  # share of the way to the recent mean


class _AxisTurn(NamedTuple):
    """About one of the camera's axes, in radians."""

    steady: float
    tightening: float
    fleeting: float
    swing: float
    unrest: float  # the rate's stddev

    @classmethod
    def of(cls, roughness: float, newest: float, *rates: float) -> "_AxisTurn":
        """`rates` are those over the last strides, the latest first."""
        kinks = math.hypot(*(a - 2 * b + c for a, b, c in zip(rates, rates[1:], rates[2:], strict=False)))
        kinks, size = math.hypot(kinks, newest - rates[0]), math.hypot(*rates) ** 2
        smooth = size / (size + roughness * kinks**2 + 1e-30)
        off_mean = STRIDE * sum(rate * (STRIDES - age) for age, rate in enumerate(rates)) / (STRIDES + 1)
        rough = (1 - smooth) * newest, -(1 - smooth) * SWING_BACK * off_mean
        return cls(smooth * newest, smooth * (rates[0] - rates[1]) / STRIDE, *rough, kinks / 2)

    def angle(self, ahead: float) -> float:
        steady = _faded(ahead, STEADY_TIME)
        tightened = self.tightening * TIGHTENING_TIME * (steady - _faded(ahead, TIGHTENING_TIME))
        swung = self.swing * _faded(ahead, SWING_TIME) / SWING_TIME
        return self.steady * steady + tightened + self.fleeting * _faded(ahead, FLEETING_TIME) + swung


class OnwardTurn:
    """`ago` gives the base frame's orientation some time before the newest pose, where it is known."""

    def __init__(self, ago: Callable[[float], Quaternion | None], mount: Quaternion) -> None:
        last = ago(0.0)
        assert last
        self._ago, self._mount, self._last = ago, mount, last
        self._newest = _rate(ago(RECENT), last, RECENT)

    def orientation(self, ahead: float) -> Quaternion:
        """The base frame's."""
        soon = min(ahead, RECENT)
        x, y, z = (rate * soon for rate in self._newest)
        if ahead > soon:
            a, b, c = (axis.angle(ahead) - axis.angle(soon) for axis in self._axes)
            a, b, c = rotated(self._mount, (a, b, c))
            x, y, z = x + a, y + b, z + c
        return product(self._last, from_rotation_vector(x, y, z))

    def doubt(self, ahead: float) -> float:
        """One standard deviation of that orientation, in radians."""
        return math.hypot(*(axis.unrest for axis in self._axes)) * _faded(ahead, 2 * SWING_TIME)

    @cached_property
    def _axes(self) -> list[_AxisTurn]:
        rates, later = [self._newest], self._last
        for stride in range(1, STRIDES + 1):
            earlier = self._ago(stride * STRIDE)
            rates.append(_rate(earlier, later, STRIDE) if earlier else rates[-1])
            later = earlier or later
        optical = (rotated(conjugate(self._mount), rate) for rate in rates)
        return [_AxisTurn.of(*axis) for axis in zip(ROUGHNESS, *optical, strict=True)]


def _faded(seconds: float, fading: float) -> float:
    """The way that is made in this time, at a unit rate that fades."""
    return -fading * math.expm1(-seconds / fading)


def _rate(earlier: Quaternion | None, later: Quaternion, seconds: float) -> Vector:
    x, y, z = turn_between(earlier, later) if earlier else ORIGIN
    return x / seconds, y / seconds, z / seconds
