"""The process that draws `debug_image`: `forecasts` and `image` in, pictures out. tracker_node starts it."""

import array
import time

import cv2
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.msg import ForecastArray
from noougat_ros.nodes.children import SILENCE, Child
from noougat_ros.nodes.inbox import Doorbell, Inbox
from noougat_ros.nodes.reporter import PERIOD, Reporter
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.overlay import Overlay, Picture


class Viewer(Child):
    def __init__(self) -> None:
        super().__init__()
        self._forecasts = Inbox(self, ForecastArray, "forecasts", 10)
        self._raw = self.create_publisher(Image, "debug_image", 1)
        self._jpeg = self.create_publisher(CompressedImage, self.resolve_topic_name("debug_image") + "/compressed", 1)
        self._health = Health(self.get_logger().warning)
        min_existence = self.declare_parameter("min_existence", MIN_EXISTENCE).value
        self._overlay = Overlay(self._health, self._images.decode, min_existence)
        self._reporter = Reporter(self)
        self._heard = time.monotonic()

    def run(self, stopper: Stopper) -> None:
        doorbell, reported = Doorbell(self, self._images, self._forecasts), 0.0
        while not stopper.stopping:
            doorbell.wait(SECOND // 20)
            moment = time.monotonic()
            for letter in self._images.take():
                self._overlay.image(letter.data)
                self._heard = moment
            for letter in self._forecasts.take():
                self._overlay.forecasts(letter.data, moment)
            if picture := self._overlay.draw(moment):
                self._publish(picture)
            if moment - reported >= PERIOD:
                reported = moment
                self._report(moment - self._heard)

    def _publish(self, picture: Picture) -> None:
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

    def _report(self, silence: float) -> None:
        self._images.match()
        self._forecasts.match()
        if silence >= SILENCE:
            self._health.note(*self._images.silence())
        problems = self._health.take_recent()
        values = {"received_images": self._overlay.images, "drawn_frames": self._overlay.drawn, **self._health.counts}
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        self._reporter.report(level, "; ".join(problems) or "Drawing", values)


if __name__ == "__main__":
    Viewer.main()
