"""A frame's boxes before they are detections: which are valid, which recur, and which are one object twice."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import H, Record, W, Warp, X, Y, box_of, change, inverted, iou, warped

LARGEST, SMALLEST = 1e8, 1e-8  # coordinates and sizes beyond these are invalid
SAME_OBJECT, SAME_OBJECT_RELABELLED = 0.92, 0.72  # IoU from which two boxes are one object
RECURRING = 0.6  # box sizes within which a box recurs

CANDIDATE = np.dtype(
    [
        ("box", "f8", 4),
        ("left", "f8"),
        ("row", "i8"),  # in the caller's arrays
        ("score", "f8"),  # as given
        ("label", "i8"),
        ("labels", "i8"),  # a `label_bit` for its own label and for those of the boxes that were merged into it
        ("merged", "i8"),  # whether a stronger box stands for it
        ("rivalled", "f8"),  # IoU with a stronger box
        ("streak", "i8"),  # frames in a row, this one included, with such a box here
        ("since", "f8"),  # the first one's time
    ]
)


@subroutine
def label_bit(label: int) -> int:
    return 1 << (label % 61)


@subroutine
def _is_valid(corners: Array, score: float) -> bool:
    bounded = math.isfinite(score)
    for value in corners:
        bounded &= abs(value) < LARGEST
    return bounded and corners[2] - corners[0] > SMALLEST and corners[3] - corners[1] > SMALLEST


@subroutine
def _compare(one: Record, other: Record) -> None:
    overlap = iou(box_of(one.box), box_of(other.box))
    stronger, weaker = (other, one) if other.score > one.score else (one, other)
    weaker.rivalled = max(weaker.rivalled, overlap)
    if overlap > (SAME_OBJECT if one.label == other.label else SAME_OBJECT_RELABELLED):
        weaker.merged = True
        stronger.labels |= weaker.labels


@subroutine
def _merge_twins(candidates: Array) -> None:
    """Detectors that suppress overlaps class by class give a van as a car and as a truck."""
    for i in range(len(candidates)):
        one = candidates[i]
        for j in range(i + 1, len(candidates)):
            if one.merged or candidates[j].left > one.left + one.box[W] / 2:
                break
            if not candidates[j].merged and abs(candidates[j].box[Y] - one.box[Y]) < one.box[H]:
                _compare(one, candidates[j])


@subroutine
def _follow_streaks(candidates: Array, earlier: Array, back: Warp) -> None:
    """`back` maps this frame's pixels to those of the `earlier` candidates."""
    start = 0
    for candidate in candidates:
        if candidate.merged:
            continue
        box, least = warped(box_of(candidate.box), back, True), RECURRING**2
        while start and earlier[start - 1].left > box[X] - 1.3 * box[W]:
            start -= 1
        for j in range(start, len(earlier)):
            old = earlier[j]
            if old.left > box[X] + 0.3 * box[W]:
                break
            if old.left < box[X] - 1.3 * box[W]:
                start = j + 1
            elif not old.merged and abs(old.box[Y] - box[Y]) < box[H]:
                apart = ((old.box[X] - box[X]) / box[W]) ** 2 + ((old.box[Y] - box[Y]) / box[H]) ** 2
                apart += 2 * (change(old.box[W], box[W]) ** 2 + change(old.box[H], box[H]) ** 2)
                if apart < least:
                    least, candidate.streak, candidate.since = apart, old.streak + 1, old.since


@subroutine
def screen(room: Array, boxes: Array, scores: Array, labels: Array, stamp: float, earlier: Array, warp: Warp) -> Array:
    """The valid boxes as candidates, from left to right, in blank `room`. `earlier` are those of the frame before."""
    lefts, count = np.full(len(boxes), np.inf), 0
    for row in range(len(boxes)):
        if _is_valid(boxes[row], scores[row]):
            lefts[row], count = boxes[row, 0], count + 1
    candidates = room[:count]
    for i, row in enumerate(np.argsort(lefts, kind="mergesort")[:count]):
        one = candidates[i]
        one.left, one.row, one.score, one.streak, one.since = lefts[row], row, scores[row], 1, stamp
        one.label, one.labels = labels[row], label_bit(labels[row])
        for axis in (X, Y):
            one.box[axis] = (boxes[row, axis] + boxes[row, axis + 2]) / 2
            one.box[W + axis] = boxes[row, axis + 2] - boxes[row, axis]
    _merge_twins(candidates)
    _follow_streaks(candidates, earlier, inverted(warp))
    return candidates
