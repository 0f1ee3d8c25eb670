"""The node with the camera's motion, under simulated time that moves only when it has done its work."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import tracked
from flight import CAMERA_INFO, MOUNTS, START, TYPES, boxes_at, detections, flight, motion
from geometry_msgs.msg import Twist
from noougat_ros.msg import ForecastArray, Target
from noougat_ros.srv import Follow
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_rig import Rig, nanoseconds

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.messages.detections import decode_detections
from noougat_ros.nodes.detector_subscription import message_class

ROOT = Path(__file__).parents[2]
CONTROLLER = runpy.run_path(ROOT / "docs/gimbal.py")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def drone(*arguments, **parameters):
    return Rig("-r", "/tf:=tf", "-r", "/tf_static:=tf_static", *arguments, use_sim_time=True, **parameters)


def equip(rig, source):
    """Send the calibration and the mounts, and return a publisher of the source's messages."""
    for topic, data in (("tf_static", MOUNTS), ("camera_info", CAMERA_INFO)):
        publisher = rig.node.create_publisher(message_class(TYPES[topic]), topic, LATCHED)
        rig.matched(publisher).publish(data)
    return rig.matched(rig.node.create_publisher(message_class(TYPES[source]), source, 1000))


def test_the_example_controller_keeps_a_fast_gimbal_on_a_moving_object():
    """A 200 Hz gyro with a bias and noise, a 25 Hz detector that is 0.1 s late, and commands at 50 Hz."""
    rng, sway, pans, rate, misses = np.random.default_rng(0), 0.12, [0.05], 0.0, []
    with drone("--params-file", ROOT / "config/drone.yaml") as rig:
        words = "--ros-args", "-r", f"__ns:={rig.namespace}", "-p", "use_sim_time:=true"
        with Rig(command=lambda _: [sys.executable, ROOT / "docs/gimbal.py", *words]) as controller:
            rig.connect().listen("target", kind=Target)
            rig.listen("gimbal_rates", kind=Twist)
            gyro = equip(rig, "imu")

            def tick(now):
                rig.settle()
                before = len(rig.raw["target"])
                rig.set_clock(now)
                rig.until(lambda: len(rig.raw["target"]) > before)
                controller.settle()
                rig.spin(0.001)
                return rig.last("target")

            rig.set_clock(START - SECOND // 50)
            rig.until(lambda: "Idle" in controller.log or rig.raw["gimbal_rates"], lambda: tick(START - SECOND // 50))
            for step in range(800):
                now = START + step * SECOND // 200
                gyro.publish(motion("imu", now, 0, rate + 0.01 + rng.normal(0, 0.005)))
                if step >= 20 and step % 8 == 4:
                    seen = boxes_at([sway * np.sin(step / 200 - 0.1), 0.5], pans[step - 20])
                    rig.detector.publish(detections(now - SECOND // 10, seen + rng.normal(0, 1, seen.shape)))
                if step % 4 == 0:
                    target, rate = tick(now), rig.last("gimbal_rates").angular.z
                    assert nanoseconds(target.header.stamp) == now
                    assert target.state == (Target.TRACKED if step > 40 else Target.NONE)
                if step == 40:
                    assert not rig.call(Follow, "follow", pixel=[5.0, 5.0]).success
                    assert rig.call(Follow, "follow", pixel=[990.0, 540.0]).id == 2
                misses.append(abs(sway * np.sin(step / 200) - pans[-1]))
                pans.append(pans[-1] + rate / 200)
            print(f"mean miss {1000 * np.mean(misses[300:]):.2f} px")
            assert np.mean(misses[300:]) < 0.64 * sway / CONTROLLER["GAIN"]  # the lag of this gain on a flawless sensor
            assert (target.id, target.stabilized) == (2, True)
            assert "pose" not in rig.log

            silent = tick(now + SECOND)
            assert (silent.state, silent.status) == (Target.COASTING, ForecastArray.STALE)
            assert rig.last("gimbal_rates").angular.z == 0
            assert rig.reported("followed_id", "2".__eq__)["missing_poses"] == "0"
            assert rig.call(Follow, "follow").message == "Let go"
            assert tick(now + 2 * SECOND).state == Target.NONE


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({}, 0.62),
        ({"state": Target.COASTING}, 0.62),
        ({"stabilized": False}, 0.03),
        ({"bearing": 1.0}, 1.5),
        ({"state": Target.LOST}, 0),
        ({"status": ForecastArray.BLIND}, 0),
        ({"bearing_stddev": 1.0}, 0),
        ({"bearing": math.nan}, 0),
    ],
)
def test_the_example_controller_turns_only_on_what_it_can_trust(fields, left):
    good = {"state": Target.TRACKED, "status": ForecastArray.OK, "stabilized": True, "bearing": 0.01}
    assert CONTROLLER["rates"](Target(**good | fields, bearing_rate=0.5)) == pytest.approx((left, 0))


@pytest.mark.parametrize("source", ["tf", "odometry"])
def test_replay_gives_the_tracks_of_the_node(source, tmp_path):
    messages = list(flight(source, 1))
    with BagWriter(tmp_path / "a.mcap", {f"/{topic}": TYPES[topic] for _, topic, _ in messages}) as bag:
        for received, topic, data in messages:
            bag.write(f"/{topic}", received, data)
    with drone(pose_source=source) as rig:
        poses = equip(rig.connect("tracked_detections"), source)
        for _, topic, data in messages[2:]:
            if topic == source:
                poses.publish(data)
            else:
                rig.settle()
                rig.send(data, "tracked_detections")
        answers = [decode_detections(data, with_ids=True) for data in rig.raw["tracked_detections"]]
    live = [
        [frame, int(identity), *box[:2], *(box[2:] - box[:2])]
        for frame, answer in enumerate(answers, 1)
        for identity, box in zip(answer.ids, answer.boxes, strict=True)
    ]
    assert {row[1] for row in live} == {1, 2, 3}
    replayed = tracked(tmp_path / "a.mcap", tmp_path / "a.txt", "--pose-source", source, "--min-existence", 0)
    np.testing.assert_allclose(replayed[:, :6], sorted(live), atol=0.011)
