"""Which of a bag's topics belong together as one sensor: a detector's, and its camera's."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.storage import MessageSource
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, Decoder
from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.recordings import topics

_DEPTH_ENCODINGS = ("16UC1", "32FC1")
_FLAT_TYPES = ("vision_msgs/msg/Detection2DArray", "ultralytics_ros/msg/YoloResult")


class SensorTopics(NamedTuple):
    """A sensor that measures in 3D has only `detections`. `image` is for drawing on."""

    name: str
    detections: Topic
    camera_info: Topic | None = None
    depth: Topic | None = None
    image: Topic | None = None

    def __str__(self) -> str:
        others = [topic.name for topic in (self.camera_info, self.depth) if topic]
        return self.detections.name + (f" with {' and '.join(others)}" if others else "")


class SensorFinder:
    """Topics go together by the frame_id of their first messages, or else by their namespaces."""

    def __init__(self, bag: MessageSource) -> None:
        self._bag = bag
        self._firsts: dict[str, bytes] = {}
        self.in_pixels = cache(self._in_pixels)

    def detectors(self, names: Sequence[str] = ()) -> dict[str, Topic]:
        """The topics with these names, or else every detector's, by a name for each sensor."""
        bag = self._bag
        found = list(dict.fromkeys(topics.named(bag, name, ADAPTERS) for name in names))
        if not (found := found or topics.detector_outputs(topics.of_type(bag, ADAPTERS), metres=True)):
            raise InputError(
                f"{bag.path} has no messages of a known detector{''.join(f'; {cause}' for cause in bag.missing(()))}. "
                f"Its topics are: {topics.listing(bag.topics.values(), types=True)}"
            )
        short = [_word(topic.name.rpartition("/")[0]) or "camera" for topic in found]
        counts = Counter(short)
        sensors: dict[str, Topic] = {}
        for name, topic in zip(short, found, strict=True):
            name = name if counts[name] == 1 else _word(topic.name) or name
            sensors[f"{name}_{len(sensors)}" if name in sensors else name] = topic
        return sensors

    def resolved(self, name: str, types: Collection[str]) -> Topic | None:
        """The topic that a node would call `name`, in whichever namespace it ran, if just one fits."""
        fitting = topics.of_type(self._bag, types)
        exact = [topic for topic in fitting if topic.name.lstrip("/") == name.lstrip("/")]
        found = exact or [topic for topic in fitting if topic.name.endswith(f"/{name}")]
        return found[0] if len(found) == 1 else None

    def sensor(
        self, name: str, detections: Topic, info: Topic | None = None, depth: Topic | None = None
    ) -> SensorTopics:
        """With its camera's topics, where they are not given."""
        if not self.in_pixels(detections):
            return SensorTopics(name, detections)
        frame_id = self._frame_id(detections)
        fitting = [info] if info else self._near(topics.of_type(self._bag, [CAMERA_INFO_TYPE]), frame_id, detections)
        if len({self._first(topic)[12:] for topic in fitting}) > 1:  # copies of one calibration leave no doubt
            raise InputError(
                f"{self._bag.path} has several cameras that fit {detections.name}: {topics.listing(fitting)}. "
                "Pass --camera-info with one, or --params with each sensor's camera_info_topic"
            )
        if not fitting:
            return SensorTopics(name, detections)
        info, frame_id = fitting[0], self._frame_id(fitting[0])
        aligned = [topic for topic in self._depth_images if self._frame_id(topic) == frame_id]
        depth = depth or next(iter(topics.nearest(aligned, info.name)), None)
        pictures = topics.of_type(self._bag, [IMAGE_TYPE, COMPRESSED_IMAGE_TYPE])
        pictures = topics.camera_images([topic for topic in pictures if topic not in self._depth_images])
        own = [topic for topic in pictures if self._frame_id(topic) in (frame_id, "")]
        return SensorTopics(name, detections, info, depth, next(iter(topics.nearest(own, info.name)), None))

    @cached_property
    def _depth_images(self) -> list[Topic]:
        def is_depth(topic: Topic) -> bool:
            try:
                return Decoder(topic).message(self._first(topic)).encoding in _DEPTH_ENCODINGS
            except MessageError:
                return False

        named = (topic for topic in topics.of_type(self._bag, [IMAGE_TYPE]) if "depth" in topic.name.lower())
        return list(filter(is_depth, named))

    def _near(self, fitting: list[Topic], frame_id: str, detections: Topic) -> list[Topic]:
        fitting = [topic for topic in fitting if self._frame_id(topic) == frame_id] or fitting
        return topics.nearest(topics.camera_images(fitting), detections.name)

    def _in_pixels(self, topic: Topic) -> bool:
        """Whether a detector's boxes are, which for some types only a message with a box shows."""
        decoder, frame_id = Decoder(topic), self._frame_id(topic)
        if topic.type in _FLAT_TYPES:
            return True
        for message in self._bag.messages([topic.name]):
            try:
                if len((frame := decoder.detections(message.data)).boxes):
                    return frame.space != "ground"
            except MessageError:
                continue
        return any(self._frame_id(info) == frame_id for info in topics.of_type(self._bag, [CAMERA_INFO_TYPE]))

    def _frame_id(self, topic: Topic) -> str:
        try:
            return Decoder(topic).header(self._first(topic))[1].lstrip("/")
        except MessageError:
            return ""

    def _first(self, topic: Topic) -> bytes:
        if topic.name not in self._firsts:
            self._firsts[topic.name] = topics.first_message(self._bag, topic)
        return self._firsts[topic.name]


def _word(name: str) -> str:
    """A name that can be a sensor's, or nothing."""
    return re.sub(r"^[^A-Za-z]+", "", re.sub(r"\W+", "_", name, flags=re.ASCII)).rstrip("_")
