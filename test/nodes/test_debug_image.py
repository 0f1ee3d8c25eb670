"""Images of every kind, good and bad, through the real node."""

import re
import time

import cv2
import numpy as np
import psutil
import pytest
from pictures import COLOURS, ENCODINGS, encoded, picture
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_rig import Rig, frame, nanoseconds
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from noougat_ros.formats.drawing import colour_of
from noougat_ros.formats.images import decode_image

BOX = [[160, 170, 60, 60]]


def header(stamp):
    return Header(stamp=Time(nanoseconds=stamp).to_msg())


def image(stamp, encoding="bgr8", **options):
    return Image(header=header(stamp), **encoded(encoding, **options))


def drawn_on(rig, make, output="debug_image"):
    """Send images with their detections until one comes back drawn on."""
    stamps = set()

    def send():
        stamps.add(stamp := time.time_ns())
        rig.camera.publish(make(stamp))
        rig.detector.publish(frame(stamp, BOX))

    rig.until(lambda: nanoseconds(rig.last(output).header.stamp) in stamps, doing=send)
    return decode_image(rig.last(output))


@pytest.fixture(scope="module")
def rig():
    with Rig(stale_timeout=30.0) as rig:
        yield start_drawing(rig, Image, "image", 10)


def start_drawing(rig, kind, topic, qos, output="debug_image"):
    rig.connect("tracked_detections")
    rig.camera = rig.node.create_publisher(kind, topic, qos)
    rig.spin(0.3)
    assert not rig.camera.get_subscription_count()
    rig.listen(output, kind=kind)
    rig.until(lambda: rig.raw[output], doing=lambda: rig.detector.publish(frame(time.time_ns(), BOX)))
    rig.matched(rig.camera)
    return rig


def assert_colours(drawn, grey=False):
    expected = cv2.cvtColor(picture(), cv2.COLOR_BGR2GRAY)[..., None].repeat(3, 2) if grey else picture()
    columns = np.linspace(40, 280, len(COLOURS)).astype(int)
    np.testing.assert_allclose(drawn[60, columns], expected[60, columns], atol=8)


def test_without_images_boxes_are_drawn_on_a_blank_and_the_topic_is_named(rig):
    track_id = int(rig.last("tracked_detections").detections[0].id)
    assert (decode_image(rig.last("debug_image")) == colour_of(track_id)).all(axis=2).sum() > 4 * 60
    rig.until(lambda: f"No images on {rig.namespace}/image. probe advertises it but sends nothing" in rig.log)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_padded_rows_of_any_encoding_keep_their_colours(rig, encoding):
    assert_colours(drawn_on(rig, lambda stamp: image(stamp, encoding, padding=12)), grey="mono" in encoding)


def test_the_resolution_may_change(rig):
    assert drawn_on(rig, image).shape == (240, 320, 3)
    assert drawn_on(rig, lambda stamp: image(stamp, size=(480, 360))).shape == (360, 480, 3)


def truncated(stamp):
    message = image(stamp)
    message.data = message.data[:1000]
    return message


@pytest.mark.parametrize(
    ("make", "every", "said"),
    [
        (truncated, 1, r"does not fit its 1000 bytes"),
        (
            lambda stamp: image(stamp + 80_000_000),
            1,
            r"the nearest is [+-]\d+ ms off. \d+ images came for \d+",
        ),
        (image, 5, r"the nearest is [+-]\d+ ms off"),
        (lambda _: image(0), 1, r"theirs are zero"),
    ],
    ids=["truncated", "80 ms off", "one in five", "zero stamps"],
)
def test_odd_images_are_reported_and_cost_no_tracks(rig, make, every, said):
    rig.settle()
    rig.clear()
    rig.diagnostics()
    rig.play(20, lambda _: BOX, 0, lambda index, stamp: index % every or rig.camera.publish(make(stamp)))
    rig.until(lambda: len(rig.raw["tracked_detections"]) == 20)
    rig.reported("message", lambda message: re.search(said, message), "tracker_node_viewer")


def test_compressed_images_follow_the_remapped_name_and_the_viewer_leaves_with_its_listener():
    jpeg = cv2.imencode(".jpg", picture())[1].tobytes()
    with Rig("-r", "image:=camera/rgb", image_transport="compressed") as rig:
        output = "debug_image/compressed"
        start_drawing(rig, CompressedImage, "camera/rgb/compressed", qos_profile_sensor_data, output)
        for data in (jpeg[: len(jpeg) // 3], jpeg):
            drawn = drawn_on(
                rig, lambda t, data=data: CompressedImage(header=header(t), format="jpeg", data=data), output
            )
        assert "An image was skipped" in rig.log
        assert_colours(drawn)
        (viewer,) = psutil.Process(rig.process.pid).children()
        rig.node.destroy_subscription(next(one for one in rig.node.subscriptions if one.topic_name.endswith(output)))
        rig.until(lambda: not viewer.is_running())


def test_the_viewer_and_the_diagnostics_have_the_nodes_min_existence():
    with Rig(stale_timeout=30.0, min_existence=1.0) as rig:
        start_drawing(rig, Image, "image", 10)
        (viewer,) = [child for child in psutil.Process(rig.process.pid).children() if "viewer" in str(child.cmdline())]
        assert "min_existence:=1.00000000000000000" in viewer.cmdline()
        rig.listen("tracks")
        (track,) = rig.until(lambda: rig.last("tracks")).tracks
        assert rig.reported("doubtful_tracks", lambda count: int(count) == (track.existence < 1))
