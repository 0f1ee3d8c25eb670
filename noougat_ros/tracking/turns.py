"""How the camera has turned, from the robot's poses. Times are seconds.

Only rotation is used: how far a translation moves a box depends on a depth that is unknown, and is left to the tracks'
own velocities.
"""

from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.poses import SAME_TIME, PoseHistory
from noougat_ros.core.rigid import (
    Quaternion,
    conjugate,
    from_rows,
    product,
)

from .onward import RECENT, OnwardTurn
from .turning import local_warps, turned_rays

LONGEST_GAP = 1.1  # between two poses that are still interpolated

_MOST_ANSWERS = 64
_GRID = np.stack(np.meshgrid(*[np.linspace(0.1, 0.9, 5)] * 2), -1).reshape(-1, 2)


class Turn(NamedTuple):
    """From the pixels of one image to those of another. `rotation` takes rays of the first to rays of the second."""

    before: Camera
    after: Camera
    rotation: Quaternion

    @property
    def packed(self) -> tuple[Array, Array, Quaternion]:
        """As the kernels take it."""
        return self.before.optics, self.after.optics, self.rotation

    def warps(self, points: Array) -> Array:
        """(n, 2, 3) the affine map that is exact near each of (n, 2) points."""
        return local_warps(*self.packed, np.array(points, float, order="C"))

    def moved(self, points: Array) -> Array:
        warps = self.warps(points)
        return (warps[:, :, :2] @ points[:, :, None])[:, :, 0] + warps[:, :, 2]

    def rays(self, points: Array) -> Array:
        """Where pixels of the first image look, in the optical frame of the second."""
        return turned_rays(self.before.optics, self.rotation, points)

    def similarity(self) -> Array:
        """The 3x3 shift, turn and zoom that fits best over the image, which is what images measure."""
        points = _GRID * self.before.size
        start, stop = points @ (1, 1j), self.moved(points) @ (1, 1j)
        offsets = start - start.mean()
        factor = np.vdot(offsets, stop) / np.vdot(offsets, offsets)
        shift = stop.mean() - factor * start.mean()
        return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]])


class MountedCamera(NamedTuple):
    """A camera, and its mount's rotation."""

    camera: Camera
    rotation: Quaternion


class CameraTurns:
    """A camera, and the poses of the robot that carries it.

    Attributes:
        camera: The newest calibration.
        active: Whether there are poses.
    """

    def __init__(self) -> None:
        self._poses, self.active = PoseHistory(LONGEST_GAP), False
        self.camera: Camera | None = None
        self._newest: MountedCamera | None = None
        self._framed: MountedCamera | None = None  # as of the newest frame
        self._orientations: dict[float, Quaternion | None] = {}  # a frame and its forecasts ask for the same few
        self._guess: OnwardTurn | None = None

    def set_camera(self, camera: Camera) -> None:
        self.camera, self._newest = camera, MountedCamera(camera, from_rows(camera.mount.tolist())[1])
        self._forget_answers()

    def move(self, stamp: float, pose: Any) -> None:
        self._poses.add(stamp, pose)
        self.active = True
        self._forget_answers()

    def clear(self) -> None:
        """Forget the poses."""
        self._poses.clear()
        self.active = False
        self._forget_answers()

    def reaches(self, stamp: float) -> bool:
        return stamp <= self._poses.newest + SAME_TIME and self._orientation(stamp) is not None

    def between(self, start: float, stop: float) -> Turn | None:
        """From the newest frame's calibration at one time to the newest at another. None where poses tell nothing."""
        if not (self.active and (after := self._newest)):
            return None
        first, second, before = self._orientation(start), self._orientation(stop), self._framed or after
        if not (first and second):
            return None
        rotation = product(conjugate(product(second, after.rotation)), product(first, before.rotation))
        return Turn(before.camera, after.camera, rotation)

    def next_frame(self, start: float, stop: float) -> Turn | None:
        """As `between`, from the newest frame to one that takes its place."""
        turn, self._framed = self.between(start, stop), self._newest
        return turn

    def doubt(self, stamp: float) -> float:
        """Radians by which the orientation at a time past the newest pose may be off."""
        ahead = stamp - self._poses.newest
        return self._onward().doubt(ahead) if self.active and ahead > RECENT else 0.0

    def _forget_answers(self) -> None:
        self._orientations.clear()
        self._guess = None

    def _known(self, stamp: float) -> Quaternion | None:
        pose = self._poses.rigid_at(stamp, continuous=True)
        return pose[1] if pose else None

    def _orientation(self, stamp: float) -> Quaternion | None:
        answers = self._orientations
        if stamp not in answers:
            if len(answers) >= _MOST_ANSWERS:
                answers.clear()
            ahead = stamp - self._poses.newest
            answers[stamp] = self._onward().orientation(ahead) if ahead > SAME_TIME else self._known(stamp)
        return answers[stamp]

    def _onward(self) -> OnwardTurn:
        if not self._guess:
            assert self._newest
            newest = self._poses.newest
            self._guess = OnwardTurn(lambda ago: self._known(newest - ago), self._newest.rotation)
        return self._guess
