"""The robot's pose, from TF to the tracker, and where the robot is going. Times are nanoseconds."""

import cmath
import math
from collections.abc import Callable, Iterable
from itertools import takewhile

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.compiling import kernel
from noougat_ros.core.rigid import conjugate, product, rotated, turn_between
from noougat_ros.core.transforms import StampedTransform, TransformBuffer, TransformError, TransformTooOld
from noougat_ros.tracking.settings import MAX_LATENCY
from noougat_ros.world.tracker import WorldTracker

_CATCH_UP = 2 * SECOND  # of older poses, after a start or a gap
_EARLY = SECOND // 5  # by which a pose may be ahead of the clock, which in a simulator may tick slowly
_WINDOW = 0.2  # seconds over which the robot's speed and rate of turn are measured


@kernel
def _drive(poses: Array, pose: Array, velocity: complex, climb: float, turn_rate: float, times: Array) -> None:
    """Fill in the poses along an arc from `pose`. Level vectors are x + iy."""
    for step, time in enumerate(times):
        half_turn = cmath.rect(1.0, turn_rate * time / 2)
        chord = velocity * time * np.sinc(turn_rate * time / math.tau) * half_turn
        for column in range(4):
            level = complex(pose[0, column], pose[1, column])
            level = level + chord if column == 3 else level * half_turn * half_turn
            poses[step, 0, column], poses[step, 1, column] = level.real, level.imag
            poses[step, 2, column], poses[step, 3, column] = pose[2, column], pose[3, column]
        poses[step, 2, 3] += climb * time


class Odometry:
    """The tracker gets every pose and not just those at capture times, so that it can tell a jump from motion."""

    def __init__(
        self,
        buffer: TransformBuffer,
        tracker: WorldTracker,
        world_frame: str,
        base_frame: str,
        clock: Callable[[], int],
    ) -> None:
        self._clock, self._stored = clock, 0  # when transforms last came
        self._buffer, self._tracker, self._frames = buffer, tracker, (world_frame, base_frame)
        self.reset()
        _drive(np.zeros((0, 4, 4)), np.eye(4), 0j, 0.0, 0.0, np.zeros(0))

    def reset(self) -> None:
        self._stamp: int | None = None  # of the newest pose; None for a robot that is fixed in the world
        self._pose: Array | None = None
        self.follow()

    def store(self, transforms: Iterable[StampedTransform], static: bool) -> list[str]:
        """Add to the buffer, and return why any transform was left out.

        What moves is forgotten when a bag starts again, or when one wrong stamp would shut out all the robot's poses.
        """
        now, before, faults = self._clock(), self._stored, []
        self._stored = now
        if now < before - SECOND:
            self._buffer.clear()
        for transform in transforms:
            try:
                self._buffer.add(transform, static)
            except TransformError as error:
                faults.append(str(error))
                if isinstance(error.__cause__, TransformTooOld) and transform.child.lstrip("/") in self._chain():
                    self._buffer.clear()
        return faults

    def _chain(self) -> list[str]:
        return self._buffer.ancestors(self._frames[1])

    def follow(self) -> None:
        """Take the new poses from the buffer. One from the future waits, since those before it have yet to come."""
        buffer, frames, last, now = self._buffer, self._frames, self._stamp, self._clock()
        try:
            if (newest := buffer.latest(*frames)) is None:
                self._stamp, self._pose = None, buffer.lookup(*frames, 0)
            elif (end := min(newest, now + _EARLY) if now else newest) != last:
                after = end - _CATCH_UP if last is None or not 0 < end - last < _CATCH_UP else last
                for stamp in takewhile(end.__ge__, buffer.stamps(*frames, after)):
                    self._stamp, self._pose = stamp, buffer.lookup(*frames, stamp)
                    self._tracker.move(stamp / SECOND, self._pose)
        except TransformError:
            self._stamp = self._pose = None

    def pose_at(self, stamp: int) -> Array:
        """4x4 from the base frame to the world, which the tracker then has too. Raises TransformError."""
        if self._stamp is None or stamp > self._stamp or (pose := self._tracker.poses.at(stamp / SECOND)) is None:
            pose = self._buffer.lookup(*self._frames, stamp)
            self._tracker.move(stamp / SECOND, pose)
        return pose

    def is_known(self, now: int) -> bool:
        """Whether the pose is no older than a usable detection may be."""
        return self._pose is not None and (self._stamp is None or now - self._stamp <= MAX_LATENCY * SECOND)

    def latest(self, now: int) -> tuple[int, Array]:
        """The last time up to `now` that TF reaches, and the pose then. The pose must be known."""
        assert self._pose is not None
        if self._stamp is None:
            return now, self._pose
        earlier = self._tracker.poses.at(now / SECOND) if now < self._stamp else None
        return (self._stamp, self._pose) if earlier is None else (now, earlier)

    def predict(self, start: int, times: Array) -> tuple[Array, Array]:
        """(k, 4, 4) poses `times` seconds after `start`, at a steady speed and rate of turn; and the velocity then."""
        stamp, pose = self.latest(start)
        velocity, climb, turn_rate = self._motion(stamp / SECOND)
        gap, poses = max(start - stamp, 0) / SECOND, np.empty((len(times), 4, 4))
        _drive(poses, pose, velocity, climb, turn_rate, times + gap)
        velocity *= cmath.rect(1, turn_rate * gap)
        return poses, np.array([velocity.real, velocity.imag, climb])

    def _motion(self, end: float) -> tuple[complex, float, float]:
        """The level velocity as x + iy, the rate of climb and the rate of turn, with the pose's jumps taken out."""
        history = self._tracker.poses
        start = max(end - _WINDOW, history.oldest)
        first, last = history.rigid_at(start, continuous=True), history.rigid_at(end, continuous=True)
        if self._stamp is None or not (first and last and (given := history.rigid_at(end))) or end - start < 1e-3:
            return 0j, 0.0, 0.0
        to_world, duration = product(given[1], conjugate(last[1])), end - start
        x, y, z = rotated(to_world, (last[0][0] - first[0][0], last[0][1] - first[0][1], last[0][2] - first[0][2]))
        turn = rotated(given[1], turn_between(first[1], last[1]))[2]
        return complex(x, y) * cmath.rect(1 / duration, turn / 2), z / duration, turn / duration
