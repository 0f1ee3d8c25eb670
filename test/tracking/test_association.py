import numpy as np
import pytest
from scenery import RATE, chaos, distinct_ids, frame, play, seen_ids, walkers

from noougat_ros import Tracker, track_sequence


def online(frames):
    return play(Tracker(), frames)


def windowed(frames):
    return list(track_sequence(frames, window=16))


both_ways = pytest.mark.parametrize("track", [online, windowed])


@both_ways
def test_a_confident_detection_is_reported_from_its_first_frame(track):
    frames = walkers(frames=30)
    frames[20] = frames[20]._replace(boxes=np.vstack([frames[20].boxes, [5, 5, 9, 400]]), scores=np.full(9, 0.9))
    ids = seen_ids(track(frames))
    assert (len(ids[0]), len(ids[20])) == (8, 9)


@both_ways
def test_a_weak_flicker_among_sure_objects_is_not_reported(track):
    frames = walkers(frames=30)
    flicker = np.vstack([frames[20].boxes, [5, 5, 45, 90]])
    frames[20] = frames[20]._replace(boxes=flicker, scores=np.r_[frames[20].scores, 0.2])
    assert len(distinct_ids(track(frames))) == 8


@both_ways
def test_a_car_in_a_persons_place_gets_a_new_id(track):
    results = track([frame(i / RATE, [300, 300, 60, 80], classes=["person" if i < 30 else "car"]) for i in range(40)])
    for tracks in results[33:]:
        assert tracks.ids[~tracks.coasting].tolist() == [2]
        assert tracks.classes[~tracks.coasting].tolist() == ["car"]


@both_ways
def test_a_passing_mistake_of_class_changes_neither_id_nor_label(track):
    labels = ["truck"] * 10 + ["car"] * 2 + ["truck"] * 10
    results = track([frame(i / RATE, [100 + 3 * i, 300, 120, 80], classes=[label]) for i, label in enumerate(labels)])
    assert seen_ids(results) == [[1]] * 22
    assert {label for tracks in results for label in tracks.classes} == {"truck"}


@both_ways
@pytest.mark.parametrize("step", [(12, 0), (15, 10), (0, -20), (30, 0)])
def test_a_small_object_that_outruns_its_own_size_keeps_one_id(track, step):
    results = track([frame(i / RATE, [50 + step[0] * i, 700 + step[1] * i, 10, 10]) for i in range(30)])
    assert seen_ids(results) == [[1]] * 30


@both_ways
def test_crossing_objects_keep_their_ids(track):
    frames = [frame(i / RATE, [[100 + 4 * i, 300, 40, 100], [340 - 4 * i, 304, 40, 100]]) for i in range(60)]
    for i in range(28, 33):
        frames[i] = frames[i]._replace(boxes=frames[i].boxes[1:], scores=frames[i].scores[1:])
    assert seen_ids(track(frames))[-1] == [1, 2]


@pytest.mark.parametrize("seed", [2, 4, 8])
def test_resolution_does_not_matter(seed):
    def ids(zoom):
        frames = [one._replace(boxes=one.boxes * zoom) for one in chaos(seed)]
        return seen_ids(play(Tracker(image_size=(int(640 * zoom), int(480 * zoom))), frames))

    assert ids(0.5) == ids(6)


@both_ways
def test_given_camera_motion_holds_ids_through_a_jerk(track):
    """The jerk puts each box where its neighbour was."""
    frames = []
    for i in range(30):
        boxes = [[300 + 60 * k + 60 * (i >= 20), 200, 30, 30] for k in range(12)]
        frames.append(frame(i / RATE, boxes)._replace(camera_motion=[[1, 0, 60 * (i == 20)], [0, 1, 0]]))
    assert seen_ids(track(frames)) == [list(range(1, 13))] * 30


def swapped_while_hidden(embed):
    """Two stand side by side, vanish for two seconds, and are back in each other's places."""
    rng, frames = np.random.default_rng(0), []
    for i in range(140):
        places = [] if 50 <= i < 110 else [300, 350, 900, 1100] if i < 50 else [350, 300, 900, 1100]
        one = frame(i / RATE, [[x + rng.normal(), 300, 40, 100] for x in places])
        frames.append(one._replace(embeddings=embed(rng)[: len(places)]))
    return frames


@both_ways
@pytest.mark.parametrize(("length", "scale", "offset"), [(16, 1, 0), (512, 1e-4, 0), (2048, 300, 5)])
def test_embeddings_on_any_scale_re_identify(track, length, scale, offset):
    looks = np.random.default_rng(1).normal(offset, 1, (4, length))
    ids = seen_ids(track(swapped_while_hidden(lambda rng: scale * rng.normal(looks, 0.2))))
    assert ids[-1] == ids[0]


@pytest.mark.parametrize(
    "embed",
    [lambda rng: rng.normal(size=(4, 64)), lambda _: np.ones((4, 64)), lambda _: np.full((4, 64), np.nan)],
    ids=["noise", "constant", "missing"],
)
def test_embeddings_that_say_nothing_change_nothing(embed):
    frames = swapped_while_hidden(embed)
    assert seen_ids(online(frames)) == seen_ids(online([one._replace(embeddings=None) for one in frames]))
