"""The moments at which the boxes shown were furthest from the right ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.metrics import Comparison

COUNT = 6
_APART = 2.0  # seconds between two moments
_PICTURE_WIDTH = 960


class Box(NamedTuple):
    corners: list[float]
    label: str
    matched: bool


class WorstFrame(NamedTuple):
    """`seconds` count from the input's first frame. `jpeg` is the camera's image, perhaps scaled down."""

    name: str
    frame: int
    seconds: float
    loss: float
    expected: list[Box]
    shown: list[Box]
    size: tuple[int, int]
    jpeg: bytes | None


def losses(scenes: Sequence[Comparison]) -> Array:
    """For each frame, its unmatched boxes. The looseness of the matched ones settles ties."""
    total = np.zeros(len(scenes[0].truth))
    looseness = np.zeros(len(total))
    for expected, shown, pairs in scenes:
        frames = expected.frame[pairs.first]
        total += np.diff(expected.starts) + np.diff(shown.starts) - 2 * np.bincount(frames, minlength=len(total))
        looseness += np.bincount(frames, 1 - pairs.iou, minlength=len(total))
    return total + looseness / (1 + looseness)


def worst_frames(loss: Array, stamps: Array) -> Array:
    """Only frames with an unmatched box, so there may be none."""
    loss = loss.copy()
    frames: list[int] = []
    while len(frames) < COUNT and loss.max() >= 1:
        frames.append(int(loss.argmax()))
        loss[np.abs(stamps - stamps[frames[-1]]) < _APART] = 0
    return np.sort(np.array(frames, int))


def boxes_of(scenes: Sequence[Comparison], frame: int) -> tuple[list[Box], list[Box]]:
    """The expected and the shown boxes of one frame."""
    sides: tuple[list[Box], list[Box]] = ([], [])
    for scene in scenes:
        for side, boxes, rows in zip(sides, scene[:2], scene.overlaps[:2], strict=True):
            matched = set(rows.tolist())
            for row in range(boxes.starts[frame], boxes.starts[frame + 1]):
                side.append(Box(boxes.corners[row].tolist(), boxes.names[boxes.classes[row]], row in matched))
    return sides


def as_jpeg(image: Any) -> bytes:
    import cv2

    scale = min(_PICTURE_WIDTH / image.shape[1], 1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
