"""A generated road with its cars and people, in metres. `viewpoints` films it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.learning.noise import log_uniform, wander

LANE = 3.4
PERSON, CAR = range(2)


class Road:
    """A place on it is `along + 1j * across`, and a place on the ground is `east + 1j * north`."""

    def __init__(self, rng: Generator, bendiness: float) -> None:
        self.lanes = int(rng.integers(1, 4))  # each way
        self._marks = np.arange(-400.0, 700.0, 2.0)
        turning = wander(rng, self._marks, 25.0, ())
        self._headings = (bendiness * turning * np.abs(turning)).cumsum()
        self._line = 2 * np.exp(1j * self._headings).cumsum()

    def heading(self, along: Array) -> Array:
        return np.interp(along, self._marks, self._headings)

    def ground(self, places: Array) -> Array:
        return np.interp(places.real, self._marks, self._line) + 1j * places.imag * np.exp(
            1j * self.heading(places.real)
        )


class Bodies(NamedTuple):
    """`places` and `headings` are (frames, objects), on the ground. `sizes` adds length, width and height."""

    places: Array
    headings: Array
    sizes: Array
    classes: Array


def pace(rng: Generator, stamps: Array, count: int, stops: float) -> Array:
    """(frames, count) shares of a usual speed, which ease down to a halt now and then."""
    urge = wander(rng, stamps, 8.0, (count,)) + rng.normal(2.5 - 3 * stops, 0.5, count)
    reach = max(round(1.2 / stamps[1]), 1)
    totals = np.pad(urge.clip(0, 1) * (1 + 0.06 * urge), ((2 * reach, 0), (0, 0)), "edge").cumsum(0)
    return (totals[2 * reach :] - totals[: -2 * reach]) / (2 * reach)


def populate(rng: Generator, stamps: Array, road: Road, sights: Array, cars: int, people: int) -> Bodies:
    """Each object passes near one of `sights`, which are (frames, n) places on the road that the camera sees then."""
    parts = [make(rng, stamps, road, sights, count) for make, count in ((_cars, cars), (_people, people)) if count]
    places, headings, sizes, classes = zip(*parts, strict=True)
    return Bodies(np.hstack(places), np.hstack(headings), np.hstack(sizes), np.hstack(classes))


def _paths(stamps: Array, speeds: Array, headings: Array, met: Array, at: Array) -> Array:
    paths = (speeds * np.exp(1j * headings)).cumsum(0) * stamps[1]
    return paths + at - paths[met, np.arange(len(met))]


def _cars(rng: Generator, stamps: Array, road: Road, sights: Array, count: int) -> Bodies:
    """They keep to lanes and move off together, are parked at the kerb, or cross and turn."""
    role = rng.choice(3, count, p=rng.dirichlet([2, 1.2, 0.5]))
    parked, crossing = role == 1, role == 2
    lane = rng.integers(-road.lanes, road.lanes, count)
    met = rng.integers(len(stamps), size=count)
    at = sights[met, rng.integers(sights.shape[1], size=count)]
    across = np.where(parked, np.sign(lane + 0.5) * (road.lanes * LANE + 1.2), (lane + 0.5) * LANE)
    at = np.where(crossing, at, at.real + 1j * (across + rng.normal(0, 0.25, count)))

    flows = (
        pace(rng, stamps, 2 * road.lanes, rng.random())
        * log_uniform(rng, 4, 18)
        * rng.uniform(0.8, 1.2, 2 * road.lanes)
    )
    speeds = np.where(crossing, pace(rng, stamps, count, 0.5) * rng.uniform(3, 10, count), flows[:, lane]) * ~parked
    speeds *= 1 + 0.06 * wander(rng, stamps, 5.0, (count,))
    driven = speeds.cumsum(0) * stamps[1]
    since = driven - driven[met, np.arange(count)]
    turn = np.clip(since / rng.uniform(10, 25, count), 0, 1) * rng.choice([-1, 0, 1], count)
    swerve = 0.12 * np.exp(-((since / 15) ** 2)) * rng.choice([-1, 0, 0, 0, 0, 1], count)
    headings = np.pi * (lane >= 0) + np.where(crossing, np.pi / 2 * (1 + turn), swerve * ~parked)
    headings += parked * (rng.random() < 0.25) * np.pi / 2
    paths = _paths(stamps, speeds, headings, met, at)

    large = np.where(rng.random((count, 1)) < 0.1, rng.uniform(0.2, 1, (count, 1)) * [1.5, 0.4, 1.1], 0)
    sizes = np.array([4.1, 1.7, 1.5]) * rng.normal(1, 0.06, (count, 3)) * (1 + large)
    bodies = Bodies(
        road.ground(paths),
        headings + road.heading(paths.real),
        np.tile(sizes, (len(stamps), 1, 1)),
        np.full(count, CAR),
    )
    return _apart(bodies, 2.6)


def _people(rng: Generator, stamps: Array, road: Road, sights: Array, count: int) -> Bodies:
    """They walk along the road or across a square, or stand about, alone or side by side."""
    joins = np.r_[False, rng.random(count - 1) < rng.uniform(0.1, 0.5)]
    group = (~joins).cumsum() - 1
    rank, groups = np.arange(count) - np.flatnonzero(~joins)[group], group[-1] + 1
    met = rng.integers(len(stamps), size=groups)
    headings = np.where(
        rng.random(groups) < rng.random() ** 2, rng.uniform(0, 7, groups), rng.choice([0, np.pi], groups)
    )
    swings = wander(rng, stamps, 1.5, (groups,)).cumsum(0) * stamps[1]
    headings = (headings + swings * log_uniform(rng, 0.03, 0.3))[:, group] + 0.06 * wander(rng, stamps, 1.0, (count,))
    usual = rng.normal(1.25, 0.2, groups) * rng.choice([0, 1, 3.0], groups, p=[0.17, 0.8, 0.03])
    speeds = (pace(rng, stamps, groups, 0.3) * usual)[:, group] * (1 + 0.07 * wander(rng, stamps, 1.5, (count,)))
    beside = (0.7j * rank + rng.normal(0, 0.2, count)) * np.exp(1j * headings[0])
    at = sights[met, rng.integers(sights.shape[1], size=groups)][group] + beside
    paths = _paths(stamps, speeds, headings, met[group], at)

    phase = stamps[:, None] * rng.normal(11.5, 1, count) + rng.uniform(0, 7, count)
    stride, build = speeds.clip(0, 1.5) * (1 + np.sin(phase)) / 2, rng.normal(1, 0.06, count)
    fidget = 1 + 0.05 * wander(rng, stamps, 1.0, (count,))
    length = (0.5 + rng.uniform(0.1, 0.4) * stride) * fidget
    sizes = np.stack([length, rng.normal(0.62, 0.06, count) * fidget, 1.74 - 0.03 * stride], -1) * build[:, None]
    return _apart(Bodies(road.ground(paths), headings + road.heading(paths.real), sizes, np.full(count, PERSON)), 0.3)


def _apart(bodies: Bodies, least: float) -> Bodies:
    """Without those that would pass through an earlier one."""
    places = bodies.places[::5]
    kept = ~np.tril((np.abs(places[:, None] - places[..., None]) < least).any(0), -1).any(1)
    return Bodies(bodies.places[:, kept], bodies.headings[:, kept], bodies.sizes[:, kept], bodies.classes[kept])
