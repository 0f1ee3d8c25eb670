"""ROS 1 bags (format 2.0), by their index if they have one, otherwise from front to back."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from noougat_ros.formats.bags.storage import (
    DAMAGE,
    MAX_BLOCK,
    Block,
    Bytes,
    DamageError,
    Entry,
    Storage,
    Topic,
    decompress,
    full_type_name,
    prefixed,
    written_size,
)
from noougat_ros.formats.errors import InputError

MAGIC = b"#ROSBAG V2.0\n"

_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\5", b"\6", b"\7"
_LENGTH = struct.Struct("<I")
_MAX_HEADER = 2**20
Fields = dict[bytes, bytes]


class Ros1File(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            size = written_size(file)
            try:
                header, _, first = _record_at(file, len(MAGIC))
                index = _number(header[b"index_pos"])
            except DAMAGE:
                self.cut = True
                return
            if header.get(b"encryptor", b"rosbag/NoEncryptor") != b"rosbag/NoEncryptor":
                raise InputError("It is encrypted. Run `rosbag decrypt` on it first")
            chunks = _number(header.get(b"chunk_count", b""))
            self.cut = not 0 < index <= (size if chunks else file.seek(0, 2))
            end = size if self.cut else index
            try:
                self._read_index(file, end, chunks)
            except DAMAGE:
                self._blocks.clear()
                self.counts.clear()
                self._scan(file, first, end)

    def _read_index(self, file: BinaryIO, offset: int, chunks: int) -> None:
        file.seek(offset)
        for header, data in _records(file.read()):
            if header[b"op"] == _CONNECTION:
                self._learn(header, data)
            elif header[b"op"] == _CHUNK_INFO:
                counts: dict[int, int] = dict(struct.iter_unpack("<II", data))
                self.counts.update(counts)
                start = _number(header[b"chunk_pos"])
                length = _record_at(file, start)[2] - start
                self._blocks.append(Block(_time(header[b"start_time"]), start, length, tuple(counts)))
        if not len(self._blocks) == chunks > 0 or not self.counts.keys() <= self.channels.keys():
            raise DamageError

    def _scan(self, file: BinaryIO, position: int, stop: int) -> None:
        while position < stop:
            try:
                header, length, end = _record_at(file, position)
            except DAMAGE:
                self.faults.add(position)
                return
            if header[b"op"] == _CHUNK:
                end = end if length else stop  # the chunk in progress has no length yet
                self._survey(file, position, min(end, stop) - position)
            position = end

    def _read_block(self, content: Bytes, file: BinaryIO) -> Iterator[Entry]:
        fields, at = prefixed(content, 0)
        chunk = _fields(fields)
        size = _number(chunk[b"size"])
        records = decompress(chunk[b"compression"].decode(), content[at + _LENGTH.size :], size or MAX_BLOCK)
        for header, data in _records(records):
            if header[b"op"] == _CONNECTION:
                self._learn(header, data)
            elif header[b"op"] == _MESSAGE:
                if (channel := _number(header[b"conn"])) not in self.channels:
                    raise DamageError
                yield _time(header[b"time"]), channel, data
        if len(records) != size:
            raise DamageError

    def _learn(self, header: Fields, data: Bytes) -> None:
        fields = _fields(data)
        kind, definition = fields[b"type"].decode(), fields[b"message_definition"].decode(errors="replace")
        topic = Topic(header[b"topic"].decode(), full_type_name(kind), "ros1", definition)
        self.channels.setdefault(_number(header[b"conn"]), topic)


def _record_at(file: BinaryIO, offset: int) -> tuple[Fields, int, int]:
    """A record's header, the length of its data, and where it ends."""
    file.seek(min(offset, 2**62))
    (size,) = _LENGTH.unpack(file.read(_LENGTH.size))
    header = _fields(file.read(min(size, _MAX_HEADER)))
    (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
    if b"op" not in header:
        raise DamageError
    return header, length, file.tell() + length


def _records(content: Bytes) -> Iterator[tuple[Fields, Bytes]]:
    at = 0
    while at < len(content):
        header, at = prefixed(content, at)
        data, at = prefixed(content, at)
        yield _fields(header), data


def _fields(header: Bytes) -> Fields:
    fields, at = {}, 0
    while at < len(header):
        field, at = prefixed(header, at)
        name, _, value = bytes(field).partition(b"=")
        fields[name] = value
    return fields


def _number(value: bytes) -> int:
    return int.from_bytes(value, "little")


def _time(value: bytes) -> int:
    seconds, nanoseconds = struct.unpack("<II", value)
    return int(seconds * 10**9 + nanoseconds)
