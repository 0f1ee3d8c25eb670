"""What every managed node shares: parameters, `autostart`, the transitions, and a report while it is idle."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from noougat_ros.core.settings import Settings
from noougat_ros.nodes import internals, parameters
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.diagnostics import PERIOD, Diagnostics
from noougat_ros.nodes.stopping import Stopper

NOT_ACTIVE = "The node is not active"
"""A service's answer."""


class ManagedNode(LifecycleNode):
    """A subclass has `load` and `start`, and `unload` and `stop` to undo them. Bad parameters are a ValueError.

    Attributes:
        subject, verb: What the node loads and what it does, for its messages.
    """

    subject: str
    verb: str

    def __init__(self, name: str, kind: type[Settings]) -> None:
        super().__init__(name)
        self.settings: Any = parameters.declare(self, kind)
        self.configured = self.active = False
        self._time, self._diagnostics = NodeTime(self), Diagnostics(self)
        self._idle_report = self.create_timer(PERIOD, self._report_idle, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.add_on_set_parameters_callback(self._set_parameters_checked)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _refusing_impossible_transitions(service.callback)

    def load(self) -> None:
        """Do what is slow, and advertise. If it raises, the node stays unconfigured."""
        raise NotImplementedError

    def start(self) -> None:
        """Subscribe, with no objects."""
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def unload(self) -> None:
        raise NotImplementedError

    def apply(self, settings: Any) -> None:
        """Take a change of the live settings while configured, or refuse it with a ValueError."""

    def spin(self, stopper: Stopper) -> None:
        self.executor.spin()

    def run(self, stopper: Stopper) -> int:
        for transition in (self.trigger_configure, self.trigger_activate) if self.settings.autostart else ():
            if transition() != TransitionCallbackReturn.SUCCESS:
                return 1
        self.spin(stopper)
        return 0

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self.load()
        except Exception as error:  # rclpy would swallow it
            self.get_logger().error(f"The {self.subject} cannot be loaded: {error}")
            return TransitionCallbackReturn.FAILURE
        self.configured = True
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.start()
        self.active = True
        self._idle_report.cancel()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        if self.active:
            self.active = False
            self.stop()
            self._idle_report.reset()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        self.on_deactivate()
        if self.configured:
            self.configured = False
            self.unload()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        self.on_deactivate()
        super().destroy_node()
        internals.free_state_machine(self)

    def _report_idle(self) -> None:
        state = "inactive" if self.configured else "not configured"
        self._diagnostics.report(DiagnosticStatus.WARN, f"The node is {state}, so it does not {self.verb}", {})

    def _set_parameters_checked(self, changes: list[Parameter]) -> SetParametersResult:
        values = parameters.values(changes, type(self.settings))
        if values:  # rclpy's own parameters are also set from the tracking thread, which holds the lock
            try:
                settings = self.settings.changed(values, live=self.configured)
                if self.configured:
                    self.apply(settings)
            except ValueError as error:
                return SetParametersResult(successful=False, reason=str(error))
            self.settings = settings
        return SetParametersResult(successful=True)


def _refusing_impossible_transitions(change_state: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """rclpy raises, and so ends the node, when asked for a transition that its state does not have."""

    def guarded(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
        try:
            return change_state(request, response)
        except RuntimeError:
            return ChangeState.Response(success=False)

    return guarded
