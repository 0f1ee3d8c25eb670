"""Writing video files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from noougat_ros.formats.errors import OutputError

if TYPE_CHECKING:
    from noougat_ros.core import Array

CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".mov": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
"""By file ending. Every build of OpenCV from PyPI has these."""


class VideoWriter:
    """Use it in a `with` block. It writes straight to `path`: give it the draft from `safe_output`."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise OutputError(f"{path.name}: a video's name must end in one of {', '.join(CODECS)}")
        self._path = path
        self._rate = round(min(max(rate, 0.1), 240.0), 2)
        self._writer: Any = None
        self._size = (0, 0)
        self.frames = 0

    def write(self, image: "Array") -> None:
        """Add a BGR image. The first one sets the size; later ones are scaled to it."""
        import cv2

        height, width = image.shape[:2]
        if self._writer is None:
            self._size = width + width % 2, height + height % 2  # the codecs need even sizes
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            self._writer = cv2.VideoWriter(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._rate, self._size)
            if not self._writer.isOpened():
                raise OutputError(f"OpenCV cannot write {self._path.name} at {width}x{height}")
        self._writer.write(image if (width, height) == self._size else cv2.resize(image, self._size))
        self.frames += 1

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        if self._writer is not None:
            self._writer.release()
        if kind is None and not self.frames:
            raise OutputError(f"There is no frame to put in {self._path.name}")
        if kind is None and (found := self._count_written()) != self.frames:  # OpenCV reports no failed write
            raise OutputError(f"Only {found} of {self.frames} frames reached {self._path.name}. Is the disk full?")

    def _count_written(self) -> int:
        import cv2

        capture = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])  # undecoded
        return sum(1 for _ in iter(capture.grab, False))
