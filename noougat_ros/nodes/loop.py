"""The thread that tracks. It does its chores just after a frame, when the next is furthest away."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from rclpy.node import Node

from noougat_ros.core import SECOND
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.diagnostics import PERIOD
from noougat_ros.nodes.internals import WaitSet
from noougat_ros.nodes.subscriptions import MATCHING, Input, RawSubscription
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.scheduler import Scheduler

_SILENCE = 2.5  # seconds without input before it is explained
_SIMULATED_NAP = SECOND // 200  # simulated time may run at any speed, so it is polled


class TimedPipeline(Protocol):
    """What the loop needs of a pipeline. Its `settings` have a group `planner`."""

    settings: Any
    health: Health

    @property
    def scheduler(self) -> Scheduler: ...

    def tick(self) -> None: ...


class NodeSource(Protocol):
    """What feeds a node's pipeline. It is made when the node is configured."""

    def configure(self, settings: Any) -> None:
        """Take the node's new settings, or refuse them with a ValueError."""

    def start(self, loop: "Loop") -> Mapping[str, Input]:
        """Subscribe, and return the inputs that tracking needs, by what they bring."""

    def poll(self) -> None:
        """Give the pipeline what has come. The loop calls it under its lock."""

    def stop(self) -> None: ...


class Loop:
    """Runs a source and the pipeline's clock until `stop`. Hold `lock` to touch the pipeline from another thread.

    Attributes:
        metrics: The source adds to its `received`. Its `report` is called a period after its `since`.
        nap: The longest sleep in nanoseconds. A source lowers it to read topics that are too fast to wake for.
    """

    def __init__(
        self,
        node: Node,
        clock: NodeTime,
        pipeline: TimedPipeline,
        source: NodeSource,
        metrics: Any,
        chore: Callable[[], object],
    ) -> None:
        self.node, self.clock, self.metrics, self.lock, self.running = node, clock, metrics, threading.Lock(), True
        self._pipeline, self._source, self._chore, self._wait_set = pipeline, source, chore, WaitSet(node)
        self._watched: list[RawSubscription] = []
        self._waking: list[RawSubscription] = []
        self.wake = self._wait_set.wake
        self.nap = round(MATCHING * SECOND)
        self.inputs = source.start(self)
        for one in self.inputs.values():
            if isinstance(one, RawSubscription):
                self.watch(one)
        self._chores_done, self._silence_warning = time.monotonic(), _SILENCE
        self._thread = threading.Thread(target=self._run, name="tracking", daemon=True)
        self._thread.start()

    def watch(self, subscription: RawSubscription, *, wakes: bool = True) -> None:
        """Keep a further topic matched to its publishers. Its silence is not reported, and its maker closes it."""
        self._watched.append(subscription)
        if wakes:
            self._waking.append(subscription)

    def stop(self) -> None:
        with self.lock:
            self.running = False
        self.wake()
        self._thread.join()
        self._source.stop()
        for one in self.inputs.values():
            one.close()

    def _run(self) -> None:
        while self.running:
            self._wait_set.wait((each for one in self._waking for each in one.subscriptions), self._time_to_sleep())
            with self.lock:
                self._source.poll()
                self._pipeline.tick()
                self._do_chores(time.monotonic())

    def _time_to_sleep(self) -> int:
        wait = self._pipeline.scheduler.due - self._pipeline.scheduler.time()
        if self.clock.simulated:
            wait = min(wait, _SIMULATED_NAP if self._pipeline.settings.planner.forecast_rate else 10 * _SIMULATED_NAP)
        return min(wait, self.nap)

    def _do_chores(self, moment: float) -> None:
        if moment - self._chores_done >= MATCHING:
            self._chores_done = moment
            for subscription in self._watched:
                subscription.match()
            self._chore()
        if moment - self.metrics.since >= PERIOD - 0.02:
            for name, one in self.inputs.items():
                lost, one.lost = one.lost, 0
                if lost:
                    self._pipeline.health.note("lost_messages", f"Some {name} were lost on their way here", lost)
            self.metrics.report(self._explain_silence(moment))

    def _explain_silence(self, moment: float) -> str:
        name, quietest = min(self.inputs.items(), key=lambda item: item[1].heard)
        seconds = moment - quietest.heard
        if seconds < max(_SILENCE, self._pipeline.settings.planner.stale_timeout if self.metrics.received else 0):
            self._silence_warning = _SILENCE
            return ""
        text = f"No {name} on {quietest.topic} for {seconds:.0f} s. {quietest.explain_silence()}"
        if seconds >= self._silence_warning:
            self._silence_warning = 10 * seconds
            self.node.get_logger().warning(text)
        return text
