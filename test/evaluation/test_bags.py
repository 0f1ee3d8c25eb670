"""`noougat eval` on bags, one or many."""

import pytest
from clusters import loopback_cluster
from walkers import RATE, START, messages, rows, stamp_of, write_bag, write_sequence

from noougat_ros.cli import main
from noougat_ros.cli.console import Exit
from noougat_ros.core import SECOND
from noougat_ros.formats.messages.definitions import TOPIC_TYPES
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.topics import TopicSink


def truth(**changes):
    return messages("/ground_truth", latency=0, ids=True, **changes)


def lae(figures, measure):
    return {way: one["lae"][measure] for way, one in figures["late"].items()}


def node_recording(path, *extra, latency=0.1, outputs=tuple(TOPIC_TYPES), **settings):
    """What a recorder would hold of the node's pipeline, with a wait before the first frame and after the last."""
    recorded, now = [], START - 2 * SECOND
    pipeline = Pipeline(PipelineSettings.of(settings), lambda: now, print, defer=lambda job: job())
    pipeline.sinks.append(
        TopicSink(pipeline, lambda topic, data: recorded.append((f"/front/{topic}", now, data)), outputs.__contains__)
    )
    for _, received, data in [*messages("/front/detections", latency=latency), (None, stamp_of(100), None)]:
        while pipeline.scheduler.due < received:
            now = pipeline.scheduler.due
            pipeline.tick()
        now = received
        if data:
            pipeline.receive(data)
    return write_bag(path, recorded, *extra, types={f"/front/{name}": kind for name, kind in TOPIC_TYPES.items()})


def test_without_truth_a_bag_gives_its_latency_and_its_forecasts_accuracy(tmp_path, evaluate):
    bag = write_bag(
        tmp_path / "drive.mcap", messages("/detections", latency=lambda frame: 0.07 + 0.04 * (frame % 4 == 0))
    )
    figures = evaluate(bag)["inputs"][0]
    assert (figures["latency_source"], figures["rules"]) == ("recorded", None)
    assert figures["latency_seen_ms"]["histogram"] == {"ms": [70, 110], "frames": [45, 15]}
    errors = lae(figures, "error_px")
    assert errors["held"] == pytest.approx(11.25, abs=0.5)  # 5 px a frame; two frames late, or three one time in four
    assert max(errors["constant_velocity"], errors["learned"]) < 2.5
    given = evaluate(bag, "--latency", 0.2)["inputs"][0]
    assert lae(given, "error_px")["held"] == pytest.approx(20, abs=0.5)
    assert given["latency_seen_ms"] == figures["latency_seen_ms"]


@pytest.mark.parametrize(
    ("stamp", "latency", "cause"),
    [
        (stamp_of, 0.0, "equal the stamps"),
        (lambda frame: 0, 0.1, "zero stamp"),
        (lambda frame: stamp_of(frame) - START + SECOND, 0.1, "s from the stamps"),
    ],
)
def test_receive_times_that_tell_no_latency_are_not_taken_for_one(tmp_path, evaluate, stamp, latency, cause):
    bag = write_bag(tmp_path / "drive.mcap", messages("/detections", latency=latency, stamp=stamp))
    figures = evaluate(bag)["inputs"][0]
    assert (figures["latency_source"], "latency_seen_ms" in figures) == ("assumed", False)
    assert cause in " ".join(figures["notes"])


def test_late_repeated_and_stray_stamps_cost_only_their_frames(tmp_path, evaluate):
    faults = {10: stamp_of(8), 20: stamp_of(19), 30: stamp_of(30) + 3600 * SECOND, 40: stamp_of(40) - 3600 * SECOND}
    detections = messages("/detections", stamp=lambda frame: faults.get(frame, stamp_of(frame)))
    figures = evaluate(write_bag(tmp_path / "drive.mcap", detections, truth()))["inputs"][0]
    assert (figures["frames"], figures["on_time"]["FN"], figures["on_time"]["IDSW"]) == (56, 12, 0)


def test_a_looping_bag_is_scored_without_truth_and_refused_with_it(tmp_path, evaluate, capsys):
    looping = list(messages("/detections", range(120), stamp=lambda frame: stamp_of(frame % 60)))
    figures = evaluate(write_bag(tmp_path / "loop.mcap", looping), "--latency", 0.1, "--report", tmp_path / "r.html")
    assert (figures["overall"]["frames"], figures["overall"]["tracks"]) == (120, 6)
    evaluate(write_bag(tmp_path / "labelled.mcap", looping, truth()), status=Exit.FAILED)
    assert "step back" in capsys.readouterr().err


def test_truth_scores_the_same_from_a_topic_a_file_a_folder_and_another_bag(tmp_path, evaluate):
    folder = write_sequence(tmp_path / "walk")
    bare = write_bag(tmp_path / "bare.mcap", messages("/detections"))
    labelled = write_bag(tmp_path / "labelled.mcap", messages("/detections"), truth())
    named = write_bag(tmp_path / "named.mcap", messages("/detections"), messages("/sim/boxes", latency=0, ids=True))
    expected = lae(evaluate(labelled)["overall"], "HOTA")
    for words in ([bare, "--truth", source] for source in (folder, folder / "gt/gt.txt", labelled)):
        assert lae(evaluate(*words)["overall"], "HOTA") == pytest.approx(expected)
    assert lae(evaluate(named, "--truth", "/sim/boxes")["overall"], "HOTA") == pytest.approx(expected)


def test_rows_follow_the_stamps_if_the_detector_left_frames_out(tmp_path, evaluate, capsys):
    (tmp_path / "gt.txt").write_text(rows())
    bag = write_bag(tmp_path / "drive.mcap", messages("/detections", [*range(20), *range(22, 57)]))
    evaluate(bag, "--truth", tmp_path / "gt.txt", status=Exit.FAILED)
    assert "--rate" in capsys.readouterr().err
    figures = evaluate(bag, "--truth", tmp_path / "gt.txt", "--rate", RATE)["inputs"][0]
    assert (figures["on_time"]["FN"], figures["on_time"]["FP"]) == (6, 0)
    assert figures["notes"] == ["Ground-truth frames after the last message are not scored: 3"]


def test_truth_from_another_time_is_refused(tmp_path, evaluate, capsys):
    bag = write_bag(tmp_path / "drive.mcap", messages("/detections"), truth(frames=range(500, 560)))
    evaluate(bag, status=Exit.FAILED)
    assert "runs from" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labelled", "detected", "expected"),
    [
        (("car", "car", "Person"), ("car", "bus", "person"), {"car": 50, "person": 100}),
        (("car", "car", "person"), ("2", "2", "0"), {"all": 100}),
        (("1", "1", "1"), ("0", "0", "1"), {"all": 100}),
    ],
)
def test_classes_are_scored_apart_where_both_sides_name_them(tmp_path, evaluate, labelled, detected, expected):
    bag = write_bag(tmp_path / "drive.mcap", messages("/detections", classes=detected), truth(classes=labelled))
    assert {name: one["MOTA"] for name, one in evaluate(bag)["overall"]["on_time"]["classes"].items()} == expected


@pytest.mark.parametrize("name", ["mot17-val/MOT17-09", "kitti-val/0002"])
def test_a_sequence_and_its_bag_score_the_same(data, tmp_path, evaluate, name):
    assert main(["bag", str(data / "boxes" / name), "-o", str(tmp_path / "copy.mcap"), "--latency", "0.15"]) == 0
    folder, bag = evaluate(data / "boxes" / name, "--latency", 0.15), evaluate(tmp_path / "copy.mcap")
    assert bag["inputs"][0]["rules"] == name.partition("-")[0]
    assert bag["overall"]["on_time"]["HOTA"] == pytest.approx(folder["overall"]["on_time"]["HOTA"], abs=0.01)
    assert lae(bag["overall"], "HOTA") == pytest.approx(lae(folder["overall"], "HOTA"), abs=0.01)


def test_another_trackers_topic_is_scored_with_its_own_latency(tmp_path, evaluate):
    theirs = messages("/sort/objects", latency=0.2, ids=True)
    figures = evaluate(write_bag(tmp_path / "d.mcap", messages("/detections"), theirs), "--results", "/sort/objects")
    assert figures["overall"]["latency_seen_ms"]["median"] == 200
    assert lae(figures["overall"], "error_px")["held"] == pytest.approx(20)


@pytest.mark.parametrize("measure", ["HOTA", "IoU"])
def test_a_recording_of_the_node_scores_as_its_replay_does(tmp_path, evaluate, measure):
    late = {"latency": 0.15}  # at 0.1 s a held box's IoU lies exactly on a threshold, where rounding decides
    bag = node_recording(
        tmp_path / "live.mcap", messages("/front/detections", **late), truth() if measure == "HOTA" else [], **late
    )
    live, replay = evaluate(bag)["inputs"][0], evaluate(bag, "--retrack")["inputs"][0]
    assert (live["results"], replay["results"]) == ("/front/tracked_detections", None)
    scores = lae(live, measure)
    assert scores.pop("published") > scores["held"] + 20
    assert scores == pytest.approx(lae(replay, measure), abs=0.01)


@pytest.mark.parametrize("outputs", [("tracked_detections",), ("tracks",), ("forecasts",)])
def test_any_one_of_the_nodes_topics_is_enough(tmp_path, evaluate, outputs):
    figures = evaluate(node_recording(tmp_path / "live.mcap", truth(), outputs=outputs))["overall"]
    assert (figures["frames"], figures["on_time"]["IDF1"]) == (60, 100)


def test_results_may_lie_in_a_bag_of_their_own(tmp_path, evaluate):
    bag = write_bag(tmp_path / "drive.mcap", messages("/detections"), truth())
    figures = evaluate(bag, "--results", node_recording(tmp_path / "live.mcap", window=8))["inputs"][0]
    assert figures["on_time"]["IDF1"] == 100
    assert lae(figures, "HOTA")["learned"] == pytest.approx(lae(evaluate(bag)["overall"], "HOTA")["learned"], abs=0.01)


def test_a_bag_cut_short_is_scored_and_marked_partial(tmp_path, evaluate, capsys):
    bag = write_bag(tmp_path / "cut.mcap", messages("/detections", range(1500)))
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size * 3 // 4])
    figures = evaluate(bag, "--latency", 0.1, status=Exit.PARTIAL)["inputs"][0]
    assert figures["partial"]
    assert 0 < figures["frames"] < 1500
    assert "cut (partial)" in capsys.readouterr().out


@pytest.mark.parametrize("way", ["serial", "jobs", "cluster"])
def test_one_bad_bag_is_reported_and_the_rest_of_a_fleet_finish(tmp_path, evaluate, capsys, monkeypatch, way):
    for robot, latency in (("a", 0.05), ("b", 0.1), ("c", 0.15)):
        (tmp_path / "fleet" / robot).mkdir(parents=True)
        write_bag(tmp_path / "fleet" / robot / "run.mcap", messages("/detections", latency=latency))
    (tmp_path / "fleet/b/run.mcap").write_bytes(b"not a bag")

    def run(*flags):
        monkeypatch.chdir(tmp_path)
        return evaluate("fleet", *flags, status=Exit.SOME_FAILED)

    if way == "cluster":
        with loopback_cluster(2) as address:
            figures = run("--cluster", address)
    else:
        figures = run("--jobs", 2 if way == "jobs" else 1)
    assert {one["name"]: one["latency_ms"]["max"] for one in figures["inputs"]} == {"a/run.mcap": 50, "c/run.mcap": 150}
    assert [failure["path"] for failure in figures["failed"]] == ["fleet/b/run.mcap"]
    assert lae(figures["overall"], "error_px")["held"] == pytest.approx(10, abs=0.5)
    assert "fleet/b/run.mcap" in capsys.readouterr().err
