"""Tracktor on a recording: every image is tracked, in place of every detector message."""

from collections.abc import Iterator

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Recording
from noougat_ros.formats.recordings.base import numbered_frames, require_images
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.tracktor.source import TracktorSource
from noougat_ros.tracktor.sync import SAME_IMAGE


class TracktorFrames:
    """The frames to replay. Each is made once the pipeline has tracked the one before."""

    def __init__(self, recording: Recording, pipeline: Pipeline, settings: TracktorSettings, rate: float | None):
        require_images(recording, "Tracktor tracks in images")
        self._recording, self._pipeline, self._rate = recording, pipeline, rate
        self._source, self._lost, self._cause = TracktorSource(pipeline, settings), 0, ""

    def __len__(self) -> int:
        return len(self._recording) if self._source.outside else self._recording.image_count()

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[SensorFrame]:
        outside = self._source.outside
        for frame, image in self._paired() if outside else numbered_frames(self._recording.images(), self._rate):
            try:
                if image is None:
                    raise InputError("no image's stamp is near the detections'")
                pixels = image.decode()
            except ValueError as error:
                self._lost, self._cause = self._lost + 1, self._cause or str(error)
                continue
            if admitted := self._source.admit(pixels, frame):
                with self._source.detected(admitted, self._source.examine(pixels)) as detected:
                    yield detected

    def missing(self) -> list[str]:
        return [f"{self._lost} of {len(self)} frames have no usable image: {self._cause}"] if self._lost else []

    def _paired(self) -> Iterator[tuple[SensorFrame, CameraImage | None]]:
        images, offset = self._recording.images(), round(self._pipeline.settings.detections.stamp_offset * SECOND)
        held, following = next(images), next(images, None)
        before = held.stamp
        for frame in self._recording.frames(self._pipeline.health.warn):
            wanted = (frame.stamp or frame.received) + offset
            restart, before = wanted < before - SECOND and frame.number > 0, wanted
            while following and (
                abs(following.stamp - wanted) <= abs(held.stamp - wanted) or (restart and held.stamp > wanted + SECOND)
            ):
                held, following = following, next(images, None)
            near = abs(held.stamp - wanted) <= SAME_IMAGE
            yield frame._replace(camera_frame=frame.camera_frame or held.frame_id), held if near else None
