"""Nodes that work on a tracker's images in processes of their own.

Receiving, converting and publishing an image all hold Python's lock for milliseconds, so a thread would not do.
"""

import os
from collections.abc import Iterable

from rclpy.node import Node

from noougat_ros.nodes import context
from noougat_ros.nodes.inbox import ImageInbox
from noougat_ros.nodes.parameters import overrides
from noougat_ros.nodes.stopping import Stopper

SILENCE = 3.0
"""Seconds without images before it is explained."""


def ros_arguments(parent: Node, role: str, transport: str, topics: Iterable[str] = (), **values: object) -> list[str]:
    """For a child that is named after its parent, and has its namespace, topics and QoS overrides.

    `values` are further parameters of the child.
    """
    remaps = {name: parent.resolve_topic_name(name) for name in ("image", *topics)}
    remaps |= {"__ns": parent.get_namespace(), "__node": f"{parent.get_name()}_{role}"}
    parameters = {name: item.value for name, item in overrides(parent).items() if name.startswith("qos_overrides.")}
    parameters |= {"image_transport": transport, **values}
    flags = [("-r", f"{name}:={value}") for name, value in remaps.items()]
    flags += [("-p", f"{name}:={value}") for name, value in parameters.items()]
    return ["--ros-args", *(word for flag in flags for word in flag)]


class Child(Node):
    """Subscribes to its parent's `image`, of which the middleware holds `QUEUE`."""

    QUEUE = 10

    def __init__(self) -> None:
        super().__init__("child", start_parameter_services=False)
        self._images = ImageInbox(self, self.declare_parameter("image_transport", "raw").value, self.QUEUE)

    def run(self, stopper: Stopper) -> None:
        """Work until `stopper.stopping`."""
        raise NotImplementedError

    @classmethod
    def main(cls) -> None:
        """The whole process, which yields the CPU to its parent."""
        import cv2

        stopper = Stopper.of_child()
        os.nice(10)
        cv2.setNumThreads(1)
        context.join(stopper)
        node = cls()
        with stopper.finishing(lambda: context.leave(node)):
            node.run(stopper)
        stopper.stop()
