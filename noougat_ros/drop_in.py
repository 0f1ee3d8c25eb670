"""A tracker with the calls of roboflow's `trackers`, for loops that are written around those."""

import copy
import math
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.existence import MIN_EXISTENCE, doubtful
from noougat_ros.tracker import Tracker
from noougat_ros.tracking.foreign import one_image
from noougat_ros.tracking.tracks import Tracks
from noougat_ros.tracking.validation import checked_stamp


class DetectionsTracker:
    """Takes supervision's `Detections` or an Ultralytics result, and returns a copy that has ids.

    Args:
        frame_rate: Frames a second, for calls without a `timestamp`.
        min_existence: A detection gets its id once its object's existence reaches this, and -1 until then.
        **settings: Those of `Tracker`.

    Attributes:
        tracker: The `Tracker` inside, for forecasts.
        tracks: Its result for the newest frame, which also has the objects that were not detected.
    """

    def __init__(self, *, frame_rate: float = 30.0, min_existence: float = MIN_EXISTENCE, **settings: Any) -> None:
        if not 0 < frame_rate < math.inf:
            raise ValueError(f"frame_rate must be a positive number of frames a second; got {frame_rate}")
        if not 0 <= min_existence <= 1:
            raise ValueError(f"min_existence must be from 0 to 1; got {min_existence}")
        self._interval, self._min_existence = 1 / frame_rate, min_existence
        self.tracker = Tracker(**settings)
        self.reset()

    def reset(self) -> None:
        """Forget all tracks, as between two videos. Ids are not given out again."""
        self.tracker.reset()
        self.tracks: Tracks = self.tracker.forecast(0.0)
        self._next_stamp = 0.0

    def update(self, detections: Any, frame: Any = None, timestamp: float | None = None) -> Any:
        """Every detection, in the same order, with its id in `tracker_id` (supervision) or `boxes.id` (Ultralytics).

        `frame` is the BGR image, which adds the camera's motion and appearance. `timestamp` is in seconds.
        """
        detections = one_image(detections)
        stamp = self._next_stamp if timestamp is None else checked_stamp(timestamp)
        if frame is not None:
            self.tracker.observe(stamp, frame)
        self.tracks = tracks = self.tracker.update(stamp, detections)
        self._next_stamp = stamp + self._interval
        return _with_ids(detections, tracks[~doubtful(tracks, self._min_existence)].ids_for(detections))


def _with_ids(detections: Any, ids: Array) -> Any:
    """A shallow copy: masks and keypoints are shared."""
    if hasattr(detections, "data") and hasattr(detections, "orig_shape"):
        return _boxes_with_ids(detections, ids)
    result = copy.copy(detections)
    if hasattr(detections, "tracker_id"):
        result.tracker_id, result.data = ids, dict(detections.data)
    else:
        name = "boxes" if detections.obb is None else "obb"
        setattr(result, name, _boxes_with_ids(getattr(detections, name), ids))
    return result


def _boxes_with_ids(boxes: Any, ids: Array) -> Any:
    """Ultralytics keeps ids in a column before the last two, the score and the class."""
    columns = [*range(boxes.data.shape[1] - 2 - boxes.is_track), -2, -2, -1]
    data = boxes.data[:, columns]
    if isinstance(data, np.ndarray):
        data = data.astype(np.promote_types(data.dtype, np.float32))  # half precision would round ids
        data[:, -3] = ids
    else:
        data = data.float()
        data[:, -3] = data.new_tensor(ids)
    return type(boxes)(data, boxes.orig_shape)
