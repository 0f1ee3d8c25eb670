"""Floors on real data in metres, a little under the figures in docs/results/world.md."""

import pytest
from world import SUITES, Ours, measure, scenes_of

FLOORS = {
    "mono": (47.0, 0.70, 1.72),
    "stereo": (69.3, 0.51, 0.96),
    "surround": (38.0, 0.37, 1.50),
    "overlap": (86.5, 0.27, 0.42),
    "pointrcnn": (81.3, 0.18, 0.31),
    "pvrcnn": (86.8, 0.18, 0.31),
    "virconv": (94.3, 0.21, 0.36),
    "fused": (82.7, 0.23, 0.44),
}
"""HOTA, and the errors of the velocity and at 1 s."""


@pytest.mark.parametrize("name", SUITES)
def test_accuracy_and_coverage(data, name):
    figures = measure(Ours, SUITES[name], scenes_of(data, SUITES[name]))
    hota, velocity, ahead = FLOORS[name]
    assert figures["HOTA"] >= hota
    assert figures["velocity"] <= velocity
    assert figures["error 1 s"] <= ahead
    assert all(80 <= figures[f"covered {seconds} s"] <= 99 for seconds in (0, 1, 3))
