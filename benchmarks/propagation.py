"""Label propagation's accuracy and speed, on folders that each hold JPEGImages/, Annotations/ and maybe keypoints.csv.

    python benchmarks/propagation.py DAVIS PART [--backbone NAME]

docs/propagation.md says what each part measures.
"""

import argparse
import dataclasses
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

from noougat_ros.core import no_progress
from noougat_ros.formats.keypoints import read_keypoints
from noougat_ros.formats.masks import read_mask
from noougat_ros.propagation.affinity import References, strongest
from noougat_ros.propagation.backbones import load_backbone
from noougat_ros.propagation.crops import bounds_of
from noougat_ros.propagation.files.job import PropagationJob
from noougat_ros.propagation.files.run import propagate
from noougat_ros.propagation.following import CropFeatures, Follower, advance
from noougat_ros.propagation.keypoints import KeypointCodec
from noougat_ros.propagation.masks import MaskCodec, decode_masks
from noougat_ros.propagation.metrics import KeypointScores, MaskScores
from noougat_ros.propagation.results import Labels
from noougat_ros.propagation.settings import LIVE_BACKBONE, QUALITY_BACKBONE, PropagationSettings
from noougat_ros.vision.propagation import Propagator

RATE = 24
VARIANTS = [
    {},
    *({"k": k} for k in (1, 5)),
    *({"radius": radius} for radius in (2, 4, 12)),
    *({"context": context} for context in (0, 1, 7)),
    {"normalisation": "simple"},
    {"anchor": 0.0},
    {"refine": False},
]


def image(video, frame):
    return cv2.imread(str(video / f"JPEGImages/{frame:05d}.jpg"))


def mask(video, frame):
    return read_mask(video / f"Annotations/{frame:05d}.png")[0] > 0


def length(video):
    return len(list((video / "JPEGImages").iterdir()))


def row(name, figures):
    print(f"{name:<52}" + "  ".join(f"{key} {value:.1f}" for key, value in figures.items()), flush=True)


def tabulate(videos, measure, title="mean"):
    found = []
    for video in videos:
        found.append(measure(video))
        row(video.name, found[-1])
    row(title, {key: statistics.mean(each[key] for each in found) for key in found[0]})


def commanded(propagator, video, truth, **flags):
    """The scores of `noougat propagate`."""
    with tempfile.TemporaryDirectory() as folder:
        request = PropagationJob(
            video, Path(folder, "out"), {}, rate=RATE, truth=tuple(video / t for t in truth), **flags
        )
        return propagate(request, print, no_progress, propagator).scores


def masks(videos, backbone):
    propagator = Propagator(backbone=backbone)
    tabulate(videos, lambda video: commanded(propagator, video, ["Annotations"], mask=video / "Annotations/00000.png"))


def keypoints(videos, backbone):
    propagator, truth = Propagator(backbone=backbone), ["Annotations", "keypoints.csv"]
    tabulate(posed(videos), lambda video: commanded(propagator, video, truth, keypoints=video / "keypoints.csv"))


def posed(videos):
    return [video for video in videos if (video / "keypoints.csv").exists()]


def box(videos, backbone):
    propagator = Propagator(backbone=backbone)

    def measure(video):
        x1, y1, x2, y2 = bounds_of(mask(video, 0))
        return commanded(propagator, video, ["Annotations"], box=(x1, y1, x2 - x1, y2 - y1), processing_time=0.1)

    tabulate(videos, measure)


def discover(videos, backbone):
    """On every fifth frame."""
    propagator = Propagator(backbone=backbone)

    def measure(video):
        propagator.reset()
        first, scores = image(video, 0), MaskScores()
        scores.add(1, propagator.seed_mask(first, propagator.discover(first)).id_image() > 0, mask(video, 0))
        first_j = scores.figures()["J"]
        for frame in range(5, length(video), 5):
            scores.add(1, propagator.update(image(video, frame)).id_image() > 0, mask(video, frame))
        return {"first J": first_j} | scores.figures()

    tabulate(videos, measure)


def small(videos, backbone):
    """Every fourth of the first 25 frames, at a quarter of their width and height, in a grey frame of the full size."""

    def shrunk(picture, ground):
        canvas = np.full_like(picture, ground)
        little = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        top, left = (np.subtract(picture.shape[:2], little.shape[:2]) // 2).tolist()
        canvas[top : top + little.shape[0], left : left + little.shape[1]] = little
        return canvas

    for settings in ({}, {"region": "frame"}, {"region": "frame", "cells": 45}):
        propagator, scores = Propagator(backbone=backbone, **settings), MaskScores()
        for video in videos:
            propagator.reset()
            for frame in range(0, 25, 4):
                picture, truth = (
                    shrunk(image(video, frame), 128),
                    shrunk(mask(video, frame).astype(np.float32), 0) > 0.5,
                )
                if frame:
                    scores.add(video, propagator.update(picture).id_image() > 0, truth)
                else:
                    propagator.seed_mask(picture, truth)
        row(str(settings or "crops"), scores.figures())


class Recording:
    """One run's crops and features, on which other settings are tried without the backbone."""

    def __init__(self, video, frames, codec, backbone, settings):
        self.video, self.codec, self.steps = video, codec, []
        view = CropFeatures(image(video, frames[0]), backbone, settings)
        self.follower = follower = Follower(view, codec, None)
        self.first = view.features(follower.crop, codec.parts), follower.soft
        for frame in frames[1:]:
            view = CropFeatures(image(video, frame), backbone, settings)
            advance({1: follower}, view, {})
            self.steps.append((frame, view.image, follower.crop, view.features(follower.crop, codec.parts)))

    def replay(self, settings):
        self.follower.references = References(*self.first, settings.context)
        for frame, picture, crop, features in self.steps:
            self.follower.propagate(features, settings)
            soft = self.follower.soft
            self.follower.references.add(features, soft)
            yield frame, picture, crop, soft


def settings(videos, backbone):
    """Masks on every second of the first 47 frames; keypoints, where there are any, on all frames."""
    defaults, network = PropagationSettings(), load_backbone(backbone, "auto", "auto", 0, download=True)
    outlines, joints = [], []
    for video in videos:
        outlines.append(Recording(video, range(0, 47, 2), MaskCodec(mask(video, 0)), network, defaults))
    for video in posed(videos):
        poses = read_keypoints(video / "keypoints.csv")
        pose = poses[min(poses)][1]
        codec = KeypointCodec(tuple(pose), np.array(list(pose.values())), image(video, 0).shape[1::-1])
        joints.append((Recording(video, range(min(poses), max(poses) + 1), codec, network, defaults), poses))
    for changes in VARIANTS:
        chosen, mask_scores, point_scores = dataclasses.replace(defaults, **changes), MaskScores(), KeypointScores()
        for run in outlines:
            for frame, picture, crop, soft in run.replay(chosen):
                labels = Labels(picture.shape[1::-1], decode_masks({1: (soft, crop)}, picture, chosen.refine))
                mask_scores.add(run.video, labels.id_image() > 0, mask(run.video, frame))
        for run, poses in joints if changes.keys() - {"anchor", "refine"} or not changes else ():
            for frame, _, crop, soft in run.replay(chosen):
                if frame in poses:
                    found = dict(zip(run.codec.first.joints, run.codec.decode(soft, crop).points, strict=True))
                    point_scores.add(found, poses[frame][1], mask(run.video, frame).sum())
        row(str(changes or "defaults"), mask_scores.figures() | point_scores.figures())


def timed(task, repeats):
    """The median milliseconds on the wall's clock and the processor's."""
    times = []
    for _ in range(repeats):
        wall, processor = time.perf_counter(), time.process_time()
        task()
        times.append((time.perf_counter() - wall, time.process_time() - processor))
    return 1000 * np.median(times, axis=0)


def dense(target, references, k, far):
    """The usual way: every cell against every cell, masked afterwards. The mask is made beforehand."""
    similarities = target.flatten(0, 1) @ references.flatten(0, 2).T
    return similarities.masked_fill_(far, -torch.inf).topk(k)


def speed(videos, _backbone):
    """With a full context, on the first video."""
    print(f"torch threads: {torch.get_num_threads()}")
    video, defaults = videos[0], PropagationSettings()
    pictures, first = [image(video, frame) for frame in range(30)], mask(video, 0)
    for backbone, precision, seed in [
        *(
            (backbone, precision, "mask")
            for backbone in (QUALITY_BACKBONE, LIVE_BACKBONE)
            for precision in ("auto", "float32")
        ),
        (QUALITY_BACKBONE, "auto", "keypoints"),
        (LIVE_BACKBONE, "auto", "keypoints"),
    ]:
        propagator = Propagator(backbone=backbone, precision=precision)
        if seed == "mask":
            propagator.seed_mask(pictures[0], first)
        else:
            propagator.seed_keypoints(pictures[0], np.argwhere(first)[:: first.sum() // 20, ::-1])
        for follower in (*propagator._masks.values(), *propagator._keypoints.values()):
            for _ in range(defaults.context):  # filled with copies, which spares the backbone as many frames
                follower.references.add(follower.references.features[:, :, 0], follower.soft)
        coming = iter(pictures[1:])
        wall, processor = timed(lambda: propagator.update(next(coming)), 7)  # noqa: B023 (called at once)
        row(f"{backbone} {precision} {seed}", {"ms": wall, "CPU ms": processor, "frames/s": 1000 / wall})

    network = load_backbone(LIVE_BACKBONE, "cpu", "auto", 0, download=True)
    for columns, rows, radius, context, k in ((28, 28, 8, 20, 20), (61, 34, 12, 7, 5)):
        size = columns * network.stride, rows * network.stride
        *past, target = (network.features(cv2.resize(picture, size)) for picture in pictures[: context + 2])
        references, cells = torch.stack(past, dim=2), torch.cartesian_prod(torch.arange(rows), torch.arange(columns))
        far = ((cells[:, None] - cells).abs().amax(dim=2) > radius).repeat_interleave(context + 1, dim=1)
        error = (strongest(target, references, k, radius)[0].flatten(0, 1) - dense(target, references, k, far)[0]).abs()
        ours = timed(lambda: strongest(target, references, k, radius), 5)  # noqa: B023
        usual = timed(lambda: dense(target, references, k, far), 3)  # noqa: B023
        figures = {"ms": ours[0], "dense ms": usual[0], "ratio": usual[0] / ours[0]}
        figures |= {"CPU ms": ours[1], "dense CPU ms": usual[1], "CPU ratio": usual[1] / ours[1]}
        row(f"affinity {columns}x{rows}, radius {radius}, context {context}", figures)
        print(f"  largest difference in similarity: {error.max():.1e}")


def main():
    parts = {part.__name__: part for part in (masks, keypoints, box, discover, small, settings, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("davis", type=Path)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--backbone", default=QUALITY_BACKBONE)
    parser.add_argument("--videos", nargs="+", metavar="NAME", help="Default: all.")
    args = parser.parse_args()
    videos = [args.davis / name for name in args.videos or ()] or sorted(
        p.parent for p in args.davis.glob("*/JPEGImages")
    )
    for name in args.parts:
        print(f"\n{name}, {args.backbone}")
        parts[name](videos, args.backbone)


if __name__ == "__main__":
    main()
