"""How the library's time grows with the objects in a frame, and with the length of a sequence.

python benchmarks/scaling.py
"""

from time import process_time

import numpy as np

from noougat_ros import Frame, Tracker, track_sequence
from noougat_ros.tracking.settings import MAX_DETECTIONS


def crowd(count, length):
    """People who wander at the same density whatever their number, with one detection in twenty missed."""
    rng = np.random.default_rng(0)
    side = 200 * np.sqrt(count)
    places, speeds = rng.uniform(0, side, (count, 2)), rng.normal(0, 1.5, (count, 2))
    for index in range(length):
        speeds += rng.normal(0, 0.1, speeds.shape) - 0.002 * speeds
        places += speeds
        found = np.abs(places % (2 * side) - side)[rng.random(count) > 0.05]
        boxes = np.hstack([found, found + np.array([40, 100])]) + rng.normal(0, 1, (len(found), 4))
        yield Frame(index / 30, boxes, rng.uniform(0.7, 0.95, len(found)))


def main():
    print("objects", "ms a frame", "microseconds an object", sep="\t")
    for count in (5, 50, 500, 2000, MAX_DETECTIONS):
        frames, tracker = list(crowd(count, max(60, 20_000 // count))), Tracker()
        started = process_time()
        for frame in frames:
            tracker.update(*frame[:3])
        seconds = (process_time() - started) / len(frames)
        print(count, f"{1e3 * seconds:.2f}", f"{1e6 * seconds / count:.1f}", sep="\t", flush=True)
    print("frames of 20 objects", "frames a second at T=256", sep="\t")
    for length in (1000, 10_000, 100_000):
        results = track_sequence(list(crowd(20, length)))
        started = process_time()
        print(sum(1 for _ in results), round(length / (process_time() - started)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
