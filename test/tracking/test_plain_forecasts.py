import numpy as np
import pytest
from road import SIZE, box, mostly_right

from noougat_ros import Tracker

CAR, LORRY, PERSON = (1.8, 1.5), (2.5, 3.4), (0.6, 1.8)


def contact_is_told(road, distance, seconds, body, side, tolerance):
    for time in road.times(seconds):
        road.show(time, ("it", road.project(distance(time), side, *body)))
    contact = distance(time) * 1e-4 / (distance(time) - distance(time + 1e-4))
    now, (guess, stddev) = road.tracks, road.ahead(0.3)
    growth = np.diff(now.velocities[road.row, ::2]) / np.diff(now.boxes[road.row, ::2])
    honest = np.abs(guess - road.project(distance(time + 0.3), side, *body))[:3] < 3 * stddev[:3] + 2
    errors = np.abs([contact / now.time_to_contact[road.row] - 1, contact * growth[0] - 1])
    return road.sure("it") and errors.max() < tolerance and honest.all()


@mostly_right
def test_a_vehicle_that_has_braked_for_a_second_is_closing(road):
    gap, braking, body = road.between(12, 24), road.between(6, 9), (CAR, LORRY)[road.rng.integers(2)]
    return contact_is_told(
        road, lambda t: gap - braking * max(t - 2.5, 0) ** 2 / 2, 3.5, body, road.between(-1, 1), 0.5
    )


@mostly_right
def test_a_steady_approach_has_its_time_to_contact(road):
    speed, contact, body = road.between(4, 14), road.between(1.3, 3), (CAR, PERSON)[road.rng.integers(2)]
    return contact_is_told(road, lambda t: speed * (contact + 2 - t), 2, body, road.between(-1.5, 1.5), 0.25)


@mostly_right
def test_a_car_whose_wheels_are_out_of_the_picture_is_still_closing(road):
    speed = road.between(1, 2)
    return contact_is_told(road, lambda t: 2.5 + speed * (3 - t), 3, CAR, 0, 0.3)


@mostly_right
def test_what_stands_or_draws_away_is_not_closing(road):
    start, speed = road.between(7, 25), road.rng.choice([0, road.between(2, 6)])
    for time in road.times(3):
        road.show(time, ("it", road.project(start + speed * time, 1, *CAR)))
    miss = np.abs(road.ahead(0.5)[0] - road.project(start + speed * 3.5, 1, *CAR)).max()
    return road.tracks.time_to_contact[road.row] > 20 and miss < 2 + 3 * road.jitter


@mostly_right
def test_a_start_or_a_stop_is_followed_and_widens_the_stddev(road):
    speed, starts = road.between(80, 200), road.rng.random() < 0.5
    spreads = []
    for time in road.times(3.6):
        gone = speed * (max(time - 3, 0) if starts else min(time, 3))
        road.show(time, ("it", box((400 + gone, 600), (50, 140))))
        spreads.append(road.ahead(0.5)[1][::2].mean())
    before, after = np.split(np.array(spreads[2 * road.rate :]), [road.rate + 1])
    followed = abs(road.tracks.velocities[road.row, ::2].mean() - speed * starts) < 0.25 * speed
    return road.sure("it") and followed and after.max() > 1.3 * np.median(before)


@mostly_right
def test_a_steady_mover_is_forecast_about_as_well_as_by_a_fitted_line(road):
    velocity, shape, ours, fitted = road.rng.uniform(-120, 120, 2) * [1, 0.3], road.rng.uniform(30, 150, 2), [], []
    times = road.times(4)
    for time in times:
        road.show(time, ("it", box((800, 600) + velocity * time, shape)))
        if time > 2:
            ours.append(road.ahead(0.5)[0] - box((800, 600) + velocity * (time + 0.5), shape))
    recent = times[: road.rate + 1]  # the last second
    fitted = road.jitter * np.sqrt(1 / len(recent) + 1.0**2 / (len(recent) * recent.var()))
    return np.sqrt(np.mean(np.square(ours))) < 1.5 * fitted + 0.3


def crossing_the_border(road, shown):
    """Whether the free side of a box is forecast, when `shown` is the share in view at the start and at the end."""
    side, shape, seconds = road.rng.integers(4), road.rng.uniform(90, 300, 2), road.between(0.6, 1.0)
    axis, inward = side % 2, 1 if side < 2 else -1
    speed = inward * (shown[1] - shown[0]) * shape[axis] / seconds

    def place(time):
        centre = np.array([800.0, 500.0])
        centre[axis] = SIZE[axis] * (side >= 2) + inward * (shown[0] - 0.5) * shape[axis] + speed * time
        return box(centre, shape).clip(0, np.tile(SIZE, 2))

    for time in road.times(seconds):
        road.show(time, ("it", place(time)))
    free, now = (side + 2) % 4, road.tracks
    foreseen = abs(road.ahead(0.2)[0][free] - place(time + 0.2)[free]) < 0.05 * abs(speed) + 4
    whole = abs(now.velocities[road.row, axis::2].mean() / speed - 1) < 0.3
    return road.sure("it") and foreseen and whole and now.time_to_contact[road.row] > 5


@mostly_right
def test_an_object_that_enters_has_the_speed_of_its_front_and_is_not_closing(road):
    return crossing_the_border(road, (0.1, 0.75))


@mostly_right
def test_an_object_that_leaves_has_the_speed_of_its_rear(road):
    return crossing_the_border(road, (1.3, 0.45))


def speed_survives(road, stamp_of, judged_from):
    road.rate, speed, speeds = 30, road.between(120, 300), []
    for frame, time in enumerate(road.times(4)):
        road.show(time, ("it", box((200 + speed * time, 600), (70, 180))), stamp=stamp_of(frame))
        if time > judged_from:
            speeds.append((road.ahead(0.25)[0] - road.tracks.boxes[road.row])[::2].mean() / 0.25)
    return road.sure("it") and np.abs(np.divide(speeds, speed) - 1).mean() < 0.15


@mostly_right
def test_stamps_that_come_in_bunches_give_the_true_speed(road):
    lasts = np.cumsum(
        road.rng.integers(1, 6, 200) if road.rng.random() < 0.5 else np.full(200, road.rng.integers(2, 7))
    )
    return speed_survives(road, lambda k: (last := lasts[np.searchsorted(lasts, k)]) / 30 - (last - k) * 0.002, 1.5)


@mostly_right
def test_a_driver_that_stalls_and_then_catches_up_gives_the_true_speed(road):
    last = 60 + road.rng.integers(4, 15)
    return speed_survives(road, lambda k: last / 30 - (last - k) * 0.001 if 60 <= k < last else k / 30, 2.0)


@mostly_right
def test_a_clock_that_stands_still_for_a_while_gives_the_true_speed(road):
    last, creep = 60 + road.rng.integers(4, 15), road.rng.choice([1e-5, 1e-3])
    return speed_survives(road, lambda k: 2 + (k - 60) * creep if 60 <= k < last else k / 30, 2.0)


@mostly_right
def test_stamps_that_jitter_give_the_true_speed(road):
    delays = road.rng.uniform(0, 0.03, 200)
    return speed_survives(road, lambda k: k / 30 + delays[k], 1.5)


@pytest.mark.parametrize("closing", [-8.0, 0.0, 4.0])
def test_forecasts_go_on_to_two_seconds(closing):
    def box(seconds):
        distance = 40.0 - closing * seconds
        return np.array([640, 360] * 2) + 1000 * np.array([seconds - 3.9, 0.0, seconds - 2.1, 1.5]) / distance

    tracker = Tracker(image_size=(1280, 720))
    for step in range(61):
        tracker.update(step / 30, [box(step / 30)], [0.9])
    ahead = [tracker.forecast(2.0 + horizon) for horizon in (0.999, 1.001, 1.5, 2.0)]
    assert ahead[-1].stamp == 4.0
    assert np.abs(ahead[1].boxes - ahead[0].boxes).max() < 0.2
    assert ahead[1].velocities == pytest.approx(ahead[0].velocities, abs=0.2)
    assert np.abs(ahead[-1].boxes - box(4.0)).max() < 0.15 * (box(4.0)[2] - box(4.0)[0])
    assert (np.diff([one.stddev[0] for one in ahead], axis=0) > 0).all()


def test_a_box_that_shrinks_fast_never_turns_inside_out():
    tracker = Tracker(forecaster="constant_velocity")
    for step in range(10):
        tracker.update(step / 30, [[100 + 8 * step, 100, 300, 200]], [0.9])
    (box,) = tracker.forecast(9.0).boxes
    assert (box[2:] > box[:2]).all()
