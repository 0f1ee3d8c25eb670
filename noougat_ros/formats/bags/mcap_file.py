"""MCAP files, by their summary if they have one, otherwise from front to back.

`mcap` parses the records. Its readers stop at the first fault, so the chunks are handed to it one at a time.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader

from noougat_ros.formats.bags.storage import (
    DAMAGE,
    MAX_BLOCK,
    Block,
    DamageError,
    Entry,
    Storage,
    Topic,
    decompress,
    full_type_name,
    written_size,
)

MAGIC = b"\x89MCAP0\r\n"

_RECORD = struct.Struct("<BQ")  # opcode, length
_FOOTER = struct.Struct("<9xQ8xI8s")  # the summary's offset and CRC, and the magic
_UNCHUNKED_BLOCK = 2**20


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, records.Schema] = {}
        try:
            self._read_summary(path.stat().st_size)
        except DAMAGE:
            self._blocks, self.channels, self.counts = [], {}, Counter()
            self._scan(written_size(path))

    def _read_summary(self, size: int) -> None:
        """Raises DamageError unless the summary is sound and indexes everything."""
        offset, crc, magic = _FOOTER.unpack(self._content(max(size - _FOOTER.size, 0), _FOOTER.size))
        if magic != MAGIC or not max(size - MAX_BLOCK, 0) < offset < size:
            raise DamageError
        summary, totals = self._content(offset, size - offset), None
        if crc and crc != zlib.crc32(summary[: -4 - len(MAGIC)]):
            raise DamageError
        for one in self._records(summary[: -_FOOTER.size]):
            if isinstance(one, records.ChunkIndex) and one.chunk_start_offset < size:
                place = one.chunk_start_offset, one.chunk_length
                self._blocks.append(Block(one.message_start_time, *place, tuple(one.message_index_offsets)))
            elif isinstance(one, records.Statistics):
                totals, self.counts = (one.message_count, one.chunk_count), Counter(one.channel_message_counts)
        if not self._blocks or totals != (self.counts.total(), len(self._blocks)) or self.counts.keys() - self.channels:
            raise DamageError

    def _scan(self, size: int) -> None:
        """A block is one chunk, or a run of records outside chunks."""
        start = position = len(MAGIC)
        opcode, last = -1, (Opcode.DATA_END, Opcode.FOOTER)
        with self.path.open("rb") as file:
            while position + _RECORD.size <= size and opcode not in (0, *last):
                file.seek(position)
                opcode, length = _RECORD.unpack(file.read(_RECORD.size))
                if opcode == Opcode.CHUNK or position - start > _UNCHUNKED_BLOCK:
                    self._survey(start, position - start)
                    start = position
                position = min(position + _RECORD.size + length, size) if opcode else position
                if opcode == Opcode.CHUNK:
                    self._survey(start, position - start)
                    start = position
        self._survey(start, position - start)
        self.cut = opcode not in last

    def _read_block(self, offset: int, length: int) -> Iterator[Entry]:
        content, size = self._content(offset, length), None
        if content[:1] == bytes([Opcode.CHUNK]):
            chunk = records.Chunk.read(ReadDataStream(BytesIO(content[_RECORD.size :])))
            size, crc = chunk.uncompressed_size, chunk.uncompressed_crc
            content = decompress(chunk.compression, chunk.data, size)
            if len(content) == size and crc and crc != zlib.crc32(content):
                raise DamageError
        for one in self._records(content):
            if isinstance(one, records.Message):
                yield one.log_time, one.channel_id, one.data
        if size not in (None, len(content)):
            raise DamageError

    def _records(self, content: bytes) -> Iterator[Any]:
        """Schemas and channels are noted on the way."""
        stream = BytesIO(content)
        found = StreamReader(stream, skip_magic=True, emit_chunks=True).records
        while stream.tell() < len(content):
            yield (one := next(found, None))
            if isinstance(one, records.Schema):
                self._schemas[one.id] = one
            elif isinstance(one, records.Channel):
                schema = self._schemas.get(one.schema_id)
                kind, text = (schema.name, schema.data.decode(errors="replace")) if schema else ("", "")
                self.channels.setdefault(one.id, Topic(one.topic, full_type_name(kind), one.message_encoding, text))
            elif one is None:
                raise DamageError
