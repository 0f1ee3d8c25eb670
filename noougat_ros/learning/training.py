"""The training loop. Each round rolls the tracker out on fresh clips, then learns from them.

A round depends on nothing but the seed, its number and the checkpoint before it, so a resumed run ends with the same
weights as an unbroken one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from noougat_ros.learning.association import focal_loss
from noougat_ros.learning.clips import draw_clip
from noougat_ros.learning.detector import FLAWLESS
from noougat_ros.learning.export import Exporter, Model
from noougat_ros.learning.generated import generate
from noougat_ros.learning.motion import motion_loss
from noougat_ros.learning.plan import Plan
from noougat_ros.learning.rollouts import Lesson, Recorder
from noougat_ros.learning.scenes import Scene
from noougat_ros.tracking.graph import ONLINE, TOP_LEVEL
from noougat_ros.tracking.tracks import Array

BATCH_EDGES, BATCH_OBJECTS = 2500, 256
REAL_WEIGHT = 0.25
WINDOW_WEIGHT = 0.5  # of a lesson that is not online


@dataclass(frozen=True)
class Source:
    """Scenes, and their share of the clips."""

    scenes: Sequence[Scene]
    share: float


class Trainer:
    def __init__(self, model: Model, sources: Sequence[Source], plan: Plan, device: str) -> None:
        self.model, self._sources, self._plan, self._device = model.to(device), sources, plan, device
        self.exporter = Exporter(model)
        self.optimizers = {
            name: torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.02, fused=True)
            for name, network in model.named_children()
        }

    def run_round(self, number: int) -> dict[str, float]:
        """Returns the round's mean losses."""
        rng = np.random.default_rng([self._plan.seed, number])
        recorder = self._roll_out(rng, number)
        return {
            "links": self._descend("association", number, list(_batches(rng, recorder.lessons))),
            "boxes": self._descend("motion", number, _forecast_batches(rng, recorder.forecasts)),
        }

    def _roll_out(self, rng: Generator, number: int) -> Recorder:
        """From scratch, the first round follows the true links, and each round adds a level to the hierarchy."""
        fresh = not self._plan.adapt
        top_level = min(number + 1, TOP_LEVEL) if fresh else TOP_LEVEL
        recorder = Recorder(rng, None if fresh and not number else self.exporter.networks().judge, top_level)
        shares = np.array([source.share for source in self._sources])
        for _ in range(self._plan.clips):
            if rng.random() < self._plan.generated:
                scene, flawless = generate(rng), 0.3
            else:
                scenes = self._sources[rng.choice(len(shares), p=shares / shares.sum())].scenes
                lengths = np.sqrt([scene.length for scene in scenes])
                scene, flawless = scenes[rng.choice(len(scenes), p=lengths / lengths.sum())], FLAWLESS
            if rng.random() < self._plan.windowed:
                window = 1 << min(int(rng.choice([1, 2, 3, 4, 5, 6, 7, 7, 8, 8, 8, 8])), top_level)
                recorder.run_windows(draw_clip(rng, scene, max(100, int(window * 1.3)), flawless), window)
            else:
                recorder.run_online(draw_clip(rng, scene, int(rng.integers(60, 220)), flawless))
        return recorder

    def _descend(self, name: str, number: int, batches: list) -> float:
        optimizer, network, total = self.optimizers[name], self.model.get_submodule(name), 0.0
        for step, batch in enumerate(batches):
            progress = number + (step + 1) / len(batches)
            rate = min(progress / 0.3, 1.0) * min(1.0, 1.6 * (1.003 - progress / self._plan.rounds))
            optimizer.param_groups[0]["lr"] = self._plan.learning_rate * rate
            loss = self._association_loss(batch) if name == "association" else self._motion_loss(batch)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.3, foreach=True)
            optimizer.step()
            total += loss.item()
        return total / len(batches) if batches else math.nan

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _association_loss(self, lessons: list[Lesson]) -> Tensor:
        graphs = [lesson.graph for lesson in lessons]
        nodes, edges = np.array([[len(graph.nodes), len(graph.edges)] for graph in graphs]).T
        inputs = (
            np.concatenate([graph.nodes for graph in graphs]),
            np.concatenate([graph.edges for graph in graphs]),
            np.hstack([graph.ends for graph in graphs]) + np.repeat(nodes.cumsum() - nodes, edges),
            np.hstack([graph.neighbours for graph in graphs]) + np.repeat(edges.cumsum() - edges, nodes),
            np.repeat([lesson.level for lesson in lessons], nodes),
        )
        link_logits, real_logits = self.model.association(*map(self._tensor, inputs))
        weights = np.float32([one.weight * (1 if one.level == ONLINE else WINDOW_WEIGHT) for one in lessons])
        links, real = np.concatenate([one.links for one in lessons]), np.concatenate([one.real for one in lessons])
        link_loss = focal_loss(link_logits, *map(self._tensor, _masked(links, np.repeat(weights, edges))))
        real_targets, real_weights = map(self._tensor, _masked(real, np.repeat(weights, nodes)))
        real_loss = nn.functional.binary_cross_entropy_with_logits(
            real_logits, real_targets, real_weights, reduction="sum"
        )
        return (link_loss + REAL_WEIGHT * real_loss) / BATCH_EDGES

    def _motion_loss(self, batch: tuple[Array, ...]) -> Tensor:
        contexts, cues, targets = map(self._tensor, batch)
        motions, spreads = self.model.motion(contexts, cues)
        return motion_loss(motions, spreads, targets)


def _masked(targets: Array, weights: Array) -> tuple[Array, Array]:
    return np.nan_to_num(targets), weights * np.isfinite(targets)


def _batches(rng: Generator, lessons: list[Lesson]) -> Iterator[list[Lesson]]:
    batch, size = [], 0
    for index in rng.permutation(len(lessons)):
        batch.append(lessons[index])
        size += len(lessons[index].graph.edges)
        if size >= BATCH_EDGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _forecast_batches(rng: Generator, forecasts: list[tuple[Array, Array, Array]]) -> list[tuple[Array, ...]]:
    columns = [np.concatenate(column) for column in zip(*forecasts, strict=True)]
    order = rng.permutation(len(columns[0]) if columns else 0)
    starts = range(0, len(order), BATCH_OBJECTS)
    return [tuple(column[order[start : start + BATCH_OBJECTS]] for column in columns) for start in starts]
