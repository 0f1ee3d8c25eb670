"""Small scenes for the tracker's tests. Boxes are (centre x, centre y, width, height)."""

import numpy as np

from noougat_ros import Frame

RATE = 30


def corners(centred):
    centred = np.asarray(centred, float).reshape(-1, 4)
    return np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2])


def centres(boxes):
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def frame(stamp, centred, score=0.9, classes=None):
    boxes = corners(centred)
    return Frame(stamp, boxes, np.full(len(boxes), score), classes)


def play(tracker, frames):
    return [tracker.update(*one[:4], embeddings=one.embeddings, camera_motion=one.camera_motion) for one in frames]


def seen_ids(results):
    """Each frame's ids, in the order of its detections."""
    return [one.ids[np.argsort(one.detection_index)][np.sort(one.detection_index) >= 0].tolist() for one in results]


def distinct_ids(results):
    return {number for ids in seen_ids(results) for number in ids}


def walkers(seed=0, count=8, frames=90, rate=RATE, jitter=1.0):
    """People in lanes of their own, at 1.4 m/s or less if 100 px is 1.7 m."""
    rng = np.random.default_rng(seed)
    starts = np.c_[rng.uniform(500, 1400, count), 80 + 125 * np.arange(count), np.full((count, 2), (40, 100))]
    speeds = np.c_[rng.uniform(-82, 82, count), np.zeros((count, 3))]
    return [frame(i / rate, starts + speeds * i / rate + rng.normal(0, jitter, starts.shape)) for i in range(frames)]


def chaos(seed, frames=70):
    """Objects that cross, come, go, flicker and change class, among false boxes, at an unsteady rate."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 25)
    boxes, speeds = rng.uniform([0, 0, 10, 10], [640, 480, 90, 150], (count, 4)), rng.normal(0, 60, (count, 2))
    classes, stamp = rng.integers(3, size=count), 0.0
    for _ in range(frames):
        step = rng.choice([0.033, 0.033, 0.033, 0.1, 0.5])
        stamp += step
        boxes[:, :2] += speeds * step
        shown = rng.permutation(np.flatnonzero(rng.random(count) < rng.choice([0.0, 0.9, 0.9, 0.9, 1.0])))
        false = rng.uniform([0, 0, 1, 1], [640, 480, 300, 300], (rng.integers(3), 4))
        found = corners(np.vstack([boxes[shown] + rng.normal(0, 1, (len(shown), 4)), false]))
        labels = np.r_[classes[shown] + (rng.random(len(shown)) < 0.05), np.zeros(len(false), int)]
        warp = np.eye(2, 3) + rng.normal(0, [0.002, 0.002, 2], (2, 3)) if seed % 2 else None
        embeddings = rng.normal(size=(len(found), 5)) if seed % 3 == 0 else None
        yield Frame(stamp, found, rng.uniform(0.3, 1, len(found)), labels, warp, embeddings)


def same(a, b, tolerance=0.0):
    for one, other in zip(a, b, strict=True):
        for name in ("ids", "classes", "detection_index", "coasting", "scores"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
        for name in ("boxes", "velocities", "stddev", "existence"):
            np.testing.assert_allclose(getattr(one, name), getattr(other, name), rtol=0, atol=tolerance)
