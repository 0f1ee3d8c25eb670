"""A detector as a pipeline's source: a recording's images in, frames of detections out."""

import heapq
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from operator import attrgetter

import numpy as np

from noougat_ros.core import Warn, no_warning
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.bags import Message, Topic
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.recordings import Recording
from noougat_ros.formats.recordings.bag import BagRecording
from noougat_ros.formats.recordings.base import numbered_frames, require_images
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.pipeline.replay import decoded_ahead
from noougat_ros.pipeline.settings import DetectorSettings
from noougat_ros.vision.detectors.models import ImageDetector, load_detector
from noougat_ros.vision.detectors.settings import ModelSettings

_LISTED = 100  # of a model's classes, in a message


class DetectedRecording(Recording):
    """A recording whose detections are a model's. Each pass over `frames` runs the model anew.

    Boxes and scores are rounded as a saved table has them, so that the table gives the very same tracks.

    Attributes:
        listeners: Each gets every frame, before any class is filtered out.
    """

    def __init__(self, source: Recording, model: ModelSettings, rate: float | None = None) -> None:
        require_images(source, "--detector works on images")
        self.name, self.path, self.files = source.name, source.path, source.files
        self._source, self._rate, self._lost, self._cause = source, rate, 0, ""
        self._detector: ImageDetector = load_detector(model)
        self.listeners: list[Callable[[SensorFrame], object]] = []

    def check_classes(self, settings: DetectorSettings, warn: Warn) -> None:
        """Before the slow part: name the wanted classes that the model does not have."""
        labels = self._detector.classes
        wanted = ClassMap(settings.classes, settings.class_names, settings.class_groups).among(labels)
        if labels and (absent := [name for name in wanted if name not in labels]):
            text = f"The detector has no class {', '.join(absent)}. It has: {', '.join(labels[:_LISTED])}"
            if len(absent) == len(wanted):
                raise InputError(text)
            warn(text)

    def __len__(self) -> int:
        return self._source.image_count()

    def image_count(self) -> int:
        return self._source.image_count()

    def images(self) -> Iterator[CameraImage]:
        return self._source.images()

    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        self._lost, names = 0, dict(enumerate(self._detector.classes))
        with closing(decoded_ahead(self._source)) as images:
            for header, image in numbered_frames(images, self._rate):
                try:
                    pixels = image.decode()
                except ValueError as error:
                    self._lost, self._cause = self._lost + 1, self._cause or str(error)
                    continue
                found = self._detector.detect(pixels)
                frame = header._replace(
                    boxes=np.round(found.boxes.astype(float), 2),
                    scores=np.round(found.scores.astype(float), 4),
                    classes=[names.get(number, str(number)) for number in found.classes.tolist()],
                    image_size=(pixels.shape[1], pixels.shape[0]),
                )
                for listener in self.listeners:
                    listener(frame)
                yield frame

    def missing(self) -> list[str]:
        lost = [f"{self._lost} of {len(self)} images cannot be read: {self._cause}"] if self._lost else []
        return [*self._source.missing(), *lost]


class DetectedBag:
    """It reads as the bag of `source` does, with one more `topic`: the model's detections in one camera's images."""

    def __init__(self, source: BagRecording, model: ModelSettings) -> None:
        self._bag, self.detected = source.bag, DetectedRecording(source, model)
        self.name, self.path, self.files = source.name, source.path, source.files
        assert source.image_topic
        name = f"{source.image_topic.name.removesuffix('/compressed')}/detector"
        self.topic = Topic(name, DETECTIONS_TYPE, "cdr", messages=len(self.detected))
        self.topics = self._bag.topics | {name: self.topic}

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        name = self.topic.name
        frames = self.detected.frames(no_warning) if topics is None or name in topics else ()
        found = (Message(name, frame.received, encode_detections(*frame[:5])) for frame in frames)
        others = [topic for topic in (self.topics if topics is None else topics) if topic != name]
        return heapq.merge(self._bag.messages(others), found, key=attrgetter("received"))

    def missing(self, topics: Collection[str]) -> list[str]:
        others = self._bag.missing([topic for topic in topics if topic != self.topic.name])
        return list(dict.fromkeys([*others, *self.detected.missing()]))
