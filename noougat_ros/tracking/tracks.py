"""What the tracker takes in and hands out."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from noougat_ros.core import Array

from .foreign import one_image
from .table import RowTable


class Frame(NamedTuple):
    """One frame's input, with the meanings that `Tracker.update` and `Tracker.observe` give."""

    stamp: float
    boxes: Any
    scores: Any
    classes: Any = None
    camera_motion: Any = None
    embeddings: Any = None
    image: Any = None


@dataclass(frozen=True, eq=False, slots=True)
class Tracks(RowTable):
    """The objects at one moment, a row for each, in read-only arrays. They can be counted, iterated and masked.

    Attributes:
        stamp: The time that the boxes describe, in seconds.
        ids: (n,) identities, from 1. One tracker never gives an id to a second object.
        boxes: (n, 4) x1, y1, x2, y2 in pixels.
        scores: (n,) the detector's own score at the last sighting.
        classes: (n,) the labels as given: integers, or objects if any label was not an integer.
        velocities: (n, 4) rates of x1, y1, x2, y2 in pixels a second.
        stddev: (n, 4) standard deviations of x1, y1, x2, y2 in pixels.
        detection_index: (n,) the row of the caller's `boxes` that is this object, or -1.
        coasting: (n,) true where the object is only remembered. A gap filled offline has no detection and is not
            coasting.
        existence: (n,) from 0 to 1, how sure the tracker is that the row is a real object.
        time_to_contact: (n,) seconds until the object reaches the camera's plane if it keeps its closing speed, from
            the box's growth. It is inf if the object is not closing.
    """

    stamp: float
    ids: Array
    boxes: Array
    scores: Array
    classes: Array
    velocities: Array
    stddev: Array
    detection_index: Array
    coasting: Array
    existence: Array
    time_to_contact: Array

    COLUMNS: ClassVar[Mapping[str, Sequence[str]]] = {
        "boxes": ("x1", "y1", "x2", "y2"),
        "velocities": ("vx1", "vy1", "vx2", "vy2"),
        "stddev": ("stddev_x1", "stddev_y1", "stddev_x2", "stddev_y2"),
    }

    def ids_for(self, detections: Sized) -> Array:
        """The id of each of the `detections` that these tracks came from, in their order; -1 where one has no row."""
        ids = np.full(len(one_image(detections)), -1)
        seen = self.detection_index >= 0
        if (last := self.detection_index.max(initial=-1)) >= len(ids):
            raise ValueError(f"These tracks came from at least {last + 1} detections, not from these {len(ids)}")
        ids[self.detection_index[seen]] = self.ids[seen]
        return ids


@dataclass(frozen=True, slots=True)
class Counts:
    """What has become of a tracker's input since it was made.

    Attributes:
        frames: Frames tracked.
        late_frames: Frames dropped because a newer one had been tracked.
        repeated_frames: Frames dropped because they had the stamp of the one before.
        invalid_boxes: Boxes dropped for having no area, or a coordinate or score that is not finite.
        restarts: Times that the stamps stepped back by over a second and all tracks were forgotten.
        frames_without_image: Frames that no observed image had the stamp of, once there have been images.
        frames_without_pose: Frames that the poses did not reach, once there have been poses.
        contradicted_poses: Frames in which the boxes did not show a sudden turn of the poses, which was left out.
    """

    frames: int = 0
    late_frames: int = 0
    repeated_frames: int = 0
    invalid_boxes: int = 0
    restarts: int = 0
    frames_without_image: int = 0
    frames_without_pose: int = 0
    contradicted_poses: int = 0
