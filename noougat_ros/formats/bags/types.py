"""A bag's messages, whichever ROS release wrote them. Beyond the fast codec, `rosbags` does the work."""

import struct
from functools import cache, cached_property
from typing import Any

from noougat_ros.core import SECOND
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.bags.storage import Topic
from noougat_ros.formats.detectors.interfaces import INTERFACES
from noougat_ros.formats.detectors.reader import Decode, adapt, decoder_for
from noougat_ros.formats.messages.cdr import MAX_TEXT, CdrReader, MessageError, unpack_text
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE, definitions
from noougat_ros.formats.messages.detections import decode_detections

IMAGE_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE_TYPE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
DETECTIONS_3D_TYPE = "vision_msgs/msg/Detection3DArray"

_FOXY = {
    "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "ObjectHypothesisWithPose": "string id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\n"
    "sensor_msgs/Image source_img\nbool is_tracking\nstring tracking_id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}


@cache
def typestore(*, foxy: bool = False) -> Any:
    """The standard ROS 2 types, with the detectors' and this package's messages."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, types = get_typestore(Stores.ROS2_HUMBLE), {}
    texts = {f"vision_msgs/msg/{name}": text for name, text in _FOXY.items()} if foxy else definitions() | INTERFACES
    for name, text in texts.items():
        types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


def image_size_of(info: Any) -> tuple[int, int]:
    """The width and height that a CameraInfo's images have after cropping and binning."""
    width, height = info.roi.width or info.width, info.roi.height or info.height
    return width // (info.binning_x or 1), height // (info.binning_y or 1)


class Decoder:
    """Reads one topic's messages, whichever ROS release wrote them. A damaged one is a MessageError."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._ros1 = topic.encoding == "ros1"
        self._ros1_store: Any = None
        self._layout: str | None = "ros1" if self._ros1 else None

    def message(self, data: bytes, *, foxy: bool = False) -> Any:
        """The message as an object with its fields."""
        try:
            if not self._ros1:
                return typestore(foxy=foxy).deserialize_cdr(data, self._topic.type)
            return self._own_store().deserialize_ros1(data, self._topic.type)
        except ImportError:
            raise
        except Exception as error:  # rosbags lets assertion, struct, index and key errors through
            raise MessageError(f"the message is not a valid {self._topic.type}") from error

    def cdr(self, data: bytes) -> bytes:
        """A message of a standard type as ROS 2 has it."""
        try:
            return bytes(typestore().ros1_to_cdr(data, self._topic.type)) if self._ros1 else data
        except Exception as error:  # as above
            raise MessageError(f"the message is not a valid {self._topic.type}") from error

    def standard_message(self, data: bytes) -> Any:
        """As `message`, with the fields that ROS 2 gives a standard type: ROS 1 spells some in capitals."""
        return Decoder(self._topic._replace(encoding="cdr")).message(self.cdr(data))

    def header(self, data: bytes) -> tuple[int, str]:
        """The stamp and frame_id, without reading the rest."""
        if not self._ros1:
            return CdrReader(data).header()
        seconds, nanoseconds, length = struct.unpack("<4xIII", data[:16].ljust(16, b"\0"))
        return int(seconds * SECOND + nanoseconds), unpack_text(data[16 : 16 + min(length, MAX_TEXT)])

    def camera_info(self, data: bytes) -> tuple[tuple[int, int], str]:
        info = self.message(data)
        return image_size_of(info), info.header.frame_id

    def detections(self, data: bytes, *, with_ids: bool = False) -> SensorFrame:
        """Many ROS 2 bags hold no definitions, so the first message with a detection shows which layout it is."""
        if self._layout in ("ros1", "foxy"):
            return self._old_detections(data)
        if self._topic.type != DETECTIONS_TYPE:
            return self._decode(data)
        try:
            detections = decode_detections(data, with_ids=with_ids)
        except MessageError as error:
            if self._layout:
                raise
            try:
                detections, self._layout = self._old_detections(data), "foxy"
            except MessageError:
                raise error from None
        if len(detections.boxes):
            self._layout = self._layout or "current"
        return detections

    @cached_property
    def _decode(self) -> Decode:
        return decoder_for(self._topic.type, self._topic.definition)

    def _old_detections(self, data: bytes) -> SensorFrame:
        return adapt(self._topic.type, self.message(data, foxy=True))

    def _own_store(self) -> Any:
        if self._ros1_store is None:
            from rosbags.typesys import Stores, get_types_from_msg, get_typestore

            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(self._topic.definition, self._topic.type))
            self._ros1_store = store
        return self._ros1_store
