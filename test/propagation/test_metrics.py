"""J, F, PCK and the single target's e-LAE, on scenes small enough to score on paper."""

import cv2
import numpy as np
import pytest

from noougat_ros.evaluation.target import score_target
from noougat_ros.propagation.metrics import KeypointScores, MaskScores, boundary_f, jaccard


def square(left, side=100):
    mask = np.zeros((300, 400), bool)  # F's tolerance is 4 pixels
    mask[100 : 100 + side, left : left + side] = True
    return mask


def test_j_and_f_of_shifted_and_empty_masks():
    empty = square(0, 0)
    assert jaccard(square(50), square(100)) == pytest.approx(1 / 3)
    assert [boundary_f(square(100 + shift), square(100)) for shift in (0, 4, 200)] == [1, 1, 0]
    assert boundary_f(square(105), square(100)) == pytest.approx(0.5, abs=0.05)
    assert [score(empty, other) for score in (jaccard, boundary_f) for other in (empty, square(0))] == [1, 0, 1, 0]


def test_f_equals_its_definition_by_dilation():
    rng, disc = np.random.default_rng(0), (np.hypot(*np.mgrid[-4:5, -4:5]) <= 4).astype(np.uint8)
    for _ in range(5):
        masks = [cv2.resize(rng.random((6, 8)), (400, 300)) > 0.6 for _ in range(2)]
        lines = [cv2.morphologyEx(m.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2)), anchor=(0, 0)) for m in masks]
        precision, recall = (cv2.dilate(other, disc)[own > 0].mean() for own, other in (lines, lines[::-1]))
        assert boundary_f(*masks) == pytest.approx(2 * precision * recall / (precision + recall))


def test_each_object_weighs_the_same_however_long_it_lives():
    scores = MaskScores()
    for identity, left in ((1, 100), (1, 100), (1, 100), (2, 300)):
        scores.add(identity, square(left), square(100))
    assert scores.figures() == {"J": 50, "F": 50, "J&F": 50}


def test_a_missing_joint_is_wrong_and_one_never_seeded_is_wrong_only_in_pck_all():
    truth = {"a": (0, 0), "b": (300, 400), "c": (50, 50), "d": (60, 60), "unseeded": (70, 70)}
    scores = KeypointScores()
    scores.add({"a": (0, 19), "b": (300, 429), "c": (np.nan, np.nan), "d": (99, 99), "hidden": (1, 1)}, truth, 100**2)
    assert scores.figures() == {"PCK": 25, "PCK@0.1": 50, "PCK_all": 20, "coverage": 75}


def test_e_lae_mixes_stale_and_fresh_boxes_and_forecasts_beat_them():
    stamps = np.arange(60) / 30
    boxes = {frame: np.array([100, 100, 150, 150.0]) + np.array([10, 0, 10, 0]) * frame for frame in range(60)}
    scores = score_target(boxes, boxes, stamps, stamps + 0.5 / 30, (1000, 400))
    fresh, stale = 20 / 21, (20 + 59 * 14) / 60 / 21  # thresholds under an IoU of 1, and of 2/3
    assert scores["AUC"] == pytest.approx(100 * fresh)
    assert scores["e-LAE_AUC_held"] == pytest.approx(100 * (25 * stale + 26 * fresh) / 51)
    assert scores["e-LAE_AUC_forecast"] > scores["e-LAE_AUC_held"] + 3
