"""What Tracktor needs of a detector. `faster_rcnn` has one; any class with these methods will do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from noougat_ros.core import Array
from noougat_ros.vision.extra import require

DUPLICATE = 0.5
"""IoU above which two detections of one class are one object."""

PROPOSALS = 300
"""Regions of an image that a head looks at by default."""


class Found(NamedTuple):
    """Scored boxes.

    Attributes:
        boxes: (n, 4) x1, y1, x2, y2 in the image's pixels, clipped to it.
        scores: (n,) from 0 to 1.
        classes: (n,) positions in the detector's `classes`.
    """

    boxes: Array
    scores: Array
    classes: Array

    @classmethod
    def nothing(cls) -> "Found":
        return cls(np.zeros((0, 4)), np.zeros(0), np.zeros(0, np.int64))

    @classmethod
    def joined(cls, *parts: "Found") -> "Found":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, which: Array) -> "Found":
        """Those picked by a mask or by indices."""
        return Found(self.boxes[which], self.scores[which], self.classes[which])

    def inside(self, width: int, height: int) -> "Found":
        """Clipped to the image, strongest first. A box that is given with several classes keeps its best."""
        boxes = self.boxes.clip(0, (width, height) * 2)
        rows = np.argsort(-self.scores, kind="stable")
        rows = rows[np.sort(np.unique(boxes[rows], axis=0, return_index=True)[1])]
        return self._replace(boxes=boxes).rows(rows[(boxes[rows, 2:] > boxes[rows, :2]).all(axis=1)])


class View(Protocol):
    """One image after the backbone, which is the costly part. Its methods may be called any number of times."""

    def detect(self, wanted: Array, proposals: Array | None = None) -> Found:
        """Objects of the `wanted` classes, weak ones too. (n, 4) `proposals` stand in for the detector's own."""

    def regress(self, boxes: Array, classes: Array) -> Found:
        """Each box moved onto the object of its class that it nearly covers, with the score that there is one."""


class Detector(Protocol):
    @property
    def classes(self) -> Sequence[str]:
        """The name of each class."""

    def look(self, image: Array) -> View:
        """Run the backbone on an (height, width, 3) BGR image of bytes."""


def require_vision() -> None:
    require("Tracktor", "torchvision", "safetensors", "torch")
