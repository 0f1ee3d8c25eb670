"""Drawn discs and squares on a mottled wall, and a real Faster R-CNN that learns to find them in seconds."""

import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch

from noougat_ros.vision.detectors import files
from noougat_ros.vision.detectors.blueprint import Blueprint
from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn

WIDTH, HEIGHT, SIDE = 320, 192, 40
RED, GREEN, BLUE = (40, 40, 240), (40, 240, 40), (240, 60, 40)
BLUEPRINT = Blueprint(
    "resnet18",
    ("disc", "square"),
    input_size=HEIGHT // 2,
    stages=(1,),
    channels=16,
    head_width=64,
    anchor_sizes=(20, 20),
    anchor_ratios=(1.0,),
    proposals=30,
)
STEPS = 400

_WALL = cv2.resize(np.random.default_rng(0).integers(40, 130, (HEIGHT // 8, 200), np.uint8), None, fx=8, fy=8)
_FOLDER = tempfile.TemporaryDirectory()


def box(x, y, side=SIDE):
    return np.array([x, y, x, y]) + side / 2 * np.array([-1, -1, 1, 1])


def draw(*objects, pan=0):
    """Each object is (kind, x, y, colour) on the wall, and perhaps a side. The camera looks `pan` to the right."""
    image = cv2.cvtColor(_WALL[:, pan : pan + WIDTH], cv2.COLOR_GRAY2BGR)
    for kind, x, y, colour, *side in objects:
        left, top, right, bottom = box(x - pan, y, *side).round().astype(int).tolist()
        if kind == "disc":
            cv2.circle(image, ((left + right) // 2, (top + bottom) // 2), (right - left) // 2, colour, -1)
        else:
            cv2.rectangle(image, (left, top), (right, bottom), colour, -1)
    return image


def walk(frames):
    """A disc that starts at (50, 50) and a square at (270, 140), passing each other at 6 pixels a frame."""
    return [draw(("disc", 50 + 6 * k, 50, RED), ("square", 270 - 6 * k, 140, GREEN)) for k in range(frames)]


def _example(random):
    """A 64-pixel square at the network's scale, with an object in each of two opposite corners."""
    pan, mirrored = int(random.integers(1200)), random.random() < 0.5
    objects = []
    for x, y in [(36, 92), (92, 36)] if mirrored else [(36, 36), (92, 92)]:
        x, y = np.array([x, y]) + random.uniform(-12, 12, 2)
        colour = np.array((RED, GREEN, BLUE)[random.integers(3)]) + random.integers(-15, 15, 3)
        objects.append((BLUEPRINT.classes[random.integers(2)], x + pan, y, colour.tolist(), random.uniform(34, 46)))
    pixels = cv2.resize(draw(*objects, pan=pan)[:128, :128, ::-1], (64, 64), interpolation=cv2.INTER_AREA)
    boxes = np.array([box(x - pan, y, side) / 2 for _, x, y, _, side in objects], np.float32)
    labels = [1 + BLUEPRINT.classes.index(kind) for kind, *_ in objects]
    return torch.tensor(pixels).permute(2, 0, 1) / 255, {"boxes": torch.tensor(boxes), "labels": torch.tensor(labels)}


def _with_near_misses(proposals, truths):
    """Shifted and grown or shrunk copies of the two true boxes, since tracking asks about just such boxes."""
    shifts, growth = (
        (4 * torch.randn(40, 2)).repeat(1, 2),
        10 * (torch.rand(40, 1) - 0.45) * torch.tensor([-1, -1, 1, 1]),
    )
    near = [true.repeat(20, 1) + shifts + growth + torch.randn(40, 4) for true in truths]
    return [torch.cat(parts) for parts in zip(proposals, near, strict=True)]


@cache
def weights():
    """The file of the trained network."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random, model = np.random.default_rng(0), BLUEPRINT.build().train()
    model.transform.min_size = (64,)
    model.rpn._pre_nms_top_n["training"], model.rpn._post_nms_top_n["training"] = 100, 30
    model.roi_heads.fg_bg_sampler.batch_size_per_image, model.roi_heads.fg_bg_sampler.positive_fraction = 32, 0.5
    model.roi_heads.proposal_matcher.high_threshold = model.roi_heads.proposal_matcher.low_threshold = 0.35
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=STEPS)
    model.roi_heads.add_gt_proposals = _with_near_misses
    for step in range(STEPS):
        model.backbone.train(step < STEPS // 3)  # from then on with the batch statistics that it will run with
        optimizer.zero_grad()
        sum(model(*map(list, zip(_example(random), _example(random), strict=True))).values()).backward()
        optimizer.step()
        schedule.step()
    path = Path(_FOLDER.name, "shapes.safetensors")
    files.save(model, BLUEPRINT, path)
    return path


@cache
def detector():
    return FasterRcnn(str(weights()), "cpu")
