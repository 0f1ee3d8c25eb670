"""A video file as a recording: pictures at the file's own times, and nothing else."""

from collections.abc import Iterator
from pathlib import Path

from noougat_ros.core import SECOND, Warn
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import VideoFile, grabbed_times, open_capture, stated_rate
from noougat_ros.formats.recordings.base import Recording, Selection
from noougat_ros.formats.recordings.sequence import FRAME_ID, START
from noougat_ros.formats.sequence import check_rate

_SLACK = 0.5  # seconds by which the frames may end before the stated duration


class VideoRecording(Recording):
    def __init__(self, path: Path, selection: Selection) -> None:
        check_rate(selection.rate)
        selection.refuse(f"{path} is a video", "images", "camera_info", "camera_motion")
        self.name, self.path, self.files = path.stem, path, [path]
        self._length = len(VideoFile(path))
        self._own_rate, self._rate = stated_rate(open_capture(path)), selection.rate
        self._missing: list[str] = []

    def __len__(self) -> int:
        return self._length

    def image_count(self) -> int:
        return self._length

    def frames(self, warn: Warn) -> Iterator[SensorFrame]:
        raise InputError(
            f"{self.path} is a video, which holds no detections. "
            "Track it with --tracktor WEIGHTS, --detector MODEL or --detections FILE"
        )

    def images(self) -> Iterator[CameraImage]:
        capture, frames, seconds = open_capture(self.path), 0, -1 / self._own_rate
        for seconds in grabbed_times(capture):
            found, image = capture.retrieve()
            if not found:
                break
            stamp = START + round((frames / self._rate if self._rate else seconds) * SECOND)
            frames += 1
            yield CameraImage(stamp, image.view, stamp, FRAME_ID)
        if frames < self._length and seconds < (self._length - 1) / self._own_rate - _SLACK:
            self._missing = [f"only {frames} of the video's {self._length} frames can be read"]

    def missing(self) -> list[str]:
        return self._missing
