"""The figures that the tracker reports on /diagnostics."""

import statistics
import time

from diagnostic_msgs.msg import DiagnosticStatus

from noougat_ros.core import SECOND
from noougat_ros.formats.existence import doubtful
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.nodes.diagnostics import Diagnostics
from noougat_ros.pipeline.camera_poses import CameraPoses
from noougat_ros.pipeline.pairing import ImagePairing
from noougat_ros.pipeline.pipeline import Pipeline

_ALWAYS_COUNTED = (
    "overload_drops",
    "lost_messages",
    "refused_messages",
    "late_frames",
    "repeated_frames",
    "invalid_boxes",
    "restarts",
)
_COUNTED_WITH_IMAGES = ("frames_without_image", "dropped_images", "lost_images", "bad_images", "image_process_restarts")
_COUNTED_WITH_POSES = ("missing_poses", "late_poses", "pose_jumps", "refused_poses")


class Metrics:
    """The tracker's traffic: totals, and rates and times since the last report."""

    def __init__(self, pipeline: Pipeline, diagnostics: Diagnostics) -> None:
        self._pipeline, self._diagnostics = pipeline, diagnostics
        self.received = self.predictions = self.images = 0
        self._costs: list[float] = []  # seconds for each message
        self._ages: list[float] = []  # seconds from capture to the end of tracking
        self.since = time.monotonic()
        self._before = 0, 0, 0

    def measure(self, seconds: float) -> None:
        """Note that a message took this long to track."""
        self._costs.append(seconds)
        if (frame := self._pipeline.frame).stamped and (now := self._pipeline.clock()):
            self._ages.append((now - frame.stamp) / SECOND)

    def report(self, silence: str) -> None:
        """Publish and start a new period. `silence` explains a lack of input, if there is one."""
        pipeline, now = self._pipeline, self._pipeline.clock()
        moment, (frame, status, *_, cause) = time.monotonic(), pipeline.result(now)
        totals = self.received, pipeline.tracker.counts.frames, self.predictions
        rates = [(total - before) / (moment - self.since) for total, before in zip(totals, self._before, strict=True)]
        values = {
            "status": status.name,
            **dict(zip(("input_rate_hz", "tracking_rate_hz", "output_rate_hz"), rates, strict=True)),
            **spread("input_age", self._ages),
            "newest_input_age_ms": 1e3 * (now - frame.stamp) / SECOND if frame.stamped and now else None,
            **spread("processing_time", self._costs),
            "tracks": len(pipeline.tracks),
            "coasting_tracks": int(pipeline.tracks.coasting.sum()),
            "doubtful_tracks": int(doubtful(pipeline.tracks, pipeline.settings.min_existence).sum()),
            "received_messages": totals[0],
            "tracked_frames": totals[1],
            **dict.fromkeys(_ALWAYS_COUNTED, 0),
            **(self._image_figures(pipeline.pairing) if pipeline.settings.use_images else {}),
            **(_pose_figures(pipeline.camera.motion, now) if pipeline.camera.motion else {}),
            "followed_id": pipeline.tracker.followed or 0,
            **pipeline.health.counts,
        }
        problems = list(filter(None, [silence, *pipeline.health.take_recent()])) or list(filter(None, [cause]))
        if status in (Status.STALE, Status.BLIND):
            level = DiagnosticStatus.ERROR
        else:
            level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        self._diagnostics.report(level, "; ".join(problems) or "Tracking", values, frame.frame_id)
        self.since, self._before, self._costs, self._ages = moment, totals, [], []

    def _image_figures(self, pairing: ImagePairing) -> dict[str, float | None]:
        return {
            "received_images": self.images,
            "used_images": pairing.images,
            "frames_with_image": pairing.paired,
            "image_offset_ms": None if (offset := pairing.offset) is None else offset / 1e6,
            **dict.fromkeys(_COUNTED_WITH_IMAGES, 0),
        }


def _pose_figures(motion: CameraPoses, now: int) -> dict[str, object]:
    return {
        "received_poses": motion.received,
        "newest_pose_age_ms": 1e3 * (now / SECOND - motion.history.newest) if motion.history and now else None,
        **({"gyro_bias": " ".join(f"{rate:.4f}" for rate in motion.gyro.bias)} if motion.source == "imu" else {}),
        **dict.fromkeys(_COUNTED_WITH_POSES, 0),
    }


def spread(name: str, seconds: list[float]) -> dict[str, float | None]:
    return {
        f"{name}_median_ms": 1e3 * statistics.median(seconds) if seconds else None,
        f"{name}_max_ms": 1e3 * max(seconds) if seconds else None,
    }
