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
from noougat_ros.formats.footage import Footage, VideoFile, find_footage, grabbed_times, open_capture, stated_rate
from noougat_ros.formats.recordings.base import Labelled, Recording, Selection
from noougat_ros.formats.sequence import Sequence, check_rate, detection_names, is_sequence, read_sequence
from noougat_ros.tracking.settings import MAX_DETECTIONS

START = 10 * SECOND
"""The first frame's stamp. ROS takes a time of zero to mean that there is none."""

FRAME_ID = "camera"


class SequenceRecording(Recording):
    def __init__(self, path: Path, selection: Selection) -> None:
        selection.refuse(f"{path} is not a bag", "camera_info")
        sequence = _read(path, selection)
        self._times: list[float] = []  # a video's own, where nothing else gives the rate
        if selection.images:
            sequence = self._fitted_to_footage(sequence)
        self.sequence = sequence
        self.name, self.path, self.files = sequence.name, path, sequence.files
        self._with_motion = selection.camera_motion
        if self._with_motion and not sequence.motion_file:
            raise InputError(f"{path} has no gmc.txt to take the camera's motion from")

    def __len__(self) -> int:
        return self.sequence.length

    def stamp(self, frame: int) -> int:
        if frame < len(self._times):
            return START + round(self._times[frame] * SECOND)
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
        if not len(self):
            raise InputError(f"{sequence.detections_file} is empty, and nothing else gives any frames")
        self.warn_of_assumptions(warn)
        for note in sequence.notes:
            warn(note)
        labels = self._labels(found)
        motion = sequence.camera_motion if self._with_motion else None
        for frame in range(len(self)):
            rows, stamp = slice(starts[frame], starts[frame + 1]), self.stamp(frame)
            message = SensorFrame(stamp, FRAME_ID, found.boxes[rows], found.scores[rows], labels[rows].tolist())
            moved = None if motion is None else motion[frame]
            yield message._replace(received=stamp, number=frame, image_size=sequence.image_size, camera_motion=moved)

    def warn_of_assumptions(self, warn: Warn) -> None:
        if not self.sequence.stated_rate:
            warn(f"Nothing states the frame rate, so {self.sequence.rate:g} Hz is assumed. Set it with --rate")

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

    def _fitted_to_footage(self, sequence: Sequence) -> Sequence:
        """Footage that the user names gives the length, and a video the times too, unless those are stated."""
        footage = sequence.footage
        if isinstance(footage, VideoFile) and not sequence.stated_rate:
            capture = open_capture(footage.path)
            self._times = list(grabbed_times(capture))
            sequence = dataclasses.replace(sequence, stated_rate=stated_rate(capture))
        length = sequence.stated_length or len(self._times) or len(footage or ())
        return dataclasses.replace(sequence, stated_length=length)

    def _labels(self, boxes: Boxes) -> Array:
        names = boxes.class_names or self.sequence.standard_class_names
        numbers, rows = np.unique(boxes.classes, return_inverse=True)
        return np.array([class_label(number, names) for number in numbers.tolist()], object)[rows]

    def _image(self, footage: Footage | None, frame: int) -> Array:
        if footage is None or (image := footage.image(frame)) is None:
            raise InputError(f"{self.path} has no image for frame {frame + 1}")
        return image


def _read(path: Path, selection: Selection) -> Sequence:
    """A folder that holds only images is a sequence without detections."""
    truth = Path(selection.truth) if selection.truth else None
    if path.is_dir() and not is_sequence(path) and not selection.detections and (footage := find_footage(path)):
        check_rate(selection.rate)
        return Sequence(path.resolve().name, path, truth_file=truth, footage=footage, stated_rate=selection.rate)
    if (images := Path(selection.images) if selection.images else None) and not images.exists():
        raise InputError(f"{path} is not a bag, so --images must name a video or a folder of images, not {images}")
    name, rate, size = selection.detections, selection.rate, selection.image_size
    return read_sequence(path, detections=name, truth=truth, rate=rate, images=images, image_size=size)
