"""sensor_msgs/Image of depths, read from its bytes without a copy."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.messages.cdr import CdrReader, MessageError

_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}  # millimetres and metres, as in REP 118


class DepthImage(NamedTuple):
    """`stamp` is in nanoseconds, and `size` is the bytes that it keeps in memory."""

    stamp: int
    frame_id: str
    depths: Array
    size: int


def decode_depth(data: bytes) -> DepthImage:
    """One that is damaged or holds no depths is a MessageError."""
    reader = CdrReader(data)
    (stamp, frame_id), height, width, encoding = reader.header(), reader.count(), reader.count(), reader.text()
    big_endian, step, length = reader.take(1)[0], reader.count(), reader.count()
    if encoding not in _TYPES:
        raise MessageError(f"its encoding is {encoding!r}, and depths must be 16UC1 or 32FC1")
    dtype = np.dtype(("<", ">")[bool(big_endian)] + _TYPES[encoding])
    step = step or width * dtype.itemsize
    if not height or not 0 < width * dtype.itemsize <= step or height * step > min(length, len(data) - reader.position):
        raise MessageError(f"a {width}x{height} {encoding} image with step {step} does not fit its {length} bytes")
    depths = np.ndarray((height, width), dtype, data, reader.position, (step, dtype.itemsize))
    return DepthImage(stamp, frame_id, depths, len(data))
