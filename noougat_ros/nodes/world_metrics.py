"""The figures that world_node reports on /diagnostics: a status of its own, and one for each sensor."""

import time
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticStatus

from noougat_ros.core import SECOND
from noougat_ros.formats.encoders.objects import SensorReport
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.nodes.diagnostics import Diagnostics, Part
from noougat_ros.nodes.metrics import spread
from noougat_ros.nodes.subscriptions import Input
from noougat_ros.pipeline.world import WorldPipeline

_SILENCE = 2.5  # seconds without a sensor's detections before it is explained
_ALWAYS_COUNTED = (
    "overload_drops",
    "refused_messages",
    "frames_without_transform",
    "uncalibrated_frames",
    "late_frames",
    "repeated_frames",
    "stray_frames",
    "invalid_boxes",
)


class WorldMetrics:
    """Totals, and rates and times since the last report. `inputs` are the sensors' detection topics, by name."""

    def __init__(self, pipeline: WorldPipeline, diagnostics: Diagnostics) -> None:
        self._pipeline, self._diagnostics, self.published, self.since = pipeline, diagnostics, 0, time.monotonic()
        self.inputs: Mapping[str, Input] = {}
        self._costs: list[float] = []  # seconds for each message
        self._before: dict[str, int] = {}

    @property
    def received(self) -> int:
        return sum(sensor.received for sensor in self._pipeline.sensors.values())

    def measure(self, seconds: float) -> None:
        self._costs.append(seconds)

    def report(self, silence: str) -> None:
        """Publish and start a new period. `silence` explains a lack of input, if there is one."""
        pipeline, now, moment = self._pipeline, self._pipeline.clock(), time.monotonic()
        result = pipeline.result(now)
        values = {
            "status": result.status.name,
            "output_rate_hz": self._rate("", self.published, moment),
            **spread("processing_time", self._costs),
            "objects": len(result.objects),
            "coasting_objects": int(result.objects.coasting.sum()),
            "received_messages": self.received,
            "tracked_frames": pipeline.tracker.counts.frames,
            "pose_jumps": pipeline.tracker.poses.jumps,
            "lost_messages": 0,
            **pipeline.health.counts,
        }
        problems = [result.cause, silence, *pipeline.health.take_recent()]
        parts = [self._part(report, now, moment) for report in result.sensors]
        self._diagnostics.report(*_verdict(result.status, problems), values, pipeline.settings.world_frame, parts)
        self.since, self._costs = moment, []

    def _part(self, report: SensorReport, now: int, moment: float) -> Part:
        sensor, detections = self._pipeline.sensors[report.name], self.inputs[report.name]
        values = {
            "status": report.status.name,
            "input_rate_hz": self._rate(report.name, sensor.received, moment),
            "newest_input_age_ms": 1e3 * (now - report.stamp) / SECOND if sensor.frame.stamped and now else None,
            "received_messages": sensor.received,
            "tracked_frames": sensor.tracked,
            **dict.fromkeys(_ALWAYS_COUNTED, 0),
            **sensor.health.counts,
        }
        silence = detections.explain_silence() if moment - detections.heard >= _SILENCE else ""
        problems = [report.cause, silence, *sensor.health.take_recent()]
        return report.name, *_verdict(report.status, problems), values, sensor.frame.frame_id

    def _rate(self, name: str, total: int, moment: float) -> float:
        before, self._before[name] = self._before.get(name, 0), total
        return (total - before) / (moment - self.since)


def _verdict(status: Status, problems: list[str]) -> tuple[bytes, str]:
    text = "; ".join(one for one in dict.fromkeys(problems) if one)
    if status in (Status.STALE, Status.BLIND):
        return DiagnosticStatus.ERROR, text
    return (DiagnosticStatus.WARN, text) if text else (DiagnosticStatus.OK, "Tracking")
