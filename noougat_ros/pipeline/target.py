"""The object that an operator has chosen, as a gimbal's controller needs it. Times are nanoseconds."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array, nanoseconds
from noougat_ros.formats.messages.target import TARGET, LockState, TargetMessage, encode_target
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.camera_poses import LATE
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.sinks import Result, Sink

_NEAR_MISS = 20.0  # pixels by which a click may miss a box that stands alone
_CLICK_AGE = 3.0  # seconds for which an image's boxes are remembered, since video reaches an operator late
_CLICK_FRAMES = 400
_STATES = {"tracked": LockState.TRACKED, "coasting": LockState.COASTING, "lost": LockState.LOST}


class TargetSink(Sink):
    """Publishes `target` with each forecast. Its arguments are those of `TopicSink`."""

    follows_clock = True

    def __init__(
        self,
        pipeline: Pipeline,
        publish: Callable[[str, bytes], object],
        wanted: Callable[[str], bool] = lambda _topic: True,
    ) -> None:
        self._pipeline, self._publish, self._wanted = pipeline, publish, wanted
        self._recent: deque[tuple[float, Array, Array]] = deque(maxlen=_CLICK_FRAMES)

    def follow(self, track_id: int = 0, pixel: Sequence[float] = (), stamp: int = 0) -> int:
        """Answer a request of Follow.srv with the id that is followed now. A ValueError says why nothing was done."""
        if len(pixel):
            if track_id:
                raise ValueError("Give an id or a pixel, not both")
            track_id = self._pick(pixel, stamp)
        self._pipeline.tracker.follow(track_id or None)
        return track_id

    def tracked(self, result: Result) -> None:
        tracks, recent = result.tracks, self._recent
        while recent and not 0 < tracks.stamp - recent[0][0] <= _CLICK_AGE:
            recent.popleft()
        recent.append((tracks.stamp, tracks.ids, tracks.boxes))

    def forecast(self, result: Result, now: int) -> None:
        if self._wanted(TARGET):
            self._publish(TARGET, encode_target(self.message(result, now)))

    def message(self, result: Result, now: int) -> TargetMessage:
        """For now plus the lead. It is not capped, so that a lock runs out while the detector is silent."""
        pipeline, frame, status = self._pipeline, result.frame, result.status
        stamp = max(now + round(pipeline.settings.planner.lead * SECOND), frame.stamp)
        unstable = pipeline.camera.why_no_pose(now / SECOND, LATE)
        heading = stamp, pipeline.camera.frame or frame.frame_id
        if not (target := pipeline.tracker.target(stamp / SECOND)):
            return TargetMessage(*heading, LockState.NONE, status, "Nothing is followed", not unstable)
        state = _STATES[target.state]
        known: dict[str, Any] = {
            "id": target.id,
            "class_id": str(target.label),
            "last_seen": nanoseconds(target.last_seen),
        }
        if state is LockState.LOST:
            cause = "; ".join(filter(None, ["The object was not seen again in time", result.cause]))
            return TargetMessage(*heading, state, status, cause, not unstable, **known)
        doubt = result.cause or (f"The {pipeline.sensor.name} is overdue" if pipeline.scheduler.overdue else "")
        doubt = doubt or ("" if state is LockState.TRACKED else "The newest frame does not show the object")
        cause = "; ".join(filter(None, [doubt, unstable and f"The camera's motion is unknown: {unstable}"]))
        (x1, y1, x2, y2), (width, height) = target.box, pipeline.camera.image_size
        in_view = 0 <= (x1 + x2) / 2 <= (width or math.inf) and 0 <= (y1 + y2) / 2 <= (height or math.inf)
        rates, spread = (target.bearing_rate, target.elevation_rate), (target.bearing_stddev, target.elevation_stddev)
        known |= {"angles": (target.bearing, target.elevation, *rates, *spread), "box": (x1, y1, x2, y2)}
        state = LockState.COASTING if doubt else LockState.TRACKED
        return TargetMessage(*heading, state, status, cause, not unstable, in_view, **known)

    def _pick(self, pixel: Sequence[float], stamp: int) -> int:
        """Of the boxes around the pixel, the one whose centre is nearest."""
        if len(pixel) != 2 or not np.isfinite(pixel).all():
            raise ValueError(f"pixel must be two finite numbers, x and y, got {list(pixel)[:4]}")
        ids, boxes = self._objects_at(stamp)
        misses = np.maximum(boxes[:, :2] - pixel, pixel - boxes[:, 2:]).max(axis=1)
        if not len(hit := np.flatnonzero(misses <= 0)):
            hit = np.flatnonzero(misses <= _NEAR_MISS)
            if len(hit) != 1:
                where = f"{len(hit)} objects are near it" if len(hit) else f"{len(ids)} objects are elsewhere"
                raise ValueError(f"No object is at pixel {pixel[0]:.0f}, {pixel[1]:.0f}: {where}")
        return int(ids[hit[np.hypot(*((boxes[hit, :2] + boxes[hit, 2:]) / 2 - pixel).T).argmin()]])

    def _objects_at(self, stamp: int) -> tuple[Array, Array]:
        pipeline, now = self._pipeline, self._pipeline.clock()
        result = pipeline.result(now)
        if result.status is not Status.OK:
            raise ValueError(f"A pixel cannot be matched while the status is {result.status.name}: {result.cause}")
        seconds = (stamp or now) / SECOND
        if not -LATE <= (age := now / SECOND - seconds) <= _CLICK_AGE:
            raise ValueError(f"The stamp must be zero, or up to {_CLICK_AGE:g} s old; it is {age:.2f} s old")
        if seconds >= result.tracks.stamp or not self._recent:
            ahead = pipeline.tracker.forecast(seconds)
            return ahead.ids, ahead.boxes
        return min(self._recent, key=lambda one: abs(one[0] - seconds))[1:]
