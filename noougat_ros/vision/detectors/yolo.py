"""A detector in an ONNX file that Ultralytics exported, run by ONNX Runtime."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

from noougat_ros.core import Array
from noougat_ros.vision.detectors import Found
from noougat_ros.vision.detectors.settings import ModelSettings
from noougat_ros.vision.detectors.yolo_outputs import OutputLayout, literal

_GREY = 114  # of the border that these networks are trained with
_USUAL_SIDE, _USUAL_STRIDE = 640, 32
_NUMBER_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class YoloDetector:
    """The image is fitted into the middle of the network's input, or for RT-DETR stretched over it."""

    def __init__(self, path: Path, settings: ModelSettings) -> None:
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        if settings.precision != "full":
            raise ValueError("An ONNX file runs in the precision that it was exported in, so leave out --precision")
        self._path, self._settings, providers = path, settings, _providers(settings.device)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the tracker needs the cores too
        with self._blamed():
            self._session = onnxruntime.InferenceSession(str(path), options, providers=providers)
            metadata, inputs = self._session.get_modelmeta().custom_metadata_map, self._session.get_inputs()
            if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _NUMBER_TYPES:
                raise ValueError("it does not take one input of floats, shaped (batch, channels, height, width)")
            self._input, self._number_type = inputs[0].name, _NUMBER_TYPES[inputs[0].type]
            batch, channels, height, width = (side if isinstance(side, int) else 0 for side in inputs[0].shape)
            self._batch, self._channels = batch or 1, channels or 3
            if self._channels not in (1, 3):
                raise ValueError(f"it takes {channels} channels, and a video has three")
            stated = np.broadcast_to(literal(metadata, "imgsz", _USUAL_SIDE), 2)
            self._size, self._fixed = (width or int(stated[1]), height or int(stated[0])), bool(width or height)
            self._stride = max(int(literal(metadata, "stride", 0)), _USUAL_STRIDE)
            self._layout = OutputLayout(metadata, self._run(np.full((*self._size[::-1], 3), _GREY, np.uint8)))
        if settings.device.startswith("cuda") and "CUDAExecutionProvider" not in self._session.get_providers():
            raise ValueError(f"device is {settings.device}, but ONNX Runtime cannot start CUDA on it. Choose cpu")
        if settings.input_size and self._fixed:
            raise ValueError(f"{path} takes only {width}x{height} images. For --input-size, export with dynamic=True")
        self.classes = self._layout.classes

    def detect(self, image: Array) -> Found:
        height, width = image.shape[:2]
        inner, outer = self._fitted(width, height)
        left, top = (outer - inner) // 2
        canvas = np.full((outer[1], outer[0], 3), _GREY, np.uint8)
        canvas[top : top + inner[1], left : left + inner[0]] = cv2.resize(image, inner.tolist())
        with self._blamed():
            found = self._layout.read(self._run(canvas)[0][0], (outer[0], outer[1]), self._settings.min_score)
        boxes = (found.boxes - (left, top) * 2) * np.tile((width, height) / inner, 2)
        return found._replace(boxes=boxes).inside(width, height)

    def _fitted(self, width: int, height: int) -> tuple[Array, Array]:
        """The size of the scaled image, and of the input. With dynamic shapes, the border is as thin as it can be."""
        size, own = np.array([width, height]), np.array(self._size)
        scale = self._settings.input_size / min(width, height) or (own / size).min()
        inner = np.maximum(np.round(size * scale), 1).astype(int)
        outer = own if self._fixed else np.array([math.ceil(side / self._stride) * self._stride for side in inner])
        if self._layout.kind == "queries":
            inner = outer = np.full(2, outer.min()) if self._settings.input_size else own
        return inner, outer

    def _run(self, canvas: Array) -> list[Array]:
        colours = cv2.cvtColor(canvas, cv2.COLOR_BGR2RGB if self._channels == 3 else cv2.COLOR_BGR2GRAY)
        batch = np.zeros((self._batch, self._channels, *canvas.shape[:2]), np.float32)
        np.divide(np.atleast_3d(colours).transpose(2, 0, 1), np.float32(255), out=batch[0])
        outputs = self._session.run(None, {self._input: batch.astype(self._number_type, copy=False)})
        return [outputs[0].astype(np.float32, copy=False), *outputs[1:]]

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{self._path} cannot be run as an Ultralytics ONNX export: {error}") from error


def _providers(device: str) -> list[Any]:
    if not (match := re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", device)):
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, got {device!r}")
    if device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return [("CUDAExecutionProvider", {"device_id": int(match[1] or 0)}), "CPUExecutionProvider"]
    if device.startswith("cuda"):
        raise ValueError(f"device is {device}, which needs the package onnxruntime-gpu in place of onnxruntime")
    return ["CPUExecutionProvider"]
