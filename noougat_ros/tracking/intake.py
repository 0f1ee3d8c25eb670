"""The tracker's edge: a caller's frame is checked here, once, and placed in time."""

import enum
import math
from typing import Any, NamedTuple

import numpy as np

from .boxes import STILL, Warp
from .detections import DETECTION, LARGEST, MOMENT, describe
from .labels import Labels
from .settings import MAX_DETECTIONS
from .tracks import Array, Counts

RESTART = 1.0  # seconds by which stamps must step back to mean that the source has started again
SAME_TIME = 1e-6  # seconds


class Frame(NamedTuple):
    """One frame's input, with the meanings that `Tracker.update` gives."""

    stamp: float
    boxes: Any
    scores: Any
    classes: Any = None
    camera_motion: Any = None


class Arrival(enum.Enum):
    NEXT = enum.auto()
    LEAP = enum.auto()  # far ahead: a pause, or else a stray stamp
    RETURN = enum.auto()  # back to just after the frame before a leap, which was a stray
    RESTART = enum.auto()
    DROPPED = enum.auto()


class Intake:
    """Turns frames into moments and detections. `moment` and `detections` are those of the newest frame."""

    def __init__(self) -> None:
        self.labels = Labels()
        self._counts = dict.fromkeys(Counts.__slots__, 0)
        self.reset()

    def reset(self) -> None:
        self.stamp = -math.inf
        self.moment, self.detections = np.zeros(1, MOMENT), np.zeros(0, DETECTION)
        self._before_leap: tuple[float, Array, Array] | None = None

    @property
    def counts(self) -> Counts:
        return Counts(**self._counts)

    def admit(self, frame: Frame, image_size: tuple[int, int]) -> Arrival:
        """Take in a frame. A malformed one raises ValueError and changes nothing."""
        stamp = checked_stamp(frame.stamp)
        boxes, scores = _checked_boxes(frame.boxes, frame.scores)
        warp = STILL if frame.camera_motion is None else _checked_warp(frame.camera_motion)
        labels = self.labels.encode(frame.classes, len(boxes))
        arrival = self._place(stamp)
        if arrival is not Arrival.DROPPED:
            self.moment, self.detections, invalid = describe(
                self.moment, self.detections, stamp, boxes, scores, labels, warp, warp is not STILL, image_size
            )
            self.stamp = stamp
            self._counts["frames"] += 1
            self._counts["invalid_boxes"] += invalid
        return arrival

    def _place(self, stamp: float) -> Arrival:
        step = stamp - self.stamp
        if -RESTART <= step < SAME_TIME:
            self._counts["late_frames" if step <= -SAME_TIME else "repeated_frames"] += 1
            return Arrival.DROPPED
        before, self._before_leap = self._before_leap, None
        if step > RESTART:
            self._before_leap = self.stamp, self.moment, self.detections
            return Arrival.LEAP
        if step > 0:
            return Arrival.NEXT
        if before and math.isfinite(before[0]) and stamp - before[0] >= SAME_TIME:
            self.stamp, self.moment, self.detections = before
            return Arrival.RETURN
        self._counts["restarts"] += 1
        self.reset()
        return Arrival.RESTART


def checked_stamp(stamp: Any) -> float:
    try:
        if math.isfinite(stamp):
            return float(stamp)
    except TypeError:
        pass
    raise ValueError(f"stamp must be a finite number of seconds, got {stamp!r}")


def _numbers(name: str, values: Any) -> Array:
    """Always a copy: kernels are compiled for plain, writable arrays."""
    try:
        return np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers with rows of equal length ({error})") from error


def _checked_boxes(boxes: Any, scores: Any) -> tuple[Array, Array]:
    boxes, scores = _numbers("boxes", boxes), _numbers("scores", scores)
    if boxes.shape[:1] == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"boxes must have shape (n, 4), each row x1, y1, x2, y2 in pixels; got shape {boxes.shape}")
    if scores.shape != (len(boxes),):
        raise ValueError(f"scores must have shape ({len(boxes)},), one for each box; got shape {scores.shape}")
    if len(boxes) > MAX_DETECTIONS:
        raise ValueError(
            f"{len(boxes)} boxes in one frame is over the limit of {MAX_DETECTIONS}; "
            "apply non-maximum suppression or a score threshold in the detector"
        )
    return boxes, scores


def _checked_warp(camera_motion: Any) -> Warp:
    matrix = _numbers("camera_motion", camera_motion)
    if matrix.shape != (2, 3):
        raise ValueError(
            f"camera_motion must be a 2x3 map from the previous frame to this one, or None; got shape {matrix.shape}"
        )
    xx, xy, x0, yx, yy, y0 = values = matrix.ravel().tolist()
    if not (sum(map(abs, values)) < LARGEST and 0.01 < xx * yy - xy * yx < 100):
        raise ValueError(
            f"camera_motion must be finite, not mirror, and zoom by under 10x; got {values}. Pass None where it failed"
        )
    return xx, xy, x0, yx, yy, y0
