"""Parameter files and results side by side."""

import numpy as np
import pytest
import streets
from commands import noougat
from pages import Page
from scipy.spatial.transform import Rotation
from streets import write_scene
from walkers import rows, write_sequence

from noougat_ros.cli.console import Exit


def params(path, text):
    path.write_text(f"/**:\n  ros__parameters:\n    {text}\n")
    return path


def test_a_parameter_file_scores_as_its_flags_do(tmp_path, evaluate):
    walk = write_sequence(tmp_path / "walk", 30)
    filed = evaluate(walk, "--params", params(tmp_path / "plain.yaml", "forecaster: constant_velocity"))
    assert (filed["format"], filed["label"], filed["changed"]) == (1, "plain.yaml", ["forecaster"])
    assert filed["overall"]["late"] != evaluate(walk)["overall"]["late"]
    strict = evaluate(walk, "--params", params(tmp_path / "strict.yaml", "min_existence: 0.999"))
    assert strict["overall"]["on_time"] == evaluate(walk, "--min-existence", 0.999)["overall"]["on_time"]


def test_runs_are_scored_side_by_side_as_each_is_alone(tmp_path, evaluate, capsys):
    walk, theirs = write_sequence(tmp_path / "walk", 30), [tmp_path / "two.txt", tmp_path / "one.txt"]
    for file, count in zip(theirs, (2, 1), strict=True):
        file.write_text(rows(30, count))
    runs = [("--params", params(tmp_path / "<b>.yaml", "max_age: 2.5")), *(("--results", file) for file in theirs)]
    figures = evaluate(walk, *(word for run in runs for word in run), "--report", tmp_path / "report.html")
    assert "<b>.yaml does best under latency." in capsys.readouterr().out
    assert (figures["format"], [run["label"] for run in figures["runs"]]) == (2, ["<b>.yaml", "two.txt", "one.txt"])
    for run, words in zip(figures["runs"], runs, strict=True):
        alone = evaluate(walk, *words)["overall"]
        assert (run["overall"]["on_time"], run["overall"]["late"]) == (alone["on_time"], alone["late"])
    texts = Page(tmp_path / "report.html").texts
    assert {"Side by side", "<b>.yaml", "walk, with two.txt", "The defaults, but for max_age: 2.5"} <= set(texts)


def test_an_input_that_fails_in_one_run_is_left_out_of_all(tmp_path, evaluate):
    for name in ("a", "b"):
        write_sequence(tmp_path / "in" / name, 10)
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/a.txt").write_text(rows(10))
    runs = evaluate(tmp_path / "in", "--retrack", "--results", tmp_path / "theirs", status=Exit.SOME_FAILED)["runs"]
    assert [[one["name"] for one in run["inputs"]] for run in runs] == [["a"], ["a"]]
    assert runs[0]["failed"][0]["error"].startswith("with theirs: ")
    assert runs[1]["overall"]["on_time"]["HOTA"] == pytest.approx(100)


def test_a_parameter_files_pose_source_is_fed_from_the_bag(tmp_path, evaluate, monkeypatch):
    """The vehicle sways, since the boxes alone can foretell a steady turn."""
    steady, phases = streets.pose, 5 * np.arange(streets.FRAMES) / streets.RATE

    def swaying(frame):
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_euler("z", 0.02 * np.sin(phases[frame])).as_matrix()
        return steady(frame) @ turn

    monkeypatch.setattr(streets, "pose", swaying)
    scene, rates = write_scene(tmp_path / "scene"), streets.TURN + 0.1 * np.cos(phases)
    streets.write(scene / "gyro.csv", "frame,wx,wy,wz", ([i, 0, 0, rate] for i, rate in enumerate(rates)))
    assert noougat("bag", scene, "-o", tmp_path / "d.mcap", "--latency", 0.1).status == 0
    files = [params(tmp_path / f"{source}.yaml", f"pose_source: {source}") for source in ("off", "tf", "imu")]
    runs = evaluate(tmp_path / "d.mcap", *(word for file in files for word in ("--params", file)))["runs"]
    assert [run["inputs"][0]["notes"] for run in runs] == [[]] * 3
    off, *moving = (run["overall"]["late"]["learned"]["lae"]["error_px"] for run in runs)
    assert max(moving) < 0.5 * off
