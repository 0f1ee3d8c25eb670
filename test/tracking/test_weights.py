import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenery import distinct_ids, play, same, walkers

from noougat_ros import Tracker
from noougat_ros.tracking.weights import FORMAT, MANIFEST, SHIPPED, folder_of

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def weights(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "weights")


def test_weights_load_from_a_folder(weights):
    same(play(Tracker(weights=weights), walkers(frames=5)), play(Tracker(), walkers(frames=5)))


def test_the_commercial_weights_are_chosen_by_name_unless_ones_own_have_it(weights, monkeypatch):
    monkeypatch.chdir(weights.parent)
    Path("commercial").mkdir()
    results = play(Tracker(weights="commercial"), walkers())
    assert len(distinct_ids(results)) == 8
    assert (results[-1].boxes != play(Tracker(), walkers())[-1].boxes).any()
    shutil.copy(weights / MANIFEST, "commercial")
    assert folder_of("commercial") == Path("commercial")


@pytest.mark.parametrize("stored", ["format_1", "format_2", "format_3"])
def test_weights_in_older_formats_forecast_what_they_did(stored):
    tracker, forecasts = Tracker(weights=STORED / stored), []
    for frame in walkers(count=4, frames=30):
        tracker.update(*frame[:3])
        forecasts.append(tracker.forecast(frame.stamp + 0.2))
    with np.load(STORED / f"{stored}.npz") as then:
        for name in ("ids", "boxes"):
            np.testing.assert_allclose(np.concatenate([getattr(one, name) for one in forecasts]), then[name], atol=0.01)


def test_weights_of_a_later_format_are_refused(weights):
    (weights / MANIFEST).write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match=f"format {FORMAT + 1}"):
        Tracker(weights=weights)


@pytest.mark.parametrize("name", [MANIFEST, "association.onnx", "joint.onnx"])
def test_a_damaged_folder_is_named(weights, name):
    (weights / name).write_bytes((weights / name).read_bytes()[:200])
    with pytest.raises(ValueError, match=str(weights)):
        Tracker(weights=weights)


def test_tracking_boxes_loads_neither_torch_nor_opencv():
    program = "import sys, noougat_ros; noougat_ros.Tracker(); print({'torch', 'cv2'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", program], cwd=SHIPPED.parents[1], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr
