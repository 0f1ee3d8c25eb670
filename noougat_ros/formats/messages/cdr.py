"""The pieces of little-endian CDR that every message shares."""

import struct
from functools import lru_cache
from typing import Any

from noougat_ros.core import SECOND

PREFIX = b"\x00\x01\x00\x00"
"""Says that little-endian CDR follows. Values are aligned to their size, counting from the end of this."""

MAX_TEXT = 1024
"""Bytes in a class, id or frame_id. Longer ones are refused."""

MAX_SPARE_BYTES = 32
"""What a middleware may leave at the end of a message."""

LAST_TIME = 2**31 * SECOND - 1
"""The latest time that a stamp can hold, in nanoseconds."""

_TIME = struct.Struct("<iI")
_COUNT = struct.Struct("<I")


class MessageError(ValueError):
    """A message that cannot be used. The text gives the cause."""


def pack_time(nanoseconds: int) -> bytes:
    return _TIME.pack(*divmod(nanoseconds, SECOND))


def pack_count(count: int) -> bytes:
    return _COUNT.pack(count)


@lru_cache(maxsize=1024)
def pack_text(text: str) -> bytes:
    encoded = text.encode()
    return pack_count(len(encoded) + 1) + encoded + b"\0"


def padded(body: bytes, alignment: int) -> bytes:
    return body + bytes(-len(body) % alignment)


def unpack_text(raw: bytes) -> str:
    """Some detectors send a raw byte as the class; escaping keeps such classes apart and printable."""
    return raw.decode(errors="backslashreplace")


def check_prefix(data: bytes) -> None:
    if data[:2] != PREFIX[:2]:
        raise MessageError(f"the message is not little-endian CDR: it starts with {bytes(data[:4])!r}")


class CdrReader:
    """Reads a message from front to back. Running past its end is a MessageError."""

    def __init__(self, data: bytes) -> None:
        check_prefix(data)
        self.data = data
        self.position = len(PREFIX)

    def take(self, size: int, alignment: int = 1) -> bytes:
        start = self.position + (len(PREFIX) - self.position) % alignment
        self.position = start + size
        if self.position > len(self.data):
            raise MessageError(f"the message is cut short at {len(self.data)} bytes")
        return bytes(self.data[start : self.position])

    def values(self, layout: struct.Struct, alignment: int) -> tuple[Any, ...]:
        return layout.unpack(self.take(layout.size, alignment))

    def count(self) -> int:
        return self.values(_COUNT, 4)[0]

    def time(self) -> int:
        seconds, nanoseconds = self.values(_TIME, 4)
        return seconds * SECOND + nanoseconds

    def text(self) -> str:
        size = self.count()
        if size > MAX_TEXT + 1:
            raise MessageError(f"a text of {size - 1} bytes is over the limit of {MAX_TEXT}")
        return unpack_text(self.take(size)[:-1])

    def header(self) -> tuple[int, str]:
        """The stamp and frame_id of a std_msgs/Header."""
        return self.time(), self.text()
