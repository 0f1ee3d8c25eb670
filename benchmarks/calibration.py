"""How often the truth lies within 1.645 standard deviations of a box's corner coordinate. It should be 90 %.

    python benchmarks/calibration.py DATA

Each seen object is paired, when seen, with the labelled box that it overlaps by half or more.
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy import SUITES, load
from scipy.optimize import linear_sum_assignment

from noougat_ros import Tracker
from noougat_ros.formats.existence import counted
from noougat_ros.formats.sequence import find_sequences, read_sequence

HORIZONS = (0.0, 0.2, 0.6, 2.0)


def paired(boxes, truth):
    shared = (
        (np.minimum(boxes[:, None, 2:], truth[:, 2:]) - np.maximum(boxes[:, None, :2], truth[:, :2])).clip(0).prod(2)
    )
    overlap = shared / ((boxes[:, 2:] - boxes[:, :2]).prod(1)[:, None] + (truth[:, 2:] - truth[:, :2]).prod(1) - shared)
    return [
        (row, column)
        for row, column in zip(*linear_sum_assignment(-overlap), strict=True)
        if overlap[row, column] >= 0.5
    ]


def covered(clip, truth):
    tracker, hits = Tracker(image_size=clip.image_size), {horizon: [] for horizon in HORIZONS}
    where = [dict(zip(one.ids.tolist(), one.boxes, strict=True)) for one in truth]
    for index, frame in enumerate(clip.frames):
        tracks = tracker.update(*frame[:4], camera_motion=frame.camera_motion)
        sure = counted(tracks)
        pairs = [
            (row, truth[index].ids[column]) for row, column in paired(tracks.boxes, truth[index].boxes) if sure[row]
        ]
        for horizon, record in hits.items():
            if (later := index + round(horizon * clip.rate)) < len(truth):
                ahead = tracker.forecast(clip.frames[later].stamp)
                known = [(row, where[later][who]) for row, who in pairs if who in where[later]]
                record += [np.abs(box - ahead.boxes[row]) <= 1.645 * ahead.stddev[row] for row, box in known]
    return hits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data / "boxes"
    print("suite", *(f"{horizon:g} s" for horizon in HORIZONS), sep="\t")
    for name in ("dance", "dance-5hz", "mot17", "mot17-frcnn", "mot17-5hz", "kitti", "kitti-rrc"):
        suite, runs = SUITES[name], []
        for clip, folder in zip(load(data, suite), find_sequences(data / suite.folder), strict=True):
            sequence = read_sequence(folder)
            runs.append(
                covered(clip, list(sequence.truth[sequence.truth.scored].by_frame(sequence.length))[:: suite.stride])
            )
        print(
            name,
            *(f"{100 * np.mean([hit for run in runs for hit in run[horizon]]):.1f}" for horizon in HORIZONS),
            sep="\t",
            flush=True,
        )


if __name__ == "__main__":
    main()
