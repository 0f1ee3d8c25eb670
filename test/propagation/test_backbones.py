"""Loading by name and from folders, and the transformer on real footage."""

import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from puppets import Puppet, scene

from noougat_ros.formats.keypoints import read_keypoints
from noougat_ros.propagation.backbones import load_backbone
from noougat_ros.propagation.metrics import jaccard
from noougat_ros.propagation.settings import LIVE_BACKBONE
from noougat_ros.vision.propagation import Propagator

IMAGE = scene(Puppet(50, 50), size=(112, 112))[0]


@pytest.fixture(scope="module")
def transformer():
    return Propagator(cells=20)


@pytest.fixture
def folder(propagator, tmp_path):
    cached = snapshot_download(LIVE_BACKBONE, allow_patterns=["config.json", "*.safetensors"], local_files_only=True)
    return shutil.copytree(cached, tmp_path / "model")


def test_a_folder_gives_the_features_of_the_name_in_either_precision(folder):
    exact = load_backbone(LIVE_BACKBONE, "cpu", "float32", 0, download=False).features(IMAGE)
    rounded = load_backbone(str(folder), "cpu", "bfloat16", 0, download=False).features(IMAGE)
    assert exact.shape == (14, 14, 448)
    assert (exact * rounded).sum(dim=-1).numpy() == pytest.approx(1, abs=0.01)


def test_pickled_or_damaged_weights_are_refused(folder):
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="cannot be loaded"):
        Propagator(backbone=folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match="Pickles are not loaded"):
        Propagator(backbone=folder)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"backbone": "nobody/nothing"}, "Fetch it once with: hf download nobody/nothing"),
        ({"backbone": "/no/such/folder"}, "neither a folder nor a name"),
        ({"device": "gpu"}, "device must be auto, cpu, cuda or cuda:N"),
        ({"device": "cuda:99"}, "CUDA devices"),
        ({"layer": 40}, "has 12 blocks"),
    ],
)
def test_a_backbone_that_cannot_be_had_is_explained(transformer, settings, said):
    with pytest.raises(ValueError, match=said):
        Propagator(download=False, **settings)


@pytest.mark.parametrize("kind", ["vit", "dinov2_with_registers", "dinov3_vit"])
def test_the_rest_of_the_dino_family_loads_from_a_folder(kind, tmp_path):
    """With random weights: this is about their extra tokens and position embeddings."""
    from transformers import AutoConfig, AutoModel

    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "patch_size": 8}
    AutoModel.from_config(AutoConfig.for_model(kind, **sizes)).save_pretrained(tmp_path)
    backbone = load_backbone(str(tmp_path), "cpu", "float32", 0, download=False)
    assert backbone.features(IMAGE[:80]).shape == (10, 14, 32)
    assert not torch.equal(backbone.features(IMAGE), backbone.features(IMAGE, parts=True))
    assert backbone.attention(IMAGE[:80]).shape == (2, 10, 14)

    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    with pytest.raises(ValueError, match="its weights lack"):
        load_backbone(str(tmp_path), "cpu", "float32", 0, download=False)


def test_attention_discovers_the_one_figure(transformer):
    image, ids = scene(Puppet(200, 90, 40))
    transformer.reset()
    assert jaccard(transformer.discover(image), ids > 0) > 0.85


def test_a_real_bear_is_discovered_and_keeps_its_outline_and_joints(transformer, data):
    def picture(frame):
        return cv2.imread(str(data / f"davis/bear/JPEGImages/{frame:05d}.jpg"))

    poses = read_keypoints(data / "davis/bear/keypoints.csv")
    transformer.reset()
    transformer.seed_mask(picture(2), transformer.discover(picture(2)))
    transformer.seed_keypoints(picture(2), list(poses[2][1].values()), list(poses[2][1]))
    for frame in (4, 7):
        labels = transformer.update(picture(frame))
    assert jaccard(labels.id_image() > 0, cv2.imread(str(data / "davis/bear/Annotations/00007.png"), 0) > 0) > 0.85
    found = dict(zip(labels.keypoints[1].joints, labels.keypoints[1].points, strict=True))
    assert np.median([np.hypot(*(found[joint] - point)) for joint, point in poses[7][1].items()]) < 12
