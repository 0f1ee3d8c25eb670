"""An IMU's orientation from its rates, and the gyro's bias. Times are seconds."""

import math

import numpy as np

from noougat_ros.core.rigid import (
    NO_TURN,
    ORIGIN,
    Quaternion,
    Vector,
    from_rotation_vector,
    from_values,
    normalized,
    product,
    turn_between,
)
from noougat_ros.formats.messages.motion import ImuSample
from noougat_ros.tracking.tracks import Tracks

MAX_GAP = 0.25
"""Rates that are further apart are not integrated."""

MAX_BIAS = 0.1
"""Radians a second. A larger drift is taken for something else, such as a compass that corrects itself."""

_MAX_RATE = 100.0  # radians a second: beyond the range of gyros that robots carry
_WINDOW = 1.0  # over which a drift is measured
_GAIN = 0.5
_STILL_PIXELS, _STILL_SHARE, _STILL_BOXES = 2.0, 0.75, 2


class Gyro:
    """Integrates the rates, which are smoother than an IMU's own orientation. That shows the bias, if there is one.

    Attributes:
        bias: Radians a second about the IMU's axes, as far as it is known.
        turn: The IMU's orientation, from where it was at the first sample.
    """

    def __init__(self, bias: Vector) -> None:
        self.bias, self.turn = bias, NO_TURN
        self.restart()

    def restart(self) -> None:
        """Go on from here with whatever stamp comes next."""
        self._last: tuple[float, Vector, Quaternion | None] | None = None
        self._reference: tuple[float, Quaternion, Quaternion] | None = None

    def add(self, stamp: float, sample: ImuSample) -> Quaternion:
        """The orientation at a sample that is newer than the last. Raises ValueError if it cannot be used."""
        rate, given = sample.rate or ORIGIN, _orientation(sample)
        if sample.rate is None and given is None:
            raise ValueError("it has neither an angular velocity nor an orientation")
        if not math.hypot(*rate) <= _MAX_RATE:
            raise ValueError(f"its angular velocity {rate} is no plausible number of radians a second")
        if self._last:
            (before, (a, b, c), given_before), (d, e, f), (x, y, z) = self._last, rate, self.bias
            time, step = stamp - before, ORIGIN
            if given and given_before and (time > MAX_GAP or rate == (a, b, c) == ORIGIN):
                step = turn_between(given_before, given)
            elif time <= MAX_GAP:
                step = ((a + d) / 2 - x) * time, ((b + e) / 2 - y) * time, ((c + f) / 2 - z) * time
            self.turn = normalized(product(self.turn, from_rotation_vector(*step)))
        self._last = stamp, rate, given
        if given:
            self._compare(stamp, given)
        return self.turn

    def learn(self, drift: Vector, seconds: float) -> None:
        """Take in a rotation vector by which `turn` has moved in this time, although the IMU has not."""
        if math.hypot(*drift) <= MAX_BIAS * seconds:
            x, y, z = (bias + _GAIN * angle / seconds for bias, angle in zip(self.bias, drift, strict=True))
            self.bias = x, y, z

    def _compare(self, stamp: float, given: Quaternion) -> None:
        if self._reference:
            start, turn, given_then = self._reference
            if stamp - start < _WINDOW:
                return
            if given != given_then:  # many drivers leave it constant, and do not say so
                expected = product(turn, from_rotation_vector(*turn_between(given_then, given)))
                self.learn(turn_between(expected, self.turn), stamp - start)
        self._reference = stamp, self.turn, given


class RestDetector:
    """Tells from the boxes that the camera has not turned. A gyro cannot tell a slow pan from its own bias."""

    def __init__(self) -> None:
        self._first: Tracks | None = None

    def review(self, tracks: Tracks) -> float | None:
        """Now and then, the stamp of an earlier frame in which the objects were where they are in this one."""
        first = self._first
        if first is not None and 0 <= tracks.stamp - first.stamp < _WINDOW:
            return None
        self._first = tracks
        if first is None or not 0 < tracks.stamp - first.stamp < 2 * _WINDOW:
            return None
        _, then, now = np.intersect1d(first.ids, tracks.ids, return_indices=True)
        seen = ~(first.coasting[then] | tracks.coasting[now])
        still = np.abs(first.boxes[then] - tracks.boxes[now]).max(axis=1)[seen] <= _STILL_PIXELS
        return first.stamp if still.sum() >= max(_STILL_BOXES, _STILL_SHARE * len(still)) else None


def _orientation(sample: ImuSample) -> Quaternion | None:
    """Drivers that have none leave zeros there."""
    try:
        return from_values((*ORIGIN, *sample.orientation))[1] if sample.orientation else None
    except ValueError:
        return None
