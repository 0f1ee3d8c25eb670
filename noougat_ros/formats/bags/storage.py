"""What the storage formats share: topics, messages, and merging blocks of messages into time order."""

import heapq
import mmap
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from noougat_ros.formats.errors import InputError

MAX_BLOCK = 2**31
"""Bytes in one chunk or message, once decompressed. Anything larger is taken for damage."""

Bytes = bytes | memoryview
Entry = tuple[int, int, Bytes]  # receive time in nanoseconds, channel, data

_MAPPED_BLOCK = 2**18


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


class Block(NamedTuple):
    """A stretch of a file that is read as one."""

    start_time: int
    offset: int
    length: int
    channels: Collection[int]  # empty if not known


class DamageError(Exception):
    """Part of a file cannot be read. The rest may be."""


DAMAGE = (DamageError, struct.error, IndexError, KeyError, UnicodeDecodeError, EOFError, OverflowError)
"""What parsing spoilt bytes can raise."""


class Storage:
    """One file of a bag.

    Attributes:
        channels: The topic behind each of the file's channel numbers.
        counts: Messages in each channel.
        cut: Whether the file ends before its recording did.
        faults: Offsets of the blocks found unreadable so far.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[int, Topic] = {}
        self.counts: Counter[int] = Counter()
        self.cut = False
        self.faults: set[int] = set()
        self._blocks: list[Block] = []

    def entries(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes]]:
        """The messages of some channels by receive time. Only blocks that overlap in time are held together."""
        wanted = set(channels)
        waiting: list[tuple[int, int, int, int, bytes]] = []
        with self.path.open("rb") as file:
            for block in sorted(b for b in self._blocks if not b.channels or not wanted.isdisjoint(b.channels)):
                while waiting and waiting[0][0] < block.start_time:
                    time, _, _, channel, data = heapq.heappop(waiting)
                    yield time, channel, data
                for position, (time, channel, view) in enumerate(self._readable(file, block)):
                    if channel in wanted:
                        heapq.heappush(waiting, (time, block.offset, position, channel, bytes(view)))
        yield from ((time, channel, data) for time, _, _, channel, data in sorted(waiting))

    def _read_block(self, content: Bytes, file: BinaryIO) -> Iterator[Entry]:
        """The messages in a block's bytes. Channels met on the way are added to `channels`."""
        raise NotImplementedError

    def _readable(self, file: BinaryIO, block: Block) -> Iterator[Entry]:
        try:
            yield from self._read_block(_content(file, block), file)
        except DAMAGE:
            self.faults.add(block.offset)

    def _survey(self, file: BinaryIO, offset: int, length: int) -> None:
        """Learn a block's channels and time by reading it, where there is no index."""
        found = [(time, channel) for time, channel, _ in self._readable(file, Block(0, offset, length, ()))]
        if found:
            self.counts.update(channel for _, channel in found)
            self._blocks.append(Block(min(found)[0], offset, length, tuple({channel for _, channel in found})))


def _content(file: BinaryIO, block: Block) -> Bytes:
    """A large block is mapped, so that images which are stepped over are never fetched from the disk."""
    length = max(min(block.length, file.seek(0, 2) - block.offset), 0)
    if length < _MAPPED_BLOCK:
        file.seek(block.offset)
        return file.read(length)
    lead = block.offset % mmap.ALLOCATIONGRANULARITY
    return memoryview(mmap.mmap(file.fileno(), lead + length, access=mmap.ACCESS_READ, offset=block.offset - lead))[
        lead:
    ]


def decompress(method: str, data: Bytes, size: int) -> Bytes:
    """Up to `size` bytes. Data that was cut short gives as much as it holds."""
    if method in ("", "none"):
        return data
    if size > MAX_BLOCK:
        raise DamageError
    if method == "zstd":
        import zstandard

        try:
            with zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True) as stream:
                return b"".join(iter(lambda: stream.read(min(size - stream.tell(), 2**20)), b""))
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


def written_size(file: BinaryIO) -> int:
    """The size without trailing zeros: after a power loss, they are space that was set aside and never written."""
    end = file.seek(0, 2)
    while end:
        start = file.seek(max(end - 2**20, 0))
        if written := len(file.read(end - start).rstrip(b"\0")):
            return start + written
        end = start
    return 0


def full_type_name(name: str) -> str:
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def prefixed(content: Bytes, at: int) -> tuple[Bytes, int]:
    """The bytes that follow a 32-bit length, and where they end."""
    end = at + 4 + struct.unpack_from("<I", content, at)[0]
    if end > len(content):
        raise DamageError
    return content[at + 4 : end], end
