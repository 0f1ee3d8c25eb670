"""COCO JSON, folders of YOLO labels, and tables with empty cells."""

import json

import cv2
import numpy as np
import pytest
from commands import noougat, tracked
from hypothesis import given, settings
from hypothesis import strategies as st
from walkers import boxes_at, rows

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.formats.text import read_boxes

SIZE = 640, 480
FRAMES = [0, 1, 2, 9, 10]
EXPECTED = np.concatenate([boxes_at(frame) for frame in FRAMES])


def write_yolo(folder, row="{lane} {box} 0.9", name="clip_{number}", frames=FRAMES):
    folder.mkdir(parents=True)
    for frame in frames:
        shares = boxes_at(frame) / (SIZE * 2)
        centred = np.hstack([(shares[:, :2] + shares[:, 2:]) / 2, shares[:, 2:] - shares[:, :2]])
        lines = [row.format(lane=i, id=i + 5, box=" ".join(f"{v:g}" for v in box)) for i, box in enumerate(centred)]
        (folder / f"{name.format(number=frame + 1)}.txt").write_text("\n".join(lines) + "\n")
    return folder


def coco_results(image_id=lambda frame: frame + 1, frames=FRAMES, **more):
    return [
        {"image_id": image_id(frame), "category_id": lane, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": 0.9, **more}
        for frame in frames
        for lane, (x1, y1, x2, y2) in enumerate(boxes_at(frame).tolist())
    ]


def assert_is_the_walk(found):
    assert found.frames.tolist() == np.repeat(FRAMES, 3).tolist()
    assert found.classes.tolist() == [0, 1, 2] * len(FRAMES)
    np.testing.assert_allclose(found.boxes, EXPECTED, atol=0.01)


@pytest.mark.parametrize(
    ("row", "score", "first_id"),
    [
        ("{lane} {box}", 1, -1),
        ("{lane} {box} 0.9", 0.9, -1),
        ("{lane} {box} {id}", 1, 5),
        ("{lane} {box} 0.9 {id}", 0.9, 5),
        ("{lane} {id} {box}", 1, 5),
    ],
)
def test_yolo_rows_may_end_in_a_score_and_an_id(tmp_path, row, score, first_id):
    found = read_sequence(write_yolo(tmp_path / "labels", row), image_size=SIZE).detections
    assert_is_the_walk(found)
    assert (found.scores[0], found.ids[0]) == (score, first_id)


def test_yolo_labels_take_their_size_order_and_names_from_what_lies_beside_them(tmp_path):
    folder = write_yolo(tmp_path / "labels", name="17000000{number:02}")
    (folder / "classes.txt").write_text("cat\ndog\nhot dog\n")
    (tmp_path / "images").mkdir()
    for number in range(1, 13):
        cv2.imwrite(str(tmp_path / f"images/17000000{number:02}.png"), np.zeros(SIZE[::-1], np.uint8))
    sequence = read_sequence(folder)
    assert_is_the_walk(sequence.detections)
    assert (sequence.length, sequence.class_names[2]) == (12, "hot dog")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("clip_4", "0 0.1 0.1 0.2 0.1 0.2 0.2 0.1 0.2\n", "clip_4.txt, line 1: 9 columns"),
        ("clip_4", "0 100 200 30 40\n", "clip_4.txt: boxes reach out of the image"),
        ("clip_4", "0 0.5 0.5 0.1 0.1\n0 0.5 0.5\n", "clip_4.txt, line 2: 3 columns"),
        ("clip_01", "", "are both frame 1"),
        ("other_4", "", "differ in more than a frame number"),
        ("notes", "", "has no frame number"),
    ],
)
def test_faulty_yolo_labels_are_named(tmp_path, name, text, cause):
    (write_yolo(tmp_path / "labels") / f"{name}.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        len(read_sequence(tmp_path / "labels", image_size=SIZE).detections)


@pytest.mark.parametrize("image_id", [lambda frame: frame, lambda frame: frame + 1, lambda frame: f"img{frame:04}"])
def test_coco_results_are_numbered_by_their_image_ids(tmp_path, image_id):
    (tmp_path / "found.json").write_text(json.dumps(coco_results(image_id)))
    assert_is_the_walk(read_sequence(tmp_path / "found.json").detections)


def test_a_coco_data_set_gives_ids_names_size_and_crowds(tmp_path):
    images = [{"id": 90 - i, "file_name": f"a/frame_{i:06}.PNG", "width": 640, "height": 480} for i in range(12)]
    labels = coco_results(lambda frame: 90 - frame, attributes={"track_id": 4})
    crowd = {"image_id": 90, "category_id": 0, "bbox": [1, 2, 3, 4], "iscrowd": 1}
    content = {"images": images, "annotations": [*labels, crowd], "categories": [{"id": 0, "name": "cat"}]}
    (tmp_path / "gt.json").write_text(json.dumps(content))
    sequence = read_sequence(tmp_path / "gt.json", truth=tmp_path / "gt.json")
    assert_is_the_walk(sequence.truth)
    assert (sequence.length, sequence.image_size, sequence.truth.class_names) == (12, SIZE, {0: "cat"})
    assert (set(sequence.truth.ids), sequence.ignore.boxes.tolist()) == ({4}, [[1, 2, 4, 6]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"boxes": []}, "is not COCO JSON"),
        ([{"image_id": 1}], "entry 1: it has no 'bbox'"),
        ([{"image_id": 1, "bbox": [1, 2, 3]}], "entry 1: bbox should be"),
        ([{"image_id": 1.5, "bbox": [1, 2, 3, 4]}], "entry 1: an image's id"),
        ([{"image_id": 1, "bbox": [1, 2, 3, 4], "confidence": 0.5}], "'confidence' where COCO has 'score'"),
        (coco_results(video_id=1) + coco_results(video_id=2), "holds 2 videos"),
    ],
)
def test_faulty_coco_json_is_named(tmp_path, content, cause):
    (tmp_path / "found.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=cause):
        len(read_sequence(tmp_path / "found.json").detections)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4), st.lists, max_leaves=5
)
KEYS = st.sampled_from(["image_id", "category_id", "bbox", "score", "track_id", "attributes", "file_name", "video_id"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_values_in_coco_json_give_boxes_or_an_input_error(tmp_path_factory, changes):
    path, (first, *rest) = tmp_path_factory.getbasetemp() / "edited.json", coco_results()
    path.write_text(json.dumps([first | changes, *rest]))
    try:
        assert len(read_sequence(path).detections) == len(EXPECTED)
    except InputError as error:
        assert str(path) in str(error)


def test_every_format_gives_the_same_tracks(tmp_path):
    (tmp_path / "det.txt").write_text(rows(20, ids=False).replace(",1,-1,", ",0.9,-1,"))
    (tmp_path / "det.json").write_text(json.dumps(coco_results(frames=range(20))))
    write_yolo(tmp_path / "labels", frames=range(20))
    assert "Pass --image-size" in noougat("track", tmp_path / "labels", "-o", tmp_path / "none.txt").said
    text, *others = (
        tracked(tmp_path / name, tmp_path / f"{name}.out.txt", "--image-size", *SIZE)[:, :7]
        for name in ("det.txt", "det.json", "labels")
    )
    for other in others:
        np.testing.assert_allclose(other, text, atol=0.02)


@pytest.mark.parametrize(("cells", "ids"), [(("", ""), [-1, -1]), (("7", "8"), [7, 8]), (("", "8"), [-1, 8])])
@pytest.mark.parametrize("last", [False, True])
def test_a_tracker_id_may_be_empty(tmp_path, cells, ids, last):
    table = [
        ["x_min", "y_min", "x_max", "y_max", "class_id", "confidence", "tracker_id", "class_name", "frame_index"],
        ["1.0", "2.0", "31.0", "42.0", "9", "0.8", cells[0], "traffic light", "0"],
        ["5.0", "6.0", "35.0", "46.0", "0", "0.7", cells[1], "person", "1"],
    ]
    moved = [[*row[:6], *row[7:], row[6]] if last else row for row in table]
    (tmp_path / "sink.csv").write_text("".join(",".join(row) + "\n" for row in moved))
    found = read_boxes(tmp_path / "sink.csv")
    assert (found.ids.tolist(), found.classes.tolist(), found.scores.tolist()) == (ids, [9, 0], [0.8, 0.7])
    assert (found.frames.tolist(), found.boxes[0].tolist()) == ([0, 1], [1, 2, 31, 42])
