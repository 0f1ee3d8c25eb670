"""Generated footage for label propagation: patterned figures that move over a textured ground."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from noougat_ros.propagation.settings import LIVE_BACKBONE

SIZE = (320, 200)
QUICK = {"backbone": LIVE_BACKBONE, "cells": 16}
"""Settings under which a frame takes milliseconds."""

_SPOTS = {"nose": ((0.6, 0), (255, 255, 255)), "ear": ((-0.3, -0.55), (0, 0, 0)), "foot": ((-0.3, 0.55), (0, 255, 255))}
_COATS = {1: (40, 40, 220), 2: (220, 90, 30), 3: (200, 40, 200)}


class Puppet(NamedTuple):
    """An ellipse with three spots, which are its joints."""

    x: float
    y: float
    radius: float = 30
    id: int = 1

    @property
    def joints(self):
        return {name: np.add((self.x, self.y), np.multiply(place, self.radius)) for name, (place, _) in _SPOTS.items()}

    @property
    def box(self):
        return np.array([-1.2, -1, 1.2, 1]) * self.radius + (self.x, self.y, self.x + 1, self.y + 1)


@cache
def _ground(size):
    blotches = np.random.default_rng(0).integers(-25, 25, (size[1] // 8, size[0] // 8, 1)) + np.array([90, 140, 100])
    return cv2.resize(blotches.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def scene(*puppets, size=SIZE):
    """A BGR image and its mask of ids. Later puppets hide earlier ones."""
    image, ids = _ground(size).copy(), np.zeros(size[::-1], np.uint8)
    for puppet in puppets:
        outline = (round(puppet.x), round(puppet.y)), (round(1.2 * puppet.radius), round(puppet.radius)), 0, 0, 360
        cv2.ellipse(image, *outline, _COATS[puppet.id], cv2.FILLED)
        cv2.ellipse(ids, *outline, puppet.id, cv2.FILLED)
        for point, (_, colour) in zip(puppet.joints.values(), _SPOTS.values(), strict=True):
            cv2.circle(image, point.round().astype(int).tolist(), round(puppet.radius / 5), colour, cv2.FILLED)
    return image, ids


def walker(frame):
    return Puppet(60 + 9 * frame, 80 + 3 * frame)


def kite(*places, colour=(40, 40, 220), size=(480, 300)):
    """An image with a small body at each place, which trails two long thin lines, and the mask of the first one."""
    image, masks = _ground(size).copy(), [np.zeros(size[::-1], np.uint8) for _ in range(len(places) + 1)]
    for (x, y), mask in zip(places, masks, strict=False):
        cv2.ellipse(mask, (x, y), (14, 24), 0, 0, 360, 1, cv2.FILLED)
        for end in ((170, -40), (150, -80)):
            cv2.line(mask, (x, y), (x + end[0], y + end[1]), 1)
        image[mask > 0] = colour
        cv2.circle(image, (x, y - 10), 6, (255, 255, 255), cv2.FILLED)
    return image, masks[0] > 0
