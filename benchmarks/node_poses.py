"""What a 1 kHz IMU and a TF tree of 50 frames add to the node's latency, its processor time and its memory.

    . .venv/env.sh && python benchmarks/node_poses.py

A process of its own sends the IMU, and the whole tree in one message at 100 Hz, to the nodes that read them. The camera
hangs five frames deep. The nodes take turns to meet the same noise, and each one's latency is as in node_latency.py.
"""

import argparse
import contextlib
import itertools
import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
from node_latency import RATE, turn
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from flight import CAMERA_INFO, LENS, OPTICAL, TYPES, UPSIDE_DOWN, imu, tf, yawed
from ros_rig import Rig, frame

from noougat_ros.formats.messages.cdr import pack_time
from noougat_ros.nodes.detector_subscription import message_class

SOURCES = "off", "imu", "tf"
CHAIN = "odom", "base_link", "mast", "yaw", "pitch"
TREE = [(parent, child, yawed(0.1)) for parent, child in itertools.pairwise(CHAIN)]
TREE += [("base_link", f"part_{index}", yawed(index)) for index in range(44)]
MOUNTS = tf(0, ("pitch", OPTICAL, LENS), ("pitch", "imu", UPSIDE_DOWN))
BLANK = 0x1234567 * 10**9 + 0x7654321  # a stamp whose bytes occur nowhere else


def send_motion():
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node, latched = rclpy.create_node("robot"), QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    topics = {"tf_static": latched, "camera_info": latched, "imu": 100, "tf": 100}
    out = {topic: node.create_publisher(message_class(TYPES[topic]), topic, qos) for topic, qos in topics.items()}
    out["tf_static"].publish(MOUNTS)
    out["camera_info"].publish(CAMERA_INFO)
    sample, tree, start = imu(BLANK, (0.001, 0.0, 0.002)), tf(BLANK, *TREE), time.time_ns()
    with contextlib.suppress(KeyboardInterrupt):
        for step in itertools.count():
            stamp = start + step * 10**6
            time.sleep(max(stamp - time.time_ns(), 0) / 1e9)
            for topic, data in [("imu", sample), ("tf", tree)][: 1 if step % 10 else 2]:
                out[topic].publish(data.replace(pack_time(BLANK), pack_time(stamp)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--objects", type=int, default=6)
    parser.add_argument("--turns", type=int, default=20, help="for each node, of a second each")
    parser.add_argument("--filling", type=int, default=125, help="seconds to wait first, until the histories are full")
    parser.add_argument("--send", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.send:
        return send_motion()
    os.environ["NOOUGAT_TEST_DOMAIN"] = os.environ["ROS_DOMAIN_ID"]  # for the child, which imports the rig too
    random, remaps = np.random.default_rng(0), ("-r", "imu:=/imu", "-r", "camera_info:=/camera_info")
    with contextlib.ExitStack() as stack:
        rigs = {source: stack.enter_context(Rig(*remaps, pose_source=source)) for source in SOURCES}
        for rig in rigs.values():
            rig.connect("predicted_detections", qos=10)
        stack.enter_context(Rig(command=lambda _: [sys.executable, __file__, "--send"]))
        rigs["tf"].reported("received_poses", lambda count: int(count) > 100 * args.filling)
        times, memory = {source: [] for source in SOURCES}, {source: [] for source in SOURCES}
        processes = {source: psutil.Process(rig.process.pid) for source, rig in rigs.items()}
        for process in processes.values():
            process.cpu_percent()
        for _ in range(args.turns):
            for source, rig in rigs.items():
                rig.encode = lambda stamp, boxes: frame(stamp, boxes, frame_id=OPTICAL)
                times[source] += turn(rig, args.objects, RATE, 0.001, random)[RATE // 6 :]
                memory[source].append(processes[source].memory_info().rss / 2**20)
        print("pose_source ms_median ms_added ms_p99 cpu_percent mb_at_half mb_at_end missing_poses".replace(" ", "\t"))
        for source, rig in rigs.items():
            median, worst = 1e3 * np.percentile(times[source], [50, 99])
            figures = [median, median - 1e3 * np.median(times["off"]), worst, processes[source].cpu_percent()]
            figures += [memory[source][args.turns // 2], memory[source][-1]]
            missing = rig.reported("status", bool).get("missing_poses", "")
            print(source, *(f"{figure:.2f}" for figure in figures), missing, sep="\t")
    return None


if __name__ == "__main__":
    main()
