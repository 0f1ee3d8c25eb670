"""vision_msgs/Detection2DArray to and from bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.messages import _kernels
from noougat_ros.formats.messages.cdr import (
    MAX_TEXT,
    PREFIX,
    MessageError,
    check_prefix,
    pack_text,
    pack_time,
    unpack_text,
)
from noougat_ros.tracking.settings import MAX_DETECTIONS

MAX_BYTES = 64 * 2**20
"""Bytes in one message. Longer ones are refused."""

_NO_POSES = np.empty((0, _kernels.POSE_VALUES))
_FAULTS = {
    _kernels.TOO_MANY: "{count} detections in one message are over the limit of {limit}",
    _kernels.CUT_SHORT: "the message is cut short",
    _kernels.LONG_TEXT: f"a class, id or frame_id is longer than {MAX_TEXT} bytes",
    _kernels.LEFT_OVER: "bytes are left after the last detection: is it a Detection2DArray from before Galactic?",
}


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise MessageError(f"a message of {len(data)} bytes is over the limit of {MAX_BYTES}")


def decode_detections(
    data: bytes, *, with_ids: bool = False, limit: int = MAX_DETECTIONS, solid: bool = False
) -> SensorFrame:
    """Read a message of at most `limit` detections. One that is damaged or too large is a MessageError.

    With `solid` it is a Detection3DArray, and `boxes` holds what belongs in `boxes_3d`.
    """
    check_size(data)
    data = bytes(data)
    check_prefix(data)
    columns = _kernels.SOLID_VALUES if solid else _kernels.CORNERS
    outcome, count, stamp, boxes, scores, poses, spans = _kernels.read(data, limit, columns)
    if outcome < 0:
        raise MessageError(_FAULTS[outcome].format(count=count, limit=limit))
    if outcome == _kernels.ONE_CLASS:
        frame_id, *classes = _texts(data, spans[:2])
        classes *= count
    else:
        frame_id, *classes = _texts(data, spans[: 1 + count])
    ids = _texts(data, spans[1 + count :]) if with_ids else None
    return SensorFrame(stamp, frame_id, boxes, scores, classes, poses, ids)


def _texts(data: bytes, spans: Array) -> list[str]:
    return [unpack_text(data[start:end]) for start, end in spans.tolist()]


def encode_detections(
    stamp: int,
    frame_id: str,
    boxes: Array,
    scores: Array,
    classes: Sequence[Any] | Array,
    ids: Array | None = None,
    poses: Array | None = None,
) -> bytes:
    """A message with one hypothesis for each box. Labels are written as text; a negative id is left empty."""
    count = len(boxes)
    labels = classes.tolist() if isinstance(classes, np.ndarray) else classes
    if {len(scores), len(labels), count if ids is None else len(ids), count if poses is None else len(poses)} != {
        count
    }:
        raise ValueError(f"scores, classes, ids and poses must each have a row for each of the {count} boxes")
    packed = {label: pack_text(str(label)) for label in set(labels)}
    body = _kernels.write(
        pack_time(stamp) + pack_text(frame_id),
        np.asarray(boxes, np.float64).reshape(count, 4).copy(),
        np.asarray(scores, np.float64).copy(),
        b"".join(map(packed.__getitem__, labels)),
        np.full(count, -1, np.int64) if ids is None else np.asarray(ids, np.int64).copy(),
        _NO_POSES if poses is None else np.array(poses, np.float64, order="C").reshape(count, _kernels.POSE_VALUES),
    )
    return PREFIX + body.data
