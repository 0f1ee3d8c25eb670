import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from bags import DETECTIONS, cut, fill_db3, write_db3, write_folder, write_mcap, write_ros1
from mcap.writer import IndexType

from noougat_ros.formats.bags import Bag, is_bag
from noougat_ros.formats.errors import InputError

FILES = {
    "mcap": lambda folder, messages: write_mcap(folder / "a.mcap", messages),
    "mcap in one chunk": lambda folder, messages: write_mcap(folder / "a.mcap", messages, chunk_size=2**24),
    "mcap zstd": lambda folder, messages: write_mcap(folder / "a.mcap", messages, "zstd"),
    "mcap lz4": lambda folder, messages: write_mcap(folder / "a.mcap", messages, "lz4"),
    "mcap unchunked": lambda folder, messages: write_mcap(folder / "a.mcap", messages, use_chunking=False),
    "mcap unindexed": lambda folder, messages: write_mcap(folder / "a.mcap", messages, index_types=IndexType.NONE),
    "mcap without message index": lambda f, messages: write_mcap(f / "a.mcap", messages, index_types=IndexType.CHUNK),
    "mcap without statistics": lambda folder, messages: write_mcap(folder / "a.mcap", messages, use_statistics=False),
    "mcap without checksums": lambda folder, messages: write_mcap(folder / "a.mcap", messages, enable_crcs=False),
    "db3": lambda folder, messages: write_db3(folder / "a.db3", messages),
    "ros1": lambda folder, messages: write_ros1(folder / "a.bag", messages),
    "ros1 in one chunk": lambda folder, messages: write_ros1(folder / "a.bag", messages, chunk_size=2**24),
    "ros1 bz2": lambda folder, messages: write_ros1(folder / "a.bag", messages, "bz2"),
    "ros1 lz4": lambda folder, messages: write_ros1(folder / "a.bag", messages, "lz4"),
}


def traffic(count=200, largest=9000):
    """Two topics of random bytes, from a few to several database pages long."""
    chance = random.Random(0)
    return [
        (f"/{'ab'[i % 2]}", DETECTIONS, 10**18 + i * 1000, b"\0\1" + chance.randbytes(chance.randrange(largest)))
        for i in range(count)
    ]


def plain(messages):
    return [(topic, time, data) for topic, _, time, data in messages]


@pytest.mark.parametrize("kind", FILES)
def test_an_intact_file_is_read_whole_and_by_topic(tmp_path, kind):
    messages = traffic()
    bag = Bag(FILES[kind](tmp_path, messages))
    assert {name: (t.type, t.messages) for name, t in bag.topics.items()} == dict.fromkeys(
        ["/a", "/b"], (DETECTIONS, 100)
    )
    assert list(bag.messages()) == plain(messages)
    assert list(bag.messages(["/b"])) == plain(messages[1::2])
    assert bag.missing(bag.topics) == []
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("kind", FILES)
def test_messages_come_by_receive_time_however_they_were_written(tmp_path, kind):
    messages = traffic()
    assert list(Bag(FILES[kind](tmp_path, messages[::2] + messages[1::2])).messages()) == plain(messages)


@pytest.mark.parametrize("zeros", [False, True], ids=["short", "zero-filled"])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_cut_short_gives_the_messages_before_the_cut(tmp_path, kind, zeros):
    messages = traffic()
    bag = Bag(cut(FILES[kind](tmp_path, messages), 0.6, zeros=zeros))
    found = list(bag.messages())
    assert 105 < len(found) < 135
    assert found == plain(messages)[: len(found)]
    assert "cut short" in bag.missing(["/a"])[0]


@pytest.mark.parametrize(("write", "method"), [(write_mcap, "zstd"), (write_mcap, "lz4"), (write_ros1, "lz4")])
def test_a_compressed_chunk_cut_short_gives_its_first_messages(tmp_path, write, method):
    path = write(tmp_path / "a.bag", messages := traffic(), method, chunk_size=2**24)
    found = list(Bag(cut(path, 0.6)).messages())
    assert len(found) > 80
    assert found == plain(messages)[: len(found)]


def test_a_large_database_cut_before_its_inner_pages_still_gives_its_rows(tmp_path):
    messages = traffic(1500)
    found = list(Bag(cut(write_db3(tmp_path / "a.db3", messages), 0.2)).messages())
    assert len(found) > 270
    assert found == plain(messages)[: len(found)]


@pytest.mark.parametrize("kind", ["mcap", "ros1"])
def test_a_file_that_lost_only_its_index_is_whole(tmp_path, kind):
    path = FILES[kind](tmp_path, messages := traffic())
    path.write_bytes(path.read_bytes()[:-100])
    bag = Bag(path)
    assert list(bag.messages()) == plain(messages)
    assert bag.missing(bag.topics) == []


def test_a_ros1_bag_that_was_never_closed_gives_the_chunk_in_progress(tmp_path):
    content = write_ros1(tmp_path / "a.bag", messages := traffic(3, 100)).read_bytes()
    index, size = content.index(b"index_pos=") + 10, content.index(b"size=") + 5
    end = size + 8 + int.from_bytes(content[size : size + 4], "little")
    active = content[:index] + bytes(8) + content[index + 8 : size] + bytes(8) + content[size + 8 : end]
    (tmp_path / "a.bag.active").write_bytes(active)
    bag = Bag(tmp_path / "a.bag.active")
    assert list(bag.messages()) == plain(messages)
    assert bag.missing(["/a"])


@pytest.mark.parametrize("kind", ["mcap", "mcap zstd", "ros1 bz2"])
def test_a_spoilt_chunk_costs_only_its_own_messages(tmp_path, kind):
    path = FILES[kind](tmp_path, messages := traffic())
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    bag = Bag(path)
    found = list(bag.messages())
    assert 190 < len(found) < 200
    assert set(found) < set(plain(messages))
    assert bag.missing(["/a"]) == [f"{path.name} is damaged"]


@pytest.mark.parametrize("kind", FILES)
def test_no_damage_raises_anything_but_an_input_error(tmp_path, kind):
    path = FILES[kind](tmp_path, traffic(30, 600))
    content, chance, read = path.read_bytes(), random.Random(1), 0
    for _ in range(100):
        spoilt = bytearray(content[: chance.choice([len(content), chance.randrange(len(content)) + 1])])
        for _ in range(chance.randrange(20)):
            spoilt[chance.randrange(len(spoilt))] = chance.choice([0, 255, chance.randrange(256)])
        path.write_bytes(spoilt)
        try:
            read += len(list(Bag(path).messages()))
        except InputError as error:
            assert str(error)
    assert read


def test_messages_still_in_the_write_ahead_log_are_read_without_touching_it(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        fill_db3(database, messages := traffic(20))
        (left := tmp_path / "left").mkdir()
        for ending in ("", "-wal"):
            shutil.copy(f"{tmp_path}/live.db3{ending}", f"{left}/left_0.db3{ending}")
    before = {file: file.read_bytes() for file in left.iterdir()}
    assert list(Bag(left).messages()) == plain(messages)
    assert {file: file.read_bytes() for file in left.iterdir()} == before


@pytest.mark.parametrize("metadata", ["whole", "absent", "empty", "spoilt"])
@pytest.mark.parametrize("zstd", [None, "file", "message"])
@pytest.mark.parametrize("ending", ["mcap", "db3"])
def test_a_split_folder_is_read_in_order_with_or_without_metadata(tmp_path, ending, zstd, metadata):
    folder = write_folder(tmp_path / "run", messages := traffic(48, 100), ending, parts=12, zstd=zstd)
    if metadata == "absent":
        (folder / "metadata.yaml").unlink()
    elif metadata != "whole":
        cut(folder / "metadata.yaml", 0 if metadata == "empty" else 0.5, zeros=metadata == "spoilt")
    assert is_bag(folder)
    bag = Bag(folder)
    assert list(bag.messages()) == plain(messages)
    assert bag.missing(bag.topics) == []


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize("loss", ["deleted", "empty"])
def test_a_lost_part_is_named(tmp_path, metadata, loss):
    folder = write_folder(tmp_path / "run", messages := traffic(30), parts=3)
    (folder / "run_1.mcap").unlink() if loss == "deleted" else cut(folder / "run_1.mcap", 0)
    if not metadata:
        (folder / "metadata.yaml").unlink()
    bag = Bag(folder)
    assert list(bag.messages()) == plain(messages[:10] + messages[20:])
    assert "run_1.mcap" in (cause := bag.missing(["/a"])[0]) or "file number 1" in cause


def test_a_compressed_file_cut_short_gives_its_first_blocks(tmp_path):
    folder = write_folder(tmp_path / "run", messages := traffic(), "db3", zstd="file")
    cut(folder / "run_0.db3.zstd", 0.6)
    bag = Bag(folder)
    found = list(bag.messages())
    assert len(found) > 70
    assert found == plain(messages)[: len(found)]
    assert "of the 100 messages that metadata.yaml lists" in bag.missing(["/a"])[-1]


def test_a_folder_of_separate_files_is_not_one_bag(tmp_path):
    for name in ("monday_1.mcap", "monday_2.mcap"):
        write_mcap(tmp_path / name, traffic(2))
    assert not is_bag(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "Nothing was written"), (b"version https://git-lfs", "Git LFS"), (b"<html>", "not an MCAP, SQLite or ROS")],
)
def test_what_is_not_a_bag_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.mcap").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Bag(tmp_path / "a.mcap")


def test_another_kind_of_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db3")) as database:
        database.execute("CREATE TABLE other(x)")
    with pytest.raises(InputError, match="not a bag"):
        Bag(tmp_path / "a.db3")


REAL_BAGS = {
    "ros1_fiducials/aruco_images.bag": 16,
    "ros1_robologs/tiny.bag": 7,
    "ros2_ait_images": 3,
    "ros2_v4_db3": 20,
    "ros2_v5_mcap": 150,
    "ros2_v6_mcap": 5,
    "ros2_v7_db3": 7,
    "ros2_v8_mcap": 10,
    "ros2_v9_db3_zstd": 6,
    "ros2_v9_mcap_zstd": 6,
}


@pytest.mark.parametrize(("name", "count"), REAL_BAGS.items())
def test_bags_from_real_recorders_are_read_in_full(data, name, count):
    path = data / "bags" / name
    for each in [path, *(file for file in path.glob("*") if file.suffix != ".yaml")]:
        bag = Bag(each)
        assert len(list(bag.messages())) == sum(topic.messages for topic in bag.topics.values()) == count
        assert bag.missing(bag.topics) == []
