import tracemalloc

import numpy as np
import pytest
from scenery import RATE, distinct_ids, frame, play, same, seen_ids, walkers

from noougat_ros import Tracker

BOX = [300, 300, 40, 80]


@pytest.mark.parametrize("empty_frames", [True, False])
def test_an_object_long_gone_is_not_taken_for_a_new_one(empty_frames):
    pause = [frame(i / RATE, []) for i in range(RATE, 31 * RATE)] if empty_frames else []
    results = play(Tracker(), [*(frame(i / RATE, BOX) for i in range(RATE)), *pause, frame(31.0, BOX)])
    assert results[0].ids.tolist() == [1]
    assert results[-1].ids.tolist() == [2]


def test_speed_comes_from_stamps_wherever_they_start():
    stamps = np.cumsum([0, 0.033, 0.033, 0.2, 0.033, 0.4])
    near, far = (
        play(Tracker(), [frame(start + t, [100 + 300 * t, 200, 40, 40]) for t in stamps]) for start in (0, 1.8e9)
    )
    assert seen_ids(near) == [[1]] * 6
    np.testing.assert_allclose(near[-1].velocities, [[300, 0, 300, 0]], atol=30)
    same(near, far, tolerance=0.05)


@pytest.mark.parametrize("rate", [120, 60, 30, 10, 5, 2, 1])
def test_walkers_keep_their_ids_at_any_rate(rate):
    ids = seen_ids(play(Tracker(), walkers(rate=rate, frames=max(3 * rate, 8))))
    assert len(ids[0]) == 8
    assert all(one == ids[0] for one in ids)


def test_late_and_repeated_frames_are_dropped_and_counted():
    tracker = Tracker()
    results = play(tracker, [frame(stamp, BOX) for stamp in (1.000, 1.033, 1.012, 1.033, 1.066, 0.1, 1.1)])
    assert seen_ids(results) == [[1], [1], [], [], [1], [], [1]]
    assert (results[2].stamp, results[2].coasting.tolist()) == (1.033, [True])
    assert (tracker.counts.late_frames, tracker.counts.repeated_frames, tracker.counts.restarts) == (2, 1, 0)


def test_a_looping_bag_restarts_once_with_fresh_ids():
    frames, tracker = [one._replace(stamp=one.stamp + 100) for one in walkers(frames=10 * RATE)], Tracker()
    first, second = play(tracker, frames), play(tracker, frames)
    assert tracker.counts.restarts == 1
    assert not distinct_ids(first) & distinct_ids(second)
    np.testing.assert_array_equal([one.boxes for one in first], [one.boxes for one in second])


def test_a_stray_stamp_from_the_future_costs_no_ids():
    frames = walkers(frames=40)
    results = play(Tracker(), [*frames[:20], frames[20]._replace(stamp=3600.0), *frames[21:]])
    same(results[21:], play(Tracker(), frames[:20] + frames[21:])[20:])


def test_trackers_do_not_affect_each_other():
    frames, one, other, results = walkers(), Tracker(), Tracker(), []
    for number, (mine, theirs) in enumerate(zip(frames, walkers(seed=1), strict=True)):
        results += play(one, [mine])
        play(other, [theirs])
        if number == 30:
            other.reset()
    same(results, play(Tracker(), frames))
    assert other.forecast(3.0).ids.min() > 8


def test_memory_and_work_stay_level_over_100_000_frames():
    tracker, scores = Tracker(), np.full(3, 0.9)

    def run(start, stop):
        for i in range(start, stop):
            born = np.arange(i // 10 - 2, i // 10 + 1)
            left, top = 100.0 + 2 * (i - 10 * born), 400.0 * (born % 23)
            tracks = tracker.update(i / RATE, np.array([left, top, left + 40, top + 80]).T, scores)
        return tracks

    def state():
        reporter = tracker._engine.predictor
        return len(reporter.tracks), reporter.tails.base.nbytes

    run(0, 10_000)
    early = state()
    run(10_000, 97_000)
    tracemalloc.start()
    last = run(97_000, 100_000)
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert state() == early
    assert grown < 50_000
    assert last.ids.max() == 10_002
