"""Milliseconds from publishing detections to receiving predicted boxes, between processes over DDS.

    . .venv/env.sh && pip install trackforge && python benchmarks/node_latency.py

`usual` is typed rclpy messages around trackforge's ByteTrack, the fastest tracker on PyPI. `echo` sends the bytes
straight back, so it is what ROS itself costs. The contenders take turns to meet the same noise.

--detector yolo_ros sends yolo_msgs/DetectionArray to every contender; `make test` builds that package.
--images adds the contender `images`: the node with use_images, and a 1080p camera that films during its turns.
"""

import argparse
import contextlib
import os
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from detector_messages import DETECTORS, YOLO
from live_camera import Camera
from ros_rig import Rig, crowd, frame

from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.nodes.detector_subscription import message_class

KINDS = {"vision_msgs": DETECTIONS_TYPE, "yolo_ros": YOLO}
RATE = 30
DETECTOR_DELAY = 100_000_000


def answer_type(contender, detector):
    return message_class(KINDS[detector]) if contender == "echo" else Detection2DArray


def serve(contender, namespace, detector):
    rclpy.init(args=[])
    node = rclpy.create_node(contender, namespace=namespace)
    publisher = node.create_publisher(answer_type(contender, detector), "predicted_detections", 10)
    callback = publisher.publish if contender == "echo" else usual_tracker(publisher, detector)
    node.create_subscription(message_class(KINDS[detector]), "detections", callback, 10, raw=contender == "echo")
    print("Tracking /detections", flush=True)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


def usual_tracker(publisher, detector):
    import trackforge

    tracker = trackforge.BYTETRACK()

    def read_yolo(item):
        centre, size = item.bbox.center.position, item.bbox.size
        return [centre.x - size.x / 2, centre.y - size.y / 2, size.x, size.y], item.score, item.class_id

    def read_2d(item):
        centre, width, height = item.bbox.center.position, item.bbox.size_x, item.bbox.size_y
        return [centre.x - width / 2, centre.y - height / 2, width, height], item.results[0].hypothesis.score, 0

    def write(number, box, score, *_):
        item, result = Detection2D(id=str(number)), ObjectHypothesisWithPose()
        item.bbox.center.position.x, item.bbox.center.position.y = box[0] + box[2] / 2, box[1] + box[3] / 2
        item.bbox.size_x, item.bbox.size_y = box[2:]
        result.hypothesis.class_id, result.hypothesis.score = "person", score
        item.results.append(result)
        return item

    read = read_yolo if detector == "yolo_ros" else read_2d

    def track(message):
        rows = tracker.update([read(item) for item in message.detections])
        publisher.publish(Detection2DArray(header=message.header, detections=[write(*row) for row in rows]))

    return track


def start(contender, window, transport, detector):
    if contender in ("usual", "echo"):
        return Rig(command=lambda namespace: [sys.executable, __file__, "--serve", contender, namespace, detector])
    if contender == "images":
        return Rig(use_images=True, image_transport=transport)
    return Rig(window=window if contender == "windowed" else 1)


def round_trip(rig, stamp, boxes):
    """Seconds until the answer; a second if there is none."""
    answers = rig.raw["predicted_detections"]
    data = rig.encode(stamp or time.time_ns() - DETECTOR_DELAY, boxes)
    answers.clear()
    begin = time.perf_counter()
    rig.detector.publish(data)
    while not answers and time.perf_counter() - begin < 1:
        rig.executor.spin_once(timeout_sec=0.1)
    assert answers or rig.process.poll() is None, rig.log
    return time.perf_counter() - begin


def turn(rig, objects, frames, jitter, random, camera=None):
    times, begin, stamps = [], time.perf_counter(), [None] * frames
    if camera:
        first, delay = time.time_ns(), DETECTOR_DELAY / 1e9 + random.uniform(-0.5, 0.5) / RATE
        stamps = [first + index * 10**9 // RATE for index in range(frames + round(delay * RATE))]
        camera.film(stamps)
        begin += delay
    for index in range(frames):
        rig.spin(begin + index / RATE + random.normal(0, jitter) - time.perf_counter())
        times.append(round_trip(rig, stamps[index], crowd(objects, time.monotonic())))
    return times


def await_camera(rig, camera):
    """Film until the node has images and its subscription has settled."""
    rig.until(
        lambda: (
            rig.node.count_publishers(f"{rig.namespace}/image")
            + rig.node.count_publishers(f"{rig.namespace}/image/compressed")
        ),
        60,
    )
    rig.until(lambda: "tracker_node_eye" in rig.node.get_node_names(), 60)
    camera.film(time.time_ns() + index * 10**9 // RATE for index in range(RATE))
    rig.spin(1.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    contenders = ["usual", "noougat", "echo"]
    parser.add_argument("--contenders", nargs="+", default=contenders, choices=[*contenders, "windowed"])
    parser.add_argument("--detector", choices=KINDS, default="vision_msgs", help="whose message type is sent")
    parser.add_argument("--objects", nargs="+", type=int, default=[6, 45, 200])
    parser.add_argument("--turns", type=int, default=3, help="for each contender and size")
    parser.add_argument("--jitter", type=float, default=0.001, help="of the detector's timing, in seconds")
    parser.add_argument("--window", type=int, default=32, help="of the contender `windowed`")
    parser.add_argument("--images", choices=["raw", "compressed"], help="raw uses config/large_images.xml for all")
    parser.add_argument("--serve", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(*args.serve)
    os.environ["NOOUGAT_TEST_DOMAIN"] = os.environ["ROS_DOMAIN_ID"]  # for the children that import the rig too
    if args.images == "raw":
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(
            Path(__file__).parents[1].absolute() / "config/large_images.xml"
        )
    names, cameras = [*args.contenders, *(["images"] if args.images else [])], {}
    random = np.random.default_rng(0)
    print("objects", "contender", "ms_median", "ms_p99", "times_faster", sep="\t")
    with contextlib.ExitStack() as stack:
        rigs = {name: stack.enter_context(start(name, args.window, args.images, args.detector)) for name in names}
        for name, rig in rigs.items():
            rig.ready().listen("predicted_detections", kind=answer_type(name, args.detector))
            rig.connect(qos=10, kind=message_class(KINDS[args.detector]))
            rig.encode = DETECTORS["yolo_ros"].message if args.detector == "yolo_ros" else frame
        if args.images:
            cameras["images"] = stack.enter_context(Camera(rigs["images"].namespace, args.images))
            await_camera(rigs["images"], cameras["images"])
        for objects in args.objects:
            times = {name: [] for name in rigs}
            for _ in range(args.turns):
                for name, rig in rigs.items():
                    times[name] += turn(rig, objects, 3 * RATE, args.jitter, random, cameras.get(name))[RATE // 2 :]
            first = np.median(times[args.contenders[0]])
            for name, seconds in times.items():
                figures = *(1e3 * np.percentile(seconds, [50, 99])), first / np.median(seconds)
                print(objects, name, *(f"{figure:.2f}" for figure in figures), sep="\t", flush=True)
        if args.images:  # an image process that had dropped everything would cost nothing
            report = rigs["images"].reported("frames_with_image", bool)
            keys = "tracked_frames", "frames_with_image", "received_images", "dropped_images", "lost_images"
            print("# images:", ", ".join(f"{key} {report[key]}" for key in keys))
    return None


if __name__ == "__main__":
    main()
