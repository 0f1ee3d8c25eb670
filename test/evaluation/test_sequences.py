"""`noougat eval` on sequences and text files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from trackeval_reference import trackeval_scores
from walkers import rows, write_sequence

from noougat_ros import track_sequence
from noougat_ros.cli import main
from noougat_ros.cli.console import Exit
from noougat_ros.evaluation.scoring import score, seen
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.sequence import find_sequences, read_sequence


@pytest.fixture
def walk(tmp_path):
    return write_sequence(tmp_path / "walk")


def tracked(sequence, **settings):
    by_frame = zip(sequence.stamps, sequence.detections.by_frame(sequence.length), strict=True)
    frames = [(stamp, found.boxes, found.scores, found.classes.clip(0)) for stamp, found in by_frame]
    return list(track_sequence(frames, **{"window": 1, "image_size": sequence.image_size, **settings}))


def test_forecasts_win_back_most_of_what_latency_costs(walk, evaluate, capsys):
    figures = evaluate(walk)["inputs"][0]
    late = {way: one["lae"]["HOTA"] for way, one in figures["late"].items()}
    assert (figures["latency_source"], figures["latency_ms"]["median"]) == ("assumed", 100)
    assert figures["on_time"]["HOTA"] > 95
    assert late["held"] < 65 < 85 < min(late["constant_velocity"], late["learned"])
    assert f"{late['learned']:.1f} with the learned forecast" in capsys.readouterr().out


def test_a_slow_pipeline_skips_frames_but_is_scored_whole_on_time(walk, evaluate):
    quick, slow = (evaluate(walk, "--latency", 0, "--processing-time", time)["overall"] for time in (0.01, 0.1))
    assert (quick["skipped_frames"], slow["skipped_frames"]) == (0, 29)
    assert slow["on_time"] == quick["on_time"]
    assert slow["late"]["held"]["lae"]["HOTA"] < quick["late"]["held"]["lae"]["HOTA"] - 10


def test_a_window_changes_the_on_time_scores_and_leaves_forecasts_online(walk, evaluate):
    kept = [row for row in rows(ids=False).splitlines(keepends=True) if not row.startswith(("20,", "21,", "22,"))]
    (walk / "det/det.txt").write_text("".join(kept))
    online, offline = (evaluate(walk, "--window", window)["inputs"][0] for window in (1, 32))
    sequence = read_sequence(walk)
    assert offline["on_time"]["HOTA"] == pytest.approx(score([(sequence, tracked(sequence, window=32))])["HOTA"])
    assert (offline["window"], offline["late"]) == (32, online["late"])


def test_another_trackers_rows_are_scored_however_they_are_given(walk, evaluate, tmp_path):
    (tmp_path / "theirs").mkdir()
    file = tmp_path / "theirs/walk.txt"
    file.write_text(rows(count=2) + "5,-1,300,300,9,9,1,-1,-1,-1\n")
    ways = [(walk, "--results", file), (walk, "--results", file.parent), (file, "--truth", walk)]
    for words in [*ways, (file.parent, "--truth", tmp_path), (file, "--truth", walk / "gt/gt.txt")]:
        figures = evaluate(*words)["inputs"][0]
        assert (figures["on_time"]["MOTA"], figures["seconds"]) == pytest.approx((200 / 3, 59 / 20))
        assert (figures["results"], list(figures["late"])) == ("walk.txt", ["held", "constant_velocity"])
    assert evaluate(file, "--truth", walk, "--retrack")["inputs"][0]["results"] is None


def test_kitti_in_its_own_layout_is_scored_by_class(evaluate, tmp_path):
    def text(*objects):
        return "".join(
            f"{frame} {identity} {kind} {truncated} 0 0 {x} 50 {x + 60} 120 1 1 1 0 0 0 0\n"
            for frame in range(10)
            for identity, kind, truncated, x in objects
        )

    labels = (
        (0, "Car", 0, 0),
        (1, "Pedestrian", 0, 100),
        (2, "Van", 0, 200),
        (3, "Car", 1, 300),
        (-1, "DontCare", 0, 400),
    )
    found = [(-1, "Car", 0, x) for x in (0, 200, 300, 400)]
    for folder, objects in (("label_02", labels), ("det_02", found)):
        (tmp_path / "kitti" / folder).mkdir(parents=True)
        (tmp_path / "kitti" / folder / "0000.txt").write_text(text(*objects))
    scores = evaluate(tmp_path / "kitti")["overall"]["on_time"]
    assert {name: one["MOTA"] for name, one in scores["classes"].items()} == {"car": 100, "pedestrian": 0}
    assert scores["MOTA"] == 50


def test_recall_is_binned_by_visibility(walk, evaluate, tmp_path):
    lines = [line.split(",") for line in rows().splitlines()]
    visibility = {"1": "1.0", "2": "0.95", "3": "0.15"}
    (walk / "gt/gt.txt").write_text("".join(",".join([*row[:7], "1", visibility[row[1]]]) + "\n" for row in lines))
    (tmp_path / "first.txt").write_text(rows(count=1))
    recall = evaluate(walk, "--results", tmp_path / "first.txt")["overall"]["recall_by_visibility"]
    assert recall == {"tracker": [None, 0, *[None] * 7, 50], "detector": [None, 100, *[None] * 7, 100]}


@pytest.mark.parametrize("truth", [True, False])
@pytest.mark.parametrize(("frames", "detections"), [(1, rows(1, ids=False)), (60, "")])
def test_next_to_nothing_still_gives_a_report(evaluate, tmp_path, truth, frames, detections):
    folder = write_sequence(tmp_path / "little", frames, truth=truth)
    (folder / "det/det.txt").write_text(detections)
    figures = evaluate(folder, "--report", tmp_path / "report.html")["overall"]
    assert figures["late"]["held"]["lae"] == ({"HOTA": 0} if truth else {})
    assert "nan" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--results", rows(ids=False), "no ids"),
        ("--results", rows() + rows(1), "frame 1 have the same id"),
        ("--results", rows(61), "past the end"),
        ("--results", "3,1,nan,0,10,10,1\n", "frame 3 has a box whose coordinates are not finite"),
        ("--truth", rows(ids=False), "same id"),
        ("--truth", "", "no box"),
    ],
)
def test_faulty_rows_are_refused_with_the_cause(walk, evaluate, tmp_path, capsys, flag, text, cause):
    (tmp_path / "rows.txt").write_text(text)
    assert evaluate(walk, flag, tmp_path / "rows.txt", status=Exit.FAILED) is None
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("latency", ["100", "-1", "nan", "soon"])
def test_a_latency_that_is_not_in_seconds_is_a_usage_error(walk, capsys, latency):
    with pytest.raises(SystemExit):
        main(["eval", str(walk), f"--latency={latency}"])
    assert "0.08 for 80 ms" in capsys.readouterr().err


def test_no_output_replaces_an_input_or_an_earlier_result(walk, tmp_path):
    earlier = tmp_path / "earlier.json"
    earlier.write_text("kept")
    assert main(["eval", str(walk), "--json", str(earlier)]) == Exit.FAILED
    assert main(["eval", str(walk), "--json", str(walk / "gt/gt.txt"), "--overwrite"]) == Exit.FAILED
    assert (earlier.read_text(), (walk / "gt/gt.txt").read_text()) == ("kept", rows())


def test_score_wants_a_result_for_every_frame(walk):
    sequence = read_sequence(walk)
    exact = [(found.ids, found.boxes, None) for found in sequence.truth.by_frame(sequence.length)]
    assert score([(sequence, exact[::4])], stride=4)["HOTA"] == pytest.approx(100)
    with pytest.raises(ValueError, match="60 frames to score, but 59 results"):
        score([(sequence, exact[1:])])


@pytest.mark.parametrize(
    ("rules", "classes", "lag"), [("mot17", ["pedestrian"], 3), ("kitti", ["car", "pedestrian"], 1)]
)
def test_scores_on_real_data_equal_trackevals(data, evaluate, tmp_path, rules, classes, lag):
    names = {"mot17": ("MOT17-02", "MOT17-09"), "kitti": ("0001", "0016")}[rules]
    for name in names:
        shutil.copytree(data / "boxes" / f"{rules}-val" / name, tmp_path / "sequences" / name)
    (tmp_path / "results").mkdir()
    prompt, late = [], []
    for sequence in map(read_sequence, find_sequences(tmp_path / "sequences")):
        ids, boxes, labels = zip(*map(seen, tracked(sequence)), strict=True)
        frames = np.repeat(np.arange(sequence.length), list(map(len, ids)))
        ids, boxes, labels = map(np.concatenate, (ids, boxes, labels))
        table = np.column_stack([frames + 1, ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], np.ones(len(ids)), labels])
        np.savetxt(tmp_path / "results" / f"{sequence.name}.txt", table, "%.12g", ",")
        for runs, delay in ((prompt, 0), (late, lag)):
            results = Boxes.of(boxes, frames=frames + delay, ids=ids, classes=labels)
            runs.append((sequence.length, sequence.truth, sequence.ignore, results))
    figures = evaluate(tmp_path / "sequences", "--results", tmp_path / "results")["overall"]
    for name in classes:
        assert figures["on_time"]["classes"][name] == pytest.approx(trackeval_scores(rules, name, prompt), abs=0.01)
    held = np.mean([trackeval_scores(rules, name, late)["HOTA"] for name in classes])
    assert figures["late"]["held"]["lae"]["HOTA"] == pytest.approx(held, abs=0.01)


def test_trackeval_can_compute_the_table_itself(walk, evaluate):
    ours, theirs = (evaluate(walk, *flag)["overall"]["on_time"]["classes"]["all"] for flag in ([], ["--trackeval"]))
    assert theirs == pytest.approx(ours)


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs/evaluation.md").read_text("utf-8")
    write_sequence(tmp_path / "MOT17-02")
    monkeypatch.chdir(tmp_path)
    exec(manual.partition("```python")[2].partition("```")[0], {})
    assert float(capsys.readouterr().out) > 90
