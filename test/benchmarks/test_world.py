"""Floors on real data in metres, a little under the figures in docs/world.md."""

import pytest
from world import SUITES, Ours, measure, scenes_of

FLOORS = {}
"""HOTA, and the errors of the velocity and at 1 s."""


@pytest.mark.parametrize("name", SUITES)
def test_accuracy_and_coverage(data, name):
    figures = measure(Ours, SUITES[name], scenes_of(data, SUITES[name]))
    hota, velocity, ahead = FLOORS[name]
    assert figures["HOTA"] >= hota
    assert figures["velocity"] <= velocity
    assert figures["error 1 s"] <= ahead
    assert all(80 <= figures[f"covered {seconds} s"] <= 98 for seconds in (0, 1, 3))
