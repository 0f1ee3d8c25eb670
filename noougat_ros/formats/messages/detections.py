"""vision_msgs/Detection2DArray to and from bytes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.formats.messages import _kernels
from noougat_ros.formats.messages.cdr import (
    MAX_TEXT,
    PREFIX,
    MessageError,
    Reader,
    pack_text,
    pack_time,
    unpack_text,
)
from noougat_ros.tracking.settings import MAX_DETECTIONS
from noougat_ros.tracking.tracks import Array

MAX_BYTES = 64 * 2**20
"""Bytes in one message. Longer ones are refused."""

_NO_POSES = np.empty((0, _kernels.POSE_VALUES))
_FAULTS = {
    _kernels.CUT_SHORT: "the message is cut short",
    _kernels.LONG_TEXT: f"a class, id or frame_id is longer than {MAX_TEXT} bytes",
    _kernels.LEFT_OVER: "bytes are left after the last detection: is it a Detection2DArray from before Galactic?",
}


class Detections(NamedTuple):
    """One detector message, a row for each detection.

    Attributes:
        stamp: The header's stamp in nanoseconds.
        frame_id: The header's frame.
        boxes: (n, 4) x1, y1, x2, y2; for a rotated box, the upright one that encloses it.
        scores: (n,) of the best hypothesis; 1 where there is none.
        classes: n labels of the best hypothesis; empty where there is none.
        poses: (n, 43) the best hypothesis's position, orientation and covariance, or None.
        ids: n `id` fields, where they were asked for.
    """

    stamp: int
    frame_id: str
    boxes: Array
    scores: Array
    classes: Sequence[str]
    poses: Array | None = None
    ids: Sequence[str] | None = None


def decode_detections(data: bytes, *, with_ids: bool = False, limit: int = MAX_DETECTIONS) -> Detections:
    """Read a message of at most `limit` detections. One that is damaged or too large is a MessageError."""
    if len(data) > MAX_BYTES:
        raise MessageError(f"a message of {len(data)} bytes is over the limit of {MAX_BYTES}")
    data = bytes(data)
    reader = Reader(data)
    stamp, frame_id = reader.header()
    count = reader.count()
    if count > limit:
        raise MessageError(f"{count} detections in one message are over the limit of {limit}")
    boxes, scores, poses = np.empty((count, 4)), np.empty(count), np.empty((count, _kernels.POSE_VALUES))
    class_spans, id_spans = np.empty((2, count, 2), np.int64)
    body = np.frombuffer(data, np.uint8, offset=len(PREFIX))
    outcome = _kernels.read(body, reader.position - len(PREFIX), boxes, scores, poses, class_spans, id_spans)
    if outcome in _FAULTS:
        raise MessageError(_FAULTS[outcome])
    classes = _texts(data, class_spans[:1]) * count if outcome == _kernels.ONE_CLASS else _texts(data, class_spans)
    return Detections(stamp, frame_id, boxes, scores, classes, poses, _texts(data, id_spans) if with_ids else None)


def _texts(data: bytes, spans: Array) -> list[str]:
    return [unpack_text(data[start:end]) for start, end in (spans + len(PREFIX)).tolist()]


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
        np.frombuffer(pack_time(stamp) + pack_text(frame_id), np.uint8),
        np.array(boxes, np.float64, order="C").reshape(count, 4),
        np.array(scores, np.float64),
        np.frombuffer(b"".join(map(packed.__getitem__, labels)), np.uint8),
        np.full(count, -1, np.int64) if ids is None else np.array(ids, np.int64),
        _NO_POSES if poses is None else np.array(poses, np.float64, order="C").reshape(count, _kernels.POSE_VALUES),
    )
    return PREFIX + body.data
