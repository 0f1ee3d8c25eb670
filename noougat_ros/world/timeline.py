"""Places several sensors' stamps on one line of time, so that one wrong clock cannot spoil the rest."""

import enum
import math

from noougat_ros.tracking.validation import RESTART, SAME_TIME

from .settings import MAX_DELAY

PATIENCE = 1.0  # seconds of its own for which a stray sensor is passed over, once the others have fallen silent


class Placement(enum.Enum):
    NEXT = enum.auto()
    LEAP = enum.auto()  # far ahead: a pause, or else a wrong clock
    RESTART = enum.auto()  # far back: a bag that loops, or else a wrong clock
    RETURN = enum.auto()  # to the time before the last leap or restart, which was a wrong clock
    LATE = enum.auto()
    REPEATED = enum.auto()
    STRAY = enum.auto()


class Timeline:
    """`strays` holds, for each sensor that is passed over, its newest stamp."""

    def __init__(self) -> None:
        self.now = -math.inf
        self.strays: dict[str, float] = {}
        self._stamps: dict[str, float] = {}
        self._steps: dict[str, float] = {}
        self._alone_since: dict[str, float] = {}
        self._before: tuple[float, dict[str, float], str, float] | None = None  # time, stamps, who left it, and to when

    def place(self, sensor: str, stamp: float, attested: bool) -> Placement:
        """`attested` is whether the robot's poses have just reached this time too."""
        step = stamp - self._stamps.get(sensor, -math.inf)
        if -RESTART <= step < SAME_TIME:
            return Placement.LATE if step <= -SAME_TIME else Placement.REPEATED
        if step > 0 and (abs(stamp - self.now) <= MAX_DELAY or self.now == -math.inf):
            placement = Placement.NEXT
        elif self._returns(sensor, stamp):
            assert self._before
            self.now, self._stamps, culprit, wrong = self._before
            self.strays[culprit], self._before, placement = wrong, None, Placement.RETURN
        elif not attested and self._is_outvoted(sensor, stamp, step):
            self.strays[sensor] = stamp
            return Placement.STRAY
        else:
            self._before = self.now, self._stamps.copy(), sensor, stamp
            placement = Placement.LEAP if stamp > self.now else Placement.RESTART
            self.strays.clear()
            if placement is Placement.RESTART:
                self.now, self._stamps = stamp, {}
        self.now, self._stamps[sensor], self._steps[sensor] = max(self.now, stamp), stamp, step
        self.strays.pop(sensor, None)
        self._alone_since.clear()
        return placement

    def _returns(self, sensor: str, stamp: float) -> bool:
        if not self._before:
            return False
        now, stamps, _, wrong = self._before
        fits = stamp >= stamps.get(sensor, -math.inf) + SAME_TIME and abs(stamp - now) <= MAX_DELAY
        return fits and self.now - wrong <= MAX_DELAY

    def _is_outvoted(self, sensor: str, stamp: float, step: float) -> bool:
        """By sensors that keep the present time, unless one of them has come over to this one's."""
        others = [name for name, last in self._stamps.items() if name != sensor and self.now - last <= MAX_DELAY]
        if any(abs(self.strays.get(name, math.inf) - stamp) <= MAX_DELAY for name in others):
            return False
        brisk = any(0 < self._steps[name] <= MAX_DELAY for name in others)
        if not (brisk or sensor in self.strays or (step > 0 and stamp < self.now)):
            return False
        return abs(stamp - self._alone_since.setdefault(sensor, stamp)) < PATIENCE
