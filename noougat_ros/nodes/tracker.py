"""tracker_node and tracktor_node: the pipeline as a managed ROS 2 node.

The executor serves parameters, services, /clock and the camera's topics. Detections go through `Loop`.
"""

import gc
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.messages.definitions import FORECASTS, PREDICTED, TRACKED, TRACKS
from noougat_ros.formats.messages.target import TARGET
from noougat_ros.msg import ForecastArray, Target, TrackArray
from noougat_ros.nodes.annotations import AnnotationTopic
from noougat_ros.nodes.compiler import from_cache
from noougat_ros.nodes.debug_image import DebugTopics
from noougat_ros.nodes.loop import Loop, NodeSource
from noougat_ros.nodes.managed import NOT_ACTIVE, ManagedNode
from noougat_ros.nodes.metrics import Metrics
from noougat_ros.nodes.pose_subscriptions import SourceWithPoses
from noougat_ros.nodes.settings import TrackerNodeSettings, TracktorNodeSettings
from noougat_ros.nodes.subscriptions import OVERRIDABLE, TypedSubscription
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.target import TargetSink
from noougat_ros.pipeline.topics import TopicSink
from noougat_ros.srv import Follow

KINDS = {PREDICTED: Detection2DArray, FORECASTS: ForecastArray, TRACKS: TrackArray, TRACKED: Detection2DArray}
_DEPTH = 10
_SWITCH_INTERVAL = 0.0001  # seconds for which another thread can keep the tracking thread from Python's lock


class TrackerNode(ManagedNode):
    """Configuring loads and compiles the tracker; activating subscribes."""

    subject, verb = "tracker", "track"

    def __init__(
        self,
        name: str,
        kind: type[TrackerNodeSettings | TracktorNodeSettings],
        source: Callable[[Pipeline, Any], NodeSource],
    ) -> None:
        super().__init__(name, kind)
        self._make_source = source
        self._pipeline: Pipeline | None = None
        self._loop: Loop | None = None
        self._outputs: dict[str, Publisher] = {}
        self._window_jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        threading.Thread(target=self._run_window_jobs, name="window", daemon=True).start()
        self.create_service(Trigger, "~/reset", self._reset)
        self.create_service(Follow, "~/follow", self._follow)
        sys.setswitchinterval(_SWITCH_INTERVAL)

    def load(self) -> None:
        logger, settings = self.get_logger(), self.settings.pipeline

        def make() -> Pipeline:
            pipeline = Pipeline(settings, self._time.now, logger.warning, defer=self._window_jobs.put)
            self._source = self._make_source(pipeline, self.settings)
            if pipeline.motion:
                self._source = SourceWithPoses(self._source, pipeline.motion)
            self._annotations = AnnotationTopic(self, pipeline)
            return pipeline

        self._pipeline = pipeline = from_cache(make, settings, logger.info)
        options = QoSOverridingOptions(OVERRIDABLE)
        for topic, kind in (KINDS | {TARGET: Target}).items():
            depth = max(_DEPTH, min(settings.windows.window, 1000)) if topic in (TRACKS, TRACKED) else _DEPTH
            self._outputs[topic] = self.create_publisher(kind, topic, depth, qos_overriding_options=options)
        self._target = TargetSink(pipeline, self._publish, self._wanted)
        pipeline.sinks += [self._target, TopicSink(pipeline, self._publish, self._wanted)]
        self._debug = DebugTopics(self, self.settings.image_transport, settings.min_existence)
        self._metrics = Metrics(pipeline, self._diagnostics)
        gc.freeze()  # a full collection over all that was imported would stall a frame for tens of milliseconds

    def start(self) -> None:
        assert self._pipeline
        self._pipeline.reset()
        self._loop = Loop(self, self._time, self._pipeline, self._source, self._metrics, self._debug.follow_listeners)
        self._camera_info = TypedSubscription(self, CameraInfo, "camera_info", 1, self._on_camera_info, latched=True)
        self.get_logger().info(f"Tracking {' and '.join(one.topic for one in self._loop.inputs.values())}")

    def stop(self) -> None:
        loop, self._loop = self._loop, None
        assert loop
        assert self._pipeline
        loop.stop()
        self._debug.stop()
        self._camera_info.close()
        self._pipeline.flush()
        flushed = threading.Event()
        self._window_jobs.put(flushed.set)
        flushed.wait()

    def unload(self) -> None:
        self._debug.close()
        self._annotations.close()
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        self._pipeline = None
        gc.unfreeze()

    def apply(self, settings: Any) -> None:
        assert self._pipeline
        with self._tracking_paused():
            self._source.configure(settings)
            self._pipeline.configure(settings.pipeline)
        if self._loop:
            self._loop.wake()

    def _tracking_paused(self) -> AbstractContextManager[object]:
        return self._loop.lock if self._loop else nullcontext()

    def _on_camera_info(self, info: CameraInfo, _waited: int) -> None:
        if self._pipeline:
            with self._tracking_paused():
                self._pipeline.calibrate(info)

    def _wanted(self, topic: str) -> bool:
        return self._outputs[topic].get_subscription_count() > 0

    def _publish(self, topic: str, data: bytes) -> None:
        self._outputs[topic].publish(data)
        if topic == PREDICTED:
            self._metrics.predictions += 1

    def _run_window_jobs(self) -> None:
        while True:
            self._window_jobs.get()()

    def _follow(self, request: Follow.Request, response: Follow.Response) -> Follow.Response:
        if not (self._pipeline and self._loop):
            response.message = NOT_ACTIVE
            return response
        with self._loop.lock:
            try:
                chosen = self._target.follow(request.id, list(request.pixel), Time.from_msg(request.stamp).nanoseconds)
                response.success, response.message = True, f"Following object {chosen}" if chosen else "Let go"
            except ValueError as error:
                response.message = str(error)
            response.id = self._pipeline.followed or 0
        return response

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._pipeline and self._loop:
            with self._loop.lock:
                response.success, response.message = True, f"Forgot {len(self._pipeline.tracks)} objects"
                self._pipeline.reset()
        else:
            response.message = NOT_ACTIVE
        return response
