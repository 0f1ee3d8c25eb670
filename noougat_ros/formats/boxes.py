"""Labelled boxes: the one record in which detections, ground truth and results are held, whatever their source."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from noougat_ros.core import Array

KITTI_CLASSES = dict(
    enumerate(("Car", "Van", "Truck", "Pedestrian", "Person", "Cyclist", "Tram", "Misc", "DontCare"), 1)
)
"""KITTI's types by number. Person is someone sitting."""

DONT_CARE = 9
NO_CLASS = -1

_KITTI_NUMBERS = {name: number for number, name in KITTI_CLASSES.items()}


def class_label(number: int, names: Mapping[int, str]) -> str:
    """A class as a message gives it: its word if it has one, else its number, or empty for no class."""
    return names.get(number, "" if number == NO_CLASS else str(number))


@lru_cache(maxsize=1024)
def class_number(label: str) -> int:
    """The reverse of `class_label` for numbers and KITTI's types. Any other word has no number."""
    return int(label) if re.fullmatch(r"-?[0-9]{1,15}", label) else _KITTI_NUMBERS.get(label, NO_CLASS)


def area(corners: Array) -> Array:
    return (corners[:, 2].astype(float) - corners[:, 0]) * (corners[:, 3].astype(float) - corners[:, 1])


def intersection(first: Array, second: Array) -> Array:
    width, height = (
        np.minimum(first[:, far], second[:, far]).astype(float) - np.maximum(first[:, near], second[:, near])
        for near, far in ((0, 2), (1, 3))
    )
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: Array, second: Array) -> Array:
    """Row by row, for two (n, 4) arrays."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-30)


def spans(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Runs of consecutive row numbers laid end to end, after where each run starts in that list."""
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
    return starts, np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], counts)


@dataclass(frozen=True, eq=False, slots=True)
class Boxes:
    """Boxes of one frame or of many, sorted by frame and otherwise in the order given.

    Attributes:
        frames: (n,) frame index from 0, however the file counted.
        ids: (n,) identities; -1 for detections.
        boxes: (n, 4) x1, y1, x2, y2 in pixels, as given: some may have no area.
        scores: (n,) confidence, 1 if there was none. In ground truth, 0 marks a box that is not scored.
        classes: (n,) integers from text, -1 if there is none; strings from a bag.
        visibility: (n,) the visible share from 0 to 1, or -1 if not labelled.
        truncation: (n,) KITTI's level from 0 to 2, or -1 if not labelled.
        occlusion: (n,) KITTI's level from 0 to 3, or -1 if not labelled.
        class_names: The word behind each class number, where the file had words.
    """

    frames: Array
    ids: Array
    boxes: Array
    scores: Array
    classes: Array
    visibility: Array
    truncation: Array
    occlusion: Array
    class_names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, boxes: Array, class_names: Mapping[int, str] | None = None, **columns: Any) -> "Boxes":
        """Boxes with any of the other columns. The rest are filled in as not labelled."""
        unknown = np.full(len(boxes), -1)
        defaults = dict.fromkeys(("ids", "classes", "visibility", "truncation", "occlusion"), unknown)
        defaults |= {"frames": unknown + 1, "scores": np.ones(len(boxes))}
        return cls(boxes=boxes, class_names=class_names or {}, **(defaults | columns))

    @classmethod
    def empty(cls) -> "Boxes":
        return cls.of(np.empty((0, 4)))

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: slice | Array) -> "Boxes":
        """The rows picked by a slice, a mask or indices."""
        return Boxes(
            self.frames[rows],
            self.ids[rows],
            self.boxes[rows],
            self.scores[rows],
            self.classes[rows],
            self.visibility[rows],
            self.truncation[rows],
            self.occlusion[rows],
            self.class_names,
        )

    @property
    def scored(self) -> Array:
        """(n,) whether a ground-truth box counts in a score."""
        return self.scores != 0

    def starts(self, length: int) -> Array:
        """(length + 1,) frame i is rows starts[i]:starts[i + 1]."""
        return np.searchsorted(self.frames, np.arange(length + 1))

    def by_frame(self, length: int) -> Iterator["Boxes"]:
        """The boxes of each of `length` frames, empty frames included."""
        start = 0
        for end in self.starts(length)[1:]:
            yield self[start:end]
            start = end
