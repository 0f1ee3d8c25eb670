"""A video file as a recording: pictures at the file's own times, and nothing else."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from noougat_ros.core import SECOND, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import open_capture
from noougat_ros.formats.recordings.base import Recording, Selection
from noougat_ros.formats.recordings.sequence import FRAME_ID, START
from noougat_ros.formats.sequence import check_rate

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".h264")
_SLACK = 0.5  # seconds by which the frames may end before the stated duration


class VideoRecording(Recording):
    def __init__(self, path: Path, selection: Selection) -> None:
        import cv2

        check_rate(selection.rate)
        self.name, self.path, self.files = path.stem, path, [path]
        capture = open_capture(path)
        self._length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self._own_rate, self._rate = max(capture.get(cv2.CAP_PROP_FPS), 0) or 30.0, selection.rate
        self._missing: list[str] = []

    def __len__(self) -> int:
        return self._length

    def image_count(self) -> int:
        return self._length

    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        raise InputError(f"{self.path} is a video, which holds no detections. Track it with --tracktor WEIGHTS")

    def images(self) -> Iterator[CameraImage]:
        import cv2

        capture, seconds = open_capture(self.path), -1 / self._own_rate
        for frame in count():
            found, image = capture.read()
            if not found:
                break
            stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000  # phones vary their rate; bare streams state no times
            seconds = stated if stated > seconds else seconds + 1 / self._own_rate
            stamp = START + round((frame / self._rate if self._rate else seconds) * SECOND)
            yield CameraImage(stamp, image.view, stamp, FRAME_ID)
        if frame < self._length and seconds < (self._length - 1) / self._own_rate - _SLACK:
            self._missing = [f"only {frame} of the video's {self._length} frames can be read"]

    def missing(self) -> list[str]:
        return self._missing
