import numpy as np
import pytest
from yolo_files import NAMES, picture, write_yolo

from noougat_ros.vision.detectors.models import load_detector
from noougat_ros.vision.detectors.settings import ModelSettings
from noougat_ros.vision.detectors.yolo_outputs import OutputLayout

BOXES = [(40, 60, 80, 160), (200, 20, 300, 80)]
BARE = dict.fromkeys(["stride", "task", "imgsz", "names"])
DYNAMIC = ("batch", 3, "height", "width")
EXPORTS = {
    "v8": {},
    "half": {"half": True},
    "a batch of four": {"shape": (4, 3, 96, 128)},
    "dynamic": {"shape": DYNAMIC},
    "segment": {"task": "segment"},
    "pose": {"task": "pose"},
    "obb": {"task": "obb"},
    "v5": {"layout": "objectness", "task": None, "imgsz": None},
    "v5 with a list of names": {"layout": "objectness", "task": None, "names": list(NAMES.values())},
    "v10": {"layout": "final"},
    "end to end": {"layout": "final", "end2end": True},
    "nms": {"layout": "final", "args": {"nms": True}, "shape": DYNAMIC},
    "nms segment": {"layout": "final", "args": {"nms": True}, "task": "segment"},
    "nms pose": {"layout": "final", "args": {"nms": True}, "task": "pose"},
    "nms obb": {"layout": "final", "args": {"nms": True}, "task": "obb"},
    "rt-detr": {"layout": "final queries", "head": "RTDETRDecoder"},
    "older rt-detr": {"layout": "queries", "description": "Ultralytics rt-detr-l model"},
    **{f"bare {layout}": {"layout": layout, **BARE} for layout in ("anchors", "objectness", "final", "queries")},
}


def load(path, **settings):
    return load_detector(ModelSettings(str(path), **settings))


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_every_export_gives_the_boxes_in_the_images_pixels(tmp_path, export):
    detector = load(write_yolo(tmp_path / "model.onnx", **export))
    for turn in (lambda array: array, lambda array: array.swapaxes(0, 1)):  # wide, then tall
        found = detector.detect(np.ascontiguousarray(image := turn(picture())))
        assert found.classes.tolist() == [0, 1]
        assert found.scores == pytest.approx(0.9, abs=0.001)
        assert np.abs(found.boxes - np.array(BOXES)[:, [0, 1, 2, 3] if len(image) == 180 else [1, 0, 3, 2]]).max() < 3.5
    assert not len(detector.detect(np.zeros((50, 50, 3), np.uint8)).boxes)
    if export.get("names", NAMES):
        assert detector.classes == list(NAMES.values())


def test_a_dynamic_file_takes_another_input_size(tmp_path):
    found = load(write_yolo(tmp_path / "model.onnx", shape=DYNAMIC), input_size=180).detect(picture())
    assert np.array_equal(found.boxes, BOXES)


def test_rotated_boxes_side_by_side_are_not_duplicates():
    ships = np.zeros((6, 20), np.float32)
    ships[:, :3] = np.transpose([[100 + step, 100 - step, 200, 8, 0.9, np.pi / 4] for step in (0, 0.2, 7)])
    layout = OutputLayout({"task": "obb", "names": "{0: 'ship'}"}, [ships[None]])
    boxes = layout.read(ships, (640, 640), 0.1).boxes
    assert boxes[:, 0] == pytest.approx(np.array([100, 107]) - 104 / np.sqrt(2), abs=0.01)


@pytest.mark.parametrize(
    ("export", "settings", "cause"),
    [
        ({"task": "classify"}, {}, "its task is classify"),
        ({"names": {0: "a", 1: "b", 2: "c"}}, {}, "fits no known layout"),
        ({"names": "{0: broken"}, {}, "names that cannot be read"),
        ({"task": "pose", "kpt_shape": None, "names": None}, {}, "Is its metadata lost"),
        ({}, {"input_size": 320}, "takes only 128x96"),
        ({}, {"precision": "half"}, "leave out --precision"),
        ({}, {"device": "gpu"}, "device must be"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(tmp_path, export, settings, cause):
    with pytest.raises(ValueError, match=cause):
        load(write_yolo(tmp_path / "model.onnx", **export), **settings).detect(picture())


def test_other_files_get_advice(tmp_path):
    (tmp_path / "text.onnx").write_text("not a network")
    for name, cause in {"text.onnx": "cannot be run", "absent.onnx": "does not exist", "a.pt": "format=onnx"}.items():
        with pytest.raises(ValueError, match=cause):
            load(tmp_path / name)
