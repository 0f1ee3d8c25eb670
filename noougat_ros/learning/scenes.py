"""What training draws its clips from: labelled sequences, and sequences labelled by the tracker itself."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.sequence import Sequence, detection_names, read_sequence
from noougat_ros.tracking.tracks import Array


@dataclass(frozen=True)
class Scene:
    """Frames at a steady rate.

    Attributes:
        truth: The objects. One with a score of 0 is neither a hit nor a miss for a detection that finds it.
        detections: The output of each real detector that has been run on the scene.
        ignore: Regions that nobody labelled.
        camera_motion: (length, 2, 3), if known.
    """

    rate: float
    length: int
    image_size: tuple[int, int]
    truth: Boxes
    detections: tuple[Boxes, ...] = ()
    ignore: Boxes | None = None
    camera_motion: Array | None = None


def usable(boxes: Boxes) -> Boxes:
    sizes = boxes.boxes[:, 2:] - boxes.boxes[:, :2]
    return boxes[((sizes > 0) & np.isfinite(sizes)).all(1) & np.isfinite(boxes.scores)]


def labelled_scene(folder: Path, sequence: Sequence, truth: Boxes) -> Scene:
    names = detection_names(folder) if folder.is_dir() else []
    detections = [read_sequence(folder, detections=name).detections for name in names] or [sequence.detections]
    return Scene(
        sequence.rate,
        sequence.length,
        sequence.image_size,
        usable(truth),
        tuple(usable(boxes) for boxes in detections if boxes),
        sequence.ignore,
        sequence.camera_motion,
    )
