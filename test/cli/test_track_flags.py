"""Nothing that is asked for is ignored in silence."""

import numpy as np
import pytest
import walkers
from commands import noougat, rows, tracked

from noougat_ros.formats.text import read_boxes


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "det.txt").write_text(walkers.rows(8, ids=False))
    (tmp_path / "empty.txt").touch()
    walkers.write_bag(tmp_path / "walk.mcap", walkers.messages("/detections", range(8), classes=("car", "bus", "dog")))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("det.txt --images /camera/image", "--images must name a video or a folder of images"),
        ("det.txt --camera-info /camera_info", "--camera-info does not apply"),
        ("det.txt --detections frcnn", "nothing for --detections to choose"),
        ("walk.mcap --images /camera/image", "has no topic /camera/image"),
        ("empty.txt", "empty"),
        ("det.txt -o other.txt", "-o is given twice"),
        ("walk.mcap --detections a --detections b", "--detections is given twice"),
        ("walk.mcap --pose-topic /imu", "--pose-topic needs a --pose-source"),
        ("det.txt --device cpu", "--device needs --tracktor or --detector"),
    ],
)
def test_what_cannot_apply_is_refused(words, cause, tmp_path):
    result = noougat("track", *words.split(), "-o", "out.txt")
    assert result.status in (1, 2)
    assert cause in result.said
    assert not (tmp_path / "out.txt").exists()


def test_a_flag_that_changes_no_output_gets_a_warning():
    said = noougat("track", "walk.mcap", "-o", "out.txt", "--lead", 0.1, "--max-fill", 1).said
    assert "--lead has no effect" in said
    assert "--max-fill has no effect" in said
    assert noougat("track", "walk.mcap", "-o", "out.mcap", "--lead", 0.1, "-q") == (0, "")


def test_a_list_that_is_given_twice_grows():
    assert len(set(tracked("walk.mcap", "out.txt", "--classes", "car", "--classes", "bus")[:, 1])) == 2


def test_a_table_reads_back_as_the_rows_do(tmp_path):
    plain = tracked("walk.mcap", "rows.txt")
    assert noougat("track", "walk.mcap", "-o", "table.csv").status == 0
    assert noougat("track", "walk.mcap", "-o", "rows.csv", "--format", "mot").status == 0
    assert np.array_equal(rows("rows.csv"), plain)
    table, expected = read_boxes(tmp_path / "table.csv"), read_boxes(tmp_path / "rows.txt")
    assert all(np.array_equal(getattr(table, name), getattr(expected, name)) for name in ("frames", "ids", "boxes"))
    assert sorted(table.class_names.values()) == ["bus", "car", "dog"]
    stamps = np.loadtxt("table.csv", delimiter=",", skiprows=1, usecols=8)
    assert stamps == pytest.approx([walkers.stamp_of(frame) / 1e9 for frame in table.frames], abs=1e-6)


def test_corners_in_place_of_sizes_are_named(tmp_path):
    corners = (f"{frame},-1,{400 + frame},300,{460 + frame},420,0.9\n" for frame in range(1, 21))
    (tmp_path / "corners.txt").write_text("".join(corners))
    result = noougat("track", "corners.txt", "-o", "out.txt", "--image-size", 640, 480)
    assert result.status == 1
    assert "right and bottom" in result.said


def test_a_folder_of_yolo_labels_is_tracked_in_pixels(tmp_path):
    (tmp_path / "labels").mkdir()
    for frame in range(1, 6):
        (tmp_path / f"labels/clip_{frame}.txt").write_text("2 0.5 0.5 0.1 0.25 0.9\n")
    found = tracked("labels", "out.txt", "--image-size", 640, 480)
    assert found[-1, :6] == pytest.approx([5, 1, 288, 180, 64, 120], abs=1)
