"""Drawn footage: textured objects on a textured wall, under a camera that may pan."""

import cv2
import numpy as np
from scenery import corners

SIZE = (640, 360)
MARGIN = 400


def texture(seed, width, height, tint=(1, 1, 1)):
    coarse = np.random.default_rng(seed).uniform(30, 225, (height // 6 + 2, width // 6 + 2, 1)) * tint
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


WALL = texture(0, SIZE[0] + 2 * MARGIN, SIZE[1])
TINTS = [(1, 0.2, 0.2), (0.2, 0.2, 1), (0.2, 1, 0.2), (0.2, 1, 1), (1, 0.2, 1)]


def picture(centred=(), pan=0, tints=TINTS):
    """The wall, shifted `pan` pixels to the right, behind an object in each box."""
    image = WALL[:, MARGIN - pan : MARGIN - pan + SIZE[0]].copy()
    for number, (left, top, right, bottom) in enumerate(corners(centred).round().astype(int)):
        image[top:bottom, left:right] = texture(number + 1, right - left, bottom - top, tints[number % len(tints)])
    return image
