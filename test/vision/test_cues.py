import numpy as np
import onnx
import pytest
from filming import SIZE, TINTS, picture, texture
from scenery import RATE, centres, frame, play, same, seen_ids

from noougat_ros import Tracker, track_sequence
from noougat_ros.vision.appearance import colour_descriptors, embedder
from noougat_ros.vision.image_features import MOST_IMAGES
from noougat_ros.vision.thumbnails import Thumbnail

BLACK = np.zeros((*SIZE[::-1], 3), np.uint8)


def filmed(stamp, centred, **options):
    return frame(stamp, centred)._replace(image=picture(centred, **options))


def watch(tracker, frames):
    results = []
    for one in frames:
        if one.image is not None:
            tracker.observe(one.stamp, one.image)
        results += play(tracker, [one])
    return results


def strollers(frames=40):
    return [filmed(i / RATE, [[100 + 3 * i, 100, 40, 90], [500 - 2 * i, 250, 40, 90]]) for i in range(frames)]


def test_ids_hold_through_a_sudden_pan_and_a_black_frame():
    def shot(i):
        pan = 60 * (i >= 15)
        return filmed(i / RATE, [[200 + 60 * k + pan, 180, 30, 30] for k in range(3)], pan=pan, tints=TINTS[:1])

    frames = [shot(i) for i in range(30)]
    frames[16] = frames[16]._replace(image=BLACK)
    assert seen_ids(watch(Tracker(appearance="off"), frames)) == [[1, 2, 3]] * 30


@pytest.mark.parametrize("window", [1, 32])
def test_colours_tell_who_came_back_where(window):
    def shot(i):
        places = [] if 45 <= i < 105 else [200, 250, 450, 550] if i < 45 else [250, 200, 450, 550]
        return filmed(i / RATE, [[x + i % 2, 180, 40, 100] for x in places])

    ids = seen_ids(track_sequence(map(shot, range(130)), window))
    assert ids[-1] == ids[0]


@pytest.mark.parametrize("hidden", [40, 45, 50, 60, 90])
@pytest.mark.parametrize("weights", ["", "commercial"])
def test_colours_go_before_places_for_two_who_stood_still_and_then_swapped(hidden, weights):
    places = [[200, 250, 450, 550]] * 30 + [[]] * hidden + [[250, 200, 450, 550]] * 8
    shots = [filmed(i / RATE, [[x + i % 2, 180, 40, 100] for x in row]) for i, row in enumerate(places)]
    ids = seen_ids(track_sequence(shots, 1, weights=weights))
    assert ids[-1] == ids[0]


@pytest.mark.parametrize("catch_up", ["joint", "visual"])
def test_forecasts_follow_a_turn_that_only_newer_images_show(catch_up):
    def place(i):
        return [200 + 4 * min(i, 30) - 4 * max(i - 30, 0), 180, 50, 110]

    tracker = Tracker(catch_up=catch_up)
    watch(tracker, [filmed(i / RATE, place(i)) for i in range(31)])
    blind = tracker.forecast(39 / RATE)
    for i in range(31, 40):
        tracker.observe(i / RATE, picture(place(i)))
        assert abs(centres(tracker.forecast(i / RATE).boxes)[0, 0] - place(i)[0]) < 12
    assert centres(blind.boxes)[0, 0] - place(39)[0] > 40


def test_a_plain_object_that_flow_cannot_see_is_still_carried_on():
    def shot(i):
        one, image = frame(i / RATE, [200 + 4 * i, 180, 50, 110]), picture()
        image[125:235, 175 + 4 * i : 225 + 4 * i] = (30, 30, 220)
        return one._replace(image=image)

    tracker = Tracker()
    watch(tracker, map(shot, range(31)))
    for i in range(31, 37):
        tracker.observe(i / RATE, shot(i).image)
    assert abs(centres(tracker.forecast(36 / RATE).boxes)[0, 0] - (200 + 4 * 36)) < 5


def test_images_ahead_of_their_detections_change_no_update():
    frames, tracker, results = strollers(), Tracker(), []
    for i, one in enumerate(frames):
        for ahead in frames[i + 5 if i else 0 : i + 6]:
            tracker.observe(ahead.stamp, ahead.image)
        results += play(tracker, [one])
        tracker.forecast(one.stamp + 0.2)
    same(results, watch(Tracker(), frames), tolerance=0.5)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda one, _: (one.stamp, BLACK),
        lambda one, i: (one.stamp, texture(100 + i, *SIZE)),
        lambda one, _: (one.stamp + 0.08, one.image),
        lambda one, i: (one.stamp + 0.08 + 0.0137 * np.sin(i), one.image),
        lambda one, _: (0.0, one.image),
    ],
    ids=["black", "noise", "offset", "other clock", "unstamped"],
)
def test_useless_images_change_nothing(spoil):
    frames = [one._replace(stamp=one.stamp + 5) for one in strollers()]
    watching, blind = Tracker(image_size=SIZE), Tracker(image_size=SIZE)
    for i, one in enumerate(frames):
        watching.observe(*spoil(one, i))
        same(play(watching, [one]), play(blind, [one]))
        same([watching.forecast(one.stamp + 0.2)], [blind.forecast(one.stamp + 0.2)])


def test_one_image_in_five_still_gives_full_rate_tracks():
    tracker = Tracker()
    frames = [one._replace(image=None) if i % 5 else one for i, one in enumerate(strollers())]
    assert seen_ids(watch(tracker, frames)) == [[1, 2]] * 40
    assert tracker.counts.frames_without_image == 32


def test_a_change_of_resolution_is_survived():
    frames = strollers()
    frames[20:] = [one._replace(image=one.image[::2, ::2]) for one in frames[20:]]
    assert seen_ids(watch(Tracker(image_size=SIZE), frames)) == [[1, 2]] * 40


def test_only_the_latest_images_are_kept():
    tracker, image = Tracker(catch_up="off"), texture(1, 64, 64)
    for i in range(400):
        tracker.observe(i / 1000, image)
    assert len(tracker.visual_cues().history.images) == MOST_IMAGES


@pytest.fixture(params=["n", 2])
def reid_model(tmp_path, request):
    """Each channel's mean."""
    make = onnx.helper
    crops = make.make_tensor_value_info("crops", onnx.TensorProto.FLOAT, [request.param, 3, 32, 16])
    means = make.make_tensor_value_info("means", onnx.TensorProto.FLOAT, None)
    graph = make.make_graph([make.make_node("GlobalAveragePool", ["crops"], ["means"])], "reid", [crops], [means])
    onnx.save(make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 18)]), tmp_path / "reid.onnx")
    return str(tmp_path / "reid.onnx")


def test_features_stay_with_their_boxes_among_ones_that_show_nothing(reid_model):
    good = frame(0, [[100, 100, 40, 90], [300, 200, 40, 90], [620, 200, 40, 90]])
    image = Thumbnail.of(picture([[100, 100, 40, 90], [300, 200, 40, 90], [620, 200, 40, 90]]))
    odd = np.array([[-90, 0, -10, 50], [5, 5, 5.4, 5.4], [np.nan, 0, 9, 9], [0, 0, np.inf, 9], [-1e6, -1e6, 1e6, 1e6]])
    for embed in (colour_descriptors, embedder(reid_model)):
        mixed = embed(image, np.vstack([odd, good.boxes, [[610, 155, 660, 245]]]))
        assert not mixed[:5].any()
        assert mixed[8].any()
        np.testing.assert_allclose(mixed[5:8], embed(image, good.boxes), rtol=1e-5)
    assert mixed[5].argmax() == 2  # blue, in RGB order

    frames = [one._replace(boxes=np.vstack([one.boxes, odd]), scores=np.full(7, 0.9)) for one in strollers(10)]
    for appearance in ("colour", reid_model):
        ids = seen_ids(watch(Tracker(appearance=appearance), frames))
        assert ids[-1][:2] == ids[0][:2]


def test_a_bad_reid_model_is_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match="colour, off, or an ONNX file"):
        Tracker(appearance=tmp_path / "missing.onnx")
