"""Which Faster R-CNN a set of weights belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor, nn
from torchvision import models
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import MultiScaleRoIAlign

from noougat_ros.core.settings import Settings, setting
from noougat_ros.vision.detectors.published import MOBILENET, NAMES, RESNET50, RESNET50_V2

_RESNETS = {  # by the blocks of the third stage, and whether they are bottlenecks
    (2, False): "resnet18",
    (6, False): "resnet34",
    (6, True): "resnet50",
    (23, True): "resnet101",
    (36, True): "resnet152",
}
_POOLED = 7  # cells a side that the head sees of a box
_SCORES = "roi_heads.box_predictor.cls_score.weight"


@dataclass(frozen=True)
class Blueprint(Settings):
    """One of torchvision's models by name, or a ResNet with a feature pyramid, shaped by the fields after `classes`."""

    architecture: str = setting(RESNET50, "The model, or its backbone.", choices=(*NAMES, *_RESNETS.values()))
    classes: tuple[str, ...] = setting((), "The names of the classes, without the background.")
    input_size: int = setting(800, "Pixels to which the image's shorter side is scaled.", bounds=(32, 4096))
    stages: tuple[int, ...] = setting((1, 2, 3, 4), "The stages that feed the pyramid.", items=int, bounds=(1, 4))
    channels: int = setting(256, "Channels of the pyramid.", bounds=(1, 2048))
    head_width: int = setting(1024, "Units in each layer of the head.", bounds=(1, 8192))
    anchor_sizes: tuple[int, ...] = setting(
        (32, 64, 128, 256, 512), "Shared out evenly among the stages and one level above.", items=int, bounds=(1, 4096)
    )
    anchor_ratios: tuple[float, ...] = setting((0.5, 1.0, 2.0), "Heights over widths.", items=float, bounds=(0.05, 20))
    proposals: int = setting(1000, "Regions that the head looks at in each image.", bounds=(1, 10_000))

    @classmethod
    def infer(cls, tensors: Mapping[str, Tensor]) -> "Blueprint":
        """For a bare state dict, which is taken to have torchvision's default anchors and input size."""
        if _SCORES not in tensors:
            raise ValueError(f"it has no {_SCORES}, so it is not the state dict of a torchvision Faster R-CNN")
        coco = models.get_model_weights(RESNET50).DEFAULT.meta["categories"]
        count = len(tensors[_SCORES])
        classes = tuple(coco[1:] if count == len(coco) else map(str, range(1, count)))
        if "backbone.body.0.0.weight" in tensors:
            return cls(MOBILENET, classes)
        if "roi_heads.box_head.0.0.weight" in tensors:
            return cls(RESNET50_V2, classes)
        blocks = sum(bool(re.fullmatch(r"backbone\.body\.layer3\.\d+\.conv1\.weight", name)) for name in tensors)
        if not (backbone := _RESNETS.get((blocks, "backbone.body.layer1.0.conv3.weight" in tensors))):
            raise ValueError("its backbone is neither a ResNet nor MobileNetV3-Large with a feature pyramid")
        return cls(backbone, classes)

    def build(self) -> FasterRCNN:
        """The network, untrained."""
        count = len(self.classes) + 1
        if self.architecture in NAMES:
            return models.get_model(self.architecture, weights=None, weights_backbone=None, num_classes=count)
        levels = len(self.stages) + 1
        each, spare = divmod(len(self.anchor_sizes), levels)
        if spare or not (each and self.stages and self.anchor_ratios):
            raise ValueError(f"a blueprint needs stages, anchor_ratios, and a multiple of {levels} anchor_sizes")
        resnet = models.get_model(self.architecture, norm_layer=nn.BatchNorm2d)
        taps = {f"layer{stage}": str(level) for level, stage in enumerate(self.stages)}
        widths = [resnet.fc.in_features >> (4 - stage) for stage in self.stages]
        sizes = tuple(self.anchor_sizes[level * each : (level + 1) * each] for level in range(levels))
        return FasterRCNN(
            BackboneWithFPN(resnet, taps, widths, self.channels),
            min_size=self.input_size,
            max_size=2 * self.input_size,
            rpn_anchor_generator=AnchorGenerator(sizes, (self.anchor_ratios,) * levels),
            rpn_pre_nms_top_n_test=self.proposals,
            rpn_post_nms_top_n_test=self.proposals,
            box_roi_pool=MultiScaleRoIAlign(list(taps.values()), _POOLED, sampling_ratio=2),
            box_head=TwoMLPHead(self.channels * _POOLED**2, self.head_width),
            box_predictor=FastRCNNPredictor(self.head_width, count),
        )
