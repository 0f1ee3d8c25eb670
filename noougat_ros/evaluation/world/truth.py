"""3D ground truth, and which objects count: those in range, and in the part of the world that was labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import Overlaps, assign, overlaps
from noougat_ros.evaluation.metrics import Comparison
from noougat_ros.evaluation.world.records import GroundFrames, Trajectories

RANGE = 50.0
"""Metres from the robot within which objects are scored."""

_SMALL = 2.5  # metres of length, under which a class is one of people, cycles or the like
_REACH = {True: 2.0, False: 4.0}  # metres at which similarity is 0, for small classes and for vehicles
_RANGE_SHARE = 0.25  # of its range, by which a result may miss an object and still be of that object
_LABELLED_IN_VIEW = 0.9  # the share of scored labels in the cameras' view, from which nothing else was labelled


class Judged(NamedTuple):
    """One class of one input. `rows` of the results are of the objects in `labels`, although perhaps far off."""

    scene: Comparison
    labels: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class WorldTruth:
    """What was really there.

    Attributes:
        stamps: (frames,) seconds, rising.
        objects: With the columns `scored`, which is 0 for those that need not be found, and `length`.
        poses: (frames, 4, 4) from the robot's base frame to the world frame.
        cameras: The robot's, each with its mount.
        regions: Areas of the first camera's image in which a result that matches nothing is not an error.
        cameras_only: Whether the tracker had no other sensor.
    """

    stamps: Array
    objects: GroundFrames
    poses: Array
    cameras: Sequence[Camera] = ()
    regions: BoxFrames | None = None
    cameras_only: bool = False

    @cached_property
    def trajectories(self) -> Trajectories:
        return Trajectories(self.objects, self.stamps)

    @cached_property
    def labelled_in_view_only(self) -> bool:
        seen = self._in_view(self.objects)[self.objects.columns["scored"] > 0]
        return bool(self.cameras and len(seen) and seen.mean() >= _LABELLED_IN_VIEW)

    @cached_property
    def counted(self) -> Array:
        """(n,) which labelled objects are to be found. Cameras alone need not find what none of them faces."""
        counted = (self.objects.columns["scored"] > 0) & (self._ranges(self.objects) <= RANGE)
        blind = self.cameras and self.cameras_only and not self.labelled_in_view_only
        return counted & self._in_view(self.objects) if blind else counted

    @cached_property
    def small(self) -> dict[str, bool]:
        """For each labelled class, whether its objects are."""
        index, lengths = self.objects.index, self.objects.columns["length"]
        return {name: bool(np.median(lengths[index.named({name})]) < _SMALL) for name in sorted(index.present())}

    def classes(self) -> list[str]:
        return sorted(self.objects.index.where(self.counted).present())

    def judged(self, shown: GroundFrames, name: str, offered: set[str]) -> Judged:
        """`shown` has the same frames. A result on an unscored object is neither right nor wrong.

        Nor is one on an object of like size whose class is not among those `offered`, as a car on a van.
        """
        small, index = self.small.get(name, True), self.objects.index
        alike = {other for other in self.small.keys() - offered if self.small[other] == small}
        labels, rows = np.flatnonzero(index.named({name, *alike})), np.flatnonzero(shown.index.named({name}))
        known, own = self.objects.where(index.named({name, *alike})), shown.where(shown.index.named({name}))
        wanted, reach = self.counted[labels] & known.index.named({name}), _REACH[small]
        loose = np.maximum(reach, _RANGE_SHARE * self._ranges(known))
        first, second, _ = overlaps(self._squares(known, loose), self._squares(own, np.full(len(rows), 0.1)))
        distances = np.linalg.norm(known.positions[first, :2] - own.positions[second, :2], axis=1)
        near = Overlaps(first, second, 1 - distances / loose[first]).where(distances < loose[first])
        same = near.where(assign(*near))
        kept = self._could_be_false(own)
        kept[same.second] = wanted[same.first]
        pairs = Overlaps(first, second, 1 - distances / reach).where(wanted[first] & kept[second] & (distances < reach))
        renumbered = Overlaps((np.cumsum(wanted) - 1)[pairs.first], (np.cumsum(kept) - 1)[pairs.second], pairs.iou)
        same = same.where(wanted[same.first])
        scene = Comparison(known.index.where(wanted), own.index.where(kept), renumbered)
        return Judged(scene, labels[same.first], rows[same.second])

    def _squares(self, objects: GroundFrames, radii: Array) -> BoxFrames:
        """From the robot, since 32 bits cannot hold a map's coordinates."""
        centres = self._from_robot(objects)[:, :2]
        return objects.index.moved(np.hstack([centres - radii[:, None], centres + radii[:, None]]))

    def _from_robot(self, objects: GroundFrames) -> Array:
        return objects.positions - self.poses[:, :3, 3][objects.index.frame]

    def _ranges(self, objects: GroundFrames) -> Array:
        return np.hypot(*self._from_robot(objects)[:, :2].T)

    def _could_be_false(self, shown: GroundFrames) -> Array:
        counts = self._ranges(shown) <= RANGE
        if self.labelled_in_view_only:
            counts &= self._in_view(shown)
        if self.regions is not None and self.cameras:
            pixels = np.nan_to_num(self._pixels(shown, self.cameras[0]), nan=-1e6).clip(-1e6, 1e6)
            counts[overlaps(shown.index.moved(np.hstack([pixels - 0.1, pixels + 0.1])), self.regions).first] = False
        return counts

    def _in_view(self, objects: GroundFrames) -> Array:
        """Across the image only: a near object's centre may lie below it."""
        seen = np.zeros(len(objects.positions), bool)
        for camera in self.cameras:
            across = self._pixels(objects, camera)[:, 0]
            seen |= (across > 0) & (across < camera.size[0])
        return seen

    def _pixels(self, objects: GroundFrames, camera: Camera) -> Array:
        """NaN behind the camera."""
        based = np.einsum("ni,nij->nj", self._from_robot(objects), self.poses[:, :3, :3][objects.index.frame])
        points = (based - camera.mount[:3, 3]) @ camera.mount[:3, :3]
        pixels, ahead = np.full((len(points), 2), np.nan), points[:, 2] > 1e-3
        pixels[ahead] = camera.project(points[ahead])
        return pixels
