"""Floors on real data, a point under the figures in docs/results/accuracy.md, since CPUs round differently."""

import numpy as np
import pytest

from noougat_ros import Frame, Tracker, track_sequence
from noougat_ros.evaluation.scoring import score
from noougat_ros.formats.sequence import find_sequences, read_sequence
from noougat_ros.tracking import networks
from noougat_ros.tracking.graph import MERGING

NOTHING = ([], [], [])


def frames_of(sequence, stride=1):
    found = list(sequence.detections.by_frame(sequence.length))[::stride]
    return [
        Frame(t, one.boxes, one.scores, one.classes) for t, one in zip(sequence.stamps[::stride], found, strict=True)
    ]


def sequences(data, name):
    return [read_sequence(folder) for folder in find_sequences(data / "boxes" / f"{name}-val")]


def late_runs(sequence, frames, latency, images=None):
    """Results on time, held until they are `latency` old, and forecast for then. Images are one frame late."""
    tracker, lag = Tracker(image_size=sequence.image_size), int(np.ceil(latency / frames[1].stamp - 1e-6))
    results, forecasts, shown = [], [], 0
    for index, one in enumerate(frames):
        while images and shown < min(index + lag, len(frames)):
            tracker.observe(frames[shown].stamp, images(shown))
            shown += 1
        results.append(tracker.update(*one[:4]))
        forecasts.append(tracker.forecast(one.stamp + lag * frames[1].stamp))
    return [(sequence, run[: len(frames)]) for run in (results, [NOTHING] * lag + results, [NOTHING] * lag + forecasts)]


def hotas(runs, stride=1):
    return [score(kind, stride=stride)["HOTA"] for kind in zip(*runs, strict=True)]


@pytest.mark.parametrize(
    ("name", "stride", "floor", "late_floor"),
    [("dance", 1, 66.5, 59.4), ("dance", 4, 65.3, 52.3), ("mot17", 1, 69.9, 66.0), ("kitti", 1, 57.5, 55.5)],
)
def test_online_accuracy(data, name, stride, floor, late_floor):
    runs = [late_runs(sequence, frames_of(sequence, stride), 0.1) for sequence in sequences(data, name)]
    on_time, held, forecast = hotas(runs, stride)
    assert on_time >= floor
    assert forecast >= late_floor
    assert forecast > held


@pytest.mark.parametrize(("name", "floor"), [("dance", 69.9), ("mot17", 72.6), ("kitti", 59.3)])
def test_offline_accuracy(data, name, floor):
    runs = [(one, track_sequence(frames_of(one), image_size=one.image_size)) for one in sequences(data, name)]
    assert score(runs)["HOTA"] >= floor


@pytest.mark.parametrize(("name", "floor"), [("dance", 66.6), ("mot17", 68.7), ("kitti", 57.1)])
def test_the_commercial_weights_accuracy(data, name, floor):
    def results(sequence):
        return track_sequence(frames_of(sequence), 1, image_size=sequence.image_size, weights="commercial")

    assert score((one, results(one)) for one in sequences(data, name))["HOTA"] >= floor


def test_only_the_full_graph_merges_past_tracks_and_it_scores_higher(data, monkeypatch):
    link, merges, hota = networks.link, {"bipartite": 0, "full": 0}, {}

    def counted(scorer, tails, heads, scenes, level, *rest):
        assignment = link(scorer, tails, heads, scenes, level, *rest)
        merges[graph] += (level == MERGING) * (assignment.predecessors >= 0).sum()
        return assignment

    monkeypatch.setattr(networks, "link", counted)
    scenes = sequences(data, "mot17")
    for graph in merges:
        runs = [(one, track_sequence(frames_of(one), 4, graph=graph, image_size=one.image_size)) for one in scenes]
        hota[graph] = score(runs)["HOTA"]
    assert merges["bipartite"] == 0 < merges["full"]
    assert hota["full"] > hota["bipartite"]


def test_images_win_back_much_of_a_long_latency(data):
    sequence = read_sequence(data / "boxes/mot17-val/MOT17-09")
    footage = read_sequence(data / "video/MOT17-09").footage
    start = len(footage) - sequence.length
    *_, blind = late_runs(sequence, frames_of(sequence), 0.3)
    *_, watching = late_runs(sequence, frames_of(sequence), 0.3, lambda index: footage.image(start + index))
    assert score([watching])["HOTA"] > score([blind])["HOTA"] + 2
