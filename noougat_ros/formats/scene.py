"""A robot's scene in metres: its poses, its cameras, and boxes in 3D. A scene folder holds it as CSV files."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.rigid import as_matrix, from_values
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.named_columns import NamedColumns
from noougat_ros.tracking.settings import MAX_DETECTIONS

NONE = "none"
"""In place of a file's name: no detections of that kind."""

_PLACEMENT = ("x", "y", "z", "qx", "qy", "qz", "qw")
_SUMMARY = re.compile(r"(grand |sub ?)?(totals?|sum|average|mean|count):?", re.IGNORECASE)
_BOX_2D = ("x1", "y1", "x2", "y2")
_BOX_3D = ("x", "y", "z", "length", "width", "height", "yaw")


class SceneBoxes(NamedTuple):
    """Boxes of many frames, in any order.

    Attributes:
        frames: (n,) from 0.
        boxes: (n, 4) corners in pixels, or (n, 7) the centre, length, width, height and yaw.
        scores: (n,) in ground truth, 0 marks a box that is not scored.
        classes: (n,) words.
        ids: (n,) identities, or -1.
        depths: (n,) for boxes in pixels, metres along the optical axis to the near surface, or NaN.
    """

    frames: Array
    boxes: Array
    scores: Array
    classes: Array
    ids: Array
    depths: Array

    def rows(self, which: Array) -> "SceneBoxes":
        return SceneBoxes(*(column[which] for column in self))

    def by_frame(self, length: int) -> Iterator["SceneBoxes"]:
        order = np.argsort(self.frames, kind="stable")
        starts = np.searchsorted(self.frames[order], np.arange(length + 1))
        return (self.rows(order[starts[frame] : starts[frame + 1]]) for frame in range(length))


@dataclass(frozen=True, eq=False)
class RobotScene:
    """Any part may be absent. The base frame has x forward and z up, and its origin is on the ground.

    Attributes:
        seconds: (frames,) each frame's time, from 0.
        poses: (frames, 4, 4) from the base frame to the world.
        gyro: (frames, 3) radians a second in the base frame, or NaN.
        detections: Each camera's.
        lidar: 3D detections, in the base frame.
        truth: 3D labels in the world, or without poses in the base frame.
        ignored: Regions of the first camera's image in which results are not scored.
    """

    seconds: Array
    files: list[Path]
    cameras: Mapping[str, Camera]
    poses: Array | None = None
    gyro: Array | None = None
    detections: Mapping[str, SceneBoxes] = field(default_factory=dict)
    lidar: SceneBoxes | None = None
    truth: SceneBoxes | None = None
    ignored: SceneBoxes | None = None


def is_scene(folder: Path) -> bool:
    return (folder / "poses.csv").is_file()


def detector_names(folder: Path) -> list[str]:
    """The files in a scene's boxes2d/ or boxes3d/."""
    return sorted(file.stem for file in folder.glob("[!.]*.csv"))


def read_scene(
    folder: Path, *, detections: str | None = None, detections_3d: str | None = None, truth: Path | None = None
) -> RobotScene:
    """The files in boxes2d/ and boxes3d/ are chosen by name. One that is alone of its kind is the default."""
    placed = NamedColumns(folder / "poses.csv", ["frame", "stamp", *_PLACEMENT])
    order = np.argsort(frames := placed.whole("frame"), kind="stable")
    if not len(order) or not np.array_equal(frames[order], np.arange(len(order))):
        raise InputError(f"{folder / 'poses.csv'} must have one row for each frame, counted from 0")
    seconds, count = placed.finite("stamp")[:, 0], len(order)
    steps = np.diff(seconds[order], prepend=-math.inf)[frames]
    placed.require(
        (steps > 0) & (seconds - seconds.min() < 1e9), "stamps must be seconds, and rise from frame to frame"
    )
    cameras = _cameras(folder / "cameras.csv") if (folder / "cameras.csv").exists() else {}
    flat = _chosen(folder / "boxes2d", detections, "--detections", needed=not detections_3d)
    solid = _chosen(folder / "boxes3d", detections_3d, "--detections-3d", needed=not flat)
    if not (flat or solid):
        raise InputError(f"{folder} has no detections to use, in boxes2d/NAME.csv or boxes3d/NAME.csv")
    labels, ignored, gyro = (folder / name for name in ("gt.csv", "ignore.csv", "gyro.csv"))
    return RobotScene(
        seconds[order] - seconds.min(),
        [*folder.glob("*.csv"), *folder.glob("boxes[23]d/*.csv"), *filter(None, [truth])],
        cameras,
        _poses(placed)[order],
        _gyro(gyro, count) if gyro.exists() else None,
        _views(flat, cameras, count) if flat else {},
        read_boxes_3d(solid, count) if solid else None,
        read_boxes_3d(truth or labels, count, "id") if truth or labels.exists() else None,
        _boxes(NamedColumns(ignored, ["frame", *_BOX_2D]), _BOX_2D, count) if ignored.exists() else None,
    )


def read_boxes_3d(path: Path, frames: int, *also: str) -> SceneBoxes:
    return _boxes(NamedColumns(path, ["frame", *_BOX_3D, *also], ["class", "score", "scored"]), _BOX_3D, frames)


def check_counts(path: Path, frames: Array) -> None:
    if len(frames) and (most := np.unique(frames, return_counts=True)[1].max()) > MAX_DETECTIONS:
        raise InputError(f"{path}: one frame has {most} boxes, over the limit of {MAX_DETECTIONS}")


def _chosen(folder: Path, name: str | None, flag: str, needed: bool) -> Path | None:
    names = detector_names(folder)
    if name == NONE or (name is None and (not names or (len(names) > 1 and not needed))):
        return None
    if name is None and len(names) > 1:
        raise InputError(f"{folder} has several files. Pass {flag} with one of: {', '.join([*names, NONE])}")
    for file in (folder / f"{name or names[0]}.csv", folder / (name or ""), Path(name or "")):
        if file.is_file():
            return file
    raise InputError(f"{folder} has no detections {name!r}. It has: {', '.join(names) or 'none'}")


def _poses(table: NamedColumns) -> Array:
    values = table.finite(*_PLACEMENT)
    table.require(np.abs(np.linalg.norm(values[:, 3:], axis=1) - 1) < 0.01, "qx, qy, qz, qw must be a unit quaternion")
    return np.array([as_matrix(from_values(row)) for row in values.tolist()]).reshape(-1, 4, 4)


def _cameras(path: Path) -> dict[str, Camera]:
    table = NamedColumns(path, ["name", "width", "height", "fx", "fy", "cx", "cy", *_PLACEMENT])
    summaries = np.array([bool(_SUMMARY.fullmatch(name)) for name in table.words("name")], bool)
    table.require(~summaries, "this looks like a spreadsheet's summary row. Remove it, or give the camera another name")
    sizes, cameras = zip(table.whole("width").tolist(), table.whole("height").tolist(), strict=True), {}
    rows = zip(table.words("name"), table.finite("fx", "fy", "cx", "cy"), sizes, _poses(table), strict=True)
    for name, (fx, fy, cx, cy), size, mount in rows:
        if name in cameras:
            raise InputError(f"{path} has two cameras called {name}")
        try:
            cameras[name] = Camera([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], size, mount=mount)
        except ValueError as error:
            raise InputError(f"{path}, camera {name}: {error}") from error
    return cameras


def _frames(table: NamedColumns, count: int) -> Array:
    frames = table.whole("frame")
    table.require((frames >= 0) & (frames < count), f"the frame must be one of the scene's, 0 to {count - 1}")
    return frames


def _gyro(path: Path, count: int) -> Array:
    table, rates = NamedColumns(path, ["frame", "wx", "wy", "wz"]), np.full((count, 3), np.nan)
    rates[_frames(table, count)] = table.finite("wx", "wy", "wz")
    return rates


def _views(path: Path, cameras: Mapping[str, Camera], count: int) -> dict[str, SceneBoxes]:
    if not cameras:
        raise InputError(f"{path} is in pixels, and needs the cameras in a cameras.csv")
    table = NamedColumns(
        path, ["frame", *_BOX_2D, *["camera"] * (len(cameras) > 1)], ["camera", "class", "score", "depth"]
    )
    boxes, names = _boxes(table, _BOX_2D, count), table.words("camera", next(iter(cameras)))
    table.require(
        np.isin(names, list(cameras)), f"the camera must be one of those in cameras.csv: {', '.join(cameras)}"
    )
    return {name: boxes.rows(names == name) for name in cameras}


def _boxes(table: NamedColumns, columns: tuple[str, ...], count: int) -> SceneBoxes:
    frames = _frames(table, count)
    check_counts(table.path, frames)
    scores = table.finite("scored" if "scored" in table else "score", default=1.0)[:, 0]
    depths = table.numbers("depth", default=math.nan)[:, 0]
    return SceneBoxes(frames, table.finite(*columns), scores, table.words("class"), table.whole("id", -1), depths)
