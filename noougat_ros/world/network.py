"""The world's network: it judges whether a track is real, and corrects its forecast and uncertainty."""

import json
from typing import Any

from noougat_ros.core import Array
from noougat_ros.tracking.features import names
from noougat_ros.tracking.networks import session
from noougat_ros.tracking.weights import COMMERCIAL, SHIPPED, folder_of

from .features import EVIDENCE, MOTION_CUES, SITUATION

MODEL = "world.onnx"
FORMAT = 1
INPUTS = {"evidence": EVIDENCE, "situations": SITUATION, "cues": MOTION_CUES}
OUTPUTS = ("real", "corrections")


def interface() -> dict[str, Any]:
    """What a model file must say of itself to fit this release's features."""
    return {"format": FORMAT, "features": {name: list(names(layout)) for name, layout in INPUTS.items()}}


class WorldNetwork:
    """A folder of weights that has no such network gets the commercial set's, which anyone may use."""

    def __init__(self, weights: str) -> None:
        path = folder_of(weights) / MODEL
        path = path if path.exists() else SHIPPED / COMMERCIAL / MODEL
        try:
            self._session = session(path.read_bytes())
            found = json.loads(self._session.get_modelmeta().custom_metadata_map["interface"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{path} is damaged: {error}") from error
        if found != interface():
            raise ValueError(f"{path} is in format {found.get('format')}, or for other features than this release's")

    def __call__(self, evidence: Array, situations: Array, cues: Array) -> tuple[Array, Array]:
        real, corrections = self._session.run(OUTPUTS, {"evidence": evidence, "situations": situations, "cues": cues})
        return real, corrections
