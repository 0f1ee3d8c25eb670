"""world_node as a process, over DDS."""

import time

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from noougat_ros.msg import ObjectArray
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray, Detection3DArray
from world_bench import (
    MATRIX,
    SIZE,
    camera,
    camera_message,
    depth_message,
    lidar_message,
    placed,
    points_of,
    standing,
    xyz,
)
from world_rig import OTHER_OUTPUTS, WorldRig

from noougat_ros import WorldTracker
from noougat_ros.core import SECOND
from noougat_ros.formats.bags.robot_messages import encode_boxes_3d
from noougat_ros.formats.bags.writer import encode_camera_info
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.scene import read_scene

AHEAD = [standing(8, 0.2)]


def test_a_kitti_drive_gives_the_librarys_objects(data):
    scene = read_scene(data / "world/kitti-val/0001", detections_3d="pointrcnn", detections="yolox")
    ((name, view),) = scene.cameras.items()
    frames = scene.seconds[:80], scene.poses, scene.detections[name].by_frame(80), scene.lidar.by_frame(80)
    world, compared = WorldTracker({"front": view}), 0
    with WorldRig(sensors=["front", "lidar"], use_sim_time=True, stale_timeout=60) as rig:
        front, lidar = (
            rig.sensor("front/detections", Detection2DArray),
            rig.sensor("lidar/detections", Detection3DArray),
        )
        rig.tell(rig.sensor("front/camera_info", CameraInfo), encode_camera_info(0, "front", view.size, view.matrix))
        rig.fix(front=view.mount)
        for seconds, pose, flat, solid in zip(*frames, strict=False):
            stamp = 10 * SECOND + round(seconds * SECOND)
            rig.set_clock(stamp + SECOND // 20)
            rig.move(stamp, pose)
            world.move(stamp / SECOND, pose)
            rig.answer(front, encode_detections(stamp, "front", flat.boxes, flat.scores, flat.classes), stamp, 0)
            world.update(stamp / SECOND, flat.boxes, flat.scores, flat.classes)
            boxes = encode_boxes_3d(stamp, "base_link", solid.boxes, solid.scores, solid.classes, solid.ids)
            message = rig.answer(lidar, boxes, stamp, 1)
            objects = world.update_3d(stamp / SECOND, solid.boxes, solid.scores, solid.classes)
            assert (message.status, message.cause) == (ObjectArray.OK, "")
            assert [(one.id, one.class_id) for one in message.objects] == [(one.id, one.label) for one in objects]
            sent = [
                (*xyz(one.position), *xyz(one.velocity), one.existence, *xyz(one.path[-1].position))
                for one in message.objects
            ]
            later = world.forecast(stamp / SECOND + 3.05).positions
            own = np.column_stack([objects.positions, objects.velocities, objects.existence, later])
            assert np.reshape(sent, own.shape) == pytest.approx(own, abs=1e-3)
            compared += len(objects)
    assert compared > 400


class Robot:
    """One camera on a robot that stands still, with no parameters but patience for a busy machine."""

    def __init__(self, rig):
        self.rig, self.detector = rig, rig.sensor("detections", Detection2DArray)
        self.info, self.depth = rig.sensor("camera_info", CameraInfo), rig.sensor("depth", Image)
        rig.fix(camera=camera().mount)

    def start_afresh(self, matrix=MATRIX, frame_id="camera"):
        self.rig.tell(self.info, encode_camera_info(0, frame_id, SIZE, matrix))
        assert self.rig.call(Trigger, "reset", "world_node").success
        self.rig.settle()
        self.rig.spin(0.02)
        self.rig.clear()

    def until(self, accept, *, moving=True, depth_frame=None):
        """Send frames until a message on `objects` is accepted."""

        def send():
            stamp = time.time_ns() - SECOND // 50
            if moving:
                self.rig.move(stamp, placed())
            if depth_frame:
                self.depth.publish(depth_message(stamp, depth_frame, np.full((48, 64), 6.5, "<f4")))
            self.detector.publish(camera_message(stamp, "", camera(), AHEAD))

        return self.rig.until(lambda: (message := self.rig.last("objects")) and accept(message) and message, send)


@pytest.fixture(scope="module")
def shared_robot():
    with WorldRig(stale_timeout=30) as rig:
        yield Robot(rig)


@pytest.fixture
def robot(shared_robot):
    shared_robot.start_afresh()
    return shared_robot


def sees_it(message):
    return message.status == ObjectArray.OK and len(message.objects) == 1


def test_one_camera_feeds_every_output(robot):
    for topic, kind in OTHER_OUTPUTS.items():
        robot.rig.listen(topic, kind=kind)
    robot.until(sees_it)
    robot.rig.clear()
    (person,) = robot.until(
        lambda message: sees_it(message) and all(len(robot.rig.raw[one]) > 2 for one in OTHER_OUTPUTS)
    ).objects
    assert xyz(person.position) == pytest.approx((8, 0.2, 0.85), abs=0.7)
    found = {topic: robot.rig.messages(topic) for topic in OTHER_OUTPUTS}
    for topic in ("tracked_detections_3d", "predicted_detections_3d"):
        assert [str(person.id)] in [[one.id for one in message.detections] for message in found[topic]]
    for topic in ("autoware/tracked_objects", "autoware/predicted_objects"):
        assert [7] in [[one.classification[0].label for one in message.objects] for message in found[topic]]
    assert any(abs(points_of(cloud)["x"].mean() - 8) < 1 for cloud in found["obstacle_cloud"])
    assert any(marker.text.startswith("person") for array in found["markers"] for marker in array.markers)


def test_a_depth_image_is_used_but_not_one_in_the_wrong_frame(robot):
    robot.until(lambda message: sees_it(message) and message.objects[0].position.x < 7.1, depth_frame="camera")
    message = robot.until(lambda message: "'base_link'" in message.cause, depth_frame="base_link")
    assert message.status == message.sensors[0].status == ObjectArray.BLIND
    assert "depth image" in message.cause


def test_a_late_transform_is_in_the_status_and_the_sensors_diagnostics(robot):
    robot.until(sees_it)
    message = robot.until(lambda message: "transforms from 'base_link' to 'odom' end" in message.cause, moving=False)
    assert message.status == ObjectArray.BLIND
    report = robot.rig.until(lambda: (found := robot.rig.part("camera")) and found["status"] == "BLIND" and found)
    assert (report["level"], int(report["frames_without_transform"]) > 0) == (b"\x02", True)
    assert "transform" in report["message"]
    robot.until(sees_it)


@pytest.mark.parametrize(
    ("change", "words"), [({"matrix": None}, "not calibrated"), ({"frame_id": "lost"}, "TF has no frame 'lost'")]
)
def test_an_uncalibrated_camera_and_a_missing_transform_are_in_the_status(robot, change, words):
    robot.until(sees_it)
    robot.rig.tell(
        robot.info, encode_camera_info(0, change.get("frame_id", "camera"), SIZE, change.get("matrix", MATRIX))
    )
    assert robot.until(lambda message: words in message.cause).status == ObjectArray.BLIND


def test_live_parameters_change_and_bad_ones_are_refused(robot):
    rig = robot.rig
    assert rig.set("footprint", "[[9, 1], [0, 1], [0, -1], [9, -1]]", "world_node").successful
    assert rig.set("path_step", 1, "world_node").successful
    robot.until(
        lambda message: sees_it(message) and (len(message.stamps), message.objects[0].time_to_collision) == (4, 0)
    )
    assert "around an area" in rig.set("footprint", "[[0, 0]]", "world_node").reason
    assert "cannot change while tracking" in rig.set("world_frame", "map", "world_node").reason


def test_it_tracks_again_after_a_whole_turn_of_its_lifecycle(robot):
    for step in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{step}"))
        assert robot.rig.call(ChangeState, "change_state", "world_node", transition=transition).success
    robot.rig.clear()
    robot.rig.matched(robot.info)
    robot.start_afresh()
    robot.until(sees_it)


def test_the_real_launch_starts_and_stops_it(tmp_path):
    pytest.importorskip("launch_ros")
    (tmp_path / "mine.yaml").write_text("/**:\n  ros__parameters:\n    camera:\n      classes: [not car]")

    def command(namespace):
        arguments = f"namespace:={namespace} detections:=lidar world_frame:=lidar base_frame:=lidar"
        return [
            "ros2",
            "launch",
            "noougat_ros",
            "world.launch.py",
            *arguments.split(),
            f"params_file:={tmp_path}/mine.yaml",
        ]

    with WorldRig(command=command) as rig:
        lidar = rig.sensor("lidar", Detection3DArray)

        def send():
            lidar.publish(lidar_message(time.time_ns(), "lidar", AHEAD))

        rig.until(lambda: rig.last("objects") and sees_it(rig.last("objects")), send)
        assert rig.last("objects").header.frame_id == "lidar"
        assert rig.stop() == 0
        assert "process has finished cleanly" in rig.log
