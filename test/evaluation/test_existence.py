"""Scores on tracks whose existences are given."""

import numpy as np
import pytest
from walkers import boxes_at, messages, rows, stamp_of, write_bag, write_sequence

from noougat_ros.cli.console import Exit
from noougat_ros.core import SECOND
from noougat_ros.evaluation.loading.recorded import DoubtHistory
from noougat_ros.evaluation.scoring import score, seen
from noougat_ros.formats.messages.definitions import TOPIC_TYPES
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import (
    ForecastArray,
    Heading,
    Status,
    TrackArray,
    encode_forecasts,
    encode_tracks,
)
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.tracking.tracks import Tracks

IDS, EXISTENCE = np.arange(1, 5), np.array([1.0, 0.9, 0.5, 0.2])
BY_SETTING = [((), 0, 0), (("--min-existence", 0.1), 60, 0), (("--min-existence", 0.95), 0, 120)]  # flags, FP, FN


def tracks_at(frame, existence=EXISTENCE):
    """The three walkers, and a fourth object that is not there."""
    columns = IDS, boxes_at(frame, 4), np.ones(4), np.array(["person"] * 4), np.zeros((4, 4)), np.ones((4, 4))
    return Tracks(stamp_of(frame) / SECOND, *columns, IDS - 1, IDS < 0, existence, np.full(4, np.inf))


def recording(path, *outputs, existence=EXISTENCE, id_shift=0, change=lambda data: data):
    """Each frame's outputs come two frames late. `id_shift` numbers the planner's objects apart, as a window does."""
    recorded = []
    for frame in range(60):
        now, ahead, stamp = tracks_at(frame, existence), tracks_at(frame + 2), stamp_of(frame + 2)
        heading, labels = Heading(stamp_of(frame), "camera", Status.OK, 0.1, (640, 480)), (now.scores, now.classes)
        data = {
            "tracks": encode_tracks(TrackArray(heading, now, IDS + id_shift)),
            "forecasts": encode_forecasts(ForecastArray(heading, now, [stamp], [ahead])),
            "predicted_detections": encode_detections(stamp, "camera", ahead.boxes, *labels, IDS + id_shift),
            "tracked_detections": encode_detections(heading.stamp, "camera", now.boxes, *labels, IDS),
        }
        recorded += [(f"/{name}", stamp, change(data[name])) for name in outputs]
    truth = messages("/ground_truth", latency=0, ids=True)
    return write_bag(path, recorded, truth, types={f"/{name}": kind for name, kind in TOPIC_TYPES.items()})


def test_the_python_functions_take_an_existence_of_a_half_or_more(tmp_path):
    assert seen(tracks_at(0))[0].tolist() == [1, 2, 3]
    assert seen(tracks_at(0), min_existence=0.9)[0].tolist() == [1, 2]
    runs = [(read_sequence(write_sequence(tmp_path / "walk")), [tracks_at(frame) for frame in range(60)])]
    assert (score(runs)["HOTA"], score(runs, min_existence=0)["FP"]) == (pytest.approx(100), 60)
    with pytest.raises(ValueError, match="min_existence must lie between 0 and 1"):
        score(runs, min_existence=50)


@pytest.mark.parametrize("outputs", [("tracks",), ("forecasts",), ("tracks", "tracked_detections"), tuple(TOPIC_TYPES)])
def test_recorded_rows_are_chosen_by_their_existence(tmp_path, evaluate, outputs):
    bag = recording(tmp_path / "live.mcap", *outputs)
    for flags, false, missed in BY_SETTING:
        figures = evaluate(bag, *flags)["overall"]
        assert (figures["on_time"]["FP"], figures["on_time"]["FN"]) == (false, missed)
        assert figures["boxes"] == 180 + false - missed


@pytest.mark.parametrize(("beside", "id_shift"), [("forecasts", 0), ("tracks", 0), ("tracks", 2)])
def test_predicted_boxes_take_their_existence_from_the_topics_beside_them(tmp_path, evaluate, beside, id_shift):
    bag = recording(tmp_path / "live.mcap", "predicted_detections", beside, id_shift=id_shift)
    for flags, false, missed in BY_SETTING:
        late = evaluate(bag, *flags)["overall"]["late"]
        right = 58 * (3 - missed // 60)
        expected = 100 * (right / (180 + 58 * false // 60) * 58 / 60) ** 0.5
        for way in late.keys() & {"published", "learned"}:
            assert late[way]["lae"]["HOTA"] == pytest.approx(expected, abs=0.01)
        assert "published" in late


def test_an_id_has_the_doubt_of_its_nearest_message():
    history = DoubtHistory()
    assert history.doubtful(0, IDS).tolist() == [False] * 4
    history.add(stamp_of(0), np.array([2, 3]), np.array([True, False]))
    history.add(stamp_of(2), np.array([3, 2]), np.array([True, False]))
    history.add(stamp_of(3), np.array([5]), np.array([True]))
    assert history.doubtful(stamp_of(0) + 1000, IDS).tolist() == [False, True, False, False]
    assert history.doubtful(stamp_of(2) - 1000, IDS + 2).tolist() == [True, False, True, False]


def test_results_without_an_existence_say_so(tmp_path, evaluate):
    bag = recording(tmp_path / "live.mcap", "tracked_detections", "predicted_detections")
    assert ["scored too" in note for note in evaluate(bag)["inputs"][0]["notes"]] == [True]
    (tmp_path / "theirs.txt").write_text(rows())
    for words in ([bag], [write_sequence(tmp_path / "walk"), "--results", tmp_path / "theirs.txt"]):
        figures = evaluate(*words, "--min-existence", 0.95)["inputs"][0]
        assert (figures["boxes"], "holds no existence" in figures["notes"][0]) == (240 if words == [bag] else 180, True)


def test_a_setting_that_no_row_reaches_scores_nothing(tmp_path, evaluate):
    bag = recording(tmp_path / "live.mcap", *TOPIC_TYPES, existence=EXISTENCE / 2)
    figures = evaluate(bag, "--min-existence", 1, "--report", tmp_path / "report.html")["overall"]
    assert (figures["boxes"], figures["on_time"]["FN"]) == (0, 180)


def test_a_bag_from_a_later_release_asks_for_one(tmp_path, evaluate, capsys):
    bag = recording(tmp_path / "live.mcap", "tracks", change=lambda data: data.replace(b"ra\0\1\2", b"ra\0\1\3"))
    evaluate(bag, status=Exit.FAILED)
    assert "needs a newer release" in capsys.readouterr().err
