"""How much of a fast approach the velocities report.

    python benchmarks/growth.py DATA [--weights NAME_OR_FOLDER]

It takes the people in mot17-val whose labelled height grows by a third or more a second over the next moments, and
prints the median share of that growth that `velocities` gives, and the percentage of cases with the wrong sign.
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy import SUITES, load
from calibration import paired

from noougat_ros import Tracker
from noougat_ros.formats.existence import counted
from noougat_ros.formats.sequence import find_sequences, read_sequence

SPANS, FAST = (0.3, 0.5), 1 / 3  # seconds; share of the height a second


def shares(clip, truth, settings):
    """For each span, the reported growth of each fast grower as a share of its true one."""
    tracker, found = Tracker(image_size=clip.image_size, **settings), {span: [] for span in SPANS}
    heights = [dict(zip(one.ids.tolist(), one.boxes[:, 3] - one.boxes[:, 1], strict=True)) for one in truth]
    for index, frame in enumerate(clip.frames):
        tracks = tracker.update(*frame[:4])
        sure = counted(tracks)
        reported = tracks.velocities[sure, 3] - tracks.velocities[sure, 1]
        for row, column in paired(tracks.boxes[sure], truth[index].boxes):
            who = truth[index].ids[column]
            for span, record in found.items():
                later = index + round(span * clip.rate)
                if later < len(truth) and who in heights[later]:
                    growth = (heights[later][who] - heights[index][who]) * clip.rate / (later - index)
                    if growth >= FAST * heights[index][who]:
                        record.append(reported[row] / growth)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--weights", default="", metavar="NAME_OR_FOLDER")
    args = parser.parse_args()
    data, suite = args.data / "boxes", SUITES["mot17"]
    sequences = map(read_sequence, find_sequences(data / suite.folder))
    truths = [list(one.truth[one.truth.scored].by_frame(one.length)) for one in sequences]
    print("forecaster", "span", "cases", "median share", "wrong sign %", sep="\t")
    for forecaster in ("learned", "constant_velocity"):
        settings = {"forecaster": forecaster, "weights": args.weights}
        runs = [shares(clip, truth, settings) for clip, truth in zip(load(data, suite), truths, strict=True)]
        for span in SPANS:
            found = np.concatenate([run[span] for run in runs])
            print(forecaster, span, len(found), f"{np.median(found):.2f}", f"{100 * np.mean(found < 0):.1f}", sep="\t")


if __name__ == "__main__":
    main()
