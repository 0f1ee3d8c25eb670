"""A whole training run in a folder: started or resumed, checkpointed after each round, and exported at the end."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from noougat_ros.formats.errors import OutputError
from noougat_ros.formats.output import safe_output
from noougat_ros.learning.curriculum import curriculum_of
from noougat_ros.learning.export import Model
from noougat_ros.learning.migration import Tensors
from noougat_ros.learning.motion import JointPredictor, MotionPredictor
from noougat_ros.learning.plan import Plan
from noougat_ros.learning.scenes import Source
from noougat_ros.learning.training import Trainer
from noougat_ros.tracking.weights import FORMAT, MANIFEST

CHECKPOINT = "checkpoint.safetensors"

Watch = Callable[[range, str], Iterable[int]]
"""Shows progress over a range, in a unit."""


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds anything but an unfinished run."""
    if folder.exists() and not (folder / CHECKPOINT).exists() and (not folder.is_dir() or any(folder.iterdir())):
        held = "finished weights" if (folder / MANIFEST).exists() else "something else"
        raise OutputError(f"{folder} holds {held}. Choose a new folder")


def train(
    sources: Sequence[Source], plan: Plan, folder: Path, watch: Watch, *, weights: str = "", device: str = "cpu"
) -> dict[str, float]:
    """Write weights to `folder`, and return the last loss of each network that has changed.

    `weights` are those to adapt. From scratch, only their visual branch is kept, and only if no clips are filmed.
    """
    check_folder(folder)
    curriculum = curriculum_of(sources, plan)
    torch.set_num_threads(1)  # more gain little on networks this small, and would change the sums' order
    torch.manual_seed(plan.seed)
    provenance = {**dataclasses.asdict(plan), "shares": [source.share for source in sources], "data": _digest(sources)}
    done, version, tensors = _read(folder / CHECKPOINT, provenance)
    if done:
        model = Model.of({name[6:]: one for name, one in tensors.items() if name.startswith("model/")}, version)
    else:
        model = Model.load(weights) if plan.adapt else Model()
        if plan.new_predictors:
            model.motion, model.joint = MotionPredictor(), JointPredictor()
    fresh = plan.new_predictors or not plan.adapt
    if fresh and not plan.filmed_clips:
        model.joint.load_state_dict(Model.load(weights).joint.state_dict())
    trainer, losses = Trainer(model, curriculum, plan, device), dict[str, float]()
    if version == FORMAT:  # an older format's momenta have other shapes, and a few steps rebuild them
        _restore_optimizers(trainer, tensors)
    for number in watch(range(done, plan.rounds if curriculum.association else 0), "round"):
        losses["association"] = trainer.run_round(number)
        metadata = {"format": str(FORMAT), "training": json.dumps(provenance), "rounds": str(number + 1)}
        _save(trainer, folder / CHECKPOINT, metadata)
    if plan.motion_clips and (loss := trainer.train_motion(lambda clips: watch(clips, "clip"))) is not None:
        losses["motion"] = loss
    if plan.filmed_clips and (trainer.filmed or fresh):
        losses["joint"] = trainer.train_jointly(lambda clips: watch(clips, "filmed clip"))
    if fresh:
        model.association.temper_appearance()
    model.association.real.bias.data -= plan.caution
    folder.mkdir(parents=True, exist_ok=True)
    trainer.exporter.save(folder, provenance)
    (folder / CHECKPOINT).unlink(missing_ok=True)
    return losses


def _digest(sources: Sequence[Source]) -> str:
    digest = hashlib.sha256()
    for scene in (scene for source in sources for scene in source.scenes):
        for boxes in (scene.truth, *scene.detections):
            digest.update(boxes.boxes.tobytes())
    return digest.hexdigest()[:16]


def _optimizers(trainer: Trainer) -> list[tuple[str, torch.optim.Optimizer]]:
    return [(f"{name}.{type(one).__name__}", one) for name, group in trainer.optimizers.items() for one in group]


def _save(trainer: Trainer, path: Path, metadata: dict[str, str]) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in trainer.model.state_dict().items()}
    for name, optimizer in _optimizers(trainer):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{name}/{index}/{key}": tensor for key, tensor in state.items()}
    with safe_output(path, overwrite=True) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))


def _read(path: Path, provenance: dict[str, Any]) -> tuple[int, int, Tensors]:
    """A checkpoint's number of rounds done, its format and its tensors."""
    if not path.exists():
        return 0, FORMAT, {}
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata, tensors = file.metadata(), safetensors.torch.load_file(path)
    except safetensors.SafetensorError as error:
        raise OutputError(f"{path} is damaged ({error}). Choose a new folder") from error
    before, version = json.loads(metadata["training"]), int(metadata.get("format", 1))
    before = {name: getattr(Plan, name) for name in Plan.specs()} | before  # an older run had fewer settings
    if version > FORMAT:
        raise OutputError(f"{path} is in weights format {version}. Upgrade noougat_ros")
    if changed := [name for name, value in provenance.items() if before.get(name) != value]:
        changed = [name if name == "data" else f"{name} ({before.get(name)})" for name in changed]
        raise OutputError(
            f"{path.parent} holds a run with other {', '.join(changed)}. Restore them, or choose a new folder"
        )
    return int(metadata["rounds"]), version, tensors


def _restore_optimizers(trainer: Trainer, tensors: Tensors) -> None:
    for name, optimizer in _optimizers(trainer):
        saved = optimizer.state_dict()
        for label, tensor in tensors.items():
            if label.startswith(f"{name}/"):
                _, index, key = label.split("/")
                saved["state"].setdefault(int(index), {})[key] = tensor
        optimizer.load_state_dict(saved)
