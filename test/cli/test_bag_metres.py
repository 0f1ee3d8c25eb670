"""Scenes and KITTI's files as bags, read back by `rosbags`."""

import os
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import streets
import yaml
from commands import noougat
from scipy.spatial.transform import Rotation

from noougat_ros.formats.bags import Bag
from noougat_ros.formats.bags.types import Decoder
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.kitti import KittiFiles, moved_boxes, read_kitti_scene
from noougat_ros.formats.recordings.robot import RobotRecording
from noougat_ros.formats.scene import read_scene
from noougat_ros.formats.sequence import read_sequence


@pytest.fixture
def scene(tmp_path):
    return streets.write_scene(tmp_path / "scene")


def converted(source, output, *flags):
    """Each topic's receive times in seconds, and messages."""
    result = noougat("bag", source, "-o", output, *flags)
    assert result.status == 0, result.said
    bag, topics = Bag(output), defaultdict(list)
    for name, received, data in bag.messages():
        topics[name].append((received / 1e9, Decoder(bag.topics[name]).message(data)))
    return topics


def vector(field):
    return np.array([getattr(field, axis) for axis in "xyzw" if hasattr(field, axis)])


def matrix(stamped):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(vector(stamped.transform.rotation)).as_matrix()
    pose[:3, 3] = vector(stamped.transform.translation)
    return pose


def check_drive(topics, output, origin, offset):
    ((_, static),) = topics["/tf_static"]
    assert [(one.header.frame_id, one.child_frame_id) for one in static.transforms] == [("base_link", "camera")]
    assert matrix(static.transforms[0]) == pytest.approx(streets.OPTICAL + np.outer([0, offset, 0, 0], [0, 0, 0, 1]))
    assert topics["/camera_info"][3][1].k.reshape(3, 3) == pytest.approx(streets.MATRIX)
    assert topics["/camera_info"][3][1].p.reshape(3, 4)[:, :3] == pytest.approx(streets.MATRIX)
    for frame, (received, message) in enumerate(topics["/tf"]):
        assert received == pytest.approx(10 + frame / 10)
        assert (message.transforms[0].header.frame_id, message.transforms[0].child_frame_id) == ("odom", "base_link")
        expected = streets.pose(frame) - np.outer([*origin, 0], [0, 0, 0, 1])
        assert matrix(message.transforms[0]) == pytest.approx(expected, abs=1e-4)
    assert vector(topics["/imu"][5][1].angular_velocity) == pytest.approx([0, 0, streets.TURN], abs=1e-9)
    assert topics["/detections"][5][0] == topics["/lidar/detections"][5][0] == pytest.approx(10.6)
    recording = RobotRecording(output)
    assert list(recording.labelled("/lidar/detections"))[5].boxes[0] == pytest.approx(streets.car_in_base(5))
    truth = list(recording.truth())
    assert [one.scores.tolist() for one in truth] == [[0]] + [[1]] * (streets.FRAMES - 1)
    assert (truth[9].frame_id, truth[9].ids.tolist()) == ("odom", [7])
    assert truth[9].boxes[0] == pytest.approx(streets.CAR - [*origin, 0, 0, 0, 0], abs=1e-4)
    assert sum(len(regions.boxes) for regions in recording.ignored()) == 1


def test_a_scene_keeps_everything_in_metres(scene, tmp_path):
    topics = converted(scene, tmp_path / "bag", "--latency", 0.1, "--detections-3d", "pillars", "--depths")
    check_drive(topics, tmp_path / "bag", [0, 0, 0], 0)
    depths = [message.detections[0].results[0].pose.pose.position.z for _, message in topics["/detections"]]
    assert depths == pytest.approx([0, *(streets.car_in_image(frame)[1] for frame in range(1, streets.FRAMES))])
    listed = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    offers = {one["topic_metadata"]["name"]: one["topic_metadata"] for one in listed["topics_with_message_count"]}
    assert yaml.safe_load(offers["/tf_static"]["offered_qos_profiles"])[0]["durability"] == 1  # transient local


def test_kittis_own_files_give_the_same_drive(tmp_path):
    detections, origin = streets.write_kitti(tmp_path / "training")
    topics = converted(detections, tmp_path / "a.mcap", "--latency", 0.1, "--detections-3d", detections)
    check_drive(topics, tmp_path / "a.mcap", origin, 0.06)


def test_kitti_without_poses_has_its_labels_in_the_base_frame(tmp_path):
    detections, _ = streets.write_kitti(tmp_path)
    (tmp_path / "oxts/0000.txt").unlink()
    assert "no oxts file" in noougat("bag", detections, "-o", tmp_path / "a.mcap").said
    truth = list(RobotRecording(tmp_path / "a.mcap").truth())[4]
    assert truth.frame_id == "base_link"
    assert truth.boxes[0] == pytest.approx(streets.car_in_base(4))


def test_ab3dmots_detections_are_read(tmp_path):
    detections, _ = streets.write_kitti(tmp_path)
    rows = [line.split() for line in detections.read_text().splitlines()]
    streets.write(tmp_path / "lidar.txt", "", ([row[0], 2, *row[6:10], 8.5, *row[10:17], 0] for row in rows))
    converted(detections, tmp_path / "a.mcap", "--detections", "none", "--detections-3d", tmp_path / "lidar.txt")
    (sensor,) = (recording := RobotRecording(tmp_path / "a.mcap")).sensors
    found = list(recording.labelled(sensor.detections.name))[4]
    assert (found.classes.tolist(), found.scores.tolist()) == (["Car"], [8.5])
    assert found.boxes[0] == pytest.approx(streets.car_in_base(4))


def test_several_cameras_get_namespaces_that_ros_takes(tmp_path):
    topics = converted(streets.write_scene(tmp_path / "s", ["front left", "2", "lidar"], 2), tmp_path / "a.mcap")
    sensors = RobotRecording(tmp_path / "a.mcap").sensors
    assert [str(sensor) for sensor in sensors] == [
        f"/{name}/detections with /{name}/camera_info" for name in ("camera_2", "front_left", "lidar_camera")
    ]
    assert topics["/front_left/detections"][0][1].header.frame_id == "front_left_optical"


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("poses.csv", "\n3,0.3", "\n3,0.1", "line 5: stamps must be seconds, and rise"),
        ("poses.csv", "\n3,0.3", "\n2,0.3", "one row for each frame"),
        ("poses.csv", "qw", "w", "It lacks qw"),
        ("cameras.csv", "721.5377", "0", "camera front"),
        ("cameras.csv", "\nfront", "\nTotal", "line 2: this looks like a spreadsheet's summary row"),
        ("boxes2d/yolo.csv", "\n2,front", "\n2,rear", "line 4: the camera must be one of"),
        ("boxes2d/yolo.csv", "\n2,front", "\n20,front", "line 4: the frame must be one of the scene's, 0 to 19"),
        ("gt.csv", "\n2,7,car,24.0", "\n2,7,car,", "line 4: x must be a number"),
        ("gt.csv", "\n2,7,car,24.0", "\n2,7,car", "line 4: 10 columns"),
    ],
)
def test_a_faulty_scene_gets_its_line_and_cause(scene, tmp_path, name, old, new, cause):
    (scene / name).write_text((scene / name).read_text().replace(old, new, 1))
    result = noougat("bag", scene, "-o", tmp_path / "a.mcap")
    assert result.status == 1
    assert cause in result.said


def test_a_scene_from_a_spreadsheet_reads_the_same(scene, tmp_path):
    converted(scene, tmp_path / "a.mcap", "--depths")
    for file in scene.rglob("*.csv"):
        header, *lines = file.read_text().replace(",", ";").replace(".", ",").splitlines()
        file.write_text("\ufeff" + "\r\n".join([header.upper(), *reversed(lines), ";;;"]))
    converted(scene, tmp_path / "b.mcap", "--depths")
    assert (tmp_path / "a.mcap").read_bytes() == (tmp_path / "b.mcap").read_bytes()


def test_damage_gives_a_scene_or_a_message(tmp_path):
    chance, outcomes, scene = random.Random(0), set(), streets.write_scene(tmp_path, frames=3)
    for file in chance.choices(sorted(scene.rglob("*.csv")), k=120):
        text = file.read_text()
        at = chance.randrange(len(text))
        file.write_text(text[:at] + chance.choice([*',;"\n-e ', "nan", "1e400", ""]) + text[at + chance.randrange(9) :])
        try:
            outcomes.add(len(read_scene(scene, detections_3d="pillars").seconds))
        except InputError:
            outcomes.add(InputError)
        file.write_text(text)
    assert outcomes == {3, InputError}


@pytest.mark.skipif("NOOUGAT_DATA" not in os.environ, reason="NOOUGAT_DATA is not set")
def test_real_kitti_files_agree_with_their_scene_folder():
    data = Path(os.environ["NOOUGAT_DATA"])
    scene = read_scene(data / "world/kitti-train/0000")
    own = read_kitti_scene(read_sequence(data / "boxes/kitti-train/0000"), KittiFiles(), print)
    assert own.cameras["camera"].mount == pytest.approx(scene.cameras["front"].mount, abs=0.005)
    assert np.array_equal(own.truth.scores, scene.truth.scores)
    errors = moved_boxes(own.truth.boxes, scene.poses[own.truth.frames]) - scene.truth.boxes
    errors[:, 6] = np.sin(errors[:, 6] / 2)
    assert np.abs(errors).max() < 0.02
