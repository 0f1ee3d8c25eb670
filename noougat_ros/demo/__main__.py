"""Play a generated scene, with late detections, through tracker_node over DDS; write a video and a report."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ament_index_python import get_package_prefix

from noougat_ros.cli import main as noougat
from noougat_ros.demo.scene import RATE, write_sequence
from noougat_ros.demo.video import write_film
from noougat_ros.formats.output import safe_output

LATENCY = 0.15


def main() -> None:
    parser = argparse.ArgumentParser("python -m noougat_ros.demo", description=__doc__)
    parser.add_argument("folder", type=Path, help="Gets demo.mcap, demo.mp4 and demo.html, in place of earlier ones.")
    parser.add_argument("--seconds", type=int, default=12, choices=range(2, 61), metavar="2..60")
    args = parser.parse_args()
    bag, video, report = (args.folder / f"demo.{ending}" for ending in ("mcap", "mp4", "html"))
    with tempfile.TemporaryDirectory() as name:
        scene, played, figures = Path(name, "scene"), Path(name, "scene.mcap"), Path(name, "figures.json")
        print(
            f"Making {args.seconds} s of a busy square, whose detections arrive {LATENCY * 1e3:.0f} ms late", flush=True
        )
        write_sequence(scene, args.seconds)
        _command("bag", scene, "-o", played, "--latency", LATENCY)
        bag.unlink(missing_ok=True)
        _replay(played, bag)
        print("Drawing and scoring what the node published", flush=True)
        with safe_output(video, overwrite=True) as draft:
            write_film(bag, draft, RATE)
        _command("eval", bag, "--report", report, "--json", figures, "--overwrite")
        overall = json.loads(figures.read_text())["overall"]
    on_time = overall["on_time"]["HOTA"]
    held, predicted = (overall["late"][way]["lae"]["HOTA"] for way in ("held", "published"))
    print("\nHOTA against where people really are when the planner reads the boxes:")
    for name, score in {"newest tracked boxes": held, "predicted boxes": predicted, "with no latency": on_time}.items():
        print(f"  {score:5.1f}  {name}")
    print(f"Forecasting gained {predicted - held:.1f} of the {on_time - held:.1f} points that latency cost.")
    print(f"\nVideo:  {video}\nBag:    {bag}\nReport: {report}")


def _command(*words: object) -> None:
    if status := noougat([*map(str, words), "--quiet"]):
        sys.exit(status)


def _replay(bag: Path, output: Path) -> None:
    """What replay.launch.py does, without needing `launch`. The topics, /clock too, are private to this run."""
    programs, namespace = Path(get_package_prefix("noougat_ros"), "lib/noougat_ros"), f"/demo_{os.getpid()}"
    shared = ["--ros-args", "-r", f"__ns:={namespace}", "-r", f"/clock:={namespace}/clock"]
    paths = [
        f"{name}:={json.dumps(str(path), ensure_ascii=False)}" for name, path in (("bag", bag), ("output", output))
    ]
    with (
        subprocess.Popen([programs / "tracker_node", *shared, "-p", "use_sim_time:=true"]) as tracker,
        subprocess.Popen(
            [programs / "replay_node", *shared, "-p", paths[0], "-p", paths[1], "-p", "images:=true"]
        ) as player,
    ):
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        finally:
            tracker.terminate()
            player.terminate()
    if tracker.returncode or player.returncode or not output.exists():
        sys.exit("The demo's nodes stopped early; their messages are above")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
