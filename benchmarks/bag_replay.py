"""How fast `noougat track` gets through a long bag on one core, and whether its memory grows with the length.

    python benchmarks/bag_replay.py [--minutes 60] [--outputs rows bag window]

The bag has 20 objects at 30 Hz, each replaced by a new one every ten seconds. Times include start-up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
RATE, OBJECTS, LIFE, SIZE = 30, 20, 300, (1920, 1080)
RUNS = {"rows": ["out.txt"], "bag": ["out.mcap"], "window": ["out.txt", "--window", "256"]}


def write_bag(path: Path, seconds: float) -> None:
    sys.path.insert(0, str(ROOT))
    import numpy as np

    from noougat_ros.core import SECOND
    from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE
    from noougat_ros.formats.bags.writer import BagWriter, encode_camera_info
    from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
    from noougat_ros.formats.messages.detections import encode_detections

    random = np.random.default_rng(0)
    places, speeds = random.uniform(200, np.array(SIZE) - 200, (OBJECTS, 2)), random.normal(0, 0.5, (OBJECTS, 2))
    with BagWriter(path, {"/detections": DETECTIONS_TYPE, "/camera_info": CAMERA_INFO_TYPE}) as bag:
        for frame in range(round(seconds * RATE)):
            if frame % (LIFE // OBJECTS) == 0:
                places[frame * OBJECTS // LIFE % OBJECTS] = random.uniform(200, np.array(SIZE) - 200)
            places += speeds
            boxes = np.hstack([places - (25, 60), places + np.array((25, 60))]) + random.normal(0, 1, (OBJECTS, 4))
            stamp, scores = 1_800_000_000 * SECOND + frame * SECOND // RATE, random.uniform(0.7, 1, OBJECTS)
            bag.write("/camera_info", stamp, encode_camera_info(stamp, "camera", SIZE))
            detections = encode_detections(stamp, "camera", boxes, scores, ["person"] * OBJECTS)
            bag.write("/detections", stamp + SECOND // 50, detections)


def track(bag: Path, output: str, *flags: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "noougat_ros.cli", "track", bag, "-o", bag.with_name(output), "--overwrite", "-q"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, *flags], cwd=ROOT)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("noougat track failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60, help="Of the long bag; the short one has a tenth.")
    parser.add_argument("--outputs", nargs="+", choices=RUNS, default=["rows"])
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        bags = {minutes: Path(folder, f"{minutes}.mcap") for minutes in (0.01, args.minutes / 10, args.minutes)}
        with ProcessPoolExecutor(1) as elsewhere:  # a child's peak memory starts at its parent's
            list(elsewhere.map(write_bag, bags.values(), [minutes * 60 for minutes in bags]))
        print("output", "minutes", "wall s", "CPU s", "x real time", "by CPU", "peak MB", sep="\t")
        for name in args.outputs:
            track(bags[0.01], *RUNS[name])  # compiles the kernels, if they are not cached
            for minutes, bag in list(bags.items())[1:]:
                wall, cpu, peak = track(bag, *RUNS[name])
                speeds = f"{minutes * 60 / wall:.0f}\t{minutes * 60 / cpu:.0f}"
                print(f"{name}\t{minutes:g}\t{wall:.1f}\t{cpu:.1f}\t{speeds}\t{peak:.0f}", flush=True)


if __name__ == "__main__":
    main()
