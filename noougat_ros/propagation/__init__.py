"""Masks and keypoints, marked once and followed with no model trained for them (Waldmann et al.).

from noougat_ros.vision.propagation import Propagator

propagator = Propagator()
propagator.seed_mask(first_image, first_mask)
for image in later_images:
    mask = propagator.update(image).id_image()
"""

from typing import TYPE_CHECKING, Any

from noougat_ros.propagation.settings import PRESETS, PropagationSettings
from noougat_ros.vision.extra import require

if TYPE_CHECKING:
    from noougat_ros.propagation.propagator import Propagator

__all__ = ["PRESETS", "PropagationSettings", "Propagator"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading the settings does not wait for torch."""
    if name != "Propagator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("Label propagation", "timm", "transformers")
    from noougat_ros.propagation.propagator import Propagator

    return Propagator
