"""Objects in metres, drawn from above, around the robot and with its forward direction up."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.colours import Colour, colour_of
from noougat_ros.formats.drawing import Trails, labels_for
from noougat_ros.formats.existence import MIN_EXISTENCE, doubtful
from noougat_ros.formats.lettering import (
    WHITE,
    Labeller,
    Symbol,
    clock_text,
    draw_legend,
    draw_text,
    pixels,
    stroke_of,
)

_GROUND, _GRID, _RING = (46, 40, 37), (58, 52, 48), (104, 96, 90)
_REACHES = np.array([5.0, 10, 20, 30, 40, 60, 80, 100, 150, 300, 1000])  # metres
_RING_STEPS = np.array([1.0, 2, 5, 10, 20, 50, 100, 250])  # metres
_ZOOM_TIME, _ZOOM_PATIENCE = 0.4, 4.0  # seconds that a change of scale takes, and waited before moving closer
_ROBOT_LOW, _ROBOT_CENTRED = 0.8, 0.5  # its place, as a share of the height
_HEADROOM = 0.06  # of the height, for the stamp
_TRAIL_SECONDS = 3.0
_MOVING = 0.5  # m/s
_CROWD = 30  # objects. Among more, ellipses are left out
_SHIFT = 4  # bits of a pixel, so that slow motion is smooth
_CORNERS = np.array([[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]])
_CIRCLE = np.stack([np.cos(_turn := np.linspace(0, 2 * np.pi, 24, endpoint=False)), np.sin(_turn)], axis=1)


def footprints(positions: Array, sizes: Array, headings: Array) -> Array:
    """(n, 4, 2) corners on the ground: front left, back left, back right, front right."""
    along, across = np.moveaxis(_CORNERS * sizes[:, None, :2], -1, 0)
    cos, sin = np.cos(headings)[:, None], np.sin(headings)[:, None]
    return positions[:, None, :2] + np.stack([cos * along - sin * across, sin * along + cos * across], axis=-1)


class TopView:
    """Draws one run's frames in order. `reach` is the metres shown ahead; by default it follows the objects."""

    def __init__(
        self,
        size: tuple[int, int] = (720, 720),
        reach: float | None = None,
        min_existence: float = MIN_EXISTENCE,
        *,
        legend: bool = True,
    ) -> None:
        if min(size) < 16 or not (reach is None or 0 < reach < math.inf):
            raise ValueError(f"size must be at least 16 pixels each way, and reach positive; got {size} and {reach}")
        self._size, self._min_existence, self._legend = size, min_existence, legend
        self._framing = _Framing(reach, size[0] / size[1])
        self._trails, self._labeller = Trails(_TRAIL_SECONDS), Labeller()
        self._start = math.inf
        self._origin, self._axes, self._anchor, self._scale = np.zeros(2), np.eye(2), np.zeros(2), 1.0

    def draw(
        self,
        objects: Any,
        pose: Array | None = None,
        paths: Any = None,
        *,
        caption: str = "",
        footprint: Any = None,
        areas: Sequence[tuple[Array, Colour]] = (),
    ) -> Array:
        """A BGR image of a `WorldTracker`'s `objects`, with the `paths` of the same rows.

        `pose` is the robot's, 4x4; `footprint` is its outline, (k, 2) in its own frame. `areas` are polygons in the
        world frame, each with its colour, that lie under the rest: a map, say.
        """
        pose = np.eye(4) if pose is None else np.asarray(pose, float)
        yaw = math.atan2(pose[1, 0], pose[0, 0])
        forward, left = np.array([math.cos(yaw), math.sin(yaw)]), np.array([-math.sin(yaw), math.cos(yaw)])
        doubts = doubtful(objects, self._min_existence)
        faint, centres = objects.coasting | doubts, objects.positions[:, :2]
        seen = (centres[~faint] - pose[:2, 3]) @ np.stack([forward, left], axis=1)
        reach, place = self._framing.follow(objects.stamp, seen)
        width, height = self._size
        self._origin, self._axes = pose[:2, 3], -np.stack([left, forward], axis=1)
        self._anchor, self._scale = np.array([width / 2, place * height]), (place - _HEADROOM) * height / reach

        canvas = cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0), self._size, _GROUND, cv2.FILLED)
        self._draw_ground(canvas, reach, areas)
        self._trails.add(objects.stamp, objects.ids, centres)
        self._draw_motion(canvas, objects, paths, faint)
        outlines = self._draw_objects(canvas, objects, faint)
        self._draw_robot(canvas, footprint, np.stack([forward, left]))
        speeds = np.hypot(*objects.velocities[:, :2].T).tolist()
        notes = [f"({speed:.1f} m/s)" if speed >= _MOVING else "" for speed in speeds]
        self._labeller.draw(canvas, labels_for(objects, outlines, doubts, notes), spare_boxes=True)
        self._finish(canvas, objects, paths, caption)
        return canvas

    def _to_image(self, points: Array) -> Array:
        return self._anchor + self._scale * (points - self._origin) @ self._axes

    def _fine(self, points: Array) -> Array:
        """World points in the fractions of a pixel that OpenCV takes with `shift`."""
        return (np.clip(np.nan_to_num(self._to_image(points)), -3e4, 3e4) * 2**_SHIFT).astype(np.int32)

    def _draw_ground(self, canvas: Array, reach: float, areas: Sequence[tuple[Array, Colour]]) -> None:
        """The grid is fixed in the world, so the robot's own motion shows. The rings are around the robot."""
        step = _at_least(_RING_STEPS, reach / 5)
        count, stroke = min(math.ceil(math.hypot(*self._size) / self._scale / step), 100), stroke_of(canvas)
        for polygon, colour in areas:
            cv2.fillPoly(canvas, [self._fine(np.asarray(polygon, float))], colour, cv2.LINE_AA, _SHIFT)
        if not areas:
            lines = np.array([[[i, -count], [i, count]] for i in range(-count, count + 1)])
            grid = step * (np.vstack([lines, lines[..., ::-1]]) + np.round(self._origin / step))
            cv2.polylines(canvas, list(self._fine(grid)), False, _GRID, stroke, cv2.LINE_AA, _SHIFT)
        x, y = pixels(self._anchor).tolist()
        for distance in (step * np.arange(1, count)).tolist():
            radius = round(distance * self._scale)
            cv2.circle(canvas, (x, y), radius, _RING, stroke, cv2.LINE_AA)
            if y - (offset := round(0.85 * radius)) > 0.1 * len(canvas) and (at := x + round(0.53 * radius)) < 1.85 * x:
                draw_text(canvas, f"{distance:g} m", (at, y - offset), _GROUND, size=0.75)

    def _draw_motion(self, canvas: Array, objects: Any, paths: Any, faint: Array) -> None:
        stroke, trails = stroke_of(canvas), self._trails.recent(1.0 if len(objects) <= _CROWD else 0.4)
        if not len(moving := np.flatnonzero(np.hypot(*objects.velocities[:, :2].T) >= _MOVING)):
            return
        keys = objects.ids[moving].tolist()
        ends = np.cumsum([len(trails[key]) for key in keys])
        behind = np.split(self._fine(np.array([point for key in keys for point in trails[key]])), ends[:-1])
        ahead = None if paths is None else self._fine(paths.positions[:, :, :2]).tolist()
        for row, key, trail in zip(moving.tolist(), keys, behind, strict=True):
            colour = colour_of(key)
            cv2.polylines(canvas, [trail], False, _dimmed(colour), stroke, cv2.LINE_AA, _SHIFT)
            if ahead and not faint[row]:
                radius = 2 * stroke << _SHIFT
                for point in ahead[row]:
                    cv2.circle(canvas, point, radius, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

    def _draw_objects(self, canvas: Array, objects: Any, faint: Array) -> Array:
        """Returns each one's upright box in the image."""
        stroke = stroke_of(canvas)
        sizes = np.maximum(objects.sizes, 7 * stroke / self._scale)  # a far pedestrian is still more than a pixel
        corners = footprints(objects.positions, sizes, objects.headings)
        variances, directions = np.linalg.eigh(np.nan_to_num(objects.covariances[:, :2, :2]))
        ellipses = (_CIRCLE * np.sqrt(variances.clip(0))[:, None]) @ directions.swapaxes(1, 2)
        ellipses, fine = self._fine(ellipses + objects.positions[:, None, :2]), self._fine(corners)
        for row in np.argsort(~faint, kind="stable").tolist():
            colour = colour_of(int(objects.ids[row]))
            if not faint[row]:
                cv2.fillConvexPoly(canvas, fine[row], _dimmed(colour), cv2.LINE_AA, _SHIFT)
                if len(objects) <= _CROWD:
                    cv2.polylines(canvas, [ellipses[row]], True, colour, stroke, cv2.LINE_AA, _SHIFT)
            cv2.polylines(canvas, [fine[row]], True, colour, stroke * (1 if faint[row] else 2), cv2.LINE_AA, _SHIFT)
        outlines = self._to_image(corners)
        return pixels(np.hstack([outlines.min(axis=1) - 2 * stroke, outlines.max(axis=1) + 2 * stroke]))

    def _draw_robot(self, canvas: Array, footprint: Any, axes: Array) -> None:
        arrow = np.array([[12.0, 0], [-8, 8], [-4, 0], [-8, -8]]) * stroke_of(canvas) / self._scale
        outline = arrow if footprint is None else np.asarray(footprint, float).reshape(-1, 2)
        cv2.fillPoly(canvas, [self._fine(self._origin + outline @ axes)], WHITE, cv2.LINE_AA, _SHIFT)

    def _finish(self, canvas: Array, objects: Any, paths: Any, caption: str) -> None:
        self._start = min(self._start, objects.stamp)
        if self._legend:
            entries: list[tuple[Symbol, str]] = [("box", "id"), ("thin box", "? unseen, % doubtful")]
            entries += [("ring", "spread"), ("line", "trail")]
            if paths is not None and len(paths.stamps):
                entries.append(("dots", f"next {paths.stamps[-1] - objects.stamp:.1f} s"))
            draw_legend(canvas, entries)
            caption = f"{clock_text(objects.stamp, self._start)}   {caption}".strip()
        if caption:
            draw_text(canvas, caption, (0, 0))


class _Framing:
    """The scale and the robot's place in the picture. They widen at once, narrow after a wait, and never jump."""

    def __init__(self, reach: float | None, aspect: float) -> None:
        self._fixed, self._aspect = reach, aspect
        self._stamp = self._needed_at = -math.inf
        self._shown = self._target = np.array([reach or 20.0, _ROBOT_LOW])

    def follow(self, stamp: float, seen: Array) -> tuple[float, float]:
        """`seen` are (n, 2) objects in the robot's frame. Returns the reach, and the place."""
        elapsed, self._stamp = abs(stamp - self._stamp), stamp
        if len(seen):
            aside = 0.45 * self._aspect / (self._target[1] - _HEADROOM)  # what is shown to each side, in reaches
            far = np.quantile((np.abs(np.nan_to_num(seen)) / (1, aside)).max(axis=1), 0.85)
            reach = self._fixed or _at_least(_REACHES, far)
            place = _ROBOT_CENTRED if seen[:, 0].min() < -0.2 * reach else _ROBOT_LOW
            first = self._needed_at == -math.inf
            if first or reach >= self._target[0] or abs(stamp - self._needed_at) > _ZOOM_PATIENCE:
                self._needed_at, self._target = stamp, np.array([reach, self._target[1]])
            self._target = np.array([self._target[0], min(place, self._target[1])])
        self._shown = self._target + (self._shown - self._target) * math.exp(-elapsed / _ZOOM_TIME)
        return float(self._shown[0]), float(self._shown[1])


def _at_least(choices: Array, least: float) -> float:
    """The first of the rising `choices` that is enough, or else the last."""
    return float(choices.take(np.searchsorted(choices, least), mode="clip"))


def _dimmed(colour: Colour) -> Colour:
    blue, green, red = ((part + ground) // 2 for part, ground in zip(colour, _GROUND, strict=True))
    return blue, green, red
