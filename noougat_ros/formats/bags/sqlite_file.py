"""rosbag2's SQLite files. A file that SQLite finds malformed is read page by page."""

import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from noougat_ros.formats.bags.storage import (
    DAMAGE,
    Bytes,
    DamageError,
    Entry,
    Storage,
    Topic,
    full_type_name,
    written_size,
)
from noougat_ros.formats.errors import InputError

MAGIC = b"SQLite format 3\0"

_TABLE_LEAF = b"\x0d"
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}  # by serial type; 8 and 9 stand for 0 and 1


class SqliteFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._by_page = False
        self._access = "immutable=1"  # leaves nothing beside the input, and needs no right to write there
        if logs := [
            log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).exists() and log.stat().st_size
        ]:
            self._replay(logs)
        try:
            with closing(self._connect()) as database:
                self._read_topics(database)
                self.counts.update(dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id")))
            self._by_page = self._is_short()
        except sqlite3.OperationalError as error:
            raise InputError(f"It is an SQLite database, but not a bag: {error}") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            self._by_page = True
        if self._by_page:
            self._scan()

    def entries(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes]]:
        if self._by_page:
            yield from super().entries(channels)
            return
        marks = ", ".join("?" * len(channels))
        query = f"SELECT timestamp, topic_id, data FROM messages WHERE topic_id IN ({marks}) ORDER BY timestamp, id"
        with closing(self._connect()) as database:
            try:
                for entry in database.execute(query, tuple(channels)):
                    if isinstance(entry[0], int) and isinstance(entry[2], bytes):
                        yield entry
                    else:
                        self.faults.add(0)
            except (sqlite3.DatabaseError, UnicodeDecodeError):
                self.faults.add(0)

    def _replay(self, logs: list[Path]) -> None:
        """The recorder died with messages still in its log. SQLite moves them over, so it is given a copy."""
        self._scratch = tempfile.TemporaryDirectory(prefix="noougat-")
        for file in (self.path, *logs):
            shutil.copyfile(file, Path(self._scratch.name, file.name))
        self.path, self._access = Path(self._scratch.name, self.path.name), "mode=rw"

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self.path.absolute().as_uri()}?{self._access}", uri=True, check_same_thread=False)
        database.execute("PRAGMA writable_schema = ON")  # SQLite then opens a file shorter than its header says
        return database

    def _read_topics(self, database: sqlite3.Connection) -> None:
        for channel, *texts in database.execute("SELECT id, name, type, serialization_format FROM topics"):
            name, kind, encoding = map(str, texts)
            self.channels[channel] = Topic(name, full_type_name(kind), encoding)

    def _geometry(self) -> tuple[int, int]:
        """Bytes in a page, and pages that the file should have."""
        with self.path.open("rb") as file:
            size, pages = struct.unpack(">16xH10xI", file.read(32).ljust(32, b"\0"))
        return (65536 if size == 1 else max(size, 512)), pages

    def _is_short(self) -> bool:
        size, pages = self._geometry()
        return self.path.stat().st_size < size * pages

    def _scan(self) -> None:
        """The pages that lead to the rows are written after the rows, so SQLite itself reaches few or none of them."""
        self.cut = True
        self.counts.clear()
        self._page_size = self._geometry()[0]
        with self.path.open("rb") as file:
            self._size = written_size(file)
            for offset in range(self._page_size, self._size, self._page_size):
                file.seek(offset)
                if file.read(1) == _TABLE_LEAF:
                    self._survey(file, offset, self._page_size)

    def _read_block(self, content: Bytes, file: BinaryIO) -> Iterator[Entry]:
        (cells,) = struct.unpack_from(">H", content, 3)
        for at in struct.unpack_from(f">{cells}H", content, 8):
            try:
                row = _message_row(self._payload(content, at, file))
            except DAMAGE:
                continue
            if row and row[1] in self.channels:
                yield row

    def _payload(self, page: Bytes, at: int, file: BinaryIO) -> bytes:
        """A cell's record, with the part that overflows into other pages, as in SQLite's file format."""
        size, at = _varint(page, at)
        _, at = _varint(page, at)  # row id
        usable, local = self._page_size, size
        if size > usable - 35:
            least = (usable - 12) * 32 // 255 - 23
            local = least + (size - least) % (usable - 4)
            local = local if local <= usable - 35 else least
        payload, link, seen = bytearray(page[at : at + local]), page[at + local : at + local + 4], set()
        while len(payload) < size:
            (number,) = struct.unpack(">I", link)
            if not number or number in seen:
                raise DamageError
            seen.add(number)
            file.seek((number - 1) * usable)
            overflow = file.read(usable)
            if (number - 1) * usable + min(4 + size - len(payload), usable) > self._size:
                raise DamageError
            link = overflow[:4]
            payload += overflow[4:]
        return bytes(payload[:size])


def _message_row(record: bytes) -> Entry | None:
    """The record as a row of (id, topic_id, timestamp, data), or None if it belongs to another table."""
    header_end, at = _varint(record, 0)
    types: list[int] = []
    while at < header_end:
        serial_type, at = _varint(record, at)
        types.append(serial_type)
    if len(types) != 4 or types[0] != 0 or types[3] < 12 or types[3] % 2:
        return None
    numbers = []
    for serial_type in types[1:3]:
        size = _INTEGER_SIZES[serial_type]
        numbers.append(int.from_bytes(record[at : at + size], "big", signed=True) if size else serial_type - 8)
        at += size
    return numbers[1], numbers[0], record[at:]


def _varint(content: Bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | content[end] & 0x7F
        if content[end] < 0x80:
            return value, end + 1
    return value << 8 | content[at + 8], at + 9
