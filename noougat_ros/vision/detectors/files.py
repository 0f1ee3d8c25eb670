"""A Faster R-CNN to and from a file. No code in a file is ever run."""

import argparse
import dataclasses
import json
import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN

from noougat_ros.vision.detectors import published
from noougat_ros.vision.detectors.blueprint import Blueprint

_KEY = "noougat_ros.blueprint"
_WRAPPERS = ("model", "state_dict", "model_state_dict")  # where training scripts keep the weights in a checkpoint


def save(model: FasterRCNN, blueprint: Blueprint, path: Path) -> None:
    """Write a .safetensors file that says what it is."""
    tensors = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    save_file(tensors, path, {_KEY: json.dumps(dataclasses.asdict(blueprint))})


def load(weights: str) -> tuple[FasterRCNN, Blueprint]:
    """`weights` is a published name, a file written by `save`, or a torchvision state dict."""
    path = published.location(weights) if weights in published.NAMES else Path(weights).expanduser()
    if not path.is_file():
        if weights in published.NAMES:
            raise ValueError(f"The weights {weights} have not been fetched. Run: noougat fetch {weights}")
        raise ValueError(f"{weights!r} is neither a file of weights nor one of: {', '.join(published.NAMES)}")
    name = next((name for name in published.NAMES if published.location(name).name == path.name), None)
    try:
        tensors, described = _read(path)
        blueprint = Blueprint.of(json.loads(described)) if described else Blueprint.infer(tensors)
        blueprint = dataclasses.replace(blueprint, architecture=name or blueprint.architecture)
        model = blueprint.build()
        model.load_state_dict(tensors)
    except (ValueError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise ValueError(f"{path} cannot be used as a detector: {' '.join(str(error).split())[:300]}") from error
    if name == published.RESNET50:  # trained before torchvision's frozen layers had an epsilon
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eps = 0.0
    return model.eval(), blueprint


def _read(path: Path) -> tuple[dict[str, Tensor], str | None]:
    if path.suffix.lower() == ".safetensors":
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, (file.metadata() or {}).get(_KEY)  # noqa: SIM118
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):  # torchvision's training script keeps its flags
            content = torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, EOFError, KeyError, IndexError, OSError) as error:
        raise ValueError(
            "it is damaged, or holds more than tensors. Save the weights with torch.save(model.state_dict(), path)"
        ) from error
    if not isinstance(content, dict):
        raise ValueError(f"it holds a {type(content).__name__}, not a state dict")
    content = next((content[key] for key in _WRAPPERS if isinstance(content.get(key), dict)), content)
    return {str(name).removeprefix("module."): tensor for name, tensor in content.items()}, None
