"""Masks and keypoints, marked once and followed with no model trained for them (Waldmann et al.).

from noougat_ros.vision.propagation import Propagator

propagator = Propagator()
propagator.seed_mask(first_image, first_mask)
for image in later_images:
    mask = propagator.update(image).id_image()
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .settings import PRESETS, PropagationSettings

if TYPE_CHECKING:
    from .propagator import Propagator

__all__ = ["PRESETS", "PropagationSettings", "Propagator"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading the settings does not wait for torch."""
    if name != "Propagator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for package in ("timm", "transformers"):  # before torch, which other extras have too
        if not find_spec(package):
            advice = "In the noougat_ros source folder, run: pip install '.[vision]'"
            raise ModuleNotFoundError(f"Label propagation needs {package}. {advice}", name=package)
    from .propagator import Propagator

    return Propagator
