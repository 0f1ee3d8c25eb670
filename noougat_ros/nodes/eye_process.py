"""Keeps the process that does the image work running, and collects its glimpses off the tracking thread."""

import socket
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from rclpy.node import Node

from noougat_ros.nodes.channel import Channel
from noougat_ros.nodes.children import ros_arguments
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.stopping import start_child
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.tracking.settings import TrackerSettings

if TYPE_CHECKING:
    from noougat_ros.vision.glimpses import Glimpse

_KEPT = 32  # reports that wait for the tracking thread
_START_UP, _HUNG = 60, 5  # seconds without a report, before the first and after it, until the process is replaced
_PAUSES = 0.5, 30.0  # seconds before a restart: at first, and at most while it keeps failing


class Report(NamedTuple):
    """`received` counts the images since the last report; `notes` are arguments for `Health.note`."""

    glimpse: "Glimpse | None"
    received: int
    notes: list[tuple[str, str, int]]


class EyeProcess:
    """Runs until `stop`. `wake` is called when there is something to `deliver`."""

    def __init__(
        self, node: Node, transport: str, clock: NodeTime, pipeline: Pipeline, wake: Callable[[], object]
    ) -> None:
        self._arguments = ros_arguments(node, "eye", transport)
        self._clock, self._pipeline, self._wake = clock, pipeline, wake
        self._reports: deque[Report] = deque(maxlen=_KEPT)
        self._stopped = threading.Event()
        threading.Thread(target=self._supervise, name="eye", daemon=True).start()

    def deliver(self) -> int:
        """Give the pipeline what has come, without waiting. Returns the number of images received."""
        received = 0
        while self._reports:
            report = self._reports.popleft()
            received += report.received
            if report.glimpse:
                self._pipeline.glimpse(report.glimpse)
            for note in report.notes:
                self._pipeline.health.note(*note)
        return received

    def stop(self) -> None:
        """The process ends within a moment."""
        self._stopped.set()

    def _supervise(self) -> None:
        pause = _PAUSES[0]
        while True:
            started = time.monotonic()
            fate = self._run_once()
            if self._stopped.wait(_PAUSES[0]):  # Ctrl-C reaches the child too, and maybe first
                return
            pause = _PAUSES[0] if time.monotonic() - started > _PAUSES[1] else pause
            text = f"The image process {fate}, and is being restarted. Boxes are tracked without images meanwhile"
            self._post(Report(None, 0, [("image_process_restarts", text, 1)]))
            if self._stopped.wait(pause - _PAUSES[0]):
                return
            pause = min(2 * pause, _PAUSES[1])

    def _run_once(self) -> str:
        """Returns how the process ended."""
        try:
            ours, theirs = socket.socketpair()
            with ours:
                with theirs:
                    end = theirs.fileno()
                    process = start_child("noougat_ros.nodes.eye", str(end), *self._arguments, shared=[end])
                with suppress(OSError):
                    self._converse(Channel(ours))
        except OSError as error:
            return f"could not start ({error})"
        with process:
            try:
                status = process.wait(1)
            except subprocess.TimeoutExpired:
                process.kill()
                return "stopped answering"
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def _converse(self, channel: Channel) -> None:
        channel.set_patience(_START_UP)
        channel.send(TrackerSettings(**self._pipeline.settings.part(TrackerSettings)))
        stamp, started = 0.0, False
        while not self._stopped.is_set():
            channel.send((self._pipeline.briefing(stamp), self._clock.now() - time.time_ns()))
            report: Report = channel.receive()
            if not started:
                started = True
                channel.set_patience(_HUNG)
            stamp = report.glimpse.stamp if report.glimpse else stamp
            if any(report):
                self._post(report)

    def _post(self, report: Report) -> None:
        self._reports.append(report)
        self._wake()
