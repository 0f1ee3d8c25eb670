"""Pairs forecasts with the images that they came from, and draws them."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.drawing import Painter
from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.formats.messages.cdr import CdrReader
from noougat_ros.formats.messages.tracks import ForecastArray, Status, decode_forecasts
from noougat_ros.pipeline.health import Health

_KEPT_IMAGES, _KEPT_BYTES = 60, 128 * 2**20
_PATIENCE = 0.15  # seconds for which a frame waits for its image
_SAME_TIME = SECOND // 1000
_LARGEST_BLANK = 4096


class DebugImage(NamedTuple):
    stamp: int
    frame_id: str
    pixels: Array


class Overlay:
    """Only the newest frame is drawn, and only its image is decoded."""

    def __init__(self, health: Health, min_existence: float = MIN_EXISTENCE) -> None:
        self.images = self.drawn = 0
        self._health = health
        self._painter = Painter(min_existence)
        self._images: deque[CameraImage] = deque(maxlen=_KEPT_IMAGES)
        self._frames: deque[tuple[float, int, bytes]] = deque(maxlen=_KEPT_IMAGES)  # arrival, stamp, message
        self._blank = np.array([640, 480])

    def image(self, image: CameraImage) -> None:
        self.images += 1
        self._images.append(image if image.stamped else image._replace(stamp=0))
        while len(self._images) > 1 and sum(one.size for one in self._images) > _KEPT_BYTES:
            self._images.popleft()

    def forecasts(self, data: bytes, moment: float) -> None:
        """`moment` is the time of arrival, in seconds on any steady clock."""
        self._frames.append((moment, CdrReader(data).time(), data))

    def draw(self, moment: float) -> DebugImage | None:
        """The newest frame whose image has come or is overdue, if there is one."""
        newest_image, data = self._images[-1].stamp if self._images else 0, None
        while self._frames and (self._frames[0][1] <= newest_image or moment - self._frames[0][0] >= _PATIENCE):
            data = self._frames.popleft()[2]
        if data is None:
            return None
        message = decode_forecasts(data)
        heading = message.heading
        self.drawn += 1
        stamp, background = self._background(message)
        latency = "unknown" if heading.latency is None else f"{heading.latency * 1e3:.0f} ms"
        caption = f"{heading.status.name}, latency {latency}"
        return DebugImage(
            stamp, heading.frame_id, self._painter.draw(background, message.tracks, message.ahead, caption)
        )

    def _background(self, message: ForecastArray) -> tuple[int, Array]:
        """The frame's image, or failing that a blank one, in the size that the boxes refer to."""
        heading, size = message.heading, message.heading.image_size
        if self._images:
            live = heading.status not in (Status.WAITING, Status.STALE)
            stamp, decode, *_ = self._nearest_image(heading.stamp) if live else self._images[-1]
            try:
                image = decode()
                return stamp, cv2.resize(image, size) if all(size) and size != image.shape[1::-1] else image
            except ValueError as error:
                self._health.note("bad_images", f"An image was skipped: {error}")
        self._blank = np.maximum(self._blank, message.tracks.boxes[:, 2:].max(axis=0, initial=0))
        width, height = np.minimum(size if all(size) else self._blank, _LARGEST_BLANK).astype(int)
        return heading.stamp, np.full((height, width, 3), 40, np.uint8)

    def _nearest_image(self, stamp: int) -> CameraImage:
        newest = self._images[-1]
        nearest = min(reversed(self._images), key=lambda image: abs(image.stamp - stamp)) if newest.stamp else newest
        if abs(nearest.stamp - stamp) > _SAME_TIME:
            offset = (
                f"the nearest is {(nearest.stamp - stamp) / 1e6:+.0f} ms off" if nearest.stamp else "theirs are zero"
            )
            self._health.note(
                "frames_without_image",
                f"No image has the detections' stamp: {offset}. {self.images} images came for {self.drawn} frames "
                "drawn. Boxes may sit beside their objects in debug_image; tracking is not affected",
            )
        return nearest
