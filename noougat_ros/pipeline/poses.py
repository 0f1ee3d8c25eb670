"""The poses that a detector measures, kept with the objects that they belong to."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.tracking.tracks import Tracks

_POSITION = slice(3)


def poses_of(frame: SensorFrame) -> Array | None:
    """The frame's poses under its own header. Those in another frame are NaN there, since no transform is known."""
    if frame.poses is not None and frame.metric_frame not in ("", frame.frame_id):
        return np.full_like(frame.poses, np.nan)
    return frame.poses


class LastPoses:
    """`rows` has each listed object's last measured pose, or NaN. It is None until the detector gives a position."""

    def __init__(self) -> None:
        self.rows: Array | None = None
        self._ids = np.zeros(0, np.int64)

    def update(self, frame: SensorFrame, tracks: Tracks) -> None:
        if self.rows is None and (frame.poses is None or not np.count_nonzero(frame.poses[:, _POSITION])):
            return
        poses = poses_of(frame)
        if self.rows is None:
            assert poses is not None
            self.rows = poses[:0]
        rows = np.full((len(tracks), self.rows.shape[1]), np.nan)
        _, now, before = np.intersect1d(tracks.ids, self._ids, assume_unique=True, return_indices=True)
        rows[now] = self.rows[before]
        if poses is not None:
            positions = poses[:, _POSITION]
            measured = np.append(positions.any(axis=1) & np.isfinite(positions).all(axis=1), False)
            seen = measured[tracks.detection_index]
            rows[seen] = poses[tracks.detection_index[seen]]
        self.rows, self._ids = rows, tracks.ids
