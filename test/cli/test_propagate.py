"""`noougat propagate` on generated footage."""

import json

import cv2
import numpy as np
import pytest
from commands import contents, noougat
from PIL import Image
from puppets import QUICK, Puppet, scene, walker

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.types import COMPRESSED_IMAGE_TYPE
from noougat_ros.formats.bags.writer import BagWriter, encode_compressed_image
from noougat_ros.formats.keypoints import read_keypoints
from noougat_ros.formats.masks import MaskStyle
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.video import VideoWriter

FRAMES = 5
STYLE = MaskStyle(palette=bytes([0, 0, 0, 128, 0, 0, 0, 128, 0]))
FLAGS = [word for name, value in QUICK.items() for word in (f"--{name}", value)]


def shoot(folder, scenes):
    for name in ("frames", "masks"):
        (folder / name).mkdir()
    for number, (image, ids) in enumerate(scenes):
        cv2.imwrite(str(folder / f"frames/shot{number + 8}.jpg"), image)
        STYLE.write(folder / f"masks/shot{number + 8}.png", ids)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def clip(here):
    shoot(here, (scene(walker(frame), Puppet(260, 150 - 5 * frame, id=2)) for frame in range(FRAMES)))
    return here


def propagate(*words):
    return noougat("propagate", *words, "-o", "out", *FLAGS)


def scored(here, *words):
    result = propagate(*words)
    assert result.status == 0, result.said
    return json.loads((here / "out/scores.json").read_text())


def write_joints(path, frames):
    rows = [f"{frame},{name},{x},{y}\n" for frame in frames for name, (x, y) in walker(frame).joints.items()]
    path.write_text("frame,joint,x,y\n" + "".join(rows))


def test_masks_are_named_after_their_frames_in_the_seeds_palette_with_scores_and_a_video(clip, capsys):
    scores = scored(clip, "frames", "--mask", "masks/shot9.png", "--truth", "masks", "--video", "out/film.mp4")
    assert min(scores["J"], scores["F"]) > 85
    assert f"{scores['J&F']:.1f}" in capsys.readouterr().out
    assert {file.stem for file in clip.glob("out/*.png")} == {"shot9", "shot10", "shot11", "shot12"}
    with Image.open("out/shot12.png") as last:
        assert (bytes(last.getpalette()), np.unique(last).tolist()) == (STYLE.palette, [0, 1, 2])
    assert cv2.VideoCapture("out/film.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 4


def test_keypoints_start_at_their_own_frame_and_are_scored(clip):
    write_joints(clip / "first.csv", [2])
    write_joints(clip / "truth.csv", range(FRAMES))
    scores = scored(clip, "frames", "--keypoints", "first.csv", "--truth", "truth.csv", "masks", "--video", "film.avi")
    assert (scores["PCK"], scores["coverage"]) == (100, 100)
    assert (clip / "out/keypoints.csv").read_text().startswith("frame,joint,x,y,confidence\n2,nose,96.00,86.00,1.000\n")
    assert list(read_keypoints(clip / "out/keypoints.csv")) == [2, 3, 4]


def test_a_video_is_followed_from_a_discovered_object(here):
    shoot(here, [])
    with VideoWriter(here / "in.mp4", 10) as video:
        for frame in range(3):
            image, ids = scene(Puppet(150 + 8 * frame, 100, 40))
            video.write(image)
            STYLE.write(here / f"masks/{frame}.png", ids * 2)
    result = noougat(
        "propagate", "in.mp4", "--discover", "--cells", 18, "--preset", "unsupervised", "--truth", "masks", "-o", "out"
    )
    assert result.status == 0, result.said
    assert json.loads((here / "out/scores.json").read_text())["J"] > 80
    assert sorted(file.name for file in here.glob("out/*.png")) == ["00000.png", "00001.png", "00002.png"]


def test_a_box_is_followed_and_its_forecasts_beat_the_late_box(here):
    shoot(here, (scene(walker(frame)) for frame in range(24)))
    x1, y1, x2, y2 = walker(0).box
    scores = scored(here, "frames", "--box", x1, y1, x2 - x1, y2 - y1, "--truth", "masks", "--processing-time", 0.066)
    assert scores["AUC"] > 80
    assert scores["e-LAE_AUC_forecast"] > scores["e-LAE_AUC_held"] + 10
    assert np.loadtxt("out/boxes.txt", delimiter=",")[:4, 0].tolist() == [1, 2, 4, 6]
    forecasts = np.loadtxt("out/forecasts.csv", delimiter=",", skiprows=1)
    (ahead,) = forecasts[(forecasts[:, 0] == 15) & (forecasts[:, 1] == 0.1)]
    assert ahead[2:6] == pytest.approx(walker(18).box, abs=10)


def test_a_box_is_scored_against_the_row_under_it(clip):
    rows = [(frame + 1, 4, *walker(frame).box[:2], 73, 61) for frame in range(FRAMES)] + [(2, 3, 200, 20, 50, 50)]
    np.savetxt("gt.txt", rows, delimiter=",", fmt="%g")
    assert scored(clip, "frames", "--box", *rows[1][2:], "--start", 1, "--truth", "gt.txt")["precision"] == 100


@pytest.mark.parametrize("tracks", ["tracks.txt", "tracks.mcap"])
def test_in_a_bag_the_crop_follows_our_trackers_boxes(here, tracks):
    """The figure is hidden for so long that its own labels lose it."""
    path = [Puppet(30 + 13 * frame, 100, 14) for frame in range(20)]
    with BagWriter(
        here / "in.mcap", {"/image/compressed": COMPRESSED_IMAGE_TYPE, "/detections": DETECTIONS_TYPE}
    ) as bag:
        for frame, puppet in enumerate(path):
            stamp, shown = 50 * SECOND + frame * SECOND // 10, [puppet] * (frame in (0, 19))
            picture = cv2.imencode(".png", scene(*shown)[0])[1].tobytes()
            bag.write("/image/compressed", stamp, encode_compressed_image(stamp, "camera", picture))
            bag.write("/detections", stamp, encode_detections(stamp, "camera", puppet.box[None], [0.9], ["toy"]))
    assert noougat("track", "in.mcap", "-o", tracks).status == 0
    shoot(here, [])
    for frame in (0, 19):
        STYLE.write(here / f"masks/{frame:05d}.png", scene(path[frame])[1])
    assert scored(here, "in.mcap", "--mask", "masks/00000.png", "--tracks", tracks, "--truth", "masks")["J"] > 80


def test_a_real_ros1_bag_of_grey_images_is_found_in_its_folder(here, data):
    assert propagate(data / "bags/ros1_robologs", "--images", "/dvs/image_raw", "--box", 50, 50, 60, 60).status == 0
    assert len(list(here.glob("out/*.png"))) == 4


def test_a_damaged_frame_is_passed_over_and_the_result_marked_partial(clip):
    (clip / "frames/shot10.jpg").write_bytes(b"nothing")
    result = propagate("frames", "--mask", "masks/shot8.png")
    assert (result.status, len(list(clip.glob("out.partial/*.png")))) == (3, FRAMES - 1)
    assert "shot10.jpg" in result.said


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("frames --mask small.png", "small.png: The mask is 160x100, but the image is 320x200"),
        ("frames --mask empty.png", "empty.png: The mask is empty"),
        ("frames --keypoints outside.csv", "outside.csv: Joint nose is at (321, 5), outside the 320x200 image"),
        ("frames --keypoints late.csv", "The seed is for frame 5, but frames ends at frame 4"),
        ("frames --box 400 0 10 10", "has no area inside"),
        ("frames --mask masks/shot8.png --truth late.csv", "--truth takes one folder"),
        ("frames --mask masks/shot8.png --truth nowhere", "nowhere does not exist"),
        ("frames --mask masks/shot8.png --video frames/shot8.jpg --overwrite", "is an input"),
        ("frames --mask masks/shot8.png --video film.gif", "must end in one of"),
        (". --mask small.png", "small.png lies among the frames"),
        ("nowhere --discover", "nowhere does not exist"),
        (". --discover --start 1", "Finding an object needs self-attention"),
        (". --box 5 5 20 20", "Frame small: The image is 160x100"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing_behind(clip, words, said):
    STYLE.write(clip / "small.png", np.ones((100, 160), np.uint8))
    STYLE.write(clip / "empty.png", np.zeros((200, 320), np.uint8))
    (clip / "outside.csv").write_text("0,nose,321,5\n")
    write_joints(clip / "late.csv", [FRAMES])
    before = contents(clip)
    result = propagate(*words.split())
    assert (result.status, contents(clip)) == (1, before)
    assert said in result.said


def test_results_never_go_into_a_folder_that_holds_files(clip):
    before = contents(clip)
    assert noougat("propagate", "frames", "--mask", "masks/shot8.png", "-o", "masks", "--overwrite").status == 1
    assert contents(clip) == before


def test_frames_in_which_an_object_is_lost_are_listed_and_summed_up(here):
    shoot(here, [scene(walker(0)), scene(), scene(), scene(walker(20)), scene(walker(21))])
    result = propagate("frames", "--mask", "masks/shot8.png", "--video", "out/overlay.mp4")
    assert result.status == 0, result.said
    assert "Object 1 was lost in 2 of 5 frames, from frame 1 to frame 2" in result.said
    assert (here / "out/lost.csv").read_text() == "frame,id\n1,1\n2,1\n"
    assert [np.any(Image.open(here / f"out/shot{n}.png")) for n in range(8, 13)] == [True, False, False, True, True]
