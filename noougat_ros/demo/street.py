"""A street along the x axis, with parked cars, traffic and a pedestrian who steps out; and a noisy detector's view."""

import math
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.formats.boxes import area, intersection
from noougat_ros.formats.colours import Colour

CAMERA = Camera(
    np.array([[700.0, 0, 440], [0, 700, 190], [0, 0, 1]]),
    (880, 400),
    mount=np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1.5], [0, 0, 0, 1]]),
)
BUMPER, REAR, HALF_WIDTH = 1.8, -2.6, 0.9  # the car's outline, in metres from its base frame, which is under the camera
CRUISE = 11.0  # m/s
KERBS = (-4.4, 7.6)  # y. The car's lane is around 0, and the oncoming one around 3.4
CROSSING = 55.0  # x, where the car would be after five seconds

_CAR, _VAN, _PERSON = (4.3, 1.8, 1.5), (5.0, 1.9, 2.05), (0.5, 0.5, 1.72)
_DETECTOR_RANGE = 65.0  # metres
_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


class Actor(NamedTuple):
    """Something that is at `start` at time 0, and keeps its `velocity` from the time `leaves`."""

    kind: str
    size: tuple[float, float, float]
    colour: Colour
    start: tuple[float, float]
    velocity: tuple[float, float] = (0.0, 0.0)
    leaves: float = 0.0

    @property
    def heading(self) -> float:
        return math.atan2(self.velocity[1], self.velocity[0])

    def centre(self, time: float) -> Array:
        return np.append(np.add(self.start, np.multiply(self.velocity, max(time - self.leaves, 0))), self.size[2] / 2)


WALKER = Actor("person", _PERSON, (60, 70, 225), (CROSSING, -5.0), (0.0, 1.6), leaves=1.75)
"""Waits at the kerb, and then crosses so as to meet a car that does not brake."""

ACTORS = (
    WALKER,
    Actor("person", (0.5, 0.5, 1.66), (70, 170, 230), (31.0, -6.0), (1.3, 0.0)),
    Actor("person", (0.5, 0.5, 1.78), (170, 110, 50), (63.0, 9.0), (-1.4, 0.0)),
    Actor("person", (0.5, 0.5, 1.7), (120, 160, 70), (72.0, -6.2), (1.1, 0.0)),
    Actor("car", _CAR, (150, 92, 44), (15.0, -3.3)),
    Actor("car", (4.0, 1.75, 1.46), (205, 205, 200), (22.0, -3.3)),
    Actor("car", _CAR, (64, 120, 70), (39.5, -3.3)),
    Actor("van", _VAN, (225, 228, 230), (63.0, -3.4)),
    Actor("car", _CAR, (60, 60, 160), (70.5, -3.3)),
    Actor("car", (4.5, 1.8, 1.55), (90, 84, 80), (30.0, 6.5)),
    Actor("car", _CAR, (70, 170, 215), (49.0, 6.5)),
    Actor("car", _CAR, (170, 150, 120), (68.0, 6.5)),
    Actor("car", _CAR, (48, 52, 176), (52.0, 3.4), (-9.0, 0.0)),
    Actor("car", _CAR, (190, 130, 60), (150.0, 3.4), (-8.0, 0.0)),
)


def pose_at(x: float) -> Array:
    pose = np.eye(4)
    pose[0, 3] = x
    return pose


def to_pixels(points: Array, x: float) -> Array:
    """(..., 3) points as the camera sees them from a car at `x`. Those behind it are moved to just before it."""
    optical = (points - (x, 0, 0) - CAMERA.mount[:3, 3]) @ CAMERA.mount[:3, :3]
    optical[..., 2] = np.maximum(optical[..., 2], 0.9)
    return CAMERA.project(optical.reshape(-1, 3)).reshape(*points.shape[:-1], 2)


def view(time: float, x: float) -> tuple[Array, Array]:
    """Each actor's box in the image, and the share of it that can be seen."""
    centres = np.array([actor.centre(time) for actor in ACTORS])
    corners = to_pixels(centres[:, None] + _CORNERS * np.array([actor.size for actor in ACTORS])[:, None], x)
    boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).clip(0, 2 * CAMERA.size)
    ahead = centres[:, 0] - x
    present = (ahead > 0) & (ahead < _DETECTOR_RANGE) & (boxes[:, 2:] - boxes[:, :2] > 8).all(axis=1)
    visible = np.zeros(len(ACTORS))
    for row in np.flatnonzero(present):
        nearer = boxes[present & (ahead < ahead[row])]
        covered = intersection(np.broadcast_to(boxes[row], nearer.shape), nearer).max(initial=0.0)
        visible[row] = 1 - covered / area(boxes[row, None])[0]
    return boxes, visible


def detect(time: float, x: float, random: np.random.Generator) -> tuple[Array, Array, list[str]]:
    """Boxes, scores and classes. Edges jitter, and the more of an object is hidden, the more often it is missed."""
    boxes, visible = view(time, x)
    found = random.random(len(ACTORS)) < np.minimum(2.2 * visible - 0.5, 0.97)
    jitter = random.normal(0, 0.02, boxes.shape) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    scores = 0.4 + 0.52 * visible + random.uniform(-0.04, 0.04, len(ACTORS))
    kinds = [actor.kind for actor, seen in zip(ACTORS, found, strict=True) if seen]
    return (boxes + jitter).clip(0, 2 * CAMERA.size)[found], scores[found], kinds
