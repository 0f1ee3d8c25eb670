"""world_node: the world pipeline as a managed ROS 2 node. Every input goes through `Loop`."""

import gc
import secrets
from typing import Any

from noougat_ros.formats.messages.world_types import OBJECTS, WORLD_TOPIC_TYPES
from noougat_ros.nodes.compiler import world_from_cache
from noougat_ros.nodes.detector_subscription import installed_class, message_class
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.loop_node import LoopNode
from noougat_ros.nodes.world_metrics import WorldMetrics
from noougat_ros.nodes.world_settings import WorldNodeSettings
from noougat_ros.nodes.world_sources import WorldSource
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_topics import WorldTopicSink


class WorldNode(LoopNode):
    """Configuring loads and compiles the tracker; activating subscribes."""

    subject = "world tracker"

    def __init__(self) -> None:
        super().__init__("world_node", WorldNodeSettings)

    def load(self) -> None:
        logger = self.get_logger()

        def make() -> WorldPipeline:
            pipeline, run = WorldPipeline(self.settings, self._time.now, logger.warning), secrets.randbits(63)
            pipeline.sinks.append(WorldTopicSink(pipeline, self._publish, self._wanted, installed=True, run=run))
            return pipeline

        self._pipeline = world_from_cache(make, logger.info)
        self._metrics = WorldMetrics(self._pipeline, self._diagnostics)
        for topic, name in WORLD_TOPIC_TYPES.items():
            if kind := (installed_class if name.startswith("autoware") else message_class)(name):
                self.advertise(topic, kind)
        gc.freeze()  # a full collection over all that was imported would stall a frame for tens of milliseconds

    def start(self) -> None:
        self._pipeline.reset()
        source = WorldSource(self._pipeline, self._metrics)
        self._loop = Loop(self, self._time, self._pipeline, source, self._metrics, lambda: None)
        topics = " and ".join(one.topic for one in self._loop.inputs.values())
        self.get_logger().info(f"Tracking {topics} in the frame {self.settings.world_frame}")

    def unload(self) -> None:
        del self._pipeline, self._metrics
        super().unload()

    def reconfigure(self, settings: Any) -> None:
        self._pipeline.configure(settings)

    def forget(self) -> int:
        count = len(self._pipeline.objects)
        self._pipeline.reset()
        return count

    def _publish(self, topic: str, data: bytes) -> None:
        self._outputs[topic].publish(data)
        self._metrics.published += topic == OBJECTS
