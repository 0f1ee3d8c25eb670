"""Moving a soft mask's outline to the image's edges, with a conditional random field over nearby pixels."""

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel

_REACH = 3  # a pixel has a square of (2 * _REACH + 1)^2 neighbours, spread over its surroundings
_SPREAD = 0.8  # cells from a pixel to its furthest neighbours
_COLOUR = 8.0  # standard deviation of alike colours, in 8-bit Lab
_PULL = 3.0  # of neighbours that all agree, in log-odds
_DOUBT = 0.03  # the backbone's word is never surer than this, where a pixel is open to change
_ROUNDS = 5


def snapped(probability: Array, image: Array, cell: float) -> Array:
    """A (height, width) probability after mean-field inference on the BGR `image`. A cell is `cell` pixels wide."""
    step = max(round(_SPREAD * cell / _REACH), 1)
    border = _REACH * step
    inside = (probability > 0.5).astype(np.uint8)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((border | 1, border | 1), np.uint8))
    ys, xs = np.nonzero((outline > 0) | (np.abs(probability - 0.5) < 0.35))
    colours, field = (
        cv2.copyMakeBorder(plane, border, border, border, border, cv2.BORDER_REFLECT)
        for plane in (cv2.cvtColor(image, cv2.COLOR_BGR2Lab), probability)
    )
    offsets = np.arange(-_REACH, _REACH + 1)
    neighbours = step * (offsets[:, None] * field.shape[1] + offsets).ravel()
    pixels = (ys + border) * field.shape[1] + xs + border
    likeness = np.exp(-0.5 * (np.arange(256) / _COLOUR) ** 2).astype(np.float32)
    _infer(field.ravel(), colours.reshape(-1, 3), pixels, neighbours[neighbours != 0], likeness)
    return field[border:-border, border:-border]


@kernel
def _infer(field: Array, colours: Array, pixels: Array, neighbours: Array, likeness: Array) -> None:
    """Update the flat `field` at `pixels`. Each is drawn to the labels of the neighbours that share its colour."""
    weights = np.empty((len(pixels), len(neighbours)), np.float32)
    evidence, updated = np.empty(len(pixels), np.float32), np.empty(len(pixels), np.float32)
    for row, pixel in enumerate(pixels):
        total = np.float32(0.1)  # a pixel like no other keeps its own label
        for column, offset in enumerate(neighbours):
            weight = np.float32(1)
            for channel in range(3):
                weight *= likeness[abs(np.int32(colours[pixel, channel]) - np.int32(colours[pixel + offset, channel]))]
            weights[row, column] = weight
            total += weight
        weights[row] *= _PULL / total
        prior = min(max(field[pixel], _DOUBT), 1 - _DOUBT)
        evidence[row] = np.log(prior / (1 - prior))
    for _ in range(_ROUNDS):
        for row, pixel in enumerate(pixels):
            odds = evidence[row]
            for column, offset in enumerate(neighbours):
                odds += weights[row, column] * (np.float32(2) * field[pixel + offset] - np.float32(1))
            updated[row] = 1 / (1 + np.exp(-odds))
        field[pixels] = updated
