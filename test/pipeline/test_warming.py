import math

import pytest

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.pipeline.warming import Warmer

MS = SECOND // 1000


def warmer_after(arrivals):
    warmer = Warmer("")
    for milliseconds in arrivals:
        warmer.heard(100 * SECOND + milliseconds * MS)
    return warmer


def test_it_is_due_once_just_before_a_steady_detectors_next_frame(caplog):
    warmer = warmer_after([0, 40, 81, 120, 160, 200])
    assert warmer.due == 100 * SECOND + 238 * MS
    for _ in range(3):
        warmer.warm()
    assert warmer.due == math.inf
    assert not caplog.records


@pytest.mark.parametrize("arrivals", [[0, 40], [0, 30, 80, 115, 170, 200], range(0, 50, 5)])
def test_a_new_an_uneven_and_a_fast_detector_get_none(arrivals):
    assert warmer_after(arrivals).due == math.inf
