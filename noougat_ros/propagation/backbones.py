"""Pretrained networks as feature extractors: vision transformers from transformers, convolutional ones from timm."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.vision.extra import checked_device
from noougat_ros.vision.hub import load_pretrained, model_folder

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, which the DINO family uses
_TRANSFORMERS = ("dinov2", "dinov2_with_registers", "dinov3_vit", "vit")
_OUTLINE_DEPTH = 2 / 3  # share of a transformer's blocks after which its features follow outlines best


def load_backbone(name: str, device: str, precision: str, layer: int, download: bool) -> "Backbone":
    """The model in the folder `name`, or else the one of that name on the Hugging Face Hub."""
    place = checked_device(device)
    folder = model_folder(name, "backbone", "facebook/dinov2-small", download)
    try:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        kind = Convolutional if "architecture" in config else Transformer
        return kind(folder, config, layer, place, _number_type(precision, place))
    except ImportError:
        raise
    except Exception as error:  # the libraries raise many kinds
        raise ValueError(f"The backbone {name} cannot be loaded: {error}") from error


class Backbone:
    """Gives a feature to each cell of `stride` by `stride` pixels.

    Unrelated things look more alike to some networks than to others. Labels stay on an object while their cells have
    `least_resemblance` to it, and a lost one is found again at `least_match`; `MaskMemory` measures both.
    """

    stride: int
    least_resemblance: float
    least_match: float

    def __init__(self, device: torch.device, number_type: torch.dtype, mean: Any, deviation: Any) -> None:
        self._device, self._number_type = device, number_type
        self._mean, self._deviation = (255 * torch.tensor(values, device=device) for values in (mean, deviation))

    @torch.no_grad()
    def features(self, image: Array, parts: bool = False) -> Tensor:
        """(rows, columns, depth) float32 of unit length, for a BGR image of a whole number of cells.

        They suit outlines, or with `parts` telling the parts of one object apart.
        """
        grid = image.shape[0] // self.stride, image.shape[1] // self.stride
        return torch.nn.functional.normalize(self._extract(self._batch(image), grid, parts), dim=-1).contiguous()

    def attention(self, image: Array) -> Array:
        """(heads, rows, columns) how much the last block's class token attends to each cell."""
        raise ValueError("Finding an object needs self-attention. Choose a backbone such as facebook/dinov2-small")

    def _extract(self, batch: Tensor, grid: tuple[int, int], parts: bool) -> Tensor:
        raise NotImplementedError

    def _batch(self, image: Array) -> Tensor:
        pixels = torch.from_numpy(np.ascontiguousarray(image[..., ::-1])).to(self._device)
        return ((pixels - self._mean) / self._deviation).to(self._number_type)[None].permute(0, 3, 1, 2)


class Transformer(Backbone):
    """Patch tokens after `layer` blocks. If that is 0: after two thirds of them for outlines, and all for parts."""

    least_resemblance, least_match = 0.36, 0.72

    def __init__(self, folder: Path, config: Any, layer: int, device: torch.device, number_type: torch.dtype) -> None:
        super().__init__(device, number_type, _MEAN, _DEVIATION)
        if config.get("model_type") not in _TRANSFORMERS:
            raise ValueError(f"it is neither a timm model nor of a transformers type among {', '.join(_TRANSFORMERS)}")
        if layer > (blocks := config["num_hidden_layers"]):
            raise ValueError(f"layer is {layer}, but it has {blocks} blocks")
        self.stride, self._folder = config["patch_size"], folder
        plain = config["model_type"] == "vit"  # the first DINO
        self._call_options = {"interpolate_pos_encoding": True} if plain else {}
        self._load_options = {"add_pooling_layer": False} if plain else {}
        self._depths = layer or round(_OUTLINE_DEPTH * blocks), layer or blocks
        self._models = {depth: self._load(num_hidden_layers=depth) for depth in set(self._depths)}

    @torch.no_grad()
    def attention(self, image: Array) -> Array:
        rows, columns = image.shape[0] // self.stride, image.shape[1] // self.stride
        whole = self._load(attn_implementation="eager")
        last = whole(self._batch(image), output_attentions=True, **self._call_options).attentions[-1]
        return last[0, :, 0, -rows * columns :].float().reshape(-1, rows, columns).cpu().numpy()

    def _extract(self, batch: Tensor, grid: tuple[int, int], parts: bool) -> Tensor:
        tokens = self._models[self._depths[parts]](batch, **self._call_options).last_hidden_state[0]
        return tokens[-grid[0] * grid[1] :].float().reshape(*grid, -1)

    def _load(self, **options: Any) -> Any:
        from transformers import AutoModel

        model = load_pretrained(AutoModel, self._folder, **self._load_options, **options)
        return model.to(self._device, self._number_type)


class Convolutional(Backbone):
    """The stages of strides 4, 8 and 16 on one grid, or stage number `layer` alone."""

    stride = 8
    least_resemblance, least_match = 0.18, 0.48

    def __init__(self, folder: Path, config: Any, layer: int, device: torch.device, number_type: torch.dtype) -> None:
        import timm

        described = config.get("pretrained_cfg", {})
        super().__init__(device, number_type, described.get("mean", _MEAN), described.get("std", _DEVIATION))
        model: Any = timm.create_model(
            config["architecture"],
            pretrained=True,
            pretrained_cfg_overlay={"file": str(folder / "model.safetensors")},
            features_only=True,
            out_indices=(layer - 1,) if layer else (-4, -3, -2),
            **config.get("model_args", {}),
        )
        self._model = model.eval().to(device, number_type, memory_format=torch.channels_last)

    def _extract(self, batch: Tensor, grid: tuple[int, int], parts: bool) -> Tensor:
        stages = []
        for stage in self._model(batch):
            mode = "area" if stage.shape[2] > grid[0] else "bilinear"
            cells = torch.nn.functional.interpolate(stage.float(), grid, mode=mode)[0].permute(1, 2, 0)
            stages.append(torch.nn.functional.normalize(cells, dim=-1))
        return torch.cat(stages, dim=-1)


def _number_type(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        on_gpu = device.type == "cuda"
        native = torch.cuda.get_device_capability(device)[0] >= 8 if on_gpu else torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if native else torch.float32
    return getattr(torch, precision)
