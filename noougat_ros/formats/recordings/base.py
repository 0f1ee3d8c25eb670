"""What every kind of input offers. Times are nanoseconds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from noougat_ros.core import SECOND, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError


@dataclass(frozen=True)
class Selection:
    """Which parts of an input to use. None leaves the choice to the input.

    Attributes:
        detections: A bag's topic, the name of a file in a sequence's det/ folder, or a video's file.
        images: A bag's topic, or a video or folder of images in place of a sequence's own.
        camera_info: A bag's topic.
        truth: A bag's topic, or a sequence's ground-truth file.
        rate: A sequence's frames a second. A bag's frames are then numbered by their stamps, not counted.
        camera_motion: Whether to use a sequence's gmc.txt.
        image_size: A sequence's width and height, in place of its own.
        poses: A bag's topic for the setting pose_source.
    """

    detections: str | None = None
    images: str | None = None
    camera_info: str | None = None
    truth: str | None = None
    rate: float | None = None
    camera_motion: bool = False
    image_size: tuple[int, int] | None = None
    poses: str | None = None

    def refuse(self, what: str, *names: str) -> None:
        """Raise if a part was asked for that `what` the input is does not have."""
        for name in names:
            if getattr(self, name):
                raise InputError(f"{what}, so --{name.replace('_', '-')} does not apply. Leave it out")


class Labelled(NamedTuple):
    """Boxes with identities at one time: ground truth, or a tracker's results. Classes are strings, as in messages."""

    stamp: int
    received: int
    boxes: Boxes


class Recording(ABC):
    """Each stream starts afresh when asked for, and several can be read side by side.

    Attributes:
        name: Short, and fit for a file name.
        files: Every file that belongs to the input, so that no output replaces one.
    """

    name: str
    path: Path
    files: list[Path]

    @abstractmethod
    def __len__(self) -> int:
        """The number of detector messages."""

    def __bool__(self) -> bool:
        return True

    @abstractmethod
    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        """The detector's frames in the order received, with what was known of the camera when each came."""

    @abstractmethod
    def image_count(self) -> int:
        """The number of images."""

    @abstractmethod
    def images(self) -> Iterator[CameraImage]:
        """The images in the order received; none if there are none."""

    def warn_of_assumptions(self, warn: Warn) -> None:  # noqa: B027
        """For whoever uses the images without the `frames`, which say this themselves."""

    def truth(self) -> Iterator[Labelled] | None:
        """The ground truth, or None if there is none."""
        return None

    def ignored(self) -> Iterator[Labelled]:
        """The regions in which results are not scored."""
        return iter(())

    def missing(self) -> list[str]:
        """Why messages that were read so far are incomplete. Empty if they are whole."""
        return []


def require_images(recording: Recording, reason: str) -> None:
    if not recording.image_count():
        damage = "".join(f"; {cause}" for cause in recording.missing())
        raise InputError(f"{recording.path} has no images, and {reason}{damage}")


def header_of(image: CameraImage) -> SensorFrame:
    """A frame without detections."""
    return SensorFrame(image.stamp if image.stamped else 0, image.frame_id, received=image.received)


def numbered_frames(images: Iterable[CameraImage], rate: float | None) -> Iterator[tuple[SensorFrame, CameraImage]]:
    """Each image with its header, numbered by its stamp at `rate`, or else by counting."""
    first = None
    for index, image in enumerate(images):
        first = image.stamp if first is None else first
        yield header_of(image)._replace(number=round((image.stamp - first) * rate / SECOND) if rate else index), image
