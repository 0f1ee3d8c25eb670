"""The installed tracktor_node with a real, tiny Faster R-CNN."""

import subprocess
import time

import cv2
import pytest
import shapes
from detector_messages import DETECTORS
from noougat_ros.msg import TrackArray
from rclpy.time import Time
from ros_rig import OUTPUTS, PATIENCE, Rig, centred, executable, frame, nanoseconds
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from noougat_ros.core import SECOND
from noougat_ros.nodes.detector_subscription import message_class

ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def header(stamp):
    return Header(stamp=Time(nanoseconds=stamp).to_msg(), frame_id="optical")


def raw(stamp, image):
    size = {"height": shapes.HEIGHT, "width": shapes.WIDTH, "step": 3 * shapes.WIDTH}
    return Image(header=header(stamp), encoding="bgr8", data=image.tobytes(), **size)


def jpeg(stamp, image):
    return CompressedImage(header=header(stamp), format="jpeg", data=cv2.imencode(".jpg", image)[1].tobytes())


def started(*parameters):
    """The node takes the name that the rig talks to."""
    flags = [word for value in (f"detector:={shapes.weights()}", *parameters) for word in ("-p", value)]
    command = executable("tracktor_node"), "--ros-args", "-r", "__node:=tracker_node", *flags
    return Rig(command=lambda namespace: [*command, "-r", f"__ns:={namespace}"], env=ONE_THREAD)


def film(rig, kind, topic):
    rig.camera = rig.matched(rig.node.create_publisher(kind, topic, 100))
    return rig


def answer(rig, stamp):
    rig.until(lambda: (last := rig.last("tracked_detections")) and nanoseconds(last.header.stamp) == stamp)
    return rig.last("tracked_detections")


@pytest.fixture(scope="module")
def rig():
    with started() as rig:
        rig.ready().listen(*OUTPUTS)
        yield film(rig, Image, "image")


def test_images_alone_give_every_output_and_then_silence_is_stale(rig):
    start = time.time_ns()
    for k, image in enumerate(shapes.walk(6)):
        rig.camera.publish(raw(stamp := start + k * SECOND // 20, image))
        tracked = answer(rig, stamp)
    assert tracked.header.frame_id == "optical"
    assert [(one.id, one.results[0].hypothesis.class_id) for one in tracked.detections] == [
        ("1", "disc"),
        ("2", "square"),
    ]
    assert centred(tracked.detections[0]) == pytest.approx((80, 50, 40, 40), abs=6)
    assert len(rig.last("predicted_detections").detections) == len(rig.last("forecasts").forecasts) == 2
    rig.until(lambda: rig.last("tracks").status == TrackArray.STALE)


def test_a_burst_ends_with_its_newest_frame_and_all_images_are_accounted_for(rig):
    rig.clear()
    start, image = time.time_ns(), shapes.walk(1)[0]
    rig.camera.publish(raw(start, image[:10]))
    rig.reported("refused_messages", lambda count: count == "1")
    for message in [raw(start + k * SECOND // 1000, image) for k in range(1, 101)]:
        rig.camera.publish(message)
    answer(rig, start + SECOND // 10)
    rig.raw["/diagnostics"].clear()
    report = rig.reported("skipped_images", bool)
    fates = "tracked_frames", "skipped_images", "refused_messages"
    assert sum(int(report[fate]) for fate in fates) == int(report["received_messages"])


def test_classes_change_while_running(rig):
    assert "no class 'disk'" in rig.set("classes", ["disk"]).reason
    assert rig.set("classes", ["square"]).successful
    rig.camera.publish(raw(stamp := time.time_ns() + SECOND // 10, shapes.walk(1)[0]))
    assert [one.results[0].hypothesis.class_id for one in answer(rig, stamp).detections] == ["square"]


def test_outside_detections_are_paired_with_their_image_whichever_comes_first():
    with started("proposals:=outside", "image_transport:=compressed") as rig:
        film(rig.connect("tracked_detections"), CompressedImage, "image/compressed")
        images = shapes.walk(4)
        stamps = [time.time_ns() + k * SECOND // 5 for k in range(4)]
        for k in range(3):
            rig.camera.publish(jpeg(stamps[k], images[k]))
        rig.detector.publish(frame(stamps[1], [[60, 46, 40, 40]]))
        assert [centred(one)[:2] for one in answer(rig, stamps[1]).detections] == [pytest.approx((56, 50), abs=4)]
        rig.detector.publish(frame(stamps[3], []))
        rig.settle()
        rig.camera.publish(jpeg(stamps[3], images[3]))
        assert [(one.id, *centred(one)[:2]) for one in answer(rig, stamps[3]).detections] == [
            ("1", pytest.approx(68, abs=4), pytest.approx(50, abs=4))
        ]

        def propose(detector, stamp):
            rig.node.destroy_publisher(rig.detector)
            rig.connect(kind=message_class(detector.kind))
            rig.camera.publish(jpeg(stamp, images[3]))
            rig.detector.publish(detector.message(stamp, [(68, 50, 40, 40)]))

        propose(DETECTORS["yolo_ros_3d"], stamp := stamps[3] + 10 * SECOND)
        assert [centred(one)[:2] for one in answer(rig, stamp).detections] == [pytest.approx((68, 50), abs=4)]
        propose(DETECTORS["autoware_lidar"], stamp + SECOND)
        rig.until(lambda: "its boxes are in metres" in rig.log)


def test_weights_that_were_not_fetched_stop_the_node_with_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    result = subprocess.run([executable("tracktor_node")], capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1
    assert "Run: noougat fetch fasterrcnn" in result.stderr


def test_the_launch_file_takes_the_detector_and_the_camera():
    pytest.importorskip("launch_ros")
    command = "ros2", "launch", "noougat_ros", "tracktor.launch.py", f"detector:={shapes.weights()}", "image:=front"
    with Rig(command=lambda namespace: [*command, f"namespace:={namespace}"], env=ONE_THREAD) as rig:
        rig.ready().listen("tracked_detections")
        film(rig, Image, "front").camera.publish(raw(stamp := time.time_ns(), shapes.walk(1)[0]))
        assert len(answer(rig, stamp).detections) == 2
        assert rig.stop() == 0
        assert "process has finished cleanly" in rig.log
