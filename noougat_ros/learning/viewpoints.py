"""Generated traffic through a pinhole camera that stands, walks, drives or flies."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.noise import log_uniform, wander
from noougat_ros.learning.scenes import Scene
from noougat_ros.learning.traffic import CAR, LANE, Bodies, Road, pace, populate

NEAREST = 1.0  # metres
LANDMARKS = 24  # points of the background, from which the camera's motion is estimated


class VirtualCamera(NamedTuple):
    """Its pose has a row for each frame, and `pitch` is downwards. A pixel is `x + 1j * y`."""

    place: Array
    height: Array
    yaw: Array
    pitch: Array
    focal: float
    size: tuple[int, int]

    def pixels(self, places: Array, heights: Array) -> Array:
        """Of (frames, n) points; NaN for one that is too near, or behind."""
        level = (places - self.place) * np.exp(-1j * self.yaw)
        seen = (level.real + 1j * (self.height - heights)) * np.exp(-1j * self.pitch)
        scale = self.focal / np.where(seen.real > NEAREST, seen.real, np.nan)
        return complex(*self.size) / 2 + (1j * seen.imag - level.imag) * scale


def drive(rng: Generator) -> Scene:
    rate = float(rng.choice([10, 10, 10, 15, 30]))
    stamps, road = np.arange(0, 18, 1 / rate), Road(rng, log_uniform(rng, 0.003, 0.04))
    speed = pace(rng, stamps, 1, rng.random()) * log_uniform(rng, 3, 15)
    route = speed.cumsum(0) / rate - 0.5j * LANE
    pitch = 0.0006 * speed.clip(0, 6) * wander(rng, stamps, 0.4, (1,))
    size = (1240, 376) if rng.random() < 0.5 else (1280, 720)
    camera = VirtualCamera(
        road.ground(route), 0 * speed + 1.65, road.heading(route.real), pitch, rng.uniform(650, 1100), size
    )
    sights = route + rng.uniform(6, 40, 64) + 1j * rng.normal(0, 5, 64)
    cars, people = int(log_uniform(rng, 4, 45)), int(log_uniform(rng, 0.5, 30))
    return _film(rng, rate, camera, populate(rng, stamps, road, sights, cars, people), smallest=rng.uniform(12, 25))


def stroll(rng: Generator) -> Scene:
    """From a walker's hand, a tripod or a pole."""
    rate = float(rng.choice([15, 25, 30, 30]))
    stamps, road, walking = np.arange(0, 14, 1 / rate), Road(rng, 0.002), rng.random() < 0.45
    height = rng.uniform(1.0, 1.8) if walking or rng.random() < 0.5 else rng.uniform(3, 12)
    ahead, speed = log_uniform(rng, 6, 14) + 1.5 * height, pace(rng, stamps, 1, 0.1) * 1.3 * walking
    panning = wander(rng, stamps, 1.0, (1,)).cumsum(0) / rate * log_uniform(rng, 0.01, 0.12) * walking
    bearing = panning + (0 if walking else rng.choice([0, rng.uniform(0, 7)]))
    route = (speed * np.exp(1j * bearing)).cumsum(0) / rate
    step = stamps[:, None] * rng.normal(11, 1)
    sway, bob = log_uniform(rng, 0.0005, 0.008) * speed * np.stack([np.sin(step / 2), np.sin(step)])
    yaw, pitch = road.heading(route.real) + bearing + sway, np.arctan2(height - 1.2, ahead) + bob
    camera = VirtualCamera(road.ground(route), height + 3 * bob, yaw, pitch, rng.uniform(1100, 2200), (1920, 1080))
    sights = route + ahead * np.exp(rng.normal(0, 0.55, 64) + 1j * (bearing + rng.uniform(-0.45, 0.45, 64)))
    bodies = populate(rng, stamps, road, sights, 0, int(log_uniform(rng, 8, 70)))
    return _film(rng, rate, camera, bodies, smallest=20)


def flight(rng: Generator) -> Scene:
    """A drone looks down on a road, while it hovers, drifts, climbs and turns."""
    rate = 30.0
    stamps, road = np.arange(0, 12, 1 / rate), Road(rng, 0.004)
    effort = np.array([pace(rng, stamps, 1, rng.uniform(0.2, 1.2)) * rng.normal() for _ in range(3)]).cumsum(1) / rate
    height, pitch = log_uniform(rng, 15, 90) * np.exp(0.03 * effort[0]), rng.uniform(0.4, 1.57) + 0 * effort[0]
    yaw, aim = rng.uniform(0, 7) + 0.08 * effort[1], 6 * effort[2] * np.exp(0.2j * rng.normal())
    place = road.ground(aim) - height[0] / np.tan(pitch) * np.exp(1j * yaw[0])
    tremor = log_uniform(rng, 1e-4, 2e-3) * wander(rng, stamps, 0.5, (2, 1))
    camera = VirtualCamera(place, height, yaw + tremor[:, 0], pitch + tremor[:, 1], rng.uniform(700, 1200), (1024, 540))
    sights = aim + 0.4 * height / np.sin(pitch) * (rng.normal(0, 1, 64) + 1j * rng.normal(0, 0.5, 64))
    cars, people = int(log_uniform(rng, 6, 60)), int(log_uniform(rng, 3, 30)) * (height[0, 0] < 30)
    return _film(rng, rate, camera, populate(rng, stamps, road, sights, cars, people), smallest=6)


def _film(rng: Generator, rate: float, camera: VirtualCamera, bodies: Bodies, smallest: float) -> Scene:
    """Some data sets cut a box off at the image's edge, and others let it reach beyond."""
    whole = _boxes(camera, bodies)
    cut = whole.clip(0, np.tile(camera.size, 2))
    inside = (cut[..., 2:] - cut[..., :2]).prod(-1) / (whole[..., 2:] - whole[..., :2]).prod(-1)
    frames, ids = np.nonzero((inside > rng.uniform(0.15, 0.4)) & (whole[..., 3] - whole[..., 1] > smallest))
    boxes = (cut if rng.random() < (0.9 if CAR in bodies.classes else 0.4) else whole)[frames, ids]
    truth = Boxes.of(boxes, frames=frames, ids=ids, classes=bodies.classes[ids])
    return Scene(rate, len(whole), camera.size, truth, camera_motion=_background_motion(rng, camera))


def _boxes(camera: VirtualCamera, bodies: Bodies) -> Array:
    """(frames, objects, 4) around a footprint and a roof: a car's corners, or a person's front, back and sides."""
    turned, car = np.exp(1j * bodies.headings), bodies.classes == CAR
    forward, sideways = turned * bodies.sizes[..., 0] / 2, 1j * turned * bodies.sizes[..., 1] / 2
    spokes = forward + car * sideways, sideways - car * forward
    points = np.stack(
        [
            camera.pixels(bodies.places + sign * spoke * girth, bodies.sizes[..., 2] * level)
            for spoke in spokes
            for sign in (1, -1)
            for level, girth in ((0, 1.0), (1, 0.75))
        ]
    )
    return np.stack([points.real.min(0), points.imag.min(0), points.real.max(0), points.imag.max(0)], -1)


def _background_motion(rng: Generator, camera: VirtualCamera) -> Array:
    """The similarity that best maps each frame's background onto the next. Parallax makes it wrong for most objects."""
    across, down = rng.uniform(-0.5, 0.5, (2, LANDMARKS)) * np.array(camera.size)[:, None] / camera.focal
    rays = (1 + 1j * down) * np.exp(1j * camera.pitch)
    walls = log_uniform(rng, 20, 100) * rng.uniform(0.5, 2, LANDMARKS) + 2 * camera.height
    depths = np.minimum(camera.height / rays.imag.clip(1e-6), walls).clip(8)
    places = camera.place + depths * (rays.real - 1j * across) * np.exp(1j * camera.yaw)
    heights, earlier = camera.height - depths * rays.imag, np.r_[0, : len(places) - 1]
    before, after = camera.pixels(places, heights)[earlier], camera.pixels(places[earlier], heights[earlier])
    centred = before - before.mean(1, keepdims=True)
    gain = (centred.conj() * after).sum(1) / (np.abs(centred) ** 2).sum(1)
    shift = after.mean(1) - gain * before.mean(1)
    return np.stack([gain.real, -gain.imag, shift.real, gain.imag, gain.real, shift.imag], -1).reshape(-1, 2, 3)
