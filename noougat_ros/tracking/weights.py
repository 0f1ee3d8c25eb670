"""A weights folder: where it is, which format it is in, and which features its networks were trained on."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array

from .edges import EDGE
from .estimates import HORIZONS
from .features import NODE, SIGHT, names
from .forecast import CONTEXT, CUES

SHIPPED = Path(__file__).parents[1] / "weights"
COMMERCIAL = "commercial"
MANIFEST, TENSORS = "weights.json", "tensors.safetensors"
MODELS = ("association.onnx", "forecast.onnx", "joint.onnx")

FORMAT = 4
"""A new format may add features. None may go or change its meaning, since older weights still read them."""

LAYOUTS = {"edge": EDGE, "node": NODE, "context": CONTEXT, "cues": CUES, "sight": SIGHT}
ADDED = {
    2: {
        *("held_sides", "trend_sides", "anchor_sides", "slow_bottom", "clear_bottom", "anchor_drop", "familiarity"),
        *("sheltered", "behind_host", "like_host", "shelter", "exposure", "held_miss", "trend_miss", "anchor_age"),
        *("anchor", "fourth_step", "early_steps", "strides", "kinks", "camera_shift", "camera_jolt"),
    },
    3: {
        *("streak", "steadiness", "course", "course_surprise", "filtered", "filtered_fit", "scene", "cut"),
        *("rate_doubts", "growth"),
    },
    4: {"population"},
}
"""The features that each format was the first to have."""


class Weights(NamedTuple):
    folder: Path
    format: int


def columns(layout: str, version: int) -> Array:
    """Which of this release's features a format has."""
    absent = {name for since, added in ADDED.items() if since > version for name in added}
    return np.flatnonzero([absent.isdisjoint(name.split(".")) for name in names(LAYOUTS[layout])])


def interface(version: int = FORMAT) -> dict[str, Any]:
    """What a manifest must say for its networks to fit this release's features."""
    features = {key: np.array(names(one))[columns(key, version)].tolist() for key, one in LAYOUTS.items()}
    return {"format": version, "horizons": list(HORIZONS), "features": features}


def folder_of(weights: str) -> Path:
    """The folder that the `weights` setting names. A user's own weights go before a shipped set of the same name."""
    own = Path(weights).expanduser()
    return SHIPPED / weights if not weights or (weights == COMMERCIAL and not (own / MANIFEST).exists()) else own


def find_weights(weights: str) -> Weights:
    """The weights that the setting names, once their manifest is found to fit."""
    folder = folder_of(weights)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = {key: manifest.get(key) for key in ("format", "horizons", "features")}
    except (OSError, ValueError, AttributeError) as error:
        raise ValueError(
            f"{folder} has no readable {MANIFEST} ({error}). "
            f"Set weights to {COMMERCIAL} or to a folder written by `noougat train`"
        ) from error
    if found["format"] not in range(1, FORMAT + 1):
        raise ValueError(
            f"{folder} is in weights format {found['format']} and this release reads up to {FORMAT}. "
            "Upgrade noougat_ros"
        )
    if found != interface(found["format"]):
        raise ValueError(f"{folder} was trained on other features than this release computes: train it again")
    return Weights(folder, found["format"])
