"""The subscription to a detector, of whichever known type it publishes."""

import importlib
from typing import Any, Protocol

from rclpy.node import Node
from rclpy.type_support import check_for_type_support
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.detectors.reader import decoder_for
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.nodes.subscriptions import RawMessage, RawSubscription
from noougat_ros.pipeline.health import Health


def message_class(kind: str) -> Any:
    """rclpy's class for a type such as yolo_msgs/msg/DetectionArray. A ValueError names a package that is missing."""
    package, _, name = kind.split("/")
    try:
        found = getattr(importlib.import_module(f"{package}.msg"), name)
        check_for_type_support(found)
    except Exception as error:  # a package that was built for another Python raises a class of rosidl's own
        raise ValueError(
            f"{kind} needs the package {package}, which cannot be loaded ({error}). "
            "Install it, source its workspace, and start this node again"
        ) from error
    return found


def installed_class(kind: str) -> Any:
    """The same, or None if its package is missing."""
    try:
        return message_class(kind)
    except ValueError:
        return None


class DetectorReader(Protocol):
    """A pipeline, or one of its sensors."""

    publishers: tuple[str, ...]
    unable: str
    health: Health


class DetectorSubscription(RawSubscription):
    """A detector's topic. It starts as a Detection2DArray, and `match` moves to the publishers' type.

    It keeps its reader told who publishes, and why the topic cannot be read if so. It then has no subscription,
    because one of another type would keep rosbag2 from recording the topic.

    Attributes:
        decode: Reads what `take` has just given.
    """

    def __init__(self, node: Node, reader: DetectorReader, depth: int, topic: str = "detections") -> None:
        self._reader, self._offered, self._fault = reader, [DETECTIONS_TYPE], ""
        self.decode = decoder_for(DETECTIONS_TYPE)
        reader.publishers, reader.unable = (), ""
        super().__init__(node, Detection2DArray, topic, depth)

    def take(self) -> list[RawMessage]:
        return super().take() if self.subscriptions else []

    def explain_silence(self) -> str:
        return self._reader.unable or super().explain_silence()

    def follow(self, publishers: list[Any]) -> None:
        offered = sorted({info.topic_type for info in publishers})
        if offered and offered != self._offered:
            self._offered, self._fault = offered, ""
            self._keep(0)
            try:
                self._change_type(offered)
            except ValueError as error:
                self._fault = f"{self.topic} cannot be read: {error}"
                self._reader.health.warn(self._fault)
        names = tuple(sorted(f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in publishers))
        self._reader.publishers = names
        self._reader.unable = self._fault if publishers else ""
        if not self._fault:
            super().follow(publishers)
            if not self.subscriptions:
                self._subscribe()

    def _change_type(self, offered: list[str]) -> None:
        kind, *others = offered
        if others:
            raise ValueError(f"it is published as both {' and '.join(offered)}. Give each detector a topic of its own")
        if not self._can_read(kind):
            raise ValueError(f"its type is {kind}, and the known ones are {', '.join(ADAPTERS)}")
        self._kind, self.decode, self._number = message_class(kind), decoder_for(kind), 0
        self._from_old.clear()

    def _can_read(self, kind: str) -> bool:
        return kind in ADAPTERS
