import csv
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from commands import noougat, rows, tracked
from yolo_files import picture, write_yolo

from noougat_ros.formats.video import VideoWriter

FRAMES, RATE = 12, 20


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_yolo("model.onnx", names={0: "=red, thing", 1: "blue"})
    (tmp_path / "frames").mkdir()
    with VideoWriter(tmp_path / "clip.mp4", RATE) as video:
        for frame in range(FRAMES):
            video.write(image := picture(red=(40 + 5 * frame, 60, 80 + 5 * frame, 160)))
            cv2.imwrite(f"frames/{frame}.png", image)


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_video_becomes_a_table_with_stamps_names_and_speeds():
    result = noougat("track", "clip.mp4", "--detector", "model.onnx", "-o", "tracks.csv", "--video", "seen.mp4", "-q")
    assert result == (0, "")
    found = table("tracks.csv")
    assert {(row["id"], row["class"]) for row in found} == {("1", "'=red, thing"), ("2", "blue")}
    red = [row for row in found if row["id"] == "1"]
    assert [float(row["stamp"]) for row in red] == pytest.approx(10 + np.arange(FRAMES) / RATE)
    assert [float(row["left"]) for row in red] == pytest.approx(40 + 5 * np.arange(FRAMES), abs=3)
    assert float(red[-1]["vx"]) == pytest.approx(100, abs=15)
    assert cv2.VideoCapture("seen.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES


@pytest.mark.parametrize(
    ("saved", "again"),
    [
        ("found.csv", "clip.mp4 --detections found.csv"),
        ("found.csv", "found.csv --images clip.mp4"),
        ("found.mcap", "found.mcap"),
    ],
)
def test_saved_detections_give_the_same_tracks_and_keep_every_class(saved, again):
    everything = tracked("clip.mp4", "all.txt", "--detector", "model.onnx")
    blue = tracked("clip.mp4", "blue.txt", "--detector", "model.onnx", "--classes", "blue", "--save-detections", saved)
    assert len(everything) == 2 * len(blue) == 2 * FRAMES
    assert noougat("track", *again.split(), "-o", "again.txt", "-q") == (0, "")
    assert np.array_equal(rows("again.txt"), everything)


def test_a_folder_of_images_or_of_videos_is_an_input():
    result = noougat("track", "frames", "--detector", "model.onnx", "-o", "frames.txt", "--camera")
    assert "30 Hz is assumed" in result.said
    assert len(rows("frames.txt")) == 2 * FRAMES
    assert noougat("track", ".", "--detector", "model.onnx", "-o", "out", "--save-detections", "out").status == 0
    assert len(rows("out/clip.txt")) == len(table("out/clip.detections.csv")) == 2 * FRAMES


def test_an_unreadable_image_makes_the_result_partial(tmp_path):
    (tmp_path / "frames/5.png").write_bytes(b"")
    result = noougat("track", "frames", "--detector", "model.onnx", "-o", "out.txt")
    assert result.status == 3
    assert "1 of 12 images cannot be read" in result.said
    assert set(rows("out.partial.txt")[:, 0]) == set(range(1, FRAMES + 1)) - {6}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("clip.mp4", "--detector MODEL"),
        ("frames", "Track them with --detector"),
        ("clip.mp4 --detector model.onnx --classes green", "has no class green. It has: =red, thing, blue"),
        ("clip.mp4 --detector model.onnx --box-space normalized", "--box-space cannot go with --detector"),
        ("clip.mp4 --detector model.onnx --tracktor weights.pth", "--tracktor cannot go with --detector"),
        ("clip.mp4 --detector model.onnx --patience 1", "--patience needs --tracktor"),
        ("clip.mp4 --detector model.onnx --images /camera", "--images does not apply"),
        ("clip.mp4 --detector model.onnx --save-detections out.txt", "Two outputs name the same file"),
        ("clip.mp4 --save-detections found.csv", "--save-detections needs --detector"),
        ("clip.mp4 --detections absent.csv", "absent.csv does not exist"),
        ("clip.mp4 --detector fasterrcnn_resnet50_fpn", "Pass it as --tracktor"),
    ],
)
def test_mistakes_are_named(words, cause, tmp_path):
    result = noougat("track", *words.split(), "-o", "out.txt")
    assert result.status in (1, 2)
    assert cause in result.said
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(("name", "times"), [("phone.mp4", [0, 33, 66, 200, 233]), ("bare.h264", [0, 40, 80, 120])])
def test_frames_keep_their_times_with_a_detector_and_with_its_saved_boxes(name, times):
    with av.open(name, "w") as file:
        stream = file.add_stream("libx264", rate=25, width=320, height=180, time_base=Fraction(1, 1000))
        for time in times:
            frame = av.VideoFrame.from_ndarray(picture(), "bgr24")
            frame.pts = time
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    assert noougat("track", name, "--detector", "model.onnx", "-o", "a.csv", "--save-detections", "s.csv").status == 0
    assert noougat("track", name, "--detections", "s.csv", "-o", "b.csv").status == 0
    assert table("a.csv") == table("b.csv")
    assert [float(row["stamp"]) for row in table("a.csv")[::2]] == pytest.approx(10 + np.array(times) / 1000)
