"""Scenes in metres with a plain right answer: solids on a road, seen by cameras and a lidar with a little noise."""

import itertools
from typing import NamedTuple

import numpy as np

from noougat_ros import Camera, WorldTracker

SIZES = {"car": (4.3, 1.8, 1.5), "van": (5.0, 1.9, 2.1), "person": (0.55, 0.55, 1.72)}
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def camera(yaw=0.0, pitch=0.0, place=(0, 0, 1.6), focal=800, size=(1280, 720), **lens):
    ahead = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    right, mount = np.array([np.sin(yaw), -np.cos(yaw), 0]), np.eye(4)
    mount[:3] = np.c_[right, np.cross(ahead, right), ahead, place]
    return Camera([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]], size, mount=mount, **lens)


def pose(x=0.0, y=0.0, yaw=0.0, z=0.0):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


class Thing(NamedTuple):
    label: str
    x: float
    y: float
    yaw: float = 0.0
    size: tuple = ()
    ground: float = 0.0

    @property
    def box(self):
        size = self.size or SIZES[self.label]
        return np.array([self.x, self.y, self.ground + size[2] / 2, *size, self.yaw])


def outline(thing, lens, robot):
    """The box around what the camera sees of it and the depth of its near surface, or None."""
    box, placed = thing.box, robot @ lens.mount
    shares = np.linspace(0, 1, 30)[:, None, None, None]
    points = (CORNERS[:, None] * shares + CORNERS * (1 - shares)).reshape(-1, 3)
    if thing.label == "person":
        points[:, :2] /= np.maximum(2 * np.hypot(*points[:, :2].T), 1)[:, None]
    points = ((points * box[3:6]) @ pose(yaw=box[6])[:3, :3].T + box[:3] - placed[:3, 3]) @ placed[:3, :3]
    pixels = lens.project(points)
    inside = ((pixels > -20) & (pixels < np.add(lens.size, 20))).all(1)
    if inside.mean() < 0.1:
        return None
    corners = np.r_[pixels[inside].min(0), pixels[inside].max(0)].clip(0, np.tile(lens.size, 2))
    return (corners, points[inside, 2].min() + 0.1 * box[3]) if (corners[2:] - corners[:2]).min() > 4 else None


class Street:
    """A tracker, and its sensors. `shift` is added to the poses that the tracker is told."""

    def __init__(self, cameras=None, seed=0, **settings):
        self.cameras, self.rng = {"front": camera()} if cameras is None else cameras, np.random.default_rng(seed)
        self.tracker, self.robot, self.shift = WorldTracker(self.cameras, **settings), pose(), np.eye(4)

    def move(self, stamp, robot):
        self.robot = robot
        self.tracker.move(stamp, self.shift @ robot)

    def boxes(self, things, name="front", robot=None):
        seen = [(outline(one, self.cameras[name], self.robot if robot is None else robot), one.label) for one in things]
        seen = [(*found, label) for found, label in seen if found]
        boxes = np.reshape([one[0] for one in seen], (-1, 4))
        boxes = (boxes + self.rng.normal(0, 0.7, boxes.shape)).clip(0, np.tile(self.cameras[name].size, 2))
        return boxes, np.array([one[1] for one in seen]), [one[2] for one in seen]

    def film(self, stamp, things, name="front", depth=False, robot=None, score=0.9):
        boxes, depths, labels = self.boxes(things, name, robot)
        depths = depths + self.rng.normal(0, 0.05, len(depths)) if depth else None
        return self.tracker.update(stamp, boxes, [score] * len(boxes), labels, camera=name, depths=depths)

    def scan(self, stamp, things, name="lidar", robot=None, score=0.9):
        robot = self.robot if robot is None else robot
        boxes = np.reshape([one.box for one in things], (-1, 7))
        boxes[:, :3] = (boxes[:, :3] - robot[:3, 3]) @ robot[:3, :3]
        boxes[:, 6] -= np.arctan2(robot[1, 0], robot[0, 0])
        boxes += self.rng.normal(0, (0.05, 0.05, 0.03, 0.05, 0.03, 0.03, 0.02), boxes.shape)
        scores = np.broadcast_to(score, len(boxes))
        return self.tracker.update_3d(stamp, boxes, scores, [one.label for one in things], sensor=name)

    def sense(self, sensor, stamp, things):
        return self.scan(stamp, things) if sensor == "lidar" else self.film(stamp, things, depth=sensor == "depth")


def times(seconds, rate=10):
    return np.arange(round(seconds * rate) + 1) / rate


def sure(objects):
    return objects[~objects.coasting & (objects.existence >= 0.5)]


def nearest(objects, thing):
    """The sure row that is closest to it, with its distance."""
    objects = sure(objects)
    assert len(objects), f"nothing is listed for {thing}"
    distances = np.hypot(*(objects.positions[:, :2] - (thing.x, thing.y)).T)
    return objects[int(distances.argmin())], distances.min()
