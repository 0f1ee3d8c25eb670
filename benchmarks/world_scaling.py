"""How WorldTracker's time for a frame grows with the objects and the cameras, on a generated crowd.

python benchmarks/world_scaling.py
"""

from time import process_time

import numpy as np

from noougat_ros import WorldTracker
from noougat_ros.learning.world.detectors import aimed_camera, in_base_frame, outline_in
from noougat_ros.learning.world.stages import Stage

FRAMES, SPACING = 30, 3.0  # metres between people


def crowd(rng, count):
    side, stamps = int(np.ceil(count**0.5)), np.arange(FRAMES) / 10
    starts = SPACING * (np.stack(np.divmod(np.arange(count), side), 1) - (side - 1) / 2)
    boxes = np.tile([0, 0, 0.85, 0.6, 0.6, 1.7, 0], (FRAMES, count, 1))
    boxes[..., :2] = starts + stamps[:, None, None] * rng.normal((1, 0), 0.25, (count, 2))
    return Stage(stamps, np.tile(np.eye(4), (FRAMES, 1, 1)), np.full(count, "person"), boxes), side * SPACING


def milliseconds(count, cameras):
    """Every camera looks down on the whole crowd. With none, a 3D detector sees it."""
    rng = np.random.default_rng(0)
    stage, width = crowd(rng, count)
    lenses = {
        str(yaw): aimed_camera(
            (-0.6 * width * np.cos(yaw), -0.6 * width * np.sin(yaw), width), yaw, 1.03, 3000, (6000, 6000)
        )
        for yaw in np.linspace(0, 2 * np.pi, cameras, endpoint=False)
    }
    views = {name: outline_in(lens, stage)[0] + rng.normal(0, 0.5, (FRAMES, count, 4)) for name, lens in lenses.items()}
    solids, scores = in_base_frame(stage) + rng.normal(0, 0.03, stage.boxes.shape), np.full(count, 0.9)
    tracker, seconds = WorldTracker(lenses), []
    for frame, stamp in enumerate(stage.stamps):
        start = process_time()
        for name, boxes in views.items():
            objects = tracker.update(stamp, boxes[frame], scores, stage.classes, camera=name)
        if not views:
            objects = tracker.update_3d(stamp, solids[frame], scores, stage.classes)
        seconds.append(process_time() - start)
    return 1e3 * np.median(seconds), len(objects)


if __name__ == "__main__":
    print("objects", "cameras", "rows", "ms a frame", "us a box", sep="\t")
    for cameras in (0, 1, 4, 12):
        for count in (20, 200, 2000):
            time, rows = milliseconds(count, cameras)
            print(
                count, cameras, rows, f"{time:.2f}", f"{1e3 * time / count / max(cameras, 1):.1f}", sep="\t", flush=True
            )
