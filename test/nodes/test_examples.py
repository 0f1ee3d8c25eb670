"""What config/ and the docs offer."""

import runpy
from pathlib import Path

import pytest
import yaml
from ros_rig import Rig

from noougat_ros.nodes.settings import TrackerNodeSettings

ROOT = Path(__file__).parents[2]


def test_the_written_parameters_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "tools/write_parameters.py")["FILES"].items():
        assert path.read_text() == text(), "run `make parameters`"


@pytest.mark.parametrize("name", ["tracker", "car", "drone"])
def test_the_node_starts_with_each_parameter_file(name):
    path = ROOT / f"config/{name}.yaml"
    assert yaml.safe_load(path.read_text())["/**"]["ros__parameters"].keys() <= TrackerNodeSettings.specs().keys()
    with Rig("--params-file", path) as rig:
        assert "WARN" not in rig.ready().log


def test_a_parameter_file_of_format_1_still_starts_the_node():
    with Rig("--params-file", ROOT / "test/stored/parameters_1.yaml") as rig:
        assert "WARN" not in rig.ready().log
