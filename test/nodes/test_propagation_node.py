"""propagation_node as a process, over DDS."""

import array
import importlib.util
import time

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from noougat_ros.msg import Box, Keypoint, KeypointArray, MaskArray, Seed, Track, TrackArray
from noougat_ros.srv import AddSeed, Forget
from puppets import QUICK, scene, walker
from rclpy.time import Time
from ros_rig import PATIENCE, Rig, executable, nanoseconds
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from noougat_ros.propagation.metrics import jaccard
from noougat_ros.vision.propagation import Propagator

NODE = "propagation_node"


def started(*parameters):
    flags = [word for parameter in parameters for word in ("-p", parameter)]
    return Rig(command=lambda namespace: [executable(NODE), "--ros-args", "-r", f"__ns:={namespace}", *flags])


def raw(pixels, encoding, **fields):
    sizes = {"height": pixels.shape[0], "width": pixels.shape[1], "step": pixels.strides[0]}
    return Image(encoding=encoding, data=array.array("B", pixels.tobytes()), **sizes, **fields)


def now():
    return Header(stamp=Time(nanoseconds=time.time_ns()).to_msg(), frame_id="camera")


@pytest.fixture(scope="module")
def downloaded():
    Propagator(**QUICK)


def change(rig, name):
    transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
    return rig.call(ChangeState, "change_state", node=NODE, transition=transition).success


@pytest.fixture(scope="module")
def running(downloaded):
    with started("cells:=16", "threads:=1") as rig:
        rig.until(lambda: "Propagating on" in rig.log)
        for topic, kind in (
            ("masks", MaskArray),
            ("keypoints", KeypointArray),
            ("followed_detections", Detection2DArray),
        ):
            rig.listen(topic, kind=kind)
        rig.camera = rig.node.create_publisher(Image, "image", 30)
        rig.tracker = rig.node.create_publisher(TrackArray, "tracks", 30)
        rig.seeds = rig.node.create_publisher(Seed, "seed", 1)
        for publisher in (rig.camera, rig.tracker, rig.seeds):
            rig.matched(publisher)
        yield rig


@pytest.fixture
def rig(running):
    assert running.call(Trigger, "reset", node=NODE).success
    return running


def show(rig, frame, track=None, hidden=False):
    """Publish a frame until it is answered on every topic, and return its header."""
    header, box = now(), Box(**dict(zip(("x1", "y1", "x2", "y2"), walker(frame).box.tolist(), strict=True)))

    def publish():
        if track:
            rig.tracker.publish(TrackArray(header=header, status=TrackArray.OK, tracks=[Track(id=track, box=box)]))
        rig.camera.publish(raw((scene() if hidden else scene(walker(frame)))[0], "bgr8", header=header))

    topics = "masks", "keypoints", "followed_detections"
    rig.until(lambda: all(rig.raw[t] and rig.last(t).header == header for t in topics), doing=publish)
    return header


def test_a_mask_and_keypoints_ride_under_the_id_of_the_track_beneath_them(rig):
    header = show(rig, 0, track=12)
    show(rig, 1, track=12)
    joints = [Keypoint(joint=name, x=float(x), y=float(y)) for name, (x, y) in walker(0).joints.items()]
    seed = Seed(header=header, mask=raw(scene(walker(0))[1].astype(np.uint16), "mono16"), keypoints=joints)
    answer = rig.call(AddSeed, "seed", node=NODE, seed=seed)
    assert (answer.success, answer.id) == (True, 12), answer.message
    for frame in (2, 15):
        show(rig, frame, track=12)

    (mask,), (pose,), (box,) = (
        rig.last("masks").objects,
        rig.last("keypoints").objects,
        rig.last("followed_detections").detections,
    )
    assert (mask.id, pose.id, box.id, rig.last("masks").image_width) == (12, 12, "12", 320)
    whole = np.zeros((200, 320), np.uint8)
    whole[mask.top :, mask.left :][: mask.height, : mask.width] = np.reshape(mask.data, (mask.height, mask.width))
    assert jaccard(whole == 255, scene(walker(15))[1] == 1) > 0.85
    for point in pose.keypoints:
        assert (point.x, point.y) == pytest.approx(walker(15).joints[point.joint], abs=4)

    assert [rig.call(Forget, "forget", node=NODE, id=12).success for _ in range(2)] == [True, False]
    show(rig, 15)
    assert not rig.last("masks").objects


def test_a_lost_mask_is_empty_and_a_warning_until_it_is_found_elsewhere(rig):
    seed = Seed(header=show(rig, 0), id=5, mask=raw(scene(walker(0))[1], "mono8"))
    assert rig.call(AddSeed, "seed", node=NODE, seed=seed).success
    header = show(rig, 0, hidden=True)
    assert [(mask.id, mask.width, mask.confidence) for mask in rig.last("masks").objects] == [(5, 0, 0)]
    assert (rig.last("followed_detections").header, rig.last("followed_detections").detections) == (header, [])
    rig.reported("lost_objects", "5".__eq__, NODE)
    assert "Object 5 is lost" in rig.log
    for _ in range(2):
        show(rig, 20)
    assert rig.last("masks").objects[0].left == pytest.approx(walker(20).box[0], abs=3)
    rig.clear()
    rig.reported("lost_objects", "none".__eq__, NODE)


def test_a_box_on_the_topic_is_followed_and_a_burst_ends_with_its_newest_image(rig):
    show(rig, 3)
    rig.seeds.publish(Seed(id=77, box=Box(x1=50.0, y1=58.0, x2=125.0, y2=121.0)))
    rig.until(lambda: rig.last("masks").objects)
    rig.clear()
    burst = [raw(scene(walker(3))[0], "bgr8", header=now()) for _ in range(12)]
    for image in burst:
        rig.camera.publish(image)
    last = show(rig, 3)
    stamps = [nanoseconds(message.header.stamp) for message in rig.messages("masks")]
    assert (stamps, stamps[-1], rig.last("masks").objects[0].id) == (sorted(stamps), nanoseconds(last.stamp), 77)
    rig.reported("objects", "1".__eq__, NODE)


@pytest.mark.parametrize(
    ("seed", "said"),
    [
        (Seed(mask=raw(np.ones((10, 20), np.uint8), "mono8")), "The mask is 20x10, but the image is 320x200"),
        (Seed(mask=raw(np.zeros((200, 320), np.uint8), "mono8")), "The mask is empty"),
        (Seed(mask=raw(np.ones((200, 320, 3), np.uint8), "bgr8")), "encoding must be one of mono8"),
        (Seed(mask=Image(width=320, height=200, encoding="mono8")), "does not fit its 0 bytes"),
        (Seed(keypoints=[Keypoint(joint="nose", x=-4.0, y=8.0)]), "Joint nose is at (-4, 8), outside"),
        (Seed(id=2**64 - 1, box=Box(x2=50.0, y2=50.0)), "id must be"),
        (Seed(discover=True), "needs self-attention"),
        (Seed(), "The seed is empty"),
    ],
)
def test_a_bad_seed_is_answered_with_its_cause(rig, seed, said):
    show(rig, 0)
    answer = rig.call(AddSeed, "seed", node=NODE, seed=seed)
    assert (answer.success, answer.id) == (False, 0)
    assert said in answer.message


def test_a_camera_that_stops_is_an_error_with_its_figures(rig):
    show(rig, 0)
    rig.clear()
    report = rig.reported("level", DiagnosticStatus.ERROR.__eq__, NODE)
    assert f"No images on {rig.namespace}/image" in report["message"]
    assert float(report["newest_input_age_ms"]) >= 3000
    assert (report["input_rate_hz"], report["refused_images"]) == ("0.00", "0")


def test_a_lifecycle_manager_is_obeyed(rig):
    def subscribed():
        return [rig.node.count_subscribers(f"{rig.namespace}/{topic}") for topic in ("image", "tracks", "seed")]

    show(rig, 0)
    seed = Seed(box=Box(x1=24.0, y1=50.0, x2=97.0, y2=111.0))
    assert rig.call(AddSeed, "seed", node=NODE, seed=seed).success
    assert not change(rig, "CONFIGURE")
    assert not rig.set("cells", 12, NODE).successful
    assert change(rig, "DEACTIVATE")
    rig.until(lambda: not any(subscribed()))
    assert rig.call(AddSeed, "seed", node=NODE, seed=seed).message == "The node is not active"
    rig.reported("message", "The node is inactive, so it does not propagate".__eq__, NODE)
    assert change(rig, "ACTIVATE")
    assert rig.call(Trigger, "reset", node=NODE).message == "Forgot 0 objects"

    assert change(rig, "DEACTIVATE")
    assert change(rig, "CLEANUP")
    rig.until(lambda: not rig.node.count_publishers(f"{rig.namespace}/masks"))
    assert not change(rig, "ACTIVATE")
    assert rig.set("backbone", "nobody/nothing", NODE).successful
    assert not change(rig, "CONFIGURE")
    assert rig.set("backbone", QUICK["backbone"], NODE).successful
    assert change(rig, "CONFIGURE")
    assert change(rig, "ACTIVATE")
    for publisher in (rig.camera, rig.tracker, rig.seeds):
        rig.matched(publisher)
    show(rig, 0)
    assert rig.call(AddSeed, "seed", node=NODE, seed=seed).success


def test_it_downloads_nothing_and_says_how_to_get_a_backbone():
    with started("backbone:=nobody/nothing") as rig:
        assert rig.process.wait(PATIENCE) == 1
        assert "hf download nobody/nothing" in rig.log
        assert "Traceback" not in rig.log


@pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="ros2 launch is not installed")
def test_the_launch_file_starts_it_on_a_compressed_topic(downloaded):
    words = "ros2 launch noougat_ros propagation.launch.py image:=camera image_transport:=compressed"
    with Rig(command=lambda namespace: [*words.split(), f"namespace:={namespace}"]) as rig:
        rig.until(lambda: f"Propagating on {rig.namespace}/camera/compressed" in rig.log)
        rig.listen("masks", kind=MaskArray)
        camera = rig.node.create_publisher(CompressedImage, "camera/compressed", 1)
        data = array.array("B", cv2.imencode(".jpg", scene(walker(0))[0])[1].tobytes())

        def publish():
            camera.publish(CompressedImage(header=now(), format="jpeg", data=data))

        rig.until(lambda: rig.raw["masks"], doing=publish)
        assert rig.call(AddSeed, "seed", node=NODE, seed=Seed(box=Box(x1=24.0, y1=50.0, x2=97.0, y2=111.0))).success
        rig.until(lambda: rig.last("masks").objects, doing=publish)
        assert rig.stop() == 0
        assert "process has finished cleanly" in rig.log
