"""MOTChallenge and KITTI sequences, as folders or as one text file. Each file is read when first needed."""

import configparser
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.boxes import DONT_CARE, KITTI_CLASSES, Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import Footage, find_footage
from noougat_ros.formats.table import read_text
from noougat_ros.formats.text import MAX_FRAMES, read_boxes, read_boxes_and_style, read_camera_motion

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

    @property
    def detections(self) -> Boxes | None:
        boxes, style = self._detections
        return boxes[boxes.classes != DONT_CARE] if boxes and style == "kitti" else boxes

    @property
    def truth(self) -> Boxes | None:
        """The labelled objects, without KITTI's DontCare regions."""
        boxes, style = self._truth
        return boxes[boxes.classes != DONT_CARE] if boxes and style == "kitti" else boxes

    @cached_property
    def ignore(self) -> Boxes:
        """Regions in which results are not scored."""
        boxes, style = self._truth
        if boxes and style == "kitti":
            return boxes[boxes.classes == DONT_CARE]
        return read_boxes(self.ignore_file) if self.ignore_file else Boxes.empty()

    @cached_property
    def camera_motion(self) -> Array | None:
        """(length, 2, 3) maps from the frame before to each frame, if there is a gmc.txt."""
        return read_camera_motion(self.motion_file, self.length) if self.motion_file else None

    @cached_property
    def style(self) -> str:
        """ "kitti" if the sequence is in KITTI's format or has its labels, otherwise "mot"."""
        if self._detections[1] == "kitti" or (self.truth_file and self.truth_file.with_name("label_02.txt").exists()):
            return "kitti"
        return "mot" if self.detections_file and self.stated_rate else self._truth[1]

    @property
    def standard_class_names(self) -> dict[int, str]:
        return KITTI_CLASSES if self.style == "kitti" else {}

    @cached_property
    def class_names(self) -> dict[int, str]:
        """The word for each class number of the detections, where one is known."""
        given = self._detections[0].class_names if self._detections[0] else {}
        return {**self.standard_class_names, **given}

    @property
    def files(self) -> list[Path]:
        """Everything that belongs to the sequence, read or not."""
        parts = [self.detections_file, self.truth_file, self.ignore_file, self.motion_file]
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
        return self.stated_size or (self.footage.image_size() if self.footage else (0, 0))

    @cached_property
    def length(self) -> int:
        if self.stated_length is not None:
            return self.stated_length
        ends = [int(boxes.frames[-1]) + 1 for boxes, _ in (self._detections, self._truth) if boxes]
        return max([*ends, len(self.footage) if self.footage else 0])

    @property
    def stamps(self) -> Array:
        return np.arange(self.length) / self.rate

    @cached_property
    def _detections(self) -> tuple[Boxes | None, str]:
        return read_boxes_and_style(self.detections_file, self.stated_length) if self.detections_file else (None, "mot")

    @cached_property
    def _truth(self) -> tuple[Boxes | None, str]:
        return read_boxes_and_style(self.truth_file, self.stated_length) if self.truth_file else (None, "mot")


def read_sequence(
    path: Path, *, detections: str | None = None, truth: Path | None = None, rate: float | None = None
) -> Sequence:
    """A sequence folder, or a text file of detections together with the sequence that it lies in, if any.

    Args:
        detections: Which of a folder's detections: "frcnn" for det/frcnn.txt, or a path from the folder such as
            "gt/gt.txt". By default det/det.txt, if it exists.
        truth: A ground-truth file to use in place of the sequence's own.
        rate: Frames a second, in place of the sequence's own.
    """
    for needed in filter(None, (path, truth)):
        if not needed.exists():
            raise InputError(f"{needed} does not exist")
    check_rate(rate)
    if path.is_dir():
        if not is_sequence(path):
            raise InputError(f"{path} is not a sequence: it has no seqinfo.ini, det/det.txt or gt/gt.txt")
        return _read_folder(path, path, _choose_detections(path, detections), truth, rate)
    home = Path(os.path.abspath(path)).parent  # noqa: PTH100 (resolving would follow links out of the sequence)
    if (home / "seqinfo.ini").exists():
        return _read_folder(path, home, path, truth, rate)
    if home.name in ("det", "gt") and is_sequence(home.parent):
        return _read_folder(path, home.parent, path, truth, rate)
    labels = _existing(home.parent / "label_02" / path.name)  # KITTI's own layout
    footage = find_footage(home.parent / "image_02" / path.stem)
    return Sequence(path.stem, path, path, truth or labels, footage=footage, stated_rate=rate)


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"The rate must be above 0 frames a second, got {rate}")


def is_sequence(folder: Path) -> bool:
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
        if file.is_file():
            return file
    raise InputError(f"{folder} has no detections {name!r}. It has: {', '.join(detection_names(folder)) or 'none'}")


def _read_folder(path: Path, folder: Path, detections: Path | None, truth: Path | None, rate: float | None) -> Sequence:
    info = _read_info(folder / "seqinfo.ini")

    def number(key: str, limit: float) -> float | None:
        try:
            value = float(info[key.lower()].replace(",", "."))
        except KeyError:
            return None
        except ValueError:
            value = math.nan
        if not 0 < value <= limit or (key != "frameRate" and value % 1):
            kind = "a number" if key == "frameRate" else "a whole number"
            raise InputError(
                f"{folder / 'seqinfo.ini'}: {key} must be {kind} above 0, up to {limit:,}, found {info[key.lower()]!r}"
            )
        return value

    width, height, length = number("imWidth", 100_000), number("imHeight", 100_000), number("seqLength", MAX_FRAMES)
    return Sequence(
        Path(os.path.abspath(folder)).name,  # noqa: PTH100 (a link keeps its own name)
        path,
        detections,
        truth or _existing(folder / "gt/gt.txt") or _existing(folder / "gt/label_02.txt"),
        _existing(folder / "gt/ignore.txt"),
        _existing(folder / "gmc.txt"),
        find_footage(folder / info.get("imdir", "img1")) or find_footage(folder / "video.mp4"),
        rate or number("frameRate", 100_000),
        (int(width), int(height)) if width and height else None,
        int(length) if length else None,
        folder,
    )


def _read_info(path: Path) -> dict[str, str]:
    """The keys of seqinfo.ini in lower case, whatever its section is called."""
    if not path.exists():
        return {}
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_file(map(str.strip, read_text(path).split("\n")), source=str(path))
    except configparser.Error as error:
        raise InputError(" ".join(str(error).split())) from error
    return {key: value.strip("\"'") for section in parser.values() for key, value in section.items()}


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None
