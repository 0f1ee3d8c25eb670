"""Starts and stops the process that draws `debug_image`."""

import subprocess
import time

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from noougat_ros.nodes.children import ros_arguments
from noougat_ros.nodes.stopping import start_child

_RESTART_PAUSE = 2.0


class ViewerProcess:
    """Advertises the debug topics, and runs the viewer while anyone listens to them."""

    def __init__(self, node: Node, transport: str, min_existence: float) -> None:
        self._node, self._transport, self._min_existence = node, transport, min_existence
        self._adverts = [
            node.create_publisher(Image, "debug_image", 1),
            node.create_publisher(CompressedImage, node.resolve_topic_name("debug_image") + "/compressed", 1),
        ]
        self._process: subprocess.Popen[bytes] | None = None
        self._started = -_RESTART_PAUSE

    def follow_listeners(self) -> None:
        if self._process and self._process.poll() is not None:
            self.stop()
            self._process = None
        if not any(advert.get_subscription_count() for advert in self._adverts):
            self.stop()
        elif not self._process and time.monotonic() - self._started >= _RESTART_PAUSE:
            self._started = time.monotonic()
            topics, threshold = ("forecasts", "debug_image"), f"{self._min_existence:.17f}"
            arguments = ros_arguments(self._node, "viewer", self._transport, topics, min_existence=threshold)
            self._process = start_child("noougat_ros.nodes.viewer", *arguments)

    def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def close(self) -> None:
        for advert in self._adverts:
            self._node.destroy_publisher(advert)
