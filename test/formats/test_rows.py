import numpy as np
import pytest

from noougat_ros.formats.rows import kitti_rows, mot_rows
from noougat_ros.tracking.tracks import Tracks


def tracks(label, existence=(1.0, 1.0, 1.0)):
    """A seen object, a filled gap and a coasting object."""
    boxes = np.array([[10, 20, 40.256, 60]] * 3)
    classes, index, coasting = np.array([label] * 3, object), np.array([0, -1, -1]), np.array([False, False, True])
    columns = np.array([5, 2, 3]), boxes, np.full(3, 0.5), classes, boxes * 0, boxes * 0, index, coasting
    return Tracks(0.0, *columns, np.array(existence), np.full(3, np.inf))


def test_motchallenge_rows():
    assert (
        mot_rows(0, tracks("7")) == "1,2,10.00,20.00,30.26,40.00,0.5,7,-1,1\n1,5,10.00,20.00,30.26,40.00,0.5,7,-1,-1\n"
    )


def test_kitti_rows():
    rest = "-10 10.00 20.00 40.26 60.00 -1 -1 -1 -1000 -1000 -1000 -10 0.5\n"
    assert kitti_rows(0, tracks("Car")) == f"0 2 Car -1 3 {rest}0 5 Car -1 -1 {rest}"


@pytest.mark.parametrize("rows", [mot_rows, kitti_rows])
def test_a_row_needs_an_existence_of_a_half_or_of_the_setting(rows):
    filled, seen = rows(0, tracks("Car")).splitlines(keepends=True)
    unsure = tracks("Car", existence=(0.5, 0.499, 1.0))
    assert [rows(0, unsure), rows(0, unsure, 0.0), rows(0, unsure, 0.6)] == [seen, filled + seen, ""]


@pytest.mark.parametrize(
    ("label", "number", "word"),
    [("Van", 2, "Van"), ("traffic light", -1, "traffic_light"), ("=1+1\n", -1, "class__1_1_"), ("", -1, "Misc")],
)
def test_no_class_breaks_a_row_or_becomes_a_formula(label, number, word):
    assert mot_rows(0, tracks(label)).split(",")[7] == str(number)
    assert kitti_rows(0, tracks(label)).split()[2] == word
