"""KITTI's tracking files in metres: calibration, GPS and IMU readings, and the 3D boxes in its labels and results.

The base frame lies on the road under the rectified reference camera, and looks along that camera's axis.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array, Warn
from noougat_ros.core.camera import Camera
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.scene import RobotScene, SceneBoxes, check_counts, read_boxes_3d
from noougat_ros.formats.sequence import Sequence
from noougat_ros.formats.table import TextTable, is_number, read_text

CAMERA_HEIGHT = 1.65
"""Metres above the road, as KITTI's sensor set-up gives it."""

_REFERENCE = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, CAMERA_HEIGHT], [0, 0, 0, 1]])  # its frame to the base
_EARTH_RADIUS = 6_378_137.0
_OXTS_COLUMNS, _RATES = 30, slice(17, 20)
_KEYS = {"P2": 12, "R_rect": 9, "Tr_velo_cam": 12, "Tr_imu_velo": 12}
_OTHER_SPELLINGS = {"R0_rect": "R_rect", "Tr_velo_to_cam": "Tr_velo_cam", "Tr_imu_to_velo": "Tr_imu_velo"}
_SIZES = {721.5377: (1242, 375), 707.0493: (1224, 370), 718.3351: (1238, 374)}  # by a recording day's focal length
_NUMBERED_TYPES = {1: "Pedestrian", 2: "Car", 3: "Cyclist"}  # in AB3DMOT's files of detections


class KittiFiles(NamedTuple):
    """Those that are None are looked for: in a sequence folder, or in KITTI's calib/ and oxts/ folders."""

    calib: Path | None = None
    oxts: Path | None = None
    detections_3d: Path | None = None


def read_kitti_scene(sequence: Sequence, given: KittiFiles, warn: Warn) -> RobotScene | None:
    """What a sequence has in metres. It is None without KITTI's calibration."""
    calib, oxts = (getattr(given, kind) or _beside(sequence, kind) for kind in ("calib", "oxts"))
    if not calib or not (given.calib or re.search(r"(?m)^\W*P2\b", read_text(calib))):
        if given.oxts or given.detections_3d:
            raise InputError(f"{sequence.path} has no KITTI calibration, which poses and 3D boxes need. Pass --calib")
        return None
    matrices, count = _calibration(calib, ["P2", *(_KEYS if oxts else ())]), sequence.length
    projection = matrices["P2"].reshape(3, 4)
    size = sequence.image_size if all(sequence.image_size) else _SIZES.get(projection[0, 0])
    if not size:
        warn(f"Nothing gives the image's size, so {calib} is left out. Pass --image-size")
    poses, gyro = _motion(oxts, matrices, count) if oxts else (None, None)
    if not oxts:
        warn(f"{sequence.path} has no oxts file, so the bag has no poses. Pass --oxts for them")
    files = [sequence.truth_file and sequence.truth_file.with_name("label_02.txt"), sequence.truth_file]
    labels = next(filter(None, (_labels(file, count) for file in files if file and file.is_file())), None)
    if labels and poses is not None:
        labels = labels._replace(boxes=moved_boxes(labels.boxes, poses[labels.frames]))
    return RobotScene(
        np.arange(count) / sequence.rate,
        [path for path in (calib, oxts, given.detections_3d) if path],
        {"camera": _camera(calib, projection, size)} if size else {},
        poses,
        gyro,
        lidar=_detections(given.detections_3d, count) if given.detections_3d else None,
        truth=labels,
    )


def moved_boxes(boxes: Array, poses: Array) -> Array:
    """(n, 7) boxes, each through its own (4, 4) pose."""
    turns, yaws = poses[:, :3, :3], boxes[:, 6]
    centres = np.einsum("nij,nj->ni", turns, boxes[:, :3]) + poses[:, :3, 3]
    ahead = np.einsum("nij,jn->in", turns[:, :, :2], [np.cos(yaws), np.sin(yaws)])
    return np.column_stack([centres, boxes[:, 3:6], np.arctan2(ahead[1], ahead[0])])


def _beside(sequence: Sequence, kind: str) -> Path | None:
    if sequence.folder:
        places = [sequence.folder / f"{kind}.txt"]
    else:
        texts = filter(None, (sequence.detections_file, sequence.truth_file))
        places = [file.absolute().parent.parent / kind / f"{file.stem}.txt" for file in texts]
    return next(filter(Path.is_file, places), None)


def _calibration(path: Path, needed: list[str]) -> dict[str, Array]:
    lines = (re.findall(r"[^\s:]+", line) for line in read_text(path).splitlines())
    found = {_OTHER_SPELLINGS.get(words[0], words[0]): words[1:] for words in lines if words}
    matrices = {}
    for key in needed:
        try:
            matrices[key] = np.array(found[key], float).reshape(_KEYS[key])
        except (KeyError, ValueError):
            raise InputError(f"{path} needs a line with {key} and its {_KEYS[key]} numbers, as KITTI has it") from None
    return matrices


def _camera(path: Path, projection: Array, size: tuple[int, int]) -> Camera:
    """The left colour camera, whose projection holds its offset from the reference camera."""
    try:
        mount = _REFERENCE.copy()
        mount[:3, 3] -= _REFERENCE[:3, :3] @ np.linalg.solve(projection[:, :3], projection[:, 3])
        return Camera(projection[:, :3], size, mount=mount)
    except ValueError as error:
        raise InputError(f"{path}, P2: {error}") from error


def _motion(path: Path, matrices: dict[str, Array], count: int) -> tuple[Array, Array]:
    """Poses and angular rates of the base frame. The world has x east, y north and its origin at the first reading."""
    table = TextTable.read(path)
    values = table.numbers() if table.rows else np.zeros((0, _OXTS_COLUMNS))
    if values.shape[1] != _OXTS_COLUMNS or len(values) < count:
        raise InputError(
            f"{path} has {len(values)} rows of {values.shape[1]} numbers. "
            f"An oxts file has {_OXTS_COLUMNS} for each of the sequence's {count} frames"
        )
    usable = np.isfinite(values[:, : _RATES.stop]).all(axis=1) & (np.abs(values[:, 0]) < 90)
    table.require(usable, "the reading at latitude {} is not usable", values[:, 0])
    latitudes, longitudes = np.radians(values[:count, :2].T)
    scale = _EARTH_RADIUS * np.cos(latitudes[0])  # Mercator's projection, true to scale at the start
    places = np.column_stack([scale * np.unwrap(longitudes), scale * np.arcsinh(np.tan(latitudes)), values[:count, 2]])
    roll, pitch, yaw = (_turns(values[:count, 3 + axis], axis) for axis in range(3))
    poses = yaw @ pitch @ roll
    poses[:, :3, 3] = places - places[0]
    imu = _REFERENCE
    for key in ("R_rect", "Tr_velo_cam", "Tr_imu_velo"):
        step, rows = np.eye(4), matrices[key].reshape(3, -1)
        step[:3, : rows.shape[1]] = rows
        imu = imu @ step
    if not np.allclose(imu[:3, :3] @ imu[:3, :3].T, np.eye(3), atol=1e-3):
        raise InputError(f"The calibration for {path} has an R_rect, Tr_velo_cam or Tr_imu_velo that is not rigid")
    return poses @ np.linalg.inv(imu), values[:count, _RATES] @ imu[:3, :3].T


def _turns(angles: Array, axis: int) -> Array:
    """(n, 4, 4) rotations about one axis."""
    turns, first, second = np.tile(np.eye(4), (len(angles), 1, 1)), (axis + 1) % 3, (axis + 2) % 3
    turns[:, first, first] = turns[:, second, second] = np.cos(angles)
    turns[:, second, first], turns[:, first, second] = np.sin(angles), -np.sin(angles)
    return turns


def _labels(path: Path, count: int) -> SceneBoxes | None:
    """None unless the file has 3D boxes. KITTI scores no object that is truncated, or whose occlusion is unknown."""
    if not (found := _label_rows(TextTable.read(path), count)):
        return None
    boxes, values = found
    return boxes._replace(scores=((values[:, 3] <= 0) & (values[:, 4] <= 2)).astype(float))


def _detections(path: Path, count: int) -> SceneBoxes:
    """In KITTI's result format, in AB3DMOT's, or as in a scene folder."""
    table = TextTable.read(path)
    if "yaw" in table.header or not table.rows:
        return read_boxes_3d(path, count)
    if len(table.cells(0)) == 15:  # frame, type, 2D box, score, then as KITTI
        values = table.numbers()
        classes = np.array([_NUMBERED_TYPES.get(number, f"{number:g}") for number in values[:, 1].tolist()], object)
        return _solids(table, values[:, 0], values[:, 7:14], count)._replace(scores=values[:, 6], classes=classes)
    if not (found := _label_rows(table, count)):
        raise InputError(f"{path} has no 3D boxes: it needs KITTI's 17 or 18 columns, or AB3DMOT's 15")
    return found[0]._replace(ids=np.full(len(found[1]), -1))


def _label_rows(table: TextTable, count: int) -> tuple[SceneBoxes, Array] | None:
    """The rows that have a 3D box, and their numbers."""
    if not table.rows or len(table.cells(0)) not in (17, 18) or is_number(table.cells(0)[2]):
        return None
    words: dict[str, int] = {}
    values = table.numbers({2: lambda cell: words.setdefault(cell.strip(), len(words))})
    classes = np.array(list(words), object)[values[:, 2].astype(int)]
    scores = values[:, 17] if values.shape[1] == 18 else np.ones(len(values))
    boxes = _solids(table, values[:, 0], values[:, 10:17], count)
    boxes = boxes._replace(scores=scores, classes=classes, ids=values[:, 1].astype(np.int64))
    kept = (values[:, 10:13] > 0).all(axis=1) & (classes != "DontCare")
    return (boxes.rows(kept), values[kept]) if kept.any() else None


def _solids(table: TextTable, frames: Array, solids: Array, count: int) -> SceneBoxes:
    """From height, width, length, the middle of the underside in the reference camera's frame, and rotation_y."""
    inside = (frames >= 0) & (frames < count) & (frames == np.floor(frames))
    table.require(inside, f"frame {{}} is not one of the sequence's, 0 to {count - 1}", frames)
    table.require(np.isfinite(solids).all(axis=1), "a 3D box of frame {} is not finite", frames)
    check_counts(table.path, frames)
    centres = solids[:, 3:6] @ _REFERENCE[:3, :3].T + _REFERENCE[:3, 3]
    centres[:, 2] += solids[:, 0] / 2
    yaws = (np.pi / 2 - solids[:, 6]) % (2 * np.pi) - np.pi
    boxes, ones = np.column_stack([centres, solids[:, 2::-1], yaws]), np.ones(len(frames))
    return SceneBoxes(
        frames.astype(np.int64), boxes, ones, np.full(len(ones), ""), -ones.astype(np.int64), ones * np.nan
    )
