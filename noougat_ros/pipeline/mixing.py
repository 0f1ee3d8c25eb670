"""The signs that two cameras, or two detectors, share one topic."""

from collections.abc import Sequence

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.tracking.validation import RESTART

_RECURRENCE = 2 * SECOND  # within which a second oddity is no longer chance
_MOST_PAIRS = 250_000  # of boxes that are compared; beyond it they count as different


def _matched(boxes: Array, others: Array) -> Array:
    """Whether each box has one among `others` whose sides are all within half its size."""
    if np.array_equal(boxes, others):
        return np.ones(len(boxes), bool)
    if len(boxes) * len(others) > _MOST_PAIRS:
        return np.zeros(len(boxes), bool)
    with np.errstate(all="ignore"):
        reach = np.tile(boxes[:, 2:] - boxes[:, :2], 2) / 2
        return (np.abs(boxes[:, None] - others) <= reach[:, None]).all(axis=2).any(axis=1)


class MixingCheck:
    """One late message, or one step back of the stamps, is chance. A message that comes twice loses nothing."""

    def __init__(self) -> None:
        self._last: SensorFrame | None = None
        self._newest: SensorFrame | None = None
        self._suspected: int | None = None

    def review(self, frame: SensorFrame, publishers: Sequence[str]) -> str:
        """What shows that the frames are not all of one sensor, if anything does."""
        last, newest, self._last = self._last or frame, self._newest, frame
        behind = newest.stamp - frame.stamp if newest else -1
        dropped, several = 0 <= behind <= RESTART * SECOND, len(publishers) > 1
        self._newest = newest if dropped else frame
        if frame.frame_id != last.frame_id:
            sign = f"Messages come with the frame_id {last.frame_id!r} and with {frame.frame_id!r}"
            certain = bool(frame.frame_id and last.frame_id)
        elif newest and dropped and not _matched(frame.boxes, newest.boxes).all():
            sign = "A message was dropped for a late or repeated stamp, with objects that the tracked one lacks"
            certain = several or not behind
        elif behind > 0 and not dropped:
            sign, certain = "The stamps keep stepping back", False
        elif several and len(frame.boxes) + len(last.boxes) and not _matched(frame.boxes, last.boxes).any():
            sign, certain = "One message after another shows other objects", False
        else:
            return ""
        recurring = self._suspected is not None and abs(frame.received - self._suspected) < _RECURRENCE
        self._suspected = frame.received
        if not (certain or recurring):
            return ""
        who = f"{' and '.join(publishers)} publish on one topic" if several else "Do two detectors share one topic?"
        return f"{sign}. {who}{'.' * several} Give each its own topic and tracker"
