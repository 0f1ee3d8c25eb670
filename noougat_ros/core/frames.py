"""The records that every source hands to the pipeline. Times are nanoseconds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array


class SensorFrame(NamedTuple):
    """What one sensor reports of one moment, with a row for each detection.

    Attributes:
        stamp: The capture time. Until the detection adapter has seen it, it is the header's stamp, which may be 0.
        boxes: (n, 4) x1, y1, x2, y2; for a rotated box, the upright one that encloses it.
        scores, classes: Those of each detection's best hypothesis; 1 and empty where there is none.
        poses: (n, 43) that hypothesis's position, orientation and covariance.
        boxes_3d: (n, 10) the centre, orientation (x, y, z, w) and size in metres; NaN where none was measured.
        metric_frame: The frame of `poses` and `boxes_3d`, if it is not `frame_id`.
        space: What the message's type says of `boxes`. They are in the "image" (or as `box_space` says), in a
            "network" whose input is not the image, or are footprints on the "ground".
        ids: The message's own `id` fields, where they were asked for.
        number: The frame's place in a recording, from 0, as text rows count.
        image_size, camera_frame: What the camera says of itself: width and height (0, 0 if unknown), and its frame_id.
        camera_motion: The 2x3 map from the pixels of the frame before.
        stamped: False if the receive time stands in for the capture time.
        rows: Each box's position in the message, if some have been filtered out.
        embeddings: (n, length) appearance vectors.
        identities: From a source that associates by itself: the track id of each box, or 0 for a new object.
    """

    stamp: int
    frame_id: str = ""
    boxes: Array = np.zeros((0, 4))
    scores: Array = np.zeros(0)
    classes: Sequence[Any] | Array = ()
    poses: Array | None = None
    ids: Sequence[str] | None = None
    received: int = 0
    number: int = 0
    image_size: tuple[int, int] = (0, 0)
    camera_frame: str = ""
    camera_motion: Array | None = None
    stamped: bool = True
    rows: Array | None = None
    embeddings: Array | None = None
    identities: Array | None = None
    boxes_3d: Array | None = None
    metric_frame: str = ""
    space: str = "image"


class CameraImage(NamedTuple):
    """An image that is not decoded yet. `decode` gives BGR, or raises ValueError.

    If it is not `stamped`, its receive time stands in for its stamp. `size` is the bytes that it keeps in memory.
    """

    stamp: int
    decode: Callable[[], Array]
    received: int = 0
    frame_id: str = ""
    stamped: bool = True
    size: int = 0
