"""Advertises `debug_image`, and runs the process that draws it while anyone listens."""

from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import CompressedImage, Image

from noougat_ros.nodes.supervisor import Supervisor, child_arguments


def debug_publishers(node: Node) -> tuple[Publisher, Publisher]:
    compressed = node.resolve_topic_name("debug_image") + "/compressed"
    return node.create_publisher(Image, "debug_image", 1), node.create_publisher(CompressedImage, compressed, 1)


class DebugTopics:
    def __init__(self, node: Node, transport: str, min_existence: float) -> None:
        values = {"image_transport": transport, "min_existence": f"{min_existence:.17f}"}
        self._arguments = child_arguments(node, "viewer", ["image", "forecasts", "debug_image"], **values)
        self._node, self._adverts = node, debug_publishers(node)
        self._viewer: Supervisor | None = None

    def follow_listeners(self) -> None:
        if not any(advert.get_subscription_count() for advert in self._adverts):
            self.stop()
        elif not self._viewer:
            warn = self._node.get_logger().warning
            self._viewer = Supervisor("viewer", self._arguments, lambda fate: warn(f"The viewer {fate}"))

    def stop(self) -> None:
        if self._viewer:
            self._viewer.stop()
        self._viewer = None

    def close(self) -> None:
        for advert in self._adverts:
            self._node.destroy_publisher(advert)
