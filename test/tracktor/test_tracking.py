import cv2
import numpy as np
import pytest
import shapes
from shapes import BLUE, GREEN, RED, box, draw, walk

from noougat_ros.vision.tracktor import Tracktor

RATE = 10
PLAIN = {"association": "tracktor", "motion_model": "none", "camera_compensation": "off", "patience": 0}
both = pytest.mark.parametrize("association", ["tracktor", "alt"])


def play(images, proposals=None, **settings):
    tracker = Tracktor(shapes.detector(), **settings)
    return [tracker.track(index / RATE, image, proposals and proposals[index]) for index, image in enumerate(images)]


def seen_ids(results):
    return {identity for tracks in results for identity in tracks.ids[~tracks.coasting].tolist()}


@both
def test_boxes_follow_their_objects_and_are_forecast(association):
    tracker = Tracktor(shapes.weights(), association=association, catch_up="off")  # flat colour has no flow
    for k, image in enumerate(walk(12)):
        tracks = tracker.track(k / RATE, image)
        assert (tracks.ids.tolist(), tracks.classes.tolist()) == ([1, 2], ["disc", "square"])
        assert tracks.boxes == pytest.approx(np.array([box(50 + 6 * k, 50), box(270 - 6 * k, 140)]), abs=5)
    assert tracker.forecast(1.3).boxes == pytest.approx(np.array([box(128, 50), box(192, 140)]), abs=8)


@both
def test_regression_alone_carries_an_object_that_was_proposed_once(association):
    results = play(walk(10), [[box(55, 47), [np.nan] * 4], *[[]] * 9], association=association)
    assert [tracks.ids[~tracks.coasting].tolist() for tracks in results] == [[1]] * 10
    assert results[-1].boxes[0] == pytest.approx(box(104, 50), abs=5)


def hidden_for_a_while(returning=RED):
    """A disc passes behind a post."""
    images = [draw(("disc", 70 + 6 * k, 96, RED if k < 13 else returning)) for k in range(26)]
    for image in images:
        image[:, 120:180] = 85
    return images


@pytest.mark.parametrize(
    ("settings", "returning", "identities"),
    [
        ({}, RED, 1),
        ({}, BLUE, 2),
        ({"patience": 0.3}, RED, 2),
        ({"appearance": "off"}, RED, 2),
        ({"reid_overlap": 0.9}, RED, 2),
    ],
)
def test_an_occluded_object_is_reidentified_by_its_look_within_the_patience(settings, returning, identities):
    settings = {"association": "tracktor", "patience": 2.0, "reid_overlap": 0.0, "classes": ["disc"]} | settings
    results = play(hidden_for_a_while(returning), **settings)
    assert results[13].coasting.tolist() == [True]
    assert len(seen_ids([*results[:5], *results[-2:]])) == identities


def test_alt_keeps_an_id_behind_a_post_wider_than_the_object():
    results = play(hidden_for_a_while(), association="alt", classes=["disc"])
    assert (results[13].ids[0], results[13].coasting.all()) == (1, True)
    assert len(seen_ids([*results[:5], *results[-2:]])) == 1


@pytest.mark.parametrize(
    ("settings", "holds"),
    [
        (PLAIN, False),
        (PLAIN | {"camera_compensation": "corners"}, True),
        ({"association": "tracktor"}, True),
        ({"association": "tracktor", "catch_up": "off"}, True),
        ({"association": "alt"}, True),
    ],
)
def test_a_pan_needs_compensation(settings, holds):
    objects = ("disc", 180, 50, RED), ("square", 250, 140, GREEN)
    results = play([draw(*objects, pan=pan) for pan in (0, 0, 0, 30, 60, 90, 90)], **settings)
    assert (seen_ids(results) == {1, 2}) == holds
    assert (~results[-1].coasting).sum() == 2


@pytest.mark.parametrize(("motion_model", "holds"), [("none", False), ("constant_velocity", True), ("forecast", True)])
def test_a_fast_object_needs_a_motion_model(motion_model, holds):
    places = 30 + np.cumsum([0, 6, 10, 13, 15, 18, 20, 22, 24, 26, 26, 26])
    results = play([draw(("disc", x, 96, RED)) for x in places], **PLAIN | {"motion_model": motion_model})
    assert (seen_ids(results) == {1}) == holds


def test_of_two_tracks_that_merge_one_ends():
    results = play([draw(("disc", 100 + 5 * k, 96, RED), ("disc", 200 - 5 * k, 96, RED)) for k in range(11)], **PLAIN)
    assert [(~tracks.coasting).sum() for tracks in (results[0], results[-1])] == [2, 1]


@both
def test_a_track_ends_with_its_object_and_a_newcomer_starts_one(association):
    images = [draw(("disc", 60, 50, RED))] * 4 + [draw(("square", 250, 140, GREEN))] * 12
    results = play(images, association=association)
    assert dict(zip(results[4].ids.tolist(), results[4].coasting.tolist(), strict=True)) == {1: True, 2: False}
    assert results[-1].ids.tolist() == [2]


def test_classes_can_change_while_tracking_and_a_misspelt_one_is_refused():
    tracker, (first, second) = Tracktor(shapes.detector(), classes=["disc"]), walk(2)
    assert tracker.track(0.0, first).classes.tolist() == ["disc"]
    with pytest.raises(ValueError, match=r"no class 'disk'\. It has: disc, square"):
        tracker.configure(classes=["disk"])
    tracker.configure(classes=["square"])
    tracks = tracker.track(0.1, second)
    assert tracks.classes[~tracks.coasting].tolist() == ["square"]


@both
def test_late_repeated_and_malformed_frames_change_nothing(association):
    tracker, images = Tracktor(shapes.detector(), association=association), walk(6)
    for k, image in enumerate(images):
        tracks = tracker.track(k / RATE, image)
        assert tracker.track(k / RATE, draw()).coasting.all()
        assert tracker.track(k / RATE - 0.05, images[0]).coasting.all()
        with pytest.raises(ValueError, match="image must be uint8"):
            tracker.track(9.0, image / 255)
    assert np.array_equal(tracks.boxes, play(images, association=association)[-1].boxes)


@both
def test_identities_outlast_a_change_of_resolution_but_not_a_restart(association):
    tracker, images = Tracktor(shapes.detector(), association=association), walk(6)
    results = [tracker.track(5 + k / RATE, cv2.resize(images[k], None, fx=1 + k // 3, fy=1 + k // 3)) for k in range(6)]
    assert seen_ids(results) == {1, 2}
    assert results[-1].boxes[0] == pytest.approx(2 * box(80, 50), abs=10)
    assert tracker.track(0.0, images[0]).ids.tolist() == [3, 4]


def test_grey_and_black_frames_are_tracked():
    results = play([*walk(2), np.zeros((192, 320), np.uint8), walk(4)[-1]])
    assert results[2].coasting.all()
    assert seen_ids(results[3:]) == {1, 2}
