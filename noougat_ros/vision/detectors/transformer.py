"""Object detection models of the transformers library, such as DETR, RT-DETR, D-FINE and YOLOS."""

import math
from typing import Any

import numpy as np
import torch

from noougat_ros.core import Array
from noougat_ros.vision.detectors import Found
from noougat_ros.vision.detectors.settings import ModelSettings
from noougat_ros.vision.extra import checked_device
from noougat_ros.vision.hub import load_pretrained, model_folder

_EXAMPLE = "facebook/detr-resnet-50"


class TransformersDetector:
    """The model's own image processor scales each image and reads the outputs."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._device = settings, checked_device(settings.device)
        folder = model_folder(settings.model, "detector", _EXAMPLE, True, "preprocessor_config.json")
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        try:
            self._model = load_pretrained(AutoModelForObjectDetection, folder).to(self._device, torch.float32)
            self._processor: Any = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        except ModuleNotFoundError:
            raise
        except Exception as error:  # transformers and safetensors share no narrower base
            cause = str(error).partition("\n")[0]
            raise ValueError(f"{settings.model} is not an object detection model like {_EXAMPLE}: {cause}") from error
        names = self._model.config.id2label
        self.classes = [str(names.get(number, number)) for number in range(max(names) + 1)]

    def detect(self, image: Array) -> Found:
        height, width = image.shape[:2]
        rgb, device = np.ascontiguousarray(image[..., ::-1]), self._device
        inputs = self._processor(
            images=rgb, return_tensors="pt", input_data_format="channels_last", **self._size(width, height)
        )
        with torch.inference_mode():
            with torch.autocast(device.type, enabled=self._settings.precision == "half"):
                outputs = self._model(**inputs.to(device))
            outputs.logits, outputs.pred_boxes = self._unbiased(outputs.logits.float()), outputs.pred_boxes.float()
            (found,) = self._processor.post_process_object_detection(outputs, 0.0, [(height, width)])
        boxes, scores, classes = (found[name].cpu().numpy() for name in ("boxes", "scores", "labels"))
        if not (len(scores) and np.isfinite(boxes).all()):  # at a threshold of 0, only NaN is left out
            raise ValueError(f"{self._settings.model} gives numbers that are not finite. Is the precision too low?")
        return Found(boxes, scores, classes).rows(scores >= self._settings.min_score).inside(width, height)

    def _unbiased(self, logits: torch.Tensor) -> torch.Tensor:
        """DETR's training weighs "no object" at a tenth, which makes every object's odds ten times too high.

        Models with a score of its own for each class have no such column, and stay as they are.
        """
        config = self._model.config
        if logits.shape[-1] == config.num_labels + 1:
            logits[..., -1] -= math.log(getattr(config, "eos_coefficient", 1.0) or 1.0)
        return logits

    def _size(self, width: int, height: int) -> dict[str, Any]:
        """In multiples of 32, which every backbone takes."""
        if not self._settings.input_size:
            return {}
        scale = self._settings.input_size / min(width, height)
        wide, high = (max(round(side * scale / 32), 1) * 32 for side in (width, height))
        return {"size": {"height": high, "width": wide}}
