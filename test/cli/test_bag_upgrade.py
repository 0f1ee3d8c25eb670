"""Bags that hold messages of format 1: scoring them, riding on them, and `noougat bag` on them."""

import json

import numpy as np
import pytest
from bags import EPOCH, detection_messages, scene, write_db3, write_mcap
from commands import noougat, write_sequence
from mcap.reader import make_reader
from old_messages import in_format_1
from rosbags.highlevel import AnyReader

from noougat_ros.cli.console import Exit
from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.messages.definitions import TRACKS_TYPE
from noougat_ros.formats.messages.tracks import FORMAT, decode_forecasts, decode_tracks
from noougat_ros.formats.named_images import NamedImage
from noougat_ros.propagation.files.guides import read_guides

FOREIGN = "/wheels", "robot/msg/Wheels", EPOCH, b"\0\1\0\0\7\0\0\0"


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    assert noougat("track", write_sequence(folder / "walk", scene()), "-o", folder / "a.mcap").status == 0
    return Bag(folder / "a.mcap")


@pytest.fixture(scope="module")
def old(new):
    kinds = {name: topic.type for name, topic in new.topics.items()}
    return [(topic, kinds[topic], time, in_format_1(kinds[topic], data)) for topic, time, data in new.messages()]


def figures(bag, folder, *flags):
    result = noougat("eval", bag, "--json", folder / "figures.json", "--overwrite", "-q", *flags)
    assert result.status == 0, result.said
    summary = json.loads((folder / "figures.json").read_text())
    assert not [note for note in summary["inputs"][0]["notes"] if "cannot be read" in note]
    return summary["overall"]


@pytest.mark.parametrize("topic", ["/tracked_detections", "/tracks", "/forecasts"])
def test_a_bag_without_definitions_scores_as_a_new_one_does_with_every_row(new, old, tmp_path, topic):
    found = figures(write_db3(tmp_path / "old.db3", old), tmp_path, "--results", topic)
    assert found == figures(new.path, tmp_path, "--results", topic, "--min-existence", 0)
    assert found["frames"] == 60


def test_propagation_rides_on_old_tracks(new, old, tmp_path):
    shot = NamedImage._make([None] * len(NamedImage._fields))._replace(stamp=11.6)
    boxes = read_guides(write_db3(tmp_path / "old.db3", old), 0.5)(shot)
    np.testing.assert_equal(boxes, read_guides(new.path, 0.0)(shot))
    assert len(boxes) == 3


@pytest.mark.parametrize("output", ["upgraded.mcap", "upgraded"])
def test_an_upgraded_bag_has_the_newest_messages_and_all_else_as_it_was(old, tmp_path, output):
    source = write_db3(tmp_path / "old.db3", [*old, FOREIGN])
    result = noougat("bag", source, "-o", tmp_path / output)
    assert (result.status, f"format {FORMAT}" in result.said) == (0, True)
    upgraded = Bag(tmp_path / output)
    for (topic, kind, time, data), message in zip([*old, FOREIGN], upgraded.messages(), strict=True):
        assert (message.topic, upgraded.topics[topic].type, message.received) == (topic, kind, time)
        assert in_format_1(kind, message.data) == data
    assert figures(upgraded.path, tmp_path) == figures(source, tmp_path)


def test_a_foreign_type_keeps_its_definition(tmp_path):
    texts = {"robot/msg/Wheels": "int32 ticks\n", "robot/msg/Arm": "=" * 80 + "\nIDL: robot/msg/Arm\nmodule robot {};"}
    topics = {"/tracks": TRACKS_TYPE, "/wheels": "robot/msg/Wheels", "/arm": "robot/msg/Arm"}
    with BagWriter(tmp_path / "old.mcap", topics, texts) as bag:
        for topic in ("/wheels", "/arm"):
            bag.write(topic, *FOREIGN[2:])
    assert noougat("bag", tmp_path / "old.mcap", "-o", tmp_path / "new.mcap").status == 0
    with (tmp_path / "new.mcap").open("rb") as file:
        schemas = {schema.name: schema for schema in make_reader(file).get_summary().schemas.values()}
    assert [(schemas[name].encoding, schemas[name].data.decode()) for name in texts] == [
        *zip(["ros2msg", "ros2idl"], texts.values(), strict=True)
    ]


def test_a_damaged_message_makes_the_upgrade_partial(old, tmp_path):
    damaged = "/tracks", TRACKS_TYPE, 20 * SECOND, b"\0\1\0\0"
    result = noougat("bag", write_db3(tmp_path / "old.db3", [*old, damaged]), "-o", tmp_path / "new.mcap")
    assert (result.status, "cut short" in result.said) == (Exit.PARTIAL, True)
    assert len(list(Bag(tmp_path / "new.partial.mcap").messages())) == len(old)


def test_what_cannot_be_upgraded_is_refused(old, tmp_path):
    bag, plain = write_db3(tmp_path / "old.db3", old), write_mcap(tmp_path / "a.mcap", detection_messages(scene(3)))
    assert "topic to upgrade" in noougat("bag", plain, "-o", tmp_path / "new.mcap").said
    assert "--latency is for sequences" in noougat("bag", bag, "-o", tmp_path / "new.mcap", "--latency", 0.1).said
    assert not (tmp_path / "new.mcap").exists()
    mcap = write_mcap(tmp_path / "old.mcap", old)
    assert "is an input" in noougat("bag", mcap, "-o", mcap, "--overwrite").said


def test_a_bag_from_a_release_of_format_1_is_scored_and_upgraded(data, tmp_path):
    source = data / "bags/noougat_13026c4.mcap"
    assert noougat("bag", source, "-o", tmp_path / "new.mcap").status == 0
    found = figures(source, tmp_path, "--truth", data / "boxes/mot15-train/TUD-Campus")
    assert found == figures(tmp_path / "new.mcap", tmp_path, "--truth", data / "boxes/mot15-train/TUD-Campus")
    assert (found["frames"], found["on_time"]["HOTA"] > 30, "learned" in found["late"]) == (71, True, True)
    with AnyReader([tmp_path / "new.mcap"]) as reader:  # by the definitions in the file alone
        for (connection, _, data), before in zip(reader.messages(), Bag(source).messages(), strict=True):
            message = reader.deserialize(data, connection.msgtype)
            if connection.topic == "/tracks":
                rows, expected = message.tracks, decode_tracks(before.data).tracks
            elif connection.topic == "/forecasts":
                rows = [forecast.predictions[-1] for forecast in message.forecasts]
                expected = decode_forecasts(before.data).ahead[-1]
            else:
                assert bytes(data) == before.data
                continue
            assert message.format == FORMAT
            assert [row.time_to_contact for row in rows] == expected.time_to_contact.tolist()
