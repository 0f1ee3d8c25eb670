"""Publishing on /diagnostics."""

import time
from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from noougat_ros.nodes.subscriptions import Input
from noougat_ros.pipeline.health import Health

PERIOD = 1.0
"""Seconds between reports."""

LOST_IMAGES = "Images were lost on their way here. For large ones use image_transport compressed, or large_images.xml"
_SILENCE = 3.0  # seconds without images before it is explained

Part = tuple[str, bytes, str, Mapping[str, object], str]
"""A name, level, message, values and hardware id."""


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def report(
        self, level: bytes, message: str, values: Mapping[str, object], hardware: str = "", parts: Sequence[Part] = ()
    ) -> None:
        """The node's status, and one named "NODE: part" for each of its parts."""
        if not self._publisher.get_subscription_count():
            return
        name = self._node.get_fully_qualified_name().lstrip("/")
        others = [_status(f"{name}: {part[0]}", *part[1:]) for part in parts]
        array = DiagnosticArray(status=[_status(name, level, message, values, hardware), *others])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def report_health(
        self,
        health: Health,
        state: str,
        values: Mapping[str, object],
        level: bytes = DiagnosticStatus.OK,
        hardware: str = "",
    ) -> None:
        """The problems since the last report, as a warning at least, or else `state`."""
        problems = "; ".join(health.take_recent())
        level = max(level, DiagnosticStatus.WARN) if problems else level
        self.report(level, problems or state, {**values, **health.counts}, hardware)


def missing_images(images: Input) -> list[tuple[str, str]]:
    """The cause and the text to note each second, if no images come."""
    silent = time.monotonic() - images.heard >= _SILENCE
    return [("seconds_without_images", f"No images on {images.topic}. {images.explain_silence()}")] if silent else []


def _status(name: str, level: bytes, message: str, values: Mapping[str, object], hardware: str) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=_text(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, hardware_id=hardware or "none", values=pairs)


def _text(value: object) -> str:
    return "unknown" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
