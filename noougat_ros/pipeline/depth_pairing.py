"""Which of a camera's depth images goes with a detector's message. Times are nanoseconds."""

from collections import deque

from noougat_ros.core import SECOND
from noougat_ros.formats.depth_images import DepthImage
from noougat_ros.tracking.settings import MAX_LATENCY

TOLERANCE = SECOND // 20
"""Between the stamps of a message and of its depth image."""

WAIT = SECOND // 20
"""For which a message waits for a depth image that is on its way."""

_SAME_MOMENT = SECOND // 100
_MOST_BYTES = 96 * 2**20
_KEPT = round(MAX_LATENCY * SECOND)


class DepthPairing:
    """Keeps the images that a slower detector may still ask for.

    Attributes:
        heard: When the last image came, or None if none has.
    """

    def __init__(self) -> None:
        self._images: deque[DepthImage] = deque()
        self._bytes = 0
        self.heard: int | None = None

    def add(self, image: DepthImage, now: int) -> None:
        images, self.heard = self._images, now
        while images and (not 0 < image.stamp - images[0].stamp <= _KEPT or self._bytes + image.size > _MOST_BYTES):
            self._bytes -= images.popleft().size
        images.append(image)
        self._bytes += image.size

    def is_coming(self, stamp: int) -> bool:
        """Whether a better image for a message than those at hand is likely to follow."""
        return bool(self._images) and _SAME_MOMENT < stamp - self._images[-1].stamp <= 4 * TOLERANCE

    def offset(self, stamp: int) -> int | None:
        """How much later than `stamp` the nearest image is."""
        return min((image.stamp - stamp for image in self._images), key=abs, default=None)

    def take(self, stamp: int) -> DepthImage | None:
        """The nearest image, if it is near enough. Older ones are forgotten."""
        if (offset := self.offset(stamp)) is None or abs(offset) > TOLERANCE:
            return None
        while self._images[0].stamp != stamp + offset:
            self._bytes -= self._images.popleft().size
        return self._images[0]
