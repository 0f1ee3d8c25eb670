import json
import shutil
import subprocess
import sys

import pytest
from scenery import play, same, walkers

from noougat_ros import Tracker
from noougat_ros.tracking.networks import MANIFEST, SHIPPED


@pytest.fixture
def weights(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "weights")


def test_weights_load_from_a_folder(weights):
    same(play(Tracker(weights=weights), walkers(frames=5)), play(Tracker(), walkers(frames=5)))


def test_weights_of_a_later_format_are_refused(weights):
    (weights / MANIFEST).write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="format 2"):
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
