"""The tracker's edge: a caller's frame is checked here, once, and placed in time."""

import enum
import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from noougat_ros.core import Array

from .appearance import MAX_EMBEDDING, add_descriptors
from .boxes import STILL, Warp
from .chains import joined
from .class_codes import ClassCodes
from .detections import Described, describe
from .global_motion import CONFIDENT
from .scores import SCALE
from .screening import LARGEST
from .settings import MAX_DETECTIONS
from .tracks import Counts, Frame
from .turn_check import TurnCheck
from .turning import turn_frame
from .turns import CameraTurns, Turn

RESTART = 1.0  # seconds by which stamps must step back to mean that the source has started again
LATEST = 1e11  # seconds: the year 5000, which milliseconds since 1970 are far beyond
SAME_TIME = 1e-6  # seconds


class FrameCues(NamedTuple):
    """What a camera's images say of one frame. `matched` is whether one of them has its stamp."""

    matched: bool
    image_size: tuple[int, int]
    camera_motion: Array | None
    embeddings: Array | None


class ImageCues(Protocol):
    def read(self, previous: float, stamp: float, boxes: Array, embed: bool) -> FrameCues:
        """Of the frame at `stamp`, which follows that at `previous`. `embed` asks for the boxes' embeddings."""


class StampOrder(enum.Enum):
    NEXT = enum.auto()
    LEAP = enum.auto()  # far ahead: a pause, or else a stray stamp
    RETURN = enum.auto()  # back to just after the frame before a leap, which was a stray
    RESTART = enum.auto()
    DROPPED = enum.auto()


class FrameValidator:
    """Checks frames and describes them for the networks. `scene` and `detections` are those of the newest frame.

    Attributes:
        turn: The camera's since the frame before, if `turns` tell it. Whoever holds tracks must carry them through it.
    """

    def __init__(self) -> None:
        self.labels, self.turns = ClassCodes(), CameraTurns()
        self.turn: Turn | None = None
        self._counts = dict.fromkeys(Counts.__slots__, 0)
        self.reset()

    def reset(self) -> None:
        self.stamp, self._embedding_length = -math.inf, 0
        self._check = TurnCheck()
        self._scale, self._described = np.zeros(1, SCALE), Described.blank(0)
        self.scene, self.detections, _ = self._described
        self._before_leap: tuple[float, Described] | None = None

    @property
    def counts(self) -> Counts:
        return Counts(**self._counts)

    def admit(self, frame: Frame, image_size: tuple[int, int], images: ImageCues | None = None) -> StampOrder:
        """A malformed frame raises ValueError and changes nothing. The `images` fill in what it leaves out."""
        stamp = checked_stamp(frame.stamp)
        boxes, scores = checked_boxes(frame.boxes, frame.scores)
        warp = STILL if frame.camera_motion is None else _checked_warp(frame.camera_motion)
        embeddings = None if frame.embeddings is None else self._checked_embeddings(frame.embeddings, len(boxes))
        labels = self.labels.encode(frame.classes, len(boxes))
        order = self._place(stamp)
        if order is StampOrder.DROPPED:
            return order
        if embeddings is not None:
            self._embedding_length = embeddings.shape[1]
        if images:
            seen = images.read(self.stamp, stamp, boxes, not self._embedding_length)
            self._counts["frames_without_image"] += not seen.matched
            image_size = image_size if all(image_size) else seen.image_size
            embeddings = seen.embeddings if embeddings is None else embeddings
            if warp is STILL and seen.camera_motion is not None:
                warp = tuple(seen.camera_motion.ravel().tolist())

        before = self._turned(stamp, order, boxes) if self.turns.camera else self._described
        if self.turn and warp is not STILL:  # what was measured in the image corrects the poses
            missed = np.reshape([*warp, 0, 0, 1], (3, 3)) @ np.linalg.inv(self.turn.similarity())
            warp = tuple(missed[:2].ravel().tolist())
        self.stamp = stamp
        self._described = describe(
            self._scale, before, stamp, boxes, scores, labels, warp, warp is not STILL, image_size
        )
        self.scene, self.detections, valid = self._described
        if embeddings is not None:
            add_descriptors(self.scene, self.detections, before.detections, embeddings)
        self._counts["frames"] += 1
        self._counts["invalid_boxes"] += len(boxes) - len(valid)
        return order

    def confident_boxes(self) -> Array:
        """The corners of the newest frame's stronger detections."""
        centres, sizes = np.hsplit(self.detections["state"][self.detections["relative_score"] >= CONFIDENT, :4], 2)
        return np.hstack([centres - sizes / 2, centres + sizes / 2])

    def _turned(self, stamp: float, order: StampOrder, boxes: Array) -> Described:
        """The frame before, in this one's pixels."""
        before, turns = self._described, self.turns
        self.turn = turns.next_frame(self.stamp, stamp)
        self._counts["frames_without_pose"] += turns.active and not turns.reaches(stamp)
        if self.turn:
            size = float(before.scene["usual_size"][0])
            if steadier := self._check.steadier(self.turn, stamp - self.stamp, size, before.detections, boxes):
                self.turn = steadier
                self._counts["contradicted_poses"] += 1
            if order is StampOrder.LEAP:  # it may be needed again as it was
                before = Described(*(joined([part]) for part in before))
            turn_frame(*self.turn.packed, before.detections, before.candidates)
        return before

    def _checked_embeddings(self, embeddings: Any, count: int) -> Array | None:
        matrix = _numbers("embeddings", embeddings)
        if not count and not matrix.size:
            return None
        if matrix.ndim != 2 or len(matrix) != count or not 2 <= matrix.shape[1] <= MAX_EMBEDDING:
            raise ValueError(
                f"embeddings must have shape ({count}, length), a row for each box and a length from 2 to "
                f"{MAX_EMBEDDING}; got shape {matrix.shape}"
            )
        if self._embedding_length not in (0, matrix.shape[1]):
            raise ValueError(
                f"embeddings had length {self._embedding_length} and now have {matrix.shape[1]}; "
                "call reset() before changing the model"
            )
        return matrix

    def _place(self, stamp: float) -> StampOrder:
        step = stamp - self.stamp
        if -RESTART <= step < SAME_TIME:
            self._counts["late_frames" if step <= -SAME_TIME else "repeated_frames"] += 1
            return StampOrder.DROPPED
        before, self._before_leap = self._before_leap, None
        if step > RESTART:
            self._before_leap = self.stamp, self._described
            return StampOrder.LEAP
        if step > 0:
            return StampOrder.NEXT
        if before and math.isfinite(before[0]) and stamp - before[0] >= SAME_TIME:
            self.stamp, self._described = before
            return StampOrder.RETURN
        self._counts["restarts"] += 1
        self.reset()
        return StampOrder.RESTART


def checked_stamp(stamp: Any) -> float:
    try:
        if math.isfinite(stamp) and abs(stamp) < LATEST:
            return float(stamp)
    except TypeError:
        pass
    raise ValueError(f"stamp must be a finite number of seconds, not of milli- or nanoseconds; got {stamp!r}")


def _numbers(name: str, values: Any) -> Array:
    """Always a copy: kernels are compiled for plain, writable arrays."""
    try:
        return np.asarray(values, np.float64).copy()
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers with rows of equal length ({error})") from error


def checked_boxes(boxes: Any, scores: Any, row: str = "x1, y1, x2, y2 in pixels") -> tuple[Array, Array]:
    boxes, scores = _numbers("boxes", boxes), _numbers("scores", scores)
    width = row.count(",") + 1
    if boxes.ndim and not len(boxes):
        boxes = boxes.reshape(0, width)
    if boxes.ndim != 2 or boxes.shape[1] != width:
        raise ValueError(f"boxes must have shape (n, {width}), each row {row}; got shape {boxes.shape}")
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
