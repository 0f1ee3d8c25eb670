"""Tensors of an older format as this release's, for further training. The networks compute just what they did."""

import torch
from torch import Tensor

from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.features import names
from noougat_ros.tracking.weights import FORMAT, LAYOUTS, columns

Tensors = dict[str, Tensor]


def migrated(old: Tensors, version: int) -> Tensors:
    new = dict(old)
    if version == FORMAT:
        return new
    if version == 1:
        _move_biases(new)
    for layout in ("node", "edge"):
        name = f"association.read_{layout}.weight"
        new[name] = _widened(old[name], layout, version)
    for branch in ("motion", "joint.motion"):
        new[f"{branch}.encode.0.weight"] = _widened(old[f"{branch}.encode.0.weight"], "context", version)
        for name in (f"{branch}.mix.factors.weight", f"{branch}.mix.factors.bias") if version < 3 else ():
            factors = _widened(old[name].unflatten(0, (len(HORIZONS), -1)), "cues", version)
            shared, course = factors.tensor_split([-4 * len(HORIZONS)], 1)
            new[name] = torch.cat([shared.flatten(0, 1), course[0]])
    return new


def _widened(tensor: Tensor, layout: str, version: int) -> Tensor:
    """With zeros along the second axis for the features that the format lacks."""
    shape = list(tensor.shape)
    shape[1] = len(names(LAYOUTS[layout]))
    return tensor.new_zeros(shape).index_copy(1, torch.from_numpy(columns(layout, version)), tensor)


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
