"""ROS 1 bags (format 2.0), by their index if they have one, otherwise from front to back.

`rosbags` reads the index and the records' headers. It opens no bag that lacks its index, so the walk is ours.
"""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from rosbags.rosbag1.reader import Header, Reader, ReaderError, RecordType, read_bytes, read_uint32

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
from noougat_ros.formats.errors import InputError

_START = len(b"#ROSBAG V2.0\n")
_MAX_HEADER = 2**13


class Ros1File(Storage):
    damage = (*DAMAGE, ReaderError)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        size = written_size(path)
        try:
            header, _, first = self._record_at(_START)
            index, chunks = header.get_uint64("index_pos"), header.get_uint32("chunk_count")
        except self.damage:
            self.cut = True
            return
        if header.get("encryptor", b"rosbag/NoEncryptor") != b"rosbag/NoEncryptor":
            raise InputError("It is encrypted. Run `rosbag decrypt` on it first")
        self.cut = not 0 < index <= (size if chunks else path.stat().st_size)
        try:
            self._read_index()
        except Exception:  # rosbags lets assertion, struct and key errors through
            self._scan(first, size if self.cut else index)

    def _read_index(self) -> None:
        with Reader(self.path) as bag:
            channels = {one.id: Topic(one.topic, one.msgtype, "ros1", one.msgdef.data) for one in bag.connections}
            for info in bag.chunk_infos:
                chunk, counts = bag.chunks[info.pos], info.connection_counts
                self._blocks.append(
                    Block(info.start_time, info.pos, chunk.datapos + chunk.datasize - info.pos, tuple(counts))
                )
                self.counts.update(counts)
            self.channels = channels

    def _scan(self, position: int, stop: int) -> None:
        while position < stop:
            try:
                header, length, end = self._record_at(position)
                if header.get_uint8("op") == RecordType.CHUNK:
                    end = end if length else stop  # the chunk in progress has no length yet
                    self._survey(position, min(end, stop) - position)
            except self.damage:
                self.faults.add(position)
                return
            position = end

    def _record_at(self, offset: int) -> tuple[Header, int, int]:
        """A record's header, the length of its data, and where it ends."""
        stream = BytesIO(self._content(offset, _MAX_HEADER))
        header, length = Header.read(stream), read_uint32(stream)
        return header, length, offset + stream.tell() + length

    def _read_block(self, offset: int, length: int) -> Iterator[Entry]:
        stream = BytesIO(self._content(offset, length))
        chunk, _ = Header.read(stream), read_uint32(stream)
        size = chunk.get_uint32("size")
        stream = BytesIO(records := decompress(chunk.get_string("compression"), stream.read(), size or MAX_BLOCK))
        while stream.tell() < len(records):
            header = Header.read(stream)
            if header.get_uint8("op") == RecordType.CONNECTION:
                fields = Header.read(stream)
                kind, definition = full_type_name(fields.get_string("type")), fields.get_string("message_definition")
                self.channels.setdefault(
                    header.get_uint32("conn"), Topic(header.get_string("topic"), kind, "ros1", definition)
                )
            else:
                yield header.get_time("time"), header.get_uint32("conn"), read_bytes(stream, read_uint32(stream))
        if len(records) != size:
            raise DamageError
