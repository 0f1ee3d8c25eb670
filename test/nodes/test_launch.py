"""The launch files under the real `ros2 launch`, where it is installed."""

import time

import pytest
from ament_index_python import get_package_share_directory
from ros_rig import PATIENCE, Rig, centred, frame, walking_bag

from noougat_ros.formats.bags import Bag

pytest.importorskip("launch_ros")


def launching(file, *arguments):
    def command(namespace):
        return ["ros2", "launch", "noougat_ros", file, *(word.format(namespace) for word in arguments)]

    return Rig(command=command)


def test_the_tracker_starts_with_its_arguments_and_stops_cleanly(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "/**:\n  ros__parameters:\n    box_space: normalized\n    image_size: [200, 100]"
    )
    arguments = "namespace:={}", "detections:=yolo", f"params_file:={tmp_path}/mine.yaml"
    with launching("tracker.launch.py", *arguments) as rig:
        rig.connect("tracked_detections", topic="yolo")
        tracked = rig.send(frame(time.time_ns(), [[0.5, 0.5, 0.1, 0.4]]), "tracked_detections")
        assert centred(tracked.detections[0]) == pytest.approx((100, 50, 20, 40), abs=1)
        assert rig.stop() == 0
        assert "process has finished cleanly" in rig.log


def test_each_camera_gets_a_tracker():
    car = f"params_file:={get_package_share_directory('noougat_ros')}/config/car.yaml"
    with launching("cameras.launch.py", "namespaces:={0}/front,{0}/rear", car) as rig:
        rig.until(lambda: all(f"Tracking {rig.namespace}/{name}/" in rig.log for name in ("front", "rear")))


def test_replay_records_and_ends_by_itself(tmp_path):
    walking_bag(tmp_path / "in.mcap", 30)
    with launching("replay.launch.py", "namespace:={}", f"bag:={tmp_path}/in.mcap", f"output:={tmp_path}/out") as rig:
        assert rig.process.wait(PATIENCE) == 0
        assert rig.log.count("process has finished cleanly") == 2
    assert Bag(tmp_path / "out").topics["/tracked_detections"].messages == 30


def test_arguments_turn_on_the_images_over_the_parameter_file():
    arguments = "namespace:={}", "use_images:=true", "image:=rgb", "image_transport:=compressed"
    with launching("tracker.launch.py", *arguments) as rig:
        rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/rgb/compressed"))
