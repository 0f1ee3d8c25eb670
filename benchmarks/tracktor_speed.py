"""CPU time for a 1080p frame through each published architecture, on one thread.

    python benchmarks/tracktor_speed.py

The weights are random, since time does not depend on them, beyond the number of proposals that survive.
"""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from noougat_ros.vision.detectors import files, published
from noougat_ros.vision.detectors.blueprint import Blueprint
from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn

TRACKS = 20
IMAGE = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
BOXES = np.arange(TRACKS)[:, None] * np.array([80, 20, 80, 20]) + np.array([0, 0, 100, 300])


def milliseconds(work):
    """The second of two runs, and its result."""
    work()
    start = time.thread_time()
    result = work()
    return 1e3 * (time.thread_time() - start), result


def row(name, path):
    full, half = (FasterRcnn(str(path), "cpu", precision=precision) for precision in ("full", "half"))
    backbone, view = milliseconds(lambda: full.look(IMAGE))
    halved, _ = milliseconds(lambda: half.look(IMAGE))
    detecting, _ = milliseconds(lambda: view.detect(np.arange(80)))
    regressing, _ = milliseconds(lambda: view.regress(BOXES, np.zeros(TRACKS, int)))
    return f"| `{name}` | {backbone:.0f} | {halved:.0f} | {detecting:.0f} | {regressing:.0f} |"


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    print(f"| Milliseconds | Backbone | Backbone, `half` | Detecting | Regressing {TRACKS} boxes |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in published.NAMES:
            blueprint, path = Blueprint(name, tuple(map(str, range(90)))), Path(folder, "random.safetensors")
            files.save(blueprint.build(), blueprint, path)
            print(row(name, path), flush=True)


if __name__ == "__main__":
    main()
