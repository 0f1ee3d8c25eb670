"""The launch files under the real `ros2 launch`, where it is installed."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from ros_rig import PATIENCE, Rig, centred, frame, walking_bag

from noougat_ros.formats.bags import Bag

pytest.importorskip("launch_ros")


def launching(file, *arguments):
    def command(namespace):
        return ["ros2", "launch", "noougat_ros", file, *(word.format(namespace) for word in arguments)]

    return Rig(command=command)


def parameter(rig, name):
    return rig.ready().call(GetParameters, "get_parameters", names=[name]).values[0]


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
    with launching("cameras.launch.py", "namespaces:={0}/front,{0}/rear", "params_file:=car.yaml") as rig:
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


def test_a_shipped_example_is_found_from_any_folder_and_arguments_override_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    detector = "box_space:=crop", "network_size:=[300,300]", "class_names:=[voc]", "classes:=[person,car]"
    with launching("tracker.launch.py", "namespace:={}", "params_file:=car.yaml", *detector) as rig:
        assert parameter(rig, "forecast_rate").double_value == 20
        assert parameter(rig, "box_space").string_value == "crop"
        assert list(parameter(rig, "network_size").integer_array_value) == [300, 300]
        assert parameter(rig, "class_names").string_array_value == ["voc"]
        assert parameter(rig, "classes").string_array_value == ["person", "car"]


def test_the_users_own_file_comes_before_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("car.yaml").write_text("/**:\n  ros__parameters:\n    forecast_rate: 7.0\n    catch_up: off")
    with launching("tracker.launch.py", "namespace:={}", "params_file:=car.yaml") as rig:
        assert parameter(rig, "forecast_rate").double_value == 7


@pytest.mark.parametrize(
    ("file", "arguments", "cause"),
    [
        ("tracker", ["params_file:=boat.yaml"], "boat.yaml does not exist. Give a path, or one of the package's own"),
        ("tracker", ["box_space:=round"], "box_space must be one of"),
        ("cameras", ["namespaces:={0}/front,{0}/rear", "box_space:=round"], "box_space must be one of"),
        ("tracktor", ["image_transport:=post"], "image_transport must be one of"),
        ("propagation", ["image_transport:=post"], "image_transport must be one of"),
        ("replay", ["bag:=absent.mcap", "output:=out.mcap"], "absent.mcap"),
    ],
)
def test_a_launch_whose_node_cannot_start_fails(file, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with launching(f"{file}.launch.py", "namespace:={}", *arguments) as rig:
        assert rig.process.wait(PATIENCE) == 1
        assert cause in rig.log


def test_launch_files_need_nothing_from_pip():
    """`ros2` runs the system's Python, whatever environment is active."""
    program = """
import pathlib, runpy, sys
sys.modules.update(dict.fromkeys("numba onnxruntime cv2 rosbags mcap lz4 zstandard tqdm torch".split()))
for path in pathlib.Path("launch").glob("*.py"):
    runpy.run_path(str(path))["generate_launch_description"]()
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)


def test_the_drones_example_reads_the_imu_that_it_is_given():
    with launching("tracker.launch.py", "namespace:={}", "params_file:=drone.yaml", "imu:=gimbal/imu") as rig:
        rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/gimbal/imu"))
        rig.until(lambda: rig.node.count_publishers(f"{rig.namespace}/target"))
