"""Replay for Tracktor: every image is tracked, in place of every detector message."""

from collections.abc import Iterator

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.recordings import Arrival, Labelled, Picture, Recording
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.tracktor import SAME_SHOT, TracktorPipeline, no_proposals
from noougat_ros.pipeline.tracktor_settings import TracktorPipelineSettings
from noougat_ros.replay.player import Player


class TracktorPlayer(Player):
    pipeline: TracktorPipeline

    def _kind(self, settings: PipelineSettings) -> type[TracktorPipeline]:
        return TracktorPipeline

    def _feed(self, arrival: Arrival) -> None:
        assert arrival.image is not None
        if shot := self.pipeline.admit(arrival.image, arrival.message, self._now):
            self.pipeline.track(shot, self.pipeline.examine(shot))


class ImageRecording(Recording):
    """A recording whose arrivals each have an image, with its header or its outside detections as the message."""

    def __init__(self, source: Recording, settings: TracktorPipelineSettings, rate: float | None) -> None:
        if not source.picture_count():
            damage = "".join(f"; {cause}" for cause in source.missing())
            raise InputError(f"{source.path} has no images, and Tracktor tracks in images{damage}")
        self.name, self.path, self.files = source.name, source.path, source.files
        self._source, self._settings, self._rate = source, settings, rate
        self._lost, self._cause = 0, ""

    def __len__(self) -> int:
        return len(self._source) if self._settings.proposals == "outside" else self.picture_count()

    def arrivals(self, warn: Warn) -> Iterator[Arrival]:
        self._lost, self._cause = 0, ""
        for arrival, picture in self._paired(warn) if self._settings.proposals == "outside" else self._alone():
            try:
                if picture is None:
                    raise InputError("no image's stamp is near the detections'")
                image = picture.decode()
            except ValueError as error:
                self._lost, self._cause = self._lost + 1, self._cause or str(error)
            else:
                yield arrival._replace(image=image, image_size=(image.shape[1], image.shape[0]))

    def _alone(self) -> Iterator[tuple[Arrival, Picture]]:
        first = None
        for index, picture in enumerate(self.pictures()):
            first = picture.stamp if first is None else first
            frame = round((picture.stamp - first) * self._rate / SECOND) if self._rate else index
            yield Arrival(frame, picture.received, no_proposals(picture.stamp, picture.frame_id), (0, 0), ""), picture

    def _paired(self, warn: Warn) -> Iterator[tuple[Arrival, Picture | None]]:
        pictures, offset = self.pictures(), round(self._settings.stamp_offset * SECOND)
        held, following = next(pictures), next(pictures, None)
        before = held.stamp
        for arrival in self._source.arrivals(warn):
            wanted = (arrival.message.stamp or arrival.received) + offset
            restart, before = wanted < before - SECOND and arrival.frame > 0, wanted
            while following and (
                abs(following.stamp - wanted) <= abs(held.stamp - wanted) or (restart and held.stamp > wanted + SECOND)
            ):
                held, following = following, next(pictures, None)
            near = abs(held.stamp - wanted) <= SAME_SHOT
            yield arrival._replace(camera_frame=arrival.camera_frame or held.frame_id), held if near else None

    def picture_count(self) -> int:
        return self._source.picture_count()

    def pictures(self) -> Iterator[Picture]:
        return self._source.pictures()

    def truth(self) -> Iterator[Labelled] | None:
        return self._source.truth()

    def ignored(self) -> Iterator[Labelled]:
        return self._source.ignored()

    def missing(self) -> list[str]:
        lost = [f"{self._lost} of {len(self)} frames have no usable image: {self._cause}"] if self._lost else []
        return [*self._source.missing(), *lost]
