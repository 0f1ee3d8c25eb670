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

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from noougat_ros.formats.bags.types import image_size_of
from noougat_ros.formats.messages.definitions import FORECASTS, PREDICTED, TRACKED, TRACKS
from noougat_ros.msg import ForecastArray, TrackArray
from noougat_ros.nodes import internals, parameters
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.compiler import from_cache
from noougat_ros.nodes.debug_image import DebugTopics
from noougat_ros.nodes.diagnostics import PERIOD, Diagnostics
from noougat_ros.nodes.loop import Loop, NodeSource
from noougat_ros.nodes.metrics import Metrics
from noougat_ros.nodes.settings import TrackerNodeSettings, TracktorNodeSettings
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.subscriptions import OVERRIDABLE, TypedSubscription
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.topics import TopicSink

KINDS = {PREDICTED: Detection2DArray, FORECASTS: ForecastArray, TRACKS: TrackArray, TRACKED: Detection2DArray}
_DEPTH = 10
_SWITCH_INTERVAL = 0.0001  # seconds for which another thread can keep the tracking thread from Python's lock


class TrackerNode(LifecycleNode):
    """Configuring loads and compiles the tracker; activating subscribes. Bad parameters are a ValueError."""

    def __init__(
        self,
        name: str,
        kind: type[TrackerNodeSettings | TracktorNodeSettings],
        source: Callable[[Pipeline, Any], NodeSource],
    ) -> None:
        super().__init__(name)
        self.settings: Any = parameters.declare(self, kind)
        self._make_source = source
        self._time = NodeTime(self)
        self._pipeline: Pipeline | None = None
        self._loop: Loop | None = None
        self._outputs: dict[str, Publisher] = {}
        self._diagnostics = Diagnostics(self)
        self._idle_report = self.create_timer(PERIOD, self._report_idle)
        self._window_jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        threading.Thread(target=self._run_window_jobs, name="window", daemon=True).start()
        self.add_on_set_parameters_callback(self._set_parameters_checked)
        self.create_service(Trigger, "~/reset", self._reset)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _refusing_impossible_transitions(service.callback)

    def run(self, stopper: Stopper) -> int:
        sys.setswitchinterval(_SWITCH_INTERVAL)
        for transition in (self.trigger_configure, self.trigger_activate) if self.settings.autostart else ():
            if transition() != TransitionCallbackReturn.SUCCESS:
                return 1
        self.executor.spin()
        return 0

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        logger, settings = self.get_logger(), self.settings.pipeline

        def make() -> Pipeline:
            pipeline = Pipeline(settings, self._time.now, logger.warning, defer=self._window_jobs.put)
            self._source = self._make_source(pipeline, self.settings)
            return pipeline

        try:
            self._pipeline = pipeline = from_cache(make, settings, logger.info)
        except Exception as error:  # rclpy would swallow it
            logger.error(f"The tracker cannot be loaded: {error}")
            return TransitionCallbackReturn.FAILURE
        options = QoSOverridingOptions(OVERRIDABLE)
        for topic, kind in KINDS.items():
            depth = max(_DEPTH, min(settings.windows.window, 1000)) if topic in (TRACKS, TRACKED) else _DEPTH
            self._outputs[topic] = self.create_publisher(kind, topic, depth, qos_overriding_options=options)
        pipeline.sinks.append(TopicSink(pipeline, self._publish, self._wanted))
        self._debug = DebugTopics(self, self.settings.image_transport, settings.min_existence)
        self._metrics = Metrics(pipeline, self._diagnostics)
        gc.freeze()  # a full collection over all that was imported would stall a frame for tens of milliseconds
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline
        self._pipeline.reset()
        self._loop = Loop(self, self._time, self._pipeline, self._source, self._metrics, self._debug.follow_listeners)
        self._camera_info = TypedSubscription(self, CameraInfo, "camera_info", 1, self._on_camera_info, latched=True)
        self._idle_report.cancel()
        self.get_logger().info(f"Tracking {' and '.join(one.topic for one in self._loop.inputs.values())}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        loop, self._loop = self._loop, None
        if loop and self._pipeline:
            loop.stop()
            self._debug.stop()
            self._camera_info.close()
            self._pipeline.flush()
            flushed = threading.Event()
            self._window_jobs.put(flushed.set)
            flushed.wait()
            self._idle_report.reset()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        self.on_deactivate()
        if self._outputs:
            self._debug.close()
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        self._pipeline = None
        gc.unfreeze()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        self.on_deactivate()
        super().destroy_node()
        internals.free_state_machine(self)

    def _tracking_paused(self) -> AbstractContextManager[object]:
        return self._loop.lock if self._loop else nullcontext()

    def _on_camera_info(self, info: CameraInfo, _waited: int) -> None:
        if self._pipeline:
            with self._tracking_paused():
                self._pipeline.camera_info(image_size_of(info), info.header.frame_id)

    def _wanted(self, topic: str) -> bool:
        return self._outputs[topic].get_subscription_count() > 0

    def _publish(self, topic: str, data: bytes) -> None:
        self._outputs[topic].publish(data)
        if topic == PREDICTED:
            self._metrics.predictions += 1

    def _run_window_jobs(self) -> None:
        while True:
            self._window_jobs.get()()

    def _report_idle(self) -> None:
        state = "inactive" if self._pipeline else "not configured"
        self._diagnostics.report(DiagnosticStatus.WARN, f"The node is {state}, so it does not track", {})

    def _set_parameters_checked(self, changes: list[Parameter]) -> SetParametersResult:
        values = parameters.values(changes, type(self.settings))
        if values:  # rclpy's own parameters are also set from the tracking thread, which holds the lock
            try:
                self._configure(values)
            except ValueError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _configure(self, values: dict[str, Any]) -> None:
        settings = self.settings.changed(values, live=self._pipeline is not None)
        if self._pipeline:
            with self._tracking_paused():
                self._source.configure(settings)
                self._pipeline.configure(settings.pipeline)
        self.settings = settings
        if self._loop:
            self._loop.wake()

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._pipeline and self._loop:
            with self._loop.lock:
                response.success, response.message = True, f"Forgot {len(self._pipeline.tracks)} objects"
                self._pipeline.reset()
        else:
            response.message = "The node is not active"
        return response


def _refusing_impossible_transitions(change_state: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """rclpy raises, and so ends the node, when asked for a transition that its state does not have."""

    def guarded(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
        try:
            return change_state(request, response)
        except RuntimeError:
            return ChangeState.Response(success=False)

    return guarded
