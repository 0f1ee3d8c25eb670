"""The example planner, the demo that it drives, and the parameter files of docs/car.md and docs/indoor.md."""

import cmath
import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion
from noougat_ros.msg import ObjectArray, PathPoint, WorldObject
from ros_rig import PATIENCE, Rig, executable

from noougat_ros.demo.planner import GO, NO_VIEW, decide
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.footage import VideoFile

ROOT = Path(__file__).parents[2]
TIMES = np.arange(13) / 4


def message(place=None, velocity=0j, speed=10.0, yaw=0.0, **fields):
    """`place` and `velocity` are x + iy in the frame of a robot that is far from the origin, facing `yaw`."""

    def point(at):
        at = 500 - 300j + at * cmath.exp(1j * yaw)
        return Point(x=float(at.real), y=float(at.imag))

    facing = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    objects = []
    if place is not None:
        path = [PathPoint(position=point(place + velocity * time)) for time in TIMES]
        objects = [WorldObject(id=7, position=point(place), path=path, **{"time_to_collision": math.inf} | fields)]
    return ObjectArray(
        status=ObjectArray.OK,
        stamps=[Time(sec=1_800_000_000 + int(time + 0.5), nanosec=round((time + 0.5) % 1 * 1e9)) for time in TIMES],
        robot_path=[Pose(position=point(speed * time), orientation=facing) for time in TIMES],
        objects=objects,
    )


@pytest.mark.parametrize(
    ("place", "velocity", "with_forecasts", "without"),
    [
        (30, 0, False, False),  # standing in the lane
        (35, 0, True, True),
        (20 + 3j, 0, True, True),  # parked
        (-5, 0, True, True),
        (25 - 4j, 1.5j, False, True),  # stepping out
        (20, 10, True, False),  # followed
        (60, -15, False, True),  # oncoming in the lane
        (complex(math.nan, 0), 0, False, False),
    ],
)
def test_the_planner_goes_only_if_the_way_stays_clear_whatever_the_existence(place, velocity, with_forecasts, without):
    for yaw, existence in ((0.0, 1.0), (2.5, 0.01)):
        objects = message(place, velocity, yaw=yaw, existence=existence, coasting=existence < 1)
        assert decide(objects) == (GO if with_forecasts else "stop for [7]")
        assert decide(objects, forecasts=False) == (GO if without else "stop for [7]")


@pytest.mark.parametrize("seconds", [0.0, 0.8, math.nan])
def test_the_planner_stops_for_an_outline_that_it_would_touch(seconds):
    assert decide(message(8 + 4j, time_to_collision=seconds)) == "stop for [7]"


def test_only_a_whole_message_that_is_ok_is_a_clear_road():
    assert decide(message()) == GO
    faults = [("status", status) for status in range(256) if status != ObjectArray.OK]
    for name, value in [*faults, ("format", 2), ("robot_path", []), ("stamps", message().stamps[:8])]:
        setattr(objects := message(), name, value)
        assert decide(objects).startswith("stop: ")
    assert decide(ObjectArray()) == NO_VIEW


def test_the_planners_node_stops_when_the_messages_do():
    script = ROOT / "docs/planner.py"
    with Rig(command=lambda name: [sys.executable, script, "--ros-args", "-r", f"__ns:={name}"]) as rig:
        sender = rig.node.create_publisher(ObjectArray, "objects", 1)
        rig.until(lambda: NO_VIEW in rig.log)
        rig.until(lambda: "]: go" in rig.log, doing=lambda: sender.publish(message()))
        rig.until(lambda: "stop for [7]" in rig.log, doing=lambda: sender.publish(message(5)))
        rig.until(lambda: rig.log.strip().endswith(NO_VIEW))


def test_the_planner_brakes_when_it_should_on_kitti(data):
    """Limits near the figures in docs/results/world.md."""
    braking = runpy.run_path(ROOT / "benchmarks/braking.py")
    scenes = sorted((data / "world/kitti-val").iterdir())
    caught, needless, *_ = braking["percentages"](np.vstack([braking["decisions"](one, 0.1) for one in scenes]))
    assert caught >= 89.5
    assert needless <= 6.5


def test_in_the_demo_only_the_car_with_forecasts_stops_in_time(tmp_path):
    command = [sys.executable, "-m", "noougat_ros.demo", "out", "--seconds", "6"]
    said = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True, timeout=PATIENCE).stdout
    assert re.search(r"Without forecasts, .* hits the pedestrian", said)
    assert float(re.search(r"With forecasts, .* stops (\S+) m short", said)[1]) > 2
    assert sorted(path.suffix for path in (tmp_path / "out").iterdir()) == [".html", ".jpg", ".mcap", ".mp4"]
    assert len(VideoFile(tmp_path / "out/demo.mp4")) > 100
    assert len(list(Bag(tmp_path / "out/demo.mcap").messages(["/objects"]))) > 100


@pytest.mark.parametrize("name", ["street", "autoware", "indoor"])
def test_world_node_starts_with_each_pages_parameter_file_and_reads_its_topics(name):
    path = ROOT / f"config/{name}.yaml"
    flags = ["--ros-args", "--params-file", path, "-r"]
    with Rig(command=lambda namespace: [executable("world_node"), *flags, f"__ns:={namespace}"]) as rig:
        assert "WARN" not in rig.ready().log.partition("Tracking /")[0]
        for topic in re.findall(r"(?:camera_info|depth)_topic: (\S+)", path.read_text()) or ["camera_info"]:
            rig.until(lambda topic=topic: rig.node.count_subscribers(topic))
        assert all(topic in rig.log for topic in re.findall(r"detections_topic: (\S+)", path.read_text()))


def test_nav2_as_documented_takes_the_indoor_files_cloud():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/indoor.md").read_text(), re.DOTALL)
    nav2 = yaml.safe_load("".join(blocks))
    ours = yaml.safe_load((ROOT / "config/indoor.yaml").read_text())["/**"]["ros__parameters"]
    monitor = nav2["collision_monitor"]["ros__parameters"]
    layer = nav2["local_costmap"]["local_costmap"]["ros__parameters"]["people_layer"]
    assert monitor["people"]["min_height"] < ours["cloud_height"] < monitor["people"]["max_height"]
    assert ours["cloud_height"] < min(layer["z_voxels"] * layer["z_resolution"], layer["people"]["max_obstacle_height"])
    assert 2 / ours["forecast_rate"] < min(monitor["source_timeout"], layer["people"]["expected_update_rate"])
