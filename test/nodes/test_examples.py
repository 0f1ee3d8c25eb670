"""What config/ and the docs offer."""

import math
import runpy
import sys
from pathlib import Path

import pytest
import yaml
from noougat_ros.msg import Box, Forecast, ForecastArray, Prediction, Track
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


@pytest.mark.parametrize("existence", [0.01, 1.0])
@pytest.mark.parametrize(
    ("lefts", "contacts", "decision"),
    [
        ((100, 100), (math.inf, math.inf), "go"),
        ((100, 100), (5, 4.5), "go"),
        ((100, 100), (2.3, 1.8), "stop for [7]"),
        ((100, 100), (1, math.inf), "stop for [7]"),
        ((100, 600), (math.inf, math.inf), "stop for [7]"),
        ((600, 100), (math.inf, math.inf), "stop for [7]"),
        ((100, math.nan), (math.inf, math.inf), "stop for [7]"),
        ((100, 100), (math.inf, math.nan), "stop for [7]"),
    ],
)
def test_the_planner_heeds_the_way_and_the_time_to_contact_of_every_object(lefts, contacts, decision, existence):
    decide = runpy.run_path(ROOT / "docs/planner.py")["decide"]
    now, later = (
        {"box": Box(x1=float(left), x2=left + 40.0), "time_to_contact": float(contact)}
        for left, contact in zip(lefts, contacts, strict=True)
    )
    forecast = Forecast(track=Track(id=7, existence=existence, **now), predictions=[Prediction(**later)])
    assert decide(ForecastArray(status=ForecastArray.OK, forecasts=[forecast])) == decision
    assert decide(ForecastArray(status=ForecastArray.OK, format=1, forecasts=[forecast])) == "stop: no fresh view"


def test_the_planner_stops_for_a_walker_who_is_not_yet_in_the_way_and_for_a_dead_detector():
    with Rig() as rig:
        command = [sys.executable, ROOT / "docs/planner.py", "--ros-args", "-r", f"__ns:={rig.namespace}"]
        with Rig(command=lambda _: command) as planner:
            planner.until(lambda: "stop: no fresh view" in planner.log)
            rig.connect().play(
                45, lambda seconds: [[150 + 200 * min(seconds, 1.5), 300, 40, 80]]
            )  # its edge reaches 470
            planner.until(lambda: planner.log.count("stop: no fresh view") >= 2)
            assert planner.log.index("]: go") < planner.log.index("stop for [1]")
