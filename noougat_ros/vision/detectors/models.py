"""Any ready-made detector by its file, folder or name. Importing this needs neither torch nor OpenCV."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from noougat_ros.core import Array
from noougat_ros.vision.detectors import Found, published
from noougat_ros.vision.detectors.settings import ModelSettings
from noougat_ros.vision.extra import require


class ImageDetector(Protocol):
    @property
    def classes(self) -> Sequence[str]:
        """The name of each class, or its number where the model names none."""

    def detect(self, image: Array) -> Found:
        """The objects in an (height, width, 3) BGR image of bytes. A ValueError means that the model is at fault."""


def load_detector(settings: ModelSettings) -> ImageDetector:
    path = Path(settings.model).expanduser()
    if settings.model in published.NAMES:
        raise ValueError(f"{settings.model} is one of Tracktor's detectors. Pass it as --tracktor")
    if path.suffix.lower() in (".pt", ".pth", ".engine", ".torchscript") and not path.is_dir():
        raise ValueError(
            f"{path} is not an ONNX file. Export an Ultralytics model with: yolo export model={path.stem}.pt "
            "format=onnx. Pass Faster R-CNN weights as --tracktor"
        )
    if path.is_file() or (path.suffix.lower() == ".onnx" and not path.is_dir()):
        from noougat_ros.vision.detectors.yolo import YoloDetector

        return YoloDetector(path, settings)
    require("A transformers model", "transformers", "timm", "PIL", "torchvision", "torch")
    from noougat_ros.vision.detectors.transformer import TransformersDetector

    return TransformersDetector(settings)
