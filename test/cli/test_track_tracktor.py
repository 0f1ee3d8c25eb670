import subprocess
import sys

import cv2
import numpy as np
import pytest
import shapes
from commands import ROOT, noougat, rows, tracked

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.bags.types import COMPRESSED_IMAGE_TYPE
from noougat_ros.formats.bags.writer import BagWriter, encode_compressed_image
from noougat_ros.formats.footage import VideoFile
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import decode_forecasts
from noougat_ros.formats.video import VideoWriter
from noougat_ros.vision.tracktor import Tracktor

FRAMES = 12
STAMPS = [50 * SECOND + k * SECOND // 10 for k in range(FRAMES)]


@pytest.fixture
def flags():
    return "--tracktor", shapes.weights()


def video(path):
    with VideoWriter(path, 10) as writer:
        for image in shapes.walk(FRAMES):
            writer.write(image)
    return path


def bag(path, damaged=(), cameras=("/front",)):
    """Images, and for every second one a loose, normalised box of the disc from a detector that calls it 7."""
    topics = dict.fromkeys(cameras, COMPRESSED_IMAGE_TYPE) | ({"/yolo": DETECTIONS_TYPE} if len(cameras) == 1 else {})
    with BagWriter(path, topics) as writer:
        for k, (stamp, image) in enumerate(zip(STAMPS, shapes.walk(FRAMES), strict=True)):
            picture = b"broken" if k in damaged else cv2.imencode(".png", image)[1].tobytes()
            for camera in cameras:
                writer.write(camera, stamp + SECOND // 50, encode_compressed_image(stamp, "optical", picture))
            if k % 2 == 0 and "/yolo" in topics:
                loose = shapes.box(54 + 6 * k, 46) / np.array([shapes.WIDTH, shapes.HEIGHT] * 2)
                writer.write("/yolo", stamp + SECOND // 20, encode_detections(stamp, "", loose[None], [0.3], ["7"]))
    return path


@pytest.mark.parametrize("more", [(), ("--association", "tracktor"), ("--window", 8)])
def test_a_video_is_tracked_into_rows_and_a_video(more, flags, tmp_path):
    result = tracked(video(tmp_path / "in.mp4"), tmp_path / "out.txt", *flags, *more, "--video", tmp_path / "out.mp4")
    assert result[:, :2].tolist() == [[frame, identity] for frame in range(1, FRAMES + 1) for identity in (1, 2)]
    assert result[::2, 2] == pytest.approx(30 + 6 * np.arange(FRAMES), abs=5)
    assert len(VideoFile(tmp_path / "out.mp4")) == FRAMES


def test_a_bag_gives_what_the_library_does(flags, tmp_path):
    tracker = Tracktor(shapes.detector())
    boxes = [tracker.track(s / SECOND, image).boxes for s, image in zip(STAMPS, shapes.walk(FRAMES), strict=True)]
    result = tracked(bag(tmp_path / "in.mcap"), tmp_path / "out.txt", *flags)
    assert result[:, 2:4] == pytest.approx(np.vstack(boxes)[:, :2], abs=0.01)


def test_a_bag_of_outputs_has_the_images_header_and_latency(flags, tmp_path):
    assert noougat("track", bag(tmp_path / "in.mcap"), "-o", tmp_path / "out.mcap", *flags).status == 0
    *_, last = Bag(tmp_path / "out.mcap").messages(["/forecasts"])
    heading = decode_forecasts(last.data).heading
    assert (heading.stamp, heading.frame_id, heading.image_size) == (STAMPS[-1], "optical", (320, 192))
    assert heading.latency == pytest.approx(0.02)


def test_outside_detections_stand_in_for_proposals(flags, tmp_path):
    more = "--detections", "/yolo", "--box-space", "normalized", "--classes", "disc", "square"
    result = tracked(bag(tmp_path / "in.mcap"), tmp_path / "out.txt", *flags, *more)
    assert result[:, 1].tolist() == [1] * (FRAMES // 2)
    assert result[:, 2] == pytest.approx(30 + 12 * np.arange(FRAMES // 2), abs=5)


def test_a_damaged_image_makes_the_result_partial(flags, tmp_path):
    result = noougat("track", bag(tmp_path / "in.mcap", damaged=[4]), "-o", tmp_path / "out.txt", *flags)
    assert result.status == 3
    assert "1 of 12 frames have no usable image" in result.said
    assert 5 not in rows(tmp_path / "out.partial.txt")[:, 0]


def test_a_video_that_was_cut_short_makes_the_result_partial(flags, tmp_path):
    path = video(tmp_path / "in.avi")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    result = noougat("track", path, "-o", tmp_path / "out.txt", *flags)
    assert result.status == 3
    assert "of the video's 12 frames" in result.said


def test_one_of_several_cameras_must_be_chosen(flags, tmp_path):
    source = bag(tmp_path / "in.mcap", cameras=("/front", "/rear"))
    assert "Pass --images with one of" in noougat("track", source, "-o", tmp_path / "out.txt", *flags).said
    assert len(tracked(source, tmp_path / "out.txt", *flags, "--images", "/rear")) == 2 * FRAMES


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ((), "Track it with --tracktor"),
        (("--patience", 1), "--patience needs --tracktor"),
        (("--tracktor", "nothing.pth"), "neither a file of weights nor one of"),
        (("--tracktor", "any.pth", "--window", 8, "--association", "tracktor"), "needs association alt"),
    ],
)
def test_a_mistake_is_explained(more, cause, tmp_path):
    result = noougat("track", video(tmp_path / "in.mp4"), "-o", tmp_path / "out.txt", *more)
    assert result.status
    assert cause in result.said
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    "code",
    [
        "from noougat_ros.cli import main; sys.exit(main(['fetch', '--mirror', 'file:///nowhere']))",
        "from noougat_ros.cli import main; sys.exit(main(['track', 'in.mp4', '-o', '-', '--tracktor', 'any.pth']))",
        "from noougat_ros.vision.tracktor import Tracktor; Tracktor('any.pth')",
    ],
)
def test_without_the_extra_the_install_command_is_named(code):
    hidden = "import sys; sys.modules.update(torch=None, torchvision=None); "
    result = subprocess.run([sys.executable, "-c", hidden + code], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode
    assert "pip install '.[vision]'" in result.stderr
