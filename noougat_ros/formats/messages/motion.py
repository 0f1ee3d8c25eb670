"""The messages that tell how a robot moves, read from their CDR bytes: transforms, an IMU's and odometry."""

import struct
from collections.abc import Container
from typing import NamedTuple

from noougat_ros.core import SECOND
from noougat_ros.core.rigid import Vector
from noougat_ros.core.transforms import StampedTransform
from noougat_ros.formats.messages.cdr import MAX_TEXT, MessageError, check_prefix, unpack_text

TF_TYPE = "tf2_msgs/msg/TFMessage"
IMU_TYPE = "sensor_msgs/msg/Imu"
ODOMETRY_TYPE = "nav_msgs/msg/Odometry"

_COUNT = struct.Struct("<I")
_TIME = struct.Struct("<iI")
_POSE = struct.Struct("<7d")
_IMU = struct.Struct("<5d64x4d64x3dd64x")  # of each covariance only the first value, which is -1 for "not measured"


class ImuSample(NamedTuple):
    """A sensor_msgs/Imu. What it does not measure is None.

    Attributes:
        rate: Radians a second about the axes of `frame_id`.
        orientation: A quaternion, not checked.
    """

    stamp: int
    frame_id: str
    rate: Vector | None
    orientation: tuple[float, ...] | None


def decode_transforms(data: bytes, children: Container[bytes] | None = None) -> list[StampedTransform]:
    """Those of a tf2_msgs/TFMessage, or only those of some child frames. Raises MessageError."""
    check_prefix(data)
    transforms, position = [], 8
    try:
        for _ in range(_COUNT.unpack_from(data, 4)[0]):
            if children is not None:  # passing over a transform takes a fifth of the time to read it
                child = position + 12 + _COUNT.unpack_from(data, position + 8)[0]
                child += 4 + -child % 4
                end = child + _COUNT.unpack_from(data, child - 4)[0]
                if data[child : end - 1].removeprefix(b"/") not in children:
                    position = end + (4 - end) % 8 + _POSE.size
                    continue
            transform, position = _transform(data, position)
            transforms.append(transform)
    except struct.error as error:
        raise _cut_short(data) from error
    if position > len(data):
        raise _cut_short(data)
    return transforms


def decode_odometry(data: bytes) -> StampedTransform:
    """The pose of a nav_msgs/Odometry, which starts as a transform does. Raises MessageError."""
    check_prefix(data)
    try:
        return _transform(data, 4)[0]
    except struct.error as error:
        raise _cut_short(data) from error


def decode_imu(data: bytes) -> ImuSample:
    """Raises MessageError."""
    check_prefix(data)
    try:
        seconds, nanoseconds = _TIME.unpack_from(data, 4)
        frame_id, position = _text(data, 12)
        values = _IMU.unpack_from(data, position + (4 - position) % 8)
    except struct.error as error:
        raise _cut_short(data) from error
    rate = None if values[8] == -1 else values[5:8]
    return ImuSample(seconds * SECOND + nanoseconds, frame_id, rate, None if values[4] == -1 else values[:4])


def _transform(data: bytes, position: int) -> tuple[StampedTransform, int]:
    seconds, nanoseconds = _TIME.unpack_from(data, position)
    parent, position = _text(data, position + 8)
    child, position = _text(data, position + -position % 4)
    position += (4 - position) % 8
    values = _POSE.unpack_from(data, position)
    return StampedTransform(seconds * SECOND + nanoseconds, parent, child, values), position + _POSE.size


def _text(data: bytes, position: int) -> tuple[str, int]:
    (size,) = _COUNT.unpack_from(data, position)
    if size > MAX_TEXT + 1:
        raise MessageError(f"a text of {size - 1} bytes is over the limit of {MAX_TEXT}")
    return unpack_text(bytes(data[position + 4 : position + 3 + size])), position + 4 + size


def _cut_short(data: bytes) -> MessageError:
    return MessageError(f"the message is cut short at {len(data)} bytes")
