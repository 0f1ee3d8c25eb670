"""Subscriptions that suit whoever publishes, and are read as bytes without an executor."""

import difflib
from collections import deque
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.nodes.parameters import overrides
from noougat_ros.tracking.tracks import Array

OVERRIDABLE = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY)
_OUTPUTS = ("predicted_detections", "tracked_detections", "debug_image", "debug_image/compressed")


class Letter(NamedTuple):
    data: bytes
    received: int  # system time in nanoseconds, or 0 if the middleware does not say


_Taken = tuple[bytes, dict[str, Any]]  # a message, and what the middleware says of it


def _sent(message: _Taken) -> int:
    return message[1]["source_timestamp"]


class _Unspun(ReentrantCallbackGroup):
    """Executors pass over the members of this group."""

    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """One topic's messages.

    It starts best-effort, which connects to any publisher. That loses large messages, so `match` moves to reliable
    where the publishers allow it. The old subscription stays until the new one delivers, and nothing comes twice.
    A policy set in qos_overrides is left as it is.

    Attributes:
        lost: Messages that were sent and never taken, where the middleware numbers them (Iron and later).
    """

    def __init__(self, node: Node, kind: Any, topic: str, depth: int, *, latched: bool = False) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.lost = 0
        self._node, self._kind, self._name, self._depth, self._latched = node, kind, topic, depth, latched
        self._type = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        prefix = f"qos_overrides.{self.topic}.subscription."
        self._fixed = [policy for policy in OVERRIDABLE if prefix + policy.name.lower() in overrides(node)]
        self._policies = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE
        self._from_old: deque[int] = deque(maxlen=depth)
        self._number = self._skipped = 0
        self._one_publisher = False
        self._group = _Unspun()
        self.subscriptions = [self._subscribe()]

    def take(self) -> list[Letter]:
        """Everything that has come, oldest first."""
        spare = [message for old in self.subscriptions[:-1] for message in self._drain(old)]
        taken = self._drain(self.subscriptions[-1])
        for _, info in taken:
            number = info.get("publication_sequence_number") or 0
            if 0 < self._number < number:
                self._skipped += number - self._number - 1
            self._number = number
        while taken and len(self.subscriptions) > 1:
            self._node.destroy_subscription(self.subscriptions.pop(0))
        if spare or self._from_old:
            taken = self._merged(spare, taken)
        return [Letter(data, info["received_timestamp"]) for data, info in taken]

    def _merged(self, old: list[_Taken], new: list[_Taken]) -> list[_Taken]:
        """Each message once, in the order sent, although the old subscription may have missed some and be ahead."""
        self._from_old.extend(map(_sent, old))
        known = set(self._from_old)
        if new and _sent(new[-1]) >= self._from_old[-1]:
            self._from_old.clear()
        return sorted([*old, *(message for message in new if _sent(message) not in known)], key=_sent)

    def match(self) -> None:
        """Follow the publishers' quality of service. Call it now and then."""
        offers = [info.qos_profile for info in self._publishers() if info.topic_type == self._type]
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
            while len(self.subscriptions) > 1:
                self._node.destroy_subscription(self.subscriptions.pop())
            self.subscriptions.append(self._subscribe())

    def explain_silence(self) -> str:
        """The likely reason why nothing comes."""
        publishers = self._publishers()
        if not publishers:
            others = [
                topic
                for topic, types in self._node.get_topic_names_and_types()
                if self._type in types and not topic.endswith(_OUTPUTS) and self._node.count_publishers(topic)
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
        while self.subscriptions:
            self._node.destroy_subscription(self.subscriptions.pop())

    def _publishers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self.topic)

    def _subscribe(self) -> Subscription:
        qos = QoSProfile(depth=self._depth, reliability=self._policies[0], durability=self._policies[1])
        options = {"callback_group": self._group, "qos_overriding_options": QoSOverridingOptions(self._fixed)}
        return self._node.create_subscription(self._kind, self._name, lambda _data: None, qos, raw=True, **options)

    def _drain(self, subscription: Subscription) -> list[_Taken]:
        taken: list[_Taken] = []
        while len(taken) < self._depth and (letter := subscription.handle.take_message(self._kind, True)):
            taken.append(letter)
        return taken


class ImageInbox(Inbox):
    """`image`, or for the transport "compressed", `/compressed` after the name that `image` is remapped to."""

    def __init__(self, node: Node, transport: str, depth: int) -> None:
        if transport == "compressed":
            super().__init__(node, CompressedImage, node.resolve_topic_name("image") + "/compressed", depth)
        else:
            super().__init__(node, Image, "image", depth)

    def silence(self) -> tuple[str, str]:
        """The cause and the text to note for each second without images."""
        return "seconds_without_images", f"No images on {self.topic}. {self.explain_silence()}"

    def decode(self, data: bytes) -> Array:
        """A letter's data as BGR, or a MessageError."""
        from noougat_ros.formats.images import decode_image  # OpenCV is slow to import

        try:
            message = deserialize_message(data, self._kind)
        except RuntimeError as error:
            raise MessageError("the message is damaged") from error
        return decode_image(message)


class Doorbell:
    """Sleeps until an inbox has mail. An executor takes longer to wake than a frame takes to track."""

    def __init__(self, node: Node, *inboxes: Inbox) -> None:
        self._inboxes = inboxes
        self._guard = GuardCondition(None, None, context=node.context)
        self._wait_set = rclpy_implementation.WaitSet(2 * len(inboxes), 1, 0, 0, 0, 0, node.context.handle)

    def wait(self, nanoseconds: int) -> None:
        self._wait_set.clear_entities()
        self._wait_set.add_guard_condition(self._guard.handle)
        for inbox in self._inboxes:
            for subscription in inbox.subscriptions:
                self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(max(nanoseconds, 0))

    def ring(self) -> None:
        """End the wait, from any thread."""
        self._guard.trigger()
