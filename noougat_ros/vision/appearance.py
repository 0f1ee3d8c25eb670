"""Embeddings of the boxes in an image: a built-in colour descriptor, or a user's ReID network."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.networks import session
from noougat_ros.tracking.screening import LARGEST
from noougat_ros.vision.thumbnails import Thumbnail

Embedder = Callable[[Thumbnail, Array], Array]
"""From an image and (n, 4) boxes to a row for each box. The row is zero if too little of the box is in the image."""

STRIPES, SAMPLE_ROWS, SAMPLE_COLUMNS = 4, 6, 8  # a box's horizontal stripes, and the points read in each
SHADES, HUES = 7, 5  # a stripe's histograms: of brightness, and of two colour axes jointly
STRIPE = SHADES + HUES * HUES
VIVIDNESS = 9.0  # hue bins for a unit of relative colour: clothes and cars are mostly near grey
LEAST_PIXELS = 2.0  # of a box's width and height, in the image that is read

IMAGENET_MEAN, IMAGENET_SPREAD = np.array([(123.675, 116.28, 103.53), (58.395, 57.12, 57.375)], np.float32)
USUAL_CROP = (256, 128)
BATCH = 32


def embedder(appearance: str) -> Embedder | None:
    """The embedder that the `appearance` setting names."""
    if appearance in ("colour", "off"):
        return colour_descriptors if appearance == "colour" else None
    return ReidNetwork(Path(appearance).expanduser())


def colour_descriptors(image: Thumbnail, boxes: Array) -> Array:
    """Colour histograms of each box's stripes, weighted to its middle, square-rooted."""
    return _histograms(image.colour, _visible(image, boxes))


def _visible(image: Thumbnail, boxes: Array) -> Array:
    """The boxes in the image's own pixels; NaN for those that show too little."""
    scaled = np.where(np.abs(boxes) < LARGEST, boxes, np.nan) * image.zoom
    inside = scaled.clip(0, image.grey.shape[::-1] * 2)
    sizes, shown = scaled[:, 2:] - scaled[:, :2], inside[:, 2:] - inside[:, :2]
    scaled[~(shown >= np.maximum(LEAST_PIXELS, 0.3 * sizes)).all(1)] = np.nan
    return scaled


@subroutine
def _place(value: float, bins: int) -> tuple[int, float]:
    """The lower of the two bins that share a value, and the upper one's share."""
    value = min(max(value, 0.0), bins - 1.001)
    return int(value), value - int(value)


@subroutine
def _count(stripe: Array, pixel: Array, weight: float) -> None:
    blue, green, red = float(pixel[0]), float(pixel[1]), float(pixel[2])
    total = blue + green + red
    shade, share = _place(math.sqrt(total / 765) * (SHADES - 1), SHADES)
    stripe[shade] += weight * (1 - share)
    stripe[shade + 1] += weight * share
    scale = VIVIDNESS / (total / 3 + 60)
    a, a_share = _place(HUES // 2 + (red - green) * scale, HUES)
    b, b_share = _place(HUES // 2 + ((red + green) / 2 - blue) * scale, HUES)
    for i in range(2):
        for j in range(2):
            share = (a_share if i else 1 - a_share) * (b_share if j else 1 - b_share)
            stripe[SHADES + (a + i) * HUES + b + j] += weight * share


@kernel
def _histograms(colour: Array, boxes: Array) -> Array:
    histograms = np.zeros((len(boxes), STRIPES, STRIPE))
    for i in range(len(boxes)):
        left, top, right, bottom = boxes[i]
        if math.isnan(left):
            continue
        for row in range(STRIPES * SAMPLE_ROWS):
            y = top + (bottom - top) * (0.05 + 0.9 * (row + 0.5) / (STRIPES * SAMPLE_ROWS))
            for column in range(SAMPLE_COLUMNS):
                side = (column + 0.5) / SAMPLE_COLUMNS - 0.5
                x = (left + right) / 2 + 0.7 * (right - left) * side
                if 0 <= x < colour.shape[1] and 0 <= y < colour.shape[0]:
                    _count(histograms[i, row // SAMPLE_ROWS], colour[int(y), int(x)], 1 - 3 * side * side)
    return np.sqrt(histograms).reshape((len(boxes), STRIPES * STRIPE))


class ReidNetwork:
    """An ONNX model from (n, 3, height, width) RGB crops, normalised as for ImageNet, to a row for each."""

    def __init__(self, path: Path) -> None:
        wanted = "appearance must be colour, off, or an ONNX file that takes float32 (n, 3, height, width) crops"
        try:
            self._session = session(str(path))
            (source,) = self._session.get_inputs()
            batch, _, *sides = source.shape
            self._name, self._fixed_batch = source.name, batch if isinstance(batch, int) else 0
            height, width = (
                side if isinstance(side, int) else usual for side, usual in zip(sides, USUAL_CROP, strict=True)
            )
            self._size = width, height
            self._length = self._run([np.zeros((height, width, 3), np.uint8)]).shape[1]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{wanted}; {path} is not: {error}") from error

    def __call__(self, image: Thumbnail, boxes: Array) -> Array:
        scaled, embeddings = _visible(image, boxes), np.zeros((len(boxes), self._length))
        rows, step = np.flatnonzero(np.isfinite(scaled[:, 0])), self._fixed_batch or BATCH
        for batch in (rows[start : start + step] for start in range(0, len(rows), step)):
            corners = scaled[batch].clip(0).round().astype(int)
            crops = [cv2.resize(image.colour[top:low, left:right], self._size) for left, top, right, low in corners]
            embeddings[batch] = self._run(crops)
        return embeddings

    def _run(self, crops: list[Array]) -> Array:
        padded = np.stack(crops + crops[:1] * (self._fixed_batch - len(crops)))
        values = (padded[..., ::-1] - IMAGENET_MEAN) / IMAGENET_SPREAD
        rows = self._session.run(None, {self._name: np.ascontiguousarray(values.transpose(0, 3, 1, 2))})[0]
        return rows.reshape(len(padded), -1)[: len(crops)]
