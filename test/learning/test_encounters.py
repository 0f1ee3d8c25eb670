import numpy as np
import pytest

from noougat_ros.learning import quirks
from noougat_ros.learning.encounters import KINDS, SIZE, encounter

STAMPS = np.arange(210) / 30


def tidy(rng):
    truth = np.array([[100, 100, 160, 250], [600, 300, 700, 380]]) + 20 * STAMPS[:, None, None]
    return quirks.detect_tidily(rng, truth, (1600, 900))


def test_encounters_have_sound_boxes_inside_the_image_and_some_at_its_border():
    rng = np.random.default_rng(0)
    boxes = np.vstack([encounter(rng).truth.boxes for _ in range(200)])
    assert (boxes[:, 2:] > boxes[:, :2]).all()
    assert (boxes >= 0).all()
    assert (boxes[:, 2:] <= SIZE).all()
    assert (boxes[:, 0] == 0).any()


@pytest.mark.parametrize("kind", KINDS)
def test_no_object_of_an_encounter_leaps(kind):
    for seed in range(30):
        corners = kind(np.random.default_rng(seed), STAMPS)
        steps = np.abs(np.diff(corners, axis=0)) / np.tile(corners[1:, :, 2:] - corners[1:, :, :2], 2)
        assert np.isfinite(corners).any()
        assert np.nan_to_num(steps).max() < 2


@pytest.mark.parametrize("seed", range(20))
def test_stamps_on_arrival_keep_their_order_and_are_at_most_a_bunch_late(seed):
    stamps = quirks.on_arrival(np.random.default_rng(seed), STAMPS)
    assert (np.diff(stamps) > 0).all()
    assert (stamps - STAMPS > -1e-9).all()
    assert np.median(stamps - STAMPS) < 0.15


@pytest.mark.parametrize("seed", range(20))
def test_odd_scores_move_no_box_and_second_labels_lose_none(seed):
    rng = np.random.default_rng(seed)
    found = tidy(rng)
    odd, twice = quirks.with_odd_scores(rng, STAMPS, found), quirks.with_second_labels(rng, found)
    assert np.array_equal(odd.boxes, found.boxes)
    assert np.isfinite(odd.scores).all()
    assert len(twice) > len(found)
    assert np.array_equal(twice.boxes[twice.classes == found.classes[0]], found.boxes)
