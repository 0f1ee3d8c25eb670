"""The colour descriptor beside a small Siamese network, trained with batch-hard triplets as in Tracktor++.

    python benchmarks/appearance.py DATA [--steps 1500]

The network learns from the first halves of the MOT17 footage. Both are then asked to find each person among all those
in view one and three seconds later; the figure is how often the nearest embedding is the right one.
"""

import argparse
import tempfile
import warnings
from pathlib import Path
from time import process_time

import cv2
import numpy as np
import torch
from filmed import mot15, mot17
from torch import nn

from noougat_ros.vision.appearance import IMAGENET_MEAN, IMAGENET_SPREAD, colour_descriptors, embedder
from noougat_ros.vision.thumbnails import Thumbnail

CROP, MARGIN, PEOPLE, VIEWS = (16, 32), 0.2, 18, 4


def sightings(filmed):
    """Each frame's thumbnail, with its people who are at least half in view."""
    truth = filmed.sequence.truth
    truth = truth[truth.scored & ((truth.visibility >= 0.5) | (truth.visibility < 0))]
    return list(zip(map(Thumbnail.of, filmed.images()), truth.by_frame(filmed.sequence.length), strict=True))


def view(rng, thumbnail, box):
    box = (box + rng.normal(0, 0.06, 4) * np.tile(box[2:] - box[:2], 2)) * thumbnail.zoom
    size = tuple(np.maximum(box[2:] - box[:2], 2).astype(int).tolist())
    crop = cv2.resize(cv2.getRectSubPix(thumbnail.colour, size, tuple((box[:2] + box[2:]) / 2)), CROP)
    return crop[:, :: rng.choice([-1, 1]), ::-1] * rng.uniform(0.85, 1.15)


def train(data, steps, path):
    people, rng = {}, np.random.default_rng(0)
    for number, filmed in enumerate(mot17(data, "train")):
        for thumbnail, found in sightings(filmed):
            for identity, box in zip(found.ids, found.boxes, strict=True):
                people.setdefault((number, identity), []).append((thumbnail, box))
    people = list(people.values())
    torch.manual_seed(0)
    layers = [(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in ((3, 16), (16, 32), (32, 48))]
    network = nn.Sequential(
        *(part for layer in layers for part in layer), nn.AvgPool2d((1, 2)), nn.Flatten(), nn.Linear(192, 64)
    )
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps)
    same = torch.arange(PEOPLE * VIEWS)[:, None] // VIEWS == torch.arange(PEOPLE * VIEWS) // VIEWS
    for _ in range(steps):
        crops = []
        for person in rng.choice(len(people), PEOPLE, replace=False):
            dye = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)  # makes more people
            crops += [view(rng, *people[person][i])[..., dye] for i in rng.integers(len(people[person]), size=VIEWS)]
        batch = torch.tensor((np.array(crops) - IMAGENET_MEAN) / IMAGENET_SPREAD).float().permute(0, 3, 1, 2)
        embeddings = nn.functional.normalize(network(batch))
        distances = torch.cdist(embeddings, embeddings)
        loss = torch.relu((distances * same).amax(1) - (distances + 9 * same).amin(1) + MARGIN).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    shapes = ({0: torch.export.Dim("n")},)
    torch.onnx.export(network.eval(), (batch,), path, dynamic_shapes=shapes, external_data=False, verbose=False)


def found_again(embed, scenes):
    hits, spent, count = {1: [], 3: []}, 0.0, 0
    for rate, frames in scenes:
        started = process_time()
        embeddings = [embed(thumbnail, found.boxes) for thumbnail, found in frames]
        spent, count = spent + process_time() - started, count + sum(map(len, embeddings))
        embeddings = [rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9) for rows in embeddings]
        for seconds, record in hits.items():
            for now, later in enumerate(range(round(seconds * rate), len(frames))):
                ids, candidates = frames[now][1].ids, frames[later][1].ids
                if len(candidates) > 1:
                    nearest = candidates[(embeddings[now] @ embeddings[later].T).argmax(1)]
                    record += (nearest == ids)[np.isin(ids, candidates)].tolist()
    return *(f"{100 * np.mean(record):.1f}" for record in hits.values()), f"{1e6 * spent / count:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--steps", type=int, default=1500)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        train(args.data, args.steps, f"{folder}/siamese.onnx")
        embedders = {"colour": colour_descriptors, "siamese": embedder(f"{folder}/siamese.onnx")}
    print("scenes", "embedder", "after 1 s", "after 3 s", "microseconds a box", sep="\t")
    for name, scenes in (("MOT17", mot17(args.data, "val")), ("MOT15", mot15(args.data))):
        seen = [(filmed.sequence.rate, sightings(filmed)) for filmed in scenes]
        for label, embed in embedders.items():
            embed(seen[0][1][0][0], np.array([[0.0, 0, 50, 50]]))
            print(name, label, *found_again(embed, seen), sep="\t")


if __name__ == "__main__":
    main()
