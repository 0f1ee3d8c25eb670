"""Train the world's network: follow drives with it, fit it to what was true, and again."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch

from noougat_ros.core import Array, Progress
from noougat_ros.world.engine import Network
from noougat_ros.world.features import EVIDENCE
from noougat_ros.world.state import CORRECTIONS

from .drives import generated_drive
from .fitting import fit
from .network import FIRST_SPREADS, WorldModel
from .recorded import recorded_drives
from .samples import Drive, WorldSamples, samples_of

FIRST_ROUND = 0.1  # its share of the drives and of the steps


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


def train_world(
    data: Sequence[Path], weights: str, drives: int, steps: int, seed: int, progress: Progress
) -> tuple[WorldModel, dict[str, float]]:
    """A short round on generated drives learns existence, which steers the tracks that the main round learns from.

    There the data has half of the draws, shared by the square root of each part's size.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network: Network = by_scores
    for share, paths in ((FIRST_ROUND, ()), (1.0, data)):
        parts = [gather(progress(recorded_drives(rng, path), path.name, None), weights, network, rng) for path in paths]
        sizes, count = np.sqrt([len(part.answers) for part in parts]), math.ceil(share * drives)
        generated = progress((generated_drive(rng) for _ in range(count)), "generated", count)
        sources = [(gather(generated, weights, network, rng), 1.0), *zip(parts, sizes / sizes.sum(), strict=True)]
        model, count = WorldModel(), math.ceil(share * steps)
        losses, network = fit(model, sources, progress(range(count), "fitting", count), count), _following(model)
    return model, losses
