"""Accuracy and speed beside other trackers, on the same detections. Prints a tab-separated row for each.

    pip install trackers trackforge
    python benchmarks/accuracy.py DATA [--suites kitti mot17] [--trackers noougat trackers/botsort] [--window 16 256]

DATA holds a folder of MOTChallenge sequences for each data set named in SUITES. late_held and late_forecast are HOTA
when results come --latency late. The peers have no forecast, so theirs is constant velocity fitted in hindsight.
Times are those of one frame inside the tracker's own calls, on one thread: compare them within one run only.
"""

import argparse
import logging
import os
import warnings
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from peers import PEERS

from noougat_ros import Frame, Tracker, WindowTracker
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.extrapolation import ConstantVelocity
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import Timing
from noougat_ros.evaluation.scoring import by_class, seen
from noougat_ros.evaluation.series import chained
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.sequence import find_sequences, read_sequence
from noougat_ros.tracking.weights import find_weights


class Suite(NamedTuple):
    folder: str
    detections: str | None = None
    stride: int = 1  # use every n-th frame
    camera: bool = False  # give every tracker the camera's motion, from gmc.txt


SUITES = {
    "dance": Suite("dance-val"),
    "dance-5hz": Suite("dance-val", stride=4),
    "mot17": Suite("mot17-val"),
    "mot17-camera": Suite("mot17-val", camera=True),
    "mot17-frcnn": Suite("mot17-val", "frcnn"),
    "mot17-5hz": Suite("mot17-val", stride=6),
    "kitti": Suite("kitti-val"),
    "kitti-camera": Suite("kitti-val", camera=True),
    "kitti-rrc": Suite("kitti-val", "rrc"),
    "drone": Suite("drone-val"),
    "drone-5hz": Suite("drone-val", stride=6),
    "dtb70": Suite("dtb70-val", "gt/gt.txt"),
}
OURS = {
    "noougat": {},
    "noougat/constant_velocity": {"forecaster": "constant_velocity"},
    "noougat/no_image_size": {"image_size": (0, 0)},
}
COLUMNS = ("HOTA", "AssA", "IDF1", "MOTA", "late_held", "late_forecast", "ms_median", "ms_p99")


class Clip(NamedTuple):
    frames: list
    truth: Truth
    rate: float
    image_size: tuple


def load(data, suite):
    for folder in find_sequences(data / suite.folder):
        sequence = read_sequence(folder, detections=suite.detections)
        rows = sequence.detections
        by_frame = list(rows[(rows.boxes[:, 2:] > rows.boxes[:, :2]).all(axis=1)].by_frame(sequence.length))
        frames = []
        for index in range(0, sequence.length, suite.stride):
            found, since = by_frame[index], max(index - suite.stride + 1, 1)
            motion = chained([np.eye(2, 3), *sequence.camera_motion[since : index + 1]]) if suite.camera else None
            frames.append(Frame(index / sequence.rate, found.boxes, found.scores, found.classes.clip(0), motion))
        truth = Truth.of_sequence(sequence).at(np.arange(0, sequence.length, suite.stride))
        yield Clip(frames, truth, sequence.rate / suite.stride, sequence.image_size)


def run_ours(settings, clip, held):
    """Each runner gives the results, the forecast shown at each frame if it has any, and each frame's seconds."""
    tracker = Tracker(**{"image_size": clip.image_size} | settings)
    results, forecasts, seconds = [], [([], [], [])] * len(held), []
    for index, frame in enumerate(clip.frames):
        start = perf_counter()
        tracks = tracker.update(*frame[:4], camera_motion=frame.camera_motion)
        seconds.append(perf_counter() - start)
        results.append(seen(tracks))
        for later in np.flatnonzero(held == index):
            forecasts[later] = seen(tracker.forecast(clip.frames[later].stamp))
    return BoxFrames.of(results), BoxFrames.of(forecasts), seconds


def run_windows(window, clip, _held, weights=""):
    tracker = WindowTracker(window=window, image_size=clip.image_size, weights=weights)
    start = perf_counter()
    results = [
        tracks for frame in clip.frames for tracks in tracker.push(*frame[:4], camera_motion=frame.camera_motion)
    ]
    results += tracker.flush()
    share = (perf_counter() - start) / len(results)
    return BoxFrames.of(map(seen, results)), None, [share] * len(results)


def run_peer(make, clip, held):
    peer = make(clip.rate, clip.image_size, clip.frames)
    steps = [(peer.step(frame), peer.seconds) for frame in clip.frames]
    results, stamps = BoxFrames.of(result for result, _ in steps), clip.truth.stamps
    return results, ConstantVelocity(stamps, results)(held, stamps), np.diff([0, *(total for _, total in steps)])


def measure(runner, choice, clips, latency):
    tallies, seconds = [], []
    for clip in clips:
        stamps = clip.truth.stamps
        held = Timing(stamps, stamps + latency).newest(stamps)
        results, forecasts, times = runner(choice, clip, held)
        rules = clip.truth.class_rules(results.present())
        tally = {"on_time": by_class(clip.truth, results, rules)}
        if forecasts is not None:  # a window is a delay of its own
            tally["late_held"] = by_class(clip.truth, results.at(held), rules, metrics.hota)
            tally["late_forecast"] = by_class(clip.truth, forecasts, rules, metrics.hota)
        tallies.append(tally)
        seconds.extend(times)
    pooled = metrics.total(tallies)
    figures = metrics.overall(pooled.pop("on_time")) | {name: metrics.overall(t)["HOTA"] for name, t in pooled.items()}
    return figures | dict(zip(("ms_median", "ms_p99"), np.percentile(seconds, [50, 99]) * 1e3, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-s", "--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("-t", "--trackers", nargs="+", choices=[*OURS, *PEERS], default=["noougat", *PEERS])
    parser.add_argument("--window", nargs="+", type=int, default=[], metavar="T", help="add noougat with these windows")
    parser.add_argument("--latency", type=float, default=0.1, metavar="SECONDS", help="default: 0.1")
    parser.add_argument("--weights", default="", metavar="NAME_OR_FOLDER", help="noougat's `weights` setting")
    parser.add_argument(
        "--repeats", type=int, default=1, metavar="N", help="take turns N times; keep each one's fastest"
    )
    args = parser.parse_args()
    try:
        find_weights(args.weights)
    except ValueError as error:
        parser.error(str(error))
    data = args.data / "boxes" if (args.data / "boxes").is_dir() else args.data
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    entries = {
        name: (run_ours, OURS[name] | {"weights": args.weights}) if name in OURS else (run_peer, PEERS[name])
        for name in args.trackers
    }
    entries |= {f"noougat/T{window}": (partial(run_windows, weights=args.weights), window) for window in args.window}
    print("suite", "tracker", *COLUMNS, sep="\t")
    for suite in args.suites:
        clips = list(load(data, SUITES[suite]))
        turns = [[measure(*entry, clips, args.latency) for entry in entries.values()] for _ in range(args.repeats)]
        for name, runs in zip(entries, zip(*turns, strict=True), strict=True):
            figures = min(runs, key=lambda run: run["ms_median"])
            cells = (f"{figures[c]:.{3 if c.startswith('ms') else 1}f}" if c in figures else "" for c in COLUMNS)
            print(suite, name, *cells, sep="\t", flush=True)


if __name__ == "__main__":
    main()
