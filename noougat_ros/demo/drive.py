"""A car that the example planner drives down the street, from what world_node makes of late detections."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.demo import planner, street
from noougat_ros.demo.link import NodeLink
from noougat_ros.formats.bags import Message
from noougat_ros.formats.bags.robot_messages import encode_boxes_3d, encode_transforms
from noougat_ros.formats.bags.writer import encode_camera_info
from noougat_ros.formats.messages.detections import encode_detections

RATE, LATE_FRAMES = 20, 3
LATENCY = LATE_FRAMES / RATE
TRUTH = "/ground_truth/objects"

_START = 1000 * SECOND  # a clock at zero has not started
_BRAKING, _ACCELERATION = 6.0, 2.0  # m/s^2
_BRAKE_LAG = 4  # frames from a decision until the brakes act
_RELEASE = 15  # frames for which the planner must say go before they are let go


class DriveStep(NamedTuple):
    """The car at `time` seconds, the node's newest ObjectArray, and whether the brakes are called for."""

    time: float
    x: float
    speed: float
    objects: Any
    braking: bool

    @property
    def gap(self) -> float:
        """Metres from the bumper to the line that the pedestrian walks on."""
        return street.CROSSING - street.WALKER.size[0] / 2 - street.BUMPER - self.x

    @property
    def collides(self) -> bool:
        beside = abs(street.WALKER.centre(self.time)[1]) - street.WALKER.size[1] / 2
        return bool(street.REAR - street.BUMPER < self.gap <= 0 and beside < street.HALF_WIDTH)


def drive(link: NodeLink, seconds: float, *, forecasts: bool, seed: int = 0) -> list[DriveStep]:
    """A step for each frame that the planner saw. They end early at a collision."""
    random, camera = np.random.default_rng(seed), street.CAMERA
    link.connect(_START)
    link.send("/tf_static", encode_transforms(_START, "base_link", {"camera": camera.mount}))
    link.send("/camera_info", encode_camera_info(_START, "camera", camera.size, camera.matrix))
    x, speed, steps = 0.0, street.CRUISE, list[DriveStep]()
    in_detector, commands = deque[tuple[int, bytes]](), deque([False] * _BRAKE_LAG)
    stops = deque[bool](maxlen=_RELEASE)
    for frame in range(round(seconds * RATE)):
        time, now = frame / RATE, _START + frame * SECOND // RATE
        link.set_clock(now)
        link.send("/tf", encode_transforms(now, "odom", {"base_link": street.pose_at(x)}))
        boxes, scores, classes = street.detect(time, x, random)
        in_detector.append((now, encode_detections(now, "camera", boxes, scores, classes)))
        link.messages.append(Message(TRUTH, now, _truth(now, time, x)))
        if len(in_detector) > LATE_FRAMES:
            stamp, detections = in_detector.popleft()
            link.send("/detections", detections)
            objects = link.objects_for(stamp)
            stops.append(planner.decide(objects, forecasts=forecasts) != planner.GO)
            commands.append(any(stops))
            steps.append(DriveStep(time, x, speed, objects, commands[-1]))
            if steps[-1].collides:
                break
            change = -_BRAKING if commands.popleft() else _ACCELERATION
            speed = min(max(speed + change / RATE, 0.0), street.CRUISE)
        x += speed / RATE
    return steps


def _truth(now: int, time: float, x: float) -> bytes:
    """Objects that are mostly hidden or out of view are not scored."""
    boxes = np.array([[*actor.centre(time), *actor.size, actor.heading] for actor in street.ACTORS])
    scored, classes = street.view(time, x)[1] > 0.5, np.array([actor.kind for actor in street.ACTORS])
    return encode_boxes_3d(now, "odom", boxes, scored.astype(float), classes, 1 + np.arange(len(boxes)))


def outcome(steps: list[DriveStep]) -> str:
    """What came of the meeting with the pedestrian, as far as these steps go."""
    if steps[-1].collides:
        return f"hits the pedestrian at {3.6 * steps[-1].speed:.0f} km/h"
    if stopped := [step for step in steps if not step.speed and step.gap > 0]:
        return f"stops {stopped[0].gap:.1f} m short of the pedestrian"
    in_lane = [step.gap for step in steps if abs(street.WALKER.centre(step.time)[1]) < planner.HALF_WIDTH]
    if in_lane and min(in_lane) > 0 and street.WALKER.centre(steps[-1].time)[1] >= planner.HALF_WIDTH:
        return f"lets the pedestrian cross {min(in_lane):.1f} m ahead"
    return ""
