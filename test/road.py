"""Scenes with a plain right answer, drawn at random: a rate, a lens, a detector's jitter and a few passers-by."""

import functools
from collections import defaultdict

import numpy as np
import pytest

from noougat_ros import Tracker

SIZE = np.array([1600, 900])
DRAWS, WRONG_ALLOWED = 20, 1


def box(centre, shape):
    return np.r_[centre - np.divide(shape, 2), centre + np.divide(shape, 2)]


class Road:
    """`ids` and `existence` hold a value for each time that a named object was shown, which is 0 if it had no row."""

    def __init__(self, seed, weights):
        self.rng = rng = np.random.default_rng(seed)
        self.rate, self.jitter, self.focal = int(rng.choice([10, 20, 30, 50])), rng.uniform(0.3, 1.4), 1100
        self.tracker = Tracker(weights=weights, image_size=SIZE if seed % 2 else None)
        self.passers = [(rng.uniform(300, 1300), 60 + 70 * k, rng.uniform(-10, 10)) for k in range(rng.integers(3))]
        self.passers_score, self.unit = 0.94, lambda scores: scores
        self.ids, self.existence, self.frames_with_strays = defaultdict(list), defaultdict(list), 0

    def between(self, low, high):
        return self.rng.uniform(low, high)

    def times(self, seconds):
        return np.arange(round(seconds * self.rate) + 1) / self.rate

    def project(self, distance, side, width, height):
        """An upright object on the ground, seen from 1.4 m up."""
        metres = np.array([side - width / 2, 1.4 - height, side + width / 2, 1.4])
        return (np.tile(SIZE, 2) / 2 + self.focal * metres / distance).clip(0, np.tile(SIZE, 2))

    def show(self, time, *objects, stamp=None, clutter=None):
        """An object is a name and a box, then perhaps a score and a label. `clutter` is a range of scores."""
        objects = [(*one, *(0.9, "thing")[len(one) - 2 :]) for one in objects]
        for x, y, speed in self.passers:
            objects.append(("passer", box((x + speed * time, y), (20, 50)), self.passers_score, "thing"))
        if clutter and self.rng.random() < 0.3 * min(30 / self.rate, 1):
            place = box(self.rng.uniform(0.1, 0.9, 2) * SIZE, self.rng.uniform(30, 160, 2))
            objects.append(("clutter", place, self.between(*clutter), "thing"))
        names, boxes, scores, labels = zip(*objects, strict=True) if objects else [()] * 4
        boxes = np.reshape(boxes, (-1, 4)) + self.rng.normal(0, self.jitter, (len(names), 4))
        scores = self.unit(np.multiply(scores, self.rng.uniform(0.98, 1.02, len(names))))
        self.tracks = tracks = self.tracker.update(50 + (time if stamp is None else stamp), boxes, scores, labels)
        rows = {index: row for row, index in enumerate(tracks.detection_index)}
        for index, name in enumerate(names):
            self.ids[name].append(tracks.ids[rows[index]] if index in rows else 0)
            self.existence[name].append(tracks.existence[rows[index]] if index in rows else 0)
        self.row = rows.get(0)
        self.frames_with_strays += not self.ids_of(*self.ids.keys() - {"clutter"}).issuperset(tracks.ids)

    def ids_of(self, *names):
        return {number for name in names for number in self.ids[name]} - {0}

    def listed(self, name, after=0.5, existence=0.0):
        """Whether it has had one id, and a row in nearly every frame after the first moments."""
        start = round(after * self.rate)
        rows = (np.array(self.ids[name][start:]) > 0) & (np.array(self.existence[name][start:]) >= existence)
        return len(self.ids_of(name)) == 1 and rows.mean() >= 0.98

    def sure(self, name, after=0.5):
        return self.listed(name, after, 0.5)

    def ahead(self, seconds):
        """The first object's box and its stddev."""
        tracks = self.tracker.forecast(self.tracks.stamp + seconds)
        return tracks.boxes[self.row], tracks.stddev[self.row]


def mostly_right(scene):
    """A test that a scene, which returns whether the tracker got it right, comes out so in 95 % of its draws."""

    @pytest.mark.parametrize("weights", ["", "commercial"])
    def test(weights):
        wrong = [seed for seed in range(DRAWS) if not scene(Road(seed, weights))]
        assert len(wrong) <= WRONG_ALLOWED, f"wrong with seeds {wrong}"

    functools.update_wrapper(test, scene, updated=())
    del test.__wrapped__  # pytest would take the scene's argument for a fixture
    test.scene = scene
    return test
