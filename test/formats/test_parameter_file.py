import random
from pathlib import Path

import pytest

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.parameter_file import read_parameters

KNOWN = {"lead", "max_age", "classes", "device"}
CAR = (Path(__file__).parents[2] / "config/car.yaml").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text, node=None):
        (tmp_path / "robot.yaml").write_bytes(text.encode())
        return read_parameters(tmp_path / "robot.yaml", KNOWN, node)

    return read


def section(name, **values):
    return f"{name}:\n  ros__parameters:\n" + "".join(f"    {key}: {value}\n" for key, value in values.items())


@pytest.mark.parametrize("key", ["/**", "tracker", "/car/front/tracker", "any_name", "/**/tracker", "/*/world"])
def test_any_key_will_do(read, key):
    assert read(section(key, lead=0.1)) == {"lead": 0.1}


def test_namespaces_and_parameters_may_be_nested(read):
    text = "car:\n  world:\n    ros__parameters:\n      lead: 0.1\n      front:\n        classes: [car]\n"
    assert read(text) == read(text, "/car/world") == {"lead": 0.1, "front.classes": ["car"]}


def test_other_nodes_in_the_file_are_passed_over(read):
    others = section("yolo", device="cpu", model="a", threshold=0.5) + section("planner", speed=2)
    assert read(section("/**", lead=0.1) + others + section("eyes", max_age=2)) == {"lead": 0.1, "max_age": 2}
    assert read(section("/**", lead=0.1) + others) == {"lead": 0.1}


def test_two_trackers_need_a_choice(read):
    text = section("/**/tracker", lead=0.1, max_age=1) + section("/front/tracker", lead=0.2)
    assert read(text) == {"lead": 0.2, "max_age": 1}
    text += section("/rear/tracker", lead=0.3)
    with pytest.raises(InputError, match="--node with one of: /front/tracker, /rear/tracker"):
        read(text)
    assert read(text, "rear/tracker") == {"lead": 0.3, "max_age": 1}
    assert read(text, "side/tracker") == {"lead": 0.1, "max_age": 1}
    with pytest.raises(InputError, match="does not name one node"):
        read(text, "planner")


def test_values_have_the_types_that_ros_gives_them(read):
    written = {"a": "1e-1", "b": "off", "c": '"off"', "d": "n", "e": "010", "f": "1_000", "g": "12:30", "h": "[1, 2]"}
    found = read(section("/**", **written))
    assert found == {"a": 0.1, "b": False, "c": "off", "d": False, "e": 8, "f": "1_000", "g": "12:30", "h": [1, 2]}


def test_a_file_from_windows_reads_the_same(read):
    assert read("\ufeff" + CAR.replace("\n", "\r\n")) == read(CAR) != {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a ROS parameter file"),
        ("lead: 0.1\n", "line 1: lead must stand under"),
        ("ros__parameters:\n  lead: 0.1\n", "line 1: ros__parameters must stand under"),
        ("/**:\n  ros_parameters:\n    lead: 0.1\n", "line 3: lead must stand under"),
        ("/**:\n  ros__parameters:\n\tlead: 0.1\n", "line 3: not valid YAML"),
        (section("/**", lead=""), "line 3: lead needs a value"),
        (section("/**", lead="&a 0.1", max_age="*a"), "line 4: ROS does not read YAML aliases"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_damage_gives_values_or_a_message(read):
    chance, outcomes = random.Random(0), set()
    for _ in range(150):
        at = chance.randrange(CAR.index("/**"), len(CAR))
        try:
            outcomes.add(type(read(CAR[:at] + chance.choice(":[]{}?*&!-\n\0'") + CAR[at + chance.randrange(3) :])))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {dict, InputError}
