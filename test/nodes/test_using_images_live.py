"""The real node with use_images, on drawn footage."""

import re
import signal
import time

import cv2
import numpy as np
import psutil
import pytest
from filming import SIZE, TINTS, picture
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_rig import PATIENCE, Rig, centred, frame, nanoseconds
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from noougat_ros.core import SECOND

BOXES = [[200 + 60 * k, 180, 30, 30] for k in range(3)]
PICTURE = picture(BOXES)


def header(stamp):
    return Header(stamp=Time(nanoseconds=stamp).to_msg())


def jpeg(stamp, pixels=PICTURE):
    return CompressedImage(header=header(stamp), format="jpeg", data=cv2.imencode(".jpg", pixels)[1].tobytes())


def raw(stamp, pixels=PICTURE):
    height, width = pixels.shape[:2]
    return Image(
        header=header(stamp), height=height, width=width, step=3 * width, encoding="bgr8", data=pixels.tobytes()
    )


def start_camera(rig, make, topic, qos):
    rig.connect("predicted_detections", "tracked_detections", "tracks")
    rig.camera = rig.matched(rig.node.create_publisher(type(make(0)), topic, qos))
    await_images(rig, make)
    return rig


def await_images(rig, make=jpeg):
    used = count(rig, "used_images")
    rig.until(lambda: count(rig, "used_images") > used + 3, lambda: rig.camera.publish(make(time.time_ns())))


def count(rig, key):
    return int(rig.reported(key, bool)[key])


@pytest.fixture(scope="module")
def node():
    settings = {"use_images": True, "image_transport": "compressed", "stale_timeout": 60.0}
    with Rig("-r", "image:=camera/rgb", **settings) as rig:
        yield start_camera(rig, jpeg, "camera/rgb/compressed", 10)


@pytest.fixture
def rig(node):
    return start_afresh(node)


def start_afresh(rig):
    assert rig.call(Trigger, "reset").success
    rig.clear()
    return rig


def film(rig, shots, lag=8, make=jpeg, restamp=lambda stamp: stamp):
    """Each shot is boxes and pixels, either of which may be None. Boxes follow their image by `lag` frames.

    The node finishes with each frame before it gets the next.
    """
    start = max(time.time_ns(), getattr(rig, "filmed", 0) + SECOND // 10)
    stamps = [start + index * SECOND // 30 for index in range(len(shots) + lag)]
    for index, stamp in enumerate(stamps):
        if index < len(shots) and (pixels := shots[index][1]) is not None:
            rig.camera.publish(make(stamp, pixels))
        rig.spin(max((stamp - time.time_ns()) / SECOND, 0.002))
        rig.settle()
        if index >= lag and (boxes := shots[index - lag][0]) is not None:
            rig.detector.publish(frame(restamp(stamps[index - lag]), boxes))
    rig.filmed = stamps[-1]
    rig.until(lambda: len(rig.raw["tracked_detections"]) == sum(boxes is not None for boxes, _ in shots))
    return rig.messages("tracked_detections")


def ids_from_left(message):
    return [item.id for item in sorted(message.detections, key=centred)]


def steady(messages):
    ids = ids_from_left(messages[0])
    return len(ids) == len(BOXES) and all(ids_from_left(message) == ids for message in messages)


def sudden_pan():
    def shot(pan):
        boxes = np.add(BOXES, [pan, 0, 0, 0])
        return boxes, picture(boxes, pan, TINTS[:1])

    return [shot(0)] * 10 + [shot(60), (shot(60)[0], np.zeros_like(PICTURE))] + [shot(60)] * 6


def test_ids_hold_through_a_sudden_pan_and_a_black_frame(rig):
    assert steady(film(rig, sudden_pan()))
    rig.until(lambda: "An image was not used: it is blank" in rig.log)


def test_colours_stay_with_their_boxes_among_ones_outside_the_image_or_under_a_pixel(rig):
    odd = [[-200, 100, 40, 90], [5, 5, 0.4, 0.4], [SIZE[0], 300, 60, 60], [320, 5000, 50, 50]]

    def shot(index, places):
        people = [[x + index % 2, 180, 40, 100] for x in places]
        return odd[: index % 5] + people + odd[index % 5 :], picture(people)

    before, after = [200, 250, 450, 550], [250, 200, 450, 550]
    shots = [shot(i, before) for i in range(30)] + [shot(0, [])] * 45 + [shot(i, after) for i in range(8)]

    def ids(message, places):
        found = {round(centred(item)[0], -1): item.id for item in message.detections if centred(item)[3] > 95}
        return [found[x] for x in places]

    messages = film(rig, shots)
    assert ids(messages[28], before) == ids(messages[-2], after)


@pytest.mark.parametrize(
    ("options", "every", "said"),
    [
        ({"make": lambda stamp, _: jpeg(stamp + 80_000_000)}, 1, r"stamp is [+-]13 ms off"),
        ({}, 5, r"\d+ of \d+ frames had their own image, of \d+ images. The nearest image's stamp is [+-]\d+ ms off"),
        ({"make": lambda *_: jpeg(0)}, 1, "Images have a zero stamp, so their receive time stands in"),
        ({"restamp": lambda _: 0}, 1, "Detections have a zero stamp"),
        ({"make": lambda stamp, _: CompressedImage(header=header(stamp), data=b"junk")}, 1, "An image was skipped"),
    ],
    ids=["80 ms off", "one in five", "unstamped images", "unstamped detections", "corrupt"],
)
def test_odd_images_are_reported_and_cost_no_tracks(rig, options, every, said):
    shots = [(BOXES, None if index % every else PICTURE) for index in range(15)]
    assert steady(film(rig, shots, 4, **options))
    assert rig.last("tracks").latency_known == ("restamp" not in options)
    rig.until(lambda: any(re.search(said, report.status[0].message) for report in rig.messages("/diagnostics")))


def test_a_slow_detector_gets_output_at_the_cameras_rate_and_a_quick_one_no_more():
    with Rig(use_images=True, image_transport="compressed", use_sim_time=True) as rig:
        rig.connect("predicted_detections").set_clock(100 * SECOND)
        rig.camera = rig.matched(rig.node.create_publisher(CompressedImage, "image/compressed", 10))
        stamps = iter(range(100 * SECOND, 200 * SECOND, SECOND // 30))
        for every in (6, 1):
            for index, stamp in zip(range(42), stamps, strict=False):
                if index == 12:
                    rig.clear()
                rig.set_clock(stamp)
                rig.camera.publish(jpeg(stamp))
                rig.settle()
                if index % every == 0:
                    rig.detector.publish(frame(stamp, BOXES))
                    rig.settle()
            outputs = {nanoseconds(message.header.stamp) for message in rig.messages("predicted_detections")}
            assert len(outputs) == 30
            assert every > 1 or len(rig.raw["predicted_detections"]) == 30


def test_a_crashed_image_process_is_reported_and_replaced_while_tracking_goes_on(rig):
    (child,) = psutil.Process(rig.process.pid).children()
    child.send_signal(signal.SIGKILL)
    assert steady(film(rig, [(BOXES, PICTURE)] * 15, 1))
    rig.until(lambda: "The image process was killed by signal 9, and is being restarted" in rig.log)
    rig.reported("image_process_restarts", "1".__eq__)
    await_images(rig)


def test_a_frozen_image_process_delays_no_box(rig):
    (child,) = psutil.Process(rig.process.pid).children()
    rig.matched(rig.camera)  # a child that has just started counts losses only from an image after it has matched
    await_images(rig)
    before = rig.reported("dropped_images", bool)
    child.suspend()
    try:
        assert steady(film(rig, [(BOXES, PICTURE)] * 15, 1))
    finally:
        child.resume()
    for key in ("dropped_images", "lost_images"):
        rig.reported(key, lambda total, key=key: int(total) > int(before[key]))


def test_no_images_then_raw_ones_for_a_window_and_the_child_leaves_with_its_parent():
    with Rig(use_images=True, window=6) as rig:
        rig.connect("tracked_detections")
        assert steady(film(rig, [(BOXES, None)] * 12, 0))
        rig.until(lambda: f"No images on {rig.namespace}/image. Nothing publishes it" in rig.log)
        assert rig.reported("tracked_frames", "12".__eq__)["received_images"] == "0"

        rig.camera = rig.node.create_publisher(Image, "image", qos_profile_sensor_data)
        small = lambda stamp, pixels=PICTURE: raw(stamp, pixels[::2, ::2])  # noqa: E731
        assert rig.set("image_size", list(SIZE)).successful
        await_images(rig, small)
        assert steady(film(start_afresh(rig), sudden_pan(), make=small))
        (child,) = psutil.Process(rig.process.pid).children()
    deadline = time.monotonic() + PATIENCE
    while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)
