"""tracker_node: the pipeline as a managed ROS 2 node.

The executor serves only parameters, services and /clock. Detections go through `Loop`.
"""

import dataclasses
import gc
import queue
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.logging import get_logger
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from noougat_ros.msg import ForecastArray, TrackArray
from noougat_ros.nodes import context, parameters
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.compiler import from_cache
from noougat_ros.nodes.inbox import OVERRIDABLE
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.meter import Meter
from noougat_ros.nodes.reporter import PERIOD, Reporter
from noougat_ros.nodes.settings import NodeSettings
from noougat_ros.nodes.stopping import Stopper
from noougat_ros.nodes.viewer_process import ViewerProcess
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.pipeline.outputs import FORECASTS, PREDICTED, TRACKED, TRACKS, Outputs

KINDS = {PREDICTED: Detection2DArray, FORECASTS: ForecastArray, TRACKS: TrackArray, TRACKED: Detection2DArray}
_DEPTH = 10
_SWITCH_INTERVAL = 0.0001  # seconds for which another thread can keep the tracking thread from Python's lock


class TrackerNode(LifecycleNode):
    """Configuring loads and compiles the tracker; activating subscribes. Bad parameters are a ValueError."""

    NAME = "tracker_node"
    SETTINGS: type[NodeSettings] = NodeSettings
    PIPELINE: type[Pipeline] = Pipeline
    LOOP: type[Loop] = Loop

    def __init__(self) -> None:
        super().__init__(self.NAME)
        self.settings = parameters.declare(self, self.SETTINGS)
        self._lock = threading.Lock()
        self._time = NodeTime(self)
        self._pipeline: Pipeline | None = None
        self._loop: Loop | None = None
        self._outputs: dict[str, Publisher] = {}
        self._reporter = Reporter(self)
        self._idle_report = self.create_timer(PERIOD, self._report_idle)
        self._window_jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        threading.Thread(target=self._run_window_jobs, name="window", daemon=True).start()
        self.add_on_set_parameters_callback(self._set_parameters_checked)
        self.create_service(Trigger, "~/reset", self._reset)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _refusing_impossible_transitions(service.callback)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        logger = self.get_logger()
        outputs = Outputs(self._time.now, self._publish, self._wanted)
        make = partial(self.PIPELINE, self.settings, outputs, logger.warning, self._window_jobs.put)
        try:
            self._pipeline = from_cache(make, self.settings, logger.info)
        except Exception as error:  # rclpy would swallow it
            logger.error(f"The tracker cannot be loaded: {error}")
            return TransitionCallbackReturn.FAILURE
        options = QoSOverridingOptions(OVERRIDABLE)
        for topic, kind in KINDS.items():
            depth = max(_DEPTH, min(self.settings.window, 1000)) if topic in (TRACKS, TRACKED) else _DEPTH
            self._outputs[topic] = self.create_publisher(kind, topic, depth, qos_overriding_options=options)
        self._viewer = ViewerProcess(self, self.settings.image_transport, self.settings.min_existence)
        self._meter = Meter()
        gc.freeze()  # a full collection over all that was imported would stall a frame for tens of milliseconds
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline
        self._pipeline.reset()
        self._loop = self.LOOP(self, self._time, self._pipeline, self._meter, self._reporter, self._viewer, self._lock)
        self._idle_report.cancel()
        self.get_logger().info(f"Tracking {' and '.join(inbox.topic for inbox in self._loop.inboxes.values())}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        loop, self._loop = self._loop, None
        if loop and self._pipeline:
            loop.stop()
            self._pipeline.flush()
            flushed = threading.Event()
            self._window_jobs.put(flushed.set)
            flushed.wait()
            self._idle_report.reset()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        self.on_deactivate()
        if self._outputs:
            self._viewer.close()
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        self._pipeline = None
        gc.unfreeze()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        """rclpy forgets the state machine, which would keep the node, and its shared memory, from being freed."""
        self.on_deactivate()
        super().destroy_node()
        self._state_machine.destroy_when_not_in_use()

    def _wanted(self, topic: str) -> bool:
        return self._outputs[topic].get_subscription_count() > 0

    def _publish(self, topic: str, data: bytes) -> None:
        self._outputs[topic].publish(data)
        if topic == PREDICTED:
            self._meter.predictions += 1

    def _run_window_jobs(self) -> None:
        while True:
            self._window_jobs.get()()

    def _report_idle(self) -> None:
        state = "inactive" if self._pipeline else "not configured"
        self._reporter.report(DiagnosticStatus.WARN, f"The node is {state}, so it does not track", {})

    def _set_parameters_checked(self, changes: list[Parameter]) -> SetParametersResult:
        values = parameters.values(changes, self.SETTINGS)
        if values:  # rclpy's own parameters are also set from the tracking thread, which holds the lock
            try:
                self._configure(values)
            except ValueError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _configure(self, values: dict[str, Any]) -> None:
        if self._pipeline:
            with self._lock:
                self._pipeline.configure(values)
        self.settings = dataclasses.replace(self.settings, **values)
        if self._loop:
            self._loop.doorbell.ring()

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._pipeline and self._loop:
            with self._lock:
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


def main(stopper: Stopper, kind: type[TrackerNode] = TrackerNode) -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        context.join(stopper)
        node = kind()
    except (ValueError, RuntimeError) as error:
        get_logger(kind.NAME).fatal(f"Cannot start: {error}")
        stopper.stop(1)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    stopper.cleanup = lambda: context.leave(node)
    if node.settings.autostart:
        for transition in (node.trigger_configure, node.trigger_activate):
            if transition() != TransitionCallbackReturn.SUCCESS:
                stopper.stop(1)
    executor.spin()
    stopper.stop()
