"""CPU seconds for each feature through the library, the command and the node's pipeline, start-up included.

    python benchmarks/interfaces.py [--quick] [--features online windows] [--sizes 500x60]

Each cell is a fresh process on one core, with the kernels already compiled. The input is a generated crowd at 10 Hz.
Features that need images get 640x360 JPEGs, and leave out inputs of over a minute. Those that need poses, from `poses`
on, get the flight of moving_robot.py. The smallest input shows the time that each takes to start.

The library reads arrays and writes nothing. The command writes rows, or for `forecasts` a bag. The pipeline is the node
without DDS: message bytes in and out, and with `windows` its online tracker too. For `eval` the library scores on time
only, and the command under latency too.
"""

import argparse
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import moving_robot
import numpy as np

SCRIPT = Path(__file__).absolute()
PATHS = [SCRIPT.parents[1], SCRIPT.parents[1] / "test", *filter(None, [os.environ.get("PYTHONPATH")])]
RATE, WINDOW, LATENCY, HORIZONS, PICTURE = 10, 256, 0.1, (0.0, 0.1, 0.25, 0.5), (640, 360)
SIZES, QUICK_SIZES = ["5x1", "200x10"], ["5x1"]
LONGEST_FILM = 60  # seconds
COMMANDS = {
    "online": ["track", "-o", "out.txt"],
    "windows": ["track", "-o", "out.txt", "--window", str(WINDOW)],
    "forecasts": ["track", "-o", "out.mcap"],
    "camera": ["track", "-o", "out.txt", "--camera"],
    "video": ["track", "-o", "out.mp4"],
    "eval": ["eval", "--latency", str(LATENCY), "--report", "out.html"],
    "bag": ["bag", "-o", "out.mcap", "--no-images"],
    "poses": ["track", "-o", "out.txt", "--pose-source", "tf"],
    "following": [],
    "world": ["track", "-o", "out.csv", "--world-frame", "odom"],
    "world-video": ["track", "-o", "out.mp4", "--world-frame", "odom"],
    "world-eval": ["eval", "--world-frame", "odom"],
}
MOVING = ("poses", "following", "world", "world-video", "world-eval")
INTERFACES = {
    "library": ("online", "windows", "forecasts", "camera", "eval", "poses", "following", "world"),
    "text": ("online", "windows", "forecasts", "camera", "video", "eval", "bag", "world", "world-eval"),
    "bag": ("online", "windows", "forecasts", "camera", "video", "eval", "poses", "world", "world-video", "world-eval"),
    "pipeline": ("online", "windows", "forecasts", "camera", "poses", "following", "world"),
}


def write_inputs(size):
    """One scene in the working folder: as a sequence, as a bag, as arrays and as messages."""
    from noougat_ros.cli import main as noougat
    from noougat_ros.formats.bags import Bag

    objects, seconds = map(int, size.split("x"))
    rng, frames = np.random.default_rng(0), round(seconds * RATE)
    width, height = (np.array(PICTURE) * max(1, round(np.sqrt(objects / 6)))).tolist()
    room = np.array([width - 40, height - 100])
    sway = 2 * np.sin(np.arange(frames)[:, None, None] / 9 + rng.uniform(0, 7, (objects, 2)))
    speeds = rng.normal(0, 4, (objects, 2)) + sway
    corners = np.abs((rng.random((objects, 2)) * 2 * room + speeds.cumsum(axis=0)) % (2 * room) - room).reshape(-1, 2)
    numbers = np.indices((frames, objects)).reshape(2, -1).T + 1
    truth = np.c_[numbers, corners, np.tile([40, 100, 1], (len(corners), 1))]
    found = truth[rng.random(len(truth)) > 0.05]
    found[:, 1], found[:, 6] = -1, rng.uniform(0.7, 0.95, len(found))
    found[:, 2:6] += rng.normal(0, 1, (len(found), 4))
    for name, rows in (("gt", truth), ("det", found)):
        Path("scene", name).mkdir(parents=True)
        np.savetxt(f"scene/{name}/{name}.txt", rows, "%d,%d" + ",%.2f" * 5)
    keys = f"frameRate={RATE}\nseqLength={frames}\nimWidth={width}\nimHeight={height}\n"
    Path("scene/seqinfo.ini").write_text(f"[Sequence]\n{keys}")
    if seconds <= LONGEST_FILM:
        film(frames)
    noougat(["bag", "scene", "-o", "scene.mcap", "--latency", str(LATENCY), "-q"])
    boxes = np.c_[found[:, 2:4], found[:, 2:4] + found[:, 4:6]]
    ends = np.searchsorted(found[:, 0], np.arange(frames + 1), "right")
    messages = [message[1:] for message in Bag(Path("scene.mcap")).messages(["/detections"])]
    Path("library.pickle").write_bytes(pickle.dumps(((width, height), boxes, found[:, 6], ends.tolist())))
    Path("pipeline.pickle").write_bytes(pickle.dumps(((width, height), messages)))
    moving_robot.write_inputs(objects, frames)


def film(frames):
    """A wall, past which the camera pans to and fro."""
    import cv2
    from filming import texture

    Path("scene/img1").mkdir()
    wall = texture(0, PICTURE[0] + 40, PICTURE[1])
    for frame in range(frames):
        left = abs(2 * frame % 80 - 40)
        cv2.imwrite(f"scene/img1/{frame:06}.jpg", wall[:, left : left + PICTURE[0]], [cv2.IMWRITE_JPEG_QUALITY, 80])


def image(frame):
    import cv2

    return cv2.imread(f"scene/img1/{frame:06}.jpg")


def library(feature):
    from noougat_ros import Tracker, track_sequence

    size, boxes, scores, ends = pickle.loads(Path("library.pickle").read_bytes())
    frames = (
        (i / RATE, boxes[start:end], scores[start:end]) for i, (start, end) in enumerate(itertools.pairwise(ends))
    )
    if feature == "windows":
        for _ in track_sequence(frames, WINDOW, image_size=size):
            pass
    elif feature == "eval":
        from noougat_ros.evaluation.scoring import score
        from noougat_ros.formats.sequence import read_sequence

        score([(read_sequence(Path("scene")), track_sequence(frames, 1, image_size=size))])
    else:
        tracker = Tracker(image_size=size)
        for index, frame in enumerate(frames):
            if feature == "camera":
                tracker.observe(frame[0], image(index))
            tracker.update(*frame)
            for horizon in HORIZONS if feature == "forecasts" else ():
                tracker.forecast(frame[0] + LATENCY + horizon)


def pipeline(feature):
    from noougat_ros.core.frames import CameraImage
    from noougat_ros.formats.messages.definitions import TOPIC_TYPES, TRACKS
    from noougat_ros.pipeline.pipeline import Pipeline
    from noougat_ros.pipeline.settings import PipelineSettings
    from noougat_ros.pipeline.topics import TopicSink

    size, messages = pickle.loads(Path("pipeline.pickle").read_bytes())
    window = WINDOW if feature == "windows" else 1
    settings = PipelineSettings.of({"image_size": size, "window": window, "use_images": feature == "camera"})
    now, wanted = messages[0][0], TOPIC_TYPES if feature == "forecasts" else [TRACKS]
    node = Pipeline(settings, lambda: now, print)
    node.sinks.append(TopicSink(node, lambda *_: None, wanted.__contains__))
    for index, (now, data) in enumerate(messages):
        if feature == "camera":
            seen = CameraImage(now - round(LATENCY * 1e9), lambda index=index: image(index), now)
            node.observe(node.process(seen, node.foreground))
        node.receive(data)
        node.tick()
    node.flush()


def cpu_seconds(words, folder):
    paths = os.pathsep.join(map(str, PATHS))
    process = subprocess.Popen([sys.executable, *words], cwd=folder, env=os.environ | {"PYTHONPATH": paths})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return usage.ru_utime + usage.ru_stime


def words_for(interface, feature):
    if interface in ("library", "pipeline"):
        return [str(SCRIPT), "--run", interface, feature]
    command, *flags = COMMANDS[feature]
    source = ("flight" if feature in MOVING else "scene") + ("" if interface == "text" else ".mcap")
    return ["-m", "noougat_ros.cli", command, source, *flags, "--overwrite", "-q"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help=f"only the size {QUICK_SIZES[0]}")
    parser.add_argument("--sizes", nargs="+", metavar="OBJECTSxSECONDS", help=f"default: {' '.join(SIZES)}")
    parser.add_argument("--features", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--run", nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.run:
        job, argument = args.run
        home = vars(moving_robot) if argument in MOVING else globals()
        return home[job](argument)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sizes = args.sizes or (QUICK_SIZES if args.quick else SIZES)
    with tempfile.TemporaryDirectory() as home:
        folders = [tempfile.mkdtemp(dir=home) for _ in range(len(sizes) + 1)]
        for folder, size in zip(folders, ["5x1", *sizes], strict=True):
            cpu_seconds([str(SCRIPT), "--run", "write_inputs", size], folder)
        print("feature", "objects", "seconds", *args.interfaces, sep="\t")
        for feature in args.features:
            widest = next(name for name in ("bag", "text", "pipeline") if feature in INTERFACES[name])
            cpu_seconds(words_for(widest, feature), folders[0])  # compiles
            for folder, size in zip(folders[1:], sizes, strict=True):
                objects, seconds = size.split("x")
                if int(seconds) <= LONGEST_FILM or feature not in ("camera", "video", "world-video"):
                    cells = [
                        f"{cpu_seconds(words_for(name, feature), folder):.2f}" if feature in INTERFACES[name] else ""
                        for name in args.interfaces
                    ]
                    print(feature, objects, seconds, *cells, sep="\t", flush=True)
    return None


if __name__ == "__main__":
    main()
