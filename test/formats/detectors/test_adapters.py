"""What is read from each detector's message, and what is refused."""

import math
import struct

import bags
import detector_messages as made
import numpy as np
import pytest
from detector_messages import DETECTORS, message, xyz

from noougat_ros.formats.detectors.adapters import ADAPTERS, adapter
from noougat_ros.formats.detectors.reader import decoder_for
from noougat_ros.formats.detectors.rows import DetectedBox, image_frame
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.detections import MAX_BYTES
from noougat_ros.tracking.settings import MAX_DETECTIONS

each_detector = pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
BOX = 100, 200, 40, 80


def read(kind, **fields):
    return decoder_for(kind)(message(kind, bags.EPOCH, **fields))


def centred(frame):
    return np.c_[(frame.boxes[:, :2] + frame.boxes[:, 2:]) / 2, frame.boxes[:, 2:] - frame.boxes[:, :2]]


@each_detector
def test_boxes_scores_and_classes_are_read_and_an_empty_message_keeps_the_space(detector):
    decode = decoder_for(detector.kind)
    frame = decode(detector.message(bags.EPOCH + 5, detector.boxes(0)) + bytes(24))  # as a middleware pads it
    assert (frame.stamp, frame.frame_id, frame.space) == (bags.EPOCH + 5, "camera", detector.space)
    assert centred(frame) == pytest.approx(np.array(detector.boxes(0)))
    assert (frame.scores.tolist(), frame.classes) == ([made.SCORE] * 2, [detector.label] * 2)
    empty = decode(detector.message(bags.EPOCH, []))
    assert (empty.boxes.shape, empty.scores.shape, empty.space) == ((0, 4), (0,), detector.space)


def test_yolo_ros_keeps_its_3d_boxes_in_their_own_frame():
    frame = read(made.YOLO, detections=[made.yolo(*BOX), made.yolo_3d(*BOX)])
    assert frame.metric_frame == "base_link"
    assert np.isnan(frame.boxes_3d[0]).all() and np.isnan(frame.poses[0]).all()
    assert frame.boxes_3d[1].tolist() == [3, 1, 0.5, 0, 0, 0, 1, 0.4, 0.6, 1.7]
    assert frame.poses[1].tolist() == [3, 1, 0.5, 0, 0, 0, 1] + [0] * 36


def test_yolo_ros_in_2d_with_a_rotated_box_a_mask_keypoints_and_no_class_name():
    extras = {"mask": {"data": [xyz(1, 2)] * 3}, "keypoints": {"data": [{"id": 1}]}, "class_id": 7, "class_name": ""}
    frame = read(made.YOLO, detections=[made.yolo(*BOX, math.pi / 2, **extras), made.yolo(*BOX)])
    assert centred(frame) == pytest.approx(np.array([(100, 200, 80, 40), BOX]))
    assert (frame.classes, frame.poses, frame.boxes_3d, frame.metric_frame) == (["7", "person"], None, None, "")


def test_depthais_position_is_brought_to_the_optical_frame_and_its_box_is_not_metres():
    frame = read(made.DETECTIONS_3D, detections=[made.depthai(*BOX), made.depthai(*BOX, position=(0, 0, 0))])
    assert frame.poses[0, :3].tolist() == [0.5, -0.25, 3.0]
    assert np.isnan(frame.poses[1]).all() and frame.boxes_3d is None


@pytest.mark.parametrize("name", ["metric", "autoware_lidar"])
def test_boxes_in_metres_are_kept(name):
    frame = decoder_for(DETECTORS[name].kind)(DETECTORS[name].message(1, [(-5, 2.5, 4, 2)]))
    assert frame.boxes_3d.tolist() == [[-5, 2.5, 0.75, 0, 0, 0, 1, 4, 2, 1.5]]
    assert frame.poses[0, :7].tolist() == [-5, 2.5, 0.75, 0, 0, 0, 1]


def test_each_of_autowares_shapes_has_a_footprint():
    triangle = {"points": [xyz(0, -0.5), xyz(2, -0.5), xyz(2, 0.5)]}
    objects = [
        made.lidar(-5, 2.5, 4, 2, math.pi / 2),
        made.lidar(0, 0, 4, 2, math.pi / 4),
        made.lidar(1, 1, 0.6, 0, 1.0, type=1),
        made.lidar(10, 0, 0, 0, math.pi / 2, type=2, footprint=triangle),
    ]
    side = 6 / math.sqrt(2)
    expected = [(-5, 2.5, 2, 4), (0, 0, side, side), (1, 1, 0.6, 0.6), (10, 1, 1, 2)]
    assert centred(read(made.OBJECTS, objects=objects)) == pytest.approx(np.array(expected))


def test_without_an_existence_autowares_score_is_that_of_the_class():
    unsure = made.lidar(*BOX) | {"existence_probability": 0.0}
    frame = read(made.OBJECTS, objects=[unsure, unsure | {"classification": []}])
    assert (frame.scores.tolist(), frame.classes) == ([0.75, 1.0], ["car", "unknown"])


@each_detector
def test_a_damaged_message_is_refused_or_read_and_never_raises_anything_else(detector):
    decode, data = decoder_for(detector.kind), detector.message(1, detector.boxes(0))
    for damaged in (*(data[:end] for end in range(len(data))), data + bytes(64), b"\0\0" + data[2:]):
        with pytest.raises(MessageError):
            decode(damaged)
    for at in range(4, len(data) - 3, 4):
        for word in (2**31 - 1, -1, -12):
            try:
                frame = decode(data[:at] + struct.pack("<i", word) + data[at + 4 :])
            except MessageError:
                continue
            assert len(frame.boxes) == len(frame.scores) == len(frame.classes) <= 2


@each_detector
def test_too_many_detections_are_refused_from_their_count_alone(detector):
    decode, one, two = decoder_for(detector.kind), detector.message(1, [BOX]), detector.message(1, [BOX] * 2)
    at = next(at for at in range(len(one)) if one[at] != two[at])
    with pytest.raises(MessageError, match=f"{MAX_DETECTIONS + 1} detections in one message are over the limit"):
        decode(one[:at] + struct.pack("<I", MAX_DETECTIONS + 1) + one[at + 4 :])
    with pytest.raises(MessageError, match="bytes is over the limit"):
        decode(bytes(MAX_BYTES + 1))


def test_a_long_class_is_refused():
    with pytest.raises(MessageError, match="longer than 1024 bytes"):
        read(made.YOLO, detections=[made.yolo(*BOX, class_name="x" * 1025)])


@pytest.mark.parametrize("source", ["bag", "package"])
def test_a_new_type_takes_one_function(source, tmp_path, monkeypatch, request):
    kind, text = "my_msgs/msg/Spot", "std_msgs/Header header\nfloat64 x\nfloat64 y\n"
    request.addfinalizer(lambda: ADAPTERS.pop(kind))
    adapter(kind)(lambda spot: image_frame(spot.header, [DetectedBox("spot", 1.0, spot.x, spot.y, 2, 2)]))
    with pytest.raises(MessageError, match="Install its package"):
        decoder_for(kind)
    if source == "package":
        (path := tmp_path / f"share/{kind}.msg").parent.mkdir(parents=True)
        path.write_text(text)
        monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    data = b"\0\1\0\0" + struct.pack("<iII4sdd", 1, 0, 4, b"map\0", 5, 7)
    assert decoder_for(kind, text if source == "bag" else "")(data).boxes.tolist() == [[4, 6, 6, 8]]
