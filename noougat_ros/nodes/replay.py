"""replay_node: plays one camera of a bag into a live tracker under simulated time, and records what comes back."""

import heapq
import time
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag, Message, Topic
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, IMAGE_TYPE, typestore
from noougat_ros.formats.bags.writer import BagWriter, encode_camera_info
from noougat_ros.formats.conversion import label_messages
from noougat_ros.formats.messages.cdr import PREFIX, pack_time
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE, TOPIC_TYPES, TRACKS
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import Status, decode_tracks
from noougat_ros.formats.output import Draft
from noougat_ros.formats.recordings import Selection
from noougat_ros.formats.recordings.bag import BagRecording
from noougat_ros.nodes import internals, parameters
from noougat_ros.nodes.detector_subscription import message_class
from noougat_ros.nodes.settings import ReplaySettings
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.subscriptions import RawSubscription
from noougat_ros.nodes.tracker import KINDS

_TICK = 0.01  # seconds between /clock messages
_SETTLING = 1.0  # seconds for both ends to move to reliable delivery
_IMAGE_START = 1.3  # more seconds for a tracker to subscribe to the images too, in case it uses them
_LONGEST_END = 61 * SECOND  # any tracker has called the detector stale by then
_DEPTH = 1000
_TRUTH, _IGNORED = "ground_truth", "ground_truth/ignore"


class ReplayNode(Node):
    """A bad setting or bag is a ValueError."""

    def __init__(self) -> None:
        super().__init__("replay_node")
        given = internals.overrides(self)
        self._settings = chosen = ReplaySettings.of({n: given[n].value for n in ReplaySettings.specs() if n in given})
        for name, spec in chosen.specs().items():
            self.declare_parameter(name, spec.default, parameters.descriptor(spec, read_only=True))
        if not (chosen.bag and chosen.output):
            raise ValueError("Set the parameters bag and output")
        selection = Selection(chosen.detections or None, chosen.image or None, chosen.camera_info or None)
        self._recording = BagRecording(Bag(Path(chosen.bag).expanduser()), selection)
        self._played = {"detections": DETECTIONS_TYPE, "camera_info": CAMERA_INFO_TYPE}
        self._definitions: dict[str, str] = {}
        detector = self._recording.detections_topic
        as_recorded = detector.type != DETECTIONS_TYPE and detector.encoding == "cdr"
        self._streams = [self._frames(with_detections=not as_recorded), self._truth()]
        if as_recorded:
            self._play_as_recorded("detections", detector)
        if chosen.images and (topic := self._recording.image_topic):
            if topic.encoding != "cdr":
                raise ValueError(f"Only the images of a ROS 2 bag can be played, and {topic.name} is {topic.encoding}")
            self._play_as_recorded("image" if topic.type == IMAGE_TYPE else "image/compressed", topic)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        qualities: dict[str, QoSProfile | int] = {"detections": _DEPTH, "camera_info": latched}
        self._senders = {
            name: self.create_publisher(message_class(kind), name, qualities.get(name, 5))
            for name, kind in self._played.items()
        }
        self._clock_sender = self.create_publisher(Clock, "/clock", 1)
        self._outputs = {topic: RawSubscription(self, kind, topic, _DEPTH) for topic, kind in KINDS.items()}
        self._wait_set = internals.WaitSet(self)
        self._last_tracks, self._last_heard = b"", 0

    def run(self, stopper: Stopper) -> int:
        self._stopper = stopper
        try:
            with stopper.finishing():
                self.get_logger().info(f"Wrote {self._record()}")
        except (ValueError, OSError) as error:
            self.get_logger().fatal(str(error))
            return 1
        return 0

    def _play_as_recorded(self, name: str, topic: Topic) -> None:
        self._played[name] = topic.type
        if topic.definition or topic.type not in typestore().types:
            self._definitions[topic.type] = topic.definition
        self._streams.append(one._replace(topic=name) for one in self._recording.bag.messages([topic.name]))

    def _record(self) -> Path:
        """Returns the bag that was written, which is marked partial if the input was, or if it was interrupted."""
        truth = dict.fromkeys([_TRUTH, _IGNORED] if self._recording.truth_topic else [], DETECTIONS_TYPE)
        topics = {f"/{name}": kind for name, kind in (self._played | truth | TOPIC_TYPES).items()}
        with Draft(Path(self._settings.output).expanduser(), inputs=self._recording.files) as draft:
            with BagWriter(draft.path, topics, self._definitions) as self._writer:
                self._play(heapq.merge(*self._streams, key=attrgetter("received")))
            for cause in (missing := self._recording.missing()):
                self.get_logger().warning(cause)
            return draft.publish(partial=self._stopper.stopping or bool(missing))

    def _play(self, messages: Iterator[Message]) -> None:
        for index, (topic, received, data) in enumerate(messages):
            if not index:
                self._await_tracker(received)
            self._advance(received)
            if self._stopper.stopping:
                return
            if topic in self._senders:
                self._senders[topic].publish(data)
            self._writer.write(f"/{topic}", received, data)
        end = self._now()
        self._advance(end + round(0.2 * self._settings.rate * SECOND))
        while not (self._stopper.stopping or self._has_ended()) and self._now() < end + _LONGEST_END:
            self._advance(self._now() + SECOND // 20)

    def _await_tracker(self, start: int) -> None:
        self.get_logger().info(f"Waiting for a tracker on {self.resolve_topic_name('detections')}")
        cameras = [sender for name, sender in self._senders.items() if name.startswith("image")]
        found = time.monotonic()
        ready = found + _SETTLING
        while (moment := time.monotonic()) < ready and not self._stopper.stopping:
            if not self._senders["detections"].get_subscription_count():
                found, ready = moment, moment + _SETTLING
            elif moment < found + _IMAGE_START and not all(sender.get_subscription_count() for sender in cameras):
                ready = moment + _SETTLING
            self._clock_sender.publish(PREFIX + pack_time(start))
            for output in self._outputs.values():
                output.match()
                output.take()
            time.sleep(0.05)
        self.get_logger().info(f"Playing {len(self._recording)} frames of {self._recording.detections_topic.name}")
        self._origin = start, time.monotonic_ns()

    def _now(self) -> int:
        return self._origin[0] + round((time.monotonic_ns() - self._origin[1]) * self._settings.rate)

    def _advance(self, target: int) -> None:
        """Publish the clock and record until it reaches `target`."""
        while not self._stopper.stopping:
            now = self._now()
            self._clock_sender.publish(PREFIX + pack_time(now))
            for topic, output in self._outputs.items():
                for message in output.take():
                    self._writer.write(f"/{topic}", min(now, target), message.data)
                    if topic == TRACKS:
                        self._last_tracks, self._last_heard = message.data, now
            if now >= target:
                return
            subscriptions = (each for one in self._outputs.values() for each in one.subscriptions)
            self._wait_set.wait(subscriptions, round(min((target - now) / self._settings.rate, _TICK * SECOND)))

    def _has_ended(self) -> bool:
        """Whether the tracker has noticed the silence, and so has finished its last window."""
        status = decode_tracks(self._last_tracks).heading.status if self._last_tracks else None
        return status is Status.STALE or (status is Status.WAITING and self._now() - self._last_heard < SECOND // 10)

    def _frames(self, *, with_detections: bool) -> Iterator[Message]:
        """A camera_info at the start and at each change, and today's Detection2DArray whatever ROS wrote the bag."""
        camera = (0, 0), ""
        for found in self._recording.frames(self.get_logger().warning):
            received, size, frame_id = found.received, found.image_size, found.camera_frame
            if (size, frame_id) != camera:
                lead = SECOND // 2 if camera == ((0, 0), "") and received > SECOND else 0
                camera = size, frame_id
                yield Message("camera_info", received - lead, encode_camera_info(found.stamp, frame_id, size))
            if with_detections:
                yield Message("detections", received, encode_detections(*found[:5], poses=found.poses))

    def _truth(self) -> Iterator[Message]:
        streams = {_TRUTH: self._recording.truth() or (), _IGNORED: self._recording.ignored()}
        labelled = (label_messages(topic, frames, "") for topic, frames in streams.items())
        return heapq.merge(*labelled, key=attrgetter("received"))
