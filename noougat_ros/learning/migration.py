"""Tensors in weights format 1 as this release's, for further training. The networks compute just what they did."""

import torch
from torch import Tensor

from noougat_ros.tracking.features import names
from noougat_ros.tracking.forecast import HORIZONS
from noougat_ros.tracking.weights import LAYOUTS, columns

Tensors = dict[str, Tensor]


def from_format_1(old: Tensors) -> Tensors:
    new = dict(old)
    _move_biases(new)
    for layout in ("node", "edge"):
        new[f"association.read_{layout}.weight"] = _widened(old[f"association.read_{layout}.weight"], layout, 1)
    for branch in ("motion", "joint.motion"):
        new[f"{branch}.encode.0.weight"] = _widened(old[f"{branch}.encode.0.weight"], "context", 1)
        for name in (f"{branch}.mix.factors.weight", f"{branch}.mix.factors.bias"):
            new[name] = _widened(old[name].unflatten(0, (len(HORIZONS), -1)), "cues", 1).flatten(0, 1)
    return new


def _widened(tensor: Tensor, layout: str, axis: int) -> Tensor:
    """With zeros for the features that format 1 lacks."""
    shape = list(tensor.shape)
    shape[axis] = len(names(LAYOUTS[layout]))
    return tensor.new_zeros(shape).index_copy(axis, torch.from_numpy(columns(layout, 1)), tensor)


def _move_biases(tensors: Tensors) -> None:
    """Each layer that has lost its bias passes it to one that it is added to, or that reads its result."""

    def add(name: str, value: Tensor) -> None:
        tensors[f"association.{name}"] = tensors.get(f"association.{name}", 0) + value

    add("levels.weight", tensors.pop("association.read_node.bias"))
    add("brief.bias", tensors.pop("association.read_edge.bias") / 2)  # an edge hears two nodes
    owed = torch.zeros_like(tensors["association.encode_edge.bias"])  # by which the edges now fall short
    for step in ("steps.0", "steps.1"):
        listen, recall = (tensors[f"association.{step}.{layer}.weight"] for layer in ("listen.0", "recall"))
        add(f"{step}.listen.0.bias", listen[:, len(owed) :] @ owed)
        add(f"{step}.tell.bias", (tensors.pop(f"association.{step}.recall.bias") + recall @ owed) / 2)
        owed = owed + tensors.pop(f"association.{step}.revise.bias")
    add("link.bias", tensors["association.link.weight"] @ owed)
