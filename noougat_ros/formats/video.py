"""Writing video files that are small and play in a browser."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from noougat_ros.formats.errors import OutputError

if TYPE_CHECKING:
    from noougat_ros.core import Array


class Encoding(NamedTuple):
    """In FFmpeg's words."""

    codec: str
    options: Mapping[str, str]
    container_options: Mapping[str, str]
    pixel_format: str = "yuv420p"  # the only one that every browser decodes


# The matrix is the one that the conversion from BGR uses. Without it, players guess another for large pictures.
_H264 = Encoding("libx264", {"crf": "28", "preset": "veryfast", "colorspace": "smpte170m"}, {})
_H264_INDEX_FIRST = _H264._replace(container_options={"movflags": "+faststart"})  # plays while it downloads
_VP9 = {"crf": "38", "b": "0", "deadline": "realtime", "cpu-used": "8", "row-mt": "1", "colorspace": "smpte170m"}

CODECS = {
    ".mp4": _H264_INDEX_FIRST,
    ".mkv": _H264,
    ".mov": _H264_INDEX_FIRST,
    ".avi": Encoding("mjpeg", {"qmin": "4", "qmax": "4"}, {}, "yuvj420p"),
    ".webm": Encoding("libvpx-vp9", _VP9, {}),
}
"""By file ending. PyAV's wheels have them all."""

_THREADS = 4  # each holds frames of its own, and more would only wait for the drawing


class VideoWriter:
    """Use it in a `with` block. It writes straight to `path`: give it the draft from `safe_output`."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise OutputError(f"{path.name}: a video's name must end in one of {', '.join(CODECS)}")
        self._path, self._encoding = path, CODECS[path.suffix.lower()]
        self._rate = Fraction(round(100 * min(max(rate, 0.1), 240.0)), 100)
        self._container: Any = None
        self._stream: Any = None
        self.frames = 0

    def write(self, image: "Array") -> None:
        """Add a BGR image. The first one sets the size; later ones are scaled to it."""
        import av
        import cv2

        with self._naming_the_file():
            stream = self._stream or self._open(*image.shape[:2])
            if image.shape[:2] != (stream.height, stream.width):
                image = cv2.resize(image, (stream.width, stream.height))
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = self.frames
            self._container.mux(stream.encode(frame))
        self.frames += 1

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        try:
            if kind is None and not self.frames:
                raise OutputError(f"There is no frame to put in {self._path.name}")
            if kind is None:
                with self._naming_the_file():
                    self._container.mux(self._stream.encode())
                    self._container.close()
        finally:
            if self._container:
                with suppress(OSError):  # only after another error, which is the one to report
                    self._container.close()

    def _open(self, height: int, width: int) -> Any:
        import av

        codec, options, container_options, pixel_format = self._encoding
        self._container = av.open(str(self._path.absolute()), "w", container_options=dict(container_options))
        self._stream = stream = self._container.add_stream(codec, self._rate, dict(options))
        stream.width, stream.height = width + width % 2, height + height % 2  # the codecs need even sizes
        stream.pix_fmt, stream.thread_type, stream.thread_count = pixel_format, "AUTO", _THREADS
        return stream

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            raise OutputError(f"{self._path.name} could not be written: {error.strerror}") from error
