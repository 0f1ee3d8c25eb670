"""One camera's numbered frames. Its files are read when they are first needed, and numbered together."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.agreement import check_against_image
from noougat_ros.formats.box_file import BoxFile
from noougat_ros.formats.boxes import DONT_CARE, KITTI_CLASSES, Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import Footage
from noougat_ros.formats.parts import are_regions, first_frames, read_part, with_labels
from noougat_ros.formats.text import read_camera_motion, read_rows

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
