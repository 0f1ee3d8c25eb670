"""torchvision's Faster R-CNN, taken apart so that its head can be asked about any box."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import batched_nms, clip_boxes_to_image

from noougat_ros.core import Array
from noougat_ros.vision.detectors import DUPLICATE, PROPOSALS, Found, files
from noougat_ros.vision.extra import checked_device

_NO_CLASS = "N/A"  # torchvision's name for the numbers that COCO skips
_WEAKEST = 0.05  # score
_MOST = 300  # detections in one image
_THINNEST = 0.01  # pixels of the network's input


class FasterRcnn:
    """A `Detector`.

    Args:
        weights: A name of `published.NAMES` that has been fetched, or a file.
        device: "cpu", "cuda", "cuda:N", or "auto" for CUDA where there is one.
        input_size: Pixels to which the image's shorter side is scaled, or 0 for the weights' own.
        precision: "full", or "half" to run the backbone in bfloat16 on a CPU and in float16 on CUDA.
        max_proposals: Most of its own proposals that the head looks at.
    """

    def __init__(
        self,
        weights: str,
        device: str = "auto",
        input_size: int = 0,
        precision: str = "full",
        max_proposals: int = PROPOSALS,
    ) -> None:
        self.device, self.max_proposals = checked_device(device), max_proposals
        model, blueprint = files.load(weights)
        self.classes: Sequence[str] = blueprint.classes
        self.real = np.array([name != _NO_CLASS for name in self.classes])
        _fold_batch_norms(model)
        half = torch.float16 if self.device.type == "cuda" else torch.bfloat16
        self._type = half if precision == "half" else torch.float32
        self.model = model.requires_grad_(False).to(self.device)
        model.backbone.to(self._type, memory_format=torch.channels_last)
        transform = model.transform
        self._shorter = input_size or transform.min_size[-1]
        self._longer = transform.max_size * self._shorter / transform.min_size[-1]
        self._mean, self._std = (
            255 * torch.tensor(values, device=self.device) for values in (transform.image_mean, transform.image_std)
        )

    @torch.inference_mode()
    def look(self, image: Array) -> "_View":
        height, width = image.shape[:2]
        scale = min(self._shorter / min(height, width), self._longer / max(height, width))
        rows, columns = max(round(height * scale), 1), max(round(width * scale), 1)
        pixels = torch.from_numpy(cv2.cvtColor(resized(image, (columns, rows)), cv2.COLOR_BGR2RGB)).to(self.device)
        step = self.model.transform.size_divisible
        padded = torch.zeros(1, rows + -rows % step, columns + -columns % step, 3, dtype=self._type, device=self.device)
        padded[0, :rows, :columns] = (pixels - self._mean) / self._std
        images = ImageList(padded.permute(0, 3, 1, 2), [(rows, columns)])
        levels = self.model.backbone(images.tensors)
        features = {name: level.float().contiguous() for name, level in levels.items()}  # as RoIAlign reads them
        return _View(self, images, features, np.array([columns / width, rows / height] * 2))


class _View:
    def __init__(self, detector: FasterRcnn, images: ImageList, features: dict[str, Tensor], scale: Array) -> None:
        self._detector, self._images, self._features, self._scale = detector, images, features, scale

    @torch.inference_mode()
    def detect(self, wanted: Array, proposals: Array | None = None) -> Found:
        detector = self._detector
        if proposals is None:
            (regions,), _ = detector.model.rpn(self._images, self._features)
            regions = regions[: detector.max_proposals]  # the likeliest come first
        else:
            regions = self._regions(proposals)
        wanted = wanted[detector.real[wanted]]
        if not len(regions) or not len(wanted):
            return Found.nothing()
        scores, steps = self._head(regions)
        choices = torch.as_tensor(wanted, device=detector.device)
        classes = choices[scores[:, choices].argmax(1)]
        boxes, scores = self._of_classes(regions, scores, steps, classes)
        rows = torch.where((scores > _WEAKEST) & (boxes[:, 2:] - boxes[:, :2] >= _THINNEST).all(1))[0]
        rows = rows[batched_nms(boxes[rows], scores[rows], classes[rows], DUPLICATE)[:_MOST]]
        return self._found(boxes[rows], scores[rows], classes[rows])

    @torch.inference_mode()
    def regress(self, boxes: Array, classes: Array) -> Found:
        if not len(boxes):
            return Found.nothing()
        regions, chosen = self._regions(boxes), torch.tensor(classes, device=self._detector.device)
        moved, scores = self._of_classes(regions, *self._head(regions), chosen)
        return self._found(moved, scores * (moved[:, 2:] - moved[:, :2] >= _THINNEST).all(1), chosen)

    def _regions(self, boxes: Array) -> Tensor:
        regions = torch.as_tensor(boxes * self._scale, dtype=torch.float32, device=self._detector.device)
        return clip_boxes_to_image(regions, self._images.image_sizes[0])

    def _head(self, regions: Tensor) -> tuple[Tensor, Tensor]:
        """(n, classes) scores and (n, classes, 4) encoded steps, without the background."""
        heads = self._detector.model.roi_heads
        pooled = heads.box_roi_pool(self._features, [regions], self._images.image_sizes)
        logits, steps = heads.box_predictor(heads.box_head(pooled))
        return logits.softmax(1)[:, 1:], steps.view(len(regions), -1, 4)[:, 1:]

    def _of_classes(self, regions: Tensor, scores: Tensor, steps: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        rows = torch.arange(len(regions), device=regions.device)
        boxes = self._detector.model.roi_heads.box_coder.decode_single(steps[rows, classes], regions)
        return clip_boxes_to_image(boxes, self._images.image_sizes[0]), scores[rows, classes]

    def _found(self, boxes: Tensor, scores: Tensor, classes: Tensor) -> Found:
        return Found(boxes.cpu().numpy() / self._scale, scores.cpu().double().numpy(), classes.cpu().numpy())


def resized(image: Array, size: tuple[int, int]) -> Array:
    """Halving first keeps thin things from aliasing, in a fraction of the time that exact averaging takes."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size)


def _fold_batch_norms(model: nn.Module) -> None:
    """Merge each into the convolution before it. In these models a block lists its layers in running order."""
    for block in list(model.modules()):
        for (name, layer), (next_name, next_layer) in pairwise(list(block.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(next_layer, nn.BatchNorm2d):
                setattr(block, name, fuse_conv_bn_eval(layer, next_layer))
                setattr(block, next_name, nn.Identity())
