"""A world_node in a process of its own, which is fed and read over DDS, one step of simulated time after another."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Message
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE
from noougat_ros.formats.messages.cdr import PREFIX, CdrReader, pack_time
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.motion import TF_TYPE
from noougat_ros.msg import ObjectArray
from noougat_ros.nodes.detector_subscription import message_class

INPUT_TYPES = {"/tf": TF_TYPE, "/tf_static": TF_TYPE, "/camera_info": CAMERA_INFO_TYPE, "/detections": DETECTIONS_TYPE}
OBJECTS = "/objects"

_CLOCK, _LATCHED = "/clock", ("/tf_static", "/camera_info")
_SETTLING = 1.0  # seconds for both ends to move to reliable delivery
_FIRST_START, _ANSWER = 900.0, 30.0  # seconds of patience; the first start compiles


class NodeFailure(Exception):
    pass


class NodeLink:
    """`messages` are all that went either way, for a bag."""

    def __init__(self, node: Any, process: "subprocess.Popen[bytes]") -> None:
        self.messages: list[Message] = []
        self._process, self._now, self._newest = process, 0, b""
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._senders = {
            topic: node.create_publisher(message_class(kind), topic[1:], latched if topic in _LATCHED else 100)
            for topic, kind in (INPUT_TYPES | {_CLOCK: "rosgraph_msgs/msg/Clock"}).items()
        }
        node.create_subscription(ObjectArray, OBJECTS[1:], self._receive, 100, raw=True)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def connect(self, now: int) -> None:
        """Wait until the node listens."""

        def matched() -> bool:
            self.set_clock(now)
            return all(sender.get_subscription_count() for sender in self._senders.values())

        self._spin_until(matched, _FIRST_START, "did not subscribe to its inputs")
        settled = time.monotonic() + _SETTLING
        self._spin_until(lambda: matched() and time.monotonic() > settled, _ANSWER, "lost its inputs")

    def set_clock(self, now: int) -> None:
        self._now = now
        self._senders[_CLOCK].publish(PREFIX + pack_time(now))

    def send(self, topic: str, data: bytes) -> None:
        self._senders[topic].publish(data)
        self.messages.append(Message(topic, self._now, data))

    def objects_for(self, stamp: int) -> Any:
        """The node's answer to the detections with that stamp."""
        self._spin_until(
            lambda: bool(self._newest) and CdrReader(self._newest).time() == stamp,
            _ANSWER,
            f"did not answer the detections of {stamp / SECOND:.2f} s",
        )
        return deserialize_message(self._newest, ObjectArray)

    def _receive(self, data: bytes) -> None:
        self._newest = data
        self.messages.append(Message(OBJECTS, self._now, data))

    def _spin_until(self, condition: Callable[[], bool], patience: float, failure: str) -> None:
        end = time.monotonic() + patience
        while not condition():
            if self._process.poll() is not None or time.monotonic() > end:
                raise NodeFailure(f"world_node {failure}; its messages are above")
            self._executor.spin_once(timeout_sec=0.05)


@contextmanager
def running_node(name: str, **parameters: str) -> Iterator[NodeLink]:
    """Its topics, /clock and /tf too, are private to this run. rclpy must have been started."""
    namespace = f"/demo_{os.getpid()}_{name}"
    command = [str(Path(get_package_prefix("noougat_ros"), "lib/noougat_ros/world_node")), "--ros-args"]
    command += ["-r", f"__ns:={namespace}", "--log-level", "error"]
    for topic in (_CLOCK, "/tf", "/tf_static", "/diagnostics"):
        command += ["-r", f"{topic}:={namespace}{topic}"]
    for key, value in (parameters | {"use_sim_time": "true"}).items():
        command += ["-p", f"{key}:={value}"]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command))
        stack.callback(process.terminate)
        node = rclpy.create_node("car", namespace=namespace)
        stack.callback(node.destroy_node)
        yield NodeLink(node, process)
