"""A bag as a recording."""

from collections.abc import Iterator
from functools import cached_property, partial

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.storage import MessageSource
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, Decoder
from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.recordings import topics
from noougat_ros.formats.recordings.base import Labelled, Recording, Selection
from noougat_ros.formats.recordings.labels import decode_labels
from noougat_ros.formats.sequence import check_rate

_Camera = tuple[tuple[int, int], str]  # image size and frame_id

_IMAGE_TYPES = (IMAGE_TYPE, COMPRESSED_IMAGE_TYPE)
_UNKNOWN_CAMERA: _Camera = ((0, 0), "")


class BagRecording(Recording):
    """Each topic is chosen when it is first needed, so a doubt about one that is not used stops nothing."""

    def __init__(self, bag: MessageSource, selection: Selection) -> None:
        if selection.camera_motion:
            raise InputError(f"{bag.path} is a bag, and only sequences have a gmc.txt with the camera's motion")
        check_rate(selection.rate)
        self.bag, self.name, self.path = bag, bag.name, bag.path
        self.files = [*bag.files, *([bag.path / "metadata.yaml"] if bag.path.is_dir() else [])]
        self._selection = selection
        self._passes: dict[str, _Decoding] = {}  # the last finished one of each topic
        self._needed: list[str] = []
        if selection.images:  # a misspelt name is an error even if no image is used
            topics.named(bag, selection.images, _IMAGE_TYPES)

    @cached_property
    def detections_topic(self) -> Topic:
        if self._selection.detections:
            return topics.named(self.bag, self._selection.detections, ADAPTERS)
        fitting = topics.of_type(self.bag, ADAPTERS)
        if topic := topics.only(self.bag, topics.detector_outputs(fitting), "--detections"):
            return topic
        if fitting:
            raise InputError(
                f"{self.path} has ground truth or a tracker's output, but no detector's. "
                f"To track one of those, pass --detections with one of: {topics.listing(fitting)}"
            )
        damage = "".join(f"; {cause}" for cause in self.bag.missing(()))
        raise InputError(
            f"{self.path} has no {DETECTIONS_TYPE} messages, nor another known detector's{damage}. "
            f"Its topics are: {topics.listing(self.bag.topics.values(), types=True)}"
            + (
                ". To track in its images, pass --tracktor WEIGHTS or --detector MODEL"
                if topics.of_type(self.bag, _IMAGE_TYPES)
                else ""
            )
        )

    @cached_property
    def image_topic(self) -> Topic | None:
        if self._selection.images:
            return topics.named(self.bag, self._selection.images, _IMAGE_TYPES)
        fitting = topics.camera_images(topics.of_type(self.bag, _IMAGE_TYPES))
        return topics.only(self.bag, self._near_detections(fitting), "--images")

    def __len__(self) -> int:
        return self.detections_topic.messages

    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        topic, rate = self.detections_topic, self._selection.rate
        info, camera = self.camera(warn)
        info_decoder = Decoder(info) if info else None
        decoding = _Decoding(topic)
        first = last_info = None
        for name, received, data in self.bag.messages([topic.name, *([info.name] if info else [])]):
            if info_decoder and name != topic.name:
                if data[12:] != last_info:  # all but the stamp
                    camera, last_info = _camera_or(camera, info_decoder, data), data[12:]
            elif message := decoding.read(data):
                stamp = message.stamp or received
                first = stamp if first is None else first
                number = round((stamp - first) * rate / SECOND) if rate else decoding.count - 1
                yield message._replace(received=received, number=number, image_size=camera[0], camera_frame=camera[1])
        self._finish(decoding)

    def image_count(self) -> int:
        """Whoever asks depends on every image, so from now on `missing` covers them."""
        self._needed = [self.image_topic.name] if self.image_topic else []
        return self.image_topic.messages if self.image_topic else 0

    def images(self) -> Iterator[CameraImage]:
        return topic_images(self.bag, self.image_topic) if self.image_topic else iter(())

    @cached_property
    def truth_topic(self) -> Topic | None:
        if self._selection.truth:
            return topics.named(self.bag, self._selection.truth, [DETECTIONS_TYPE])
        fitting = list(filter(topics.is_truth, topics.of_type(self.bag, [DETECTIONS_TYPE])))
        return topics.only(self.bag, self._near_detections(fitting), "--truth")

    def truth(self) -> Iterator[Labelled] | None:
        return self.labelled(self.truth_topic.name) if self.truth_topic else None

    def ignored(self) -> Iterator[Labelled]:
        topic = self.bag.topics.get(f"{self.truth_topic.name}/ignore") if self.truth_topic else None
        return self.labelled(topic.name) if topic and topic.messages else iter(())

    def labelled(self, name: str) -> Iterator[Labelled]:
        """Any Detection2DArray topic, with its ids."""
        topic = topics.named(self.bag, name, [DETECTIONS_TYPE])
        decoding = _Decoding(topic)
        named_ids: dict[str, int] = {}
        for _, received, data in self.bag.messages([topic.name]):
            if message := decoding.read(data, with_ids=True):
                yield Labelled(message.stamp, received, decode_labels(message, decoding.count - 1, named_ids))
        self._finish(decoding)

    def missing(self) -> list[str]:
        refusals = [
            f"{done.refused} of {done.count} messages on {name} were refused: {done.cause}"
            for name, done in self._passes.items()
            if done.refused
        ]
        return [*self.bag.missing([*self._passes, *self._needed]), *refusals]

    def _finish(self, decoding: "_Decoding") -> None:
        self._passes[decoding.topic.name] = decoding
        if decoding.refused == decoding.count:
            raise InputError(f"{self.path}: nothing on {decoding.topic.name} can be read: {'; '.join(self.missing())}")

    @property
    def _has_detector(self) -> bool:
        return bool(self._selection.detections or topics.detector_outputs(topics.of_type(self.bag, ADAPTERS)))

    def _near_detections(self, fitting: list[Topic]) -> list[Topic]:
        if len(fitting) < 2 or not self._has_detector:
            return fitting
        return topics.nearest(fitting, self.detections_topic.name)

    def camera(self, warn: Warn) -> tuple[Topic | None, _Camera]:
        """The detector's camera_info topic and its first message, which stands for the time before it too."""
        if self._selection.camera_info:
            fitting = [topics.named(self.bag, self._selection.camera_info, [CAMERA_INFO_TYPE])]
        else:
            fitting = topics.of_type(self.bag, [CAMERA_INFO_TYPE])
            own = self.detections_topic if self._has_detector else self.image_topic
            fitting = topics.nearest(fitting, self._selection.images or (own.name if own else ""))
        found = [
            (topic, _camera_or(_UNKNOWN_CAMERA, Decoder(topic), topics.first_message(self.bag, topic)))
            for topic in fitting
        ]
        if len(found) > 1 and self._has_detector:
            detections = _Decoding(self.detections_topic).read(topics.first_message(self.bag, self.detections_topic))
            found = [pair for pair in found if detections and pair[1][1] == detections.frame_id] or found
        if len({size for _, (size, _) in found}) > 1:
            warn(f"No camera_info is used. Pass --camera-info with one of: {topics.listing([t for t, _ in found])}")
            return None, _UNKNOWN_CAMERA
        if len(found) > 1:  # they agree on the size, but whose frame it is stays unknown
            return None, (found[0][1][0], "")
        return found[0] if found else (None, _UNKNOWN_CAMERA)


def topic_images(bag: MessageSource, topic: Topic) -> Iterator[CameraImage]:
    decoder = Decoder(topic)
    for _, received, data in bag.messages([topic.name]):
        try:
            stamp, frame_id = decoder.header(data)
        except MessageError:  # decoding it will say so
            stamp, frame_id = received, ""
        yield CameraImage(stamp or received, partial(_decode_image, decoder, data), received, frame_id, stamp != 0)


class _Decoding:
    """One pass over a topic of boxes. A message that cannot be read is skipped, and counts as missing."""

    def __init__(self, topic: Topic) -> None:
        if topic.encoding not in ("cdr", "ros1"):
            raise InputError(f"{topic.name} is stored as {topic.encoding!r}; only cdr and ros1 can be read")
        self.topic, self._decoder = topic, Decoder(topic)
        self.count, self.refused, self.cause = 0, 0, ""

    def read(self, data: bytes, *, with_ids: bool = False) -> SensorFrame | None:
        self.count += 1
        try:
            return self._decoder.detections(data, with_ids=with_ids)
        except MessageError as error:
            self.refused += 1
            self.cause = self.cause or str(error)
            return None


def _camera_or(known: _Camera, decoder: Decoder, data: bytes) -> _Camera:
    try:
        return decoder.camera_info(data)
    except MessageError:
        return known


def _decode_image(decoder: Decoder, data: bytes) -> Array:
    from noougat_ros.formats.images import decode_image

    return decode_image(decoder.message(data))
