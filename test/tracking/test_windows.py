import itertools
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from scenery import RATE, centres, chaos, distinct_ids, frame, play, same, seen_ids, walkers

from noougat_ros import Tracker, WindowTracker, track_sequence

both_graphs = pytest.mark.parametrize("graph", ["bipartite", "full"])


def test_a_window_of_one_is_online_tracking():
    same(track_sequence(chaos(3), window=1), play(Tracker(), chaos(3)))


@both_graphs
@pytest.mark.parametrize("window", [1, 2, 3, 7, 64, 100, 256, 300, 5000])
def test_any_window_keeps_walkers_apart(window, graph):
    frames = walkers(frames=620, count=3)
    results = list(track_sequence(frames, window, graph=graph))
    assert [tracks.stamp for tracks in results] == [one.stamp for one in frames]
    assert seen_ids(results) == seen_ids(results[:1]) * 620


@both_graphs
@pytest.mark.parametrize("seed", range(8))
def test_results_are_well_formed_on_any_scene(seed, graph):
    frames = list(chaos(seed))
    for one, tracks in zip(frames, track_sequence(frames, 2 + 9 * seed, graph=graph), strict=True):
        rows = tracks.detection_index[tracks.detection_index >= 0]
        assert len(set(tracks.ids)) == len(tracks)
        assert len(set(rows)) == len(rows)
        assert np.isfinite([tracks.boxes, tracks.velocities, tracks.stddev]).all()
        np.testing.assert_array_equal(tracks.scores[tracks.detection_index >= 0], one.scores[rows])


def test_short_gaps_are_filled_and_marked_and_long_ones_are_not():
    hidden = [*range(20, 26), *range(50, 120)]
    frames = [frame(i / RATE, [] if i in hidden else [100 + 3 * i, 300, 40, 80]) for i in range(150)]
    results = list(track_sequence(frames))
    assert distinct_ids(results) == {1}
    for i in range(20, 26):
        assert (results[i].detection_index.tolist(), results[i].coasting.tolist()) == ([-1], [False])
        np.testing.assert_allclose(centres(results[i].boxes), [[100 + 3 * i, 300]], atol=0.1)
    assert all(tracks.coasting.all() for tracks in results[50:120])


def test_hindsight_steadies_boxes():
    truth, frames = walkers(jitter=0.0), walkers(jitter=2.0)

    def error(results):
        pairs = zip(results, truth, strict=True)
        return np.mean([np.abs(tracks.boxes - one.boxes[tracks.detection_index]) for tracks, one in pairs])

    raw = np.mean([np.abs(a.boxes - b.boxes) for a, b in zip(frames, truth, strict=True)])
    assert error(track_sequence(frames)) < error(play(Tracker(), frames)) < raw


def test_hindsight_does_not_round_off_sharp_turns():
    places = 300 + 40 * np.abs(np.arange(120) % 16 - 8.0) / 4
    results = track_sequence([frame(i / RATE, [x, 300, 40, 80]) for i, x in enumerate(places)])
    found = np.array([centres(tracks.boxes)[0, 0] for tracks in results])
    assert np.abs(found - places)[16:].max() < 4


@both_graphs
def test_results_stream_in_bounded_memory(graph):
    tracker, waiting, held = WindowTracker(window=16, graph=graph), 0, []
    for i in range(1600):
        born = np.arange(i // 10 - 2, i // 10 + 1)
        waiting += 1 - len(
            tracker.push(*frame(i / RATE, [[100 + 2 * (i - 10 * k), 400 * (k % 23), 40, 80] for k in born])[:3])
        )
        linker = tracker._engine._linker
        held.append(len(linker._detections) + len(linker.scenes) + len(linker._ended))
        assert waiting < 16 + (graph == "full") * (tracker.settings.max_age * RATE + 1)
    assert max(held[800:]) <= max(held[:800])


def test_an_endless_input_yields_results():
    endless = (frame(i / RATE, [100, 100, 40, 80]) for i in itertools.count())
    assert len(list(itertools.islice(track_sequence(endless, 8), 20))) == 20


def test_dropped_frames_and_restarts_get_a_result_each():
    stamps = [10.0, 10.1, 10.05, 10.1, 10.2, 10.3, 10.25, 10.4, 1.0, 1.1]
    results = list(track_sequence([frame(stamp, [100, 100, 40, 80]) for stamp in stamps], 4))
    assert seen_ids(results) == [[1], [1], [], [], [1], [1], [], [1], [2], [2]]


def test_frames_may_be_tuples_mappings_or_records():
    frames = walkers(frames=10)
    expected = list(track_sequence(frames, 4))
    same(track_sequence([one[:3] for one in frames], 4), expected)
    same(track_sequence([one._asdict() for one in frames], 4), expected)
    same(track_sequence([types.SimpleNamespace(**one._asdict()) for one in frames], 4), expected)
    with pytest.raises(ValueError, match="stamp, boxes, scores"):
        list(track_sequence([(0.0, [])]))
    with pytest.raises(ValueError, match="window must"):
        track_sequence(frames, window=0)


def test_nothing_is_left_to_compile_once_a_tracker_is_made():
    program = """
import numba, scenery, noougat_ros
tracker = noougat_ros.WindowTracker(window=8, graph="full")
kernels = [k for m in list(sys.modules.values()) if m.__name__.startswith("noougat_ros.") for k in vars(m).values()]
count = lambda: sum(len(k.signatures) for k in kernels if isinstance(k, numba.core.dispatcher.Dispatcher))
before = count()
for frame in scenery.chaos(3):
    tracker.push(*frame[:4], embeddings=frame.embeddings, camera_motion=frame.camera_motion)
tracker.flush()
sys.exit(count() - before)
"""
    root = Path(__file__).parents[2]
    assert (
        subprocess.run([sys.executable, "-c", f"import sys; sys.path.append('test'){program}"], cwd=root).returncode
        == 0
    )
