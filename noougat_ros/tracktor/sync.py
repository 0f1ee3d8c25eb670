"""Messages that wait, undecoded, for a detector that is slower than the camera."""

from collections import deque

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.recordings.base import header_of
from noougat_ros.pipeline.health import Health

SAME_IMAGE = SECOND // 20
"""Nanoseconds within which outside detections belong to an image."""

_KEPT = 32  # images that wait for their outside detections, and the reverse


class ImageDetectionSync:
    """Hands out the newest frame, and counts the older ones as skipped. `offset` is the detections' stamp_offset."""

    def __init__(self, health: Health, outside: bool, offset: float) -> None:
        self._health, self._outside, self._offset = health, outside, round(offset * SECOND)
        self._images: deque[CameraImage] = deque(maxlen=_KEPT if outside else 1)
        self._detections: deque[SensorFrame] = deque(maxlen=_KEPT)

    def add_image(self, image: CameraImage) -> None:
        self._health.counts["skipped_images"] += len(self._images) == self._images.maxlen  # normal, so no warning
        self._images.append(image)

    def add_detections(self, frame: SensorFrame) -> None:
        if len(self._detections) == _KEPT:
            text = "Outside detections were dropped for having no image. Have their detector copy its image's header"
            self._health.note("unpaired_detections", text)
        self._detections.append(frame)

    def take(self) -> tuple[CameraImage, SensorFrame] | None:
        """An image, and its header or its outside detections."""
        if not (self._outside and self._images):
            return (image := self._images.pop(), header_of(image)) if self._images else None
        for age, frame in enumerate(reversed(self._detections)):
            gaps = [image.stamp - (frame.stamp or frame.received) - self._offset for image in self._images]
            index = min(range(len(gaps)), key=lambda index: abs(gaps[index]))
            if abs(gaps[index]) <= SAME_IMAGE and gaps[-1] >= 0:  # or else a nearer one may yet come
                for _ in range(len(self._detections) - age):
                    self._detections.popleft()
                self._health.counts["skipped_images"] += index
                image = [self._images.popleft() for _ in range(index + 1)][-1]
                return image, frame._replace(frame_id=frame.frame_id or image.frame_id)
        return None
