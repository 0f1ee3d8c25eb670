"""How well the example planner brakes on real drives, from one camera whose detections are late.

    python benchmarks/braking.py DATA/world/kitti-val [--latency 0.1] [--scenes]

Each scene goes through world_node's pipeline with default settings, and the planner reads the `objects` messages. A
frame calls for braking if then, or within 2 s, a labelled object's centre is under 12 m ahead and within 1.5 m of the
camera's axis. The drive is the recorded one, whatever the planner decides. It needs `make build`.
"""

import argparse
from pathlib import Path

import numpy as np

from noougat_ros.core import SECOND, no_warning
from noougat_ros.demo.planner import GO, decide
from noougat_ros.formats.bags.types import typestore
from noougat_ros.formats.conversion import BagContents
from noougat_ros.formats.messages.world_types import OBJECTS, WORLD_TOPIC_TYPES
from noougat_ros.formats.recordings.robot import RobotRecording
from noougat_ros.formats.scene import NONE, read_scene
from noougat_ros.pipeline.world_replay import WorldReplay, world_settings
from noougat_ros.pipeline.world_topics import WorldTopicSink

AHEAD, ASIDE, WITHIN = 12.0, 1.5, 2.0  # metres and seconds


def calls_for_braking(scene):
    (camera,), truth = scene.cameras.values(), scene.truth
    placed = (scene.poses @ camera.mount)[truth.frames]
    right, _, ahead = np.einsum("nij,ni->jn", placed[:, :3, :3], truth.boxes[:, :3] - placed[:, :3, 3])
    in_the_way = scene.seconds[np.unique(truth.frames[(ahead > 0) & (ahead < AHEAD) & (np.abs(right) < ASIDE)])]
    waits = in_the_way - scene.seconds[:, None]
    return ((waits >= 0) & (waits < WITHIN + 1e-3)).any(axis=1)


def newest_messages(folder, latency):
    """At each frame's time, the newest ObjectArray, or None before the first."""
    recording = RobotRecording(folder, None, BagContents(latency, detections_3d=NONE))
    replay, times, sent = WorldReplay(world_settings({}, recording), no_warning), [], []

    def publish(_, data):
        times.append(replay.now)
        sent.append(data)

    replay.play(recording, WorldTopicSink(replay.pipeline, publish, OBJECTS.__eq__))
    for count in np.searchsorted(times, np.add(recording.bag.stamps, SECOND // 1000)):
        yield typestore().deserialize_cdr(sent[count - 1], WORLD_TOPIC_TYPES[OBJECTS]) if count else None


def decisions(folder, latency):
    """(frames, 3): whether to brake, and whether the planner does so with forecasts and without."""
    brakes = [
        [message is None or decide(message, forecasts=forecasts) != GO for forecasts in (True, False)]
        for message in newest_messages(folder, latency)
    ]
    return np.column_stack([calls_for_braking(read_scene(folder, detections_3d=NONE)), brakes])


def percentages(table):
    """For the planner with forecasts and then without: the frames caught, and the others that it brakes on."""
    groups = table[table[:, 0]], table[~table[:, 0]]
    return [100 * group[:, column].mean() if len(group) else np.nan for column in (1, 2) for group in groups]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="Holds a folder for each scene")
    parser.add_argument("--latency", type=float, default=0.1)
    parser.add_argument("--scenes", action="store_true", help="Print a row for each scene too")
    args = parser.parse_args()
    tables = {one.name: decisions(one, args.latency) for one in sorted(args.folder.iterdir()) if one.is_dir()}
    print("scene\tframes\tcall for braking\tcaught %\tneedless %\tcaught %, no forecasts\tneedless %, no forecasts")
    for name, table in ((tables if args.scenes else {}) | {"all": np.vstack(list(tables.values()))}).items():
        print(name, len(table), table[:, 0].sum(), *(f"{share:.1f}" for share in percentages(table)), sep="\t")


if __name__ == "__main__":
    main()
