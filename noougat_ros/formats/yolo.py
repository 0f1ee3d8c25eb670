"""A folder of YOLO label files, one a frame, whose rows are a class and a box's centre and size from 0 to 1."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.box_file import BoxFile, whole
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.frame_names import frames_named
from noougat_ros.formats.table import TextTable, read_names

_NAME_FILES = ("classes.txt", "labels.txt", "obj.names")
_FRACTIONS = re.compile(rb"""^[\s"]*\d+(\.0*)?([\s";,]+\d+)?([\s";,]+[01][.,]\d+){3}""", re.MULTILINE)
_LOOKED_AT = 20  # files with rows, to tell what a folder holds
_OVERHANG = 0.02  # of the image, by which a rounded box may pass its border
_COLUMNS = "class, centre x, centre y, width and height, then perhaps a score and an id"


def is_yolo_folder(folder: Path) -> bool:
    """Whether its text files open with a class and fractions. Rows of other formats have two whole numbers first."""
    filled = (file for file in _label_files(folder) if file.stat().st_size)
    return any(map(_opens_with_fractions, islice(filled, _LOOKED_AT)))


def read_yolo(folder: Path, images: Sequence[str] = ()) -> BoxFile:
    """`images` are the stems of the sequence's images, if it has any."""
    files = sorted(_label_files(folder))
    numbers, from_zero = frames_named([file.stem for file in files], folder, images)
    parts = [_rows(file) for file in files]
    values = np.concatenate([np.empty((0, 7)), *parts])
    classes, boxes, scores, ids = _columns(values)
    boxes = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    frames = np.repeat(np.array(numbers, np.int64), list(map(len, parts)))
    overhanging = ((boxes < -_OVERHANG) | (boxes > 1 + _OVERHANG)).any(axis=1)
    if 2 * overhanging.sum() > len(boxes) or (np.abs(boxes) > 2).any():
        file = files[numbers.index(frames[np.nan_to_num(np.abs(boxes - 0.5)).max(axis=1).argmax()])]
        raise InputError(f"{file}: boxes reach out of the image. YOLO rows are {_COLUMNS}, with the box from 0 to 1")
    listed = (place / name for place in (folder, folder.absolute().parent) for name in _NAME_FILES)
    names = next((read_names(file, 0) for file in listed if file.is_file()), {})
    rows = Boxes.of(boxes, names, frames=frames, ids=ids, scores=scores, classes=classes)
    from_zero = from_zero or 0 in numbers
    return BoxFile(folder, rows, "yolo", from_zero, length=max(numbers, default=0) + from_zero)


def _label_files(folder: Path) -> Iterator[Path]:
    files = (file for file in folder.glob("[!.]*") if file.suffix.lower() == ".txt")
    return (file for file in files if file.name not in _NAME_FILES and file.is_file())


def _opens_with_fractions(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(400).removeprefix(b"\xef\xbb\xbf")
    return any(_FRACTIONS.match(line) and len(line.split(b",")) < 8 for line in start.splitlines()[:4])


def _rows(file: Path) -> Array:
    """(n, 7), with NaN for the columns that the file lacks."""
    table = TextTable.read(file)
    if not table.rows:
        return np.empty((0, 7))
    if not 5 <= (width := len(table.cells(0))) <= 7:
        raise table.error(0, f"{width} columns. Rows are {_COLUMNS}; masks, keypoints and rotated boxes are not read")
    values = table.numbers()
    table.require(whole(values[:, 0]), "the class must be a whole number, found {}", values[:, 0])
    table.require(np.isfinite(values).all(axis=1), "a value is {}", values.sum(axis=1))
    if width == 7:
        table.require(whole(values[:, 6]), "column 7 is the id, and must be a whole number, found {}", values[:, 6])
    return np.hstack([values, np.full((len(values), 7 - width), np.nan)])


def _columns(values: Array) -> tuple[Array, Array, Array, Array]:
    """Classes, boxes, scores and ids. A sixth column alone is an id if it is always whole, and otherwise a score."""
    if whole(values[:, 1]).all() and np.isfinite(values[:, 5]).all() and not whole(values[:, 5]).all():
        values = values[:, [0, 2, 3, 4, 5, 1, 6]]  # FairMOT's labels_with_ids have the id second
    scores, ids = values[:, 5], values[:, 6]
    if np.isnan(ids).all() and (whole(scores) | np.isnan(scores)).all():
        scores, ids = ids, scores
    scores, ids = np.nan_to_num(scores, nan=1), np.nan_to_num(ids, nan=-1)
    return values[:, 0].astype(np.int64), values[:, 1:5], scores, ids.astype(np.int64)
