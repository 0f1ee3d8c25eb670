"""The torch networks as a weights folder, and back."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from noougat_ros.learning.association import STEPS, WIDTH, AssociationNetwork
from noougat_ros.learning.migration import Tensors, migrated
from noougat_ros.learning.motion import JointPredictor, MotionPredictor
from noougat_ros.tracking.features import MAP_SIDE, SIGHT_WIDTH, VISUAL_CUE_WIDTH
from noougat_ros.tracking.forecast import CONTEXT_WIDTH, CUE_WIDTH
from noougat_ros.tracking.graph import EDGE_WIDTH, NODE_WIDTH
from noougat_ros.tracking.neighbours import NEIGHBOURS
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.weights import MANIFEST, MODELS, TENSORS, find_weights, interface


class Model(nn.Module):
    """All the networks."""

    def __init__(self, width: int = WIDTH, steps: int = STEPS) -> None:
        super().__init__()
        self.association = AssociationNetwork(width, steps)
        self.motion = MotionPredictor()
        self.joint = JointPredictor()

    @classmethod
    def of(cls, tensors: Tensors, version: int) -> "Model":
        """A model of the tensors' own size."""
        tensors = migrated(tensors, version)
        model = cls(tensors["association.link.weight"].shape[1], sum(name.endswith("tell.bias") for name in tensors))
        model.load_state_dict(tensors)
        return model

    @classmethod
    def load(cls, weights: str) -> "Model":
        folder, version = find_weights(weights)
        return cls.of(safetensors.torch.load_file(folder / TENSORS), version)


class _Probabilities(nn.Module):
    def __init__(self, association: AssociationNetwork) -> None:
        super().__init__()
        self.association = association

    def forward(
        self, nodes: Tensor, edges: Tensor, ends: Tensor, neighbours: Tensor, levels: Tensor
    ) -> tuple[Tensor, Tensor]:
        links, real = self.association(nodes, edges, ends, neighbours, levels)
        return torch.sigmoid(links), torch.sigmoid(real)


class Exporter:
    """Exports a model as it trains. Tracing takes seconds, so it is done once, and only the weights are renewed."""

    def __init__(self, model: Model) -> None:
        self._model = model
        blank = copy.deepcopy(model).cpu().eval()
        nodes, edges, rows = (torch.export.Dim(name) for name in ("n", "e", "rows"))
        graph = {
            "nodes": (torch.zeros(7, NODE_WIDTH), {0: nodes}),
            "edges": (torch.zeros(9, EDGE_WIDTH), {0: edges}),
            "ends": (torch.zeros(9, 2, dtype=torch.long), {0: edges}),
            "neighbours": (torch.zeros(7, NEIGHBOURS, dtype=torch.long), {0: nodes}),
            "levels": (torch.zeros(1, dtype=torch.long), {}),
        }
        objects = {
            "contexts": (torch.zeros(7, CONTEXT_WIDTH), {0: rows}),
            "cues": (torch.zeros(7, CUE_WIDTH), {0: rows}),
        }
        pictured = objects | {
            "sights": (torch.zeros(7, SIGHT_WIDTH), {0: rows}),
            "visual_cues": (torch.zeros(7, VISUAL_CUE_WIDTH), {0: rows}),
            "maps": (torch.zeros(7, 3, MAP_SIDE, MAP_SIDE), {0: rows}),
        }
        self._traces = {
            "": trace(_Probabilities(blank.association), graph, ["links", "real"]),
            "motion.": trace(blank.motion, objects, ["motions", "spreads"]),
            "joint.": trace(blank.joint, pictured, ["motions", "spreads"]),
        }

    def _serialized(self) -> list[bytes]:
        state = self._model.state_dict()
        models = []
        for prefix, trace in self._traces.items():
            for tensor in trace.graph.initializer:
                if prefix + tensor.name in state:
                    values = np.array(state[prefix + tensor.name].cpu().numpy())
                    tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
            models.append(trace.SerializeToString())
        return models

    def networks(self) -> Networks:
        association, forecast, joint = self._serialized()
        return Networks(association, forecast, joint)

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        """Write a weights folder. The manifest goes last, so a folder that has one is whole."""
        (folder / MANIFEST).unlink(missing_ok=True)
        for name, model in zip(MODELS, self._serialized(), strict=True):
            (folder / name).write_bytes(model)
        (folder / TENSORS).write_bytes(safetensors.torch.save(self._model.state_dict()))
        (folder / MANIFEST).write_text(json.dumps({**interface(), "training": provenance}, indent=1) + "\n")


def trace(module: nn.Module, inputs: dict[str, tuple[Tensor, dict[int, Any]]], outputs: list[str]) -> onnx.ModelProto:
    """Left unoptimised, so that each weight keeps its name. ONNX Runtime optimises as it loads."""
    examples, shapes = zip(*inputs.values(), strict=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module.eval(),
            examples,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=shapes,
            opset_version=18,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = 9  # which older ONNX Runtimes can read
    graph: Any = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the trainer's own paths
    return model
