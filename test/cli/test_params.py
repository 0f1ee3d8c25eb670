import numpy as np
import pytest
import walkers
from commands import ROOT, noougat, tracked


@pytest.fixture
def bag(tmp_path):
    messages = walkers.messages("/detections", range(12), classes=("0", "1", "2"))
    return walkers.write_bag(tmp_path / "walk.mcap", messages)


def params(folder, *lines):
    path = folder / "robot.yaml"
    path.write_text("/robot/tracker:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines))
    return path


def test_a_file_does_what_the_flags_do_and_flags_go_first(bag, tmp_path):
    file = params(tmp_path, "classes: [2]", "catch_up: off", "use_sim_time: true", "autostart: false")
    result = noougat("track", bag, "-o", tmp_path / "quiet.txt", "--params", file, "-q")
    assert result == (0, "")
    from_file = tracked(bag, tmp_path / "file.txt", "--params", file)
    assert np.array_equal(from_file, tracked(bag, tmp_path / "flags.txt", "--classes", "2"))
    assert set(from_file[:, 7]) == {2}
    assert len(set(tracked(bag, tmp_path / "both.txt", "--classes", "0", "1", "--params", file)[:, 1])) == 2


@pytest.mark.parametrize("name", ["tracker", "drone"])
def test_the_shipped_files_need_no_warning(bag, tmp_path, name):
    said = noougat("track", bag, "-o", tmp_path / "out.txt", "--params", ROOT / f"config/{name}.yaml").said
    assert "boxes in 12 frames" in said
    assert "unknown" not in said


def test_unknown_names_are_named(bag, tmp_path):
    result = noougat("track", bag, "-o", tmp_path / "out.txt", "--params", params(tmp_path, "max_ag: 2", "speed: 3"))
    assert result.status == 0
    assert "no effect: max_ag (did you mean max_age?), speed" in result.said


def test_a_bad_value_names_the_file(bag, tmp_path):
    result = noougat("track", bag, "-o", tmp_path / "out.txt", "--params", params(tmp_path, "max_age: 60"))
    assert result.status == 1
    assert "robot.yaml: max_age must lie between" in result.said


def test_no_flag_is_dropped(bag, tmp_path):
    file = params(tmp_path, "use_images: true")
    run = ("track", bag, "-o", tmp_path / "out.txt", "--overwrite")
    assert "given twice" in noougat(*run, "--params", file, "--params", file).said
    assert "--node needs --params" in noougat(*run, "--node", "tracker").said
    assert "no images" in noougat(*run, "--params", file, "--catch-up", "off").said
    assert "no images" not in noougat(*run, "--params", file, "--no-camera").said
