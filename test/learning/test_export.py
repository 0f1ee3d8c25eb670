from pathlib import Path

import numpy as np
import pytest
import torch
from scenery import chaos

from noougat_ros.learning.export import Model
from noougat_ros.tracking.alt import link
from noougat_ros.tracking.features import MAP_SIDE, SIGHT_WIDTH, VISUAL_CUE_WIDTH
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.weights import SHIPPED
from noougat_ros.tracking.windows import OfflineTracker

STORED = Path(__file__).parents[1] / "stored"


def agree(exported, network, *inputs, squash=lambda values: values):
    with torch.no_grad():
        expected = network(*map(torch.from_numpy, inputs))
    for found, wanted in zip(exported, expected, strict=True):
        np.testing.assert_allclose(found.ravel(), squash(wanted).ravel(), rtol=1e-3, atol=2e-4)
    return exported


@pytest.mark.parametrize("weights", ["", "commercial", *(str(STORED / f"format_{n}") for n in (1, 2, 3))])
def test_the_exported_networks_agree_with_the_torch_ones_at_every_level(weights):
    model, exported, rng, levels = Model.load(weights), Networks.load(weights), np.random.default_rng(0), set()

    class Checked:
        physical = exported.physical

        def link(self, *arguments):
            return link(self.score_edges, *arguments)

        def score_edges(self, given):
            levels.add(given.level)
            inputs = *given.graph[:4], np.array([given.level])
            return agree(exported.score_edges(given), model.association, *inputs, squash=torch.sigmoid)

        def predict(self, contexts, cues):
            shapes = (SIGHT_WIDTH,), (VISUAL_CUE_WIDTH,), (3, MAP_SIDE, MAP_SIDE)
            inputs = contexts, cues, *(rng.random((len(cues), *shape), np.float32) for shape in shapes)
            agree(exported.predict_jointly(*inputs), model.joint, *inputs)
            return agree(exported.predict(contexts, cues), model.motion, contexts, cues)

    tracker = OfflineTracker(TrackerSettings(), Checked(), WindowSettings(window=140, graph="full"))
    for frame in chaos(3, 140):
        tracker.push(frame)
    assert levels == set(range(1, 11))


def test_the_shipped_files_name_no_paths():
    for file in SHIPPED.rglob("*.*"):
        assert b".py" not in file.read_bytes() or file.suffix in (".md", ".safetensors")
