"""The node's four outputs as messages, built only for those who want them."""

import dataclasses
from collections.abc import Callable

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.definitions import FORECASTS, PREDICTED, TRACKED, TRACKS
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import (
    ForecastArray,
    Heading,
    Status,
    TrackArray,
    encode_forecasts,
    encode_tracks,
)
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.poses import poses_of
from noougat_ros.pipeline.sinks import Result, Sink
from noougat_ros.tracking.tracks import Tracks


class TopicSink(Sink):
    """`publish` takes a topic of TOPIC_TYPES and a message's bytes. `wanted` says whether one is worth building."""

    follows_clock = True

    def __init__(
        self,
        pipeline: Pipeline,
        publish: Callable[[str, bytes], object],
        wanted: Callable[[str], bool] = lambda _topic: True,
    ) -> None:
        self._pipeline, self._publish, self._wanted = pipeline, publish, wanted

    def forecast(self, result: Result, now: int) -> None:
        scheduler, forecast = self._pipeline.scheduler, self._pipeline.tracker.forecast
        if result.status in (Status.OK, Status.HORIZON_CAPPED) and self._wanted(PREDICTED):
            ahead = forecast((stamp := scheduler.target(now)) / SECOND)
            rows = ahead.boxes, ahead.scores, ahead.classes, ahead.ids
            self._publish(PREDICTED, encode_detections(stamp, result.frame.frame_id, *rows, self._pipeline.poses.rows))
        if self._wanted(FORECASTS):
            stamps = [scheduler.target(now, horizon) for horizon in self._pipeline.settings.planner.forecast_horizons]
            tracks = _remembered(result.tracks) if scheduler.overdue else _indexed_by_message(result)
            message = ForecastArray(_heading(result, now), tracks, stamps, [forecast(one / SECOND) for one in stamps])
            self._publish(FORECASTS, encode_forecasts(message))

    def frame(self, result: Result) -> None:
        frame, tracks = result.frame, result.tracks
        if self._wanted(TRACKED):
            seen = np.flatnonzero(tracks.detection_index >= 0)
            poses = None if (given := poses_of(frame)) is None else given[tracks.detection_index[seen]]
            rows = tracks.boxes[seen], tracks.scores[seen], tracks.classes[seen], tracks.ids[seen]
            self._publish(TRACKED, encode_detections(frame.stamp, frame.frame_id, *rows, poses))
        if self._wanted(TRACKS):
            self._publish_tracks(result, _indexed_by_message(result))

    def silence(self, result: Result) -> None:
        """Repeat the last frame's objects, as only remembered. Their other values stay those at its stamp."""
        if self._wanted(TRACKS):
            self._publish_tracks(result, _remembered(result.tracks))

    def _publish_tracks(self, result: Result, tracks: Tracks) -> None:
        heading = _heading(result, self._pipeline.clock())
        self._publish(TRACKS, encode_tracks(TrackArray(heading, tracks, result.forecast_ids)))


def _heading(result: Result, now: int) -> Heading:
    frame = result.frame
    latency = (now - frame.stamp) / SECOND if frame.stamped and now else None
    return Heading(frame.stamp, frame.frame_id, result.status, latency, frame.image_size, result.cause)


def _remembered(tracks: Tracks) -> Tracks:
    return dataclasses.replace(tracks, coasting=np.ones(len(tracks), bool), detection_index=np.full(len(tracks), -1))


def _indexed_by_message(result: Result) -> Tracks:
    """Make `detection_index` count the boxes that the class filter took out, too."""
    rows, tracks = result.frame.rows, result.tracks
    if rows is None:
        return tracks
    return dataclasses.replace(tracks, detection_index=np.append(rows, -1)[tracks.detection_index])
