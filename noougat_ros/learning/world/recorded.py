"""Drives from recorded data: scenes with their detections, and paths on the ground that get simulated sensors."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.named_columns import NamedColumns
from noougat_ros.formats.scene import NONE, RobotScene, SceneBoxes, detector_names, is_scene, read_scene
from noougat_ros.world.classes import BUILT_IN

from .detectors import SensorMessage
from .drives import sensed
from .samples import Drive
from .stages import Stage, furnish

LABELLED_RANGE = 50.0  # metres, beyond which an object may well have no label
SPAN, PERIOD = 20.0, 0.1  # seconds: of a stretch of paths, and between its frames
ROWS_A_STRETCH = 3000


def _stage(scene: RobotScene, folder: Path) -> Stage:
    if scene.truth is None or scene.poses is None or not len(scene.truth.ids):
        raise InputError(f"{folder} has no labels in gt.csv to train on")
    _, first, columns = np.unique(scene.truth.ids, return_index=True, return_inverse=True)
    boxes = np.full((len(scene.seconds), len(first), 7), np.nan)
    boxes[scene.truth.frames, columns] = scene.truth.boxes
    return Stage(scene.seconds, scene.poses, scene.truth.classes[first], boxes)


def _labelled(scene: RobotScene, stride: int, time: int, places: Array) -> Array:
    """A scene with regions that are not scored was labelled in its first camera's view alone."""
    assert scene.poses is not None
    pose = scene.poses[time * stride]
    near = np.hypot(*(places - pose[:3, 3])[:, :2].T) < LABELLED_RANGE
    if scene.ignored is None or not scene.cameras:
        return near
    camera, regions = next(iter(scene.cameras.values())), scene.ignored.boxes[scene.ignored.frames == time * stride]
    placed = pose @ camera.mount
    pixels = camera.project((places - placed[:3, 3]) @ placed[:3, :3])[:, None]
    ignored = ((pixels > regions[:, :2]) & (pixels < regions[:, 2:])).all(2).any(1)
    return near & (pixels[:, 0, 0] > 0) & (pixels[:, 0, 0] < camera.size[0]) & ~ignored


def _messages(rng: np.random.Generator, name: str, found: SceneBoxes, length: int, depth: bool) -> list[SensorMessage]:
    """Some users' detectors have a higher threshold, or another scale of scores."""
    if len(found.scores) and rng.random() < 0.3:
        found = found.rows(found.scores >= np.quantile(found.scores, rng.uniform(0, 0.35)))
    if found.scores.min(initial=0) < 0 and rng.random() < 0.5:
        logits = (found.scores - rng.uniform(0, 1.5)) * rng.uniform(0.5, 1.2)
        found = found._replace(scores=logits if rng.random() < 0.6 else 1 / (1 + np.exp(-logits)))
    return [
        SensorMessage(name, one.boxes, one.scores, one.classes, one.depths if depth else None)
        for one in found.by_frame(length)
    ]


def _scene_drives(rng: np.random.Generator, folder: Path) -> Iterator[Drive]:
    """Each detector alone, twice, a camera's once with its depths; and each camera's beside each 3D detector."""
    flat, solid = detector_names(folder / "boxes2d"), detector_names(folder / "boxes3d")
    for in_image in [*flat, NONE]:
        for in_3d in solid if in_image == NONE else [NONE, *solid]:
            scene = read_scene(folder, detections=in_image, detections_3d=in_3d)
            stage, count = _stage(scene, folder), len(scene.seconds)
            found = {**({"3D detector": scene.lidar} if scene.lidar else {}), **scene.detections}
            for depth in (False,) if scene.lidar and scene.detections else (False, True):
                streams = [_messages(rng, name, boxes, count, depth) for name, boxes in found.items()]
                stride = 2 if rng.random() < 0.1 else 1
                messages = [list(moment) for moment in zip(*streams, strict=True)][::stride]
                yield Drive(stage.every(stride), dict(scene.cameras), messages, partial(_labelled, scene, stride))


def _path_drives(rng: np.random.Generator, path: Path) -> Iterator[Drive]:
    """Stretches of a `stamp,id,class,x,y` file, each seen from a fixed place among its paths."""
    from scipy.interpolate import CubicSpline

    table = NamedColumns(path, ["stamp", "id", "class", "x", "y"])
    rows, ids, classes = table.finite("stamp", "x", "y"), table.whole("id"), table.words("class")
    for stamp, *middle in rng.permutation(rows)[::ROWS_A_STRETCH]:
        stamps, paths, names = stamp + np.arange(-SPAN / 2, SPAN / 2, PERIOD), [], []
        near = (abs(rows[:, 0] - stamp) < SPAN / 2) & np.isin(classes, list(BUILT_IN))
        for identity in np.unique(ids[near]):
            own = rows[near & (ids == identity)]
            if len(own := own[np.unique(own[:, 0], return_index=True)[1]]) > 3:
                curve = CubicSpline(own[:, 0], own[:, 1:] - middle, extrapolate=False)
                way = np.nan_to_num(curve(stamps, 1)) + 0.02 * (own[-1, 1:] - own[0, 1:])
                paths.append(np.c_[curve(stamps), np.arctan2(way[:, 1], way[:, 0])])
                names.append(classes[ids == identity][0])
        if names:
            stage = furnish(rng, stamps - stamps[0], np.zeros((len(stamps), 3)), np.stack(paths, 1), np.array(names), 0)
            rig = str(rng.choice(["lidar", "overlap"])) if set(names) == {"pedestrian"} else "lidar"
            yield sensed(rng, stage.every(int(rng.choice([2, 5])) if rig == "overlap" else 1), rig)


def recorded_drives(rng: np.random.Generator, data: Path) -> Iterator[Drive]:
    """Of a scene, a folder of scenes, or a folder of paths."""
    scenes = [data] if is_scene(data) else sorted(filter(is_scene, data.glob("*")))
    paths = [] if scenes else sorted(data.glob("*.csv"))
    if not (scenes or paths):
        raise InputError(f"{data} holds no scene (a folder with poses.csv and gt.csv) and no CSV file of paths")
    for folder in scenes:
        yield from _scene_drives(rng, folder)
    for path in paths:
        yield from _path_drives(rng, path)
