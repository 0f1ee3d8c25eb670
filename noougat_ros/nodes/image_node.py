"""The process that does a tracker's image work: `image` in, features out. tracker_node starts it for `use_images`."""

import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from rclpy.node import Node

from noougat_ros.core.frames import CameraImage
from noougat_ros.nodes.diagnostics import LOST_IMAGES, PERIOD, missing_images
from noougat_ros.nodes.main import run_child
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.subscriptions import MATCHING, subscribe_to_images
from noougat_ros.pipeline.images import ForegroundBoxes, ImageProcessor, features_of

_BACKLOG = 3  # the newest of the waiting images that are worked on
_DROPPED = "Images come faster than they can be worked on, so the oldest are dropped"


class ImageNode(Node):
    """Its parent sends the settings, and then asks for each report, so one at most is on its way.

    A question is the foreground's boxes, their image size and the offset of the parent's clock. A report is an image's
    features or None, the number of images received, and arguments for `Health.note`.
    """

    def __init__(self) -> None:
        super().__init__("image_node", start_parameter_services=False)
        self._parent, self._clock_offset = Connection(int(sys.argv[1])), 0
        self._waiting: list[CameraImage] = []
        self._notes: list[tuple[str, str] | tuple[str, str, int]] = []
        transport = self.declare_parameter("image_transport", "raw").value
        self._images = subscribe_to_images(
            self, transport, 2 * _BACKLOG, lambda: time.time_ns() + self._clock_offset, self._waiting.append
        )

    def run(self, stopper: Stopper) -> None:
        with stopper.finishing(), suppress(OSError, EOFError):  # the parent has hung up
            processor, checked = ImageProcessor(self._parent.recv()), 0.0
            while not stopper.stopping:
                self.executor.spin_once(timeout_sec=MATCHING)
                self._images.drain()
                received, newest = len(self._waiting), self._waiting[-_BACKLOG:]
                self._waiting.clear()
                lost, self._images.lost = self._images.lost, 0
                drops = ("dropped_images", _DROPPED, received - len(newest)), ("lost_images", LOST_IMAGES, lost)
                self._notes += [(cause, text, count) for cause, text, count in drops if count]
                if time.monotonic() - checked >= PERIOD:
                    checked = time.monotonic()
                    self._notes += missing_images(self._images)
                for image in newest or (None,):
                    boxes, size, self._clock_offset = self._parent.recv()
                    features = image and features_of(image, processor, ForegroundBoxes(boxes, size), self._note)
                    self._parent.send((features, received, self._notes))
                    received, self._notes = 0, []

    def _note(self, cause: str, text: str) -> None:
        self._notes.append((cause, text))


if __name__ == "__main__":
    run_child(ImageNode)
