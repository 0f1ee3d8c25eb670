"""Checks of a file's boxes against the image and against another file's. Rows that parse can still be misread."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.box_file import BoxFile
from noougat_ros.formats.boxes import area, intersection, iou, spans
from noougat_ros.formats.errors import InputError

CLEARLY_BETTER = 0.01
"""The gain in `fit` that speaks against a format's own way of numbering frames."""

_MOST_ROWS, _MOST_PAIRS = 3000, 200_000  # behind one `fit`
_LEAST_ROWS = 8  # for a pattern in the numbers to mean anything
_CORNERS = "hold right and bottom where width and height belong"


class FramedBoxes(NamedTuple):
    """(n,) frames and (n, 4) corners."""

    frames: Array
    corners: Array


def fit(reference: FramedBoxes, other: FramedBoxes, shift: int = 0) -> float:
    """The mean of each of the `other` boxes' best IoU with the reference's, `shift` frames later. It takes a sample."""
    if not (len(reference.frames) and len(other.frames)):
        return 0.0
    order = np.argsort(reference.frames, kind="stable")
    frames = reference.frames[order]
    crowd = int(np.unique(frames, return_counts=True)[1].max())
    count = min(len(other.frames), _MOST_ROWS, max(_MOST_PAIRS // crowd, 1))
    sample = np.random.default_rng(0).choice(len(other.frames), count, replace=False)
    first, last = (np.searchsorted(frames, other.frames[sample] + shift, side) for side in ("left", "right"))
    owners, best = np.repeat(np.arange(count), last - first), np.zeros(count)
    with np.errstate(all="ignore"):
        overlap = iou(reference.corners[order[spans(first, last - first)[1]]], other.corners[sample][owners])
    np.fmax.at(best, owners, overlap.clip(0, 1))
    return float(best.mean())


def counts_from_zero(doubtful: BoxFile, zero_based: BoxFile) -> bool:
    """Whether a file that has no frame 0 is numbered like one that counts from 0. Their boxes decide."""
    own, other = (FramedBoxes(file.rows.frames, file.rows.boxes) for file in (doubtful, zero_based))
    alike, one_ahead = fit(other, own), fit(other, own, -1)
    return alike >= one_ahead if doubtful.style == zero_based.style else alike > one_ahead + CLEARLY_BETTER


def check_against_image(file: BoxFile, image_size: Callable[[], tuple[int, int]]) -> None:
    """Refuse rows whose width and height are really the right and the bottom edge. The size may be 0, 0."""
    boxes = file.rows.boxes[np.isfinite(file.rows.boxes).all(axis=1)]
    corner, sizes = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    if file.style in ("kitti", "yolo") or not len(boxes) or (sizes > corner).all(axis=1).mean() < 0.95:
        return
    fix = "Convert them" if file.style == "coco" else "Add a header that says so, such as frame,id,x1,y1,x2,y2,score"
    if all(size := image_size()):
        outside = intersection(boxes, np.array([[0, 0, *size]])) < 0.9 * area(boxes)
        if outside.mean() > 0.5 and (sizes <= 1.1 * np.array(size)).all(axis=1).mean() >= 0.95:
            raise InputError(
                f"{file.path}: {outside.sum():,} of {len(boxes):,} boxes overrun the {size[0]}x{size[1]} image, and "
                f"the rows seem to {_CORNERS}. {fix}"
            )
    moving = corner.std(axis=0) > 0.02 * sizes.mean(axis=0)
    follows = (sizes - corner).std(axis=0) < 0.6 * sizes.std(axis=0)
    if file.guessed_columns and len(boxes) >= _LEAST_ROWS and moving.any() and follows[moving].all():
        otherwise = "" if file.style == "coco" else ", or else frame,id,left,top,width,height,score"
        raise InputError(
            f"{file.path}: every box is wider than its distance from the left, and grows with it, as when the rows "
            f"{_CORNERS}. {fix}{otherwise}"
        )


def misreading(reference: FramedBoxes, other: FramedBoxes) -> str | None:
    """What is wrong with the `other` boxes, if they fit the reference badly as read but well when read another way."""
    if (as_read := fit(reference, other)) > 0.45:
        return None
    with np.errstate(all="ignore"):
        fits = {
            cause: fit(reference, other._replace(corners=corners)) for cause, corners in _readings(reference, other)
        }
    cause = max(fits, key=fits.__getitem__)
    return cause if fits[cause] > max(0.4, 2 * as_read) else None


def _readings(reference: FramedBoxes, other: FramedBoxes) -> Iterator[tuple[str, Array]]:
    corners = other.corners.astype(float)
    corner, sizes = corners[:, :2], corners[:, 2:] - corners[:, :2]
    yield _CORNERS, np.hstack([corner, sizes])
    yield "give the centre where the top left corner belongs", corners - np.tile(sizes, 2) / 2
    yield "have x and y swapped", corners[:, [1, 0, 3, 2]]
    yield "have width and height swapped", np.hstack([corner, corner + sizes[:, ::-1]])
    if len(corners) and len(reference.corners):
        across, down = np.nanmedian(reference.corners[:, 2:], axis=0) / np.nanmedian(corners[:, 2:], axis=0)
        if not (0.8 < across < 1.25 and 0.8 < down < 1.25):
            cause = f"be on another scale: they fit when x is multiplied by about {across:.3g} and y by {down:.3g}"
            yield cause, corners * [across, down, across, down]
