"""The slow half of the work on an image. Replay does it in line, and the node in a process of its own."""

from collections.abc import Callable

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.recordings import Picture
from noougat_ros.pipeline.briefing import Briefing
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.tracks import Array
from noougat_ros.vision.glimpses import Eye, Glimpse
from noougat_ros.vision.thumbnails import SAME_SHAPE

Note = Callable[[str, str], object]
"""Takes a cause and its text, as `Health.note` does."""


class Looker:
    """Turns one camera's pictures into glimpses, and notes why any gives none.

    Attributes:
        stamp: That of the last glimpse, in seconds.
    """

    def __init__(self, settings: TrackerSettings, note: Note) -> None:
        self.stamp = 0.0
        self._eye, self._note = Eye(), note
        self._settings = TrackerSettings(**{name: getattr(settings, name) for name in TrackerSettings.specs()})

    def look(self, picture: Picture, briefing: Briefing) -> Glimpse | None:
        if briefing.image_size != self._settings.image_size:
            self._settings = self._settings.changed({"image_size": briefing.image_size})
        if not picture.stamped:
            text = "Images have a zero stamp, so their receive time stands in. Have the camera's driver stamp them"
            self._note("zero_image_stamps", text)
        try:
            image = picture.decode()
            glimpse = self._eye.look(picture.stamp / SECOND, image, briefing.objects, self._settings)
        except ValueError as error:
            self._note("bad_images", f"An image was skipped: {error}")
            return None
        if glimpse:
            self.stamp = glimpse.stamp
        else:
            self._note("unused_images", f"An image was not used: {_why_not(image, briefing.image_size)}")
        return glimpse


def _why_not(image: Array, size: tuple[int, int]) -> str:
    height, width = image.shape[:2]
    if all(size) and abs(width / size[0] / (height / size[1]) - 1) >= SAME_SHAPE:
        return f"it is {width}x{height}, but image_size or camera_info says {size[0]}x{size[1]}, which is another shape"
    return "it is blank, or its stamp is no later than that of the one before"
