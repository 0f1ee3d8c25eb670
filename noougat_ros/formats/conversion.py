"""A sequence as the bag that a robot would have recorded of it."""

import heapq
from collections.abc import Iterable, Iterator
from operator import attrgetter

from noougat_ros.core import SECOND, Warn
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.bags import Message
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE
from noougat_ros.formats.bags.writer import encode_camera_info, encode_compressed_image
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.recordings import Labelled
from noougat_ros.formats.recordings.labels import encode_labels
from noougat_ros.formats.recordings.sequence import FRAME_ID, SequenceRecording

DETECTIONS, CAMERA_INFO, IMAGES = "/detections", "/camera_info", "/image/compressed"
TRUTH, IGNORED = "/ground_truth", "/ground_truth/ignore"
MAX_LATENCY = 60.0

_JPEG_QUALITY = 90


class Conversion:
    """`topics` maps names to types; `messages` yields `len(self)` messages by receive time."""

    def __init__(self, recording: SequenceRecording, latency: float, warn: Warn, *, images: bool = True) -> None:
        if not 0 <= latency <= MAX_LATENCY:
            raise InputError(f"The latency must lie between 0 and {MAX_LATENCY:g} seconds, got {latency:g}")
        if not len(recording):
            raise InputError(f"{recording.path} has no frames")
        self._recording, sequence = recording, recording.sequence
        self._streams: dict[str, tuple[str, Iterator[Message]]] = {}
        if all(sequence.image_size):
            self._streams[CAMERA_INFO] = CAMERA_INFO_TYPE, self._camera_infos()
        if images and sequence.footage:
            self._streams[IMAGES] = COMPRESSED_IMAGE_TYPE, self._images()
            if len(sequence.footage) != len(recording):
                warn(f"{sequence.footage.path} has {len(sequence.footage)} images for {len(recording)} frames")
        if (truth := recording.truth()) is not None:
            self._streams[TRUTH] = DETECTIONS_TYPE, label_messages(TRUTH, truth)
            if sequence.ignore:
                self._streams[IGNORED] = DETECTIONS_TYPE, label_messages(IGNORED, recording.ignored())
        self._streams[DETECTIONS] = DETECTIONS_TYPE, self._detections(round(latency * SECOND), warn)
        self.topics = {name: kind for name, (kind, _) in self._streams.items()}

    def __len__(self) -> int:
        return len(self._recording) * len(self.topics)

    def messages(self) -> Iterator[Message]:
        return heapq.merge(*(stream for _, stream in self._streams.values()), key=attrgetter("received"))

    def _detections(self, latency: int, warn: Warn) -> Iterator[Message]:
        for frame in self._recording.frames(warn):
            yield Message(DETECTIONS, frame.stamp + latency, encode_detections(*frame[:5]))

    def _camera_infos(self) -> Iterator[Message]:
        for stamp in map(self._recording.stamp, range(len(self._recording))):
            yield Message(CAMERA_INFO, stamp, encode_camera_info(stamp, FRAME_ID, self._recording.sequence.image_size))

    def _images(self) -> Iterator[Message]:
        for frame, picture in enumerate(self._recording.images()):
            data = encode_compressed_image(picture.stamp, FRAME_ID, self._compressed(frame, picture))
            yield Message(IMAGES, picture.stamp, data)

    def _compressed(self, frame: int, picture: CameraImage) -> bytes:
        """JPEG and PNG files go in as they are."""
        footage = self._recording.sequence.footage
        if footage and (file := footage.file(frame)) and file.suffix.lower() != ".bmp":
            return file.read_bytes()
        import cv2

        return cv2.imencode(".jpg", picture.decode(), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def label_messages(topic: str, frames: Iterable[Labelled], frame_id: str = FRAME_ID) -> Iterator[Message]:
    return (Message(topic, received, encode_labels(stamp, frame_id, boxes)) for stamp, received, boxes in frames)
