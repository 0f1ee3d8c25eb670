"""MCAP files, by their summary if they have one, otherwise from front to back."""

import struct
import zlib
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

MAGIC = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS, _DATA_END = 2, 3, 4, 5, 6, 8, 11, 15
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
_CHUNK_HEAD = struct.Struct("<16xQI")  # size and CRC once decompressed
_CHUNK_INDEX_HEAD = struct.Struct("<Q8xQQ")  # start time, offset, length
_FOOTER_RECORD = struct.Struct("<B8xQ8xI8s")  # opcode, summary offset, summary CRC, magic
_STATISTICS_HEAD = struct.Struct("<Q14xI16x")  # messages, chunks
_UNCHUNKED_BLOCK = 2**20


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {}
        with path.open("rb") as file:
            size = file.seek(0, 2)
            try:
                self._read_summary(file, size)
            except DAMAGE:
                self._blocks.clear()
                self.channels.clear()
                self.counts.clear()
                self._scan(file, written_size(file))

    def _read_summary(self, file: BinaryIO, size: int) -> None:
        """Raises DamageError unless the summary is sound and indexes everything."""
        file.seek(max(size - _FOOTER_RECORD.size, 0))
        opcode, offset, crc, magic = _FOOTER_RECORD.unpack(file.read())
        if opcode != _FOOTER or magic != MAGIC or not max(size - MAX_BLOCK, 0) < offset < size:
            raise DamageError
        file.seek(offset)
        summary = file.read()[: -len(MAGIC)]
        if crc and crc != zlib.crc32(summary[:-4]):
            raise DamageError
        messages = chunks = 0
        for opcode, body in _records(summary):
            if opcode == _CHUNK_INDEX:
                channels = _per_channel(body, _CHUNK_INDEX_HEAD.size)
                start_time, start, length = _CHUNK_INDEX_HEAD.unpack_from(body)
                self._blocks.append(Block(start_time, start, length, tuple(channels)))
            elif opcode == _STATISTICS:
                messages, chunks = _STATISTICS_HEAD.unpack_from(body)
                self.counts.update(_per_channel(body, _STATISTICS_HEAD.size))
            else:
                self._learn(opcode, body)
        complete = messages == self.counts.total() and self.counts.keys() <= self.channels.keys()
        if not (complete and len(self._blocks) == chunks > 0 and all(b.offset < size for b in self._blocks)):
            raise DamageError

    def _scan(self, file: BinaryIO, size: int) -> None:
        """A block is one chunk, or a run of records outside chunks."""
        start = position = len(MAGIC)
        opcode = None
        while position + _RECORD.size <= size and opcode not in (_DATA_END, _FOOTER):
            file.seek(position)
            opcode, length = _RECORD.unpack(file.read(_RECORD.size))
            if opcode == 0:
                break
            position = min(position + _RECORD.size + length, size)
            if opcode == _CHUNK or position - start > _UNCHUNKED_BLOCK:
                self._survey(file, start, position - start)
                start = position
        self._survey(file, start, position - start)
        self.cut = opcode not in (_DATA_END, _FOOTER)

    def _read_block(self, content: Bytes, file: BinaryIO) -> Iterator[Entry]:
        for opcode, body in _records(content):
            if opcode == _CHUNK:
                size, crc = _CHUNK_HEAD.unpack_from(body)
                method, at = prefixed(body, _CHUNK_HEAD.size)
                (length,) = struct.unpack_from("<Q", body, at)
                records = decompress(str(method, "ascii"), body[at + 8 : at + 8 + length], size)
                if len(records) == size and crc and crc != zlib.crc32(records):
                    raise DamageError
                yield from self._messages(_records(records))
                if len(records) != size:
                    raise DamageError
            else:
                yield from self._messages(iter([(opcode, body)]))

    def _messages(self, records: Iterator[tuple[int, Bytes]]) -> Iterator[Entry]:
        for opcode, body in records:
            if opcode == _MESSAGE:
                channel, time = _MESSAGE_HEAD.unpack_from(body)
                if channel not in self.channels:
                    raise DamageError
                yield time, channel, body[_MESSAGE_HEAD.size :]
            else:
                self._learn(opcode, body)

    def _learn(self, opcode: int, body: Bytes) -> None:
        if opcode == _SCHEMA:
            name, at = prefixed(body, 2)
            definition, _ = prefixed(body, prefixed(body, at)[1])
            self._schemas[struct.unpack_from("<H", body)[0]] = str(name, "utf-8"), str(definition, "utf-8", "replace")
        elif opcode == _CHANNEL:
            channel, schema = struct.unpack_from("<HH", body)
            topic, at = prefixed(body, 4)
            kind, text = self._schemas.get(schema, ("", ""))
            encoding = str(prefixed(body, at)[0], "utf-8")
            self.channels.setdefault(channel, Topic(str(topic, "utf-8"), full_type_name(kind), encoding, text))


def _records(content: Bytes) -> Iterator[tuple[int, Bytes]]:
    """Opcodes and bodies. Of records that were cut short, only a chunk is still of use."""
    position = 0
    while position < len(content):
        opcode, length = _RECORD.unpack_from(content, position)
        start = position + _RECORD.size
        position = start + length
        if opcode == 0 or (opcode != _CHUNK and position > len(content)):
            raise DamageError
        yield opcode, content[start:position]


def _per_channel(body: Bytes, at: int) -> dict[int, int]:
    return dict(struct.iter_unpack("<HQ", prefixed(body, at)[0]))
