"""What every kind of input offers. Times are nanoseconds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from noougat_ros.core import Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.boxes import Boxes


@dataclass(frozen=True)
class Selection:
    """Which parts of an input to use. None leaves the choice to the input.

    Attributes:
        detections: A bag's topic, or the name of a file in a sequence's det/ folder.
        images, camera_info: A bag's topics.
        truth: A bag's topic, or a sequence's ground-truth file.
        rate: A sequence's frames a second. A bag's frames are then numbered by their stamps, not counted.
        camera_motion: Whether to use a sequence's gmc.txt.
    """

    detections: str | None = None
    images: str | None = None
    camera_info: str | None = None
    truth: str | None = None
    rate: float | None = None
    camera_motion: bool = False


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

    def truth(self) -> Iterator[Labelled] | None:
        """The ground truth, or None if there is none."""
        return None

    def ignored(self) -> Iterator[Labelled]:
        """The regions in which results are not scored."""
        return iter(())

    def missing(self) -> list[str]:
        """Why messages that were read so far are incomplete. Empty if they are whole."""
        return []
