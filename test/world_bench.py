"""A robot's messages, and a world pipeline with a clock that the test sets. Its outputs are read by rosbags."""

import math
from collections import defaultdict

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.core.camera import FORWARD, Camera
from noougat_ros.formats.bags.robot_messages import encode_boxes_3d, encode_transforms
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, IMAGE_TYPE, typestore
from noougat_ros.formats.bags.writer import encode_camera_info, encode_stamped
from noougat_ros.formats.detectors.reader import decoder_for
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_settings import WorldPipelineSettings
from noougat_ros.pipeline.world_topics import WorldTopicSink

MS = SECOND // 1000
START, DELAY = 100 * SECOND, 50 * MS
MATRIX, SIZE = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]]), (640, 480)
CAR, PERSON = (4.2, 1.75, 1.52), (0.6, 0.6, 1.7)
_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def placed(x=0.0, y=0.0, z=0.0, yaw=0.0):
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


def camera(yaw=0.0):
    return Camera(MATRIX, SIZE, mount=placed(z=1.5, yaw=yaw) @ FORWARD)


def standing(x, y, size=PERSON, yaw=0.0):
    """A 3D box on the ground."""
    return [x, y, size[2] / 2, *size, yaw]


def seen_by(view, boxes):
    """The boxes in pixels of those 3D boxes, along the base frame's axes, that are wholly in view; and their rows."""
    boxes, to_camera = np.reshape(boxes, (-1, 7)), np.linalg.inv(view.mount)
    corners = (boxes[:, None, :3] + _CORNERS * boxes[:, None, 3:6]).reshape(-1, 3)
    pixels = view.project(corners @ to_camera[:3, :3].T + to_camera[:3, 3]).reshape(-1, 8, 2)
    rows = np.flatnonzero(((pixels > 0) & (pixels < view.size)).all(axis=(1, 2)))
    return np.c_[pixels.min(axis=1), pixels.max(axis=1)][rows], rows


def camera_message(stamp, frame_id, view, boxes, label="person"):
    pixels, _ = seen_by(view, boxes)
    return encode_detections(stamp, frame_id, pixels, [0.9] * len(pixels), [label] * len(pixels))


def lidar_message(stamp, frame_id, boxes, label="person"):
    boxes = np.reshape(boxes, (-1, 7)).astype(float)
    return encode_boxes_3d(stamp, frame_id, boxes, np.full(len(boxes), 0.9), [label] * len(boxes), [-1] * len(boxes))


def depth_message(stamp, frame_id, depths, encoding="32FC1", padding=0):
    rows = np.pad(depths.view(np.uint8), ((0, 0), (0, padding)))
    shape = {"height": len(depths), "width": depths.shape[1], "step": rows.shape[1]}
    big = int(depths.dtype.byteorder == ">")
    return encode_stamped(IMAGE_TYPE, stamp, frame_id, encoding=encoding, is_bigendian=big, data=rows.ravel(), **shape)


def xyz(point):
    return point.x, point.y, point.z


def points_of(cloud):
    names = [field.name for field in cloud.fields]
    layout = {"names": names, "formats": ["<f4"] * len(names), "offsets": [field.offset for field in cloud.fields]}
    return np.frombuffer(bytes(cloud.data), np.dtype(layout | {"itemsize": cloud.point_step}), cloud.width)


class WorldBench:
    """Each sensor's frame has its name. One called lidar is a 3D detector; one called rear looks back."""

    def __init__(self, *, calibrated=True, wanted=WORLD_TOPIC_TYPES, **settings):
        self.now, self.warnings, self.sent = START, [], defaultdict(list)
        self.pipeline = WorldPipeline(WorldPipelineSettings.of(settings), lambda: self.now, self.warnings.append)
        publish = lambda topic, data: self.sent[topic].append(data)  # noqa: E731
        self.pipeline.sinks.append(WorldTopicSink(self.pipeline, publish, wanted.__contains__))
        self.cameras = {name: camera(math.pi * (name == "rear")) for name in self.pipeline.sensors if name != "lidar"}
        self.fix(lidar=placed(), **{name: view.mount for name, view in self.cameras.items()})
        for name in self.cameras if calibrated else ():
            self.calibrate(name)
        self._decoder = decoder_for(WORLD_TOPIC_TYPES["tracked_detections_3d"])

    @property
    def stamp(self):
        return self.now - DELAY

    @property
    def seconds(self):
        return (self.stamp - START) / SECOND

    @property
    def result(self):
        return self.pipeline.result(self.now)

    def last(self, topic="objects"):
        return typestore().deserialize_cdr(self.sent[topic][-1], WORLD_TOPIC_TYPES[topic])

    def fix(self, **mounts):
        self.pipeline.transforms(encode_transforms(0, "base_link", mounts), static=True)

    def calibrate(self, name="camera", matrix=MATRIX, frame_id=None):
        data = encode_camera_info(0, frame_id or name, SIZE, matrix)
        self.pipeline.camera_info(name, typestore().deserialize_cdr(data, CAMERA_INFO_TYPE))

    def move(self, pose=None, stamp=None):
        children = {"base_link": placed() if pose is None else pose}
        self.pipeline.transforms(encode_transforms(stamp or self.stamp, "odom", children))

    def wait(self, nanoseconds):
        end = self.now + nanoseconds
        while self.pipeline.scheduler.due <= end:
            self.now = self.pipeline.scheduler.due
            self.pipeline.tick()
        self.now = end

    def detect(self, boxes, name="camera", label="person"):
        """`boxes` are in the base frame."""
        if name == "lidar":
            self.pipeline.receive(name, lidar_message(self.stamp, name, boxes, label), decode=self._decoder)
        else:
            self.pipeline.receive(name, camera_message(self.stamp, name, self.cameras[name], boxes, label))

    def drive(self, frames, boxes=(), names=None, pose=lambda _seconds: placed(), label="person"):
        """At 10 Hz. `boxes` are in the world, and may be a function of the seconds. A `pose` of None sends no TF."""
        for _ in range(frames):
            self.wait(100 * MS)
            seen = np.reshape(boxes(self.seconds) if callable(boxes) else boxes, (-1, 7)).astype(float)
            if pose:
                self.move(robot := pose(self.seconds))
                seen[:, :3] = (seen[:, :3] - robot[:3, 3]) @ robot[:3, :3]
                seen[:, 6] -= math.atan2(robot[1, 0], robot[0, 0])
            for name in self.pipeline.sensors if names is None else names:
                self.detect(seen, name, label)
        return self
