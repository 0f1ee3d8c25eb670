"""Train the world's network: follow drives with it, fit it to what was true, and again."""

from collections.abc import Iterable

import numpy as np
import torch

from noougat_ros.core import Array
from noougat_ros.world.engine import Network
from noougat_ros.world.features import EVIDENCE
from noougat_ros.world.state import CORRECTIONS

from .network import FIRST_SPREADS, WorldModel
from .samples import Drive, WorldSamples, samples_of


def by_scores(evidence: Array, situations: Array, cues: Array) -> tuple[Array, Array]:
    """In the network's place until there is one: the scores are believed, and nothing is corrected."""
    corrections = np.zeros((len(evidence), CORRECTIONS), np.float32)
    corrections[:, -len(FIRST_SPREADS) - 2 :] = 1, 1, *FIRST_SPREADS
    levels = evidence.view(EVIDENCE)["sightings"]["recent_level"].max(-1)
    return (levels + 0.15).clip(0, 1), corrections


def _following(model: WorldModel) -> Network:
    """Only existence steers the tracks, so the corrections are not worked out."""

    def network(evidence: Array, situations: Array, cues: Array) -> tuple[Array, Array]:
        with torch.inference_mode():
            real = torch.sigmoid(model.existence(torch.from_numpy(evidence))).numpy()
        return real, np.zeros((len(real), CORRECTIONS), np.float32)

    return network


def gather(drives: Iterable[Drive], weights: str, network: Network, rng: np.random.Generator) -> WorldSamples:
    parts = [samples for drive in drives if (samples := samples_of(drive, weights, network, rng))]
    if not parts:
        raise ValueError("The drives have no detections")
    return WorldSamples(*map(np.concatenate, zip(*parts, strict=True)))
