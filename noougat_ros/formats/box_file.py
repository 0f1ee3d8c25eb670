"""Boxes as one file gives them, before they are placed in a sequence's frames and pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError

MAX_FRAMES = 10_000_000
"""Frames in one sequence: 92 hours at 30 Hz. A larger frame number is refused."""


@dataclass(frozen=True, eq=False)
class BoxFile:
    """A text file, a COCO file or a folder of YOLO labels.

    Attributes:
        rows: In the file's order, with its own frame numbers.
        style: "mot", "kitti", "coco" or "yolo". YOLO's boxes run from 0 to 1 across the image.
        from_zero: Whether the format is known to count frames from 0.
        lines: Each row's line, if it is a text file.
        guessed_columns: Whether nothing but their order says that the columns are left, top, width and height.
        size: The image's width and height, if the file states them.
        length: The number of frames, if the file lists those without boxes too.
        words: The word that the file gives beside each class number.
    """

    path: Path
    rows: Boxes
    style: str = "mot"
    from_zero: bool = False
    lines: Array | None = None
    guessed_columns: bool = False
    size: tuple[int, int] | None = None
    length: int = 0
    words: Mapping[int, str] = field(default_factory=dict)

    @property
    def first(self) -> int:
        """The number of the first frame, as far as this file alone can tell."""
        return 0 if self.from_zero or (self.rows.frames == 0).any() else 1

    def numbered(self, first: int, length: int | None = None) -> Boxes:
        """The rows by frame index, if frame `first` has index 0. Frames outside `length` are an error."""
        frames = self.rows.frames - first
        outside = (frames < 0) | (frames >= (np.inf if length is None else length))
        if outside.any():
            row = int(outside.argmax())
            place = f"{self.path}" if self.lines is None else f"{self.path}, line {self.lines[row]}"
            early = f"before the sequence's first frame, which is {first}"
            where = early if frames[row] < 0 else f"past the end of the sequence, which has {length}"
            raise InputError(f"{place}: frame {self.rows.frames[row]} is {where}")
        return replace(self.rows, frames=frames)[np.argsort(frames, kind="stable")]

    def in_pixels(self, size: tuple[int, int]) -> "BoxFile":
        if self.style != "yolo":
            return self
        if not all(size):
            raise InputError(
                f"{self.path} holds YOLO labels, which run from 0 to 1, and nothing gives the image's size. "
                "Pass --image-size WIDTH HEIGHT, or --images"
            )
        return replace(self, rows=replace(self.rows, boxes=self.rows.boxes * (size * 2)))


def whole(values: Array) -> Array:
    return (np.abs(values) <= 2**53) & (values == np.floor(values))
