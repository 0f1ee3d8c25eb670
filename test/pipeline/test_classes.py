"""A choice of classes never hides an obstacle that it did not name."""

from pathlib import Path

import pytest
from bench import Bench

from noougat_ros.formats.detectors.adapters import AUTOWARE_LABELS
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.parameter_file import read_parameters
from noougat_ros.pipeline.classes import ClassMap


def tracked(labels, **settings):
    bench = Bench(**settings)
    bench.detect([[100 * n, 0, 100 * n + 50, 50] for n in range(len(labels))], classes=labels)
    assert bench.pipeline.result(bench.pipeline.clock()).status is Status.OK
    assert not bench.pipeline.health.counts
    return bench.pipeline.frame.classes


def test_the_cars_example_keeps_all_that_can_be_in_the_way():
    car = read_parameters(Path(__file__).parents[2] / "config/car.yaml", ["classes"])
    kept = tracked([*AUTOWARE_LABELS, "barrier", "19", "9", "traffic_light"], **car)
    assert " ".join(kept) == "unknown car truck bus truck motorcycle bicycle person animal hazard barrier cow"
    assert tracked(["traffic light"], **car) == []


@pytest.mark.parametrize(
    ("classes", "kept"),
    [
        (["car"], ["car", "unknown", "HAZARD"]),
        (["car", "not unknown", "Not hazard"], ["car"]),
        (["not dog"], ["car", "unknown", "HAZARD"]),
    ],
)
def test_an_unclassified_obstacle_is_left_out_only_by_name(classes, kept):
    assert tracked(["car", "dog", "unknown", "HAZARD"], classes=classes) == kept


def test_a_detector_is_asked_for_all_but_the_classes_that_are_left_out():
    assert ClassMap(["not dog"], [], []).among(["car", "dog", "cat"]) == ("car", "cat")
