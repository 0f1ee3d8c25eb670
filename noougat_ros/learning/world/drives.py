"""Stages with sensors on them, of every kind that the tracker takes."""

import numpy as np

from noougat_ros.core.camera import Camera

from .detectors import aimed_camera, film, scan
from .samples import Drive
from .stages import Stage, square, street, wander


def _front_camera(rng: np.random.Generator) -> Camera:
    width, height = ((1242, 375), (1280, 720), (1920, 1080))[rng.integers(3)]
    return aimed_camera(
        (0, 0, rng.uniform(1.2, 2.0)), 0, rng.normal(0, 0.02), width * rng.uniform(0.5, 0.9), (width, height)
    )


def _cameras(rng: np.random.Generator, rig: str) -> list[Camera]:
    if rig == "surround":
        return [aimed_camera((1, 0, 1.7), yaw, 0, 1450, (1920, 1280)) for yaw in np.arange(6) * np.pi / 3]
    if rig == "overlap":
        bearings = rng.uniform(0, 7, rng.integers(2, 9))
        places = rng.uniform(11, 20, len(bearings)) * np.exp(1j * bearings)
        return [
            aimed_camera((place.real, place.imag, rng.uniform(1.7, 5)), bearing + np.pi, 0.2, 1600, (1920, 1080))
            for place, bearing in zip(places, bearings, strict=True)
        ]
    if rig == "above":
        return [aimed_camera((0, 0, rng.uniform(15, 80)), 0, rng.uniform(0.6, 1.57), 1400, (1920, 1080))]
    return [] if rig == "lidar" else [_front_camera(rng)]


def sensed(rng: np.random.Generator, stage: Stage, rig: str) -> Drive:
    cameras = {str(number): camera for number, camera in enumerate(_cameras(rng, rig))}
    depth = rig == "stereo" or (rig == "fused" and rng.random() < 0.2)
    streams = [film(rng, stage, name, camera, depth) for name, camera in cameras.items()]
    if rig in ("lidar", "fused"):
        streams.insert(rng.integers(len(streams) + 1), scan(rng, stage, "lidar"))
    poses, boxes = stage.poses.copy(), stage.boxes.copy()
    if np.ptp(poses[:, 0, 3]):  # the robot's own place drifts, and takes the world with it
        drift = rng.uniform(0, 0.3) * wander(rng, (len(poses), 2), 0.9) * np.diff(stage.stamps).mean()
        poses[:, :2, 3] += drift.cumsum(0)
        boxes[..., :2] += drift.cumsum(0)[:, None]
    return Drive(stage._replace(poses=poses, boxes=boxes), cameras, [list(one) for one in zip(*streams, strict=True)])


def generated_drive(rng: np.random.Generator) -> Drive:
    rig = rng.choice(
        ["mono", "stereo", "lidar", "fused", "surround", "overlap", "above"],
        p=[0.22, 0.15, 0.25, 0.12, 0.12, 0.1, 0.04],
    )
    stage = square(rng) if rig == "overlap" else street(rng)
    stride = rng.choice([2, 4, 10] if rig == "overlap" else [1, 2, 2, 2, 2, 2, 4, 10])
    return sensed(rng, stage.every(int(stride)), str(rig))
