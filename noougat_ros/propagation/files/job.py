"""What a run is to do, and its first labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.formats.keypoints import read_keypoints
from noougat_ros.formats.masks import MaskStyle, read_mask
from noougat_ros.formats.named_images import NamedImages
from noougat_ros.propagation.seeding import Seed
from noougat_ros.propagation.seeds import checked_masks

_SOLE_OBJECT = MaskStyle(palette=bytes([0, 0, 0, 255, 255, 255]))


@dataclass(frozen=True)
class PropagationJob:
    """The command's arguments. `box` is left, top, width, height. With no seed, one is discovered."""

    frames: Path
    output: Path
    settings: Mapping[str, Any]
    mask: Path | None = None
    keypoints: Path | None = None
    box: tuple[float, float, float, float] | None = None
    start: int | None = None
    images: str | None = None
    rate: float | None = None
    tracks: Path | None = None
    truth: tuple[Path, ...] = ()
    video: Path | None = None
    processing_time: float = 0.0
    overwrite: bool = False
    min_existence: float = MIN_EXISTENCE

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.frames, self.mask, self.keypoints, self.tracks, *self.truth) if path]


class SeedPlan(NamedTuple):
    """Seeds by frame and id, where None is yet to be discovered, and how masks are to be written, if there are any."""

    seeds: dict[int, dict[int, Seed | None]]
    style: MaskStyle | None


def read_seeds(job: PropagationJob, shots: NamedImages) -> SeedPlan:
    """Each is checked against the first picture, so that a fault shows before a backbone is loaded."""
    if job.mask and job.mask.stem in shots.names and any(map(job.mask.samefile, shots.files)):
        raise InputError(f"{job.mask} lies among the frames, and would be taken for one. Move it out of there")
    if job.keypoints:
        plan = SeedPlan(_first_poses(job.keypoints, job.start), None)
        size = _size_at(shots, min(plan.seeds))
    else:
        named = shots.names.index(job.mask.stem) if job.mask and job.mask.stem in shots.names else 0
        start = named if job.start is None else job.start
        size = _size_at(shots, start)
        plan = SeedPlan({start: {1: None}}, _SOLE_OBJECT)
    try:
        if job.mask:
            ids, style = read_mask(job.mask)
            return SeedPlan({start: {i: Seed(mask) for i, mask in checked_masks(ids, size).items()}}, style)
        if job.box:
            corner = np.array(job.box[:2])
            plan.seeds[start][1] = Seed(box=np.r_[corner, corner + job.box[2:]])
        for seed in (seed for by_id in plan.seeds.values() for seed in by_id.values() if seed):
            seed.bounds(size)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{job.mask or job.keypoints or '--box'}: {error}") from error
    return plan


def _first_poses(path: Path, start: int | None) -> dict[int, dict[int, Seed | None]]:
    """Each object's rows in the earliest frame that has any, from `start` on."""
    seeds: dict[int, dict[int, Seed | None]] = {}
    seeded: set[int] = set()
    for frame, poses in read_keypoints(path).items():
        for identity in sorted(poses.keys() - seeded) if frame >= (start or 0) else ():
            pose = poses[identity]
            seeds.setdefault(frame, {})[identity] = Seed(points=np.array(list(pose.values())), joints=list(pose))
            seeded.add(identity)
    if not seeds:
        raise InputError(f"{path} has no keypoints from frame {start} on")
    return seeds


def _size_at(shots: NamedImages, frame: int) -> tuple[int, int]:
    count = 0
    for shot in shots:
        if shot.frame == frame:
            height, width = shot.decode().shape[:2]
            return width, height
        count += 1
    if not count:
        raise InputError(f"{shots.path} has no images")
    raise InputError(f"The seed is for frame {frame}, but {shots.path} ends at frame {count - 1}. Frames count from 0")
