"""A sequence's pictures, from a folder of images or a video file. Nothing is decoded until it is asked for."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".h264")
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")


class Footage:
    """BGR images by frame index, from 0."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return True

    def image(self, index: int) -> Array | None:
        """None past the end."""
        raise NotImplementedError

    def file(self, index: int) -> Path | None:
        """The frame's own image file, if it has one."""
        return None

    def image_size(self) -> tuple[int, int]:
        image = self.image(0)
        return (0, 0) if image is None else (image.shape[1], image.shape[0])


class ImageFolder(Footage):
    """Images in the order of the numbers in their names."""

    @cached_property
    def _files(self) -> list[Path]:
        files = (f for f in self.path.iterdir() if f.suffix.lower() in _IMAGE_SUFFIXES and not f.name.startswith("."))
        return sorted(files, key=lambda file: ([int(digits) for digits in re.findall(r"\d+", file.stem)], file.name))

    def __len__(self) -> int:
        return len(self._files)

    def file(self, index: int) -> Path | None:
        return self._files[index] if index < len(self) else None

    def image(self, index: int) -> Array | None:
        import cv2

        if (file := self.file(index)) is None:
            return None
        if (image := cv2.imread(str(file))) is None:
            raise InputError(f"{file} cannot be read as an image")
        return image


class VideoFile(Footage):
    """Quick when read in order. Going back decodes again from the start, since seeking is not exact."""

    _capture: Any = None
    _next = 0

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.path,)

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        """As the file states it. A bare stream states none, so its frames are counted."""
        import cv2

        capture = open_capture(self.path)
        return max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or sum(1 for _ in grabbed_times(capture))

    def image(self, index: int) -> Array | None:
        if self._capture is None or index < self._next - 1:
            self._capture, self._next = open_capture(self.path), 0
        while self._next <= index:
            if not self._capture.grab():
                return None
            self._next += 1
        return self._capture.retrieve()[1]


def open_capture(path: Path) -> Any:
    import cv2

    capture = cv2.VideoCapture(str(path.absolute()))
    if not capture.isOpened():
        raise InputError(f"{path} cannot be read as a video")
    return capture


def stated_rate(capture: Any) -> float:
    import cv2

    return max(capture.get(cv2.CAP_PROP_FPS), 0) or 30.0


def grabbed_times(capture: Any) -> Iterator[float]:
    """Grabs each frame, and gives its time in seconds. Phones vary their rate; bare streams state no times."""
    import cv2

    seconds = -(interval := 1 / stated_rate(capture))
    while capture.grab():
        stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield (seconds := stated if stated > seconds else seconds + interval)


def find_footage(path: Path) -> Footage | None:
    if path.is_dir():
        folder = ImageFolder(path)
        return folder if len(folder) else None
    return VideoFile(path) if path.is_file() else None
