"""The trained networks, run by ONNX Runtime, and the folder that holds them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from .alt import Question
from .features import EDGE, NODE, names
from .forecast import CONTEXT, CUES, HORIZONS
from .graph import LEVELS
from .tracks import Array
from .visual import SIGHT

SHIPPED = Path(__file__).parents[1] / "weights"
MANIFEST, TENSORS = "weights.json", "tensors.safetensors"
MODELS = ("association.onnx", "forecast.onnx", "joint.onnx")
FORMAT = 1
"""Raise it with any change to what a feature means, and keep the older meaning working for older weights."""

JOINT_INPUTS = ("contexts", "cues", "sights", "visual_cues", "maps")
_LEVELS = [np.array([level]) for level in range(LEVELS)]


def interface() -> dict[str, Any]:
    """What a manifest must say for its networks to fit this release's features."""
    layouts = {"edge": EDGE, "node": NODE, "context": CONTEXT, "cues": CUES, "sight": SIGHT}
    return {"format": FORMAT, "horizons": list(HORIZONS), "features": {key: names(one) for key, one in layouts.items()}}


def find_weights(weights: str) -> Path:
    """The folder that the `weights` setting names, once its manifest is found to fit."""
    folder = Path(weights).expanduser() if weights else SHIPPED
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = {key: manifest.get(key) for key in interface()}
    except (OSError, ValueError, AttributeError) as error:
        raise ValueError(
            f"{folder} has no readable {MANIFEST} ({error}). Set weights to a folder written by `noougat train`"
        ) from error
    if found["format"] != FORMAT:
        raise ValueError(
            f"{folder} is in weights format {found['format']} and this release reads {FORMAT}. Upgrade noougat_ros"
        )
    if found != interface():
        raise ValueError(f"{folder} was trained on other features than this release computes: train it again")
    return folder


def session(model: bytes | str) -> Any:
    """On one thread: a frame's work is too small to share out."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every input size that it has seen
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Networks:
    def __init__(self, association: bytes, forecast: bytes, joint: bytes) -> None:
        self._association, self._forecast, self._joint = session(association), session(forecast), session(joint)

    @classmethod
    def load(cls, weights: str) -> "Networks":
        folder = find_weights(weights)
        try:
            return cls(*((folder / name).read_bytes() for name in MODELS))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"The networks in {folder} are missing or damaged: {error}") from error

    def judge(self, question: Question) -> tuple[Array, Array]:
        nodes, edges, ends, neighbours, _ = question.graph
        level = _LEVELS[question.level]
        feed = {"nodes": nodes, "edges": edges, "ends": ends, "neighbours": neighbours, "levels": level}
        links, real = self._association.run(("links", "real"), feed)
        return links.ravel(), real.ravel()

    def predict(self, contexts: Array, cues: Array) -> tuple[Array, Array]:
        motions, spreads = self._forecast.run(("motions", "spreads"), {"contexts": contexts, "cues": cues})
        return motions, spreads

    def predict_jointly(self, *inputs: Array) -> tuple[Array, Array]:
        motions, spreads = self._joint.run(("motions", "spreads"), dict(zip(JOINT_INPUTS, inputs, strict=True)))
        return motions, spreads
