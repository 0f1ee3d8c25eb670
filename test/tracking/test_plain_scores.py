import numpy as np
import pytest
from road import box, mostly_right
from scenery import RATE, frame, play, walkers

from noougat_ros import Tracker, track_sequence

UNITS = (lambda p: p, lambda p: 100 * p, lambda p: np.log(p / (1 - p)))


def walker(time, start=400):
    return box((start + 15 * time, 600), (55, 150))


@mostly_right
def test_an_object_stays_sure_however_its_score_fades(road):
    faint, fading, road.unit = road.between(0.02, 0.45), road.between(0.01, 2), UNITS[road.rng.integers(3)]
    road.passers.append((700, 250, 2))
    for time in road.times(8):
        road.show(time, ("it", walker(time), np.interp(time, [2, 2 + fading], [0.92, faint])))
    return road.sure("it")


@mostly_right
def test_a_faded_object_keeps_its_id_through_missed_frames_and_past_another(road):
    faint = road.between(0.2, 0.4)
    for time in road.times(8):
        faded = [("it", walker(time), 0.92 if time < 2 else faint)] if road.rng.random() < 0.85 else []
        road.show(time, *faded, ("other", box((1000 - 110 * time, 630), (60, 170))))
    return road.listed("it") and road.sure("other") and road.existence["it"][-1] >= 0.5


@mostly_right
def test_a_dark_spell_hides_nothing_and_leaves_no_trace(road):
    road.rate, faint = 10, road.between(0.15, 0.35)
    for time in road.times(70):
        road.passers_score = score = faint if 3 < time < 63 else 0.92
        late = [("late", walker(time - 10, 200), score)] if time > 10 else []
        road.show(time, ("it", walker(time), score), *late, clutter=(0.1, 0.4) if time > 63 else None)
    return road.sure("it") and road.listed("late", 0.5) and road.sure("late", 40) and road.frames_with_strays < 15


@mostly_right
def test_a_faint_box_that_recurs_is_listed(road):
    score, speed, road.unit = road.between(0.03, 0.5), road.between(0, 150), UNITS[road.rng.integers(3)]
    road.passers.append((700, 250, 2))
    for time in road.times(4):
        road.show(time, ("it", box((300 + speed * time, 600), (55, 150)), score))
    return road.listed("it", 0.7)


@mostly_right
def test_a_faint_small_box_that_outruns_its_size_is_listed(road):
    score, step, road.rate = road.between(0.2, 0.4), road.between(12, 22), 30
    for number, time in enumerate(road.times(2)):
        road.show(time, ("it", box((100 + step * number, 600), (14, 14)), score))
    return road.listed("it", 0.5)


@mostly_right
def test_a_weak_class_is_judged_by_its_own_scores(road):
    score, speed, road.unit = road.between(0.2, 0.5), road.between(0, 80), UNITS[road.rng.integers(3)]
    road.passers.append((700, 250, 2))
    for time in road.times(5):
        road.show(time, ("it", box((300 + speed * time, 700), (45, 65)), score, "cone"))
    return road.sure("it", 1.5)


@mostly_right
def test_a_freak_score_blinds_it_to_nothing(road):
    unit, freak = UNITS[road.rng.integers(3)], road.rng.choice([-1e3, 300, 1e4, 1e12])
    start, length, road.passers = road.rng.choice([0, 0.5, 3]), road.rng.choice([0.01, 0.5]), []
    road.unit = lambda scores: np.where(scores > 1, freak, unit(scores.clip(0, 0.99)))
    for time in road.times(8):
        odd = [("freak", box((1300, 250), (60, 160)), 2)] if start <= time < start + length else []
        late = [("late", walker(time, 900))] if time >= 4 else []
        road.show(time, ("it", walker(time)), *odd, *late, clutter=(0.1, 0.4))
    return road.sure("it", 1.2) and road.sure("late") and road.frames_with_strays < 0.8 * road.rate


@mostly_right
def test_an_empty_road_lists_nothing_and_then_sees_what_comes(road):
    least, road.passers, road.unit = road.between(0.05, 0.3), [], UNITS[road.rng.integers(3)]
    for time in road.times(10):
        road.show(time, *([("it", walker(time))] if time > 7 else []), clutter=(least, least + 0.12))
    return road.sure("it") and road.frames_with_strays < 0.8 * road.rate


def test_margins_are_read_on_one_scale_although_most_lie_between_0_and_1():
    frames = [one._replace(scores=np.array([-0.3, 0.2, 0.3, 0.5, 0.6, 0.9, 1.8, 2.5])) for one in walkers(frames=90)]
    last = play(Tracker(), frames)[-1]
    assert len(last) == 8
    assert (last.existence >= 0.5).all()


def test_one_high_score_does_not_make_a_weak_detector_doubt_the_rest():
    frames = [one._replace(scores=one.scores / 3) for one in walkers(frames=150)]
    for one in frames[60:70]:
        one.scores[0] = 0.99
    frames[90:] = [
        one._replace(boxes=np.vstack([one.boxes, [20, 20, 60, 120]]), scores=np.full(9, 0.3)) for one in frames[90:]
    ]
    assert all((tracks.existence >= 0.5).sum() == 9 for tracks in play(Tracker(), frames)[100:])


@pytest.mark.parametrize("window", [1, 32])
def test_a_faint_object_has_a_row_with_a_low_existence_and_a_sure_one_a_high_one(window):
    frames = [frame(i / RATE, [[300, 300, 40, 100], [900, 300, 40, 100]]) for i in range(20)]
    last = list(track_sequence([one._replace(scores=[0.95, 0.12]) for one in frames], window))[-1]
    assert last.detection_index.tolist() == [0, 1]
    assert last.existence[0] > 0.9 > 0.5 > last.existence[1] > 0


def test_existence_fades_while_an_object_coasts():
    results = play(Tracker(), [frame(i / RATE, [300, 300, 40, 100] if i < 30 else []) for i in range(45)])
    existence = [tracks.existence[0] for tracks in results[29:]]
    assert (np.diff(existence) < 0).all()
    assert existence[-1] > 0.5


def test_more_classes_than_have_a_scale_of_their_own_are_all_tracked():
    places = [[30 + 50 * (k % 30), 40 + 80 * (k // 30), 30, 60] for k in range(150)]
    results = play(Tracker(), [frame(i / 10, places, classes=np.arange(150)) for i in range(20)])
    assert (results[-1].existence >= 0.5).sum() == results[-1].ids.max() == 150
