"""world_node's source: TF, and each sensor's detections, calibration and depth images."""

import statistics
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image

from noougat_ros.core import SECOND
from noougat_ros.nodes.detector_subscription import DetectorSubscription
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.subscriptions import Input, RawMessage, RawSubscription
from noougat_ros.nodes.transform_subscription import TransformSubscription
from noougat_ros.nodes.world_metrics import WorldMetrics
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_sensor import WorldSensor
from noougat_ros.pipeline.world_settings import InputTopics

_QUEUE = 1000  # deep, so that it is this source that drops messages, and counts them
_DEPTH_QUEUE = 5
_CATCH_UP = 0.1  # seconds that may go to all sensors' backlog; what would take longer is dropped, oldest first
_WAITING_NAP, _IDLE_NAP = SECOND // 500, SECOND // 50  # between looks at TF, while a message waits for it and otherwise
_AFTER_STAMP = 12  # bytes of a message


class SensorInputs:
    def __init__(self, loop: Loop, sensor: WorldSensor, topics: InputTopics) -> None:
        self.sensor, node = sensor, loop.node
        self.detections = DetectorSubscription(node, sensor, _QUEUE, topics.detections)
        self.camera_info = RawSubscription(node, CameraInfo, topics.camera_info, 1, latched=True)
        self.depth = RawSubscription(node, Image, topics.depth, _DEPTH_QUEUE)
        sensor.topics = InputTopics(self.detections.topic, self.camera_info.topic, self.depth.topic)
        self._calibration = b""
        loop.watch(self.camera_info, wakes=False)
        loop.watch(self.depth)

    def new_calibration(self) -> CameraInfo | None:
        """Most drivers send the same one with every image."""
        for data, _ in self.camera_info.take()[-1:]:
            if data[_AFTER_STAMP:] != self._calibration:
                self._calibration = data[_AFTER_STAMP:]
                try:
                    return deserialize_message(data, CameraInfo)
                except RuntimeError as error:
                    self.sensor.health.note("refused_camera_infos", f"A camera_info was refused: {error}")
        return None


class WorldSource:
    def __init__(self, pipeline: WorldPipeline, metrics: WorldMetrics) -> None:
        self._pipeline, self._metrics = pipeline, metrics
        self._costs: deque[float] = deque([0.001], maxlen=15)

    def configure(self, settings: Any) -> None:
        """All that it reads are the pipeline's."""

    def start(self, loop: Loop) -> Mapping[str, Input]:
        self._loop, topics = loop, self._pipeline.settings.topics
        self._inputs = [SensorInputs(loop, sensor, topics(name)) for name, sensor in self._pipeline.sensors.items()]
        self._transforms = TransformSubscription(loop)
        self._metrics.inputs = {one.sensor.name: one.detections for one in self._inputs}
        return {f"detections of {one.sensor.name}": one.detections for one in self._inputs}

    def stop(self) -> None:
        self._transforms.close()
        for inputs in self._inputs:
            inputs.camera_info.close()
            inputs.depth.close()

    def poll(self) -> None:
        """What a detection needs is taken before it, and the detections in the order of their coming."""
        pipeline, backlog = self._pipeline, []
        for data, static in self._transforms.take():
            pipeline.transforms(data, static=static)
        for inputs in self._inputs:
            if info := inputs.new_calibration():
                pipeline.camera_info(inputs.sensor.name, info)
            for data, _ in inputs.depth.take():
                pipeline.depth(inputs.sensor.name, data)
            if messages := inputs.detections.take():
                backlog.append((inputs, messages))
        if backlog:
            self._track(backlog)
        self._loop.nap = _WAITING_NAP if pipeline.scheduler.deadline else _IDLE_NAP

    def _track(self, backlog: list[tuple[SensorInputs, list[RawMessage]]]) -> None:
        pipeline = self._pipeline
        most = max(1, int(_CATCH_UP / statistics.median(self._costs) / len(backlog)))
        for inputs, messages in backlog:
            if dropped := len(messages[:-most]):
                text = "Detections come faster than they can be tracked, so the oldest are dropped"
                inputs.sensor.health.note("overload_drops", text, dropped)
                inputs.sensor.received += dropped
        kept = [(inputs, message) for inputs, messages in backlog for message in messages[-most:]]
        start, simulated = time.perf_counter(), self._loop.clock.simulated
        with pipeline.together():
            for inputs, (data, waited) in sorted(kept, key=lambda one: -one[1].waited) if len(backlog) > 1 else kept:
                pipeline.receive(inputs.sensor.name, data, 0 if simulated else waited, inputs.detections.decode)
        self._costs.append((time.perf_counter() - start) / len(kept))
        self._metrics.measure(self._costs[-1])
