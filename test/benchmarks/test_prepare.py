"""Made-up downloads, in the published layouts."""

import json
import shutil

import cv2
import layouts
import numpy as np
import pytest
import streets
from drone_detector import detect
from prepare import prepare

from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.keypoints import read_keypoints
from noougat_ros.formats.masks import read_mask
from noougat_ros.formats.sequence import detection_names, read_sequence

LENGTH = 7
DANCES = {"train1": range(20), "train2": range(20, 40), "val": range(40, 65)}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row}\n" for row in rows))


def each_frame(row, first=1):
    """{f} is the frame's number, and {x} is 10 more in each frame."""
    return [row.format(f=index + first, x=10 * index) for index in range(LENGTH)]


def picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)


def challenge(folder, tail="1,1,0.5", images=False):
    keys = ["[Sequence]", "imDir=img1", "frameRate=14", f"seqLength={LENGTH}", "imWidth=64", "imHeight=48"]
    write(folder / "seqinfo.ini", keys)
    write(folder / "gt/gt.txt", each_frame("{f},3,{x},20,30,40," + tail))
    for index in range(LENGTH * images):
        picture(folder / f"img1/{index + 1:06d}.jpg", np.full((48, 64, 3), 30 * index, np.uint8))


def motion(path):
    write(path, each_frame("{f}\t1\t0\t{x}\t0\t1\t0\t", 0))


def people(raw):
    yolox = each_frame("{f},1,{x},21,30,40,0.9,-1,-1,-1")
    for part, numbers in DANCES.items():
        for name in (f"dancetrack{number:04d}" for number in numbers):
            challenge(raw / "DanceTrack" / part / name)
            motion(raw / f"FusionSORT/tracker/gmc_files/DanceTrack/GMC-{name}.txt")
            write(raw / f"imm-jhse/det_results/dance/val/{name}.txt", yolox)
    for name in layouts.MOT17:
        challenge(raw / f"MOT17/train/{name}-FRCNN", images=True)
        write(raw / f"MOT17/train/{name}-FRCNN/det/det.txt", each_frame("{f},-1,{x},22,30,40,1")[::-1])
        write(raw / f"UCMCTrack/det_results/mot17/yolox_x_ablation/{name}-SDP.txt", yolox)
        motion(raw / f"UCMCTrack/gmc/mot17/GMC-{name}.txt")
    for name in ("ETH-Bahnhof", "TUD-Campus", "PETS09-S2L1"):
        challenge(raw / "2DMOT2015/train" / name, "1,-3.1,16.3,0.4", images=True)
        write(raw / f"sort/data/train/{name}/det/det.txt", yolox)
    for number in range(45):
        challenge(raw / f"sportsmot_publish/dataset/train/v_{number}_c001")


def vehicles(raw):
    flat, lidar = raw / "DeepFusionMOT/data/detections/2D", raw / "AB3DMOT/data/KITTI/detection"
    for name in (f"{number:04d}.txt" for number in range(21)):
        labels = [
            "0 -1 DontCare -1 -1 -10 1 2 3 4 0 0 0 0 0 0 0",
            *each_frame("{f} 0 Car 0 1 0 {x} 5 99 50" + " 0" * 7, 0),
        ]
        write(raw / "KITTI/training/label_02" / name, labels)
        motion(raw / f"imm-jhse/gmc/kitti/train/GMC-{name}")
        for folder in ("yolox/train/Car_无阈值", "yolox/train/Pedestrian", "rrc/training/Car"):
            write(flat / folder / name, each_frame("{f},{x},5,99,50,0.8", 0)[1:])
        write(flat / "rrc/training/Pedestrian" / name, [])
        write(flat / "yolov3/train/Car" / name, each_frame("{f},2,{x},5,99,50,0.7", 0))
        for kind in ("Car", "Pedestrian", "Cyclist"):
            write(lidar / f"pointrcnn_{kind}_val" / name, each_frame("{f},2,{x},5,99,50,0" + ",1" * 8, 0))
    (flat / "yolox/train/Car_无阈值/0017.txt").unlink()
    for number in (*layouts.UAVDT["train"], *layouts.UAVDT["val"]):
        write(raw / f"UAV-benchmark-MOTD_v1.0/GT/M{number:04d}_gt.txt", each_frame("{f},1,{x},20,30,40,1,1,-1"))
        write(raw / f"UAV-benchmark-MOTD_v1.0/GT/M{number:04d}_gt_ignore.txt", ["9,1,0,0,9,9,1,-1,-1"] * (number % 2))


def targets(raw):
    for number in range(123):
        write(raw / f"UAV123/anno/UAV123/uav{number}.txt", ["1,2,3,4", "NaN,NaN,NaN,NaN", "5,6,7,8", "NaN,NaN,NaN,NaN"])
    for number in range(70):
        write(raw / f"DTB70/Car{number}/groundtruth_rect.txt", ["1,2,3,4", "0,0,0,0", "5,6,7,8", "0,0,0,0"])
    for name in layouts.DAVIS:
        picture(raw / f"DAVIS/JPEGImages/480p/{name}/00000.jpg", np.zeros((4, 4, 3), np.uint8))
        picture(raw / f"DAVIS/Annotations/480p/{name}/00000.png", np.diag([0, 1, 2, 255]).astype(np.uint8))
        frame = {"image_path": f"DAVIS/{name}/00002.jpg", "joints": [[0, 0], [90, 180]], "visibility": [False, True]}
        write(raw / f"BADJA/joint_annotations/{name}.json", [json.dumps([frame])])


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads")
    for fill in (people, vehicles, targets):
        fill(folder)
    for name in layouts.WORLD:
        streets.write_scene(folder / "world" / name / "first", frames=2)
    return folder


@pytest.fixture(scope="module")
def made(raw, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    assert prepare(raw, folder)
    return folder


def test_every_part_is_written(made):
    assert [part for part in layouts.PARTS if not (made / part).is_dir()] == []
    assert len(list((made / "boxes/dance-train").iterdir())) == 40


@pytest.mark.parametrize(("split", "lefts"), [("train", [0, 10, 20, 30]), ("val", [40, 50, 60])])
def test_mot17_is_cut_in_halves_that_keep_labels_detections_and_motion_in_step(made, split, lefts):
    folder = made / f"boxes/mot17-{split}/MOT17-05"
    half = read_sequence(folder)
    assert (half.length, half.rate, half.image_size) == (len(lefts), 14, (64, 48))
    for rows in (half.truth, half.detections, read_sequence(folder, detections="frcnn").detections):
        assert rows.frames.tolist() == list(range(len(lefts))) and rows.boxes[:, 0].tolist() == lefts
    assert half.camera_motion[:, 0, 2].tolist() == [0, *lefts[1:]]
    assert set(half.truth.visibility) == {0.5} and set(half.detections.ids) == {-1}


def test_kitti_gets_each_detector_with_its_classes_and_scores(made):
    folder = made / "boxes/kitti-train/0000"
    drive = read_sequence(folder)
    assert (drive.style, drive.length, len(drive.truth), len(drive.ignore)) == ("kitti", LENGTH, LENGTH, 1)
    found = {name: read_sequence(folder, detections=name).detections for name in detection_names(folder)}
    assert {name: (set(rows.classes), set(rows.scores)) for name, rows in found.items()} == {
        "det": ({1, 4}, {0.8}),
        "rrc": ({1}, {0.8}),
        "yolov3": ({1}, {0.7}),
        "pointrcnn": ({1, 4, 6}, {0.5}),
    }
    for rows in found.values():
        assert (rows.boxes == drive.truth.boxes[rows.frames]).all()


def test_a_flight_lasts_until_its_last_label_or_region(made):
    assert [read_sequence(made / "boxes/drone-val" / name).length for name in ("M0203", "M0208")] == [9, LENGTH]


@pytest.mark.parametrize("name", ["uav123-train/uav1", "dtb70-val/Car1"])
def test_a_target_out_of_view_has_no_row(made, name):
    target = read_sequence(made / "boxes" / name)
    assert target.length == 4 and target.truth.frames.tolist() == [0, 2]
    assert target.truth.boxes.tolist() == [[1, 2, 4, 6], [5, 6, 12, 14]]


@pytest.mark.parametrize("name", ["MOT17-09", "TUD-Campus"])
def test_videos_are_whole_and_have_their_images(made, name):
    video = read_sequence(made / "video" / name)
    assert len(video.footage) == len(video.truth) == len(video.detections) == LENGTH
    assert video.footage.image(2).mean() == pytest.approx(60, abs=1)


def test_davis_gets_one_object_and_badjas_visible_joints_at_its_own_size(made):
    assert np.diag(read_mask(made / "davis/dog/Annotations/00000.png")[0]).tolist() == [0, 255, 255, 255]
    assert (made / "davis/dog/JPEGImages/00000.jpg").exists()
    ((joint, point),) = read_keypoints(made / "davis/dog/keypoints.csv")[2][1].items()
    assert (joint, point.tolist()) == ("1", [80, 40])


def test_a_part_with_a_missing_or_faulty_file_is_not_written_until_that_is_mended(raw, tmp_path, capsys):
    shutil.copytree(raw / "DTB70", tmp_path / "DTB70")
    file, data, parts = tmp_path / "DTB70/Car9/groundtruth_rect.txt", tmp_path / "data", ["boxes/dtb70-val"]
    file.unlink()
    assert prepare(tmp_path, data, parts) and "69 of DTB70" in capsys.readouterr().out
    write(file, ["1,2,3,4,5"])
    assert not prepare(tmp_path, data, parts) and "Car9/groundtruth_rect.txt, line 1" in capsys.readouterr().out
    assert not list((data / "boxes").iterdir())
    write(file, ["1,2,3,4"])
    assert prepare(tmp_path, data, parts) and (data / parts[0] / "Car9").exists()


def test_simulated_detections_are_seeded_and_near_the_labels():
    truth = Boxes.of(np.tile([100.0, 100, 140, 140], (2000, 1)), frames=np.arange(2000), ids=np.ones(2000))
    found, again = (detect(truth, 2000, (1024, 540), 1) for _ in range(2))
    assert (found.boxes == again.boxes).all() and found.frames.max() < 2000
    near = np.abs(found.boxes - truth.boxes[0]).max(1) < 8
    assert 1850 < near.sum() < 1960 and 40 < (~near).sum() < 150


def test_kittis_own_labels_give_the_sequences_that_were_measured(data, raw, tmp_path):
    shutil.copytree(raw, tmp_path / "raw", ignore=shutil.ignore_patterns("Dance*", "MOT17", "DTB70", "sports*", "UAV*"))
    drives = sorted(data.glob("boxes/kitti-*/*"))
    for drive in drives:
        shutil.copyfile(drive / "gt/label_02.txt", tmp_path / f"raw/KITTI/training/label_02/{drive.name}.txt")
    assert len(drives) == 15 and prepare(tmp_path / "raw", tmp_path, ["boxes/kitti-train", "boxes/kitti-val"])
    for drive in drives:
        ours, theirs = read_sequence(tmp_path / drive.relative_to(data)), read_sequence(drive)
        assert (ours.length, ours.rate, ours.image_size) == (theirs.length, theirs.rate, theirs.image_size)
        for column in ("frames", "boxes", "classes", "truncation", "occlusion"):
            np.testing.assert_allclose(getattr(ours.truth, column), getattr(theirs.truth, column), atol=0.011)
        np.testing.assert_allclose(ours.ignore.boxes, theirs.ignore.boxes, atol=0.011)
