"""Message types beyond the fast codec: images, and detections from before Galactic. `rosbags` does the work."""

import struct
from functools import cache
from typing import Any

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.bags.storage import Topic
from noougat_ros.formats.messages.cdr import MAX_TEXT, CdrReader, MessageError, unpack_text
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE, definitions
from noougat_ros.formats.messages.detections import decode_detections
from noougat_ros.tracking.settings import MAX_DETECTIONS

IMAGE_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE_TYPE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"

_FOXY = {
    "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "ObjectHypothesisWithPose": "string id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\n"
    "sensor_msgs/Image source_img\nbool is_tracking\nstring tracking_id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}


@cache
def typestore(*, foxy: bool = False) -> Any:
    """The standard ROS 2 types, with vision_msgs and this package's messages."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, types = get_typestore(Stores.ROS2_HUMBLE), {}
    texts = {f"vision_msgs/msg/{name}": text for name, text in _FOXY.items()} if foxy else definitions()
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
            return _from_object(self.message(data, foxy=True))
        try:
            detections = decode_detections(data, with_ids=with_ids)
        except MessageError as error:
            if self._layout:
                raise
            try:
                detections, self._layout = _from_object(self.message(data, foxy=True)), "foxy"
            except MessageError:
                raise error from None
        if len(detections.boxes):
            self._layout = self._layout or "current"
        return detections

    def _own_store(self) -> Any:
        if self._ros1_store is None:
            from rosbags.typesys import Stores, get_types_from_msg, get_typestore

            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(self._topic.definition, self._topic.type))
            self._ros1_store = store
        return self._ros1_store


def _from_object(message: Any) -> SensorFrame:
    """Noetic's or Foxy's Detection2DArray, or a newer one carried over a ROS 1 bridge."""
    rows, classes, ids = [], [], []
    try:
        if len(message.detections) > MAX_DETECTIONS:
            raise MessageError(f"{len(message.detections)} detections in one message are over {MAX_DETECTIONS}")
        for detection in message.detections:
            hypotheses = [getattr(result, "hypothesis", result) for result in detection.results]
            best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
            box = detection.bbox
            centre = getattr(box.center, "position", box.center)
            rows.append((centre.x, centre.y, box.size_x, box.size_y, box.center.theta, best.score if best else 1.0))
            classes.append(str(getattr(best, "class_id", getattr(best, "id", ""))))
            ids.append(str(getattr(detection, "tracking_id", getattr(detection, "id", ""))))
        stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
    except AttributeError as error:
        raise MessageError(f"the bag's definition of {DETECTIONS_TYPE} is not a known one: {error}") from error
    values = np.array(rows, float).reshape(-1, 6)
    centres, sizes, theta = values[:, :2], values[:, 2:4], values[:, 4:5]
    with np.errstate(invalid="ignore", over="ignore"):
        upright = sizes * np.abs(np.cos(theta)) + sizes[:, ::-1] * np.abs(np.sin(theta))
        half = np.where(sizes > 0, upright, sizes) / 2
        boxes = np.hstack([centres - half, centres + half])
    return SensorFrame(stamp, message.header.frame_id, boxes, values[:, 5].copy(), classes, None, ids)
