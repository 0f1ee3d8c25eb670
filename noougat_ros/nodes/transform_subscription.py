"""/tf and /tf_static, read as bytes on the tracking thread."""

from collections.abc import Iterator

from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from noougat_ros.core import SECOND
from noougat_ros.nodes import internals
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.subscriptions import RawSubscription

_NAP = SECOND // 250  # waking for each transform would cost more than reading it, and a backlog would delay a frame
_DEPTH = 1000


class TransformSubscription:
    """Make it in a source's `start`, `take` from it in each `poll`, and `close` it in `stop`.

    Attributes:
        moving: The subscription to /tf.
    """

    def __init__(self, loop: Loop) -> None:
        self._node = node = loop.node
        self.moving = RawSubscription(node, TFMessage, "/tf", _DEPTH)
        loop.watch(self.moving, wakes=False)
        loop.nap = _NAP
        latched = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2's listener asks
        self._static = node.create_subscription(
            TFMessage,
            "/tf_static",
            lambda _data: None,
            latched,
            raw=True,
            callback_group=internals.Unspun(),
            event_callbacks=internals.no_events(),
        )

    def take(self) -> Iterator[tuple[bytes, bool]]:
        """Each tf2_msgs/TFMessage that has come, and whether it is static."""
        for data, _ in internals.take(self._static, _DEPTH):
            yield data, True
        for data, _ in self.moving.take():
            yield data, False

    def close(self) -> None:
        self.moving.close()
        self._node.destroy_subscription(self._static)
