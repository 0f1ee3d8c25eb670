"""Tracks, trails and forecasts drawn on BGR images."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.colours import Colour, colour_of
from noougat_ros.formats.existence import MIN_EXISTENCE, doubtful
from noougat_ros.formats.lettering import (
    Label,
    Labeller,
    Symbol,
    clock_text,
    draw_legend,
    draw_text,
    pixels,
    stroke_of,
)
from noougat_ros.tracking.tracks import Tracks

__all__ = ["Painter", "Trails", "canvas_of", "colour_of", "draw", "draw_box", "labels_for", "side_by_side"]

_TRAIL_SECONDS, _TRAIL_POINTS = 1.5, 200
_FEW = 12  # objects. Among more, labels lose their class and trails shorten
_CROWD = 60  # objects. Among more, no forecast has a box


def draw(image: Any, tracks: Tracks, ahead: Tracks | Sequence[Tracks] = ()) -> Array:
    """A BGR copy of a BGR or grey `image` with the tracks' boxes and ids, and any forecasts of the same rows.

    For the frames of a video, a `Painter` adds trails, the stamp and a legend.
    """
    return Painter(legend=False).draw(image, tracks, ahead)


def draw_box(image: Array, box: Array, colour: Colour, label: str = "", *, thin: bool = False) -> None:
    """Outline x1, y1, x2, y2 in place, with `label` above it."""
    x1, y1, x2, y2 = pixels(box).tolist()
    cv2.rectangle(image, (x1, y1), (x2, y2), colour, stroke_of(image) * (1 if thin else 2))
    if label:
        draw_text(image, label, (x1, y1), colour)


def side_by_side(left: Array, right: Array) -> Array:
    """Both at the height of the taller."""
    height = max(len(left), len(right))
    return np.hstack([cv2.resize(one, (round(one.shape[1] * height / len(one)), height)) for one in (left, right)])


def canvas_of(image: Any) -> Array:
    """A BGR copy to draw on."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or not image.size or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"image must be uint8, (height, width) or (height, width, 3); got {image.dtype} {image.shape}")
    return np.array(image[..., :3], order="C") if image.shape[2:] > (1,) else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def labels_for(rows: Any, boxes: Array, doubts: Array, notes: Sequence[str] | None = None) -> list[Label]:
    """For `Tracks` or `Objects` outlined by integer `boxes`: the sure ones first, and among those the oldest.

    An id is followed by "?" if coasting and the existence if doubtful; among few objects, also the class or a note.
    In a crowd, doubtful objects have no label, which would hide the sure ones.
    """
    labels = []
    for row in np.lexsort((rows.ids, rows.coasting | doubts)).tolist():
        if doubts[row] and len(boxes) > 2 * _FEW:
            continue
        key, kind = int(rows.ids[row]), rows.classes[row]
        short = f"{key}{'?' if rows.coasting[row] else ''}"
        note = notes[row] if notes else "" if isinstance(kind, int | np.integer) and not kind else str(kind)[:24]
        words = short, note if len(boxes) <= _FEW else "", f"{rows.existence[row]:.0%}" if doubts[row] else ""
        labels.append(Label(key, boxes[row].tolist(), colour_of(key), " ".join(filter(None, words)), short))
    return labels


class Trails:
    """Where each object has been in the last `seconds`. A step back in time clears them."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._history: deque[tuple[float, dict[int, list[float]]]] = deque(maxlen=_TRAIL_POINTS)

    def add(self, stamp: float, ids: Array, points: Array) -> None:
        if self._history and stamp < self._history[-1][0] - self._seconds:
            self._history.clear()
        while self._history and not 0 <= stamp - self._history[0][0] <= self._seconds:
            self._history.popleft()
        self._history.append((stamp, dict(zip(ids.tolist(), points.tolist(), strict=True))))

    def recent(self, share: float = 1.0) -> dict[int, list[list[float]]]:
        """The points of each of the newest objects, over that share of the time."""
        now, newest = self._history[-1]
        frames = [points for stamp, points in self._history if now - stamp <= share * self._seconds]
        return {key: [points[key] for points in frames if key in points] for key in newest}


class Painter:
    """Draws one camera's frames in order, remembering where objects have been. `legend` includes the stamp."""

    def __init__(self, min_existence: float = MIN_EXISTENCE, *, legend: bool = True) -> None:
        self._min_existence, self._legend = min_existence, legend
        self._trails, self._labeller = Trails(_TRAIL_SECONDS), Labeller()
        self._start: float | None = None

    def draw(self, image: Any, tracks: Tracks, ahead: Tracks | Sequence[Tracks] = (), caption: str = "") -> Array:
        """A copy of `image` with each object's box, id, class and trail.

        A coasting object is thin and marked "?". A doubtful one is thin and marked with its existence.
        `ahead` are forecasts of the same rows, in time order. An arrow leads through them. Where it would touch no
        other object, the last one also has its box, with edges shaded to one standard deviation.
        """
        ahead = [ahead] if isinstance(ahead, Tracks) else ahead
        if not all(np.array_equal(future.ids, tracks.ids) for future in ahead):
            raise ValueError("The forecasts must have the same rows as the tracks. Mask both alike")
        canvas, doubts = canvas_of(image), doubtful(tracks, self._min_existence)
        faint, stroke, boxes = tracks.coasting | doubts, stroke_of(canvas), pixels(tracks.boxes)
        if ahead:
            _draw_forecast_boxes(canvas, tracks, ahead[-1], ~faint)
        self._trails.add(tracks.stamp, tracks.ids, _centres(tracks.boxes))
        for key, trail in self._trails.recent(1.0 if len(tracks) <= _FEW else 0.35).items():
            cv2.polylines(canvas, [np.array(trail, np.int32)], False, colour_of(key), stroke, cv2.LINE_AA)
        paths = np.stack([_centres(one.boxes) for one in (tracks, *ahead)], axis=1)
        for row in np.argsort(~faint, kind="stable").tolist():
            colour, (x1, y1, x2, y2) = colour_of(int(tracks.ids[row])), boxes[row].tolist()
            width = stroke * (1 if faint[row] else 2)
            cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, width)
            _draw_arrow(canvas, paths[row], colour, width if len(tracks) <= _CROWD else stroke)
        self._labeller.draw(canvas, labels_for(tracks, boxes, doubts))
        self.finish(canvas, tracks.stamp, caption, ahead[-1].stamp - tracks.stamp if ahead else None)
        return canvas

    def finish(self, canvas: Array, stamp: float, caption: str = "", horizon: float | None = None) -> None:
        """Add the stamp, the caption and the legend in place."""
        self._start = stamp if self._start is None else min(self._start, stamp)
        if self._legend:
            entries: list[tuple[Symbol, str]] = [("box", "id"), ("thin box", "? unseen, % doubtful"), ("line", "trail")]
            if horizon is not None:
                entries += [("arrow", f"in {horizon:.1f} s"), ("band", "its spread")]
            draw_legend(canvas, entries)
            caption = f"{clock_text(stamp, self._start)}   {caption}".strip()
        if caption:
            draw_text(canvas, caption, (0, 0))


def _draw_arrow(image: Array, path: Array, colour: Colour, width: int) -> None:
    """An object that hardly moves gets none."""
    head = 7.0 * stroke_of(image)
    step = (path[-1] - path[0]).astype(float)
    if (length := float(np.hypot(*step))) < head:
        return
    back, across = -step * head / length, step[::-1] * (0.5, -0.5) * head / length
    cv2.polylines(image, [path], False, colour, width, cv2.LINE_AA)
    tip = path[-1] + np.array([-0.3 * back, back + across, back - across])
    cv2.fillConvexPoly(image, tip.round().astype(np.int32), colour, cv2.LINE_AA)


def _draw_forecast_boxes(image: Array, tracks: Tracks, future: Tracks, wanted: Array) -> None:
    if len(tracks) > _CROWD:
        return
    outward = future.stddev * (-1, -1, 1, 1)
    outer, inner, boxes = pixels(future.boxes + outward), pixels(future.boxes - outward), pixels(tracks.boxes)
    swept = np.hstack([np.minimum(outer, boxes)[:, :2], np.maximum(outer, boxes)[:, 2:]])
    touching = ((swept[:, None, :2] < swept[:, 2:]) & (swept[:, :2] < swept[:, None, 2:])).all(axis=2)
    np.fill_diagonal(touching, False)
    for row in np.flatnonzero(wanted & ~touching[:, wanted].any(axis=1)).tolist():
        colour, (x1, y1, x2, y2) = colour_of(int(future.ids[row])), outer[row].clip(0).tolist()
        if (place := image[y1:y2, x1:x2]).size:
            band = np.full_like(place, colour)
            left, top, right, bottom = (inner[row] - (x1, y1, x1, y1)).clip(0).tolist()
            band[top:bottom, left:right] = place[top:bottom, left:right]
            place[:] = cv2.addWeighted(band, 0.25, place, 0.75, 0)
        draw_box(image, future.boxes[row], colour, thin=True)


def _centres(boxes: Array) -> Array:
    return pixels((boxes[..., :2] + boxes[..., 2:]) / 2)
