"""Tracks, trails and forecasts drawn on BGR images."""

import colorsys
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.existence import MIN_EXISTENCE, doubtful
from noougat_ros.tracking.tracks import Tracks

Colour = tuple[int, int, int]

_TRAIL_SECONDS = 1.5
_TRAIL_POINTS = 200
_REACH = 30_000  # pixels; OpenCV needs small integers
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(track_id: int) -> Colour:
    """A bright BGR colour, far from those of neighbouring ids."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.75, 255)
    return int(blue), int(green), int(red)


def draw_box(image: Array, box: Array, colour: Colour, label: str = "", *, thin: bool = False) -> None:
    """Outline x1, y1, x2, y2 in place, with `label` above it."""
    _outline(image, _pixels(box).tolist(), colour, label, thin)


def _outline(image: Array, box: list[int], colour: Colour, label: str, thin: bool) -> None:
    x1, y1, x2, y2 = box
    cv2.rectangle(image, (x1, y1), (x2, y2), colour, _stroke(image) * (1 if thin else 2))
    if label:
        draw_text(image, label, (x1, y1), colour)


def draw_text(image: Array, text: str, corner: tuple[int, int], colour: Colour = (255, 255, 255)) -> None:
    """Write in place on a patch of `colour` whose bottom left is `corner`, or just inside the image."""
    text = text[:120].encode("ascii", "replace").decode().replace("\0", "?")
    scale, stroke = max(0.4, image.shape[0] / 1500), _stroke(image)
    (width, height), below = cv2.getTextSize(text, _FONT, scale, stroke)
    x, y = max(corner[0], 0), max(corner[1], height + below + 2)
    cv2.rectangle(image, (x, y - height - below - 2), (x + width + 3, y), colour, cv2.FILLED)
    cv2.putText(image, text, (x + 2, y - below), _FONT, scale, (0, 0, 0), stroke, cv2.LINE_AA)


class Painter:
    """Draws one camera's frames in order, remembering where objects have been."""

    def __init__(self, min_existence: float = MIN_EXISTENCE) -> None:
        self._min_existence = min_existence
        self._history: deque[tuple[float, dict[int, list[int]]]] = deque(maxlen=_TRAIL_POINTS)

    def draw(self, image: Array, tracks: Tracks, ahead: Sequence[Tracks] = (), caption: str = "") -> Array:
        """A copy of `image` with each object's box, id, class and trail.

        A coasting object is thin and marked "?". A doubtful one is thin and marked with its existence.
        `ahead` are forecasts of the same rows, in time order. They are drawn as a path of dots to the last one's
        box, whose edges are shaded to one standard deviation.
        """
        canvas = _shaded(image, ahead[-1]) if ahead else np.array(image, order="C")
        self._remember(tracks)
        boxes, stroke = _pixels(tracks.boxes).tolist(), _stroke(canvas)
        paths = [_centres(future.boxes).tolist() for future in ahead]
        ends = _pixels(ahead[-1].boxes).tolist() if ahead else []
        doubts = doubtful(tracks, self._min_existence).tolist()
        for row, (track_id, coasting) in enumerate(zip(tracks.ids.tolist(), tracks.coasting.tolist(), strict=True)):
            colour = colour_of(track_id)
            trail = [centres[track_id] for _, centres in self._history if track_id in centres]
            cv2.polylines(canvas, [np.array(trail, np.int32)], False, colour, stroke, cv2.LINE_AA)
            for path in paths:
                cv2.circle(canvas, path[row], 2 * stroke, colour, cv2.FILLED)
            if ahead:
                _outline(canvas, ends[row], colour, "", thin=True)
            label = f"{track_id} {tracks.classes[row]}".strip()[:30]
            label += "?" * coasting + (f" {tracks.existence[row]:.0%}" if doubts[row] else "")
            _outline(canvas, boxes[row], colour, label, thin=coasting or doubts[row])
        if caption:
            draw_text(canvas, caption, (0, 0))
        return canvas

    def _remember(self, tracks: Tracks) -> None:
        while self._history and not 0 <= tracks.stamp - self._history[0][0] <= _TRAIL_SECONDS:
            self._history.popleft()
        centres = dict(zip(tracks.ids.tolist(), _centres(tracks.boxes).tolist(), strict=True))
        self._history.append((tracks.stamp, centres))


def _shaded(image: Array, future: Tracks) -> Array:
    bands = np.array(image, order="C")
    outward = future.stddev * (-1, -1, 1, 1)
    outer, inner = future.boxes + outward, future.boxes - outward
    outlines = _pixels(np.stack([outer, inner], axis=1)).take([[0, 1], [2, 1], [2, 3], [0, 3]], axis=2)
    hollows = ((inner[:, 0] < inner[:, 2]) & (inner[:, 1] < inner[:, 3])).tolist()
    for track_id, both, hollow in zip(future.ids.tolist(), outlines, hollows, strict=True):
        cv2.fillPoly(bands, list(both[: 1 + hollow]), colour_of(track_id))
    return cv2.addWeighted(bands, 0.25, image, 0.75, 0)


def _stroke(image: Array) -> int:
    return max(1, round(image.shape[0] / 900))


def _centres(boxes: Array) -> Array:
    return _pixels((boxes[..., :2] + boxes[..., 2:]) / 2)


def _pixels(values: Array) -> Array:
    return np.clip(np.nan_to_num(values), -_REACH, _REACH).round().astype(np.int32)
