"""Fine-tune a small Faster R-CNN for people on the first halves of MOTChallenge sequences, from an ImageNet ResNet-18.

    python benchmarks/tracktor_detector.py MOT17-09 MOT17-11 -o people.safetensors

It needs the vision extra and huggingface_hub. The result is for tracktor.py to compare trackers on, not for a robot.
"""

import argparse
import math
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torchvision.models.detection.image_list import ImageList

from noougat_ros.formats.sequence import read_sequence
from noougat_ros.vision.detectors import files
from noougat_ros.vision.detectors.blueprint import Blueprint
from noougat_ros.vision.detectors.faster_rcnn import resized

BLUEPRINT = Blueprint(
    "resnet18",
    ("person",),
    input_size=320,
    stages=(2, 3, 4),
    channels=64,
    head_width=256,
    anchor_sizes=(16, 24, 36, 54, 80, 115, 150, 200),
    anchor_ratios=(1.8, 3.2),
    proposals=100,
)
KEPT_HEIGHT = 540  # pixels of the frames held in memory
CROP = 256, 320  # width, height
BATCH = 4
PEOPLE = (1, 2, 7)  # MOT17's walking, riding and standing
LEAST_VISIBLE = 0.25
NEAR_MISSES = 6  # jittered copies of each true box among the proposals, since tracking asks about just such boxes


def first_half(path):
    """Every second frame, with its visible people."""
    sequence = read_sequence(path)
    scale = KEPT_HEIGHT / sequence.image_size[1]
    size = round(sequence.image_size[0] * scale), KEPT_HEIGHT
    for frame, truth in enumerate(sequence.truth.by_frame(sequence.length // 2)):
        if frame % 2 == 0:
            shown = np.isin(truth.classes, PEOPLE) & (truth.visibility >= LEAST_VISIBLE)
            yield resized(sequence.footage.image(frame), size), truth.boxes[shown] * scale


def augmented(image, boxes, random):
    """A random crop, zoomed, mirrored and recoloured, since a few dozen people must stand for all."""
    size, crop = np.array(image.shape[1::-1]), np.array(CROP)
    zoom = BLUEPRINT.input_size / KEPT_HEIGHT * np.exp(random.uniform(-0.55, 0.45) + random.uniform(-0.12, 0.12, 2))
    centre = random.uniform(0, size)
    if len(boxes) and random.random() < 0.7:
        centre = random.choice(boxes).reshape(2, 2).mean(0) + random.uniform(-0.5, 0.5, 2) * crop / zoom
    reach = np.minimum(crop / zoom, size) / 2
    centre = centre.clip(reach, size - reach)
    zoom[0] *= random.choice([-1, 1])
    shift = crop / 2 - zoom * centre
    pixels = cv2.warpAffine(image, np.c_[np.diag(zoom), shift], CROP, borderValue=(104, 116, 124))
    corners = np.sort(boxes.reshape(-1, 2, 2).clip(0, size) * zoom + shift, axis=1)
    inside = corners.clip(0, crop)
    area, whole = (np.diff(each, axis=1).prod((1, 2)) for each in (inside, corners))
    colours = np.eye(3)[random.permutation(3) if random.random() < 0.3 else [2, 1, 0]]
    saturation = random.uniform(0.4, 1.5)
    mix = (saturation * colours + (1 - saturation) / 3) * np.exp(
        random.normal(0, 0.25) + random.normal(0, 0.06, (3, 1))
    )
    pixels = cv2.transform(pixels, np.c_[mix, np.full(3, random.normal(0, 15))])
    return pixels, inside[area > np.maximum(0.3 * whole, 16)].reshape(-1, 4)


def losses(model, pixels, boxes, half):
    mean, std = (255 * torch.tensor(values) for values in (model.transform.image_mean, model.transform.image_std))
    batch = ((torch.from_numpy(np.stack(pixels)) - mean) / std).permute(0, 3, 1, 2)
    boxes = [torch.tensor(each, dtype=torch.float32) for each in boxes]
    targets = [{"boxes": each, "labels": torch.ones(len(each), dtype=torch.int64)} for each in boxes]
    images = ImageList(batch, [CROP[::-1]] * len(batch))
    with torch.autocast("cpu", enabled=half):
        features = model.backbone(batch)
    features = {name: level.float().contiguous() for name, level in features.items()}
    proposals, region_losses = model.rpn(images, features, targets)
    for index, true in enumerate(boxes):
        near = true.repeat(NEAR_MISSES, 1)
        spread = (near[:, 2:] - near[:, :2]).repeat(1, 2) * 0.2 * torch.rand(len(near), 1)
        near = near + spread * torch.randn_like(near).clamp(-2, 2)
        proposals[index] = torch.cat([proposals[index], near])
    return region_losses | model.roi_heads(features, proposals, images.image_sizes, targets)[1]


def pretrained():
    model = BLUEPRINT.build()
    body = model.backbone.body
    imagenet = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    body.load_state_dict({name: tensor for name, tensor in imagenet.items() if not name.startswith("fc.")})
    for name, parameter in body.named_parameters():
        parameter.requires_grad = name.startswith(("layer3", "layer4")) and parameter.ndim == 4
    model.rpn._pre_nms_top_n["training"], model.rpn._post_nms_top_n["training"] = 200, 100
    model.rpn.fg_bg_sampler.batch_size_per_image = 128
    model.roi_heads.fg_bg_sampler.batch_size_per_image, model.roi_heads.fg_bg_sampler.positive_fraction = 64, 0.35
    model.train().backbone.to(memory_format=torch.channels_last)
    body.eval()
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=2400)
    args = parser.parse_args()
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    frames = [frame for path in args.sequences for frame in first_half(path)]
    model = pretrained()
    body = [parameter for parameter in model.backbone.body.parameters() if parameter.requires_grad]
    rest = [parameter for name, parameter in model.named_parameters() if ".body." not in name]
    optimizer = torch.optim.AdamW([{"params": body, "lr": 3e-4}, {"params": rest}], 1e-3, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 50, (1 + math.cos(math.pi * step / args.steps)) / 2)
    )
    history, half = [], torch.cpu._is_avx512_bf16_supported()  # without those instructions, bfloat16 is far slower
    for step in range(1, args.steps + 1):
        crops = [augmented(*frames[index], random) for index in random.integers(len(frames), size=BATCH)]
        parts = losses(model, *zip(*crops, strict=True), half=half)
        optimizer.zero_grad()
        sum(parts.values()).backward()
        optimizer.step()
        schedule.step()
        history.append([part.item() for part in parts.values()])
        if step % 100 == 0 or step == args.steps:
            means = dict(zip(parts, np.mean(history[-100:], axis=0).round(3).tolist(), strict=True))
            print(f"step {step}, {time.process_time():.0f} s of CPU: {means}", flush=True)
    files.save(model, BLUEPRINT, args.output)


if __name__ == "__main__":
    main()
