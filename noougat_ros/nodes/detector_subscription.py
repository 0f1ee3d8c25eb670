"""The subscription to a detector, of whichever known type it publishes."""

import importlib
from typing import Any

from rclpy.node import Node
from rclpy.type_support import check_for_type_support
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.detectors.reader import decoder_for
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.nodes.subscriptions import RawMessage, RawSubscription
from noougat_ros.pipeline.pipeline import Pipeline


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


class DetectorSubscription(RawSubscription):
    """The topic `detections`. It starts as a Detection2DArray, and `match` moves to the publishers' type.

    It keeps the pipeline told who publishes, and why the topic cannot be read if so. It then has no subscription,
    because one of another type would keep rosbag2 from recording the topic.

    Attributes:
        decode: Reads what `take` has just given.
    """

    def __init__(self, node: Node, pipeline: Pipeline, depth: int) -> None:
        self._pipeline, self._offered, self._fault = pipeline, [DETECTIONS_TYPE], ""
        self.decode = decoder_for(DETECTIONS_TYPE)
        pipeline.publishers, pipeline.unable = (), ""
        super().__init__(node, Detection2DArray, "detections", depth)

    def take(self) -> list[RawMessage]:
        return super().take() if self.subscriptions else []

    def explain_silence(self) -> str:
        return self._pipeline.unable or super().explain_silence()

    def follow(self, publishers: list[Any]) -> None:
        offered = sorted({info.topic_type for info in publishers})
        if offered and offered != self._offered:
            self._offered, self._fault = offered, ""
            self._keep(0)
            try:
                self._change_type(offered)
            except ValueError as error:
                self._fault = f"{self.topic} cannot be read: {error}"
                self._pipeline.health.warn(self._fault)
        names = tuple(sorted(f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in publishers))
        self._pipeline.publishers = names
        self._pipeline.unable = self._fault if publishers else ""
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
