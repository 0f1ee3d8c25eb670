"""Which outputs list doubtful objects, beside the library's own existences."""

import json

import numpy as np
import pytest
from bags import scene
from commands import noougat, rows, tracked, write_sequence

from noougat_ros import track_sequence
from noougat_ros.evaluation.scoring import score
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.detections import decode_detections
from noougat_ros.formats.messages.tracks import decode_forecasts, decode_tracks
from noougat_ros.formats.named_images import NamedImage
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.formats.text import read_boxes
from noougat_ros.propagation.files.guides import read_guides


@pytest.fixture(scope="module")
def sequence(tmp_path_factory):
    """The usual scene, which is the ground truth, and a steady box with a low score."""
    frames = [[*frame, (560, 60, 40, 60, 0.25, 1)] for frame in scene()]
    folder = write_sequence(tmp_path_factory.mktemp("doubts") / "walk", frames)
    (folder / "gt").mkdir()
    (folder / "gt/gt.txt").write_text(
        "".join(
            f"{number},{identity},{x - w / 2},{y - h / 2},{w},{h},1,-1,-1\n"
            for number, frame in enumerate(scene(), 1)
            for identity, (x, y, w, h, *_) in enumerate(frame, 1)
        )
    )
    return folder


def library(folder, window=1):
    sequence = read_sequence(folder)
    found = enumerate(sequence.detections.by_frame(sequence.length))
    frames = [(10 + i / sequence.rate, one.boxes, one.scores, one.classes) for i, one in found]
    return list(track_sequence(frames, window, image_size=(640, 480)))


def splitting(results):
    """An existence that some seen rows reach and some do not, and that none is near to."""
    values = np.unique(np.concatenate([tracks.existence[~tracks.coasting] for tracks in results]))
    widest = np.diff(values).argmax()
    return float(values[widest : widest + 2].mean())


def kept(results, least):
    return [sorted(tracks.ids[~tracks.coasting & (tracks.existence >= least)].tolist()) for tracks in results]


def figures(folder, *words):
    result = noougat("eval", *words, "--json", folder / "figures.json", "--overwrite", "-q")
    assert result.status == 0, result.said
    return json.loads((folder / "figures.json").read_text())["inputs"][0]


@pytest.mark.parametrize("window", [1, 16])
def test_text_rows_and_their_count_take_what_reaches_the_setting(sequence, tmp_path, window):
    results = library(sequence, window)
    for least in (None, 0, splitting(results)):
        flags = "--window", window, "--overwrite", *(() if least is None else ("--min-existence", least))
        expected = [identity for frame in kept(results, 0.5 if least is None else least) for identity in frame]
        assert f"{len(expected)} boxes" in noougat("track", sequence, "-o", tmp_path / "a.txt", *flags).said
        assert rows(tmp_path / "a.txt")[:, 1].tolist() == expected
        assert noougat("track", sequence, "-o", tmp_path / "b.txt", "--format", "kitti", *flags).status == 0
        assert read_boxes(tmp_path / "b.txt").ids.tolist() == expected


@pytest.mark.parametrize("window", [1, 16])
def test_a_bag_lists_every_row_on_every_topic(sequence, tmp_path, window):
    online, final = library(sequence), library(sequence, window)
    least = splitting(final)
    assert noougat("track", sequence, "-o", tmp_path / "a.mcap", "--min-existence", least, "--window", window)[0] == 0

    def published(topic, decode, **options):
        return [decode(message.data, **options) for message in Bag(tmp_path / "a.mcap").messages([topic])]

    for topic, decode, results in (("/tracks", decode_tracks, final), ("/forecasts", decode_forecasts, online)):
        for message, tracks in zip(published(topic, decode), results, strict=True):
            assert message.tracks.ids.tolist() == tracks.ids.tolist()
            np.testing.assert_allclose(message.tracks.existence, tracks.existence, atol=1e-3)
            np.testing.assert_allclose(1 / message.tracks.time_to_contact, 1 / tracks.time_to_contact, atol=1e-3)
    predicted, seen = (
        [list(map(int, message.ids)) for message in published(topic, decode_detections, with_ids=True)]
        for topic in ("/predicted_detections", "/tracked_detections")
    )
    assert predicted == [tracks.ids.tolist() for tracks in online]
    assert seen == [one.ids[one.detection_index >= 0].tolist() for one in final]


@pytest.mark.parametrize("window", [1, 16])
def test_eval_scores_the_rows_that_track_writes(sequence, tmp_path, window):
    results = library(sequence, window)
    for least in (0, 0.5, splitting(results)):
        flags = "--window", window, "--min-existence", least
        found = figures(tmp_path, sequence, *flags)
        assert found["min_existence"] == least
        assert found["boxes"] == len(tracked(sequence, tmp_path / f"{least}.txt", *flags))
        expected = score([(read_sequence(sequence), results)], min_existence=least)
        assert {name: found["on_time"][name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_a_recording_is_scored_at_any_setting_whichever_it_was_made_with(sequence, tmp_path):
    least = splitting(library(sequence))
    assert noougat("bag", sequence, "-o", tmp_path / "in.mcap", "--latency", 0.1).status == 0
    assert noougat("track", tmp_path / "in.mcap", "-o", tmp_path / "out.mcap", "--min-existence", least).status == 0
    for flags in (("--min-existence", 0), (), ("--min-existence", least)):
        recorded = figures(tmp_path, tmp_path / "in.mcap", "--results", tmp_path / "out.mcap", *flags)
        afresh = figures(tmp_path, tmp_path / "in.mcap", *flags)
        assert recorded["boxes"] == afresh["boxes"]
        assert recorded["late"]["learned"]["lae"] == pytest.approx(afresh["late"]["learned"]["lae"], abs=1)


def test_only_the_tracks_of_a_bag_that_reach_the_setting_guide_propagation(sequence, tmp_path):
    results = library(sequence)
    least = splitting(results)
    assert noougat("track", sequence, "-o", tmp_path / "a.mcap").status == 0
    guides, shot = read_guides(tmp_path / "a.mcap", least), NamedImage._make([None] * len(NamedImage._fields))
    assert [sorted(guides(shot._replace(stamp=tracks.stamp))) for tracks in results] == kept(results, least)


@pytest.mark.parametrize("command", ["track", "eval", "propagate"])
@pytest.mark.parametrize("value", ["-0.1", "1.5", "nan"])
def test_a_value_out_of_range_is_a_usage_error(sequence, command, value):
    result = noougat(command, sequence, "--min-existence", value)
    assert (result.status, "between 0 and 1" in result.said) == (2, True)
