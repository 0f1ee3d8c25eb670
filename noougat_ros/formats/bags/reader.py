"""A bag as a whole: a rosbag2 folder, with or without its metadata, or a single .mcap, .db3 or .bag file."""

import errno
import os.path
import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from noougat_ros.formats.bags import mcap_file, sqlite_file
from noougat_ros.formats.bags.storage import MAX_BLOCK, DamageError, Message, Storage, Topic, decompress
from noougat_ros.formats.errors import InputError

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_BAG_FILE = re.compile(r"(?P<stem>[^.].*?)\.(?P<kind>mcap|db3|bag)(\.zstd|\.active)?", re.IGNORECASE)
_SPLIT = re.compile(r"(?P<prefix>.*)_(?P<number>\d+)")


class Bag:
    """Topics and messages. Opening reads the indexes only, where there are any.

    Attributes:
        name: The folder's name, or the file's without its endings.
        files: The storage files, in order.
        topics: By name, with the number of messages found.
    """

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.path = path = path.parent if path.name == "metadata.yaml" else path
        self.name = bag_name(path)
        self.topics: dict[str, Topic] = {}
        self._listed: Counter[str] = Counter()
        self._losses: dict[str, None] = {}  # known from the start; these matter unless the metadata shows otherwise
        self._faults: dict[str, None] = {}  # met while reading
        self._opened: dict[Path, Storage] = {}
        self.files = self._find_files() if path.is_dir() else [path]
        for file in list(self.files):
            self._add_topics(file)
        if not self.files:
            raise InputError(f"{path} has no readable .mcap or .db3 file" + "".join(f"; {x}" for x in self._losses))

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        """The messages of some topics, or of all, in order of receive time."""
        for file in self.files:
            storage = self._open(file)
            names = {n: topic.name for n, topic in storage.channels.items() if topics is None or topic.name in topics}
            for time, channel, data in storage.entries(names) if names else ():
                try:  # rosbag2 can compress each message
                    yield Message(
                        names[channel], time, decompress("zstd", data, MAX_BLOCK) if data[:4] == _ZSTD_MAGIC else data
                    )
                except DamageError:
                    self._faults[f"{file.name} has compressed messages that are damaged"] = None
            if storage.faults and not storage.cut:
                self._faults[f"{file.name} is damaged"] = None

    def missing(self, topics: Collection[str]) -> list[str]:
        """Why messages of these topics are or may be missing. Ask after reading: some damage only shows then."""
        found = {name: self.topics[name].messages if name in self.topics else 0 for name in topics}
        short = [
            f"{name} has {count} of the {self._listed[name]} messages that metadata.yaml lists"
            for name, count in found.items()
            if count < self._listed[name]
        ]
        accounted_for = bool(found) and not short and all(self._listed[name] == n for name, n in found.items())
        return [*(() if accounted_for else self._losses), *short, *self._faults]

    def _find_files(self) -> list[Path]:
        present = _storage_files(self.path)
        listed, self._listed = _read_metadata(self.path / "metadata.yaml")
        if not listed:
            numbers = {int(match["number"]) for stem in present if (match := _SPLIT.fullmatch(stem))}
            if numbers and len(numbers) <= max(numbers):
                gap = next(number for number in range(len(numbers) + 1) if number not in numbers)
                self._losses[f"file number {gap} of the split bag is missing"] = None
            return list(present.values())
        files = []
        for name in listed:
            match = _BAG_FILE.fullmatch(name)
            file = self.path / name if (self.path / name).is_file() else present.get(match["stem"] if match else "")
            if file:
                files.append(file)
            else:
                self._losses[f"{name} is missing"] = None
        return files or list(present.values())  # the files were renamed, and the counts will tell if all are there

    def _add_topics(self, file: Path) -> None:
        try:
            storage = self._open(file)
        except InputError as error:
            if file == self.path:
                raise
            self.files.remove(file)
            self._losses[str(error)] = None
            return
        if storage.cut or storage.faults:
            self._losses[f"{file.name} {'was cut short' if storage.cut else 'is damaged'}"] = None
        for channel, topic in storage.channels.items():
            known = self.topics.get(topic.name, topic)
            self.topics[topic.name] = known._replace(messages=known.messages + storage.counts[channel])

    def _open(self, file: Path) -> Storage:
        """Of compressed files, only the latest is kept unpacked."""
        if file not in self._opened:
            self._opened = {path: storage for path, storage in self._opened.items() if storage.path == path}
            try:
                self._opened[file] = _open_storage(file)
            except InputError as error:
                raise InputError(f"{file}: {error}") from error
        return self._opened[file]


def bag_name(path: Path) -> str:
    path = path.parent if path.name == "metadata.yaml" else path
    return match["stem"] if (match := _BAG_FILE.fullmatch(path.name)) else Path(os.path.abspath(path)).name  # noqa: PTH100


def is_bag(path: Path) -> bool:
    """Whether `path` is one bag. A folder of separate bag files is not."""
    if not path.is_dir():
        return bool(_BAG_FILE.fullmatch(path.name)) or path.name == "metadata.yaml"
    files = _storage_files(path)
    if (path / "metadata.yaml").exists():
        return bool(files or _read_metadata(path / "metadata.yaml")[0])
    splits = [_SPLIT.fullmatch(stem) for stem in files]
    prefixes = {split["prefix"] if split else None for split in splits}
    starts_at_zero = any(split and not int(split["number"]) for split in splits)
    return len(prefixes) == 1 and (starts_at_zero or path.resolve().name in prefixes)


def _storage_files(folder: Path) -> dict[str, Path]:
    """By stem, in the order of their numbers. A file that was being compressed is there twice; the original counts."""
    matches = [match for file in folder.iterdir() if file.is_file() and (match := _BAG_FILE.fullmatch(file.name))]
    matches.sort(key=lambda match: ([int(digits) for digits in re.findall(r"\d+", match["stem"])], -len(match[0])))
    return {match["stem"]: folder / match[0] for match in matches}


def _read_metadata(path: Path) -> tuple[list[str], Counter[str]]:
    """File names and message counts. Nothing if the file is absent or spoilt, since the bag can do without."""
    import yaml

    try:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        info = yaml.load(path.read_bytes(), loader)["rosbag2_bagfile_information"]
        counts: Counter[str] = Counter()
        for topic in info["topics_with_message_count"]:
            counts[topic["topic_metadata"]["name"]] += int(topic["message_count"])
        return list(dict.fromkeys(Path(name).name for name in info["relative_file_paths"])), counts
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError, ValueError):
        return [], Counter()


def _open_storage(file: Path, *, unpack: bool = True) -> Storage:
    with file.open("rb") as stream:
        head = stream.read(16)
    if unpack and head.startswith(_ZSTD_MAGIC):
        return _open_compressed(file)
    if head.startswith(mcap_file.MAGIC):
        return mcap_file.McapFile(file)
    if head.startswith(b"SQLite format 3\0"):
        return sqlite_file.SqliteFile(file)
    if head.startswith(b"#ROSBAG V2.0\n"):
        from noougat_ros.formats.bags.ros1_file import Ros1File  # rosbags is slow to import

        return Ros1File(file)
    if not head.strip(b"\0"):
        raise InputError("Nothing was written to it")
    if head.startswith(b"version https"):
        raise InputError("It is a Git LFS pointer. Run `git lfs pull` to get the bag")
    raise InputError(f"It is not an MCAP, SQLite or ROS 1 (format 2.0) bag: it starts with {head!r}")


def _open_compressed(file: Path) -> Storage:
    """SQLite and MCAP need to seek, so the file is unpacked into the temporary folder, for as long as it is in use."""
    import zstandard

    folder = tempfile.mkdtemp(prefix="noougat-")
    try:
        unpacked = Path(folder, file.stem)
        with file.open("rb") as source, unpacked.open("wb") as target:
            try:
                zstandard.ZstdDecompressor().copy_stream(source, target)
                spoilt = False
            except zstandard.ZstdError:
                spoilt = True
        if not unpacked.stat().st_size:
            raise InputError("It was cut short or damaged before the end of its first compressed block")
        storage = _open_storage(unpacked, unpack=False)
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, f"No room to unpack {file} in {Path(folder).parent}. Set TMPDIR") from error
        raise
    weakref.finalize(storage, shutil.rmtree, folder)
    if spoilt:
        storage.faults.add(0)
    return storage
