import numpy as np
import pytest
from scenery import RATE, centres, frame, play, same, walkers

from noougat_ros import Tracker
from noougat_ros.tracking.settings import MAX_HORIZON

both_forecasters = pytest.mark.parametrize("forecaster", ["learned", "constant_velocity"])


def mover(speed, frames, hidden=()):
    return [frame(i / RATE, [] if i in hidden else [100 + speed * i / RATE, 300, 40, 80]) for i in range(frames)]


@both_forecasters
@pytest.mark.parametrize(("horizon", "tolerance"), [(0.09, 5), (0.4, 12)])
def test_steady_motion_is_carried_on(forecaster, horizon, tolerance):
    tracker = Tracker(forecaster=forecaster)
    play(tracker, mover(200, RATE + 1))
    ahead = tracker.forecast(1 + horizon)
    assert ahead.stamp == 1 + horizon
    assert np.linalg.norm(centres(ahead.boxes) - [300 + 200 * horizon, 300]) < tolerance
    np.testing.assert_allclose(ahead.velocities, [[200, 0, 200, 0]], atol=30)


@both_forecasters
def test_a_hidden_object_coasts_ever_less_certain_and_returns(forecaster):
    results = play(Tracker(forecaster=forecaster), mover(100, 50, hidden=range(30, 45)))
    assert [tracks.ids.tolist() for tracks in results] == [[1]] * 50
    assert [bool(tracks.coasting[0]) for tracks in results] == [30 <= i < 45 for i in range(50)]
    assert (np.diff([tracks.stddev[0] for tracks in results[29:45]], axis=0) > 0).all()
    assert abs(centres(results[44].boxes)[0, 0] - (100 + 100 * 44 / RATE)) < 10


def test_coasting_ends_after_its_time_or_at_the_images_edge():
    frames = mover(300, 70, hidden=range(30, 70))
    for settings, last in [({}, 50), ({"coast_time": 1.0}, 59), ({"image_size": (420, 600)}, 33)]:
        listed = [len(tracks) for tracks in play(Tracker(**settings), frames)]
        assert abs(sum(listed) - 1 - last) <= ("image_size" in settings)


def test_an_object_at_rest_may_start_moving():
    tracker = Tracker()
    play(tracker, mover(0, 60))
    now, later = tracker.forecast(59 / RATE), tracker.forecast(3.0)
    assert np.abs(later.boxes - now.boxes).max() < 2
    assert (later.stddev > 1.2 * now.stddev).all()
    play(tracker, [frame(2 + i / RATE, [100 + 4 * (i + 1), 300, 40, 80]) for i in range(4)])
    assert centres(tracker.forecast(2.2).boxes)[0, 0] > 116 + 6


def test_forecasts_change_no_later_result():
    frames, tracker, results = walkers(), Tracker(), []
    for one in frames:
        results += play(tracker, [one])
        tracker.forecast(one.stamp + 0.3)
    same(results, play(Tracker(), frames))


def test_the_stamp_is_the_time_really_predicted_for():
    tracker = Tracker()
    assert len(tracker.forecast(5.0)) == 0
    *_, last = play(tracker, mover(100, RATE + 1))
    same([tracker.forecast(0.2)], [last])
    assert tracker.forecast(0.2).stamp == 1.0
    assert tracker.forecast(60.0).stamp == 1.0 + MAX_HORIZON


def test_the_cameras_own_motion_is_forecast_too():
    tracker = Tracker()
    play(tracker, [one._replace(camera_motion=[[1, 0, 200 / RATE], [0, 1, 0]]) for one in mover(200, RATE + 1)])
    assert abs(centres(tracker.forecast(1.1).boxes)[0, 0] - 320) < 5


def test_a_doubtful_detector_is_less_certain_of_a_small_box_than_a_sure_one():
    def stddev(score, size):
        return play(Tracker(), [frame(i / RATE, [500, 500, size, size], score) for i in range(30)])[-1].stddev / size

    assert (stddev(0.8, 30) > 1.5 * stddev(1.0, 30)).all()
    assert (stddev(0.8, 30) > 1.5 * stddev(0.8, 300)).all()
    assert (stddev(0.8, 0.03) < 0.3).all()
