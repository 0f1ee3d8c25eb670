"""Drive down a generated street with world_node and the example planner, without forecasts and then with them."""

import argparse
import sys
from pathlib import Path

import cv2
import rclpy

from noougat_ros.cli import main as noougat
from noougat_ros.demo import street
from noougat_ros.demo.drive import LATENCY, TRUTH, DriveStep, drive, outcome
from noougat_ros.demo.link import INPUT_TYPES, OBJECTS, NodeFailure, running_node
from noougat_ros.demo.video import write_film
from noougat_ros.formats.bags import Message
from noougat_ros.formats.bags.types import DETECTIONS_3D_TYPE
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.errors import OutputError
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES
from noougat_ros.formats.output import safe_output

_FOOTPRINT = [[x, side * street.HALF_WIDTH] for x in (street.BUMPER, street.REAR) for side in (1, -1)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m noougat_ros.demo", description=__doc__)
    parser.add_argument("folder", type=Path, help="Gets demo.mp4, .jpg, .mcap and .html, in place of earlier ones.")
    parser.add_argument("--seconds", type=int, default=10, choices=range(2, 61), metavar="2..60")
    parser.add_argument("--seed", type=int, default=0, help="Of the detector's noise.")
    args = parser.parse_args()
    video, picture, bag, report = (args.folder / f"demo.{ending}" for ending in ("mp4", "jpg", "mcap", "html"))
    print(
        f"A car drives at {3.6 * street.CRUISE:.0f} km/h, its camera's detections are {LATENCY * 1e3:.0f} ms late, "
        "and a pedestrian steps out.",
        flush=True,
    )
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    drives = {}
    for forecasts, name in ((False, "without"), (True, "with")):
        with running_node(name, footprint=f"'{_FOOTPRINT}'") as link:
            drives[forecasts] = drive(link, args.seconds, forecasts=forecasts, seed=abs(args.seed))
        print(f"  {name.capitalize()} forecasts, {_story(drives[forecasts])}.", flush=True)
    rclpy.shutdown()
    print("Drawing and scoring what the node published", flush=True)
    _write_bag(bag, link.messages)
    with safe_output(video, overwrite=True) as draft, safe_output(picture, overwrite=True) as still:
        still.write_bytes(cv2.imencode(".jpg", write_film(draft, drives), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes())
    scoring = ["eval", str(bag), "--world-frame", "odom", "--report", str(report), "--overwrite", "--quiet"]
    if status := noougat(scoring):
        sys.exit(status)
    print(f"\nVideo:   {video}\nPicture: {picture}\nBag:     {bag}\nReport:  {report}")


def _story(steps: list[DriveStep]) -> str:
    braking = next((step for step in steps if step.braking), None)
    start = f"the car first brakes {braking.gap:.1f} m from the crossing" if braking else "the car does not brake"
    return ", and ".join(filter(None, [start, outcome(steps)]))


def _write_bag(path: Path, messages: list[Message]) -> None:
    types = INPUT_TYPES | {OBJECTS: WORLD_TOPIC_TYPES[OBJECTS[1:]], TRUTH: DETECTIONS_3D_TYPE}
    with safe_output(path, overwrite=True) as draft, BagWriter(draft, types) as writer:
        for topic, received, data in messages:
            writer.write(topic, received, data)


if __name__ == "__main__":
    try:
        main()
    except (NodeFailure, OutputError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
