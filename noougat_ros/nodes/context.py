"""Joining and leaving ROS, with signals left to a `Stopper`."""

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown

from noougat_ros.nodes.stopping import Stopper


def join(stopper: Stopper) -> None:
    """Bad ROS arguments are a RuntimeError."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    stopper.cleanup = try_shutdown


def leave(node: Node) -> None:
    """Tells the other nodes, and frees the middleware's shared memory."""
    if node.executor:
        node.executor.shutdown()
    node.destroy_node()
    try_shutdown()
