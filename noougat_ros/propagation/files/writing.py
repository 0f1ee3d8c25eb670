"""A run's output folder and overlay video."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TextIO

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.drawing import colour_of, draw_box
from noougat_ros.formats.existence import doubtful
from noougat_ros.formats.keypoints import KeypointWriter
from noougat_ros.formats.masks import MaskStyle
from noougat_ros.formats.named_images import NamedImage
from noougat_ros.pipeline.settings import PlannerSettings
from noougat_ros.propagation.results import Labels

_HORIZONS = PlannerSettings().forecast_horizons
_FORECAST_COLUMNS = "frame,horizon,x1,y1,x2,y2,stddev_x1,stddev_y1,stddev_x2,stddev_y2,coasting\n"


class Loss(NamedTuple):
    """In how many frames an object was lost, and the first and last of them."""

    frames: int
    first: int
    last: int


class Folder:
    """A PNG for each frame if there is a `style`, or else keypoints.csv; and lost.csv once an object is lost.

    `files` closes what is opened.
    """

    def __init__(
        self,
        path: Path,
        files: ExitStack,
        style: MaskStyle | None,
        with_ids: bool,
        with_box: bool,
        min_existence: float,
    ) -> None:
        def opened(name: str) -> TextIO:
            return files.enter_context((path / name).open("w", encoding="utf-8", newline=""))

        path.mkdir()
        self._path, self._style, self._opened = path, style, opened
        self.lost: dict[int, Loss] = {}
        self._keypoints = None if style else KeypointWriter(opened("keypoints.csv"), with_ids)
        self._target = _Target(opened("boxes.txt"), opened("forecasts.csv"), min_existence) if with_box else None

    def write(self, shot: NamedImage, labels: Labels) -> Array | None:
        """Returns the followed box's furthest forecast, if there is one."""
        for identity in labels.lost:
            if not self.lost:
                self._losses = self._opened("lost.csv")
                self._losses.write("frame,id\n")
            self._losses.write(f"{shot.frame},{identity}\n")
            count, first, _ = self.lost.get(identity, (0, shot.frame, 0))
            self.lost[identity] = Loss(count + 1, first, shot.frame)
        if self._style:
            self._style.write(self._path / f"{shot.name}.png", labels.id_image())
        for identity, found in labels.keypoints.items() if self._keypoints else ():
            assert self._keypoints
            self._keypoints.write(shot.frame, identity, found.joints, found.points, found.confidences)
        return self._target.write(shot, labels) if self._target else None


class _Target:
    """The followed box is the tracker's one detection, and so gets its forecasts."""

    def __init__(self, rows: TextIO, forecasts: TextIO, min_existence: float) -> None:
        from noougat_ros.tracker import Tracker

        self._rows, self._forecasts, self._tracker = rows, forecasts, Tracker()
        self._min_existence = min_existence
        forecasts.write(_FORECAST_COLUMNS)

    def write(self, shot: NamedImage, labels: Labels) -> Array | None:
        boxes = list(labels.boxes.values())
        for x1, y1, x2, y2 in boxes:
            score = labels.masks[1].confidence
            self._rows.write(f"{shot.frame + 1},1,{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.3f},-1,-1,-1\n")
        self._tracker.configure(image_size=labels.image_size)
        tracks = self._tracker.update(shot.stamp, boxes, [1.0] * len(boxes))
        rows = np.lexsort((-tracks.ids, tracks.coasting))
        rows = rows[~doubtful(tracks, self._min_existence)[rows]]
        if not len(rows):
            return None
        row = rows[0]
        for horizon in _HORIZONS:
            ahead = self._tracker.forecast(shot.stamp + horizon)
            numbers = ",".join(f"{value:.2f}" for value in (*ahead.boxes[row], *ahead.stddev[row]))
            self._forecasts.write(f"{shot.frame},{horizon:g},{numbers},{tracks.coasting[row]:d}\n")
        return ahead.boxes[row]


def overlaid(image: Array, labels: Labels, forecast: Array | None) -> Array:
    """A copy of `image` with tinted masks, a dot for each joint, the ids, found or lost, and a thin forecast box."""
    canvas = np.array(image, order="C")
    for identity, mask in labels.masks.items():
        part = canvas[mask.window]
        part[mask.pixels] = (part[mask.pixels] + np.array(colour_of(identity))) // 2
    radius = max(3, len(canvas) // 160)
    for found in labels.keypoints.values():
        for number, point in enumerate(found.points):
            if np.isfinite(point).all():
                for size, colour in ((radius + 1, (0, 0, 0)), (radius, colour_of(number))):
                    cv2.circle(canvas, point.round().astype(int).tolist(), size, colour, cv2.FILLED, cv2.LINE_AA)
    for identity, box in labels.boxes.items():
        draw_box(canvas, box, colour_of(identity), str(identity), thin=forecast is None)
    if forecast is not None:
        draw_box(canvas, forecast, (255, 255, 255), thin=True)
    if labels.lost:
        text = f"lost: {', '.join(map(str, labels.lost))}"
        for colour, stroke in (((0, 0, 0), radius + 1), ((255, 255, 255), radius // 2)):
            cv2.putText(canvas, text, (3 * radius, 9 * radius), cv2.FONT_HERSHEY_SIMPLEX, radius / 4, colour, stroke)
    return canvas
