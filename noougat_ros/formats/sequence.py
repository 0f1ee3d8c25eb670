"""Finding a sequence: a MOTChallenge folder, or one file of boxes with what lies beside it."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import find_footage
from noougat_ros.formats.sequence_info import read_info
from noougat_ros.formats.sequence_record import Sequence
from noougat_ros.formats.yolo import is_yolo_folder

__all__ = ["Sequence", "check_rate", "detection_names", "find_sequences", "is_sequence", "read_sequence", "search"]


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
