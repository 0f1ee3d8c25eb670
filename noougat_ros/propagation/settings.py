"""The settings of label propagation, for the library, the command and the node."""

from dataclasses import dataclass
from typing import Any

from noougat_ros.core.settings import Settings, setting

QUALITY_BACKBONE, LIVE_BACKBONE = "facebook/dinov2-small", "timm/resnet18.a1_in1k"

MAX_OBJECTS = 32
"""Objects followed at once. Each costs a pass of the backbone for every frame."""

MAX_JOINTS = 256
"""Keypoints on one object."""


def backbone_setting(default: str) -> Any:
    return setting(
        default,
        "A model on the Hugging Face Hub, or a folder with its config.json and safetensors: "
        f"{QUALITY_BACKBONE} for quality, {LIVE_BACKBONE} for speed.",
    )


@dataclass(frozen=True)
class PropagationSettings(Settings):
    """The keyword arguments of `Propagator`."""

    backbone: str = backbone_setting(QUALITY_BACKBONE)
    layer: int = setting(
        0, "The block or stage, from 1, that gives the features. 0 chooses for masks and keypoints.", bounds=(0, 64)
    )
    device: str = setting("auto", "cpu, cuda or cuda:N. auto takes a GPU if there is one.")
    precision: str = setting(
        "auto",
        "The backbone's numbers. auto is bfloat16 where the processor has instructions for it.",
        choices=("auto", "float32", "bfloat16"),
    )
    region: str = setting(
        "object",
        "What the backbone sees: a crop that follows each object, or the whole frame.",
        choices=("object", "frame"),
    )
    cells: int = setting(28, "The region's resolution: it gets about this number squared of cells.", bounds=(8, 96))
    margin: float = setting(
        0.2, "Room on each side of an object in its crop, as a share of its mean side.", bounds=(0.05, 2.0)
    )
    k: int = setting(20, "Reference cells from which a cell takes its labels.", bounds=(1, 100))
    radius: int = setting(8, "Half the side of the window in which they are sought, in cells.", bounds=(1, 200))
    context: int = setting(20, "Preceding frames that serve as references, beside the first.", bounds=(0, 50))
    normalisation: str = setting(
        "softmax",
        "How the k similarities become weights: a softmax, or simple division by their sum.",
        choices=("softmax", "simple"),
    )
    temperature: float = setting(0.044, "Of the softmax. Lower trusts the best match more.", bounds=(0.001, 10.0))
    anchor: float = setting(
        0.5,
        "How strongly a mask fades where it looks like the first frame's background. 0 is plain propagation.",
        bounds=(0.0, 1.0),
    )
    refine: bool = setting(True, "Fit masks to the image's edges and colours.")


PRESETS: dict[str, dict[str, Any]] = {
    "pose": {"k": 20, "radius": 12, "context": 20, "temperature": 512**-0.5, "anchor": 0.0},
    "masks": {"k": 5, "radius": 12, "context": 20, "temperature": 0.1, "anchor": 0.0},
    "unsupervised": {"k": 20, "radius": 12, "context": 1, "temperature": 0.1, "anchor": 0.0},
}
"""The settings that Waldmann et al. report."""
