"""sensor_msgs/PointCloud2."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.encoders.writer import Rows, header_fields

_NAMES = ["x", "y", "z", "time_ahead"]
_FLOAT32, _SIZE = 7, 4
_FIELDS = Rows(
    len(_NAMES), {"name": _NAMES, "offset": _SIZE * np.arange(len(_NAMES)), "datatype": _FLOAT32, "count": 1}
)


def cloud_fields(stamp: int, frame_id: str, points: Array) -> dict[str, Any]:
    """`points` is (n, 4): metres, and the seconds until the place is taken."""
    step = _SIZE * len(_NAMES)
    return header_fields(stamp, frame_id) | {
        "height": 1,
        "width": len(points),
        "fields": _FIELDS,
        "point_step": step,
        "row_step": step * len(points),
        "data": points.astype("<f4").tobytes(),
        "is_dense": True,
    }
