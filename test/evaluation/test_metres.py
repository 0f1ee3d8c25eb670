"""`noougat eval` in metres: the measures on scenes that can be scored on paper, and the command on a drive."""

import numpy as np
import pytest
from commands import noougat
from pages import Page
from streets import CAR, car_in_base, pose, write, write_scene

from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.reference import trackeval_metrics
from noougat_ros.evaluation.world import scoring
from noougat_ros.evaluation.world.records import HORIZONS, GroundBuilder, Trajectories
from noougat_ros.evaluation.world.truth import WorldTruth

STAMPS = 1.8e9 + np.arange(50) / 10
FAR = np.array([4e5, 5e6, 0])  # a map's coordinates
LENGTHS = {"car": 4.0, "van": 5.0, "pedestrian": 0.6}
SOLID = "x,y,z,length,width,height,yaw"


def places(objects, stamp):
    """Each object is an id, a class and a start, and moves along x at 2 m/s."""
    return FAR + np.array([[x + 2 * (stamp - STAMPS[0]), y, 0] for _, _, x, y in objects])


def truth_of(*objects):
    builder, (ids, classes, *_) = GroundBuilder({"scored": (), "length": ()}), zip(*objects, strict=True)
    for stamp in STAMPS:
        lengths = [LENGTHS[name] for name in classes]
        builder.add(stamp, ids, classes, places(objects, stamp), scored=np.ones(len(ids)), length=lengths)
    robot = np.eye(4)
    robot[:3, 3] = FAR
    return WorldTruth(STAMPS, builder.build(), np.tile(robot, (len(STAMPS), 1, 1)))


def shown_of(*objects, speed=2.0, variance=1.0):
    builder, (ids, classes, *_) = GroundBuilder(scoring.SHOWN), zip(*objects, strict=True)
    row = {
        "velocity": [speed, 0],
        "ahead": np.outer(HORIZONS, [speed, 0]),
        "covariance": [[variance, 0, variance]] * len(HORIZONS),
        "seen": [-0.2, 0],
    }
    for stamp in STAMPS:
        builder.add(stamp, ids, classes, places(objects, stamp), **{key: [row[key]] * len(ids) for key in row})
    return builder.build()


def test_errors_are_metres_from_where_the_object_then_is():
    scorer = scoring.GroundScorer(truth_of((1, "car", 10, 0)), ["car"], {"car"})
    tallies = scorer.with_errors(shown_of((5, "car", 11, 0), speed=2.5), metrics.all_metrics)
    errors = scoring.mean_errors(tallies)
    assert errors["forecast"] == pytest.approx([1, 1.25, 1.5, 2, 2.5], abs=1e-4)
    assert errors["still"] == pytest.approx([0.8, 0.2, 1.2, 3.2, 5.2], abs=1e-4)
    assert (errors["covered"], errors["velocity"]) == ([100, 100, 100, 100, 0], pytest.approx(0.5, abs=1e-4))
    assert metrics.overall(tallies)["MOTP"] == pytest.approx(75)


def test_lookalikes_and_far_objects_are_neither_right_nor_wrong_and_trackeval_agrees():
    truth = truth_of((1, "car", 10, 0), (2, "van", 10, 20), (3, "car", 70, 0), (4, "pedestrian", 10, -20))
    cars = [(1, "car", 10.7, 0.4), (2, "car", 10, 20), (3, "car", 90, 30), (4, "car", 10, -20)]
    scene = truth.judged(shown_of(*cars), "car", {"car"}).scene
    figures = metrics.figures(metrics.all_metrics(scene))
    assert (figures["FP"], figures["FN"]) == (len(STAMPS), 0)  # the car on the pedestrian
    assert metrics.figures(trackeval_metrics(scene, on_ground=True)) == pytest.approx(figures)


def test_a_path_is_not_bridged_over_a_long_gap_or_into_another_objects():
    builder = GroundBuilder({})
    for stamp, key in ((0.0, "a"), (0.1, "a"), (0.2, "b"), (0.3, "b"), (5.0, "b")):
        builder.add(stamp, [key], ["car"], np.array([[10 * stamp, 0, 0]]))
    paths = Trajectories(builder.build(), np.array(builder.stamps))
    found = paths.places(np.array([0, 0, 0, 1, 1]), np.array([0.05, 0.1, 0.15, 2.0, 5.0]))[:, 0]
    np.testing.assert_allclose(found, [0.5, 1, np.nan, np.nan, 50])


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """A bag in which a lidar detector, 0.2 s late, sees a car that drives at 5 m/s. And the same without labels."""
    folder = tmp_path_factory.mktemp("drive")
    scene, frames = write_scene(folder / "scene", frames=50), range(50)
    cars = [CAR[:3] + np.array([np.cos(CAR[6]), np.sin(CAR[6]), 0]) * frame / 2 for frame in frames]
    seen = ([i, "car", *np.linalg.solve(pose(i), [*cars[i], 1])[:3], *car_in_base(i)[3:], 0.9] for i in frames)
    write(scene / "boxes3d/pillars.csv", f"frame,class,{SOLID},score", seen)
    write(scene / "gt.csv", f"frame,id,class,{SOLID},scored", ([i, 7, "car", *cars[i], *CAR[3:], 1] for i in frames))
    flags = "--detections", "none", "--detections-3d", "pillars", "--latency", 0.2
    assert noougat("bag", scene, "-o", folder / "labelled.mcap", *flags).status == 0
    (scene / "gt.csv").unlink()
    assert noougat("bag", scene, "-o", folder / "bare.mcap", *flags).status == 0
    return folder


def test_a_drive_is_scored_in_metres_under_its_own_latency(drive, evaluate, tmp_path):
    figures = evaluate(drive / "labelled.mcap", "--world-frame", "odom", "--report", tmp_path / "report.html")
    (run,) = figures["runs"]
    overall, late = run["overall"], run["overall"]["late"]
    assert (figures["format"], run["inputs"][0]["latency_source"], overall["latency_ms"]["max"]) == (2, "recorded", 200)
    assert (overall["on_time"]["HOTA"] > 85, overall["on_time"]["position_m"] < 0.2) == (True, True)
    assert late["held"]["position_m"] == pytest.approx(5 * 0.2, abs=0.15)
    assert late["forecast"]["position_m"] < 0.3
    for way in late.values():  # two replays agree
        assert way["by_latency"]["HOTA"][run["latencies"].index(0.2)] == pytest.approx(way["HOTA"], abs=0.5)
    texts = set(Page(tmp_path / "report.html").texts)
    assert {"Error against time ahead", "Identities over time", "Distance on the ground", "Ellipse"} <= texts


def test_without_ground_truth_forecasts_are_scored_against_later_estimates(drive, evaluate, capsys):
    overall = evaluate(drive / "bare.mcap", "--world-frame", "odom", "--latency", 0.1)["runs"][0]["overall"]
    ahead = overall["ahead"]
    assert ahead["still"] == pytest.approx([5 * (0.1 + seconds) for seconds in ahead["seconds"]], rel=0.15)
    assert ahead["forecast"][2] < ahead["still"][2] / 3
    assert "on_time" not in overall
    assert "There is no ground truth" in capsys.readouterr().out


def test_parameter_files_are_compared_in_metres_against_another_bags_labels(drive, evaluate, tmp_path):
    words = []
    for name, existence in (("usual", 0.5), ("strict", 1.0)):
        words += ["--params", file := tmp_path / f"{name}.yaml"]
        file.write_text(f"/**:\n  ros__parameters:\n    world_frame: odom\n    min_existence: {existence}\n")
    report = "--report", tmp_path / "report.html"
    usual, strict = evaluate(drive / "bare.mcap", "--truth", drive / "labelled.mcap", *words, *report)["runs"]
    assert usual["overall"]["on_time"]["FN"] < strict["overall"]["on_time"]["FN"]
    assert "usual.yaml does best under latency." in Page(tmp_path / "report.html").texts


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--world-frame", "map"], "no message could be tracked"),
        (["--world-frame", "odom", "--class-map", "car=cow"], "disagree with the ground truth's (car)"),
        (["--world-frame", "odom", "--rules", "kitti"], "--rules is for tracking in pixels"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_the_cause(drive, flags, cause):
    status, said = noougat("eval", drive / "labelled.mcap", *flags)
    assert (status > 0, cause in said) == (True, True), said
