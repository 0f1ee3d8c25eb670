"""The process that draws `debug_image`: `forecasts` and `image` in, pictures out. tracker_node starts it."""

import array
import time

import cv2
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.msg import ForecastArray
from noougat_ros.nodes.debug_image import debug_publishers
from noougat_ros.nodes.diagnostics import PERIOD, Diagnostics, missing_images
from noougat_ros.nodes.main import run_child
from noougat_ros.nodes.shared_memory import FOR_IMAGES
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.subscriptions import RawSubscription, subscribe_to_images
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.overlay import DebugImage, Overlay

_NAP = 0.02  # seconds between looks at the forecasts


class Viewer(Node):
    def __init__(self) -> None:
        super().__init__("viewer", start_parameter_services=False)
        self._health, self._diagnostics = Health(self.get_logger().warning), Diagnostics(self)
        self._overlay = Overlay(self._health, self.declare_parameter("min_existence", MIN_EXISTENCE).value)
        transport = self.declare_parameter("image_transport", "raw").value
        self._images = subscribe_to_images(self, transport, 10, time.time_ns, self._overlay.image)
        self._forecasts = RawSubscription(self, ForecastArray, "forecasts", 10)
        self._raw, self._jpeg = debug_publishers(self)

    def run(self, stopper: Stopper) -> None:
        reported = 0.0
        with stopper.finishing():
            while not stopper.stopping:
                self.executor.spin_once(timeout_sec=_NAP)
                self._images.drain()
                moment = time.monotonic()
                for message in self._forecasts.take():
                    self._overlay.forecasts(message.data, moment)
                if picture := self._overlay.draw(moment):
                    self._publish(picture)
                if moment - reported >= PERIOD:
                    reported = moment
                    self._report()

    def _publish(self, picture: DebugImage) -> None:
        header = Header(stamp=Time(nanoseconds=max(picture.stamp, 0)).to_msg(), frame_id=picture.frame_id)
        if self._raw.get_subscription_count():
            height, width = picture.pixels.shape[:2]
            data = array.array("B", picture.pixels.tobytes())
            self._raw.publish(
                Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data)
            )
        if self._jpeg.get_subscription_count():
            data = array.array("B", cv2.imencode(".jpg", picture.pixels)[1].tobytes())
            self._jpeg.publish(CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data))

    def _report(self) -> None:
        self._forecasts.match()
        for note in missing_images(self._images):
            self._health.note(*note)
        values = {"received_images": self._overlay.images, "drawn_frames": self._overlay.drawn}
        self._diagnostics.report_health(self._health, "Drawing", values)


if __name__ == "__main__":
    run_child(Viewer, FOR_IMAGES)
