"""What the world tracker hands out."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from noougat_ros.core import Array
from noougat_ros.tracking.table import RowTable


@dataclass(frozen=True, eq=False, slots=True)
class Objects(RowTable):
    """The objects at one moment, in the world frame, a row for each, in read-only arrays.

    Attributes:
        stamp: The time that the rows describe, in seconds.
        ids: (n,) identities, from 1. One tracker never gives an id to a second object.
        classes: (n,) the labels as given: for each object, the one that its sensors have mostly said.
        scores: (n,) the detector's own score at the last sighting.
        existence: (n,) from 0 to 1, how sure the tracker is that the row is a real object.
        coasting: (n,) true where no sensor's newest message has the object.
        positions: (n, 3) centres, in metres.
        velocities: (n, 3) in metres a second.
        sizes: (n, 3) length, width and height in metres.
        headings: (n,) radians from the world's x axis to the object's front, anticlockwise.
        covariances: (n, 6, 6) of the position, then the velocity.
        yaw_rates: (n,) radians a second; 0 for what has no wheels.
        stationary: (n,) the probability that the object stands still.
    """

    COLUMNS: ClassVar = {
        "positions": ("x", "y", "z"),
        "velocities": ("vx", "vy", "vz"),
        "sizes": ("length", "width", "height"),
    }

    stamp: float
    ids: Array
    classes: Array
    scores: Array
    existence: Array
    coasting: Array
    positions: Array
    velocities: Array
    sizes: Array
    headings: Array
    covariances: Array
    yaw_rates: Array
    stationary: Array


class PredictedPaths(NamedTuple):
    """Where the newest `Objects` will be, in the same rows, at each of k times.

    Attributes:
        stamps: (k,) the times really predicted for.
        positions, velocities: (n, k, 3).
        headings: (n, k).
        covariances: (n, k, 2, 2) of x and y.
    """

    stamps: Array
    positions: Array
    velocities: Array
    headings: Array
    covariances: Array


@dataclass(frozen=True, slots=True)
class WorldCounts:
    """What has become of a world tracker's input since it was made.

    Attributes:
        frames: Messages tracked.
        late_frames: Messages dropped because a newer one of the same sensor had been tracked.
        repeated_frames: Messages dropped because they had the stamp of that sensor's last one.
        stray_frames: Messages dropped because their stamp was far from the other sensors'.
        invalid_boxes: Boxes dropped for having no size, or a number that is not finite.
        restarts: Times that the stamps stepped back by over a second and all objects were forgotten.
    """

    frames: int = 0
    late_frames: int = 0
    repeated_frames: int = 0
    stray_frames: int = 0
    invalid_boxes: int = 0
    restarts: int = 0
