"""Text, labels and legends for BGR images, in a size that follows the image's."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.colours import Colour

Symbol = Literal["box", "thin box", "line", "arrow", "band", "dots", "ring"]

WHITE, BLACK, PANEL = (255, 255, 255), (0, 0, 0), (32, 28, 26)

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_REACH = 30_000  # pixels; OpenCV needs small integers
_SMALLEST, _USUAL = 0.42, 0.56  # font scales: the least that can be read, and that for 1280x720
_CROWD = 40  # labels, past which they shrink


class Label(NamedTuple):
    """The text for the object `key`, whose outline is `box`. `short` stands in where there is no room for it."""

    key: int
    box: Sequence[int]
    colour: Colour
    text: str
    short: str


def pixels(values: Array) -> Array:
    """Any coordinates as integers that OpenCV can draw."""
    return np.clip(np.nan_to_num(values), -_REACH, _REACH).round().astype(np.int32)


def zoom_of(image: Array) -> float:
    """How much a player shrinks the image to fit 1280x720. What is drawn grows as much."""
    return max(image.shape[1] / 1280, image.shape[0] / 720)


def stroke_of(image: Array) -> int:
    """The width of a thin line."""
    return max(1, math.floor(zoom_of(image) + 0.5))


def font_scale(image: Array, size: float = 1.0) -> float:
    return round(max(_SMALLEST, _USUAL * size * zoom_of(image)), 2)


@lru_cache(maxsize=512)
def _patch(text: str, scale: float, colour: Colour, background: Colour) -> Array:
    text = "".join(letter if " " <= letter <= "~" else "?" for letter in text[:160])
    weight, margin = max(1, round(2 * scale + 0.45)), max(2, round(4 * scale))
    (width, height), below = cv2.getTextSize(text, _FONT, scale, weight)[0], round(5 * scale)
    patch = np.full((height + below + margin, width + 2 * margin, 3), background, np.uint8)
    cv2.putText(patch, text, (margin, height), _FONT, scale, colour, weight, cv2.LINE_AA)
    return patch


def _paste(image: Array, patch: Array, left: int, top: int) -> None:
    place = image[top : top + patch.shape[0], left : left + patch.shape[1]]
    place[:] = patch[: place.shape[0], : place.shape[1]]


def _inside(image: Array, patch: Array, left: int, top: int) -> tuple[int, int]:
    return max(min(left, image.shape[1] - patch.shape[1]), 0), max(min(top, image.shape[0] - patch.shape[0]), 0)


def draw_text(
    image: Array, text: str, corner: Sequence[int], background: Colour = PANEL, *, size: float = 1.0
) -> tuple[int, int]:
    """Write in place on a patch whose bottom left is `corner`, or just inside the image. Returns the patch's size."""
    ink = BLACK if sum(background) > 330 else WHITE
    patch = _patch(text, font_scale(image, size), ink, background)
    _paste(image, patch, *_inside(image, patch, corner[0], corner[1] - len(patch)))
    return patch.shape[1], patch.shape[0]


class Labeller:
    """Puts each label where it hides no other, and keeps it on the same side of its box from frame to frame."""

    def __init__(self) -> None:
        self._sides: dict[int, int] = {}

    def draw(self, image: Array, labels: Sequence[Label], *, spare_boxes: bool = False) -> None:
        """Earlier labels choose first. Objects outside the image get none. `spare_boxes` keeps labels off them."""
        height, width = image.shape[:2]
        labels = [one for one in labels if min(one.box[2:]) >= 0 and one.box[0] < width and one.box[1] < height]
        scale = font_scale(image, 1.0 if len(labels) <= _CROWD else 0.75)
        taken, sides = np.zeros((height, width), bool), {}
        for one in labels if spare_boxes else ():
            x1, y1, x2, y2 = (max(side, 0) for side in one.box)
            taken[y1:y2, x1:x2] = True
        for key, box, colour, text, short in labels:
            before = self._sides.get(key, 0)
            best = None
            for patch, side, left, top in self._places(image, box, before, colour, scale, (text, short)):
                hidden = np.count_nonzero(taken[top : top + patch.shape[0], left : left + patch.shape[1]])
                if best is None or hidden < best[0]:
                    best = hidden, patch, side, left, top
                if not hidden:
                    break
            assert best
            _, patch, sides[key], left, top = best
            taken[top : top + patch.shape[0], left : left + patch.shape[1]] = True
            _paste(image, patch, left, top)
        self._sides = sides

    @staticmethod
    def _places(
        image: Array, box: Sequence[int], first: int, colour: Colour, scale: float, texts: Sequence[str]
    ) -> Iterable[tuple[Array, int, int, int]]:
        x1, y1, x2, y2 = box
        for text in dict.fromkeys(texts):
            patch = _patch(text, scale, BLACK, colour)
            height, width = patch.shape[:2]
            above, right = y1 - height, x2 - width
            corners = [(x1, above), (right, above), (x1, y1), (x1, y2), (right, y2), (x2, y1), (x1 - width, y1)]
            corners += [(x1, y2 - height), (x1, above - height), (x1, y2 + height)]
            for side in dict.fromkeys([first, *range(len(corners))]):
                yield patch, side, *_inside(image, patch, *corners[side])


def draw_legend(image: Array, entries: Sequence[tuple[Symbol, str]]) -> None:
    """Say what each symbol means, along the bottom, on as many lines as that takes."""
    patches = [_patch(text, font_scale(image, 0.8), WHITE, PANEL) for _, text in entries]
    height = len(patches[0])
    places, left, line = [], 0, 0
    for patch in patches:
        if left and left + 2 * height + patch.shape[1] > image.shape[1]:
            left, line = 0, line + 1
        places.append((left, line * height))
        left += 2 * height + patch.shape[1]
    if (top := len(image) - (line + 1) * height) < 0.8 * len(image):
        return  # it would hide too much of so small an image
    for (symbol, _), patch, (left, below) in zip(entries, patches, places, strict=True):
        _paste(image, np.hstack([_symbol(symbol, height, stroke_of(image)), patch]), left, top + below)


def _symbol(symbol: Symbol, height: int, stroke: int) -> Array:
    tile = np.full((height, 2 * height, 3), PANEL, np.uint8)
    left, right, middle, margin = 3 * height // 4, 2 * height - stroke - 1, height // 2, height // 4
    if symbol == "line":
        cv2.line(tile, (left, middle), (right, middle), WHITE, stroke)
    elif symbol == "arrow":
        cv2.arrowedLine(tile, (left, middle), (right, middle), WHITE, 2 * stroke, cv2.LINE_AA, tipLength=0.3)
    elif symbol == "ring":
        cv2.ellipse(tile, ((left + right) // 2, middle), (middle, margin), 0, 0, 360, WHITE, stroke, cv2.LINE_AA)
    elif symbol == "dots":
        for x in (left + margin, (left + right) // 2, right - margin):
            cv2.circle(tile, (x, middle), max(1, height // 10), WHITE, cv2.FILLED, cv2.LINE_AA)
    else:
        colour, width = {"box": (WHITE, 2 * stroke), "thin box": (WHITE, stroke), "band": ((120,) * 3, -1)}[symbol]
        cv2.rectangle(tile, (left, margin), (right, height - margin), colour, width)
    return tile


def clock_text(stamp: float, start: float) -> str:
    """The stamp as files have it, and for a date, also the time since `start`."""
    return f"{stamp:.2f} s" if stamp < 1e6 else f"{stamp:.2f}  (+{stamp - start:.2f} s)"
