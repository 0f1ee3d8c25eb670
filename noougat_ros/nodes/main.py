"""A node's whole process, with signals left to a `Stopper`."""

import os
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown

from noougat_ros.nodes.shared_memory import FOR_BOXES, larger_segment
from noougat_ros.nodes.stopping import Stopper


def run_node(stopper: Stopper, name: str, make: Callable[[], Node], segment: int = FOR_BOXES) -> None:
    """Make the node, give it an executor, and call its `run(stopper)`. Never returns.

    `segment` is the bytes of shared memory that it asks for to send through.
    """
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        stopper.cleanup = try_shutdown
        with larger_segment(segment):
            node = make()
    except (ValueError, OSError, RuntimeError, ModuleNotFoundError) as error:
        get_logger(name).fatal(f"Cannot start: {error}")
        stopper.stop(1)
    executor = SingleThreadedExecutor()
    executor.add_node(node)

    def leave() -> None:
        """Tells the other nodes, and frees the middleware's shared memory."""
        executor.shutdown()
        node.destroy_node()
        try_shutdown()

    stopper.cleanup = leave
    stopper.stop(node.run(stopper) or 0)


def run_child(make: Callable[[], Node], segment: int = FOR_BOXES) -> None:
    """For a `Supervisor`'s child, which yields the CPU to its parent."""
    import cv2

    stopper = Stopper.of_child()
    os.nice(10)
    cv2.setNumThreads(1)
    run_node(stopper, "child", make, segment)
