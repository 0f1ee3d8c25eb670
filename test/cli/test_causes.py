"""What blinds the node is told to the users of `track` and `eval` too."""

import numpy as np
import pytest
from commands import noougat

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections

LETTERBOX = ["--box-space", "letterbox", "--network-size", 640, 640, "--image-size", 1280, 720]


def bag_of(path, label="car", score=0.9, rival=False):
    with BagWriter(path, {"/detections": DETECTIONS_TYPE}) as bag:
        for step in range(20):
            stamp, boxes = 100 * SECOND + step * SECOND // 10, np.array([[900.0 + step, 400, 960 + step, 520]])
            if rival:
                bag.write("/detections", stamp + SECOND // 20, encode_detections(stamp, "", np.zeros((0, 4)), [], []))
            bag.write("/detections", stamp + SECOND // 10, encode_detections(stamp, "", boxes, [score], [label]))
    return path


@pytest.mark.parametrize("command", ["track", "eval"])
@pytest.mark.parametrize(
    ("detector", "flags", "words"),
    [
        ({"label": "2"}, ["--classes", "car"], "class_names"),
        ({"score": np.nan}, [], "not finite"),
        ({}, LETTERBOX, "lie outside"),
        ({"rival": True}, [], "two detectors share one topic"),
    ],
)
def test_the_cause_is_named(tmp_path, capsys, command, detector, flags, words):
    output = ["-o", tmp_path / "out.txt"] if command == "track" else []
    result = noougat(command, bag_of(tmp_path / "in.mcap", **detector), *output, *flags)
    assert words in result.said + capsys.readouterr().out


def test_numbered_classes_get_their_names(tmp_path):
    bag, output = bag_of(tmp_path / "in.mcap", "2"), tmp_path / "out.txt"
    assert noougat("track", bag, "-o", output, "--classes", "Car", "--class-names", "coco").status == 0
    assert len(output.read_text().splitlines()) == 20
