"""How the images' stamps and pace compare with the detector's."""

from collections import deque

from noougat_ros.core import SECOND
from noougat_ros.pipeline.health import Health

_KEPT = 128
_START_UP = 5 * SECOND  # for which frames may come before the first image without comment
_SLOW = 1.5  # image intervals between frames, from which the detector is slower than the camera


class ImagePairing:
    """Times are nanoseconds.

    Attributes:
        images: How many have been used.
        paired: How many frames had an image of their own when they were tracked.
    """

    def __init__(self, health: Health) -> None:
        self.images = self.paired = self._frames = self._images_at_frame = 0
        self._health = health
        self._stamps: deque[int] = deque(maxlen=_KEPT)
        self._first_frame: int | None = None
        self._frame = self._frame_step = self._image_step = 0

    @property
    def offset(self) -> int | None:
        """From the newest frame's stamp to that of the image nearest to it, if there are both."""
        if self._first_frame is None:
            return None
        return min((stamp - self._frame for stamp in self._stamps), key=abs, default=None)

    def reset(self) -> None:
        self._stamps.clear()
        self._first_frame = None

    def image(self, stamp: int) -> None:
        self.images += 1
        if self._stamps and stamp <= self._stamps[-1]:
            self._stamps.clear()
        self._stamps.append(stamp)
        if steps := min(len(self._stamps) - 1, 4):
            self._image_step = (stamp - self._stamps[-1 - steps]) // steps

    def frame(self, stamp: int, paired: bool) -> None:
        self._frame_step = 0 if self._first_frame is None else stamp - self._frame
        self._first_frame = stamp if self._first_frame is None else self._first_frame
        self._frame, self._frames, self.paired = stamp, self._frames + 1, self.paired + paired
        self._images_at_frame = self.images
        early = stamp - self._first_frame < _START_UP and not (self._stamps and self._stamps[0] <= stamp)
        if not (paired or early):
            counts = f"{self.paired} of {self._frames} frames had their own image, of {self.images} images"
            self._health.note("frames_without_image", f"A frame was tracked without its image. {counts}. {self._why()}")

    def deserves_output(self, since_last: int) -> bool:
        """Whether the newest image should bring an output, `since_last` after the one before.

        A detector that keeps up with the camera sets the pace alone, until it falls silent.
        """
        if len(self._stamps) < 2 or self._stamps[-1] <= self._frame + self._image_step // 2:
            return False
        slow = self._frame_step > _SLOW * self._image_step or self.images - self._images_at_frame > 2
        return since_last >= (0.5 if slow else _SLOW) * self._image_step

    def _why(self) -> str:
        if (offset := self.offset) is None:
            return "No usable image has come"
        nearest = f"The nearest image's stamp is {offset / 1e6:+.0f} ms off"
        if self._stamps[-1] < self._frame:
            return f"{nearest}, and none is newer: images are dropped, arrive after their detections, or are mistimed"
        return f"{nearest}: images are dropped, or the detector does not copy their header"
