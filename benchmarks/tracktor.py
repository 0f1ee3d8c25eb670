"""Tracktor's variants with one detector, on the second halves of MOTChallenge sequences.

    python benchmarks/tracktor.py MOT17-09 MOT17-11 --detector people.safetensors

The variants share each frame's backbone pass and detections. Each one's speed counts that shared work in full, and is
frames for each second of CPU time, without decoding the video.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch

from noougat_ros import Tracker
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.scoring import by_class, by_visibility, seen
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.sequence import read_sequence
from noougat_ros.tracking.rounding import match
from noougat_ros.tracktor.settings import AlgorithmSettings
from noougat_ros.tracktor.tracks import pairwise_iou, survivors
from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn
from noougat_ros.vision.tracktor import Tracktor

PLAIN = {
    "association": "tracktor",
    "motion_model": "none",
    "camera_compensation": "off",
    "appearance": "off",
    "catch_up": "off",
}
VELOCITY, CAMERA, REID = (
    {"motion_model": "constant_velocity"},
    {"camera_compensation": "corners"},
    {"appearance": "colour"},
)
VARIANTS = {
    "Tracktor": PLAIN,
    "+ constant velocity": PLAIN | VELOCITY,
    "+ camera compensation": PLAIN | CAMERA,
    "+ camera compensation by ECC": PLAIN | {"camera_compensation": "ecc"},
    "+ re-identification": PLAIN | REID,
    "Tracktor++ (all three)": PLAIN | VELOCITY | CAMERA | REID,
    "Tracktor++ with the forecaster": {"association": "tracktor"},
    "Regressed boxes to ALT": {"association": "alt"},
}
COLUMNS = ("HOTA", "IDF1", "MOTA", "DetA", "AssA", "IDSW", "FP", "FN")


def iou_matching(_detector):
    """The confident detections, each given the identity of the box that it overlaps in the frame before."""
    before, ids, next_id = np.zeros((0, 4)), np.zeros(0, int), 1

    def step(_stamp, _image, scene):
        nonlocal before, ids, next_id
        found = scene.found.rows(survivors(scene.found, AlgorithmSettings.detection_score, 0.3))
        overlaps = pairwise_iou(before, found.boxes)
        tails, heads = map(np.ascontiguousarray, np.nonzero(overlaps))
        partners = match(tails, heads, overlaps[tails, heads], 0.3, len(found.boxes))
        new = partners < 0
        before, ids = found.boxes, np.where(new, next_id + new.cumsum(), np.append(ids, 0)[partners])
        next_id += new.sum()
        return ids, before, ["person"] * len(ids)

    return step


def alt_alone(_detector):
    """What tracker_node would make of the same detections and images."""
    tracker = Tracker()
    tracker.visual_cues()

    def step(stamp, image, scene):
        tracker.observe(stamp, image)
        return seen(tracker.update(stamp, scene.found.boxes, scene.found.scores, ["person"] * len(scene.found.boxes)))

    return step


def tracktor(settings):
    def make(detector):
        tracker = Tracktor(detector, classes=["person"], **settings)

        def step(stamp, image, scene):
            tracker.observe(stamp, image)
            return seen(tracker.track_examined(stamp, scene))

        return step

    return make


def run(sequences, detector, makers, strides):
    """Tallies and CPU seconds a frame, by stride and variant."""
    tallies, visibility, costs = defaultdict(list), defaultdict(list), defaultdict(list)
    examiner = Tracktor(detector, classes=["person"])
    for sequence in sequences:
        frames = np.arange(sequence.length // 2 + 1, sequence.length)
        steps = {(stride, name): make(detector) for stride in strides for name, make in makers.items()}
        results = defaultdict(list)
        for index, frame in enumerate(frames.tolist()):
            due = {key: step for key, step in steps.items() if index % key[0] == 0}
            if not due:
                continue
            image, start = sequence.footage.image(frame), time.thread_time()
            scene = examiner.regressor.examine(image)
            shared = time.thread_time() - start
            for key, step in due.items():
                start = time.thread_time()
                results[key].append(step(frame / sequence.rate, image, scene))
                costs[key].append(shared + time.thread_time() - start)
        for key, result in results.items():
            truth, boxes = Truth.of_sequence(sequence, "auto").at(frames[:: key[0]]), BoxFrames.of(result)
            rules = truth.class_rules(boxes.present())
            tallies[key].append(by_class(truth, boxes.identified(key[1]), rules))
            visibility[key].append(by_visibility(truth, boxes, rules))
    return tallies, visibility, costs


def table(header, rows):
    print("", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n")


def report(sequences, tallies, visibility, costs):
    for stride in dict.fromkeys(stride for stride, _ in tallies):
        accuracy, recall = [], []
        for key in (key for key in tallies if key[0] == stride):
            overall = metrics.overall(metrics.total(tallies[key]))
            figures = [f"{overall[column]:.{1 if column in COLUMNS[:5] else 0}f}" for column in COLUMNS]
            each = [f"{metrics.overall(tally)['IDF1']:.1f}" for tally in tallies[key]]
            accuracy.append([key[1], *figures, *each, f"{1 / np.mean(costs[key]):.1f}"])
            found, labelled = (
                metrics.total(visibility[key])[part].reshape(5, -1).sum(1) for part in ("found", "labelled")
            )
            recall.append([key[1], *(f"{share:.1f}" for share in 100 * found / np.maximum(labelled, 1))])
        names = [f"IDF1, {sequence.name}" for sequence in sequences]
        table([f"One frame in {stride}", *COLUMNS, *names, "Frames a second"], accuracy)
        bins = [f"{low}-{low + 20}% ({count})" for low, count in zip(range(0, 100, 20), labelled, strict=True)]
        table(["Recall by visibility (boxes)", *bins], recall)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", type=Path, nargs="+")
    parser.add_argument("--detector", required=True, help="A file or a fetched name, with a class named person.")
    parser.add_argument("--precision", default="full", choices=("full", "half"))
    parser.add_argument("--strides", type=int, nargs="+", default=[1, 6], help="Track every n-th frame.")
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    makers = {"IoU matching": iou_matching, "ALT without regression": alt_alone}
    makers |= {name: tracktor(settings) for name, settings in VARIANTS.items()}
    sequences = [read_sequence(path) for path in args.sequences]
    report(sequences, *run(sequences, FasterRcnn(args.detector, "cpu", precision=args.precision), makers, args.strides))


if __name__ == "__main__":
    main()
