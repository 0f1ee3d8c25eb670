"""world_node on one core, with six cameras and a lidar detector: is anything dropped, is memory flat, how quick is it?

. .venv/env.sh && python benchmarks/world_soak.py --seconds 600

A time runs from just before a detector's message is published until the first `objects` that holds it has arrived.
"""

import argparse
import math
import sys
import time
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray, Detection3DArray
from world_bench import CAR, MATRIX, PERSON, SIZE, camera, placed, seen_by
from world_rig import OTHER_OUTPUTS, WorldRig

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.writer import encode_camera_info
from noougat_ros.formats.encoders.writer import MessageWriter, Rows, header_fields
from noougat_ros.formats.messages.cdr import CdrReader
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import Status

CAMERAS = {f"camera{index}": camera(index * math.tau / 6) for index in range(6)}
CAMERA_RATE, LIDAR_RATE, TF_RATE = 15, 10, 50
DELAY = SECOND // 20  # from capture to the detector's message
SPEED = 1.0  # metres a second, of the robot and the crowd around it
LIFE = 20.0  # seconds after which an object gives way to a new one
WARM_UP = 2  # seconds that are not timed


def scene(count, seconds):
    """Cars and people who circle the robot, 8 to 45 m from it, as boxes in its frame."""
    index = np.arange(count)
    radii, generation = 8 + 37 * index / count, (seconds / LIFE + index * 0.618 % 1).astype(int)
    angles = 2.4 * index + generation + seconds * np.where(index % 2, 0.5, -0.5) / radii
    sizes = np.where((index % 3 == 0)[:, None], CAR, PERSON)
    boxes = np.c_[radii * np.cos(angles), radii * np.sin(angles), sizes[:, 2] / 2, sizes, np.zeros(count)]
    return SimpleNamespace(boxes=boxes, classes=np.where(index % 3 == 0, "car", "person"))


class Soak:
    def __init__(self, rig, objects):
        self.rig, self.objects, self.rng = rig, objects, np.random.default_rng(0)
        self.detectors = {name: rig.sensor(f"{name}/detections", Detection2DArray) for name in CAMERAS}
        self.detectors["lidar"] = rig.sensor("lidar/detections", Detection3DArray)
        self.infos = {name: rig.sensor(f"{name}/camera_info", CameraInfo) for name in CAMERAS}
        rig.fix(**{name: view.mount for name, view in CAMERAS.items()})
        self.writer = MessageWriter("vision_msgs/msg/Detection3DArray")
        self.unanswered = {name: deque() for name in self.detectors}
        self.sent = self.answered = self.not_ok = 0
        self.times, self.listed, self.start = [], [], time.time_ns()

    def send(self, name, seconds):
        stamp = self.start + round(seconds * SECOND) - DELAY
        if name == "tf":
            return self.rig.move(stamp + DELAY, placed(SPEED * seconds))
        found = scene(self.objects, seconds)
        if name == "lidar":
            rows = {
                "results": 1,
                "results.hypothesis.class_id": found.classes.tolist(),
                "results.hypothesis.score": 0.9,
            }
            rows["bbox.center.position"] = found.boxes[:, :3] + self.rng.normal(0, 0.05, (self.objects, 3))
            rows |= {"bbox.center.orientation.w": 1.0, "bbox.size": found.boxes[:, 3:6]}
            data = self.writer.write(header_fields(stamp, "base_link") | {"detections": Rows(self.objects, rows)})
        else:
            self.infos[name].publish(encode_camera_info(stamp, name, SIZE, MATRIX))
            pixels, rows = seen_by(CAMERAS[name], found.boxes)
            pixels += self.rng.normal(0, 0.3, pixels.shape)
            data = encode_detections(stamp, name, pixels, np.full(len(rows), 0.9), found.classes[rows])
        self.sent += 1
        self.unanswered[name].append((stamp, time.time_ns()))
        return self.detectors[name].publish(data)

    def collect(self):
        """Read the subscriptions directly: an executor would take more of the processor than the node does."""
        for subscription in self.rig.node.subscriptions:
            while taken := subscription.handle.take_message(subscription.msg_type, True):
                if subscription.topic_name == f"{self.rig.namespace}/objects":
                    self.read(CdrReader(taken[0]), taken[1]["received_timestamp"])

    def read(self, reader, arrived):
        """Only as far as the number of objects."""
        timed = reader.header()[0] > self.start + WARM_UP * SECOND
        self.not_ok += reader.take(3)[0] != Status.OK and timed
        reader.take(8, 8), reader.text()
        for _ in range(reader.count()):
            waiting, _, stamp = self.unanswered[reader.text()], reader.take(2), reader.time()
            reader.take(16, 8), reader.text()
            while waiting and waiting[0][0] <= stamp:
                if (message := waiting.popleft())[0] == stamp:
                    self.answered += 1
                    self.times += [arrived - message[1]] * timed
        reader.take(8 * reader.count()), reader.take(56 * reader.count() + 24, 8)
        self.listed += [reader.count()] * timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--objects", type=int, default=100)
    parser.add_argument("--together", action="store_true", help="all cameras' messages come at once, and not in turn")
    parser.add_argument("--all-outputs", action="store_true", help="listen to every output, and not only to objects")
    args = parser.parse_args()
    rates = {"tf": TF_RATE, "lidar": LIDAR_RATE} | dict.fromkeys(CAMERAS, CAMERA_RATE)
    phases = {name: 0 if args.together else index / len(CAMERAS) for index, name in enumerate(CAMERAS)}
    events = sorted(
        ((index + phases.get(name, 0.25)) / rate, name)
        for name, rate in rates.items()
        for index in range(args.seconds * rate)
    )
    encode_detections(0, "", np.zeros((0, 4)), [], [])  # loads the codec
    with WorldRig(sensors=[*CAMERAS, "lidar"]) as rig:
        for topic, kind in OTHER_OUTPUTS.items() if args.all_outputs else ():
            rig.listen(topic, kind=kind)
        node, (*others, core) = psutil.Process(rig.process.pid), psutil.Process().cpu_affinity()
        for thread in node.threads():
            psutil.Process(thread.id).cpu_affinity([core])
        for thread in psutil.Process().threads():
            psutil.Process(thread.id).cpu_affinity(others or [core])
        soak, used, megabytes = Soak(rig, args.objects), sum(node.cpu_times()[:2]), []
        for step in range(2 * TF_RATE // 10):
            soak.send("tf", (step - 2 * TF_RATE // 10) / TF_RATE)
        for seconds, name in events:
            time.sleep(max(0, seconds - (time.time_ns() - soak.start) / SECOND))
            soak.send(name, seconds)
            soak.collect()
            if seconds >= len(megabytes):
                megabytes.append(node.memory_info().rss / 1e6)
        time.sleep(0.2)
        soak.collect()
        load = (sum(node.cpu_times()[:2]) - used) / args.seconds
        figures = {
            "sent": soak.sent,
            "dropped": soak.sent - soak.answered,
            "not_ok": soak.not_ok,
            "objects_listed": round(np.median(soak.listed)),
            **dict(zip(("ms_median", "ms_p99"), np.percentile(soak.times, [50, 99]) / 1e6, strict=True)),
            "cpu_percent": 100 * load,
            "MB_at_10%": megabytes[len(megabytes) // 10],
            "MB_at_end": megabytes[-1],
        }
        print(*figures, sep="\t")
        print(*(round(figure, 1) for figure in figures.values()), sep="\t")
        print(
            *(line for line in rig.log.splitlines(keepends=True) if "WARN" in line and "No detections" not in line),
            sep="",
            end="",
        )


if __name__ == "__main__":
    main()
