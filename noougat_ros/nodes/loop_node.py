"""The shell that the tracking nodes share: a pipeline on `Loop`'s thread, its publishers, and `~/reset`."""

import gc
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_srvs.srv import Trigger

from noougat_ros.core.settings import Settings
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.managed import NOT_ACTIVE, ManagedNode
from noougat_ros.nodes.subscriptions import OVERRIDABLE

DEPTH = 10
"""Of an output's queue."""

_SWITCH_INTERVAL = 0.0001  # seconds for which another thread can keep the tracking thread from Python's lock


class LoopNode(ManagedNode):
    """A subclass's `load` calls `advertise` and ends with `gc.freeze`, and its `start` makes `_loop`."""

    verb = "track"

    def __init__(self, name: str, kind: type[Settings]) -> None:
        super().__init__(name, kind)
        self._loop: Loop | None = None
        self._outputs: dict[str, Publisher] = {}
        self.create_service(Trigger, "~/reset", self._reset)
        sys.setswitchinterval(_SWITCH_INTERVAL)

    def reconfigure(self, settings: Any) -> None:
        """As `apply`, while tracking is paused."""
        raise NotImplementedError

    def forget(self) -> int:
        """Reset the pipeline, while tracking is paused. Returns how many objects it had."""
        raise NotImplementedError

    def advertise(self, topic: str, kind: Any, depth: int = DEPTH) -> None:
        options = QoSOverridingOptions(OVERRIDABLE)
        self._outputs[topic] = self.create_publisher(kind, topic, depth, qos_overriding_options=options)

    def stop(self) -> None:
        loop, self._loop = self._loop, None
        assert loop
        loop.stop()

    def unload(self) -> None:
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        gc.unfreeze()

    def apply(self, settings: Any) -> None:
        with self._tracking_paused():
            self.reconfigure(settings)
        if self._loop:
            self._loop.wake()

    def _tracking_paused(self) -> AbstractContextManager[object]:
        return self._loop.lock if self._loop else nullcontext()

    def _wanted(self, topic: str) -> bool:
        return topic in self._outputs and self._outputs[topic].get_subscription_count() > 0

    def _reset(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._tracking_paused():
            response.success = self._loop is not None
            response.message = f"Forgot {self.forget()} objects" if self._loop else NOT_ACTIVE
        return response
