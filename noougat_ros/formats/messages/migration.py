"""Tracks and predictions as messages of format 1 hold them, without an existence or a time to contact."""

import numpy as np

from noougat_ros.core import Array

_MOTION_1 = [("boxes", "<f8", 4), ("velocities", "<f8", 4), ("stddev", "<f8", 4)]
PREDICTION_1 = np.dtype(_MOTION_1)
TRACK_1 = np.dtype(  # a Track up to its class_id
    [
        ("ids", "<i8"),
        ("forecast_ids", "<i8"),
        ("scores", "<f8"),
        *_MOTION_1,
        ("detection_index", "<i4"),
        ("coasting", "?"),
    ],
    align=True,
)


def from_format_1(old: Array, layout: np.dtype[np.void]) -> Array:
    """The same rows in `layout`, read-only. Format 1 listed only objects that were taken as real."""
    rows = np.zeros(len(old), layout)
    for name in old.dtype.names or ():
        rows[name] = old[name]
    rows["time_to_contact"] = _time_to_contact(old["boxes"], old["velocities"])
    if old.dtype == TRACK_1:
        rows["existence"] = 1.0
    rows.flags.writeable = False
    return rows


def _time_to_contact(boxes: Array, velocities: Array) -> Array:
    """A box's height over the rate at which that grows, or inf if it does not."""
    with np.errstate(all="ignore"):
        heights, growth = boxes[:, 3] - boxes[:, 1], velocities[:, 3] - velocities[:, 1]
        return np.where(growth > 0, np.fmax(heights / growth, 0.0), np.inf)
