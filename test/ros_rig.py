"""The installed tracker_node as a process of its own, and a node that talks to it over DDS."""

import itertools
import json
import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from noougat_ros.msg import ForecastArray, TrackArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from vision_msgs.msg import Detection2DArray

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE
from noougat_ros.formats.bags.writer import BagWriter, encode_camera_info
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_WORKER = os.environ.get("PYTEST_XDIST_WORKER", "")  # gw0, gw1 and so on, each of which gets a domain of its own
_FIRST_DOMAIN = int(os.environ.get("NOOUGAT_TEST_DOMAIN") or 1 + (os.getppid() if _WORKER else os.getpid()) % 90)
os.environ["ROS_DOMAIN_ID"] = str(_FIRST_DOMAIN + int(_WORKER[2:] or 0))

PATIENCE = 300
"""Seconds after which a wait is a failure. No test that passes waits for it, and none asks how long things took."""

OUTPUTS = {
    "predicted_detections": Detection2DArray,
    "tracked_detections": Detection2DArray,
    "tracks": TrackArray,
    "forecasts": ForecastArray,
}
_numbers = itertools.count()


def executable(name="tracker_node"):
    return str(Path(get_package_prefix("noougat_ros"), "lib/noougat_ros", name))


def nanoseconds(stamp):
    return stamp.sec * SECOND + stamp.nanosec


def frame(stamp, boxes, scores=None, classes=None, frame_id=""):
    """A detector's message from (centre x, centre y, width, height) rows."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    corners = np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]
    scores = [0.9] * len(boxes) if scores is None else scores
    return encode_detections(stamp, frame_id, corners, scores, classes or ["person"] * len(boxes))


def crowd(count, seconds=0.0):
    """People on a grid, each walking a small circle of their own."""
    index = np.arange(count)
    angle = seconds + index
    x, y = 60 + 70 * (index % 25) + 25 * np.cos(angle), 80 + 110 * (index // 25) + 25 * np.sin(angle)
    return np.c_[x, y, np.full(count, 30), np.full(count, 70)]


def walking_bag(path, frames):
    """Five people at 30 Hz, detected 100 ms late, on a robot's own topics."""
    with BagWriter(path, {"/front/yolo": DETECTIONS_TYPE, "/front/camera_info": CAMERA_INFO_TYPE}) as bag:
        start = 1_560_000_000 * SECOND
        bag.write("/front/camera_info", start, encode_camera_info(start, "front", (640, 480)))
        for index in range(frames):
            stamp = start + index * SECOND // 30
            bag.write("/front/yolo", stamp + SECOND // 10, frame(stamp, crowd(5, index / 30)))


def centred(detection):
    box = detection.bbox
    return box.center.position.x, box.center.position.y, box.size_x, box.size_y


def _is_idle(process):
    """A thread that is waiting for a processor counts as running."""
    try:
        states = [psutil.Process(thread.id).status() for thread in process.threads()]
    except psutil.NoSuchProcess:
        return True
    return not {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}.intersection(states)


class Rig:
    """A context manager. Each has a namespace of its own; `parameters` go to the node's command line."""

    def __init__(self, *ros_args, command=None, env=None, **parameters):
        if not rclpy.ok():
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self.namespace = f"/rig_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace, start_parameter_services=False)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.raw = defaultdict(list)
        self._kinds, self._clients, self._clock = {}, {}, None
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
        default = [executable(), "--ros-args", "-r", f"__ns:={self.namespace}", *flags, *ros_args]
        self.process = subprocess.Popen(
            command(self.namespace) if command else default,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            env=os.environ | (env or {}),
        )

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            status = self.stop() if self.process.poll() is None else 0
            assert kind or (status == 0 and "Traceback" not in self.log), self.log
        finally:
            self.process.kill()
            self.process.wait()
            self.executor.shutdown()
            self.node.destroy_node()
            self._log.close()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 2**20, 0).decode()

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def settle(self):
        """Wait until the node and its children have done all that they were given, however long that takes."""
        family = [parent := psutil.Process(self.process.pid), *parent.children(recursive=True)]
        for _ in range(3):
            self.until(lambda: all(map(_is_idle, family)))
            self.spin(0.002)

    def until(self, condition, doing=None):
        """Spin until `condition` gives something true, and return that. `doing` is called at about 30 Hz meanwhile."""
        end = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < end, f"timed out; the node said:\n{self.log}"
            assert self.process.poll() is None, self.log
            if doing:
                doing()
                self.spin(1 / 30)
            else:
                self.executor.spin_once(timeout_sec=0.01)
        return result

    def ready(self):
        self.until(lambda: "Tracking /" in self.log)
        return self

    def listen(self, *topics, kind=None):
        for topic in topics:
            self._kinds[topic] = kind or OUTPUTS[topic]
            self.node.create_subscription(self._kinds[topic], topic, self.raw[topic].append, 1000, raw=True)
            self.until(lambda topic=topic: self.node.count_publishers(self.node.resolve_topic_name(topic)))

    def messages(self, topic):
        return [deserialize_message(data, self._kinds[topic]) for data in self.raw[topic]]

    def last(self, topic):
        return deserialize_message(self.raw[topic][-1], self._kinds[topic]) if self.raw[topic] else None

    def clear(self):
        for messages in self.raw.values():
            messages.clear()

    def connect(self, *topics, qos=1000, topic="detections", kind=Detection2DArray):
        """Become the detector and listen to `topics`. Returns when both ends have found each other."""
        self.ready().listen(*topics)
        self.detector = self.node.create_publisher(kind, topic, qos)
        self.matched(self.detector)
        self.clear()
        return self

    def matched(self, publisher):
        """Wait until the node reads a publisher with that one's own reliability."""

        reliable = publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE

        def readers():
            infos = self.node.get_subscriptions_info_by_topic(publisher.topic_name)
            wanted = [info for info in infos if info.qos_profile.reliability == publisher.qos_profile.reliability]
            return wanted and publisher.get_subscription_count() >= len(infos if reliable else wanted)

        self.until(readers)
        self.spin(0.1)
        self.settle()
        return publisher

    def set_clock(self, now):
        """For a node under simulated time."""
        if not self._clock:
            self._clock = self.node.create_publisher(Clock, "/clock", 10)
            self.until(self._clock.get_subscription_count)
            self.settle()
        self._clock.publish(Clock(clock=Time(nanoseconds=now).to_msg()))
        self.settle()

    def send(self, data, answer="predicted_detections"):
        """Publish one message and wait for the next on `answer`."""
        before = len(self.raw[answer])
        self.detector.publish(data)
        self.until(lambda: len(self.raw[answer]) > before)
        return self.last(answer)

    def play(self, frames, scene, delay=0.1, each=None):
        """Publish `scene(seconds)`, `delay` late, at 30 Hz or as fast as the node keeps up. Returns the stamps."""
        frame(0, [])  # loading the codec would make the first frames late
        stamps = []
        for index in range(frames):
            self.spin(1 / 30 + delay - (time.time_ns() - stamps[-1]) / SECOND if stamps else 0)
            stamps.append(time.time_ns() - round(delay * SECOND))
            if each:
                each(index, stamps[-1])
            self.detector.publish(frame(stamps[-1], scene((stamps[-1] - stamps[0]) / SECOND)))
            self.settle()
        return stamps

    def call(self, kind, name, node="tracker_node", **fields):
        if not (client := self._clients.get((node, name))):
            client = self._clients[node, name] = self.node.create_client(kind, f"{node}/{name}")
            self.until(client.service_is_ready)
            self.spin(0.1)
            self.settle()  # Fast DDS drops the response to a client that the node has not yet discovered
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def set(self, name, value, node="tracker_node"):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "set_parameters", node, parameters=[parameter]).results[0]

    def diagnostics(self, name="tracker_node"):
        """The newest report, with its values as a dict; None if none has come."""
        if "/diagnostics" not in self._kinds:
            self.listen("/diagnostics", kind=DiagnosticArray)
        for data in reversed(self.raw["/diagnostics"]):
            status, *_ = deserialize_message(data, DiagnosticArray).status
            if f"/{status.name}" == f"{self.namespace}/{name}":
                return {"level": status.level, "message": status.message} | {p.key: p.value for p in status.values}
        return None

    def reported(self, key, accept, name="tracker_node", doing=None):
        """The first report in which `key` has a value that `accept` accepts."""

        def found():
            report = self.diagnostics(name) or {}
            return report if key in report and accept(report[key]) else None

        return self.until(found, doing=doing)
