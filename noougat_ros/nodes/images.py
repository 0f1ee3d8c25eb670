"""A camera's topic, raw or compressed."""

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from noougat_ros.formats.images import decode_image
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.nodes.inbox import Inbox
from noougat_ros.tracking.tracks import Array


class ImageInbox(Inbox):
    """`image`, or if `transport` is compressed, /compressed under whatever that is remapped to."""

    def __init__(self, node: Node, transport: str, depth: int) -> None:
        if transport == "compressed":
            super().__init__(node, CompressedImage, node.resolve_topic_name("image") + "/compressed", depth)
        else:
            super().__init__(node, Image, "image", depth)

    def decode(self, data: bytes) -> Array:
        """A letter's data as BGR. A damaged one is a MessageError."""
        try:
            message = deserialize_message(data, self._kind)
        except RuntimeError as error:
            raise MessageError("the message is damaged") from error
        return decode_image(message)
