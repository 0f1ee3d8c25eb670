"""`noougat track` in metres."""

import csv

import bags
import cv2
import numpy as np
import pytest
import streets
from commands import noougat
from yolo_files import picture, write_yolo

from noougat_ros import Camera, WorldTracker
from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.bags.types import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, Decoder, typestore
from noougat_ros.formats.bags.writer import BagWriter, encode_compressed_image, encode_stamped
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.recordings.robot import RobotRecording


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    streets.write_scene(tmp_path / "scene")
    assert noougat("bag", "scene", "-o", "drive.mcap", "--latency", 0.1).status == 0


def table(*words):
    result = noougat("track", *words, "-o", "objects.csv", "--overwrite")
    assert result.status == 0, result.said
    with open("objects.csv", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def numbers(rows, names):
    return np.array([[float(row[name]) for name in names.split()] for row in rows])


def rewritten(source, target, change=lambda message: [message], types=None):
    """`change` gives the messages that stand in for each."""
    bag = Bag(source)
    messages = [new for message in bag.messages() for new in change(message)]
    kinds = {name: topic.type for name, topic in bag.topics.items()} | (types or {})
    with BagWriter(target, {name: kinds[name] for name, _, _ in messages}) as writer:
        for message in messages:
            writer.write(*message)
    return target


def test_a_bag_gives_the_librarys_objects():
    rows = table("drive.mcap", "--world-frame", "odom")
    assert list(rows[0])[:9] == ["stamp", "id", "class", "x", "y", "z", "vx", "vy", "vz"]
    assert {(row["id"], row["class"], row["status"]) for row in rows} == {("1", "car", "OK")}
    world, expected = WorldTracker({"camera": Camera(streets.MATRIX, streets.SIZE, mount=streets.OPTICAL)}), []
    for frame in range(streets.FRAMES):
        world.move(stamp := 10 + frame / streets.RATE, streets.pose(frame))
        objects = world.update(stamp, [streets.car_in_image(frame)[0]], [0.9], ["car"], camera="camera")
        expected += [[stamp, *one.position, *one.velocity] for one in objects[objects.existence >= 0.5]]
    assert len(expected) >= streets.FRAMES - 4
    assert numbers(rows, "stamp x y z vx vy vz") == pytest.approx(np.array(expected), abs=0.002)
    assert table("scene") == rows


def test_sensors_are_found_and_each_stamp_has_one_row_for_an_object(tmp_path):
    streets.write_scene(tmp_path / "three", ["left", "right"])
    assert noougat("bag", "three", "-o", "three.mcap", "--detections-3d", "voxels", "--latency", 0.05).status == 0
    said = noougat("track", "three.mcap", "--world-frame", "odom", "-o", "out.csv").said
    assert "/left/detections with /left/camera_info; /lidar/detections; /right/detections with /right/" in said
    rows = table("three.mcap", "--world-frame", "odom")
    assert streets.FRAMES - 2 <= len({row["stamp"] for row in rows}) == len(rows)
    assert numbers(rows, "x y length yaw vx vy")[-1] == pytest.approx([*streets.CAR[[0, 1, 3, 6]], 0, 0], abs=0.3)
    alone = table("three.mcap", "--world-frame", "odom", "--detections", "/lidar/detections")
    (tmp_path / "robot.yaml").write_text("world:\n  ros__parameters:\n    sensors: [lidar]\n")
    assert table("three.mcap", "--params", "robot.yaml") == alone != rows
    (tmp_path / "robot.yaml").write_text("/**:\n  ros__parameters:\n    sensors: [lidar, radar]\n")
    said = noougat("track", "three.mcap", "--params", "robot.yaml", "-o", "radar.csv").said
    assert "radar (radar/detections)" in said
    assert "The status was not OK" in said


def test_a_depth_image_in_the_cameras_frame_is_found_and_used(tmp_path):
    def with_depth(message):
        if message.topic != "/camera_info":
            return [message]
        near = streets.car_in_image(round((message.received / SECOND - 10) * streets.RATE))[1]
        data = np.full(streets.SIZE[::-1], 1200 * near, np.uint16).view(np.uint8).ravel()
        fields = {"height": 375, "width": 1242, "encoding": "16UC1", "is_bigendian": 0, "step": 2484, "data": data}
        images = [encode_stamped(IMAGE_TYPE, message.received, frame_id, **fields) for frame_id in ("ir", "camera")]
        return [message, *zip(("/depth/raw", "/aligned_depth/raw"), [message.received] * 2, images, strict=True)]

    kinds = dict.fromkeys(["/depth/raw", "/aligned_depth/raw"], IMAGE_TYPE)
    bag = rewritten(tmp_path / "drive.mcap", tmp_path / "depth.mcap", with_depth, kinds)
    assert RobotRecording(bag).sensors[0].depth.name == "/aligned_depth/raw"
    plain, deep = (numbers(table(name, "--world-frame", "odom"), "x")[-1, 0] for name in ("drive.mcap", bag))
    assert deep > plain + 1


def test_a_bag_and_a_video_come_out(tmp_path):
    def with_images(message):
        grey = cv2.imencode(".jpg", np.full((125, 414, 3), 90, np.uint8))[1].tobytes()
        image = "/image/compressed", message.received, encode_compressed_image(message.received, "camera", grey)
        return [message, image] if message.topic == "/camera_info" else [message]

    kinds = {"/image/compressed": COMPRESSED_IMAGE_TYPE}
    filmed = rewritten(tmp_path / "drive.mcap", tmp_path / "filmed.mcap", with_images, kinds)
    assert noougat("track", filmed, "--world-frame", "odom", "-o", "out.mcap", "--video", "both.avi", "-q") == (0, "")
    assert noougat("track", "scene", "-o", "above.avi", "-q") == (0, "")
    bag = Bag(tmp_path / "out.mcap")
    assert bag.topics["/tf"].messages == streets.FRAMES
    assert bag.topics["/markers"].messages >= streets.FRAMES
    last = Decoder(bag.topics["/objects"]).message(list(bag.messages(["/objects"]))[-1].data)
    assert (last.header.frame_id, last.status, len(last.objects)) == ("odom", Status.OK, 1)
    both, above = cv2.VideoCapture("both.avi"), cv2.VideoCapture("above.avi")
    assert both.get(cv2.CAP_PROP_FRAME_COUNT) == above.get(cv2.CAP_PROP_FRAME_COUNT) == streets.FRAMES
    assert above.get(cv2.CAP_PROP_FPS) == streets.RATE
    assert both.get(cv2.CAP_PROP_FRAME_WIDTH) > 2 * both.get(cv2.CAP_PROP_FRAME_HEIGHT)


@pytest.mark.parametrize(
    ("dropped", "flags", "cause"),
    [
        ("", "--world-frame map", "map"),
        ("/tf", "--world-frame odom", "odom"),
        ("/camera_info", "--world-frame odom", "camera_info"),
        ("/detections", "--world-frame odom", "no messages of a known detector"),
        ("", "--world-frame odom --window 8", "--window is for tracking in pixels"),
        ("", "--world-frame odom --format mot", "no place for metres"),
        ("", "--world-frame odom --depths", "--depths does not apply"),
        ("", "--base-frame body", "--base-frame needs --world-frame"),
    ],
)
def test_what_cannot_be_tracked_gets_its_cause_and_no_file(tmp_path, dropped, flags, cause):
    bag = rewritten(tmp_path / "drive.mcap", tmp_path / "other.mcap", lambda one: [one] * (one.topic != dropped))
    result = noougat("track", bag, *flags.split(), "-o", "out.csv")
    assert result.status in (1, 2)
    assert cause in result.said.splitlines()[-1]
    assert not (tmp_path / "out.csv").exists()


def test_a_damaged_message_makes_the_result_partial(tmp_path):
    def cut(message):
        return [message._replace(data=message.data[:40]) if message.received == 11 * SECOND else message]

    bag = rewritten(tmp_path / "drive.mcap", tmp_path / "cut.mcap", cut)
    result = noougat("track", bag, "--world-frame", "odom", "-o", "out.csv")
    assert result.status == 3
    for topic in ("/detections", "/camera_info"):
        assert f"1 messages on {topic} were refused" in result.said
    assert (tmp_path / "out.partial.csv").exists()


def test_a_detector_works_on_a_bags_images(tmp_path):
    def filmed(message):
        if message.topic != "/camera_info":
            return [message]
        box = np.round(streets.car_in_image(round((message.received / SECOND - 10) * streets.RATE))[0]).astype(int)
        data = cv2.imencode(".png", picture(box, (0, 0, 0, 0), streets.SIZE))[1].tobytes()
        return [
            message,
            ("/image/compressed", message.received, encode_compressed_image(message.received, "camera", data)),
        ]

    bag = rewritten(
        tmp_path / "drive.mcap", tmp_path / "filmed.mcap", filmed, {"/image/compressed": COMPRESSED_IMAGE_TYPE}
    )
    bare = rewritten(bag, tmp_path / "bare.mcap", lambda one: [one] * (one.topic != "/detections"))
    model = write_yolo("model.onnx", shape=(1, 3, 192, 640), names={0: "car", 1: "bus"})
    rows = table(bag, "--world-frame", "odom", "--detector", model, "--save-detections", "saved.csv")
    assert {(row["id"], row["class"], row["status"]) for row in rows} == {("1", "car", "OK")}
    assert numbers(rows, "x y")[-1] == pytest.approx(streets.CAR[:2], abs=2)
    assert len((tmp_path / "saved.csv").read_text().splitlines()) == 1 + streets.FRAMES
    assert table(bare, "--world-frame", "odom", "--detector", model) == rows
    assert {row["id"] for row in table(bare, "--detector", model, "--pose-source", "tf")} == {"1"}


def test_a_ros_1_bag_gives_the_same_objects(tmp_path):
    bag, messages = Bag(tmp_path / "drive.mcap"), []
    for name, received, data in bag.messages(["/tf", "/tf_static", "/camera_info", "/detections"]):
        kind = bag.topics[name].type
        if name == "/detections":
            frame = Decoder(bag.topics[name]).detections(data)
            ((left, top, right, bottom),) = frame.boxes
            row = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0.9, 2
            messages.append((name, kind, received, bags.detection_message("noetic", frame.stamp, [row])))
        else:
            messages.append((name, kind, received, bytes(typestore().cdr_to_ros1(data, kind))))
    old = table(bags.write_ros1(tmp_path / "old.bag", messages), "--world-frame", "odom", "--class-names", "coco")
    assert numbers(old, "stamp x y vx") == pytest.approx(numbers(table("scene"), "stamp x y vx"), abs=0.002)


def test_a_flag_that_changes_no_output_gets_a_warning():
    said = noougat("track", "scene", "-o", "out.csv", "--cloud-range", 20, "--stale-timeout", 1).said
    assert "--cloud-range has no effect" in said
    assert "--stale-timeout" not in said
