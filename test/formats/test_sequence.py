import cv2
import numpy as np
import pytest
from bags import scene
from commands import write_sequence

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import find_inputs
from noougat_ros.formats.sequence import find_sequences, read_sequence
from noougat_ros.formats.text import read_boxes

LABELS = (
    "0 -1 DontCare -1 -1 -10 5 6 15 16 -1 -1 -1 -1000 -1000 -1000 -10\n"
    "0 0 Van 1 2 -1.5 20 10 40 30 2 1.8 4.4 -4.5 1.8 13.4 -2.1\n"
)


def test_a_folder_states_its_rate_size_and_length(tmp_path):
    sequence = read_sequence(write_sequence(tmp_path / "walk", [*scene(5), []], rate=12.5))
    assert (sequence.name, sequence.rate, sequence.image_size, sequence.length) == ("walk", 12.5, (640, 480), 6)
    assert (len(sequence.detections), sequence.truth, sequence.camera_motion, sequence.footage) == (8, None, None, None)


def test_seqinfo_is_read_as_editors_save_it(tmp_path):
    (tmp_path / "seqinfo.ini").write_bytes(b'\xef\xbb\xbf[sequence]\r\n  FrameRate = 29,97 ; Hz\r\nseqlength: "9"\r\n')
    sequence = read_sequence(tmp_path)
    assert (sequence.rate, sequence.length) == (29.97, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[Sequence]\nframeRate=0", "frameRate must be a number above 0"),
        ("[Sequence]\nimWidth=wide", "imWidth must be a whole number"),
        ("[Sequence]\nframeRate=10\nframeRate=30", "line 3.*already exists"),
        ("frameRate=10", "no section headers"),
    ],
)
def test_a_bad_seqinfo_is_named(tmp_path, text, cause):
    (tmp_path / "seqinfo.ini").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        read_sequence(tmp_path)
    assert "seqinfo.ini" in str(error.value)


def test_rows_past_the_stated_length_are_not_dropped_silently(tmp_path):
    folder = write_sequence(tmp_path / "walk", scene(5))
    (folder / "det/det.txt").write_text("1,-1,1,2,3,4,1\n6,-1,1,2,3,4,1\n")
    with pytest.raises(InputError, match="line 2: frame 6 is past the end of the sequence, which has 5"):
        len(read_sequence(folder).detections)


def test_kittis_own_layout_is_found(tmp_path):
    for name in ("det_02", "label_02", "image_02/0007"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("det_02", "label_02"):
        (tmp_path / name / "0007.txt").write_text(LABELS)
    for frame in range(3):
        cv2.imwrite(str(tmp_path / f"image_02/0007/{frame:06}.png"), np.zeros((40, 50, 3), np.uint8))
    assert find_inputs(tmp_path) == [tmp_path / "det_02/0007.txt"]
    sequence = read_sequence(tmp_path / "det_02/0007.txt")
    assert (sequence.style, sequence.rate, sequence.image_size, sequence.length) == ("kitti", 10, (50, 40), 3)
    assert (sequence.truth.classes.tolist(), sequence.truth.occlusion.tolist()) == ([2], [2])
    assert sequence.ignore.boxes.tolist() == [[5, 6, 15, 16]]


def test_sequences_are_found_at_any_depth_even_with_a_loop_of_links(tmp_path):
    folders = [write_sequence(tmp_path / name, scene(2)) for name in ("a/one", "b", ".hidden")]
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "results.txt").touch()
    assert find_sequences(tmp_path) == find_inputs(tmp_path) == folders[:2]


def test_kittis_labels_agree_with_their_motchallenge_form(data):
    folder = data / "boxes/kitti-val/0001"
    usual, own = read_sequence(folder), read_sequence(folder, truth=folder / "gt/label_02.txt")
    for column in ("frames", "boxes", "classes", "truncation", "occlusion"):
        np.testing.assert_allclose(getattr(own.truth, column), getattr(usual.truth, column), atol=0.02)
    np.testing.assert_allclose(own.ignore.boxes, usual.ignore.boxes, atol=0.02)


def test_every_public_file_is_read_whole(data):
    files = [*data.glob("boxes/*/*/det/*.txt"), *data.glob("boxes/*/*/gt/*.txt")]
    assert len(files) > 100
    for file in files:
        assert len(read_boxes(file)) == len(file.read_bytes().strip().splitlines()), file
