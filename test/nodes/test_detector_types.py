"""Each detector's own type over DDS, found by the node itself."""

import sys
import time
from contextlib import contextmanager

import bags
import numpy as np
import pytest
import rclpy
from detector_messages import DETECTORS, YOLO, recorded
from noougat_ros.msg import TrackArray
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from ros_rig import PATIENCE, Rig, centred, executable, nanoseconds
from std_msgs.msg import String

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.detections import decode_detections
from noougat_ros.nodes.detector_subscription import message_class

WITHOUT_YOLO_MSGS = (
    "import runpy, sys; sys.modules['yolo_msgs'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


@pytest.fixture(scope="module")
def rig():
    with Rig(use_sim_time=True) as rig:
        rig.ready().listen("tracked_detections", "tracks")
        rig.now = bags.EPOCH
        yield rig


def stop_publishing(rig):
    for publisher in list(rig.node.publishers):
        if publisher.topic_name == f"{rig.namespace}/detections":
            rig.node.destroy_publisher(publisher)


@contextmanager
def another_participant(namespace):
    """One participant cannot give a topic two types."""
    rclpy.init(args=[], context=(context := rclpy.Context()), signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("other", namespace=namespace, context=context)
    try:
        yield node
    finally:
        node.destroy_node()
        context.shutdown()


def explained(rig, words):
    """The cause reaches the log, the diagnostics and the planner."""
    rig.until(lambda: words in rig.log)
    rig.reported("message", lambda text: words in text)
    assert rig.until(lambda: words in (last := rig.last("tracks")).cause and last).status != TrackArray.OK


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_a_detector_that_appears_later_is_tracked(rig, detector):
    stop_publishing(rig)
    rig.connect(kind=(kind := message_class(detector.kind)))
    rig.now += 10 * SECOND
    answers = []
    for index in range(5):
        rig.set_clock((stamp := rig.now + index * SECOND // 25) + SECOND // 20)
        rig.detector.publish(deserialize_message(detector.message(stamp, detector.boxes(index)), kind))
        rig.until(lambda s=stamp: (last := rig.last("tracked_detections")) and nanoseconds(last.header.stamp) == s)
        answers.append(rig.last("tracked_detections").detections)
    assert len({tuple(one.id for one in answer) for answer in answers}) == 1
    assert np.array([centred(one) for one in answers[-1]]) == pytest.approx(
        np.array(detector.boxes(4)), abs=detector.tolerance
    )
    assert {one.results[0].hypothesis.class_id for one in answers[-1]} == {detector.label}


def test_a_missing_package_an_unknown_type_and_two_types_are_named_and_then_tracking_begins():
    def command(namespace):
        return [sys.executable, "-c", WITHOUT_YOLO_MSGS, executable(), "--ros-args", "-r", f"__ns:={namespace}"]

    with Rig(command=command) as rig:
        rig.ready().listen("tracks", "tracked_detections")
        rig.until(lambda: rig.last("tracks"))
        rig.node.create_publisher(message_class(YOLO), "detections", 10)
        explained(rig, "needs the package yolo_msgs")
        stop_publishing(rig)
        rig.node.create_publisher(String, "detections", 10)
        explained(rig, "its type is std_msgs/msg/String, and the known ones are")
        stop_publishing(rig)
        detector = DETECTORS["tensorrt_yolox"]
        rig.connect(kind=message_class(detector.kind))
        with another_participant(rig.namespace) as other:
            other.create_publisher(message_class(bags.DETECTIONS), "detections", 10)
            explained(rig, f"published as both {detector.kind} and {bags.DETECTIONS}")
        rig.matched(rig.detector)
        assert len(rig.send(detector.message(time.time_ns(), detector.boxes(0)), "tracked_detections").detections) == 2


def test_replay_node_plays_the_detectors_own_type(tmp_path):
    detector, output = DETECTORS["autoware_lidar"], tmp_path / "out.mcap"
    bag = bags.write_folder(tmp_path / "bag", recorded(detector, 10), "db3")
    flags = "--ros-args", "-p", f"bag:={bag}", "-p", f"output:={output}", "-r"
    with (
        Rig(use_sim_time=True) as tracker,
        Rig(command=lambda _: [executable("replay_node"), *flags, f"__ns:={tracker.namespace}"]) as player,
    ):
        assert player.process.wait(PATIENCE) == 0, player.log
    assert Bag(output).topics["/detections"].type == detector.kind
    frames = [decode_detections(one.data, with_ids=True) for one in Bag(output).messages(["/tracked_detections"])]
    assert [frame.ids for frame in frames if frame.ids] == [["1", "2"]] * 10
