"""What adapting the shipped weights to one scene gains. Its labels are used for scoring only.

python benchmarks/adaptation.py SEQUENCE... [flags for noougat train]
"""

import argparse
import tempfile
from pathlib import Path

from noougat_ros import Frame, track_sequence
from noougat_ros.cli import main as noougat
from noougat_ros.evaluation.scoring import score
from noougat_ros.formats.sequence import read_sequence


def hota(sequence, weights):
    found = zip(sequence.stamps, sequence.detections.by_frame(sequence.length), strict=True)
    frames = (Frame(stamp, one.boxes, one.scores, one.classes) for stamp, one in found)
    results = track_sequence(frames, 1, image_size=sequence.image_size, weights=weights)
    return f"{score([(sequence, results)])['HOTA']:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", nargs="+", type=Path, metavar="SEQUENCE")
    args, flags = parser.parse_known_args()
    print("scene", "shipped", "adapted", sep="\t")
    for path in args.sequences:
        with tempfile.TemporaryDirectory() as weights:
            if status := noougat(["train", str(path), "--ignore-labels", "-q", "-o", weights, *flags]):
                raise SystemExit(status)
            sequence = read_sequence(path)
            print(sequence.name, hota(sequence, ""), hota(sequence, weights), sep="\t", flush=True)


if __name__ == "__main__":
    main()
