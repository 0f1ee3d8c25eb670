"""Subscriptions that suit whoever publishes, and can say why nothing comes."""

import difflib
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.nodes import internals

OVERRIDABLE = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY)
MATCHING = 0.25
"""Seconds between looks at the publishers."""

_OUTPUTS = (
    "predicted_detections",
    "tracked_detections",
    "debug_image",
    "debug_image/compressed",
    "predicted_detections_3d",
    "tracked_detections_3d",
)


class Input:
    """One topic. It starts best-effort, which connects to any publisher.

    That loses large messages, so `match` moves to reliable where the publishers allow it. A policy that is set in
    qos_overrides is left as it is.

    Attributes:
        lost: Messages that were sent and never taken, where the middleware numbers them (Iron and later).
        heard: When the last message came, or this was made, by `time.monotonic`.
    """

    def __init__(self, node: Node, kind: Any, topic: str, depth: int, *, latched: bool = False) -> None:
        self.topic, self.lost, self.heard = node.resolve_topic_name(topic), 0, time.monotonic()
        self._node, self._kind, self._name, self._depth, self._latched = node, kind, topic, depth, latched
        prefix = f"qos_overrides.{self.topic}.subscription."
        self._fixed = [policy for policy in OVERRIDABLE if prefix + policy.name.lower() in internals.overrides(node)]
        self._policies = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE
        self._number = self._skipped = 0
        self._one_publisher = False
        self.subscriptions: list[Subscription] = []
        self._subscribe()

    @property
    def _type(self) -> str:
        return f"{self._kind.__module__.partition('.')[0]}/msg/{self._kind.__name__}"

    def match(self) -> None:
        self.follow(self._publishers())

    def follow(self, publishers: list[Any]) -> None:
        """Take on the publishers' quality of service."""
        offers = [info.qos_profile for info in publishers if info.topic_type == self._type]
        if len(offers) != 1:
            self._number = 0
        elif self._one_publisher:  # with several, their numbers interleave
            self.lost += self._skipped
        self._one_publisher, self._skipped = len(offers) == 1, 0
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = self._latched and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        policies = (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        if offers and policies != self._policies and QoSPolicyKind.RELIABILITY not in self._fixed:
            self._policies, self._number = policies, 0
            self._subscribe()

    def explain_silence(self) -> str:
        """The likely reason why nothing comes."""
        publishers = self._publishers()
        if not publishers:
            others = [
                topic
                for topic, types in self._node.get_topic_names_and_types()
                if any(map(self._can_read, types))
                and not topic.endswith(_OUTPUTS)
                and self._node.count_publishers(topic)
            ]
            if near := difflib.get_close_matches(self.topic, others, 3, cutoff=0):
                return f"Nothing publishes it, but {', '.join(near)} has the right type: remap {self._name} to that"
            return f"Nothing publishes it, nor any other {self._type}: is its node running, on this ROS_DOMAIN_ID?"
        name = publishers[0].node_name
        if all(info.topic_type != self._type for info in publishers):
            return f"{name} publishes {publishers[0].topic_type} there, not {self._type}"
        if self._fixed:
            return f"{name} publishes it: check that qos_overrides suits that publisher"
        return f"{name} advertises it but sends nothing: is its own input running?"

    def close(self) -> None:
        self._keep(0)

    def _can_read(self, kind: str) -> bool:
        return kind == self._type

    def _subscribe(self) -> None:
        raise NotImplementedError

    def _add(self, callback: Any, **options: Any) -> None:
        qos = QoSProfile(depth=self._depth, reliability=self._policies[0], durability=self._policies[1])
        options["qos_overriding_options"] = QoSOverridingOptions(self._fixed)
        self.subscriptions.append(self._node.create_subscription(self._kind, self._name, callback, qos, **options))

    def _keep(self, count: int) -> None:
        while len(self.subscriptions) > count:
            self._node.destroy_subscription(self.subscriptions.pop())

    def _count(self, info: dict[str, Any]) -> int:
        """Returns the nanoseconds for which the message has waited, or 0 if the middleware does not say."""
        number, received = info.get("publication_sequence_number") or 0, info.get("received_timestamp")
        self._skipped += number - self._number - 1 if 0 < self._number < number else 0
        self._number, self.heard = number, time.monotonic()
        return max(time.time_ns() - received, 0) if received else 0

    def _publishers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self.topic)


class TypedSubscription(Input):
    """An ordinary subscription. The node's executor gives `callback` each message and the nanoseconds it has waited."""

    def __init__(
        self, node: Node, kind: Any, topic: str, depth: int, callback: Callable[[Any, int], object], **options: bool
    ):
        self._callback = callback
        super().__init__(node, kind, topic, depth, **options)
        self._timer = node.create_timer(MATCHING, self.match, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def drain(self) -> None:
        """Deliver all that has come, since an executor delivers one message at a time. Call it from its thread."""
        for message, info in internals.take(self.subscriptions[0], self._depth):
            self._deliver(message, info)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        super().close()

    def _subscribe(self) -> None:
        self._keep(0)
        self._add(internals.with_info(self._deliver))

    def _deliver(self, message: Any, info: dict[str, Any]) -> None:
        self._callback(message, self._count(info))


def subscribe_to_images(
    node: Node, transport: str, depth: int, now: Callable[[], int], callback: Callable[[CameraImage], object]
) -> TypedSubscription:
    """`image`, or for the transport "compressed", `/compressed` after the name that `image` is remapped to."""
    from noougat_ros.formats.images import decode_image  # OpenCV is slow to import

    def deliver(message: Image | CompressedImage, waited: int) -> None:
        header, received = message.header, now() - waited
        stamp, decode = header.stamp.sec * SECOND + header.stamp.nanosec, partial(decode_image, message)
        callback(CameraImage(stamp or received, decode, received, header.frame_id, stamp != 0, len(message.data)))

    if transport == "compressed":
        return TypedSubscription(
            node, CompressedImage, node.resolve_topic_name("image") + "/compressed", depth, deliver
        )
    return TypedSubscription(node, Image, "image", depth, deliver)


class RawMessage(NamedTuple):
    data: bytes
    waited: int  # nanoseconds, or 0 if the middleware does not say


class RawSubscription(Input):
    """A topic that is read as bytes without an executor. Its owner calls `match` now and then.

    When the policies change, the old subscription stays until the new one delivers, and nothing comes twice.
    """

    def __init__(self, node: Node, kind: Any, topic: str, depth: int, *, latched: bool = False) -> None:
        self._from_old: deque[int] = deque(maxlen=depth)
        super().__init__(node, kind, topic, depth, latched=latched)

    def take(self) -> list[RawMessage]:
        """Everything that has come, oldest first."""
        *old, newest = self.subscriptions
        spare = [message for one in old for message in internals.take(one, self._depth)]
        if (taken := internals.take(newest, self._depth)) and old:
            self._node.destroy_subscription(self.subscriptions.pop(0))
        if spare or self._from_old:
            taken = self._merged(spare, taken)
        return [RawMessage(data, self._count(info)) for data, info in taken]

    def _subscribe(self) -> None:
        self._keep(1)
        self._add(
            lambda _data: None, raw=True, callback_group=internals.Unspun(), event_callbacks=internals.no_events()
        )

    def _merged(self, old: list[internals.Taken], new: list[internals.Taken]) -> list[internals.Taken]:
        """Each message once, in the order sent, although the old subscription may have missed some and be ahead."""
        self._from_old.extend(map(_sent, old))
        known = set(self._from_old)
        if new and _sent(new[-1]) >= self._from_old[-1]:
            self._from_old.clear()
        return sorted([*old, *(message for message in new if _sent(message) not in known)], key=_sent)


def _sent(message: internals.Taken) -> int:
    return message[1]["source_timestamp"]
