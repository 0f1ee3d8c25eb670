"""What made an evaluation, so that it can be made again."""

import hashlib
import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from noougat_ros.core.settings import Spec
from noougat_ros.tracking.weights import MODELS, folder_of

_LIBRARIES = ("numpy", "numba", "onnxruntime")


def versions(own: str) -> dict[str, str]:
    return {"noougat_ros": own, "python": platform.python_version()} | {
        name: version for name in _LIBRARIES if (version := _installed(name))
    }


def setup(values: Mapping[str, Any], specs: Mapping[str, Spec], params: Path | None, tracked: bool) -> dict[str, Any]:
    """The names of the settings that are not at their defaults. If the tracker ran here, all settings and weights."""
    changed = [name for name, value in values.items() if name not in specs or value != specs[name].default]
    weights = _fingerprint(values.get("weights", "")) if tracked else None
    settings = {name: value for name, value in values.items() if tracked or name in changed}
    return {"params": params and str(params), "settings": settings, "changed": changed, "weights": weights}


def _installed(name: str) -> str | None:
    """None where it goes by another name, as onnxruntime-gpu does."""
    return next((found.version for found in metadata.distributions(name=name)), None)


def _fingerprint(weights: str) -> str:
    files = [file for name in MODELS if (file := folder_of(weights) / name).is_file()]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return f"{weights or 'shipped'}, SHA-256 {digest[:12]}"
