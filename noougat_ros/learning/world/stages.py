"""Generated streets and squares, in metres: who is where, and how the robot moves among them."""

from typing import NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.world.classes import BUILT_IN

TICK = 0.05  # seconds
TICKS = 400
LANE = 3.4  # metres


class Stage(NamedTuple):
    """`poses` is (times, 4, 4), and `boxes` (times, objects, 7) in the world frame, with NaN where one is absent."""

    stamps: Array
    poses: Array
    classes: Array
    boxes: Array

    def every(self, stride: int) -> "Stage":
        return Stage(self.stamps[::stride], self.poses[::stride], self.classes, self.boxes[::stride])


def wander(rng: np.random.Generator, shape: tuple[int, ...], kept: float) -> Array:
    """Noise of unit variance, of which a share is `kept` from each step along the first axis to the next."""
    noise = rng.normal(size=shape)
    for step in range(1, len(noise)):
        noise[step] = kept * noise[step - 1] + np.sqrt(1 - kept**2) * noise[step]
    return noise


def _episodes(rng: np.random.Generator, values: Array, rate: float) -> Array:
    """Each column holds one of its `values` until a random time, `rate` times a second."""
    starts = np.where(rng.random(values.shape) < rate * TICK, np.arange(len(values))[:, None], 0)
    return np.take_along_axis(values, np.maximum.accumulate(starts), 0)


def _pursued(targets: Array, lag: Array | float, limit: Array | float, jerk_lag: float) -> Array:
    values, rate = targets.copy(), np.zeros(targets.shape[1])
    for tick in range(1, len(values)):
        rate += (np.clip((targets[tick] - values[tick - 1]) / lag, -limit, limit) - rate) * TICK / jerk_lag
        values[tick] = values[tick - 1] + rate * TICK
    return values


def _speeds(rng: np.random.Generator, count: int, usual: float) -> Array:
    wanted = usual * rng.uniform(0.6, 1.25, (TICKS, count)) * np.where(rng.random((TICKS, count)) < 0.2, -0.15, 1)
    limits = np.where(rng.random(count) < 0.12, rng.uniform(3, 7, count), rng.uniform(0.6, 2.2, count))
    speeds = _pursued(_episodes(rng, wanted, 0.1), 3 / limits, limits, 0.5).clip(0)
    return speeds * (1 + 0.015 * wander(rng, speeds.shape, 0.995))


def _walks(rng: np.random.Generator, starts: Array, headings: Array) -> Array:
    """(ticks, n, 3) x, y and yaw."""
    shape = TICKS, len(starts)
    wanted = rng.normal(1.3, 0.22, len(starts)) * np.where(rng.random(len(starts)) < 0.04, 2.2, 1)
    standing = _episodes(rng, rng.random(shape) < 0.2, 0.06)
    speeds = _pursued(wanted * ~standing, 0.5, 1.5, 0.15) * (1 + 0.09 * wander(rng, shape, 0.97))
    turns = np.cumsum(rng.normal(0, 0.9, shape) * (rng.random(shape) < rng.uniform(0.01, 0.1) * TICK), 0)
    return _driven(starts, speeds, headings + _pursued(turns, 0.7, 1.5, 0.2) + 0.08 * wander(rng, shape, 0.97))


def _driven(starts: Array, speeds: Array, yaws: Array) -> Array:
    way = np.cumsum(speeds[..., None] * np.stack([np.cos(yaws), np.sin(yaws)], -1), 0) * TICK
    return np.dstack([starts + way - way[TICKS // 2], yaws])


class _Road:
    def __init__(self, rng: np.random.Generator, speed: float) -> None:
        self._marks = np.arange(-1500.0, 1500.0)
        bends = np.repeat(rng.normal(0, 1.2 / speed**2, 100).clip(-0.04, 0.04) * (rng.random(100) < 0.3), 30)
        self._yaws = np.cumsum(np.convolve(bends, np.ones(9) / 9, "same"))
        self._line = np.cumsum(np.exp(1j * self._yaws))
        self._line -= self._line[1500]

    def at(self, along: Array, left: Array) -> Array:
        yaws = np.interp(along, self._marks, self._yaws)
        points = np.interp(along, self._marks, self._line) + 1j * left * np.exp(1j * yaws)
        return np.stack([points.real, points.imag, yaws], -1)

    def drive(self, rng: np.random.Generator, along: Array, lanes: Array) -> Array:
        changes = _episodes(rng, rng.choice([0.0, 0.0, 0.0, 1.0, -1.0], along.shape), 0.04)
        speeds = np.gradient(along, TICK, axis=0)
        left = _pursued(LANE * (lanes + changes - changes[0]), 1.5, 1.2, 0.5) + 0.12 * wander(rng, along.shape[1:], 0)
        drift = np.gradient(left, TICK, axis=0) * np.minimum(abs(speeds) / 6, 1)
        path = self.at(along, left[0] + np.cumsum(drift, 0) * TICK)
        backwards = speeds.mean(0) < 0
        path[..., 2] += np.pi * backwards + np.where(backwards, -1, 1) * np.arctan2(drift, abs(speeds) + 1e-3)
        return path


def furnish(rng: np.random.Generator, stamps: Array, robot: Array, paths: Array, classes: Array, hills: float) -> Stage:
    """Give paths of x, y and yaw their sizes, and lay them on a ground whose slopes are about `hills`."""
    waves = rng.normal(0, 0.025, (2, 4))
    phases, heights = rng.uniform(0, 7, 4), hills / np.hypot(*waves) / 1.5
    priors, stature = [BUILT_IN[name] for name in classes], {name: rng.normal(1, 0.04) for name in sorted(set(classes))}
    sizes = np.array(
        [
            np.multiply(one.size, np.exp(rng.normal(0, one.spread))) * stature[name]
            for one, name in zip(priors, classes, strict=True)
        ]
    )
    boxes = np.zeros((*paths.shape[:2], 7))
    boxes[..., :2], boxes[..., 3:6], boxes[..., 6] = paths[..., :2], sizes, paths[..., 2]
    boxes[..., 2] = (
        np.sin(paths[..., :2] @ waves + phases) @ heights + sizes[:, 2] / 2 + rng.normal(0, 3 * hills, len(sizes))
    )
    boxes[..., 2] += rng.uniform(0.5, 7, len(sizes)) * (rng.random(len(sizes)) < 0.03)  # on a bridge or a balcony

    angles, poses = robot[:, :2] @ waves + phases, np.tile(np.eye(4), (len(robot), 1, 1))
    moving = np.hypot(*np.gradient(robot[:, :2], stamps, axis=0).T).clip(0, 3)[:, None]
    slopes = (np.cos(angles) * heights) @ waves.T + 0.0015 * moving * wander(rng, (len(robot), 2), 0.9)
    up = np.c_[-slopes, np.ones(len(robot))]
    left = np.cross(up, np.c_[np.cos(robot[:, 2]), np.sin(robot[:, 2]), np.zeros(len(robot))])
    axes = np.stack([np.cross(left, up), left, up], -1)
    poses[:, :3, :3] = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    poses[:, :3, 3] = np.c_[robot[:, :2], np.sin(angles) @ heights]
    return Stage(stamps, poses, classes, boxes)


def _without_collisions(robot: Array, paths: Array, classes: Array) -> tuple[Array, Array]:
    places, radii = paths[::4, :, 0] + 1j * paths[::4, :, 1], np.where(classes == "pedestrian", 0.15, 1.2)
    kept = abs(places - (robot[::4, :1] + 1j * robot[::4, 1:2])).min(0) > radii + 1.6
    touching = abs(places[:, :, None] - places[:, None]).min(0) < radii[:, None] + radii
    for index in range(len(kept)):
        kept[index] &= not (touching[index, :index] & kept[:index]).any()
    return paths[:, kept], classes[kept]


def street(rng: np.random.Generator) -> Stage:
    usual = float(rng.choice([4.0, 7.0, 9.0, 12.0, 15.0, 24.0]))
    road, own = _Road(rng, usual), _speeds(rng, 1, usual) * (rng.random() > 0.12)
    mileage = np.cumsum(own, 0) * TICK
    robot = road.drive(rng, mileage, np.zeros(1))[:, 0]

    def somewhere(count: int) -> Array:
        return rng.uniform(-25, mileage[-1, 0] + 55, count)

    def traffic(speeds: Array, lanes: Array) -> Array:
        along = np.cumsum(speeds, 0) * TICK
        meeting, each = rng.integers(0, TICKS, len(lanes)), np.arange(len(lanes))
        return road.drive(
            rng, along - along[meeting, each] + mileage[meeting, 0] + rng.uniform(-5, 45, len(lanes)), lanes
        )

    beside, oncoming, turning, parked, cyclists, walkers = rng.integers(1, (8, 12, 7, 30 if usual < 20 else 3, 3, 30))
    convoy = np.roll(own, -20, 0) * rng.normal(1, 0.08, 3)
    convoy[-20:] = convoy[-21]
    bays = road.at(somewhere(parked), rng.choice([-1, 1.7], parked) * rng.uniform(3, 6, parked))
    bays[:, 2] += rng.normal(0, 0.04, parked) + rng.choice([0, np.pi, np.pi / 2, 1], parked, p=[0.5, 0.3, 0.15, 0.05])
    junctions, speeds = road.at(somewhere(turning), rng.normal(0, 6, turning)), _speeds(rng, turning, min(usual, 7))
    way = np.cumsum(speeds, 0) * TICK
    bend = ((way - way[TICKS // 2] + rng.normal(0, 10, turning)) / rng.uniform(12, 28, turning)).clip(0, 1)
    yaws = junctions[:, 2] + np.pi / 2 * (
        rng.integers(0, 4, turning) + rng.integers(-1, 2, turning) * bend**2 * (3 - 2 * bend)
    )
    kerbs = road.at(somewhere(walkers), rng.choice([-1, 1.5], walkers) * rng.uniform(2.5, 8, walkers))
    vehicles = [
        traffic(convoy, np.array([0, 1, -1])),
        traffic(_speeds(rng, beside, usual), rng.integers(-1, 2, beside)),
        traffic(-_speeds(rng, oncoming, usual), rng.integers(1, 4, oncoming)),
        _driven(junctions[:, :2], speeds, yaws),
        np.tile(bays, (TICKS, 1, 1)),
    ]
    others = [
        traffic(_speeds(rng, cyclists, 4.5), np.full(cyclists, -0.8)),
        _walks(rng, kerbs[:, :2], kerbs[:, 2] + np.pi * rng.choice([0, 1, 0.5, -0.5], walkers, p=[0.4, 0.4, 0.1, 0.1])),
    ]
    makes = rng.choice(["car", "van", "truck"], 3 + beside + oncoming + turning + parked, p=[0.86, 0.07, 0.07])
    classes = np.array([*makes, *["cyclist"] * cyclists, *["pedestrian"] * walkers])
    paths, classes = _without_collisions(robot, np.hstack(vehicles + others), classes)
    return furnish(rng, np.arange(TICKS) * TICK, robot, paths, classes, rng.uniform(0, 0.025))


def square(rng: np.random.Generator) -> Stage:
    """People around a robot that stands at the origin."""
    count, robot = rng.integers(5, 35), np.zeros((TICKS, 3))
    walks = _walks(rng, rng.uniform(-9, 9, (count, 2)), rng.uniform(0, 7, count))
    paths, classes = _without_collisions(robot + 99, walks, np.full(count, "pedestrian"))
    return furnish(rng, np.arange(TICKS) * TICK, robot, paths, classes, rng.uniform(0, 0.004))
