"""Several cameras for a long time: is anything dropped, and is memory flat?

. .venv/env.sh && python benchmarks/node_soak.py --seconds 600
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from ros_rig import OUTPUTS, Rig, crowd, frame

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.cdr import Reader

DELAY = SECOND // 10
LIFE = 5.0  # seconds after which an object gives way to a new one


def scene(objects, seconds):
    boxes = crowd(objects, seconds)
    generation = (seconds / LIFE + np.arange(objects) / objects).astype(int)
    boxes[:, 1] += 500 * (generation % 2)
    return boxes


class Camera:
    """One node, with a listener on each of its outputs."""

    def __init__(self, rig):
        self.rig = rig.connect(*OUTPUTS, qos=10)
        self.process = psutil.Process(rig.process.pid)
        self.answered = 0
        self.latencies, self.megabytes = [], []

    def collect(self):
        """Read the subscriptions directly: an executor would take more of the processor than the nodes do."""
        for subscription in self.rig.node.subscriptions:
            while letter := subscription.handle.take_message(subscription.msg_type, True):
                if subscription.topic_name.endswith("tracked_detections"):
                    self.answered += 1
                    self.latencies.append(letter[1]["source_timestamp"] - Reader(letter[0]).time() - DELAY)

    def processor_seconds(self):
        return sum(self.process.cpu_times()[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seconds": 600, "cameras": 4, "objects": 50, "rate": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    frame(0, [])  # loads the codec
    frames = args.seconds * args.rate
    with contextlib.ExitStack() as stack:
        cameras = [Camera(stack.enter_context(Rig())) for _ in range(args.cameras)]
        used, start = [camera.processor_seconds() for camera in cameras], time.monotonic()
        for index in range(frames):
            time.sleep(max(0, start + index / args.rate - time.monotonic()))
            boxes = scene(args.objects, index / args.rate)
            for camera in cameras:
                camera.collect()
                camera.rig.detector.publish(frame(time.time_ns() - DELAY, boxes))
                if not index % args.rate:
                    camera.megabytes.append(camera.process.memory_info().rss / 1e6)
        time.sleep(0.5)
        print("camera", "sent", "dropped", "ms_median", "ms_p99", "cpu_percent", "MB_at_10%", "MB_at_end", sep="\t")
        for number, camera in enumerate(cameras):
            camera.collect()
            load = 100 * (camera.processor_seconds() - used[number]) / args.seconds
            memory = camera.megabytes[len(camera.megabytes) // 10], camera.megabytes[-1]
            figures = *(np.percentile(camera.latencies, [50, 99]) / 1e6), load, *memory
            print(number, frames, frames - camera.answered, *(f"{figure:.1f}" for figure in figures), sep="\t")
        for camera in cameras:
            print(*(line for line in camera.rig.log.splitlines(keepends=True) if "WARN" in line), sep="", end="")


if __name__ == "__main__":
    main()
