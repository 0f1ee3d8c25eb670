import cv2
import numpy as np
import pytest
from bags import SECOND, scene
from commands import noougat, tracked, write_sequence
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from noougat_ros.formats.recordings import open_recording
from noougat_ros.formats.video import VideoWriter

COLUMNS = ("ids", "boxes", "scores", "visibility", "truncation", "occlusion")


@pytest.fixture
def sequence(tmp_path):
    folder = write_sequence(tmp_path / "walk", scene(12), size=(64, 48))
    (folder / "gt").mkdir()
    (folder / "gt/gt.txt").write_text("1,0,5,6,7,8,1,1,0.3\n1,9,15,16,7,8,0,7,0\n4,0,6,6,7,8,1,1,-1\n")
    (folder / "gt/ignore.txt").write_text("2,-1,1,2,30,40,0,9,-1\n")
    (folder / "img1").mkdir()
    for frame in range(12):
        cv2.imwrite(str(folder / f"img1/{frame + 1}.png"), np.full((48, 64, 3), 20 * frame, np.uint8))
    return folder


def assert_same_labels(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert (one.stamp, one.boxes.classes.tolist()) == (other.stamp, other.boxes.classes.tolist())
        for column in COLUMNS:
            np.testing.assert_allclose(getattr(one.boxes, column), getattr(other.boxes, column), atol=1e-9)


@pytest.mark.parametrize("name", ["walk.mcap", "folder"])
def test_another_reader_finds_images_late_detections_and_ground_truth(sequence, tmp_path, name):
    assert noougat("bag", sequence, "-o", tmp_path / name, "--latency", 0.1).status == 0
    delays, shades = {}, []
    with AnyReader([tmp_path / name]) as reader:
        for connection, time, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
            delays.setdefault(connection.topic, []).append(time - stamp)
            if connection.topic == "/image/compressed":
                shades.append(cv2.imdecode(message.data, cv2.IMREAD_COLOR)[0, 0, 0])
    prompt = dict.fromkeys(["/camera_info", "/image/compressed", "/ground_truth", "/ground_truth/ignore"], [0] * 12)
    assert delays == prompt | {"/detections": [SECOND // 10] * 12}
    assert shades == list(range(0, 240, 20))


def test_the_file_has_what_rosbag2_asks_of_it(sequence, tmp_path):
    noougat("bag", sequence, "-o", tmp_path / "a.mcap", "--latency", 0.1)
    with (tmp_path / "a.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        summary = reader.get_summary()
        times = [message.log_time for *_, message in reader.iter_messages(log_time_order=False)]
        assert reader.get_header().profile == "ros2"
    assert times == sorted(times)
    assert summary.statistics.message_count == len(times)
    assert all(chunk.message_index_offsets for chunk in summary.chunk_indexes)
    assert {(c.message_encoding, summary.schemas[c.schema_id].encoding) for c in summary.channels.values()} == {
        ("cdr", "ros2msg")
    }


def test_ground_truth_keeps_every_mark(sequence, tmp_path):
    noougat("bag", sequence, "-o", tmp_path / "a.mcap")
    bag, folder = open_recording(tmp_path / "a.mcap"), open_recording(sequence)
    assert_same_labels(bag.truth(), folder.truth())
    assert_same_labels(bag.ignored(), folder.ignored())
    first = next(bag.truth()).boxes
    assert (first.ids.tolist(), first.scored.tolist(), first.visibility.tolist()) == ([0, 9], [True, False], [0.3, 0])


def test_images_come_from_a_video_too_or_are_left_out(sequence, tmp_path):
    (sequence / "img1").rename(sequence / "elsewhere")
    with VideoWriter(sequence / "video.mp4", 25) as video:
        for frame in range(12):
            video.write(np.full((48, 64, 3), 20 * frame, np.uint8))
    noougat("bag", sequence, "-o", tmp_path / "a.mcap")
    shades = [picture.decode().mean() for picture in open_recording(tmp_path / "a.mcap").images()]
    np.testing.assert_allclose(shades, range(0, 240, 20), atol=6)
    noougat("bag", sequence, "-o", tmp_path / "b.mcap", "--no-images")
    assert not list(open_recording(tmp_path / "b.mcap").images())


@pytest.mark.parametrize("latency", ["-1", "nan", "100"])
def test_an_impossible_latency_is_refused(sequence, tmp_path, latency):
    assert "between 0 and 60 seconds" in noougat("bag", sequence, "-o", tmp_path / "a.mcap", "--latency", latency).said


@pytest.mark.parametrize("name", ["mot17-val/MOT17-09", "kitti-val/0001"])
def test_a_real_sequence_and_its_bag_give_the_same_tracks_and_labels(data, tmp_path, name):
    folder, bag = data / "boxes" / name, tmp_path / "a.mcap"
    assert noougat("bag", folder, "-o", bag, "--latency", 0.1).status == 0
    np.testing.assert_allclose(tracked(bag, tmp_path / "a.txt"), tracked(folder, tmp_path / "b.txt"), atol=0.011)
    assert_same_labels(open_recording(bag).truth(), open_recording(folder).truth())
