import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.text import read_boxes, read_camera_motion

MOT = "1,-1,10.5,20,30,40,0.9,-1,-1,-1\n1,-1,100,200,30,40,0.5,-1,-1,-1\n3,-1,12.5,21,30,40,0.75,-1,-1,-1\n"
KITTI = (
    "0 -1 Car -1 -1 -10 10.5 20 40.5 60 -1 -1 -1 -1000 -1000 -1000 -10 0.9\n"
    "0 -1 Car -1 -1 -10 100 200 130 240 -1 -1 -1 -1000 -1000 -1000 -10 0.5\n"
    "2 -1 Pedestrian -1 -1 -10 12.5 21 42.5 61 -1 -1 -1 -1000 -1000 -1000 -10 0.75\n"
)
HEADER = "<frame>,<id>,<bb_left>,<bb_top>,<bb_width>,<bb_height>,<conf>,<x>,<y>,<z>\n"
SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "comments": lambda text: "# from a detector, at 30 Hz\n" + text + "# end\n",
    "title": lambda text: "Exported on 2024-01-02\n\n" + text,
    "unsorted": lambda text: "".join(text.splitlines(True)[i] for i in (2, 0, 1)),
    "padded": lambda text: re.sub("[, ]", r" \g<0> ", text).replace("\n", " \n  "),
    "spaces": lambda text: text.replace(",", " "),
    "tabs": lambda text: re.sub("[, ]", "\t", text),
    "commas": lambda text: text.replace(" ", ","),
    "trailing commas": lambda text: text.replace(" ", ",").replace("\n", ",\n") + ",,,,\n",
    "decimal commas": lambda text: re.sub("[, ]", ";", text).replace(".", ","),
    "quoted": lambda text: re.sub(r"[^,\s]+", r'"\g<0>"', text),
}
MOT_SAVED = {
    "header": HEADER + MOT,
    "commented header": "# " + HEADER + MOT,
    "header in another language": "Bild,Nr,links,oben,Breite,Hoehe,Wert,a,b,c\n" + MOT,
    "7 columns": MOT.replace(",-1,-1,-1", ""),
    "reversed": "".join(",".join(row.split(",")[::-1]) + "\n" for row in (HEADER + MOT).split()),
    "a word in column 3": "frame,id,label,x,y,w,h,conf,a,b\n" + re.sub(r"(?m)^(\d,-1,)(.*),-1$", r"\1dog,\2", MOT),
    "frames from 0": re.sub(r"(?m)^\d", lambda frame: str(int(frame[0]) - 1), MOT),
    "numpy's savetxt": re.sub(r"[-\d.]+", lambda number: f"{float(number[0]):.18e}", MOT),
    "corners": "frame,x1,y1,x2,y2,score\n1,10.5,20,40.5,60,.9\n1,100,200,130,240,.5\n3,12.5,21,42.5,61,.75\n",
    "centres": "conf,cx,cy,w,h,Frame\n.9,25.5,40,30,40,1\n.5,115,220,30,40,1\n.75,27.5,41,30,40,3\n",
    "pandas' index": "," + HEADER + "".join(f"{i},{row}" for i, row in enumerate(MOT.splitlines(True))),
}


@pytest.fixture
def read(tmp_path):
    def read(text, reader=read_boxes, *arguments):
        (tmp_path / "det.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return reader(tmp_path / "det.txt", *arguments)

    return read


def assert_is_the_sample(boxes):
    assert boxes.frames.tolist() == [0, 0, 2]
    assert boxes.boxes.tolist() == [[10.5, 20, 40.5, 60], [100, 200, 130, 240], [12.5, 21, 42.5, 61]]
    assert boxes.scores.tolist() == [0.9, 0.5, 0.75]


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize(("text", "classes"), [(MOT, [-1] * 3), (KITTI, [1, 1, 4])], ids=["mot", "kitti"])
def test_a_file_reads_the_same_however_it_was_saved(read, text, classes, way):
    boxes = read(SAVED[way](text))
    assert_is_the_sample(boxes)
    assert boxes.classes.tolist() == classes


@pytest.mark.parametrize("way", MOT_SAVED)
def test_headers_and_other_forms_of_motchallenge_rows(read, way):
    assert_is_the_sample(read(MOT_SAVED[way]))


def test_frames_without_boxes_are_still_frames(read):
    assert [len(frame) for frame in read(MOT).by_frame(5)] == [2, 0, 1, 0, 0]


@pytest.mark.parametrize("text", ["", "\n\n", HEADER])
def test_a_file_without_rows_has_no_boxes(read, text):
    assert len(read(text)) == 0


def test_ground_truth_keeps_its_marks(read):
    truth = read("1,7,1,2,3,4,0,8,0.25\n")
    assert (truth.ids[0], truth.scored[0], truth.classes[0], truth.visibility[0]) == (7, False, 8, 0.25)
    truth = read("1,7,1,2,3,4,1,4,-1,1,2\n")
    assert (truth.scored[0], truth.truncation[0], truth.occlusion[0]) == (True, 1, 2)


def test_world_coordinates_are_neither_class_nor_visibility(read):
    truth = read("1,1,1,2,3,4,1,-3.17,16.3,0.4\n2,1,1,2,3,4,1,2,16.3,0.4\n")
    assert truth.classes.tolist() == truth.visibility.tolist() == [-1, -1]


def test_class_words_are_kept(read):
    boxes = read("1,-1,1,2,3,4,0.9,traffic light\n1,-1,1,2,3,4,0.9,dog\n2,-1,1,2,3,4,0.9,traffic light\n")
    assert [boxes.class_names[number] for number in boxes.classes] == ["traffic light", "dog", "traffic light"]
    boxes = read(KITTI.replace("Pedestrian", "Moose").replace("Car", "car"))
    assert [boxes.class_names[number] for number in boxes.classes] == ["Car", "Car", "Moose"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MOT + "\n4,-1,1,2,x,4,1,-1,-1,-1\n", "line 5: column 5 should be a number, found 'x'"),
        ("1,-1,1,2,x,4,1\n" + MOT, "line 1: column 5 should be a number"),
        (MOT + "#N/A,-1,1,2,3,4,1,-1,-1,-1", "line 4: column 1 should be a number, found '#N/A'"),
        (MOT + "4,-1,1,2", "line 4: 4 columns, but line 1 has 10"),
        (MOT + "4,-1,1,2,3,4", "line 4: 6 columns, but line 1 has 10"),
        (MOT + "4,-1,1,,3,4,1,-1,-1,-1", "line 4: column 4 should be a number"),
        ("1,-1,1,2,3\n", "line 1: 5 columns"),
        ("1.5,-1,1,2,3,4,1\n", "line 1: the frame must be a whole number"),
        ("-1,-1,1,2,3,4,1\n", "line 1: the frame must be a whole number"),
        ("1700000000,-1,1,2,3,4,1\n", "line 1: frame 1700000000 is past the limit"),
        ("1,10.5,20,40.5,60,0.9\n", "line 1: the id must be a whole number"),
        ("1,-1,10,5,20,25,30,5,40,25,0,9,-1,-1,-1\n", "line 1: 15 columns"),
        ("1,10,20,40,60,0.9,2\n", "line 1: most boxes have impossible sizes"),
        ("1,-1,dog,10,20,30,40,0.9,-1,-1\n", "line 1: most boxes have impossible sizes"),
        (MOT.replace("10.5", "n/a"), "line 1: column 3 should be a number, found 'n/a'"),
        (MOT.replace("10.5", "#N/A"), "line 1: column 3 should be a number, found '#N/A'"),
        ('1,-1,"1,055",2,3,4,1\n', "line 1: '1,055' could be read in two ways"),
        ("1;-1;1.055;2;3;4;0,9\n", "line 1: '1.055' could be read in two ways"),
        ("Car 0 0 -1.5 587 173 614 200 1.6 1.6 3.6 -0.6 1.7 46 -1.5\n", "line 1"),
        ("time,score,left,top,width,height\n1,1,1,1,1,1\n", "not in MOTChallenge's order"),
        (HEADER + MOT + HEADER + MOT, "line 5: a second header"),
        ("Dear reader,\nhello\n", "line 1: expected a row of numbers"),
        (MOT + "\0" * 50, "line 4: a zero byte"),
        (MOT.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, cause):
    with pytest.raises(InputError, match=rf"det\.txt.*{re.escape(cause)}"):
        read(text)


def test_camera_motion_is_by_frame_with_no_motion_in_gaps(read):
    motion = read("3,1,0,5,0,1,-2\n9,1,0,0,0,1,0\n", read_camera_motion, 3)
    assert np.array_equal(motion, [np.eye(2, 3), np.eye(2, 3), [[1, 0, 5], [0, 1, -2]]])
    with pytest.raises(InputError, match="line 1: the motion of frame 1 is not finite"):
        read("1,1,0,nan,0,1,0\n", read_camera_motion, 3)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from([MOT, KITTI, HEADER + MOT]),
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 12), st.text('0123456789,; \t\n"#.-eEnaif\0é', max_size=5))),
)
def test_any_edit_gives_boxes_or_an_input_error(tmp_path_factory, text, edits):
    for start, length, new in edits:
        text = text[:start] + new + text[start + length :]
    path = tmp_path_factory.getbasetemp() / "edited.txt"
    path.write_text(text, "utf-8")
    try:
        boxes = read_boxes(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert boxes.boxes.shape == (len(boxes), 4)
        assert (np.diff(boxes.frames, prepend=0) >= 0).all()
