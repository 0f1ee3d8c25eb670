import subprocess

import cv2
import numpy as np
import pytest
from bags import mot_text, scene
from clusters import loopback_cluster
from commands import COMMAND, ROOT, noougat, rows, tracked, write_sequence

from noougat_ros import Tracker, track_sequence
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.formats.text import read_boxes


@pytest.fixture
def sequence(tmp_path):
    return write_sequence(tmp_path / "walk", scene())


def library_frames(folder, motion=False):
    sequence = read_sequence(folder)
    for i, found in enumerate(sequence.detections.by_frame(sequence.length)):
        yield (
            10 + i / sequence.rate,
            found.boxes,
            found.scores,
            found.classes,
            sequence.camera_motion[i] if motion else None,
        )


def assert_same(written, results):
    expected = [
        [frame, tracks.ids[i], *tracks.boxes[i, :2], *(tracks.boxes[i, 2:] - tracks.boxes[i, :2])]
        for frame, tracks in enumerate(results, 1)
        for i in np.argsort(tracks.ids)
        if not tracks.coasting[i] and tracks.existence[i] >= 0.5
    ]
    np.testing.assert_allclose(written[:, :6], expected, atol=0.011)


def test_rows_are_the_librarys_tracks(sequence, tmp_path):
    written = tracked(sequence, tmp_path / "out.txt")
    assert_same(written, track_sequence(library_frames(sequence), 1, image_size=(640, 480)))
    assert set(zip(written[:, 1], written[:, 7], strict=True)) == {(1, 1), (2, 1), (3, 3)}
    assert (written[:, 8:] == -1).all()


@pytest.mark.parametrize("graph", ["bipartite", "full"])
def test_a_window_gives_the_librarys_tracks_and_marks_filled_rows(sequence, tmp_path, graph):
    written = tracked(sequence, tmp_path / "out.txt", "--window", 32, "--graph", graph)
    assert_same(written, track_sequence(library_frames(sequence), 32, graph=graph, image_size=(640, 480)))
    assert written[written[:, 9] == 1, 0].tolist() == [21, 21, 21]


def test_filling_can_be_switched_off_and_is_marked_in_kitti_rows(sequence, tmp_path):
    assert 21 not in tracked(sequence, tmp_path / "a.txt", "--window", 32, "--max-fill", 0)[:, 0]
    assert noougat("track", sequence, "-o", tmp_path / "b.txt", "--window", 32, "--format", "kitti").status == 0
    written = read_boxes(tmp_path / "b.txt")
    assert written.frames[written.occlusion == 3].tolist() == [20, 20, 20]


def test_a_text_file_gives_what_its_sequence_gives(sequence, tmp_path):
    expected = tracked(sequence, tmp_path / "a.txt")
    assert np.array_equal(tracked(sequence / "det/det.txt", tmp_path / "b.txt"), expected)
    lines = [line for frame in range(60)[::-1] for line in mot_text([scene()[frame]], frame + 1).splitlines()]
    (tmp_path / "saved.csv").write_text("\ufeffframe,id,x,y,w,h,conf,class,a,b\r\n\r\n" + "\r\n".join(lines), "utf-8")
    flags = "--rate", 25, "--image-size", 640, 480
    assert np.array_equal(tracked(tmp_path / "saved.csv", tmp_path / "c.txt", *flags), expected)


def test_an_assumed_rate_is_stated(tmp_path):
    (tmp_path / "det.txt").write_text(mot_text(scene()))
    assert "30 Hz is assumed" in noougat("track", tmp_path / "det.txt", "-o", tmp_path / "out.txt").said


def test_kitti_rows_in_and_out_keep_their_types(tmp_path):
    (tmp_path / "0001.txt").write_text(
        "".join(
            f"{i} -1 {kind} -1 -1 -10 {x + i} 100 {x + i + 50} 160 -1 -1 -1 -1000 -1000 -1000 -10 0.95\n"
            for i in range(10)
            for kind, x in [("Car", 100), ("Moose", 300), ("DontCare", 500)]
        )
    )
    assert noougat("track", tmp_path / "0001.txt", "-o", tmp_path / "out.txt", "--format", "kitti").status == 0
    cells = [line.split() for line in (tmp_path / "out.txt").read_text().splitlines()]
    assert {len(row) for row in cells} == {18}
    assert [row[:3] for row in cells] == [[str(i), *rest] for i in range(10) for rest in (["1", "Car"], ["2", "Moose"])]


def test_camera_motion_is_used_only_when_asked_for(tmp_path):
    pans = np.cumsum([0] * 10 + [150] + [0] * 9)
    folder = write_sequence(tmp_path / "pan", [[(x + pan, 200, 30, 30, 0.95, 1) for x in (50, 200)] for pan in pans])
    plain = tracked(folder, tmp_path / "a.txt")
    assert "no gmc.txt" in noougat("track", folder, "-o", tmp_path / "b.txt", "--camera-motion").said
    (folder / "gmc.txt").write_text("11,1,0,150,0,1,0\n")
    assert np.array_equal(tracked(folder, tmp_path / "b.txt"), plain)
    steady = tracked(folder, tmp_path / "c.txt", "--camera-motion")
    assert steady[:, 1].tolist() == [1, 2] * 20 != plain[:, 1].tolist()


def test_other_detections_are_chosen_by_name(sequence, tmp_path):
    (sequence / "det/det.txt").rename(sequence / "det/yolo.txt")
    assert "one of: yolo" in noougat("track", sequence, "-o", tmp_path / "out.txt").said
    assert len(tracked(sequence, tmp_path / "out.txt", "--detections", "yolo"))


def test_a_sequence_without_images_is_drawn_on_a_blank_one(sequence, tmp_path):
    assert noougat("track", sequence, "--video", tmp_path / "out.mp4").status == 0
    video = cv2.VideoCapture(str(tmp_path / "out.mp4"))
    properties = cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_WIDTH
    assert [video.get(each) for each in properties] == [60, 25, 640]


def test_rows_can_go_to_standard_output(sequence, tmp_path):
    tracked(sequence, tmp_path / "out.txt")
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        subprocess.run([*COMMAND, "track", sequence, "-o", "-", "-q"], stdout=log, stderr=log, cwd=ROOT, check=True)
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == f"before\n{(tmp_path / 'out.txt').read_text()}after\n"


@pytest.fixture
def fleet(tmp_path):
    for name in ("monday/front", "tuesday/front", "tuesday/rear", "spoilt"):
        write_sequence(tmp_path / "in" / name, scene())
    (tmp_path / "in/spoilt/det/det.txt").write_text("1,-1,x,2,3,4,1\n")
    return tmp_path / "in"


def assert_fleet_done(fleet, output, *flags):
    status, said = noougat("track", fleet, "-o", output, *flags)
    assert status == 4
    assert "spoilt/det/det.txt, line 1" in said
    files = sorted(str(path.relative_to(output)) for path in output.rglob("*") if path.is_file())
    assert files == ["monday/front.txt", "rear.txt", "tuesday/front.txt"]
    assert np.array_equal(rows(output / "rear.txt"), tracked(fleet / "tuesday/rear", output / "alone.txt"))


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_of_sequences_is_finished_despite_a_bad_one(fleet, tmp_path, jobs):
    assert_fleet_done(fleet, tmp_path / "out", "--jobs", jobs)


def test_a_folder_of_sequences_runs_on_a_cluster(fleet, tmp_path):
    with loopback_cluster(1) as address:
        assert_fleet_done(fleet, tmp_path / "out", "--cluster", address)


def test_several_inputs_need_a_folder(fleet, tmp_path):
    assert "There are 4 inputs" in noougat("track", fleet, "-o", tmp_path / "out.txt").said


def test_real_detections_give_the_librarys_tracks(data, tmp_path):
    folder = data / "boxes/kitti-val/0001"
    tracker = Tracker(image_size=(1242, 375))
    results = [tracker.update(*frame[:4], camera_motion=frame[4]) for frame in library_frames(folder, motion=True)]
    assert_same(tracked(folder, tmp_path / "out.txt", "--camera-motion"), results)
