"""A sequence: a MOTChallenge folder, or one file of boxes with what lies beside it. Files are read when needed."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.agreement import check_against_image
from noougat_ros.formats.box_file import BoxFile
from noougat_ros.formats.boxes import DONT_CARE, KITTI_CLASSES, Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import Footage, find_footage
from noougat_ros.formats.parts import are_regions, first_frames, read_part, with_labels
from noougat_ros.formats.sequence_info import read_info
from noougat_ros.formats.text import read_camera_motion, read_rows
from noougat_ros.formats.yolo import is_yolo_folder

USUAL_RATES = {"mot": 30.0, "kitti": 10.0}
"""Frames a second where neither seqinfo.ini nor the caller says."""


@dataclass(frozen=True, eq=False)
class Sequence:
    """One camera's numbered frames. Frame i, counted from 0, was captured at i / rate seconds.

    Attributes:
        name: The folder's name, or the text file's stem.
        path: What was opened.
        detections_file, truth_file, ignore_file, motion_file: Where each part is, or None.
        footage: The images or video, or None.
        stated_rate, stated_size, stated_length: From the caller or seqinfo.ini, or None.
        folder: The MOTChallenge folder, or None for a text file outside one.
        results_file: A tracker's results, which are numbered together with the other parts.
        first_frame: The number that the results, or else the detections, give to the first frame, if the caller says.
    """

    name: str
    path: Path
    detections_file: Path | None = None
    truth_file: Path | None = None
    ignore_file: Path | None = None
    motion_file: Path | None = None
    footage: Footage | None = None
    stated_rate: float | None = None
    stated_size: tuple[int, int] | None = None
    stated_length: int | None = None
    folder: Path | None = None
    results_file: Path | None = None
    first_frame: int | None = None

    @cached_property
    def detections(self) -> Boxes | None:
        return self._objects(self._detections)

    @cached_property
    def results(self) -> Boxes | None:
        return self._objects(self._results)

    @cached_property
    def truth(self) -> Boxes | None:
        """The labelled objects, without the regions that are not scored."""
        if not self._truth:
            return None
        boxes = self._placed(self._truth)
        return boxes[~are_regions(boxes, self._truth.style)]

    @cached_property
    def ignore(self) -> Boxes:
        """Regions in which results are not scored: those among the ground truth's rows, or else those of their file."""
        if self._truth:
            boxes = self._placed(self._truth)
            if regions := boxes[are_regions(boxes, self._truth.style)]:
                return regions
        if not self.ignore_file:
            return Boxes.empty()
        file, like = read_rows(self.ignore_file), self._truth
        return file.numbered(min(file.first, self._numbering[0][like] if like and like.style == file.style else 1))

    @cached_property
    def camera_motion(self) -> Array | None:
        """(length, 2, 3) maps from the frame before to each frame, if there is a gmc.txt."""
        like = self._detections
        first = min(self._numbering[0][like], 1) if like and like.style == "mot" else 1
        return read_camera_motion(self.motion_file, self.length, first) if self.motion_file else None

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the files were read."""
        empty = [f"{file.path} holds no boxes" for file in (self._detections, self._results) if file and not file.rows]
        return [*empty, *self._numbering[1]]

    @property
    def class_words(self) -> dict[int, str]:
        """The words that the results, or else the detections, give beside their class numbers."""
        return dict(file.words) if (file := self._results or self._detections) else {}

    @cached_property
    def style(self) -> str:
        """ "kitti" if the sequence is in KITTI's format or has its labels, otherwise "mot"."""
        labelled = self.truth_file and self.truth_file.with_name("label_02.txt").exists()
        if labelled or (self._detections and self._detections.style == "kitti"):
            return "kitti"
        if self.detections_file and self.stated_rate and self.folder and self.truth_file == self.folder / "gt/gt.txt":
            return "mot"
        return "kitti" if self._truth and self._truth.style == "kitti" else "mot"

    @property
    def standard_class_names(self) -> dict[int, str]:
        return KITTI_CLASSES if self.style == "kitti" else {}

    @cached_property
    def class_names(self) -> dict[int, str]:
        """The word for each class number of the detections, where one is known."""
        given = self._detections.rows.class_names if self._detections else {}
        return {**self.standard_class_names, **given}

    @property
    def files(self) -> list[Path]:
        """Everything that belongs to the sequence, read or not."""
        parts = [self.detections_file, self.truth_file, self.results_file, self.ignore_file, self.motion_file]
        if self.folder:
            parts += [self.folder / "seqinfo.ini", self.folder / "calib.txt"]
            parts += [*self.folder.glob("det/*.txt"), *self.folder.glob("gt/*.txt")]
        return [*filter(None, parts), *([self.footage.path] if self.footage else [])]

    @cached_property
    def rate(self) -> float:
        return self.stated_rate or USUAL_RATES[self.style]

    @cached_property
    def image_size(self) -> tuple[int, int]:
        """Width and height, or 0, 0 if unknown."""
        if self.stated_size or self.footage:
            return self.stated_size or (self.footage.image_size() if self.footage else (0, 0))
        coco = [path for path in (self.truth_file, self.detections_file) if path and path.suffix.lower() == ".json"]
        return next(filter(None, (self._read(path).size for path in coco)), (0, 0))

    @cached_property
    def length(self) -> int:
        if self.stated_length is not None:
            return self.stated_length
        files = [file for file in (self._truth, self._detections, self._results) if file]
        ends = [int(file.rows.frames.max()) + 1 - self._numbering[0][file] for file in files if file.rows]
        return max([*ends, *(file.length for file in files), len(self.footage) if self.footage else 0])

    @property
    def stamps(self) -> Array:
        return np.arange(self.length) / self.rate

    @cached_property
    def _detections(self) -> BoxFile | None:
        return self._part(self.detections_file)

    @cached_property
    def _results(self) -> BoxFile | None:
        return self._part(self.results_file)

    @cached_property
    def _truth(self) -> BoxFile | None:
        return (file := self._part(self.truth_file)) and with_labels(file)

    @cached_property
    def _numbering(self) -> tuple[dict[BoxFile, int], list[str]]:
        """Each file's number for the first frame, and notes on those that were in doubt."""
        files = [file for file in (self._detections, self._results) if file]
        stated = {files.pop(): self.first_frame} if files and self.first_frame is not None else {}
        with suppress(InputError):  # faulty ground truth stops only those who ask for it
            files[:0] = [self._truth] if self._truth else []
        notes: list[str] = []
        return dict(zip(files, first_frames(files, notes.append), strict=True)) | stated, notes

    def _read(self, path: Path) -> BoxFile:
        named = self.footage if path.is_dir() or path.suffix.lower() == ".json" else None
        images = [file.stem for index in range(len(named)) if (file := named.file(index))] if named else []
        return read_part(path, images)

    def _part(self, path: Path | None) -> BoxFile | None:
        if path is None:
            return None
        file = self._read(path)
        check_against_image(file, lambda: self.image_size)
        return file.in_pixels(self.image_size) if file.style == "yolo" else file

    def _placed(self, file: BoxFile) -> Boxes:
        return file.numbered(self._numbering[0][file], self.stated_length)

    def _objects(self, file: BoxFile | None) -> Boxes | None:
        if file is None:
            return None
        boxes = self._placed(file)
        return boxes[boxes.classes != DONT_CARE] if file.style == "kitti" else boxes


def read_sequence(
    path: Path,
    *,
    detections: str | None = None,
    truth: Path | None = None,
    rate: float | None = None,
    images: Path | None = None,
    image_size: tuple[int, int] | None = None,
) -> Sequence:
    """A sequence folder, or detections together with the sequence that they lie in, if any.

    Args:
        path: The folder, a text file, a COCO JSON file or a folder of YOLO labels.
        detections: Which of a folder's detections: "frcnn" for det/frcnn.txt, or a path from the folder such as
            "gt/gt.txt". By default det/det.txt, if it exists.
        truth: A ground-truth file to use in place of the sequence's own.
        rate, image_size: Frames a second, and the width and height, in place of the sequence's own.
        images: A folder of images or a video, in place of the sequence's own.
    """
    for needed in filter(None, (path, truth, images)):
        if not needed.exists():
            raise InputError(f"{needed} does not exist")
    check_rate(rate)
    sequence = _located(path, detections)
    if not (footage := find_footage(images) if images else sequence.footage) and images:
        raise InputError(f"{images} holds no images")
    return replace(
        sequence,
        truth_file=truth or sequence.truth_file,
        footage=footage,
        stated_rate=rate or sequence.stated_rate,
        stated_size=image_size if image_size and all(image_size) else sequence.stated_size,
    )


def _located(path: Path, detections: str | None) -> Sequence:
    if _is_mot_folder(path):
        return _read_folder(path, path, _choose_detections(path, detections))
    if path.is_dir() and not is_yolo_folder(path):
        raise InputError(f"{path} is not a sequence: it has no seqinfo.ini, det/det.txt, gt/gt.txt or YOLO labels")
    if detections:
        raise InputError(f"{path} holds the detections itself, so there is nothing for --detections to choose")
    own = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would follow links out of the sequence)
    home = own.parent
    if (home / "seqinfo.ini").exists():
        return _read_folder(path, home, path)
    if home.name in ("det", "gt") and _is_mot_folder(home.parent):
        return _read_folder(path, home.parent, path)
    if path.is_dir():  # YOLO's images lie among the labels, or in a like-named place under images/
        places = (own, home / "images", home.parent / "images" / own.name)
        footage = next(filter(None, (find_footage(place) for place in places if place.is_dir())), None)
        return Sequence(own.name, path, path, footage=footage)
    labels = _existing(home.parent / "label_02" / path.name)  # KITTI's own layout
    return Sequence(path.stem, path, path, labels, footage=find_footage(home.parent / "image_02" / path.stem))


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"The rate must be above 0 frames a second, got {rate}")


def is_sequence(folder: Path) -> bool:
    return _is_mot_folder(folder) or is_yolo_folder(folder)


def _is_mot_folder(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("seqinfo.ini", "det/det.txt", "gt/gt.txt"))


def find_sequences(root: Path) -> list[Path]:
    """Every sequence folder at or under `root`, sorted."""
    return search(root, lambda path: [path] if is_sequence(path) else [])


def search(path: Path, inputs_at: Callable[[Path], list[Path]], above: tuple[Path, ...] = ()) -> list[Path]:
    """Go down from `path` until `inputs_at` finds something, following links and leaving out hidden names."""
    if path.resolve() in above:
        return []
    if (found := inputs_at(path)) or not path.is_dir():
        return found
    children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    return [found for child in children for found in search(child, inputs_at, (*above, path.resolve()))]


def detection_names(folder: Path) -> list[str]:
    """The values that `detections` can take for a sequence folder."""
    return sorted(file.stem for file in folder.glob("det/*.txt"))


def _choose_detections(folder: Path, name: str | None) -> Path | None:
    if name is None:
        return _existing(folder / "det/det.txt")
    for file in (folder / "det" / f"{name}.txt", folder / "det" / name, folder / name):
        if file.is_file() or is_yolo_folder(file):
            return file
    raise InputError(f"{folder} has no detections {name!r}. It has: {', '.join(detection_names(folder)) or 'none'}")


def _read_folder(path: Path, folder: Path, detections: Path | None) -> Sequence:
    info = read_info(folder / "seqinfo.ini")
    return Sequence(
        Path(os.path.abspath(folder)).name,  # noqa: PTH100 (a link keeps its own name)
        path,
        detections,
        _existing(folder / "gt/gt.txt") or _existing(folder / "gt/label_02.txt"),
        _existing(folder / "gt/ignore.txt"),
        _existing(folder / "gmc.txt"),
        find_footage(folder / info.images) or find_footage(folder / "video.mp4"),
        info.rate,
        info.size,
        info.length,
        folder,
    )


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None
