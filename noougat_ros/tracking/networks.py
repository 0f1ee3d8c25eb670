"""The trained networks, run by ONNX Runtime."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from noougat_ros.core import Array

from .alt import GraphInput, Linker, link
from .graph import LEVELS
from .weights import FORMAT, MODELS, columns, find_weights

JOINT_INPUTS = ("contexts", "cues", "sights", "visual_cues", "maps")
_LEVELS = [np.array([level]) for level in range(LEVELS)]

Runner = Callable[[tuple[str, ...], dict[str, Array], None], Any]
"""From the outputs' names, the inputs by name and ONNX Runtime's options for the run, to the outputs."""


def session(model: bytes | str) -> Any:
    """On one thread: a frame's work is too small to share out."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every input size that it has seen
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def runner(loaded: Any) -> Runner:
    """A session's own `run`, without the wrapper whose checks of the names add a tenth to a small network's time."""
    return loaded._sess.run


class _Older:
    """A `Runner` for weights in an older format. They have fewer features, and in format 1 read tables by column."""

    def __init__(self, run: Runner, version: int) -> None:
        self._run, self._turned = run, ("ends", "neighbours") if version == 1 else ()
        layouts = {"nodes": "node", "edges": "edge", "contexts": "context", "cues": "cues"}
        self._columns = {name: columns(layout, version) for name, layout in layouts.items()}

    def __call__(self, outputs: tuple[str, ...], feed: dict[str, Array], options: None) -> Any:
        fewer = {name: feed[name].take(kept, 1) for name, kept in self._columns.items() if name in feed}
        turned = {name: feed[name].T.copy() for name in self._turned if name in feed}
        return self._run(outputs, feed | fewer | turned, options)


class Networks:
    """`physical` is whether the predictors have seen the physical estimate, and so are held to it."""

    def __init__(self, association: bytes, forecast: bytes, joint: bytes, version: int = FORMAT) -> None:
        runs = [runner(session(model)) for model in (association, forecast, joint)]
        self._association, self._forecast, self._joint = (
            run if version == FORMAT else _Older(run, version) for run in runs
        )
        self.physical = version >= 3

    @property
    def link(self) -> Linker:
        return partial(link, self.score_edges)

    @classmethod
    def load(cls, weights: str) -> "Networks":
        folder, version = find_weights(weights)
        try:
            association, forecast, joint = ((folder / name).read_bytes() for name in MODELS)
            return cls(association, forecast, joint, version)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"The networks in {folder} are missing or damaged: {error}") from error

    def score_edges(self, graph_input: GraphInput) -> tuple[Array, Array]:
        nodes, edges, ends, neighbours = graph_input.graph[:4]
        level = _LEVELS[graph_input.level]
        feed = {"nodes": nodes, "edges": edges, "ends": ends, "neighbours": neighbours, "levels": level}
        return self._association(("links", "real"), feed, None)

    def predict(self, contexts: Array, cues: Array) -> tuple[Array, Array]:
        return self._forecast(("motions", "spreads"), {"contexts": contexts, "cues": cues}, None)

    def predict_jointly(self, *inputs: Array) -> tuple[Array, Array]:
        return self._joint(("motions", "spreads"), dict(zip(JOINT_INPUTS, inputs, strict=True)), None)
