"""Drives as a video, one above the other: the camera's view, the view from above, and the planner's decision."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.demo import planner, scenery, street
from noougat_ros.demo.drive import RATE, DriveStep, outcome
from noougat_ros.formats.camera_view import draw_objects
from noougat_ros.formats.lettering import PANEL, Labeller, Symbol, draw_legend, draw_text
from noougat_ros.formats.top_view import TopView
from noougat_ros.formats.video import VideoWriter
from noougat_ros.world.objects import Objects, PredictedPaths

_RED, _GREEN = (52, 48, 210), (96, 132, 36)
_ZONES = {False: (74, 96, 58), True: (58, 56, 140)}  # by whether the planner brakes
_TOP_WIDTH, _REACH = 400, 32.0
_LAST_FRAME = 1.5  # seconds for which it stays
_OUTLINE = np.array([street.BUMPER, street.BUMPER, street.REAR, street.REAR]), np.array([1, -1, -1, 1])


def write_film(path: Path, drives: Mapping[bool, list[DriveStep]]) -> Array:
    """`drives` are by whether the planner had forecasts.

    Returns a still with both outcomes on it: the frame before the planner without forecasts first brakes.
    """
    panels = [DrivePanel(steps, forecasts) for forecasts, steps in drives.items()]
    chosen = max(next((index for index, step in enumerate(drives[False]) if step.braking), len(drives[False])) - 1, 0)
    length = max(map(len, drives.values()))
    with VideoWriter(path, RATE) as video:
        for index in range(length + round(_LAST_FRAME * RATE)):
            video.write(np.vstack([panel.draw(index) for panel in panels]))
            if index == chosen:
                still = np.vstack([panel.with_outcome() for panel in panels])
    return still


class DrivePanel:
    """One drive's row of the video. After the drive's end it keeps its last picture."""

    def __init__(self, steps: list[DriveStep], forecasts: bool) -> None:
        self._steps, self._forecasts, self._labeller = steps, forecasts, Labeller()
        self._top = TopView((_TOP_WIDTH, street.CAMERA.size[1]), _REACH, legend=False)
        self._map, self._picture = scenery.street_map(), np.empty(0)

    def draw(self, index: int) -> Array:
        if index >= len(self._steps):
            return self._picture
        step = self._steps[index]
        pose, braking = street.pose_at(step.x), step.braking
        objects, paths = _as_planned(step.objects, self._forecasts)
        view = draw_objects(
            scenery.picture(step.time, step.x), objects, street.CAMERA, pose, paths, labeller=self._labeller
        )
        end = step.x + planner.REACH + planner.HORIZON * step.speed
        zone = np.column_stack([[end, end, step.x, step.x], planner.HALF_WIDTH * _OUTLINE[1]])
        footprint = np.column_stack([_OUTLINE[0], street.HALF_WIDTH * _OUTLINE[1]])
        top = self._top.draw(objects, pose, paths, footprint=footprint, areas=[*self._map, (zone, _ZONES[braking])])
        self._picture = picture = np.hstack([view, top])
        title = "With forecasts" if self._forecasts else "Without forecasts"
        left = draw_text(picture, f" {title} ", (0, 0), size=1.5)[0]
        left += draw_text(picture, " BRAKE " if braking else " GO ", (left, 0), _RED if braking else _GREEN, size=1.5)[
            0
        ]
        draw_text(picture, f" {3.6 * step.speed:.0f} km/h ", (left, 0), size=1.5)
        _draw_outcome(picture, "The car", self._steps[: index + 1])
        legend: list[tuple[Symbol, str]] = [("box", "where the planner thinks an object is")]
        if self._forecasts:
            legend.append(("dots", f"its next {planner.HORIZON:g} s"))
        draw_legend(picture, [*legend, ("band", "the lane that must stay clear")])
        draw_text(picture, f"{step.time:.2f} s", (picture.shape[1], 0))
        cv2.line(picture, (0, len(picture) - 1), picture.shape[1::-1], PANEL, 3)
        return picture

    def with_outcome(self) -> Array:
        """The last picture drawn, saying how the drive goes on."""
        _draw_outcome(picture := self._picture.copy(), "Next, the car", self._steps)
        return picture


def _draw_outcome(picture: Array, subject: str, steps: list[DriveStep]) -> None:
    if result := outcome(steps):
        draw_text(picture, f" {subject} {result} ", (0, 60), _RED if steps[-1].collides else _GREEN, size=1.2)


def _as_planned(message: Any, forecasts: bool) -> tuple[Objects, PredictedPaths | None]:
    """An ObjectArray as the planner takes it: where objects are now, or without forecasts where they were seen."""
    rows = list(message.objects)

    def column(name: str) -> Array:
        return np.array([getattr(one, name) for one in rows])

    def vectors(name: str, owners: list[Any]) -> Array:
        return np.array([(each.x, each.y, each.z) for each in (getattr(one, name) for one in owners)]).reshape(-1, 3)

    stamps = np.array([stamp.sec + stamp.nanosec / SECOND for stamp in message.stamps])
    stamps = stamps[stamps < stamps[0] + planner.HORIZON + 1e-3]
    points = [point for one in rows for point in one.path[: len(stamps)]]
    positions = vectors("position", points).reshape(len(rows), len(stamps), 3)
    objects = Objects(
        stamp=stamps[0],
        ids=column("id").astype(int),
        classes=column("class_id"),
        scores=column("score"),
        existence=column("existence"),
        coasting=column("coasting").astype(bool),
        positions=positions[:, 0] if forecasts else vectors("position", rows),
        velocities=vectors("velocity", rows) * forecasts,
        sizes=vectors("size", rows),
        headings=column("heading"),
        covariances=column("covariance").reshape(-1, 6, 6),
        yaw_rates=column("yaw_rate"),
        stationary=column("stationary"),
    )
    unused = np.full(0, math.nan)
    return objects, PredictedPaths(stamps, positions, unused, unused, unused) if forecasts else None
