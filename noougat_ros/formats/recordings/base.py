"""What every kind of input offers. Times are nanoseconds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from noougat_ros.formats.boxes import Boxes
from noougat_ros.tracking.tracks import Array

if TYPE_CHECKING:
    from noougat_ros.formats.messages.detections import Detections

Warn = Callable[[str], object]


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


class Arrival(NamedTuple):
    """One detector message, and what was known of the camera when it came.

    Attributes:
        frame: Its number from 0, as text rows count.
        image_size: Width and height, or 0, 0 if unknown.
        image: The BGR frame itself, for Tracktor.
    """

    frame: int
    received: int
    message: "Detections"
    image_size: tuple[int, int]
    camera_frame: str
    camera_motion: Array | None = None
    image: Array | None = None


class Picture(NamedTuple):
    """An image that is not decoded yet. `decode` gives BGR, or raises ValueError.

    If it is not `stamped`, its receive time stands in for its stamp.
    """

    stamp: int
    decode: Callable[[], Array]
    received: int = 0
    frame_id: str = ""
    stamped: bool = True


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
    def arrivals(self, warn: Warn) -> Iterator[Arrival]:
        """The detections in the order received."""

    @abstractmethod
    def picture_count(self) -> int:
        """The number of images."""

    @abstractmethod
    def pictures(self) -> Iterator[Picture]:
        """The images in the order received; none if there are none."""

    @abstractmethod
    def truth(self) -> Iterator[Labelled] | None:
        """The ground truth, or None if there is none."""

    @abstractmethod
    def ignored(self) -> Iterator[Labelled]:
        """The regions in which results are not scored."""

    def missing(self) -> list[str]:
        """Why messages that were read so far are incomplete. Empty if they are whole."""
        return []
