"""What the storage formats share: topics, messages, and merging blocks of messages into time order."""

import heapq
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from mcap.exceptions import McapError

from noougat_ros.formats.errors import InputError

MAX_BLOCK = 2**31
"""Bytes in one chunk or message, once decompressed. Anything larger is taken for damage."""

Entry = tuple[int, int, bytes]  # receive time in nanoseconds, channel, data

_STEP = 2**20  # bytes read at once


class Topic(NamedTuple):
    name: str
    type: str  # package/msg/Name, in ROS 1 bags too
    encoding: str  # "cdr" or "ros1"
    definition: str = ""
    messages: int = 0


class Message(NamedTuple):
    topic: str
    received: int  # nanoseconds
    data: bytes


class MessageSource(Protocol):
    """A bag, or what reads as one."""

    name: str
    path: Path
    files: list[Path]
    topics: dict[str, Topic]

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]: ...

    def missing(self, topics: Collection[str]) -> list[str]: ...


class Block(NamedTuple):
    """A stretch of a file that is read as one."""

    start_time: int
    offset: int
    length: int
    channels: Collection[int]  # empty if not known


class DamageError(Exception):
    """Part of a file cannot be read. The rest may be."""


DAMAGE = (DamageError, struct.error, IndexError, KeyError, UnicodeDecodeError, EOFError, OverflowError, McapError)
"""What parsing spoilt bytes can raise."""


class Storage:
    """One file of a bag.

    Attributes:
        channels: The topic behind each of the file's channel numbers.
        counts: Messages in each channel.
        cut: Whether the file ends before its recording did.
        faults: Offsets of the blocks found unreadable so far.
    """

    damage: tuple[type[Exception], ...] = DAMAGE

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[int, Topic] = {}
        self.counts: Counter[int] = Counter()
        self.cut = False
        self.faults: set[int] = set()
        self._blocks: list[Block] = []

    def entries(self, channels: Collection[int]) -> Iterator[Entry]:
        """The messages of some channels by receive time. Only blocks that overlap in time are held together."""
        wanted = set(channels)
        waiting: list[tuple[int, int, int, int, bytes]] = []
        for block in sorted(b for b in self._blocks if not b.channels or not wanted.isdisjoint(b.channels)):
            while waiting and waiting[0][0] < block.start_time:
                time, _, _, channel, data = heapq.heappop(waiting)
                yield time, channel, data
            for position, (time, channel, data) in enumerate(self._readable(block.offset, block.length)):
                if channel in wanted:
                    heapq.heappush(waiting, (time, block.offset, position, channel, data))
        yield from ((time, channel, data) for time, _, _, channel, data in sorted(waiting))

    def _read_block(self, offset: int, length: int) -> Iterator[Entry]:
        """The messages in a block. Channels met on the way are added to `channels`."""
        raise NotImplementedError

    def _readable(self, offset: int, length: int) -> Iterator[Entry]:
        try:
            for entry in self._read_block(offset, length):
                if entry[1] not in self.channels:
                    raise DamageError
                yield entry
        except self.damage:
            self.faults.add(offset)

    def _survey(self, offset: int, length: int) -> None:
        """Learn a block's channels and time by reading it, where there is no index."""
        if found := [(time, channel) for time, channel, _ in self._readable(offset, length)]:
            self.counts.update(channel for _, channel in found)
            self._blocks.append(Block(min(found)[0], offset, length, tuple({channel for _, channel in found})))

    def _content(self, offset: int, length: int) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), max(min(length, file.seek(0, os.SEEK_END) - offset), 0), offset)


def decompress(method: str, data: bytes, size: int) -> bytes:
    """Up to `size` bytes. Data that was cut short gives as much as it holds."""
    if method in ("", "none"):
        return data
    if size > MAX_BLOCK:
        raise DamageError
    if method == "zstd":
        import zstandard

        try:
            with zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True) as stream:
                return b"".join(iter(lambda: stream.read(min(size - stream.tell(), _STEP)), b""))
        except zstandard.ZstdError as error:
            raise DamageError from error
    try:
        if method == "lz4":
            import lz4.frame

            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, size))
        if method == "bz2":
            import bz2

            return bz2.BZ2Decompressor().decompress(data, size)
    except (RuntimeError, OSError) as error:
        raise DamageError from error
    if method.isalnum() and len(method) < 10:
        raise InputError(f"Chunks compressed with {method!r} cannot be read; zstd, lz4 and bz2 can")
    raise DamageError


def written_size(path: Path) -> int:
    """The size without trailing zeros: after a power loss, they are space that was set aside and never written."""
    with path.open("rb") as file:
        for start in range(max(file.seek(0, os.SEEK_END) - 1, 0) // _STEP * _STEP, -1, -_STEP):
            if written := len(os.pread(file.fileno(), _STEP, start).rstrip(b"\0")):
                return start + written
    return 0


def full_type_name(name: str) -> str:
    return name.replace("/", "/msg/") if name.count("/") == 1 else name
