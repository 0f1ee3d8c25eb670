"""A sequence's files of boxes, whatever their format, and how their frame numbers relate."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from noougat_ros.core import Array, Warn
from noougat_ros.formats.agreement import counts_from_zero
from noougat_ros.formats.box_file import BoxFile
from noougat_ros.formats.boxes import DONT_CARE, Boxes
from noougat_ros.formats.coco import read_coco
from noougat_ros.formats.table import read_names
from noougat_ros.formats.text import read_rows
from noougat_ros.formats.yolo import read_yolo

_REGION_WORDS = ("dontcare", "ignore", "ignored", "ignored region", "ignored regions", "crowd")
_MOT17_CLASSES = 12
_VISDRONE_REGIONS = (0, 11)  # "ignored regions" and "others"


def read_part(path: Path, images: Sequence[str] = ()) -> BoxFile:
    """Text rows, COCO JSON or a folder of YOLO labels. `images` are the stems of the sequence's images."""
    if path.is_dir():
        return read_yolo(path, images)
    return read_coco(path, images) if path.suffix.lower() == ".json" else read_rows(path)


def with_labels(truth: BoxFile) -> BoxFile:
    """With words for its class numbers: its own, or those of the labels.txt that CVAT puts beside it, from 1."""
    listed = truth.path.with_name("labels.txt")
    if truth.rows.class_names or truth.style != "mot" or not (truth.words or listed.is_file()):
        return truth
    names = truth.words or read_names(listed, 1)
    if names.get(1, "").lower() == "pedestrian" and len(names) >= _MOT17_CLASSES:  # its rules go by number
        return truth
    return replace(truth, rows=replace(truth.rows, class_names=names))


def are_regions(truth: Boxes, style: str) -> Array:
    """(n,) which rows of ground truth are no objects, but areas in which results are not scored."""
    if style == "kitti":
        return truth.classes == DONT_CARE
    if style == "coco":
        return ~truth.scored
    named = [number for number, word in truth.class_names.items() if word.lower().replace("_", " ") in _REGION_WORDS]
    unscored = [number for number in _VISDRONE_REGIONS if not truth.scored[truth.classes == number].any()]
    visdrone = (truth.visibility < 0).all() and not truth.class_names  # MOT17 has a class 11 too
    return np.isin(truth.classes, unscored if visdrone else named)


def first_frames(files: Sequence[BoxFile], note: Warn) -> list[int]:
    """The number that each file gives to the sequence's first frame. The others are compared with the first file.

    Only a file that has no frame 0, beside one that counts from 0, can be read in two ways.
    """
    firsts = [file.first for file in files]

    def settle(doubtful: int, beside: int) -> None:
        file, other = files[doubtful], files[beside]
        if file.rows and other.rows:
            firsts[doubtful] = 0 if counts_from_zero(file, other) else 1
            if file.style == other.style or not firsts[doubtful]:
                note(
                    f"{other.path.name} counts frames from 0, and {file.path.name} has no frame 0. "
                    f"It is read as counting from {firsts[doubtful]}, since its boxes then fit best"
                )

    if 0 in firsts[1:] and firsts[0]:
        settle(0, firsts.index(0))
    for index in range(1, len(files)):
        if firsts[index] > firsts[0]:
            settle(index, 0)
    return firsts
