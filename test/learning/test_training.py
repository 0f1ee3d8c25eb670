import json

import cv2
import pytest
from commands import noougat
from filming import SIZE, picture
from scenery import corners, distinct_ids, play, walkers

from noougat_ros import Tracker
from noougat_ros.learning import run, training
from noougat_ros.learning.export import Exporter, Model
from noougat_ros.tracking.networks import MANIFEST, MODELS, TENSORS

QUICK = ("--rounds", "3", "--clips", "20", "--filmed-clips", "2", "--device", "cpu")


@pytest.fixture(scope="module", autouse=True)
def one_trace():
    """Tracing is most of a tiny run's time, and does not depend on the weights."""
    traces = Exporter(Model())._traces

    def reuse(self, model):
        self._model, self._traces = model, traces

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


def test_an_interrupted_run_resumes_to_the_same_weights(sequence, trained, tmp_path, monkeypatch):
    run_round = training.Trainer.run_round

    def interrupted(self, number):
        if number == 2:
            raise KeyboardInterrupt
        return run_round(self, number)

    with monkeypatch.context() as patch:
        patch.setattr(training.Trainer, "run_round", interrupted)
        assert noougat("train", sequence, "-o", tmp_path, *QUICK).status == 130
    assert [file.name for file in tmp_path.iterdir()] == [run.CHECKPOINT]
    assert "other seed" in noougat("train", sequence, "-o", tmp_path, *QUICK, "--seed", "1").said
    assert noougat("train", sequence, "-o", tmp_path, *QUICK).status == 0
    assert (tmp_path / TENSORS).read_bytes() == (trained / TENSORS).read_bytes()


def test_an_unlabelled_bag_adapts_the_shipped_weights(sequence, tmp_path):
    noougat("bag", sequence, "-o", tmp_path / "yard.mcap", "--no-images")
    result = noougat("train", tmp_path / "yard.mcap", "-o", tmp_path / "weights", "--rounds", "1", "--clips", "8")
    assert "model-labelled" in result.said
    assert json.loads((tmp_path / "weights" / MANIFEST).read_text())["training"]["adapt"]
    adapted, shipped = Model.load(str(tmp_path / "weights")), Model.load("")
    assert 0 < (adapted.association.link.weight - shipped.association.link.weight).abs().max() < 0.02


def test_finished_weights_and_other_files_are_never_replaced(sequence, trained):
    assert "finished weights" in noougat("train", sequence, "-o", trained).said
    assert "something else" in noougat("train", sequence, "-o", sequence).said


def test_data_without_objects_is_refused(tmp_path):
    (tmp_path / "det.txt").write_text("1,-1,10,10,20,20,0.9\n")
    assert "no run of 10 frames" in noougat("train", tmp_path / "det.txt", "-o", tmp_path / "weights").said
