"""Poses, as 4x4 rigid transforms, and their history. Times are seconds."""

import math
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.rigid import (
    IDENTITY,
    Rigid,
    as_matrix,
    compose,
    from_rows,
    interpolate,
    inverse,
    turn_between,
)

MAX_POSES = 12_000
"""How many are kept: over ten seconds at 1 kHz."""

_TOLERANCE = 3e-3  # lets through a rotation that was typed with three decimals
SAME_TIME = 1e-6  # what a float loses of today's dates
_RESTART = 1.0  # a pose that is this much older than the newest starts a new history
_LONGEST_HOLD = 0.25  # a slow source that is published quickly repeats each pose for up to this long

# A step is a jump if it leaves the motion so far by more than noise and the robot's agility can explain.
_NOISE_METRES, _ACCELERATION = 0.3, 50.0
_NOISE_RADIANS, _RATE_CHANGE = 0.03, 10.0


def checked_pose(pose: Any, name: str = "pose") -> Array:
    """The pose as a 4x4 array of floats, or a ValueError that says why it is not a rigid transform."""
    return _checked(pose, name)[0]


def _checked(pose: Any, name: str) -> tuple[Array, list[list[float]]]:
    try:
        matrix = np.ascontiguousarray(pose, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rigid transform as a 4x4 matrix, got {type(pose).__name__}") from error
    if matrix.shape != (4, 4):
        raise ValueError(f"{name} must be a rigid transform as a 4x4 matrix, got shape {matrix.shape}")
    rows = matrix.tolist()
    if fault := _fault(rows):
        raise ValueError(f"{name} is not a rigid transform: {fault}")
    return matrix, rows


def _fault(rows: list[list[float]]) -> str:
    (a, b, c, x), (d, e, f, y), (g, h, i, z), (p, q, r, s) = rows
    if not math.isfinite(a + b + c + d + e + f + g + h + i + x + y + z + p + q + r + s):
        return "it holds NaN or infinity"
    if abs(p) + abs(q) + abs(r) + abs(s - 1) > _TOLERANCE:
        return f"its last row is {rows[3]}, not 0, 0, 0, 1. Is it transposed?"
    lengths = a * a + b * b + c * c - 1, d * d + e * e + f * f - 1, g * g + h * h + i * i - 1
    if math.hypot(*lengths, a * d + b * e + c * f, a * g + b * h + c * i, d * g + e * h + f * i) > _TOLERANCE:
        return "its upper left 3x3 block scales or shears, and must be a rotation"
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0:
        return "its upper left 3x3 block mirrors, and must be a rotation"
    return ""


class _Stride(NamedTuple):
    """A step between two poses, as they were given."""

    start: Rigid
    end: Rigid
    duration: float

    def leads_to(self, step: "_Stride") -> bool:
        """Whether a robot that made this step can make that one next."""
        time, share = step.duration, step.duration / self.duration
        (a, b, c), (d, e, f), (u, v, w) = self.start[0], self.end[0], step.start[0]
        expected = u + (d - a) * share, v + (e - b) * share, w + (f - c) * share
        if math.dist(expected, step.end[0]) > _NOISE_METRES + _ACCELERATION * time * (time + self.duration) / 2:
            return False
        allowed = _NOISE_RADIANS + _RATE_CHANGE * time
        if 2 * math.dist(step.start[1], step.end[1]) < 0.9 * allowed:  # a quick bound on the angle
            return True
        x, y, z = turn_between(self.start[1], self.end[1])
        return math.dist((x * share, y * share, z * share), turn_between(step.start[1], step.end[1])) <= allowed


class PoseHistory:
    """The newest poses of one frame.

    A localizer that corrects itself makes the pose jump. The *continuous* poses have the jumps taken out, so that
    `at(stamp)` equals `correction(stamp) @ at(stamp, continuous=True)`.

    Args:
        max_gap: Poses that are further apart than this do not reach the times between them.

    Attributes:
        jumps: How many steps were no motion that a robot can make.
        restarts: How often time went back, upon which the poses before were forgotten.
    """

    def __init__(self, max_gap: float = math.inf) -> None:
        self.max_gap, self.jumps, self.restarts = max_gap, 0, 0
        self._stamps: list[float] = []
        self._poses: list[Rigid] = []  # as given
        self._corrections: list[Rigid] = []
        self.clear()

    def clear(self) -> None:
        """Forget the poses, and keep the counts."""
        del self._stamps[:], self._poses[:], self._corrections[:]
        self._stride: _Stride | None = None  # the newest step that was motion
        self._jump: _Stride | None = None  # the newest step, if it was none
        self._changed = -math.inf  # when the pose last differed from the one before

    def __len__(self) -> int:
        return len(self._stamps)

    @property
    def newest(self) -> float:
        """The newest pose's stamp, or minus infinity."""
        return self._stamps[-1] if self._stamps else -math.inf

    @property
    def oldest(self) -> float:
        """The oldest pose's stamp, or infinity."""
        return self._stamps[0] if self._stamps else math.inf

    def add(self, stamp: float, pose: Any) -> None:
        """Keep a 4x4 pose, in place of any with the same stamp. Raises ValueError unless it is rigid."""
        self.add_rigid(stamp, from_rows(_checked(pose, "pose")[1]))

    def add_rigid(self, stamp: float, pose: Rigid) -> None:
        """As `add`, for a pose that has been checked."""
        if not math.isfinite(stamp):
            raise ValueError(f"a pose's stamp must be a finite number of seconds, got {stamp!r}")
        stamps = self._stamps
        if stamps and stamp < stamps[-1] - _RESTART:
            self.restarts += 1
            self.clear()
        if not stamps:
            self._insert(0, stamp, pose, IDENTITY)
            self._changed = stamp
        elif stamp > stamps[-1] + SAME_TIME:
            self._insert(len(stamps), stamp, pose, self._judge(stamp, pose))
        elif stamps[index := self._index(stamp)] - stamp > SAME_TIME:
            self._insert(index, stamp, pose, self._corrections[index])
        else:
            self._poses[index] = pose

    def _index(self, stamp: float) -> int:
        """Of the first pose that is not before this time."""
        return min(bisect_left(self._stamps, stamp - SAME_TIME), len(self._stamps) - 1)

    def _insert(self, index: int, stamp: float, pose: Rigid, correction: Rigid) -> None:
        self._stamps.insert(index, stamp)
        self._poses.insert(index, pose)
        self._corrections.insert(index, correction)
        if len(self._stamps) > MAX_POSES:
            old = slice(MAX_POSES // 8)
            del self._stamps[old], self._poses[old], self._corrections[old]

    def _judge(self, stamp: float, pose: Rigid) -> Rigid:
        """Tell motion from a jump. Returns the correction that holds for this pose."""
        last, correction = self._poses[-1], self._corrections[-1]
        held = stamp - self._changed < _LONGEST_HOLD
        if held and pose == last:
            return correction
        step = _Stride(last, pose, stamp - (self._changed if held else self._stamps[-1]))
        if pose != last:
            self._changed = stamp
        stride, jump = self._stride, self._jump
        if stride is None or stride.leads_to(step):
            self._stride, self._jump = step, None
        elif jump is not None and jump.leads_to(step):  # it goes on, so it was a sudden start
            self._stride, self._jump = step, None
            self.jumps -= 1
            since = max(self._index(stamp - step.duration), 1)
            correction = self._corrections[since - 1]
            self._corrections[since:] = [correction] * (len(self._stamps) - since)
        else:
            self._jump = step
            self.jumps += 1
            onward = interpolate(IDENTITY, compose(inverse(stride.start), stride.end), step.duration / stride.duration)
            correction = compose(compose(pose, inverse(compose(last, onward))), correction)
        return correction

    def at(self, stamp: float, *, continuous: bool = False) -> Array | None:
        """The 4x4 pose at this time, or None where poses do not reach."""
        pose = self.rigid_at(stamp, continuous=continuous)
        return None if pose is None else as_matrix(pose)

    def rigid_at(self, stamp: float, *, continuous: bool = False) -> Rigid | None:
        """As `at`. Between the two sides of a jump it gives a pose on the far side."""
        if not self.oldest - SAME_TIME <= stamp <= self.newest + SAME_TIME:
            return None
        index = self._index(stamp)
        end, pose, correction = self._stamps[index], self._poses[index], self._corrections[index]
        if index and end - stamp > SAME_TIME:
            start, before, earlier = self._stamps[index - 1], self._poses[index - 1], self._corrections[index - 1]
            if end - start > self.max_gap:
                return None
            if earlier is not correction:
                before = compose(correction, compose(inverse(earlier), before))
            pose = interpolate(before, pose, (stamp - start) / (end - start))
        return compose(inverse(correction), pose) if continuous and correction is not IDENTITY else pose

    def correction(self, stamp: float = math.inf) -> Array:
        """The 4x4 transform from the continuous poses' world to the given poses', at this time or the newest."""
        return as_matrix(self._corrections[self._index(stamp)] if self._stamps else IDENTITY)
