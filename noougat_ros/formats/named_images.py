"""The named pictures of a folder, a video, a sequence or a bag."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from noougat_ros.core import SECOND, Array
from noougat_ros.formats.bags import is_bag
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import ImageFolder, find_footage
from noougat_ros.formats.recordings import Selection, open_recording
from noougat_ros.formats.recordings.sequence import SequenceRecording
from noougat_ros.formats.sequence import check_rate, is_sequence
from noougat_ros.formats.sequence_record import USUAL_RATES

_SUBFOLDERS = ("JPEGImages", "img1", "")


class NamedImage(NamedTuple):
    """`frame` counts from 0. `name` is its file's, without the ending, or else that number. `stamp` is in seconds."""

    frame: int
    name: str
    stamp: float
    decode: Callable[[], Array]


class NamedImages:
    """Each iteration starts afresh.

    Attributes:
        files: All that belongs to the input.
        names: Those of the image files, if the pictures are files.
    """

    def __init__(self, path: Path, topic: str | None = None, rate: float | None = None) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        check_rate(rate)
        if path.is_dir() and not is_bag(path) and not find_footage(path):
            bags = list(filter(is_bag, path.iterdir()))
            path = bags[0] if len(bags) == 1 else path
        self.path, self._rate = path, rate or USUAL_RATES["mot"]
        recorded = path.is_file() or is_bag(path) or is_sequence(path)
        self._recording = open_recording(path, Selection(images=topic, rate=rate)) if recorded else None
        if isinstance(self._recording, SequenceRecording):
            self._footage = self._recording.sequence.footage
        else:
            folders = (find_footage(path / name) for name in _SUBFOLDERS if not recorded)
            self._footage = next(filter(None, folders), None)
        folder = self._footage if isinstance(self._footage, ImageFolder) else None
        images = list(filter(None, map(folder.file, range(len(folder))))) if folder else []
        self.files = [*(self._recording.files if self._recording else []), *images]
        self.names = [file.stem for file in images]
        if not self._recording and not images:
            raise InputError(f"{path} holds no .jpg, .png or .bmp images, and is neither a bag nor a sequence")
        for name, count in Counter(self.names).most_common(1):
            if count > 1:
                raise InputError(f"{images[0].parent} has {count} images named {name}. Keep only the frames in it")

    def __len__(self) -> int:
        """As stated: a video or a bag may turn out to hold another number."""
        return self._recording.image_count() if self._recording else len(self.names)

    def __iter__(self) -> Iterator[NamedImage]:
        if not self._recording:
            for frame, name in enumerate(self.names):
                yield NamedImage(frame, name, frame / self._rate, partial(self._image, frame))
            return
        for frame, picture in enumerate(self._recording.images()):
            name = self.names[frame] if self.names else f"{frame:05d}"
            yield NamedImage(frame, name, picture.stamp / SECOND, picture.decode)

    def missing(self) -> list[str]:
        """After reading: why the pictures are incomplete, if they are."""
        return self._recording.missing() if self._recording else []

    def _image(self, frame: int) -> Array:
        image = self._footage.image(frame) if self._footage else None
        assert image is not None
        return image
