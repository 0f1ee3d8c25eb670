"""A robot's recording through world_node's pipeline, with its receive times as the clock."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from noougat_ros.core import Warn
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.bags import Message, Topic
from noougat_ros.formats.bags.types import Decoder
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.recordings.robot import RobotRecording, is_static
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.replay import ReplayClock
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_settings import ONLY_SENSOR, WorldPipelineSettings
from noougat_ros.pipeline.world_sinks import WorldSink

_Route = Callable[[bytes], object]


def world_settings(values: Mapping[str, Any], recording: RobotRecording) -> WorldPipelineSettings:
    """Settings from flat `values`. The sensors are those that they name, or else all that are in the recording."""
    given = WorldPipelineSettings.of(values)
    if given.sensors or given.sensor(ONLY_SENSOR).detections_topic:
        recording.use_sensors({name: given.topics(name) for name in given.names})
    elif len(recording.detectors) == 1:  # launch files remap its topic
        (topic,) = recording.detectors.values()
        recording.use_sensors({ONLY_SENSOR: given.topics(ONLY_SENSOR)._replace(detections=topic.name)})
    else:
        values = {**values, "sensors": list(recording.detectors)}
    found = {
        f"{sensor.name}.{kind}_topic": topic.name
        for sensor in recording.sensors
        for kind, topic in (("detections", sensor.detections), ("camera_info", sensor.camera_info))
        if topic
    }
    return WorldPipelineSettings.of({**values, **found})


class WorldReplay(ReplayClock):
    """world_node's part, played without ROS. No message is dropped for coming too fast.

    Attributes:
        on_transforms: Gets each TFMessage's topic and bytes as the pipeline does.
    """

    pipeline: WorldPipeline

    def __init__(self, settings: WorldPipelineSettings, warn: Warn) -> None:
        self.pipeline = WorldPipeline(settings, lambda: self.now, warn)
        self.on_transforms: Callable[[str, bytes], object] = lambda topic, data: None

    def counts(self) -> dict[str, int]:
        """How often each cause of trouble has arisen, over all sensors."""
        return dict(sum((health.counts for health in self._healths()), Counter()))

    def causes(self) -> list[str]:
        """The latest text of each."""
        return [text for health in self._healths() for text in health.take_recent()]

    def play(
        self,
        recording: RobotRecording,
        *sinks: WorldSink,
        latency: int | None = None,
        before: Callable[[int], object] | None = None,
        watch: Callable[[Iterable[Message]], Iterable[Message]] = iter,
    ) -> None:
        """Static transforms and calibrations are known from the start, as a node that was running would know them.

        Args:
            latency: Nanoseconds from a detector's stamp to its message's arrival, in place of the recording's own.
            before: Called with a message's receive time, once all that came earlier is done and before the clock moves.
            watch: Wraps the messages, of which there are `recording.message_count`.
        """
        pipeline, routes = self.pipeline, self._routes(recording)
        pipeline.sinks[:], self._ticking = sinks, True  # a frame that waits for a transform is given up by the clock

        def deliver(topic: str, data: bytes) -> None:
            for route in routes[topic]:
                try:
                    route(data)
                except MessageError as error:
                    recording.refuse(topic, error)

        for index, (topic, received, data) in enumerate(watch(recording.messages(latency))):
            if not index:
                self._start(received)
                for known in recording.known_at_start():
                    deliver(known.topic, known.data)
            elif received > self.now:
                if before:
                    before(received)
                self._advance(received)
            deliver(topic, data)
        pipeline.flush()

    def _healths(self) -> list[Health]:
        return [self.pipeline.health, *(sensor.health for sensor in self.pipeline.sensors.values())]

    def _routes(self, recording: RobotRecording) -> dict[str, list[_Route]]:
        """What each topic's messages go to. Two detectors may share a camera."""
        pipeline = self.pipeline
        routes: dict[str, list[_Route]] = {}

        def add(topic: Topic | None, take: Callable[[Any], object], read: Callable[[Decoder, bytes], Any]) -> None:
            if topic:
                decoder = Decoder(topic)
                routes.setdefault(topic.name, []).append(lambda data: take(read(decoder, data)))

        for topic in recording.transform_topics:
            add(topic, partial(self.on_transforms, topic.name), Decoder.cdr)
            add(topic, partial(pipeline.transforms, static=is_static(topic)), Decoder.cdr)
        for sensor in recording.sensors:
            if info := sensor.camera_info:
                routes.setdefault(info.name, []).append(_calibrating(pipeline, sensor.name, Decoder(info)))
            add(sensor.depth, partial(pipeline.depth, sensor.name), Decoder.cdr)
            decode = partial(_detections, recording, sensor.detections.name, Decoder(sensor.detections))
            routes.setdefault(sensor.detections.name, []).append(partial(pipeline.receive, sensor.name, decode=decode))
        return routes


def _calibrating(pipeline: WorldPipeline, sensor: str, decoder: Decoder) -> _Route:
    """A camera repeats its calibration with every image, and only a new one is worth reading."""
    last = b""

    def calibrate(data: bytes) -> None:
        nonlocal last
        if not last or data[12:] != last:  # all but the stamp
            pipeline.camera_info(sensor, decoder.standard_message(data))
            last = data[12:]

    return calibrate


def _detections(recording: RobotRecording, topic: str, decoder: Decoder, data: bytes) -> SensorFrame:
    """Both the pipeline and the recording hear of a message that cannot be read."""
    try:
        return decoder.detections(data)
    except MessageError as error:
        recording.refuse(topic, error)
        raise
