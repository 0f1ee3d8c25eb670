"""A recording's motion messages, given to a pipeline as the node would receive them."""

from collections.abc import Callable, Iterable

from noougat_ros.formats.recordings.motion import MotionMessage
from noougat_ros.pipeline.pipeline import Pipeline


class MotionReplay:
    def __init__(self, pipeline: Pipeline, messages: Iterable[MotionMessage]) -> None:
        self._pipeline, self._messages = pipeline, iter(messages)
        self._next = next(self._messages, None)

    def play_until(self, time: int, advance: Callable[[int], object]) -> None:
        """Deliver those that were received by this time. `advance` runs the clock up to each."""
        pipeline = self._pipeline
        while self._next and self._next.received <= time:
            received, kind, content = self._next
            advance(max(received, pipeline.clock()))
            if kind != "camera_info" and pipeline.camera.motion:
                pipeline.camera.motion.receive([(kind, content)])
            elif content is None:
                pipeline.health.note("refused_calibrations", "A camera_info is damaged")
            else:
                pipeline.camera.calibrate(content)
            self._next = next(self._messages, None)
