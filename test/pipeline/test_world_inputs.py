"""Every kind of sensor, placed by TF at the capture time; and a status with the cause whenever one cannot be."""

import math
from pathlib import Path

import detector_messages as messages
import numpy as np
import pytest
import yaml
from world_bench import (
    CAR,
    MS,
    WorldBench,
    camera,
    camera_message,
    depth_message,
    lidar_message,
    placed,
    seen_by,
    standing,
)

from noougat_ros.core.camera import FORWARD
from noougat_ros.formats.bags.robot_messages import encode_transforms
from noougat_ros.formats.depth_images import decode_depth
from noougat_ros.formats.detectors.reader import decoder_for
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES
from noougat_ros.formats.parameter_file import read_parameters, setting_value
from noougat_ros.pipeline.world_settings import WorldPipelineSettings

AHEAD = [standing(10, 1)]


def cause(bench):
    message = bench.last()
    assert message.status != Status.OK
    assert any(sensor.status != Status.OK and sensor.cause in message.cause for sensor in message.sensors)
    return message.cause


def test_one_camera_needs_no_settings_and_its_objects_stay_put_while_the_robot_drives():
    bench = WorldBench().drive(15, [standing(20, 1)], pose=lambda seconds: placed(4 * seconds))
    assert (bench.result.status, bench.warnings) == (Status.OK, [])
    assert bench.result.objects.positions[0, :2] == pytest.approx((20, 1), abs=1)
    assert np.abs(bench.result.objects.velocities).max() < 0.5


def test_a_camera_that_is_fixed_in_the_world_needs_only_static_transforms():
    bench = WorldBench(world_frame="base_link").drive(8, AHEAD, pose=None)
    assert bench.result.status is Status.OK
    assert bench.result.objects.positions[0, :2] == pytest.approx((10, 1), abs=0.8)


def test_a_message_waits_for_its_transform_and_gets_the_pose_of_its_capture_time():
    bench = WorldBench(sensors=["lidar"])
    for _ in range(8):
        bench.wait(50 * MS)
        stamp, tracked = bench.stamp, bench.pipeline.tracker.counts.frames
        bench.move(placed(10 * (bench.seconds - 0.02)), stamp - 20 * MS)
        bench.detect([standing(30 - 10 * bench.seconds, 0)], "lidar")
        bench.wait(50 * MS)
        assert bench.pipeline.tracker.counts.frames == tracked
        bench.move(placed(10 * bench.seconds))
        assert bench.result.stamp == stamp
    assert bench.result.objects.positions[0, :2] == pytest.approx((30, 0), abs=0.02)


def test_a_missing_transform_is_named():
    bench = WorldBench(world_frame="map").drive(10, AHEAD)
    assert "TF has no frame 'map'" in cause(bench)
    assert not bench.last().robot_path
    bench = WorldBench()
    bench.calibrate(frame_id="nowhere")
    assert "TF has no frame 'nowhere'" in cause(bench.drive(10, AHEAD))


def test_a_late_transform_is_named_until_it_is_on_time_again():
    bench = WorldBench().drive(5, AHEAD)
    for _ in range(4):
        bench.drive(1, AHEAD, pose=None).move(stamp=bench.stamp - 400 * MS)
    assert bench.last().status == Status.BLIND
    assert "transforms from 'base_link' to 'odom' end" in cause(bench)
    assert bench.drive(1, AHEAD).last().status == Status.OK


@pytest.mark.parametrize("ahead", [3000 * MS, 3_600_000 * MS])
def test_one_transform_from_the_future_does_not_freeze_the_robot(ahead):
    def driving(seconds):
        return placed(5 * seconds)

    bench = WorldBench(sensors=["lidar"]).drive(5, [standing(30, 0)], pose=driving)
    bench.move(driving(bench.seconds), bench.stamp + ahead)
    for _ in range(15):
        result = bench.drive(1, [standing(30, 0)], pose=driving).result
        assert result.objects.positions[:, 0] == pytest.approx([30], abs=0.1)
    assert (result.status, result.stamp) == (Status.OK, bench.stamp)


def test_an_uncalibrated_camera_is_named():
    bench = WorldBench(calibrated=False)
    assert "No calibration has come on camera_info" in cause(bench.drive(10, AHEAD))
    bench.calibrate()
    assert bench.drive(3, AHEAD).last().status == Status.OK
    bench.calibrate(matrix=None)
    assert "not calibrated" in cause(bench.drive(4, AHEAD))


@pytest.mark.parametrize(("frame_id", "words"), [("body", "not the camera's optical frame"), ("far", "another camera")])
def test_the_calibration_of_a_wrong_frame_is_named(frame_id, words):
    bench = WorldBench()
    bench.fix(body=placed(z=1.5), far=placed(y=1, z=1.5) @ FORWARD)
    bench.calibrate(frame_id=frame_id)
    assert words in cause(bench.drive(10, AHEAD))


def with_depth(bench, frames, image, frame_id="camera", offset=0, **options):
    """A child's box, which alone would put a grown person at 10 m. Each image comes just after its detections."""
    for _ in range(frames):
        bench.drive(1, AHEAD)
        bench.wait(10 * MS)
        bench.pipeline.depth("camera", depth_message(bench.stamp - 10 * MS + offset, frame_id, image, **options))
    return bench


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (np.full((120, 160), 8.0, "<f4"), {}),
        (np.full((480, 640), 8000, ">u2"), {"encoding": "16UC1", "padding": 6, "frame_id": "aligned"}),
    ],
)
def test_a_depth_image_sets_the_range(image, options):
    bench = WorldBench()
    bench.fix(aligned=bench.cameras["camera"].mount)
    with_depth(bench, 12, image, **options)
    assert bench.result.status is Status.OK
    assert bench.result.objects.positions[0, 0] == pytest.approx(8.3, abs=0.4)


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((120, 160), {"frame_id": "beside"}, "in the frame 'beside', and the camera's is 'camera'"),
        ((120, 160), {"frame_id": "unheard_of"}, "in the frame 'unheard_of'"),
        ((90, 160), {}, "160x90"),
        ((120, 160), {"encoding": "bgra8"}, "'bgra8'"),
        ((120, 160), {"offset": -500 * MS}, "No depth image has the detections' stamp"),
    ],
)
def test_a_depth_image_that_cannot_be_used_is_named_and_the_boxes_are_still_tracked(shape, options, words):
    bench = WorldBench()
    bench.fix(beside=placed(y=0.015) @ bench.cameras["camera"].mount)
    with_depth(bench, 8, np.full(shape, 3.0, "<f4"), **options)
    assert words in cause(bench)
    assert bench.result.objects.positions[0, 0] == pytest.approx(10, abs=0.8)


def test_depth_that_stops_or_never_starts_is_named():
    bench = with_depth(WorldBench(), 5, np.full((120, 160), 9.7, "<f4"))
    assert bench.drive(2, AHEAD).last().status == Status.OK
    assert "No depth images come on depth" in cause(bench.drive(8, AHEAD))
    assert "No depth images come on /aligned" in cause(WorldBench(depth_topic="/aligned").drive(2, AHEAD))


def test_a_damaged_depth_image_is_refused_or_read_within_its_bytes():
    whole, rng = depth_message(1, "camera", np.ones((6, 8), "<f4")), np.random.default_rng(0)
    refused = 0
    for _ in range(500):
        data = bytearray(whole[: rng.integers(len(whole) - 8, len(whole) + 60)])
        data[rng.integers(60)] = rng.integers(256)
        try:
            assert decode_depth(bytes(data)).depths.nbytes < len(data)
        except MessageError:
            refused += 1
    assert 100 < refused < 500


def measuring(kind, bench):
    """A detector's message for the box of a person at 10 m, whom it has measured at 8 m."""
    (x1, y1, x2, y2), stamp = seen_by(bench.cameras["camera"], [standing(10, 0)])[0][0], bench.stamp
    box = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
    if kind == messages.YOLO:
        solid = {"center": messages.pose(8, 0, 0.8), "size": messages.xyz(0.3, 0.5, 1.4), "frame_id": "base_link"}
        return messages.message(kind, stamp, detections=[messages.yolo(*box, bbox3d=solid)])
    return messages.message(kind, stamp, detections=[messages.depthai(*np.divide(box, 2), position=(0, -0.6, 8))])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (messages.YOLO, {}),
        (messages.DETECTIONS_3D, {"box_space": "stretch", "network_size": [320, 240], "class_names": ["voc"]}),
    ],
)
def test_yolo_ros_boxes_and_depthai_positions_set_the_range(kind, settings):
    bench, decode = WorldBench(**settings), decoder_for(kind)
    bench.drive(1, names=()).pipeline.receive("camera", messages.message(kind, bench.stamp, detections=[]), 0, decode)
    for _ in range(12):
        bench.drive(1, names=()).pipeline.receive("camera", measuring(kind, bench), 0, decode)
    assert (bench.result.status, list(bench.result.objects.classes)) == (Status.OK, ["person"])
    assert bench.result.objects.positions[0, 0] == pytest.approx(8.3, abs=0.4)


def test_autowares_boxes_are_turned_from_their_own_frame_into_the_world():
    bench, decode = WorldBench(sensors=["lidar"]), decoder_for(messages.OBJECTS)
    bench.fix(camera=placed(1, 0, 0, math.pi / 2))  # the frame_id of these messages
    for _ in range(6):
        data = messages.message(
            messages.OBJECTS, bench.drive(1, names=()).stamp, objects=[messages.lidar(10, 0, 4.5, 2, 0.3)]
        )
        bench.pipeline.receive("lidar", data, 0, decode)
    (car,) = bench.result.objects
    assert (car.label, *car.position) == ("car", *(pytest.approx(value, abs=0.05) for value in (1, 10, 0.75)))
    assert math.sin(car.heading - 0.3 - math.pi / 2) == pytest.approx(0, abs=0.02)


def test_a_box_along_the_axes_of_an_optical_frame_is_stood_upright():
    bench, decode = WorldBench(sensors=["lidar"]), decoder_for(messages.DETECTIONS_3D)
    bench.fix(optical=placed(z=1.5) @ FORWARD)
    for _ in range(10):
        data = lidar_message(bench.drive(1, names=()).stamp, "optical", [-2, 0.74, 15, 4.2, 1.52, 1.75, 0], "car")
        bench.pipeline.receive("lidar", data, 0, decode)
    (car,) = bench.result.objects
    assert [*car.position, *car.size, math.cos(car.heading)] == pytest.approx([15, 2, 0.76, *CAR, 0], abs=0.1)


def test_sensors_share_one_list_and_each_has_its_own_settings():
    bench = WorldBench(sensors=["front", "rear", "lidar"], **{"rear.classes": ["not person"]})
    bench.drive(10, [*AHEAD, standing(-8, 0)], names=["front", "rear"])
    assert [one.status for one in bench.result.sensors] == [Status.OK, Status.OK, Status.WAITING]
    assert len(bench.result.objects) == 1
    first = bench.result.objects.ids[0]
    objects = bench.drive(10, [*AHEAD, standing(-8, 0)]).result.objects
    assert (bench.result.status, len(objects), objects.ids[0]) == (Status.OK, 2, first)


def test_a_slow_sensor_is_used_and_one_with_a_wrong_clock_spoils_only_its_own_status():
    bench = WorldBench(sensors=["front", "rear"]).drive(5, AHEAD)
    for late in [0] + [30_000 * MS] * 8:
        bench.drive(1, AHEAD, names=["front"])
        bench.pipeline.receive("rear", camera_message(bench.stamp - late, "rear", bench.cameras["rear"], []))
    assert [one.status is Status.OK for one in bench.result.sensors] == [True, False]
    assert (len(bench.result.objects), bench.result.stamp) == (1, bench.stamp)
    for _ in range(10):
        bench.drive(1, AHEAD, names=["front"])
        bench.pipeline.receive(
            "rear", camera_message(bench.stamp - 300 * MS, "rear", bench.cameras["rear"], standing(-8, 0))
        )
    assert (bench.result.status, len(bench.result.objects), bench.result.stamp) == (Status.OK, 2, bench.stamp)


def test_a_bag_that_starts_again_is_tracked_afresh():
    bench = WorldBench().drive(120, AHEAD)
    bench.now -= 12_000 * MS
    bench.pipeline.tick()
    assert bench.drive(8, AHEAD).last().status == Status.OK
    assert len(bench.result.objects) == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sensors": ["front"], "frnt.rectified": True}, "Did you mean 'front'"),
        ({"sensors": ["a", "a"]}, "different names"),
        ({"sensors": ["a", "b"], "detections_topic": "/yolo"}, "a and b both read /yolo"),
        ({"sensors": ["a"], "a.box_space": "crop"}, "sensor a: box_space crop needs network_size"),
        ({"footprint": "[[0, 0], [1, 1], [2, 2]]"}, "around an area"),
        ({"footprint": "[[0, 0], [1, NaN], [2, 0]]"}, "around an area"),
        ({"footprint": "0.3"}, "corners"),
        ({"path_step": 0.01}, "times path_step"),
        ({"cloud_range": 100}, "times cloud_spacing"),
        ({"footprint": "[[11, 1], [0, 1], [0, -1]]"}, "cloud_range must reach past the footprint"),
        ({"world_frame": "/"}, "must name a frame"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        WorldPipelineSettings.of(settings)


def test_the_shipped_files_and_the_manuals_example_are_settings_that_work(tmp_path):
    root, known = Path(__file__).parents[2], WorldPipelineSettings.specs()
    (tmp_path / "manual.yaml").write_text((root / "docs/world_node.md").read_text().split("```yaml")[1].split("```")[0])
    settings = WorldPipelineSettings.of(read_parameters(tmp_path / "manual.yaml", known))
    assert [settings.topics(name).detections for name in ("front", "rear")] == [
        "/front/yolo/detections",
        "rear/detections",
    ]
    assert [settings.sensor(name).timing.stale_timeout for name in ("front", "lidar")] == [0.7, 0.3]
    assert settings.sensor("rear").detections.class_names == ("coco",)
    shipped = read_parameters(root / "config/world.yaml", known)
    assert (
        WorldPipelineSettings.of({name: setting_value(known[name], shipped[name]) for name in known})
        == WorldPipelineSettings()
    )
    displays = yaml.safe_load((root / "config/world.rviz").read_text())["Visualization Manager"]["Displays"]
    shown = {one["Topic"]["Value"]: one["Class"].split("/")[1] for one in displays if "Topic" in one}
    assert shown == {topic: WORLD_TOPIC_TYPES[topic].split("/")[2] for topic in ("markers", "obstacle_cloud")}


def test_a_camera_that_turns_on_the_robot_is_placed_as_it_was_at_each_capture():
    bench = WorldBench()
    for step in range(15):
        bench.drive(1, names=()).cameras["camera"] = view = camera(0.02 * step)
        bench.pipeline.transforms(encode_transforms(bench.stamp, "base_link", {"camera": view.mount}))
        bench.pipeline.transforms(
            encode_transforms(bench.now, "base_link", {"camera": camera(0.02 * step + 0.01).mount})
        )
        bench.detect(AHEAD)
    ((x, y, _),) = bench.result.objects.positions
    assert (y / x, bench.result.sensors[0].view_direction) == pytest.approx((0.1, 0.28), abs=0.005)
