"""A sequence as a recording: every frame's detections arrive at its capture time."""

import copy
import dataclasses
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.boxes import Boxes, class_label
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import Footage
from noougat_ros.formats.recordings.base import Labelled, Recording, Selection
from noougat_ros.formats.sequence import detection_names, read_sequence
from noougat_ros.tracking.settings import MAX_DETECTIONS

START = 10 * SECOND
"""The first frame's stamp. ROS takes a time of zero to mean that there is none."""

FRAME_ID = "camera"


class SequenceRecording(Recording):
    def __init__(self, path: Path, selection: Selection) -> None:
        truth = Path(selection.truth) if selection.truth else None
        self.sequence = sequence = read_sequence(
            path, detections=selection.detections, truth=truth, rate=selection.rate
        )
        self.name, self.path, self.files = sequence.name, path, sequence.files
        self._with_motion = selection.camera_motion
        if self._with_motion and not sequence.motion_file:
            raise InputError(f"{path} has no gmc.txt to take the camera's motion from")

    def __len__(self) -> int:
        return self.sequence.length

    def stamp(self, frame: int) -> int:
        return START + round(frame * SECOND / self.sequence.rate)

    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        sequence = self.sequence
        if (found := sequence.detections) is None:
            choices = [*detection_names(self.path), *(["gt/gt.txt"] if sequence.truth_file else [])]
            hint = f". Pass --detections with one of: {', '.join(choices)}" if choices else ""
            raise InputError(f"{self.path} has no det/det.txt{hint}")
        starts = found.starts(len(self))
        if (sizes := np.diff(starts)).max(initial=0) > MAX_DETECTIONS:
            raise InputError(
                f"{sequence.detections_file}: one frame has {sizes.max()} boxes, over the limit of {MAX_DETECTIONS}"
            )
        if not sequence.stated_rate:
            warn(f"Nothing states the frame rate, so {sequence.rate:g} Hz is assumed. Set it with --rate")
        labels = self._labels(found)
        motion = sequence.camera_motion if self._with_motion else None
        for frame in range(len(self)):
            rows, stamp = slice(starts[frame], starts[frame + 1]), self.stamp(frame)
            message = SensorFrame(stamp, FRAME_ID, found.boxes[rows], found.scores[rows], labels[rows].tolist())
            moved = None if motion is None else motion[frame]
            yield message._replace(received=stamp, number=frame, image_size=sequence.image_size, camera_motion=moved)

    def image_count(self) -> int:
        return min(len(self), len(self.sequence.footage or ()))

    def images(self) -> Iterator[CameraImage]:
        footage = copy.copy(self.sequence.footage)  # a video that two streams shared would be rewound at every step
        for frame in range(self.image_count()):
            yield CameraImage(self.stamp(frame), partial(self._image, footage, frame), self.stamp(frame), FRAME_ID)

    def truth(self) -> Iterator[Labelled] | None:
        truth = self.sequence.truth
        return None if truth is None else self.timed(truth)

    def ignored(self) -> Iterator[Labelled]:
        return self.timed(self.sequence.ignore) if self.sequence.ignore else iter(())

    def timed(self, boxes: Boxes) -> Iterator[Labelled]:
        """Rows from any text file, at this sequence's times."""
        named = dataclasses.replace(boxes, classes=self._labels(boxes))
        for frame, rows in enumerate(named.by_frame(len(self))):
            yield Labelled(self.stamp(frame), self.stamp(frame), rows)

    def _labels(self, boxes: Boxes) -> Array:
        names = boxes.class_names or self.sequence.standard_class_names
        numbers, rows = np.unique(boxes.classes, return_inverse=True)
        return np.array([class_label(number, names) for number in numbers.tolist()], object)[rows]

    def _image(self, footage: Footage | None, frame: int) -> Array:
        if footage is None or (image := footage.image(frame)) is None:
            raise InputError(f"{self.path} has no image for frame {frame + 1}")
        return image
