import numpy as np
import pytest
from road import box, mostly_right
from scenery import RATE, frame, play

from noougat_ros import Tracker, track_sequence
from noougat_ros.tracking.settings import MAX_DETECTIONS


def told_apart(road):
    return road.sure("first") and road.sure("second") and road.ids_of("first") != road.ids_of("second")


@mostly_right
def test_a_car_that_comes_the_other_way_in_the_next_lane_is_another(road):
    shape, gap, axis = road.between(50, 130) * np.array([1, 0.7]), road.between(0.15, 0.8), road.rng.integers(2)
    velocity, lane = np.eye(2)[axis] * shape[axis] * road.between(1, 2), np.eye(2)[1 - axis] * shape
    beside = np.add((900, 650), lane * road.between(1.1, 1.8) * road.rng.choice([-1, 1]))
    for time in road.times(3 + gap):
        first = [("first", box((900, 650) + velocity * (time - 1.5), shape))] if time < 1.5 else []
        second = [("second", box(beside - velocity * (time - 1.5 - gap), shape))] if time > 1.5 + gap else []
        road.show(time, *first, *second)
    return told_apart(road)


@mostly_right
def test_a_steady_mover_does_not_turn_up_behind_itself(road):
    width, gap = road.between(40, 100), road.between(0.2, 0.6)
    speed, back = width * road.between(1, 2.5), width * road.between(1.3, 3)
    for time in road.times(3.5 + gap):
        first = [("first", box((400 + speed * time, 600), (width, width)))] if time < 2 else []
        place = 400 + 2 * speed - back - speed * (time - 2 - gap)
        road.show(time, *first, *([("second", box((place, 600), (width, width)))] if time > 2 + gap else []))
    return told_apart(road)


@mostly_right
def test_what_has_stood_still_does_not_leap(road):
    width, gap = road.between(30, 90), road.between(0, 0.8)
    apart = width * road.between(2, 6) * road.rng.choice([-1, 1])
    for time in road.times(3.5 + gap):
        name, x = ("first", 800) if time < 2 else ("second", 800 + apart)
        road.show(time, *([] if 2 <= time < 2 + gap else [(name, box((x, 600), (width, 2.5 * width)))]))
    return told_apart(road)


@mostly_right
def test_objects_that_are_seen_in_turns_keep_their_own_ids(road):
    apart, turn = road.between(200, 700), road.rng.integers(1, 4)
    for number, time in enumerate(road.times(4)):
        which = number // turn % 2
        road.show(time, (("first", "second")[which], box((500 + apart * which, 600), (55, 150))))
    return told_apart(road)


@mostly_right
def test_a_vehicle_under_several_labels_has_one_row(road):
    score, speed, shape = road.between(0.5, 0.9), road.between(0, 200), road.between(60, 300) * np.array([1, 0.6])
    for time in road.times(4):
        labels = road.rng.permutation(["car", "truck", "bus"])[: road.rng.integers(2, 4)]
        road.show(time, *(("it", box((300 + speed * time, 600), shape), score, label) for label in labels))
        if len(road.tracks) > 1 + len(road.passers):
            return False
    return len(road.ids_of("it")) == 1 and road.tracks.existence.min() >= 0.5


@mostly_right
def test_a_rider_and_a_bicycle_have_a_row_each(road):
    speed, metre = road.between(0, 200), road.between(40, 120)
    for time in road.times(3):
        rider = "first", box((300 + speed * time, 600), (0.75 * metre, 1.6 * metre)), 0.9, "person"
        road.show(
            time, rider, ("second", box((300 + speed * time, 600 + 0.4 * metre), (1.1 * metre,) * 2), 0.85, "bike")
        )
    return told_apart(road)


@mostly_right
def test_boxes_of_a_few_pixels_keep_their_ids(road):
    side, road.jitter = road.between(4.5, 9), road.between(0.3, 0.9)
    for time in road.times(4):
        road.show(time, *((str(k), box((300 + 200 * k + 6 * k * time, 500), (side, side))) for k in range(5)))
    return all(len(road.ids_of(str(k))) == 1 for k in range(5))


@mostly_right
def test_a_return_on_course_keeps_the_id_for_all_of_max_age(road):
    shape, gap = road.between(35, 110) * np.array([1, road.rng.choice([0.5, 2.5])]), road.between(2, 3.85)
    velocity = road.rng.uniform(-1, 1, 2) * [150, 30]
    for time in road.times(3.5 + gap):
        road.show(
            time, *([] if 2.5 <= time < 2.5 + gap else [("it", box((800, 600) + velocity * (time - 3.5), shape))])
        )
    return road.sure("it")


@mostly_right
def test_a_walker_who_is_boxed_only_where_it_shows_keeps_its_id_behind_a_wall(road):
    width, way = road.between(40, 90), road.rng.choice([-1, 1])
    speed, wall = width * road.between(1.2, 2.5), width * road.between(1.1, 3.5)
    for time in road.times(3.5 + (wall + width) / speed):
        front = speed * (time - 2)
        rear, front = (front - width, min(front, 0)) if front < width else (max(front - width, wall), front)
        left, right = sorted([800 + way * rear, 800 + way * front])
        road.show(time, *([("it", [left, 500, right, 500 + 2.5 * width])] if front - rear > 0.3 * width else []))
    return len(road.ids_of("it")) == 1


@pytest.mark.parametrize("window", [1, 16])
@pytest.mark.parametrize("speed", [0, 8])
@pytest.mark.parametrize("score", [0.9, 0.6])
def test_a_truck_that_is_labelled_car_for_six_frames_never_has_two_rows(window, speed, score):
    labels = ["truck"] * 30 + ["car"] * 6 + ["truck"] * 40
    frames = [frame(i / RATE, [200 + speed * i, 300, 200, 120], score, [label]) for i, label in enumerate(labels)]
    results = list(track_sequence(frames, window))
    assert {len(tracks) for tracks in results[3:]} == {1}
    assert results[-1].classes.tolist() == ["truck"]


def test_thousands_of_identical_boxes_are_one_object():
    tracker = Tracker()
    results = play(tracker, [frame(i / RATE, [[300, 300, 80, 80]] * MAX_DETECTIONS) for i in range(10)])
    assert [tracks.ids.tolist() for tracks in results] == [[1]] * 10
    assert len(tracker._engine.predictor.tracks) == 1


@pytest.mark.parametrize("jitter", [0.5, 4, 12])
def test_thousands_of_boxes_on_one_object_do_not_pile_up(jitter):
    rng, tracker, kept = np.random.default_rng(0), Tracker(), []
    for i in range(60):
        play(tracker, [frame(i / 10, rng.normal([300, 300, 80, 80], jitter, (1000, 4)))])
        kept.append(len(tracker._engine.predictor.tracks))
    assert max(kept) < 2000
