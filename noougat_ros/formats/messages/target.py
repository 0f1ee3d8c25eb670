"""noougat_ros/Target as bytes."""

import enum
import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from noougat_ros.formats.messages.cdr import PREFIX, pack_text, pack_time, padded
from noougat_ros.formats.messages.tracks import Status

TARGET = "target"

_FLAGS = struct.Struct("<BB??")
_ID = struct.Struct("<Q")
_NUMBERS = struct.Struct("<10d")


class LockState(enum.IntEnum):
    """The constants of Target.msg."""

    NONE = 0
    TRACKED = 1
    COASTING = 2
    LOST = 3


class TargetMessage(NamedTuple):
    """The fields of Target.msg. Times are nanoseconds. `angles` are its six, from `bearing` to `elevation_stddev`."""

    stamp: int
    frame_id: str
    state: LockState
    status: Status
    cause: str
    stabilized: bool = False
    in_view: bool = False
    id: int = 0
    last_seen: int = 0
    angles: Sequence[float] = (math.nan,) * 6
    box: Sequence[float] = (math.nan,) * 4
    class_id: str = ""


def encode_target(message: TargetMessage) -> bytes:
    start = pack_time(message.stamp) + pack_text(message.frame_id)
    start += _FLAGS.pack(message.state, message.status, message.stabilized, message.in_view)
    numbers = _ID.pack(message.id) + pack_time(message.last_seen) + _NUMBERS.pack(*message.angles, *message.box)
    return PREFIX + padded(start, 8) + numbers + padded(pack_text(message.class_id), 4) + pack_text(message.cause)
