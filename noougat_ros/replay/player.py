"""The node's part, played without ROS: each message goes to the pipeline at its receive time, and none is dropped."""

from collections import Counter, deque
from collections.abc import Callable, Iterable

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.tracks import TrackArray
from noougat_ros.formats.recordings import Arrival, Picture
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.pipeline.offline import OfflinePipeline
from noougat_ros.pipeline.outputs import Outputs
from noougat_ros.pipeline.settings import PipelineSettings

LONGEST_SILENCE = 60 * SECOND
"""How much of a gap between messages gets the node's STALE outputs. A clock that is set can jump by years."""

OnFrame = Callable[[int, TrackArray], object]
Publish = Callable[[str, int, bytes], object]  # topic, time, message


class Player:
    """`on_frame` gets each tracked frame's number and results, in order; `publish` gets what the node would send."""

    def __init__(self, settings: PipelineSettings, on_frame: OnFrame, publish: Publish | None, warn: Warn) -> None:
        self._now = 1  # 0 would mean that there is no clock
        self._publishes = publish is not None
        self._frames: deque[int] = deque()  # tracked, and waiting for their window
        outputs = Outputs(
            clock=lambda: self._now,
            publish=lambda topic, data: publish and publish(topic, self._now, data),
            wanted=lambda _topic: self._publishes,
            on_frame=lambda message: on_frame(self._frames.popleft(), message),
        )
        self.pipeline = self._kind(settings)(settings, outputs, warn, patient=True)

    def play(self, arrivals: Iterable[Arrival], pictures: Iterable[Picture] = ()) -> Counter[str]:
        """Returns the pipeline's counts of what went wrong, by cause. At equal times a picture comes first."""
        pipeline, pictures = self.pipeline, iter(pictures)
        picture = next(pictures, None)
        for index, arrival in enumerate(arrivals):
            if not index:
                self._now = max(min(arrival.received, (picture or arrival).received), 1)
                pipeline.reset()  # its clock starts here
                pipeline.camera_info(arrival.image_size, arrival.camera_frame)
            while picture and picture.received <= arrival.received:
                self._advance(picture.received)
                pipeline.image(picture)
                picture = next(pictures, None)
            self._advance(arrival.received)
            pipeline.camera_info(arrival.image_size, arrival.camera_frame)
            before = pipeline.tracks
            self._frames.append(arrival.frame)
            self._feed(arrival)
            if pipeline.tracks is before:  # late, repeated or refused
                self._frames.pop()
        pipeline.flush()
        return pipeline.health.counts

    def _kind(self, settings: PipelineSettings) -> type[Pipeline]:
        return Pipeline if self._publishes or settings.use_images or settings.window == 1 else OfflinePipeline

    def _feed(self, arrival: Arrival) -> None:
        self.pipeline.detections(arrival.message, camera_motion=arrival.camera_motion)

    def _advance(self, time: int) -> None:
        end = min(time, self._now + LONGEST_SILENCE)
        while self._publishes and self.pipeline.due < end:
            self._now = max(self.pipeline.due, self._now)
            self.pipeline.tick()
        self._now = max(time, 1)
