"""world_node: the world pipeline as a managed ROS 2 node. Every input goes through `Loop`."""

import gc
import secrets
from contextlib import nullcontext
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_srvs.srv import Trigger

from noougat_ros.formats.messages.world_types import OBJECTS, WORLD_TOPIC_TYPES
from noougat_ros.nodes.compiler import world_from_cache
from noougat_ros.nodes.detector_subscription import installed_class, message_class
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.managed import NOT_ACTIVE, ManagedNode
from noougat_ros.nodes.subscriptions import OVERRIDABLE
from noougat_ros.nodes.world_metrics import WorldMetrics
from noougat_ros.nodes.world_settings import WorldNodeSettings
from noougat_ros.nodes.world_sources import WorldSource
from noougat_ros.pipeline.world import WorldPipeline
from noougat_ros.pipeline.world_topics import WorldTopicSink

_DEPTH = 10


class WorldNode(ManagedNode):
    """Configuring loads and compiles the tracker; activating subscribes."""

    subject, verb = "world tracker", "track"

    def __init__(self) -> None:
        super().__init__("world_node", WorldNodeSettings)
        self._pipeline: WorldPipeline | None = None
        self._loop: Loop | None = None
        self._outputs: dict[str, Publisher] = {}
        self.create_service(Trigger, "~/reset", self._reset)

    def load(self) -> None:
        logger = self.get_logger()

        def make() -> WorldPipeline:
            pipeline = WorldPipeline(self.settings, self._time.now, logger.warning)
            run = secrets.randbits(63)
            pipeline.sinks.append(WorldTopicSink(pipeline, self._publish, self._wanted, installed=True, run=run))
            return pipeline

        self._pipeline = world_from_cache(make, logger.info)
        self._metrics, options = WorldMetrics(self._pipeline, self._diagnostics), QoSOverridingOptions(OVERRIDABLE)
        for topic, name in WORLD_TOPIC_TYPES.items():
            if kind := (installed_class if name.startswith("autoware") else message_class)(name):
                self._outputs[topic] = self.create_publisher(kind, topic, _DEPTH, qos_overriding_options=options)
        gc.freeze()  # a full collection over all that was imported would stall a frame for tens of milliseconds

    def start(self) -> None:
        assert self._pipeline
        self._pipeline.reset()
        source = WorldSource(self._pipeline, self._metrics)
        self._loop = Loop(self, self._time, self._pipeline, source, self._metrics, lambda: None)
        topics = " and ".join(one.topic for one in self._metrics.inputs.values())
        self.get_logger().info(f"Tracking {topics} in the frame {self.settings.world_frame}")

    def stop(self) -> None:
        loop, self._loop = self._loop, None
        assert loop
        loop.stop()

    def unload(self) -> None:
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        self._pipeline = None
        gc.unfreeze()

    def apply(self, settings: Any) -> None:
        assert self._pipeline
        with self._loop.lock if self._loop else nullcontext():
            self._pipeline.configure(settings)
        if self._loop:
            self._loop.wake()

    def _wanted(self, topic: str) -> bool:
        return topic in self._outputs and self._outputs[topic].get_subscription_count() > 0

    def _publish(self, topic: str, data: bytes) -> None:
        self._outputs[topic].publish(data)
        self._metrics.published += topic == OBJECTS

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._pipeline and self._loop:
            with self._loop.lock:
                response.success, response.message = True, f"Forgot {len(self._pipeline.objects)} objects"
                self._pipeline.reset()
        else:
            response.message = NOT_ACTIVE
        return response
