"""Finding an input's ground truth and results among files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from noougat_ros.formats import sequence as sequences
from noougat_ros.formats.bags import is_bag
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.scene import is_scene


def is_one_source(path: Path) -> bool:
    """Whether ground truth or results at `path` can only belong to one input."""
    return path.is_file() or is_bag(path) or sequences.is_sequence(path) or is_scene(path)


def find(given: str | Path | None, name: str) -> Path | None:
    if not isinstance(given, Path):
        return None
    places = (
        f"{name}.txt",
        f"{name}.csv",
        f"{name}.json",
        f"{name}.mcap",
        name,
        f"data/{name}.txt",
        f"label_02/{name}.txt",
    )
    for candidate in (given, *(given / place for place in places)):
        if candidate.exists() and is_one_source(candidate):
            return candidate
    raise InputError(f"{given} has nothing for {name}: no {name}.txt, and no bag or sequence folder of that name")


def with_truth(sequence: sequences.Sequence, labels: sequences.Sequence) -> sequences.Sequence:
    """The labels' own folder also tells what a bare text file does not."""
    open_points = ("ignore_file", "footage", "stated_rate", "stated_size", "stated_length")
    filled = {name: getattr(sequence, name) or getattr(labels, name) for name in open_points}
    return replace(sequence, truth_file=labels.truth_file, **filled)


def holds_tracks(sequence: sequences.Sequence) -> bool:
    """A lone file in which ids last, and never repeat within a frame."""
    path = sequence.path
    if (
        path != sequence.detections_file
        or path.absolute().parent.name in ("det", "det_02", "gt", "label_02")
        or not sequence.detections
    ):
        return False
    rows = sequence.detections[sequence.detections.ids >= 0]
    distinct = len(np.unique(np.column_stack([rows.frames, rows.ids, rows.classes]), axis=0))
    return distinct == len(rows) > len(np.unique(rows.ids))


def labels_at(path: Path) -> sequences.Sequence:
    """The ground truth in a file, a folder of YOLO labels or a sequence folder, with what is known of its frames."""
    labels = sequences.read_sequence(path)
    truth_file = path if labels.detections_file == path else labels.truth_file
    if not truth_file:
        raise InputError(f"{path} has no gt/gt.txt")
    return replace(labels, detections_file=None, truth_file=truth_file)
