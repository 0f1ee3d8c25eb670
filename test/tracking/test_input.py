import dataclasses

import numpy as np
import pytest
from scenery import chaos, corners, distinct_ids, frame, play, same, seen_ids, walkers

from noougat_ros import Tracker
from noougat_ros.tracking.settings import MAX_DETECTIONS

BOX = corners([100, 100, 40, 40])
BAD_BOXES = [[10, 10, 50, 10], [90, 10, 50, 60], [np.nan, 10, 50, 60], [200, 200, 240, 260], [0, 0, 1e300, 1e300]]
BAD_SCORES = [0.9, 0.9, 0.9, np.inf, 0.9]


@pytest.mark.parametrize("nothing", [([], []), ([], [], []), (np.empty((0, 4)), np.empty(0), np.empty(0, int))])
def test_empty_frames_give_ordinary_results(nothing):
    tracker = Tracker()
    before = tracker.update(0.0, *nothing)
    tracker.update(0.1, BOX, [0.9])
    between = tracker.update(0.2, *nothing)
    again = tracker.update(0.3, BOX, [0.9])
    after = tracker.update(9.0, *nothing)
    assert before.boxes.shape == after.boxes.shape == tracker.forecast(9.1).stddev.shape == (0, 4)
    assert between.coasting.tolist() == [True]
    assert again.ids.tolist() == between.ids.tolist()


def test_invalid_boxes_are_dropped_and_counted_and_change_nothing_else():
    clean = walkers(count=1, frames=20)
    dirty = [
        one._replace(boxes=np.vstack([one.boxes, BAD_BOXES]), scores=np.r_[one.scores, BAD_SCORES]) for one in clean
    ]
    tracker = Tracker()
    same(play(tracker, dirty), play(Tracker(), clean))
    assert tracker.counts.invalid_boxes == 20 * len(BAD_BOXES)


@pytest.mark.parametrize("usual", [0.3, 0.05, 90.0, 1.0, 0.0, -2.0])
def test_steady_objects_are_tracked_on_any_scale_of_scores(usual):
    rng = np.random.default_rng(0)
    frames = [one._replace(scores=usual * rng.normal(1, 0.03 * (usual != 1), 8)) for one in walkers()]
    results = play(Tracker(), frames)
    assert len(distinct_ids(results)) == 8
    assert all(len(ids) == 8 for ids in seen_ids(results)[5:])
    np.testing.assert_array_equal(results[-1].scores, frames[-1].scores[results[-1].detection_index])


@pytest.mark.parametrize("when", [0, 10])
def test_one_absurd_score_does_not_silence_the_rest(when):
    frames = walkers()
    frames[when].scores[0] = 1e9
    assert all(len(ids) == 8 for ids in seen_ids(play(Tracker(), frames))[when + 2 :])


def test_detection_index_points_into_the_callers_array():
    rng, tracker = np.random.default_rng(1), Tracker()
    for number, one in enumerate(walkers(jitter=0.2)):
        boxes = rng.permutation(np.vstack([one.boxes[number % 10 == 9 :], BAD_BOXES[:1]]))
        tracks = tracker.update(one.stamp, boxes, np.full(len(boxes), 0.9))
        assert len(tracks) == 8
        assert tracks.detection_index[tracks.coasting].tolist() == [-1] * (number % 10 == 9)
        seen = ~tracks.coasting
        np.testing.assert_allclose(tracks.boxes[seen], boxes[tracks.detection_index[seen]], atol=3)


@pytest.mark.parametrize(
    "labels", [["car", "bus"], [7, -1], [("a", 1), None], [2**70, 3], np.array(["x", "y"]), [0.5, 1]]
)
def test_classes_come_back_as_given(labels):
    tracks = Tracker().update(*frame(0.0, [[50, 50, 20, 20], [200, 50, 20, 20]], classes=labels)[:4])
    assert list(tracks.classes) == list(labels)


def test_ever_new_class_names_are_not_hoarded():
    tracker = Tracker()
    for i in range(3000):
        tracks = tracker.update(
            *frame(i / 5, [[50, 50, 20, 20], [500 + 99 * (i % 50), 50, 9, 9]])[:3], ["own", f"n{i}"]
        )
    assert set(tracks.classes[~tracks.coasting]) == {"own", "n2999"}
    assert len(tracker._engine.validator.labels._labels) < 1100


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"boxes": [1, 2, 3, 4]}, r"shape \(n, 4\)"),
        ({"boxes": np.ones((1, 6))}, r"x1, y1, x2, y2"),
        ({"boxes": [[1, 2, 3, 4], [1]]}, "rows of equal length"),
        ({"boxes": None}, r"shape \(n, 4\)"),
        ({"scores": [0.9, 0.9]}, "one for each box"),
        ({"scores": 0.9}, "one for each box"),
        ({"scores": ["high"]}, "array of numbers"),
        ({"classes": ["a", "b"]}, "one for each box"),
        ({"classes": "a"}, "one for each box"),
        ({"classes": [["a"]]}, "hashable"),
        ({"stamp": float("nan")}, "seconds"),
        ({"stamp": "now"}, "seconds"),
        ({"stamp": 1_800_000_000 * 10**9}, "nanoseconds"),
        ({"camera_motion": np.eye(3)}, "2x3"),
        ({"camera_motion": np.zeros((2, 3))}, "Pass None"),
        ({"embeddings": np.ones((2, 8))}, "a row for each box"),
        ({"boxes": np.ones((MAX_DETECTIONS + 1, 4)), "scores": np.ones(MAX_DETECTIONS + 1)}, "limit"),
    ],
)
def test_malformed_input_says_what_to_pass_and_changes_nothing(change, advice):
    frames, tracker = walkers(frames=6), Tracker()
    results = play(tracker, frames[:3])
    with pytest.raises(ValueError, match=advice):
        tracker.update(**{"stamp": 0.09, "boxes": BOX, "scores": [0.9], **change})
    same(results + play(tracker, frames[3:]), play(Tracker(), frames))


def test_bad_settings_say_what_to_pass():
    with pytest.raises(TypeError, match="Did you mean 'max_age'"):
        Tracker(maxage=2)
    with pytest.raises(ValueError, match="between"):
        Tracker(max_age=-1)
    with pytest.raises(ValueError, match="learned, constant_velocity"):
        Tracker(forecaster="kalman")
    with pytest.raises(ValueError, match="2 values"):
        Tracker(image_size=(1080, 1920, 3))
    with pytest.raises(ValueError, match="cannot change"):
        Tracker().configure(weights="elsewhere")


def test_results_are_immutable_and_inputs_untouched():
    frames, tracker = walkers(frames=5), Tracker()
    for one in frames:
        one.boxes.setflags(write=False)
    first, *_ = play(tracker, frames)
    same([first], play(Tracker(), frames[:1]))
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.ids = None
    for field in dataclasses.fields(first)[1:]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(first, field.name)[0] = 0


@pytest.mark.parametrize("seed", range(12))
def test_results_are_well_formed_on_any_scene(seed):
    tracker = Tracker(
        image_size=(640, 480) if seed < 6 else None, forecaster=("learned", "constant_velocity")[seed > 9]
    )
    for one in chaos(seed):
        (now,) = play(tracker, [one])
        rows = now.detection_index[~now.coasting]
        assert len(set(now.ids)) == len(now)
        assert len(set(rows)) == len(rows)
        assert (rows >= 0).all()
        assert (now.detection_index[now.coasting] == -1).all()
        later = tracker.forecast(one.stamp + 0.7)
        assert (later.stddev >= now.stddev).all()
        for tracks in (now, later):
            assert np.isfinite([tracks.boxes, tracks.velocities, tracks.stddev]).all()
            assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
            assert (tracks.stddev > 0).all()
