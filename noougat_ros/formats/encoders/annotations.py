"""foxglove_msgs/ImageAnnotations: boxes, ids and motion, which Foxglove draws over the camera's image."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.encoders.columns import labels_of, rgba_of
from noougat_ros.formats.encoders.writer import Rows, time_fields
from noougat_ros.tracking.tracks import Tracks

ANNOTATIONS, ANNOTATIONS_TYPE = "image_annotations", "foxglove_msgs/msg/ImageAnnotations"

_LINE_LOOP, _LINE_STRIP = 2, 3
_AHEAD = 0.5  # seconds of an object's velocity that its line shows
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
_BLACK, _WHITE, _RED = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.8, 0.0, 0.0, 1.0)


def annotation_fields(stamp: int, tracks: Tracks, thin: Array, warning: str, image_height: int) -> dict[str, Any]:
    """Foxglove pairs them with the image of the same `stamp`. Older releases have no outer `timestamp`."""
    count, zoom, time = len(tracks), max(image_height / 720, 0.75), {"timestamp": time_fields(stamp)}
    colours, boxes = rgba_of(tracks.ids, np.ones(count)), tracks.boxes
    line = time | {"outline_color": colours, "thickness": zoom * np.where(thin, 1.0, 3.0)}
    centres, drift = (boxes[:, :2] + boxes[:, 2:]) / 2, (tracks.velocities[:, :2] + tracks.velocities[:, 2:]) / 2
    labels = [f"{number} {label}".strip() for number, label in zip(tracks.ids.tolist(), labels_of(tracks), strict=True)]
    text = time | {"font_size": 16 * zoom}
    label = {"position": np.maximum(boxes[:, :2], (0, 20 * zoom)), "text": labels, "text_color": _BLACK}
    banner = {"position": (0, 20 * zoom), "text": warning, "text_color": _WHITE, "background_color": _RED}
    return time | {
        "points": [
            Rows(count, line | {"type": _LINE_LOOP, "points": 4, "points.*": boxes[:, _CORNERS]}),
            Rows(
                count,
                line | {"type": _LINE_STRIP, "points": 2, "points.*": np.stack([centres, centres + _AHEAD * drift], 1)},
            ),
        ],
        "texts": [Rows(count, text | label | {"background_color": colours}), Rows(int(bool(warning)), text | banner)],
    }
