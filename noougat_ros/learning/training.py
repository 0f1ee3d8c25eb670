"""The training steps. Each round rolls the tracker out on fresh clips, then learns association from them.

A round depends on nothing but the seed, its number and the checkpoint before it, so a resumed run ends with the same
weights as an unbroken one.
"""

import copy
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from noougat_ros.learning.batches import Batch, ObjectBatches, graph_batches
from noougat_ros.learning.clips import draw_clip
from noougat_ros.learning.curriculum import Curriculum
from noougat_ros.learning.encounters import encounter
from noougat_ros.learning.export import Exporter, Model
from noougat_ros.learning.footage import collage, visual_examples
from noougat_ros.learning.generated import generate
from noougat_ros.learning.motion import MotionPredictor, box_losses
from noougat_ros.learning.plan import Plan
from noougat_ros.learning.rollouts import Recorder, forecast_examples
from noougat_ros.learning.scenes import Scene, Source
from noougat_ros.tracking.graph import TOP_LEVEL

WINDOWS = (2, 4, 8, 16, 32, 64, 128, 128, 128, 256, 256, 256)
# Shares of clips whose detections are the labels themselves. A lone object has little to teach but forecasting.
FLAWLESS, FLAWLESS_GENERATED, FLAWLESS_ALONE = 0.1, 0.3, 0.4
FILMED_FRAMES, REAL_FOOTAGE, FILMED_PASSES = 90, 0.55, 8
MOTION_PASSES = 12
CHECK_CLIPS = 0.2  # from withheld scenes, for each clip that is learned from
LEAST_GAIN = 0.01  # share of the forecasts' error there, by which adapting must lower it
COLLAGES = 60  # pictures to paint with, where there is no footage
WARM_UP = 0.3  # rounds
LARGEST_GRADIENT = 0.3


def _optimizers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, which it fits in fewer steps, and Adam for the rest."""
    layers = (layer for layer in network.modules() if isinstance(layer, nn.Linear))
    matrices = [layer.weight for layer in layers if 1 < layer.out_features <= 128]
    rest = [one for one in network.parameters() if not any(one is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]


def _draw(rng: Generator, scenes: Sequence[Scene]) -> Scene:
    lengths = np.sqrt([scene.length for scene in scenes])
    return scenes[rng.choice(len(scenes), p=lengths / lengths.sum())]


class Trainer:
    def __init__(self, model: Model, curriculum: Curriculum, plan: Plan, device: str) -> None:
        self.model, self._curriculum, self._plan, self._device = model.to(device), curriculum, plan, device
        self.filmed = [scene for source in curriculum.association for scene in source.scenes if scene.pictures]
        self.exporter = Exporter(model)
        self.optimizers = {name: _optimizers(network) for name, network in model.named_children()}

    def run_round(self, number: int) -> float:
        """Train association, and return its mean loss."""
        rng = np.random.default_rng([self._plan.seed, number])
        batches = graph_batches(rng, self.roll_out(rng, number).examples)
        return self._descend("association", batches, number, self._plan.rounds)

    def train_motion(self, watch: Callable[[range], Iterable[int]]) -> float | None:
        """Train the motion predictor on one shuffled pool of tracks, which fits better than a round's few clips.

        If that does not clearly help on the withheld scenes, it is undone, and there is no loss to return.
        """
        plan, withheld, before = self._plan, self._curriculum.withheld, copy.deepcopy(self.model.motion)
        rng, link = np.random.default_rng([plan.seed, plan.rounds, 1]), self.exporter.networks().link

        def examples(scene: Scene, flawless: float) -> Batch:
            return forecast_examples(rng, link, draw_clip(rng, scene, int(rng.integers(60, 220)), flawless))

        clips = range(min(plan.rounds * plan.clips, plan.motion_clips))
        pool = [examples(*self._draw_scene(rng, self._curriculum.motion)) for _ in watch(clips)]
        loss = self._descend("motion", ObjectBatches(rng, pool, MOTION_PASSES), 0, 1)
        if withheld and plan.adapt and not plan.new_predictors:
            checks = [examples(_draw(rng, withheld), FLAWLESS) for _ in range(math.ceil(CHECK_CLIPS * len(clips)))]
            batches = ObjectBatches(rng, checks, 1)
            if not self._error(self.model.motion, batches) < (1 - LEAST_GAIN) * self._error(before, batches):
                self.model.motion.load_state_dict(before.state_dict())
                return None
        return loss

    @torch.no_grad()
    def _error(self, predictor: MotionPredictor, batches: ObjectBatches) -> float:
        tensors = (self._tensors(batch) for batch in batches)
        return sum(len(truth) * box_losses(predictor(*inputs)[0], truth).mean().item() for *inputs, truth in tensors)

    def _tensors(self, batch: Batch) -> list[torch.Tensor]:
        return [torch.from_numpy(array).to(self._device) for array in batch]

    def train_jointly(self, watch: Callable[[range], Iterable[int]]) -> float:
        """Train the visual branch together with a copy of the motion branch. `watch` shows progress over clips."""
        rng, networks = np.random.default_rng([self._plan.seed, self._plan.rounds]), self.exporter.networks()
        filmed, sources, examples = self.filmed, self._curriculum.association, list[Batch]()
        stock = [picture for scene in filmed for picture in scene.pictures] or [collage(rng) for _ in range(COLLAGES)]
        for _ in watch(range(self._plan.filmed_clips)):
            real = filmed and rng.random() < REAL_FOOTAGE
            scene, flawless = (filmed[rng.integers(len(filmed))], FLAWLESS) if real else self._draw_scene(rng, sources)
            examples += visual_examples(
                rng, scene, draw_clip(rng, scene, FILMED_FRAMES, flawless, True), stock, networks
            )
        if self._plan.new_predictors or not self._plan.adapt:
            self.model.joint.motion.load_state_dict(self.model.motion.state_dict())
        return self._descend("joint", ObjectBatches(rng, examples, FILMED_PASSES), 0, 1)

    def _draw_scene(self, rng: Generator, sources: Sequence[Source]) -> tuple[Scene, float]:
        if rng.random() < self._plan.encounters:
            return encounter(rng), FLAWLESS_GENERATED
        if rng.random() < self._plan.generated:
            return generate(rng, self._plan.generated), FLAWLESS_GENERATED
        shares = np.array([source.share for source in sources])
        scene = _draw(rng, sources[rng.choice(len(shares), p=shares / shares.sum())].scenes)
        return scene, FLAWLESS_ALONE if len(scene.truth) <= scene.length else FLAWLESS

    def roll_out(self, rng: Generator, number: int) -> Recorder:
        """From scratch, the first round follows the true links, and each round adds a level to the hierarchy."""
        fresh = not self._plan.adapt
        top_level = min(number + 1, TOP_LEVEL) if fresh else TOP_LEVEL
        recorder = Recorder(rng, None if fresh and not number else self.exporter.networks().score_edges)
        for _ in range(self._plan.clips):
            scene, flawless = self._draw_scene(rng, self._curriculum.association)
            if rng.random() < self._plan.windowed:
                window = min(int(rng.choice(WINDOWS)), 1 << top_level)
                recorder.run_windows(draw_clip(rng, scene, max(120, window), flawless), window)
            else:
                recorder.run_online(draw_clip(rng, scene, int(rng.integers(60, 220)), flawless))
        return recorder

    def _descend(self, name: str, batches: list[Batch] | ObjectBatches, number: int, rounds: int) -> float:
        """The step size rises briefly, holds, and falls to nothing by the end of the last round."""
        optimizers, network, total = self.optimizers[name], getattr(self.model, name), 0.0
        rate = Plan.learning_rate if self._plan.new_predictors and name != "association" else self._plan.learning_rate
        for step, batch in enumerate(batches):
            progress = number + (step + 1) / len(batches)
            share = min(progress / min(WARM_UP, rounds / 20), 1.0, 1.6 * (1.003 - progress / rounds))
            loss = network.loss(*self._tensors(batch))
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT, error_if_nonfinite=True, foreach=True)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = rate * share
                optimizer.step()
            total += loss.item()
        return total / max(len(batches), 1)
