"""Publishers of every kind, and none."""

import time

import pytest
from noougat_ros.msg import TrackArray
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from ros_rig import Rig, centred, frame
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

BOX = [[320, 320, 50, 50]]


def reliabilities(rig, topic, kind="subscriptions"):
    infos = getattr(rig.node, f"get_{kind}_info_by_topic")(f"{rig.namespace}/{topic}")
    return [info.qos_profile.reliability for info in infos]


def test_reliable_and_best_effort_publishers_connect_and_nothing_comes_twice():
    with Rig() as rig:
        rig.ready().listen("tracked_detections")
        rig.spin(0.1)
        rig.settle()
        rig.detector = rig.node.create_publisher(Detection2DArray, "detections", 10)
        rig.until(rig.detector.get_subscription_count)
        rig.spin(0.05)
        rig.settle()
        rig.play(30, lambda _: BOX)
        report = rig.reported("tracked_frames", lambda count: count == "30")
        rig.until(lambda: reliabilities(rig, "detections") == [ReliabilityPolicy.RELIABLE])
        assert (report["received_messages"], len(rig.raw["tracked_detections"])) == ("30", 30)

        rig.node.destroy_publisher(rig.detector)
        rig.connect(qos=qos_profile_sensor_data)
        assert rig.send(frame(time.time_ns(), BOX), "tracked_detections").detections
        assert reliabilities(rig, "predicted_detections", "publishers") == [ReliabilityPolicy.RELIABLE]


def test_a_misspelt_topic_or_parameter_is_explained():
    with Rig("-r", "detections:=yolo/detection", stale_timout=1.0) as rig:
        rig.node.create_publisher(Detection2DArray, "yolo/detections", 10)
        rig.ready().listen("tracks", "predicted_detections")
        rig.until(lambda: f"No detections on {rig.namespace}/yolo/detection for" in rig.log)
        assert f"{rig.namespace}/yolo/detections has the right type" in rig.log
        assert "Did you mean 'stale_timeout'?" in rig.log
        assert {message.status for message in rig.messages("tracks")} == {TrackArray.WAITING}
        assert not rig.raw["predicted_detections"]
        assert not rig.node.count_subscribers(f"{rig.namespace}/image")


def test_qos_can_be_overridden():
    names = ("/a/detections.subscription", "/a/tracks.publisher")
    overrides = {f"qos_overrides.{name}.reliability": "best_effort" for name in names}
    with Rig("-r", "detections:=/a/detections", "-r", "tracks:=/a/tracks", **overrides) as rig:
        detector = rig.ready().node.create_publisher(Detection2DArray, "/a/detections", 10)
        rig.until(detector.get_subscription_count)
        rig.spin(0.7)  # in which it would have followed the publisher
        rig.settle()
        infos = rig.node.get_subscriptions_info_by_topic("/a/detections")
        infos += rig.node.get_publishers_info_by_topic("/a/tracks")
        assert [info.qos_profile.reliability for info in infos] == [ReliabilityPolicy.BEST_EFFORT] * 2


@pytest.mark.parametrize(("space", "height"), [("letterbox", 100), ("stretch", 56.25)])
def test_camera_info_supplies_the_size_and_the_frame(space, height):
    with Rig(box_space=space, network_size=[640, 640]) as rig:
        rig.connect("tracked_detections")
        rig.detector.publish(frame(time.time_ns(), BOX))
        rig.until(lambda: "Set image_size, or publish camera_info" in rig.log)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        info = CameraInfo(header=Header(frame_id="optical"), width=1280, height=720)
        rig.node.create_publisher(CameraInfo, "camera_info", latched).publish(info)
        tracked = rig.until(
            lambda: rig.last("tracked_detections"), doing=lambda: rig.detector.publish(frame(time.time_ns(), BOX))
        )
        assert tracked.header.frame_id == tracked.detections[0].header.frame_id == "optical"
        assert centred(tracked.detections[0]) == pytest.approx((640, 360, 100, height), abs=1)
