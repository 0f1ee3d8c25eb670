"""What the vehicle's poses, and its gyro alone, do for forecasts in pixels on KITTI.

    python benchmarks/poses.py DATA [--split val]

Each labelled object that every contender has a box on is compared with its label 0.2 and 0.5 s later. Poses are known
`until` the time predicted for, as when a forecast makes up for a late detector, or only until the frame.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from noougat_ros import Tracker
from noougat_ros.core.rigid import ORIGIN, as_matrix
from noougat_ros.formats.boxes import iou
from noougat_ros.formats.messages.motion import ImuSample
from noougat_ros.formats.scene import read_scene
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.pipeline.gyro import Gyro

STEPS = (2, 5)  # frames ahead, at 10 Hz
CONTENDERS = [("none", ""), ("poses", "forecast"), ("gyro", "forecast"), ("poses", "frame"), ("gyro", "frame")]


def poses_of(scene, source):
    if source != "gyro":
        return scene.poses if source == "poses" else []
    gyro, rates = Gyro(ORIGIN), map(tuple, np.nan_to_num(scene.gyro).tolist())
    samples = zip(scene.seconds, (ImuSample(0, "", rate, None) for rate in rates), strict=True)
    return [as_matrix((ORIGIN, gyro.add(*sample))) for sample in samples]


def forecasts(scene, truth, source, until):
    """By steps ahead, frame and label's id: the forecast box and the label's."""
    ((name, camera),), found, count = scene.cameras.items(), {}, len(scene.seconds)
    tracker, poses, given = Tracker(camera=camera), poses_of(scene, source), 0
    for frame, seen in enumerate(scene.detections[name].by_frame(count)):
        for given in range(given, min(frame + 1 + max(STEPS) * (until == "forecast"), len(poses))):  # noqa: B020
            tracker.move(scene.seconds[given], poses[given])
        tracks, labels = tracker.update(scene.seconds[frame], seen.boxes, seen.scores, seen.classes), truth[frame]
        pairs = labels.boxes.repeat(len(tracks), axis=0), np.tile(tracks.boxes, (len(labels), 1))
        fits = iou(*pairs).reshape(len(labels), len(tracks)) * ~tracks.coasting
        for steps in (steps for steps in STEPS if frame + steps < count and len(tracks)):
            ahead, later = tracker.forecast(scene.seconds[frame + steps]), truth[frame + steps]
            for identity, row, fit in zip(labels.ids, fits.argmax(axis=1), fits.max(axis=1), strict=True):
                for label in later.boxes[later.ids == identity] if fit > 0.5 else ():
                    found[steps, frame, identity] = ahead.boxes[row].clip(0, camera.size * 2), label
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="val", choices=["train", "val"])
    args, pairs = parser.parse_args(), defaultdict(list)
    for folder in sorted((args.data / f"world/kitti-{args.split}").iterdir()):
        scene, sequence = read_scene(folder), read_sequence(args.data / f"boxes/kitti-{args.split}" / folder.name)
        truth = [labels[labels.scores > 0] for labels in sequence.truth.by_frame(len(scene.seconds))]
        found = {contender: forecasts(scene, truth, *contender) for contender in CONTENDERS}
        for key in set.intersection(*map(set, found.values())):
            for contender in CONTENDERS:
                pairs[key[0], contender].append(found[contender][key])
    print("ahead_s", "motion", "until", "forecasts", "mean_iou", "median_px", "mean_px", sep="\t")
    for steps in STEPS:
        for contender in CONTENDERS:
            ours, labels = np.array(pairs[steps, contender]).swapaxes(0, 1)
            misses = np.hypot(*(ours - labels).reshape(-1, 2, 2).mean(axis=1).T)
            figures = f"{iou(ours, labels).mean():.3f}", f"{np.median(misses):.2f}", f"{misses.mean():.2f}"
            print(steps / 10, *contender, len(ours), *figures, sep="\t")


if __name__ == "__main__":
    main()
