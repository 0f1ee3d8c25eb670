"""A recording of the node as a video: what a planner knows at each moment, without and with forecasts."""

import bisect
from pathlib import Path

import numpy as np

from noougat_ros.formats.bags import Bag, Message
from noougat_ros.formats.drawing import colour_of, draw_box
from noougat_ros.formats.existence import doubtful
from noougat_ros.formats.lettering import draw_text
from noougat_ros.formats.messages.tracks import decode_forecasts
from noougat_ros.formats.recordings import Selection
from noougat_ros.formats.recordings.bag import BagRecording
from noougat_ros.formats.video import VideoWriter

_PANELS = {
    "/tracked_detections": "Without forecasts: the newest tracked boxes",
    "/predicted_detections": "With forecasts: the boxes predicted for now",
}


def write_film(bag: Path, video: Path, rate: float) -> None:
    recording = BagRecording(Bag(bag), Selection())
    results = {topic: list(recording.labelled(topic)) for topic in _PANELS}
    forecasts = list(recording.bag.messages(["/forecasts"]))
    with VideoWriter(video, rate) as writer:
        for picture in recording.images():
            image, panels = picture.decode(), []
            doubts = _doubtful_ids(forecasts, picture.stamp)
            for topic, title in _PANELS.items():
                panels.append(panel := image.copy())
                if arrived := bisect.bisect(results[topic], picture.stamp, key=lambda result: result.received):
                    known = results[topic][arrived - 1].boxes
                    for track_id, box in zip(known.ids.tolist(), known.boxes, strict=True):
                        draw_box(panel, box, colour_of(track_id), str(track_id), thin=track_id in doubts)
                draw_text(panel, title, (0, 0))
            writer.write(np.hstack(panels))


def _doubtful_ids(forecasts: list[Message], moment: int) -> set[int]:
    if not (arrived := bisect.bisect(forecasts, moment, key=lambda message: message.received)):
        return set()
    tracks = decode_forecasts(forecasts[arrived - 1].data).tracks
    return set(tracks.ids[doubtful(tracks)].tolist())
