"""The manual's examples, run on generated files with the names that they use, and its links."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import pytest
import streets
import walkers
from commands import noougat
from puppets import Puppet, scene
from yolo_files import write_yolo

from noougat_ros.cli import parse
from noougat_ros.formats.video import VideoWriter
from noougat_ros.nodes.settings import TrackerNodeSettings
from noougat_ros.nodes.world_settings import WorldNodeSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "noougat_ros/weights/MODEL_CARD.md"]
FRAMES = 8
SCENES = [scene(Puppet(290 + 4 * frame, 200, 80), size=(640, 480)) for frame in range(FRAMES)]
GIVEN = {
    "propagation.md": {"image": SCENES[0][0], "mask": SCENES[0][1], "next_image": SCENES[1][0]},
    "tracktor.md": {"image": SCENES[0][0], "stamp": 12.0},
}
"""What a page's Python leaves to the reader."""


def blocks(*languages):
    for page in PAGES:
        for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
            if language in languages:
                yield page.name, text


COMMANDS = [
    shlex.split(line, comments=True)[1:]
    for _, text in blocks("sh", "bash", "")
    for line in text.replace("\\\n", " ").splitlines()
    if line.startswith("noougat ")
]
SEQUENCES = ["MOT17-02", "MOT17/train/MOT17-09-FRCNN"]
BAGS = ["my_bag", "fleet/first.mcap", "held_out.mcap"]
KITTI = "KITTI/training/det_02/0000.txt"
CLIPS = ["clip.mp4", "walk.mp4"]
INPUTS = {
    *SEQUENCES,
    *BAGS,
    "drive.mcap",
    *CLIPS,
    "MOT17/train",
    "fleet/",
    "det.txt",
    "frames/",
    "run.mcap",
    "scene",
    KITTI,
}
RUNNABLE = [words for words in COMMANDS if words[0] != "train" and INPUTS.intersection(words[1:2])]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    home = tmp_path_factory.mktemp("samples")
    for name in SEQUENCES:
        walkers.write_sequence(home / name, FRAMES)
    walkers.write_sequence(short := tmp_path_factory.mktemp("short"), 2)
    for folder, count in ((home / SEQUENCES[0] / "img1", FRAMES), (home / "frames", 2), (short / "img1", 2)):
        folder.mkdir()
        for number, (image, _) in enumerate(SCENES[:count]):
            cv2.imwrite(str(folder / f"{number}.jpg"), image)
    for name, source in (dict.fromkeys(BAGS, home / SEQUENCES[0]) | {"run.mcap": short}).items():
        assert noougat("bag", source, "-o", home / name, "--latency", 0.1).status == 0
    streets.write_kitti(home / "KITTI/training")
    streets.write_scene(home / "scene")
    assert noougat("bag", home / "scene", "-o", home / "drive.mcap", "--latency", 0.1).status == 0
    write_yolo(home / "yolo11n.onnx", names={0: "person", 1: "car"})
    for name in CLIPS:
        with VideoWriter(home / name, walkers.RATE) as video:
            for image, _ in SCENES[:2]:
                video.write(image)
    cv2.imwrite(str(home / "first.png"), SCENES[0][1])
    (home / "first.csv").write_text("frame,joint,x,y\n0,nose,338,200\n")
    (home / "det.txt").write_text(walkers.rows(FRAMES, ids=False))
    (home / "theirs").mkdir()
    (home / "theirs/MOT17-09-FRCNN.txt").write_text(walkers.rows(FRAMES))
    shutil.copytree(ROOT / "noougat_ros/weights", home / "my_weights")
    shutil.copytree(ROOT / "config", home / "config")
    return home


@pytest.fixture(scope="module")
def torch_home(tmp_path_factory):
    """As `noougat fetch` leaves it, but for the weights being random."""
    import torch
    from torchvision.models import get_model

    from noougat_ros.vision.detectors import published

    home = tmp_path_factory.mktemp("torch")
    path = home / "hub/checkpoints" / published.location(published.MOBILENET).name
    path.parent.mkdir(parents=True)
    torch.manual_seed(0)
    torch.save(get_model(published.MOBILENET, weights_backbone=None).state_dict(), path)
    return home


@pytest.fixture
def prepare(samples, tmp_path, monkeypatch, request):
    """Moves into a copy of the samples, and provides the detector that an example names."""

    def prepare(example):
        monkeypatch.chdir(shutil.copytree(samples, tmp_path / "here"))
        if " --detections saved.csv" in example:
            Path("saved.csv").write_text(walkers.rows(2, ids=False))
        if "fasterrcnn" in example:
            monkeypatch.setenv("TORCH_HOME", str(request.getfixturevalue("torch_home")))

    return prepare


@pytest.mark.parametrize(("page", "example"), [pytest.param(*block, id=block[0]) for block in blocks("python")])
def test_the_python_runs(page, example, prepare):
    prepare(example)
    exec(example, dict(GIVEN.get(page, {})))


def test_every_command_parses():
    assert len(COMMANDS) > 20
    for words in COMMANDS:
        assert parse(words).run


@pytest.mark.parametrize("words", RUNNABLE, ids=" ".join)
def test_the_commands_on_sample_files_run(words, prepare):
    prepare(" ".join(words))
    result = noougat(*words)
    assert result.status == 0, result.said


@pytest.mark.parametrize(("name", "settings"), [("node.md", TrackerNodeSettings), ("world_node.md", WorldNodeSettings)])
def test_a_nodes_page_names_all_its_parameters(name, settings):
    page = (ROOT / "docs" / name).read_text().partition("## Parameters")[2]
    assert not [name for name in settings.specs() if f"`{name}`" not in page]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
