import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch
from commands import noougat
from filming import SIZE, picture
from scenery import corners, distinct_ids, play, walkers

from noougat_ros import Tracker
from noougat_ros.learning import holdout, run, training
from noougat_ros.learning.export import Exporter, Model
from noougat_ros.tracking.weights import MANIFEST, MODELS, TENSORS

QUICK = ("--rounds", "3", "--clips", "20", "--filmed-clips", "2", "--device", "cpu")
FORMAT_1 = Path(__file__).parents[1] / "stored/format_1"


@pytest.fixture(scope="module", autouse=True)
def one_trace():
    """Tracing is most of a tiny run's time, and depends only on the networks' size."""
    traces, trace = {}, Exporter.__init__

    def reuse(self, model):
        size = len(model.association.steps)
        if size not in traces:
            trace(self, model)
            traces[size] = self._traces
        self._model, self._traces = model, traces[size]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Exporter, "__init__", reuse)
        yield


@pytest.fixture(scope="module")
def sequence(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "yard"
    rows = {"gt": [], "det": []}
    for name in ("gt", "det", "img1"):
        (folder / name).mkdir(parents=True)
    for i in range(60):
        places = [[100 + 3 * i, 100, 40, 90], [500 - 2 * i, 250, 40, 90], [320, 60 + 3 * i, 30, 60]]
        cv2.imwrite(str(folder / f"img1/{i + 1:06}.jpg"), picture(places))
        for number, (left, top, right, bottom) in enumerate(corners(places)):
            rows["gt"].append(f"{i + 1},{number + 1},{left},{top},{right - left},{bottom - top},1,1,1\n")
            rows["det"].append(f"{i + 1},-1,{left + i % 2},{top},{right - left},{bottom - top},0.9\n")
    for name, lines in rows.items():
        (folder / name / f"{name}.txt").write_text("".join(lines))
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nframeRate=30\nimWidth={SIZE[0]}\nimHeight={SIZE[1]}\n")
    return folder


@pytest.fixture(scope="module")
def trained(sequence):
    assert noougat("train", sequence, "-o", sequence.parent / "weights", *QUICK).status == 0
    return sequence.parent / "weights"


def test_weights_from_scratch_track(trained):
    assert sorted(file.name for file in trained.iterdir()) == sorted([MANIFEST, TENSORS, *MODELS])
    assert len(distinct_ids(play(Tracker(weights=trained), walkers()))) == 8


@pytest.fixture
def unfinished(sequence, tmp_path, monkeypatch):
    run_round = training.Trainer.run_round

    def interrupted(self, number):
        if number == 2:
            raise KeyboardInterrupt
        return run_round(self, number)

    with monkeypatch.context() as patch:
        patch.setattr(training.Trainer, "run_round", interrupted)
        assert noougat("train", sequence, "-o", tmp_path, *QUICK).status == 130


def test_an_interrupted_run_resumes_to_the_same_weights(sequence, trained, tmp_path, unfinished):
    assert [file.name for file in tmp_path.iterdir()] == [run.CHECKPOINT]
    assert "other seed" in noougat("train", sequence, "-o", tmp_path, *QUICK, "--seed", "1").said
    assert noougat("train", sequence, "-o", tmp_path, *QUICK).status == 0
    assert (tmp_path / TENSORS).read_bytes() == (trained / TENSORS).read_bytes()


def test_a_checkpoint_in_format_1_is_trained_on_to_the_end(sequence, tmp_path, unfinished):
    with safetensors.safe_open(tmp_path / run.CHECKPOINT, "pt") as file:
        plan = json.loads(file.metadata()["training"])
    del plan["caution"], plan["hold_out"]
    old = safetensors.torch.load_file(FORMAT_1 / TENSORS)
    tensors = {f"model/{name}": tensor for name, tensor in old.items()}
    tensors["association.Muon/0/momentum_buffer"] = torch.zeros_like(old["association.read_node.weight"])
    safetensors.torch.save_file(tensors, tmp_path / run.CHECKPOINT, {"training": json.dumps(plan), "rounds": "2"})
    assert noougat("train", sequence, "-o", tmp_path, *QUICK).status == 0
    assert 0 < (Model.load(str(tmp_path)).association.link.weight - old["association.link.weight"]).abs().max() < 0.2
    assert len(distinct_ids(play(Tracker(weights=tmp_path), walkers()))) == 8


def test_labels_alone_and_scenes_held_out_leave_no_trace_of_the_rest(sequence, tmp_path, monkeypatch, capsys):
    """Two runs whose data differ in all that they were told not to use, and which may not read trained weights."""
    monkeypatch.setattr(Model, "load", None)
    monkeypatch.setattr(holdout, "CLIPS", 12)
    for name in ("plain/a", "plain/b", "more/a", "more/b"):
        shutil.copytree(sequence, tmp_path / name)
    for part in ("det", "img1"):
        shutil.rmtree(tmp_path / "plain/a" / part)
    labels = tmp_path / "more/b/gt/gt.txt"
    labels.write_text("".join(labels.read_text().splitlines(True)[:90]))
    for name in ("plain", "more"):
        flags = "--labels-only", "--hold-out", "0.5", *QUICK
        assert noougat("train", tmp_path / name, "-o", tmp_path / f"{name}.out", *flags).status == 0
        rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()[1:]]
        assert [row[1:3] for row in rows] == [["1", "new"], ["1", "shipped"]]
        assert float(rows[1][3]) > 60
    assert (tmp_path / "plain.out" / TENSORS).read_bytes() == (tmp_path / "more.out" / TENSORS).read_bytes()


def test_caution_changes_nothing_but_the_belief_in_detections(sequence, trained, tmp_path):
    assert noougat("train", sequence, "-o", tmp_path, *QUICK, "--caution", "2").status == 0
    plain, cautious = (safetensors.torch.load_file(folder / TENSORS) for folder in (trained, tmp_path))
    changes = {name: (cautious[name] - plain[name]).sum().item() for name in plain}
    assert {name: change for name, change in changes.items() if change} == pytest.approx({"association.real.bias": -2})


def test_one_scene_cannot_be_held_out(sequence, tmp_path):
    assert "two scenes" in noougat("train", sequence, "-o", tmp_path, "--hold-out", "0.2").said


def changed_networks(weights):
    adapted, shipped = Model.load(str(weights)).state_dict(), Model.load("").state_dict()
    return {name.split(".")[0] for name in shipped if not torch.equal(adapted[name], shipped[name])}


def write_orbits(path, frames):
    """Boxes that go round twice a second, as nothing in training does."""
    turns = np.arange(frames)[:, None] * 4 * np.pi / 30 + np.arange(3)
    lefts, tops = 200 + 250 * np.arange(3) + 25 * np.cos(turns), 300 + 25 * np.sin(turns)
    rows = (f"{i + 1},-1,{lefts[i, k]},{tops[i, k]},60,60,0.9\n" for i in range(frames) for k in range(3))
    path.write_text("".join(rows))
    return np.stack([lefts, tops, lefts + 60, tops + 60], -1)


def forecast_error(boxes, weights):
    tracker, errors = Tracker(weights=weights), []
    for number, (now, later) in enumerate(zip(boxes, boxes[3:], strict=False)):
        tracker.update(number / 30, now, [0.9] * 3)
        errors.append(np.abs(tracker.forecast((number + 3) / 30).boxes - later).mean())
    return np.mean(errors[20:])


def test_a_recording_without_labels_teaches_its_motion_and_nothing_else(tmp_path):
    boxes, flags = write_orbits(tmp_path / "det.txt", 400), ("--rounds", "1", "--clips", "100")
    assert "model-labelled" in noougat("train", tmp_path / "det.txt", "-o", tmp_path / "weights", *flags).said
    assert changed_networks(tmp_path / "weights") == {"motion"}
    assert forecast_error(boxes[:80], tmp_path / "weights") < 0.9 * forecast_error(boxes[:80], "")


def test_adapting_that_harms_the_forecasts_is_undone(sequence, tmp_path):
    noougat("bag", sequence, "-o", tmp_path / "yard.mcap", "--no-images")
    flags = "--rounds", "1", "--clips", "8", "--learning-rate", "0.2"
    assert "stay as they were" in noougat("train", tmp_path / "yard.mcap", "-o", tmp_path / "weights", *flags).said
    assert json.loads((tmp_path / "weights" / MANIFEST).read_text())["training"]["adapt"]
    assert not changed_networks(tmp_path / "weights")


@pytest.mark.parametrize(
    ("frames", "flags", "cause"), [(30, (), "40 frames"), (60, ("--motion-clips", "0"), "can only adapt")]
)
def test_a_run_that_could_learn_nothing_is_refused(tmp_path, frames, flags, cause):
    write_orbits(tmp_path / "det.txt", frames)
    assert cause in noougat("train", tmp_path / "det.txt", "-o", tmp_path / "weights", *flags).said
    assert not (tmp_path / "weights").exists()


def test_finished_weights_and_other_files_are_never_replaced(sequence, trained):
    assert "finished weights" in noougat("train", sequence, "-o", trained).said
    assert "something else" in noougat("train", sequence, "-o", sequence).said


def test_data_without_objects_is_refused(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,10,10,20,20,0.9\n")
    assert "no run of 10 frames" in noougat("train", tmp_path / "det.txt", "-o", tmp_path / "weights").said
