"""How the camera has turned, from the robot's poses. Times are seconds.

Only rotation is used: how far a translation moves a box depends on a depth that is unknown, and is left to the tracks'
own velocities.
"""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.poses import PoseHistory
from noougat_ros.core.rigid import (
    Quaternion,
    conjugate,
    from_rows,
    product,
)

from .onward import RECENT, OnwardTurn
from .turning import local_warps, turned_rays

LONGEST_GAP = 1.1  # between two poses that are still interpolated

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


class CameraTurns:
    """A camera, and the poses of the robot that carries it.

    Attributes:
        camera: The newest calibration.
        shot_with: That of the newest frame.
    """

    def __init__(self) -> None:
        self.poses = PoseHistory(LONGEST_GAP)
        self.camera: Camera | None = None
        self.shot_with: Camera | None = None
        self._mounts: dict[int, tuple[Camera, Quaternion]] = {}
        self._guessed_from: object = None
        self._guess: OnwardTurn

    def reaches(self, stamp: float) -> bool:
        return self.poses.rigid_at(stamp) is not None

    def between(self, start: float, stop: float, before: Camera | None = None) -> Turn | None:
        """The turn from one time to another, or None where poses tell nothing. `before` is the earlier calibration."""
        after = self.camera
        if not (after and self.poses):
            return None
        first, second, before = self._orientation(start), self._orientation(stop), before or after
        if not (first and second):
            return None
        first, second = product(first, self._mount(before)), product(second, self._mount(after))
        return Turn(before, after, product(conjugate(second), first))

    def doubt(self, stamp: float) -> float:
        """Radians by which the orientation at a time past the newest pose may be off."""
        ahead = stamp - self.poses.newest
        return self._onward().doubt(ahead) if self.poses and ahead > RECENT else 0.0

    def _mount(self, camera: Camera) -> Quaternion:
        if id(camera) not in self._mounts:
            kept = {key: one for key, one in self._mounts.items() if one[0] is self.camera or one[0] is self.shot_with}
            self._mounts = kept | {id(camera): (camera, from_rows(camera.mount.tolist())[1])}
        return self._mounts[id(camera)][1]

    def _known(self, stamp: float) -> Quaternion | None:
        pose = self.poses.rigid_at(stamp, continuous=True)
        return pose[1] if pose else None

    def _orientation(self, stamp: float) -> Quaternion | None:
        newest = self.poses.newest
        if stamp <= newest:
            return self._known(stamp)
        return self._onward().orientation(stamp - newest)

    def _onward(self) -> OnwardTurn:
        assert self.camera
        newest, mount = self.poses.newest, self._mount(self.camera)
        if (key := (newest, self._known(newest), mount)) != self._guessed_from:
            self._guessed_from, self._guess = key, OnwardTurn(lambda ago: self._known(newest - ago), mount)
        return self._guess
