"""What adapting weights to recordings without labels gains.

    python benchmarks/adaptation.py DATA [--suites dtb70 drone] [--weights commercial] [flags for noougat train]

It adapts to every second sequence of a suite, with the labels unused, and scores the other sequences.
"""

import argparse
import tempfile
from pathlib import Path

from accuracy import SUITES, load, measure, run_ours

from noougat_ros.cli import main as noougat
from noougat_ros.formats.sequence import find_sequences

LATENCY = 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["dance", "kitti", "drone", "dtb70"])
    parser.add_argument("--weights", default="commercial", help="default: commercial, which has seen dancers only")
    args, flags = parser.parse_known_args()
    print("suite", "HOTA", "HOTA, adapted", "0.1 s late", "0.1 s late, adapted", sep="\t")
    for name in args.suites:
        suite, boxes = SUITES[name], args.data / "boxes"
        recordings = [str(path) for path in find_sequences(boxes / suite.folder)][::2]
        given = ["--weights", args.weights, *(["--detections", suite.detections] if suite.detections else []), *flags]
        clips = list(load(boxes, suite))[1::2]
        with tempfile.TemporaryDirectory() as adapted:
            if status := noougat(["train", *recordings, "--ignore-labels", "-q", "-o", adapted, *given]):
                raise SystemExit(status)
            runs = [measure(run_ours, {"weights": weights}, clips, LATENCY) for weights in (args.weights, adapted)]
        cells = (f"{run[column]:.1f}" for column in ("HOTA", "late_forecast") for run in runs)
        print(name, *cells, sep="\t", flush=True)


if __name__ == "__main__":
    main()
