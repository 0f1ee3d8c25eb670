"""Time and memory of `noougat eval` on made-up bags (30 Hz, 20 objects, an uneven latency) of growing length.

    python benchmarks/evaluation.py [--minutes 6 60]

The last lines set the built-in metrics beside TrackEval's on the shortest bag, if TrackEval is installed.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RATE, OBJECTS, LIFE = 30, 20, 300


def write_bag(path, minutes, truth):
    from noougat_ros.core import SECOND
    from noougat_ros.formats.bags.writer import BagWriter
    from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
    from noougat_ros.formats.messages.detections import encode_detections

    rng, frames = np.random.default_rng(0), round(minutes * 60 * RATE)
    slots, labels, scores = np.arange(OBJECTS), ["person"] * OBJECTS, np.full(OBJECTS, 0.9)
    starts = rng.uniform((100, 100), (1700, 800), (OBJECTS * (frames // LIFE + 2), 2))
    speeds = rng.normal(0, (2, 0.5), starts.shape)
    with BagWriter(path, dict.fromkeys(["/detections", *["/ground_truth"] * truth], DETECTIONS_TYPE)) as bag:
        for frame in range(frames):
            generation, age = divmod(frame + slots * LIFE // OBJECTS, LIFE)
            ids = generation * OBJECTS + slots
            corner = starts[ids] + speeds[ids] * age[:, None] + 15 * np.sin(frame / 12 + ids)[:, None]
            boxes, stamp = np.hstack([corner, corner + np.array([60, 150])]), 1000 * SECOND + frame * SECOND // RATE
            if truth:
                bag.write("/ground_truth", stamp, encode_detections(stamp, "camera", boxes, scores, labels, ids))
            found = encode_detections(stamp, "camera", boxes + rng.normal(0, 1.5, boxes.shape), scores, labels)
            bag.write("/detections", stamp + round((0.06 + 0.033 * rng.beta(2, 4)) * SECOND), found)


def evaluate(bag):
    """The command's CPU seconds and its peak megabytes."""
    output = bag.with_suffix(".json")
    words = ["eval", bag, "--quiet", "--overwrite", "--json", output, "--report", bag.with_suffix(".html")]
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "noougat_ros.cli", *words]).pid, 0)
    if status:
        sys.exit("noougat eval failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare_metrics(bag):
    from noougat_ros.evaluation.loading import InputOptions, load
    from noougat_ros.evaluation.metrics import all_metrics, overall
    from noougat_ros.evaluation.reference import trackeval_metrics
    from noougat_ros.evaluation.runs import Runner
    from noougat_ros.evaluation.scoring import by_class
    from noougat_ros.pipeline.settings import PipelineSettings

    case, _ = load(bag, bag.stem, InputOptions())
    results = Runner(PipelineSettings()).run(case.feed, range(len(case.feed.stamps))).results
    rules, few = case.truth.class_rules(results.present()), np.arange(10)
    for name, measure in (("built-in", all_metrics), ("TrackEval", trackeval_metrics)):
        by_class(case.truth.at(few), results.at(few), rules, measure)  # imports and compiles
        start = time.process_time()
        figures = overall(by_class(case.truth, results, rules, measure))
        print(f"{name}: {time.process_time() - start:.2f} s, HOTA {figures['HOTA']:.6f}, IDF1 {figures['IDF1']:.6f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", nargs="+", type=float, default=[6, 60])
    lengths = sorted(parser.parse_args().minutes)
    with tempfile.TemporaryDirectory() as folder:
        write_bag(Path(folder, "warm.mcap"), 0.05, True)
        evaluate(Path(folder, "warm.mcap"))
        print("minutes", "truth", "cpu_s", "x_real_time", "peak_MB", sep="\t")
        for minutes in lengths:
            for truth in (False, True):
                write_bag(bag := Path(folder, f"{minutes}-{truth}.mcap"), minutes, truth)
                seconds, megabytes = evaluate(bag)
                cells = f"{seconds:.1f}", f"{minutes * 60 / seconds:.0f}", f"{megabytes:.0f}"
                print(f"{minutes:g}", "yes" if truth else "no", *cells, sep="\t", flush=True)
        if importlib.util.find_spec("trackeval"):
            compare_metrics(Path(folder, f"{lengths[0]}-True.mcap"))


if __name__ == "__main__":
    main()
