"""A 1080p camera in a process of its own, for node_latency.py. It films when told to, at stamps that are agreed."""

import subprocess
import sys
import time
from pathlib import Path

import cv2
import rclpy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from filming import texture

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.cdr import PREFIX, pack_time

WIDTH, HEIGHT = 1920, 1080
PANS = (0, 4, 8, 12, 16, 12, 8, 4)


class Camera(subprocess.Popen):
    def __init__(self, namespace, transport):
        super().__init__([sys.executable, __file__, namespace, transport], stdin=subprocess.PIPE, text=True)

    def film(self, stamps):
        """Returns at once. Each image is published at its stamp."""
        print(*stamps, file=self.stdin, flush=True)


def message(pixels, transport):
    if transport == "compressed":
        return CompressedImage(
            format="jpeg", data=cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        )
    return Image(height=HEIGHT, width=WIDTH, step=3 * WIDTH, encoding="bgr8", data=pixels.tobytes())


def main(namespace, transport):
    wall = cv2.resize(texture(0, WIDTH // 4, HEIGHT // 4), (WIDTH + max(PANS), HEIGHT))
    messages = [message(wall[:, pan : pan + WIDTH], transport) for pan in PANS]
    bodies = [serialize_message(one)[len(PREFIX + pack_time(0)) :] for one in messages]
    rclpy.init(args=[])
    node = rclpy.create_node("camera", namespace=namespace)
    publisher = node.create_publisher(type(messages[0]), "image" if transport == "raw" else "image/compressed", 5)
    for line in sys.stdin:
        for index, stamp in enumerate(map(int, line.split())):
            time.sleep(max(stamp - time.time_ns(), 0) / SECOND)
            publisher.publish(PREFIX + pack_time(stamp) + bodies[index % len(bodies)])
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
