"""How the camera has turned, from the robot's poses. Times are seconds.

Only rotation is used: how far a translation moves a box depends on a depth that is unknown, and is left to the tracks'
own velocities.
"""

import math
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
from .turning import WIDEST, homography, local_warps

LONGEST_GAP = 1.1  # between two poses that are still interpolated

_SAME = np.eye(3)
_SAME.flags.writeable = False  # as a camera's matrix, for which the kernel is compiled
_STENCIL = np.array([[0.0, 0.0], [0.5, 0.0], [0.0, 0.5]])
_GRID = np.stack(np.meshgrid(*[np.linspace(0.1, 0.9, 5)] * 2), -1).reshape(-1, 2)


class Turn(NamedTuple):
    """From the pixels of one image to those of another. `rotation` takes rays of the first to rays of the second."""

    before: Camera
    after: Camera
    rotation: Quaternion

    def warps(self, points: Array) -> Array:
        """(n, 2, 3) the affine map that is exact near each of (n, 2) points.

        What the turn takes further than `WIDEST` from the optical axis stays at that angle.
        """
        points, before, after = np.array(points, float, order="C"), self.before, self.after
        if not (before.distorted or after.distorted):
            return local_warps(homography(before.matrix, after.matrix, self.rotation), after.matrix, points)
        rays = self.rays((points[:, None] + _STENCIL).reshape(-1, 2)).reshape(-1, 3, 3)
        across = np.hypot(rays[:, 0, 0], rays[:, 0, 1])
        far = np.arctan2(across, rays[:, 0, 2]) > (3.0 if after.model == "equidistant" else WIDEST)
        rays[far, :, 2] = np.maximum(across[far, None], 1e-9) / math.tan(WIDEST)
        moved = after.project(rays).reshape(-1, 3, 2)
        linear = (moved[:, 1:] - moved[:, :1]).transpose(0, 2, 1) / _STENCIL[1, 0]
        linear[far | ~(np.linalg.det(linear) > 1e-6)] = np.eye(2)
        return np.concatenate([linear, moved[:, 0, :, None] - linear @ points[:, :, None]], axis=2)

    def moved(self, points: Array) -> Array:
        warps = self.warps(points)
        return (warps[:, :, :2] @ points[:, :, None])[:, :, 0] + warps[:, :, 2]

    def rays(self, points: Array) -> Array:
        """Where pixels of the first image look, in the optical frame of the second."""
        return self.before.rays(points) @ homography(_SAME, _SAME, self.rotation).T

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
