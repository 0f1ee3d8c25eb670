"""A bag, a scene folder or a KITTI sequence as all of a robot's sensors and transforms. Times are nanoseconds."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array, Warn, no_warning
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.bags import Bag, Message, Topic, is_bag
from noougat_ros.formats.bags.storage import MessageSource
from noougat_ros.formats.bags.types import (
    CAMERA_INFO_TYPE,
    COMPRESSED_IMAGE_TYPE,
    DETECTIONS_3D_TYPE,
    IMAGE_TYPE,
    Decoder,
)
from noougat_ros.formats.conversion import IGNORED, BagContents, Conversion
from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.detectors.rows import rotations
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.motion import TF_TYPE
from noougat_ros.formats.recordings import topics
from noougat_ros.formats.recordings.bag import BagRecording, topic_images
from noougat_ros.formats.recordings.base import Labelled, Selection
from noougat_ros.formats.recordings.labels import id_number
from noougat_ros.formats.recordings.sensors import SensorFinder, SensorTopics

_STATIC_MESSAGES = 1000  # that are looked at in advance; some robots send theirs again and again


class Labelled3D(NamedTuple):
    """Boxes with identities at one time, in `frame_id`.

    Attributes:
        boxes: (n, 7) the centre, length, width, height and yaw.
        scores: (n,) in ground truth, 0 marks a box that is not scored.
    """

    stamp: int
    frame_id: str
    ids: Array
    classes: Array
    boxes: Array
    scores: Array


class RobotRecording:
    """Any input but a bag is read as the bag that `noougat bag` would make of it, with these `contents`.

    For a bag, `selection.detections` may list several topics, with commas between them.

    Attributes:
        sensors: Those that are found, until `use_sensors` names others.
    """

    def __init__(
        self,
        path: Path,
        selection: Selection | None = None,
        contents: BagContents | None = None,
        warn: Warn = no_warning,
    ) -> None:
        selection, contents = selection or Selection(), contents or BagContents()
        self.bag: MessageSource
        if is_bag(path):
            selection.refuse(f"{path} is tracked in metres", "rate", "camera_motion", "image_size")
            for name in ("detections_3d", "depths", "calib", "oxts"):
                if getattr(contents, name):
                    raise InputError(
                        f"{path} is a bag, so --{name.replace('_', '-')} does not apply. "
                        "Its sensors are found by themselves; --detections A,B chooses among them"
                    )
            self.bag, self._selection = Bag(path), selection
            self.files = self.camera().files
        else:
            self.bag, self._selection = Conversion(path, selection, contents, warn), Selection()
            self.files = self.bag.files
        self.name, self.path, self._warn, self._finder = self.bag.name, self.bag.path, warn, SensorFinder(self.bag)
        self._read: dict[str, None] = {}
        self._refused: dict[str, tuple[int, str]] = {}

    def camera(self) -> BagRecording:
        """The selected images, or the only ones."""
        return BagRecording(self.bag, Selection(images=self._selection.images))

    def add_detector(self, bag: MessageSource, topic: Topic) -> None:
        """Go on with a `bag` that has one more detector. Of the others, only those that are selected are used."""
        names = ",".join(filter(None, [topic.name, self._selection.detections]))
        self.bag, self._finder, self._selection = bag, SensorFinder(bag), replace(self._selection, detections=names)

    @cached_property
    def detectors(self) -> dict[str, Topic]:
        """Those that are selected, or else all, by a name for each sensor."""
        return self._finder.detectors((self._selection.detections or "").replace(",", " ").split())

    @cached_property
    def sensors(self) -> list[SensorTopics]:
        return self._completed({name: (topic, None, None) for name, topic in self.detectors.items()})

    def use_sensors(self, named: Mapping[str, tuple[str, str, str]]) -> None:
        """A parameter file's: each one's topics of detections, camera_info and depth, as its node calls them."""
        find, found = self._finder.resolved, {}
        for name, (detections, info, depth) in named.items():
            if topic := find(detections, ADAPTERS):
                found[name] = topic, find(info, [CAMERA_INFO_TYPE]), find(depth, [IMAGE_TYPE])
        if absent := [f"{name} ({wanted[0]})" for name, wanted in named.items() if name not in found]:
            text = (
                f"{self.path} has no topic, or more than one, for these of the parameter file's sensors: "
                f"{', '.join(absent)}. Its detectors are: {topics.listing(topics.of_type(self.bag, ADAPTERS))}"
            )
            if not found:
                raise InputError(text)
            self._warn(text)
        if self._selection.detections and {topic for topic, _, _ in found.values()} != {*self.detectors.values()}:
            raise InputError("The parameter file names other sensors than --detections does. Leave out one of them")
        self.sensors = self._completed(found)

    @cached_property
    def transform_topics(self) -> list[Topic]:
        """Of several robots' in one bag, those in the namespace of the first sensor."""
        fitting, near = topics.of_type(self.bag, [TF_TYPE]), self.sensors[0].detections.name
        static = [topic for topic in fitting if is_static(topic)]
        return topics.nearest(static, near) + topics.nearest([topic for topic in fitting if topic not in static], near)

    def __len__(self) -> int:
        """The number of detector messages."""
        return sum(sensor.detections.messages for sensor in self.sensors)

    def __bool__(self) -> bool:
        return True

    def messages(self, latency: int | None = None) -> Iterator[Message]:
        """Every sensor's and the transforms. With a `latency`, detections arrive that long after their stamps."""
        detectors, others = self._topics()
        names = [topic.name for topic in (*others, *detectors)]
        self._read |= dict.fromkeys(names)
        if latency is None:
            return self.bag.messages(names)
        delayed = (self.delayed(topic, latency) for topic in detectors)
        return heapq.merge(self.bag.messages(names[: len(others)]), *delayed, key=attrgetter("received"))

    @property
    def message_count(self) -> int:
        return sum(topic.messages for group in self._topics() for topic in group)

    def known_at_start(self) -> Iterator[Message]:
        """The static transforms, ending with the earliest, and each camera's first calibration."""
        static = self.bag.messages([topic.name for topic in self.transform_topics if is_static(topic)])
        yield from reversed(list(islice(static, _STATIC_MESSAGES)))
        for info in dict.fromkeys(sensor.camera_info for sensor in self.sensors if sensor.camera_info):
            yield Message(info.name, 0, topics.first_message(self.bag, info))

    def images(self, sensor: SensorTopics) -> Iterator[CameraImage]:
        return topic_images(self.bag, sensor.image) if sensor.image else iter(())

    def truth(self) -> Iterator[Labelled3D] | None:
        """The ground truth in 3D, or None if there is none."""
        if self._selection.truth:
            return self.labelled(self._selection.truth)
        fitting = list(filter(topics.is_truth, topics.of_type(self.bag, [DETECTIONS_3D_TYPE])))
        return self.labelled(topic.name) if (topic := topics.only(self.bag, fitting, "--truth")) else None

    def labelled(self, name: str) -> Iterator[Labelled3D]:
        """Any Detection3DArray topic, with its ids."""
        topic = topics.named(self.bag, name, [DETECTIONS_3D_TYPE])
        named_ids: dict[str, int] = {}
        decoder = Decoder(topic)
        self._read[topic.name] = None
        self._refused.pop(topic.name, None)
        for _, received, data in self.bag.messages([topic.name]):
            try:
                frame = decoder.detections(data)
                ids = [id_number(str(getattr(each, "id", "")), named_ids) for each in decoder.message(data).detections]
            except MessageError as error:
                self.refuse(topic.name, error)
                continue
            solids = np.zeros((0, 10)) if frame.boxes_3d is None else frame.boxes_3d
            turns = rotations(solids[:, 3:7])
            boxes = np.column_stack([solids[:, :3], solids[:, 7:], np.arctan2(turns[:, 1, 0], turns[:, 0, 0])])
            columns = np.array(ids, np.int64), np.array(frame.classes, object), boxes, frame.scores
            yield Labelled3D(frame.stamp or received, frame.frame_id, *columns)

    def ignored(self) -> Iterator[Labelled]:
        """Regions of the first camera's image in which results are not scored."""
        topic = self.bag.topics.get(IGNORED)
        return BagRecording(self.bag, Selection()).labelled(IGNORED) if topic and topic.messages else iter(())

    def refuse(self, topic: str, error: Exception) -> None:
        """Count a message that cannot be read as missing."""
        count, cause = self._refused.get(topic, (0, str(error)))
        self._refused[topic] = count + 1, cause

    def missing(self) -> list[str]:
        """Why messages that were read so far are incomplete. Empty if they are whole."""
        refusals = [f"{count} messages on {name} were refused: {why}" for name, (count, why) in self._refused.items()]
        return [*self.bag.missing(self._read), *refusals]

    def _topics(self) -> tuple[list[Topic], list[Topic]]:
        """The detectors', and the others that are played."""
        cameras = [topic for sensor in self.sensors for topic in (sensor.camera_info, sensor.depth) if topic]
        detectors = [sensor.detections for sensor in self.sensors]
        return list(dict.fromkeys(detectors)), list(dict.fromkeys([*self.transform_topics, *cameras]))

    def _completed(self, found: Mapping[str, tuple[Topic, Topic | None, Topic | None]]) -> list[SensorTopics]:
        """--camera-info is for the only sensor that has pixels, and --images for the first."""
        sensors, asked = [], self._selection
        chosen = topics.named(self.bag, asked.camera_info, [CAMERA_INFO_TYPE]) if asked.camera_info else None
        cameras = [name for name, (topic, _, _) in found.items() if self._finder.in_pixels(topic)]
        if chosen and len(cameras) != 1:
            raise InputError(f"--camera-info is for one camera, and {self.path} has {len(cameras)} with a detector")
        for name, (detections, info, depth) in found.items():
            sensors.append(self._finder.sensor(name, detections, (name in cameras and chosen) or info, depth))
            if asked.images and name in cameras[:1]:
                image = topics.named(self.bag, asked.images, [IMAGE_TYPE, COMPRESSED_IMAGE_TYPE])
                sensors[-1] = sensors[-1]._replace(image=image)
        if asked.images and not cameras:
            raise InputError(f"{self.path} has no camera with a detector, so --images does not apply")
        return sensors

    def delayed(self, topic: Topic, latency: int) -> Iterator[Message]:
        """A topic's messages, each received `latency` after its stamp if it has one."""
        decoder = Decoder(topic)
        for message in self.bag.messages([topic.name]):
            try:
                stamp = decoder.header(message.data)[0]
            except MessageError:  # decoding it will say so
                stamp = 0
            yield message._replace(received=stamp + latency) if stamp else message


def is_static(topic: Topic) -> bool:
    return topic.name.endswith("tf_static")
