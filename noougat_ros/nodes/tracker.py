"""tracker_node and tracktor_node: the pipeline as a managed ROS 2 node.

The executor serves parameters, services, /clock and the camera's topics. Detections go through `Loop`.
"""

import gc
import queue
import threading
from collections.abc import Callable
from typing import Any

from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.messages.definitions import FORECASTS, PREDICTED, TRACKED, TRACKS
from noougat_ros.formats.messages.target import TARGET
from noougat_ros.msg import ForecastArray, Target, TrackArray
from noougat_ros.nodes.annotations import AnnotationTopic
from noougat_ros.nodes.compiler import from_cache
from noougat_ros.nodes.debug_image import DebugTopics
from noougat_ros.nodes.loop import Loop, NodeSource
from noougat_ros.nodes.loop_node import DEPTH, LoopNode
from noougat_ros.nodes.managed import NOT_ACTIVE
from noougat_ros.nodes.metrics import Metrics
from noougat_ros.nodes.pose_subscriptions import SourceWithPoses
from noougat_ros.nodes.settings import TrackerNodeSettings, TracktorNodeSettings
from noougat_ros.nodes.subscriptions import TypedSubscription
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.target import TargetSink
from noougat_ros.pipeline.topics import TopicSink
from noougat_ros.srv import Follow

KINDS = {PREDICTED: Detection2DArray, FORECASTS: ForecastArray, TRACKS: TrackArray, TRACKED: Detection2DArray}


class TrackerNode(LoopNode):
    """Configuring loads and compiles the tracker; activating subscribes."""

    subject = "tracker"

    def __init__(
        self,
        name: str,
        kind: type[TrackerNodeSettings | TracktorNodeSettings],
        source: Callable[[Pipeline, Any], NodeSource],
    ) -> None:
        super().__init__(name, kind)
        self._make_source = source
        self._pipeline: Pipeline | None = None
        self._window_jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        threading.Thread(target=self._run_window_jobs, name="window", daemon=True).start()
        self.create_service(Follow, "~/follow", self._follow)

    def load(self) -> None:
        logger, settings = self.get_logger(), self.settings.pipeline

        def make() -> Pipeline:
            pipeline = Pipeline(settings, self._time.now, logger.warning, defer=self._window_jobs.put)
            self._source = self._make_source(pipeline, self.settings)
            if pipeline.camera.motion:
                self._source = SourceWithPoses(self._source, pipeline.camera.motion)
            self._annotations = AnnotationTopic(self, pipeline)
            return pipeline

        self._pipeline = pipeline = from_cache(make, settings, logger.info)
        for topic, kind in (KINDS | {TARGET: Target}).items():
            depth = max(DEPTH, min(settings.windows.window, 1000)) if topic in (TRACKS, TRACKED) else DEPTH
            self.advertise(topic, kind, depth)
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
        assert self._pipeline
        super().stop()
        self._debug.stop()
        self._camera_info.close()
        self._pipeline.flush()
        flushed = threading.Event()
        self._window_jobs.put(flushed.set)
        flushed.wait()

    def unload(self) -> None:
        self._debug.close()
        self._annotations.close()
        self._pipeline = None
        super().unload()

    def reconfigure(self, settings: Any) -> None:
        assert self._pipeline
        self._source.configure(settings)
        self._pipeline.configure(settings.pipeline)

    def forget(self) -> int:
        assert self._pipeline
        count = len(self._pipeline.tracks)
        self._pipeline.reset()
        return count

    def _on_camera_info(self, info: CameraInfo, _waited: int) -> None:
        if self._pipeline:
            with self._tracking_paused():
                self._pipeline.camera.calibrate(info)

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
            response.id = self._pipeline.tracker.followed or 0
        return response
