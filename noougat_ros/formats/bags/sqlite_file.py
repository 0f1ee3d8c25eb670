"""rosbag2's SQLite files."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from noougat_ros.formats.bags.storage import DamageError, Entry, Storage, Topic, full_type_name, written_size
from noougat_ros.formats.errors import InputError

_TABLE_LEAF = b"\x0d"  # the first byte of a page that holds rows
_ROWS = "SELECT timestamp, topic_id, data FROM messages"
_SOUND = "typeof(timestamp) = 'integer' AND typeof(data) = 'blob'"


class SqliteFile(Storage):
    damage = (DamageError, sqlite3.DatabaseError, UnicodeDecodeError)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._access = "immutable=1"  # leaves nothing beside the input, and needs no right to write there
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).exists() and log.stat().st_size]
        if logs:  # the recorder died with messages still in its log, and SQLite will move them over
            self._copy(*logs)
        try:
            with closing(self._connect()) as database:
                self._read_topics(database)
                self.counts.update(dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id")))
        except sqlite3.OperationalError as error:
            raise InputError(f"It is an SQLite database, but not a bag: {error}") from error
        except self.damage:
            self.cut = True
            with suppress(*self.damage):
                self._salvage()

    def entries(self, channels: Collection[int]) -> Iterator[Entry]:
        if self.cut:
            yield from super().entries(channels)
            return
        query = f"{_ROWS} WHERE topic_id IN ({', '.join('?' * len(channels))}) ORDER BY timestamp, id"
        with closing(self._connect()) as database:
            try:
                for entry in database.execute(query, tuple(channels)):
                    if isinstance(entry[0], int) and isinstance(entry[2], bytes):
                        yield entry
                    else:
                        self.faults.add(0)
            except self.damage:
                self.faults.add(0)

    def _copy(self, *logs: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="noougat-")
        for file in (self.path, *logs):
            shutil.copyfile(file, Path(self._scratch.name, file.name))
        self.path, self._access = Path(self._scratch.name, self.path.name), "mode=rw"

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?{self._access}"
        return sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)

    def _read_topics(self, database: sqlite3.Connection) -> None:
        for channel, *texts in database.execute("SELECT id, name, type, serialization_format FROM topics"):
            name, kind, encoding = map(str, texts)
            self.channels[channel] = Topic(name, full_type_name(kind), encoding)

    def _salvage(self) -> None:
        """The pages that lead to the rows are written after the rows, so in a cut file SQLite reaches few of them.

        In a copy, it is told instead that each page of rows is the whole table.
        """
        if self._access != "mode=rw":
            self._copy()
        with closing(self._connect()) as database:
            (page,), size = database.execute("PRAGMA page_size").fetchone(), written_size(self.path)
        os.truncate(self.path, size - size % page)
        self._database = self._connect()
        self._database.executescript("PRAGMA writable_schema = ON; PRAGMA synchronous = OFF; BEGIN")
        self._read_topics(self._database)
        for offset in range(page, size - page + 1, page):
            if self._content(offset, 1) == _TABLE_LEAF:
                self._survey(offset, page)

    def _read_block(self, offset: int, length: int) -> Iterator[Entry]:
        run = self._database.execute
        run("UPDATE sqlite_master SET rootpage = ? WHERE name = 'messages'", (offset // length + 1,))
        run("PRAGMA writable_schema = RESET")
        run("PRAGMA writable_schema = ON")
        yield from run(f"{_ROWS} NOT INDEXED WHERE {_SOUND}")
