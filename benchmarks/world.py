"""WorldTracker beside its peers, in metres: accuracy, the ellipses' coverage and the time for a frame.

    python benchmarks/world.py DATA [-s SUITE...] [-t TRACKER...] [--weights commercial]

The peers need `pip install scipy trackers pure-ab-3d-mot`. Compare times only within one run.
"""

import argparse
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from noougat_ros import WorldTracker
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import FramesBuilder
from noougat_ros.evaluation.world.records import HORIZONS, GroundBuilder
from noougat_ros.evaluation.world.scoring import SHOWN, GroundScorer, mean_errors
from noougat_ros.evaluation.world.truth import WorldTruth
from noougat_ros.formats.scene import NONE, read_scene


class Suite(NamedTuple):
    """`peer_scores` are the least 2D and 3D scores for the peers, tuned on this very suite."""

    folder: str
    boxes: str
    boxes_3d: str
    peer_scores: tuple[float, float]
    depth: bool = False
    classes: tuple[str, ...] = ("car", "pedestrian")


SUITES = {
    "mono": Suite("kitti-val", "yolox", NONE, (0.7, 0)),
    "stereo": Suite("kitti-val", "yolox", NONE, (0.7, 0), depth=True),
    "surround": Suite("argoverse-val", "simulated", NONE, (0.5, 0)),
    "overlap": Suite("wildtrack-val", "simulated", NONE, (0.5, 0), classes=("pedestrian",)),
    "pointrcnn": Suite("kitti-val", NONE, "pointrcnn", (0, 2.0)),
    "pvrcnn": Suite("kitti-val", NONE, "pvrcnn", (0, 0.5)),
    "virconv": Suite("kitti-val", NONE, "virconv", (0, 0.0), classes=("car",)),
    "fused": Suite("kitti-val", "yolox", "pointrcnn", (0.85, 2.0)),
}
PEERS = ("kalman", "bytetrack+kalman", "ab3dmot")


class Frame(NamedTuple):
    stamp: float
    pose: np.ndarray
    views: dict
    lidar: object


class Scene(NamedTuple):
    cameras: dict
    frames: list
    truth: WorldTruth


def load(folder, suite):
    scene = read_scene(folder, detections=suite.boxes, detections_3d=suite.boxes_3d)
    count, labels, regions = len(scene.seconds), GroundBuilder({"scored": (), "length": ()}), FramesBuilder()
    views = {
        name: [one if suite.depth else one._replace(depths=None) for one in found.by_frame(count)]
        for name, found in scene.detections.items()
    }
    lidar = list(scene.lidar.by_frame(count)) if scene.lidar else [None] * count
    frames = [
        Frame(stamp, scene.poses[k], {name: own[k] for name, own in views.items()}, lidar[k])
        for k, stamp in enumerate(scene.seconds.tolist())
    ]
    for stamp, one in zip(scene.seconds, scene.truth.by_frame(count), strict=True):
        labels.add(stamp, one.ids, one.classes, one.boxes[:, :3], scored=one.scores, length=one.boxes[:, 3])
    for one in scene.ignored.by_frame(count) if scene.ignored else ():
        regions.add(one.ids, one.boxes, one.classes)
    ignored = regions.build() if scene.ignored else None
    return Scene(
        scene.cameras,
        frames,
        WorldTruth(scene.seconds, labels.build(), scene.poses, [*scene.cameras.values()], ignored),
    )


class Ours:
    def __init__(self, scene, suite, weights=""):
        self.tracker = WorldTracker(scene.cameras, weights=weights)

    def step(self, frame):
        self.tracker.move(frame.stamp, frame.pose)
        if lidar := frame.lidar:
            self.objects = self.tracker.update_3d(frame.stamp, lidar.boxes, lidar.scores, lidar.classes)
        for name, view in frame.views.items():
            detections = view.boxes, view.scores, view.classes
            self.objects = self.tracker.update(frame.stamp, *detections, camera=name, depths=view.depths)

    def report(self, frame):
        seen = ~self.objects.coasting & (self.objects.existence >= 0.5)
        now, paths = self.objects[seen], self.tracker.paths(frame.stamp + np.array(HORIZONS))
        ahead = (paths.positions[seen] - now.positions[:, None])[..., :2]
        return (
            now.ids,
            now.classes,
            now.positions,
            now.velocities[:, :2],
            ahead,
            paths.covariances[seen][..., [0, 0, 1], [0, 1, 1]],
        )


def measure(create, suite, scenes):
    tallies, seconds = {name: [] for name in suite.classes}, []
    for scene in scenes:
        tracker, shown = create(scene, suite), GroundBuilder(SHOWN)
        for frame in scene.frames:
            start = perf_counter()
            tracker.step(frame)
            seconds.append(perf_counter() - start)
            ids, classes, positions, velocity, *paths = tracker.report(frame)
            straight = velocity[:, None] * np.array(HORIZONS)[:, None]
            ahead, covariance = paths or (straight, np.full((len(ids), len(HORIZONS), 3), np.nan))
            shown.add(
                frame.stamp,
                ids,
                classes,
                positions,
                velocity=velocity,
                ahead=ahead,
                covariance=covariance,
                seen=0 * velocity,
            )
        scorer = GroundScorer(scene.truth, suite.classes, set(suite.classes))
        for name, tally in scorer.with_errors(shown.build(), metrics.all_metrics).items():
            tallies[name].append(tally)
    classes = {
        name: metrics.total({key: value for key, value in one.items() if key != "errors"} for one in own)
        | {"errors": metrics.total(one["errors"] for one in own)}
        for name, own in tallies.items()
    }
    errors, horizons = mean_errors(classes), {f"{h:.0f} s": HORIZONS.index(h) for h in (0.0, 1.0, 3.0)}
    return {
        "HOTA": metrics.overall(classes)["HOTA"],
        "velocity": errors["velocity"],
        **{f"error {name}": errors["forecast"][k] for name, k in horizons.items()},
        **{f"covered {name}": errors["covered"][k] for name, k in horizons.items()},
        "ms": 1e3 * np.median(seconds),
    }


def contender(name, suite, weights):
    """None where it cannot take the suite's sensors."""
    if name == "noougat":
        return partial(Ours, weights=weights)
    from world_peers import Ab3dmot, Kalman

    if name == "ab3dmot":
        return Ab3dmot if suite.boxes == NONE else None
    return Kalman if name == "kalman" else partial(Kalman, ids=True) if suite.boxes_3d == NONE else None


def scenes_of(data, suite):
    return [load(folder, suite) for folder in sorted((data / "world" / suite.folder).iterdir())]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-s", "--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("-t", "--trackers", nargs="+", choices=["noougat", *PEERS], default=["noougat"])
    parser.add_argument("--weights", default="")
    args, header = parser.parse_args(), True
    for name in args.suites:
        scenes = scenes_of(args.data, suite := SUITES[name])
        for tracker in args.trackers:
            if create := contender(tracker, suite, args.weights):
                figures = measure(create, suite, scenes)
                if header:
                    header = print("suite", "tracker", *figures, sep="\t")
                print(name, tracker, *(f"{value:.2f}" for value in figures.values()), sep="\t", flush=True)


if __name__ == "__main__":
    main()
