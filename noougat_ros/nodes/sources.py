"""tracker_node's source: a detector's messages, and with `use_images` the camera's images."""

import statistics
import time
from collections import deque
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any

from noougat_ros.nodes.detector_subscription import DetectorSubscription
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.settings import TrackerNodeSettings
from noougat_ros.nodes.subscriptions import Input
from noougat_ros.nodes.supervisor import Supervisor, child_arguments
from noougat_ros.pipeline.pipeline import Pipeline

_QUEUE = 1000  # deep, so that it is this source that drops messages, and counts them
_CATCH_UP = 0.03  # seconds that may go to a backlog; what would take longer is dropped, oldest first
_REPORTS = 32  # of the image process, that wait for the tracking thread
_START_UP, _HUNG = 60, 5  # seconds without a report, before the first and after it, until that process is replaced


class DetectorSource:
    def __init__(self, pipeline: Pipeline, settings: TrackerNodeSettings) -> None:
        self._pipeline, self._transport = pipeline, settings.image_transport
        self._costs: deque[float] = deque([0.001], maxlen=5)

    def configure(self, settings: TrackerNodeSettings) -> None:
        """All that it reads are the pipeline's."""

    def start(self, loop: Loop) -> Mapping[str, Input]:
        self._loop, self._detections = loop, DetectorSubscription(loop.node, self._pipeline, _QUEUE)
        self._reports: deque[Any] = deque(maxlen=_REPORTS)
        self._image_process = None
        if self._pipeline.settings.use_images:
            arguments = child_arguments(loop.node, "eye", ["image"], image_transport=self._transport)
            self._image_process = Supervisor("image_node", arguments, self._note_failure, self._collect_reports)
        return {"detections": self._detections}

    def stop(self) -> None:
        if self._image_process:
            self._image_process.stop()

    def poll(self) -> None:
        pipeline, metrics = self._pipeline, self._loop.metrics
        while self._reports:  # first, since a frame can use only the images that came before it
            features, received, notes = self._reports.popleft()
            metrics.images += received
            if features:
                pipeline.observe(features)
            for note in notes:
                pipeline.health.note(*note)
        messages = kept = self._detections.take()
        if len(messages) > 1:
            kept = messages[-max(1, int(_CATCH_UP / statistics.median(self._costs))) :]
        for data, waited in kept:
            start = time.perf_counter()
            pipeline.receive(data, 0 if self._loop.clock.simulated else waited, self._detections.decode)
            self._costs.append(time.perf_counter() - start)
            metrics.measure(self._costs[-1])
        metrics.received += len(messages)
        if dropped := len(messages) - len(kept):
            text = "Detections come faster than they can be tracked, so the oldest are dropped"
            pipeline.health.note("overload_drops", text, dropped)

    def _collect_reports(self, child: Connection) -> None:
        """The parent's side of `ImageNode`, off the tracking thread."""
        pipeline, stamp, patience = self._pipeline, 0.0, _START_UP
        child.send(pipeline.settings.tracker)
        while True:
            child.send((pipeline.foreground(stamp), pipeline.camera.image_size, pipeline.clock() - time.time_ns()))
            if not child.poll(patience):
                return
            report, patience = child.recv(), _HUNG
            stamp = report[0].stamp if report[0] else stamp
            if any(report):
                self._post(report)

    def _note_failure(self, fate: str) -> None:
        text = f"The image process {fate}, and is being restarted. Boxes are tracked without images meanwhile"
        self._post((None, 0, [("image_process_restarts", text)]))

    def _post(self, report: Any) -> None:
        self._reports.append(report)
        self._loop.wake()
