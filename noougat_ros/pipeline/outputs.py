"""The four outputs, built only for those who want them."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE, FORECASTS_TYPE, TRACKS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import Heading, Status, TrackArray, encode_tracks
from noougat_ros.pipeline.intake import Sighting
from noougat_ros.tracking.tracks import Array, Tracks

PREDICTED, FORECASTS, TRACKS, TRACKED = "predicted_detections", "forecasts", "tracks", "tracked_detections"
TOPIC_TYPES = {PREDICTED: DETECTIONS_TYPE, FORECASTS: FORECASTS_TYPE, TRACKS: TRACKS_TYPE, TRACKED: DETECTIONS_TYPE}


@dataclass(frozen=True)
class Outputs:
    """Where a pipeline's results go.

    Attributes:
        clock: Now, in nanoseconds; 0 while there is no clock yet.
        publish: Takes a topic of TOPIC_TYPES and a message's bytes.
        wanted: Whether a topic's next message is worth building.
        on_frame: Takes what `tracks` holds for each tracked frame, wanted or not, and nothing during a silence.
    """

    clock: Callable[[], int]
    publish: Callable[[str, bytes], object]
    wanted: Callable[[str], bool] = lambda _topic: True
    on_frame: Callable[[TrackArray], object] | None = None

    def heading(self, sighting: Sighting, status: Status, now: int) -> Heading:
        latency = (now - sighting.stamp) / SECOND if sighting.stamped and now else None
        return Heading(sighting.stamp, sighting.frame_id, status, latency, sighting.image_size)

    def frame(self, sighting: Sighting, status: Status, tracks: Tracks, forecast_ids: Array) -> None:
        """Publish one frame's results at capture time."""
        if self.wanted(TRACKED):
            self.publish(TRACKED, _seen_objects(sighting, tracks))
        if (wanted := self.wanted(TRACKS)) or self.on_frame:
            heading = self.heading(sighting, status, self.clock())
            message = TrackArray(heading, indexed_by_message(tracks, sighting), forecast_ids)
            if wanted:
                self.publish(TRACKS, encode_tracks(message))
            if self.on_frame:
                self.on_frame(message)

    def silence(self, sighting: Sighting, status: Status, tracks: Tracks, forecast_ids: Array) -> None:
        """Repeat the last frame's objects, as only remembered. Their other values stay those at its stamp."""
        if self.wanted(TRACKS):
            heading = self.heading(sighting, status, self.clock())
            self.publish(TRACKS, encode_tracks(TrackArray(heading, remembered(tracks), forecast_ids)))


def remembered(tracks: Tracks) -> Tracks:
    return dataclasses.replace(tracks, coasting=np.ones(len(tracks), bool), detection_index=np.full(len(tracks), -1))


def indexed_by_message(tracks: Tracks, sighting: Sighting) -> Tracks:
    """Make `detection_index` count the boxes that the class filter took out, too."""
    if sighting.rows is None:
        return tracks
    return dataclasses.replace(tracks, detection_index=np.append(sighting.rows, -1)[tracks.detection_index])


def _seen_objects(sighting: Sighting, tracks: Tracks) -> bytes:
    seen = np.flatnonzero(tracks.detection_index >= 0)
    poses = None if sighting.poses is None else sighting.poses[tracks.detection_index[seen]]
    rows = tracks.boxes[seen], tracks.scores[seen], tracks.classes[seen], tracks.ids[seen]
    return encode_detections(sighting.stamp, sighting.frame_id, *rows, poses)
