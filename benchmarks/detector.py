"""A real video to tracks with a ready-made detector, scored against its labels, by the commands that a user runs.

    python benchmarks/detector.py DATA/video/TUD-Campus [--detector MODEL] [--device cuda] [--keep FOLDER]

The folder is a MOTChallenge sequence of people with a video.mp4. The detector runs once; its saved boxes are then
tracked again, online and offline. Flags that this script does not know go to the run with the detector.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from noougat_ros import cli

SCORES = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")


def noougat(*words):
    """Its CPU seconds, over all threads, and its wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    if status := cli.main([*map(str, words), "--quiet", "--overwrite"]):
        raise SystemExit(status)
    return time.process_time() - cpu, time.perf_counter() - wall


def row(name, sequence, folder, *words):
    tracks, scores = folder / "tracks.txt", folder / "scores.json"
    seconds = noougat("track", *words, "-o", tracks)
    noougat("eval", sequence, "--results", tracks, "--json", scores)
    overall = json.loads(scores.read_text())["overall"]
    cells = [f"{round(overall['on_time'][score], 1):g}" for score in SCORES]
    print(
        "|", " | ".join([name, *cells, *(f"{1e3 * each / overall['frames']:.0f}" for each in seconds)]), "|", flush=True
    )
    return tracks.read_text()


def without_small(saved, sequence):
    """A copy without the boxes that are far smaller than any label, to show what unlabelled people cost the score."""
    least = 0.75 * min(float(line.split(",")[5]) for line in (sequence / "gt/gt.txt").read_text().splitlines())
    header, *lines = saved.read_text().splitlines(keepends=True)
    kept = [line for line in lines if float(line.split(",")[5]) - float(line.split(",")[3]) >= least]
    (copy := saved.with_name("large.csv")).write_text("".join([header, *kept]))
    return copy, least


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("sequence", type=Path)
    parser.add_argument("--detector", default="facebook/detr-resnet-50")
    parser.add_argument("--keep", type=Path, help="A folder in which the detections and the last tracks stay.")
    args, flags = parser.parse_known_args()
    print("| Detections |", " | ".join(SCORES), "| CPU ms a frame | Wall ms a frame |")
    print("|---" * (len(SCORES) + 3) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        where, saved = (args.sequence, folder), folder / "detections.csv"
        people = args.sequence / "video.mp4", "--classes", "person"
        row("The sequence's own", *where, args.sequence)
        detecting = "--detector", args.detector, "--save-detections", saved, *flags
        first = row(f"`{args.detector}`, with loading", *where, *people, *detecting)
        again = row("The same, saved", *where, *people, "--detections", saved)
        row("Saved, with `--camera`", *where, *people, "--detections", saved, "--camera")
        row("Saved, with `--window 256`", *where, *people, "--detections", saved, "--window", 256)
        large, least = without_small(saved, args.sequence)
        row(f"Saved, without boxes under {least:.0f} pixels high", *where, *people, "--detections", large)
    print(f"\nThe saved detections give {'the same' if again == first else 'OTHER'} tracks.")
    return int(again != first)


if __name__ == "__main__":
    raise SystemExit(main())
