"""Cases small enough to work out on paper."""

import numpy as np
import pytest

from noougat_ros.evaluation import lateness
from noougat_ros.evaluation.assessment import assess
from noougat_ros.evaluation.eval_input import EvalInput, Options, Recorded
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import Timing, same_frame, schedule
from noougat_ros.evaluation.series import Series, chained, interpolating
from noougat_ros.evaluation.summary import summarise
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.boxes import Boxes

TENTHS = np.arange(6) / 10


@pytest.mark.parametrize("start", [0.0, 1.8e9])
@pytest.mark.parametrize(
    ("latency", "grace", "expected"),
    [
        (0.0, 0.0, [0, 1, 2, 3, 4, 5]),
        (0.0, 1.0, [0, 1, 2, 3, 4, 5]),
        (0.03, 0.0, [-1, 0, 1, 2, 3, 4]),
        (0.03, 0.28, [-1, 0, 1, 2, 3, 4]),
        (0.03, 0.3, [0, 1, 2, 3, 4, 5]),
        (0.2, 0.0, [-1, -1, 0, 1, 2, 3]),
        (0.201, 0.0, [-1, -1, -1, 0, 1, 2]),
        (0.2, 1.0, [-1, 0, 1, 2, 3, 4]),
    ],
)
def test_a_frame_meets_the_last_result_ready_within_its_grace(start, latency, grace, expected):
    stamps = start + TENTHS
    assert Timing(stamps, stamps + latency).newest(stamps, grace).tolist() == expected


def test_a_result_that_is_overtaken_is_never_held():
    assert Timing(TENTHS[:3], np.array([0.05, 0.45, 0.25])).newest(TENTHS).tolist() == [-1, 0, 0, 2, 2, 2]


def test_a_result_is_not_held_through_a_long_silence():
    assert Timing(TENTHS, TENTHS).newest(np.array([0.5, 1.4, 1.6])).tolist() == [5, 5, -1]


def test_a_slow_tracker_skips_to_the_newest_frame():
    taken, finished = schedule(np.arange(8) / 10, 0.25)
    assert taken.tolist() == [0, 2, 5, 7]
    assert finished == pytest.approx([0.25, 0.5, 0.75, 1.0])


def test_a_quick_tracker_waits_for_each_frame():
    taken, finished = schedule(TENTHS, 0.04)
    assert taken.tolist() == list(range(6))
    assert finished == pytest.approx(TENTHS + 0.04)


def test_on_time_a_missing_frame_is_empty_and_a_slower_detector_is_held():
    assert same_frame(np.delete(TENTHS, 2) + 0.004, TENTHS).tolist() == [0, 1, -1, 2, 3, 4]
    assert same_frame(TENTHS[::3], TENTHS).tolist() == [0, 0, 0, 1, 1, 1]


def test_the_camera_motions_of_skipped_frames_are_chained():
    zoom, shift = np.array([[2.0, 0, 0], [0, 2, 0]]), np.array([[1.0, 0, 5], [0, 1, 0]])
    assert chained([shift, None, zoom]).tolist() == [[2, 0, 10], [0, 2, 0]]


def test_recorded_forecasts_are_read_between_their_times_and_not_past_them():
    paths = BoxFrames.of((None, [[x, 0, x + 10, 10]], None) for x in (0, 10, 50, 70))
    results = BoxFrames.of([([1], [[0, 0, 10, 10]], None), ([1], [[70, 0, 80, 10]], None)])
    forecaster = interpolating(results, np.array([3, 1]), np.array([0.0, 0.1, 0.3, 0.1]), paths)
    shown = forecaster(np.array([-1, 0, 0, 0, 1]), np.array([0.0, 0.05, 0.2, 0.9, 0.2]))
    assert shown.corners[:, 0].tolist() == pytest.approx([5, 30, 50, 70])


def perfect_tracker(latency, *, frames=4, step=50, truth=True):
    """A 100 px square moves `step` px a frame at 10 Hz. The results are exact, and `latency` late."""
    stamps = np.arange(frames) / 10
    boxes = np.array([[step * frame, 0, step * frame + 100, 100] for frame in range(frames)], float)
    labels = Boxes.of(boxes, frames=np.arange(frames), ids=np.ones(frames, int))
    results = Series(stamps, None, BoxFrames.from_rows(labels, frames))
    known = Truth.of(stamps, labels, Boxes.empty(), "square") if truth else None
    case = EvalInput("square", known, None, Recorded("rows", results, results))
    return summarise({"square": assess(case, Options(latency))}, {})["overall"]


def test_e_lae_of_a_single_target_mixes_stale_and_fresh():
    # Half a frame late: 25 of the 51 grace periods are stale. A stale box has an IoU of 1/3, which is above 7 of the
    # 21 thresholds, and is 50 px off. An exact one is above 20. The first frame has the initial box.
    held = perfect_tracker(0.05)["late"]["held"]
    stale, fresh = 100 * (20 + 3 * 7) / (4 * 21), 100 * 20 / 21
    assert (held["lae"]["AUC"], held["lae"]["precision"]) == pytest.approx((stale, 25))
    assert held["by_grace"]["AUC"] == pytest.approx([stale] * 25 + [fresh] * 26)
    assert held["e_lae"]["AUC"] == pytest.approx((25 * stale + 26 * fresh) / 51)
    assert held["e_lae"]["precision"] == pytest.approx((25 * 25 + 26 * 100) / 51)


def test_e_lae_of_hota_mixes_stale_and_fresh():
    # Stale, 3 of the 4 frames match at 6 of the 19 thresholds, where DetA and AssA are both 3/4.
    held = perfect_tracker(0.02)["late"]["held"]
    stale = 100 * 0.75 * 6 / 19
    assert held["lae"]["HOTA"] == pytest.approx(stale)
    assert held["e_lae"]["HOTA"] == pytest.approx((10 * stale + 41 * 100) / 51)
    assert held["by_latency"]["HOTA"][:3] == pytest.approx([100, stale, stale])


def test_constant_velocity_is_exact_from_the_second_sighting():
    late = perfect_tracker(0.1)["late"]
    assert late["constant_velocity"]["lae"]["AUC"] == pytest.approx(100 * (20 + 7 + 20 + 20) / (4 * 21))


def test_without_truth_boxes_are_scored_against_later_ones():
    late = perfect_tracker(0.1, truth=False)["late"]
    assert late["held"]["lae"] == pytest.approx({"IoU": 100 / 3, "hits": 0, "error_px": 50})
    assert late["constant_velocity"]["lae"] == pytest.approx({"IoU": 700 / 9, "hits": 200 / 3, "error_px": 50 / 3})


@pytest.mark.parametrize(("truth", "measure"), [(True, "HOTA"), (False, "IoU")])
def test_a_long_input_is_sampled_for_its_curves_but_not_for_lae(monkeypatch, truth, measure):
    whole = perfect_tracker(0.1, frames=400, step=10, truth=truth)["late"]["constant_velocity"]
    monkeypatch.setattr(lateness, "SAMPLE", 150)
    sampled = perfect_tracker(0.1, frames=400, step=10, truth=truth)["late"]["constant_velocity"]
    assert sampled["lae"] == pytest.approx(whole["lae"])
    assert sampled["e_lae"][measure] == pytest.approx(whole["e_lae"][measure], abs=1)
