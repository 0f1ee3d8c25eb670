from pathlib import Path

import numpy as np
import pytest

from noougat_ros import Tracker
from noougat_ros.learning import detector
from noougat_ros.learning.swarms import swarm

SIZE, STAMPS = (1280, 720), np.arange(200) / 25
FORMAT_3 = Path(__file__).parents[1] / "stored/format_3"


def corners_of_swarm(rng):
    centres, sizes = np.split(swarm(rng, STAMPS, SIZE), 2, -1)
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)


def test_a_loose_detector_gives_sound_boxes_that_fit_worse(monkeypatch):
    misses = []
    for share in (0, 1):
        monkeypatch.setattr(detector, "LOOSE", share)
        rng, errors = np.random.default_rng(0), []
        for _ in range(12):
            truth = corners_of_swarm(rng)[:50]
            found = detector.detect(rng, STAMPS[:50], truth, 0)
            assert np.isfinite(found.scores).all()
            assert (found.boxes[:, 2:] > found.boxes[:, :2]).all()
            real = found[found.ids >= 0]
            own = truth[real.frames, real.ids]
            errors += list(np.abs(real.boxes - own)[:, 0] / (own[:, 2] - own[:, 0]))
        misses.append(np.median(errors))
    assert misses[1] > 1.5 * misses[0]


def stolen_and_broken(weights):
    """How often an id passes to another object, and how often an object gets another id, in seeded swarms."""
    rng, tracker, stolen, broken = np.random.default_rng(1), Tracker(image_size=SIZE, weights=weights), 0, 0
    for _ in range(8):
        tracker.reset()
        owners, ids = {}, {}
        for stamp, boxes in zip(STAMPS, corners_of_swarm(rng), strict=True):
            present = np.flatnonzero(np.isfinite(boxes[:, 0]))
            tracks = tracker.update(stamp, boxes[present], rng.uniform(0.8, 0.95, len(present)))
            seen = tracks[~tracks.coasting]
            for identity, member in zip(seen.ids, present[seen.detection_index], strict=True):
                stolen += owners.get(identity, member) != member
                broken += ids.get(member, identity) != identity
                owners[identity], ids[member] = member, identity
    return stolen, broken


@pytest.mark.parametrize("weights", ["", "commercial"])
def test_newcomers_to_a_swarm_take_fewer_ids_than_with_weights_that_know_no_population(weights):
    (stolen, broken), (stolen_before, broken_before) = map(stolen_and_broken, (weights, FORMAT_3))
    assert stolen < 0.8 * stolen_before
    assert stolen + broken < stolen_before + broken_before
