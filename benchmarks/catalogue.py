"""The commands behind the figures in the docs, in the order in which all.py runs them."""

from typing import NamedTuple

GROUPS = {
    "weights": "scores that change when the shipped weights do",
    "speed": "timings of the tracker, which need an idle machine",
    "ros": "timings of the node, which need an idle machine and `make build`",
    "fixed": "what does not run the shipped weights",
}


class Benchmark(NamedTuple):
    """A word of `command` or `files` may start with DATA, OUT, or TMP for a folder that is thrown away.

    Attributes:
        command: A script in this folder, or `noougat`, and its arguments.
        minutes: Roughly, on one core.
        files: What it reads, besides the paths under DATA that its command names.
        modules: What it imports, besides the package's own dependencies.
    """

    name: str
    group: str
    minutes: float
    command: str
    files: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()


def boxes(*names):
    return tuple(f"DATA/boxes/{name}" for name in names)


REAL = boxes("dance-val", "mot17-val", "kitti-val")
SUITES = (*REAL, *boxes("drone-val", "dtb70-val"))
TRAINING = boxes("dance-train", "mot17-train", "kitti-train", "drone-train", "sports-train")
STREETS = ("DATA/video/MOT17-09", "DATA/video/MOT17-11")
FILMED = (*boxes("mot17-val"), *STREETS, "DATA/video/PETS09-S2L1", "DATA/video/TUD-Campus")
WORLD = tuple(f"DATA/world/{name}-val" for name in ("kitti", "argoverse", "wildtrack"))
DETECTOR = "OUT/people.safetensors"

PEERS = ("trackers", "trackforge")
WORLD_PEERS = ("scipy", "trackers", "pure_ab_3d_mot")
TRAIN = ("torch", "torch_geometric", "onnxscript", "safetensors")
DETECT = ("torch", "torchvision", "safetensors")
PROPAGATE = ("torch", "timm", "transformers", "huggingface_hub")
ROS = ("rclpy", "vision_msgs", "noougat_ros.msg")

RESNET = "--backbone timm/resnet18.a1_in1k"


def propagation(name, minutes, arguments, group="fixed"):
    return Benchmark(f"propagation-{name}", group, minutes, f"propagation.py DATA/davis {arguments}", (), PROPAGATE)


def node(name, minutes, command, *modules):
    return Benchmark(f"node-{name}", "ros", minutes, command, (), (*ROS, *modules))


BENCHMARKS = [
    Benchmark("accuracy", "weights", 1, "accuracy.py DATA -t noougat", SUITES),
    Benchmark("commercial", "weights", 0.5, "accuracy.py DATA -t noougat --weights commercial", SUITES),
    Benchmark("windows", "weights", 4, "windows.py DATA --plot OUT/windows.svg", REAL, ("matplotlib",)),
    Benchmark("calibration", "weights", 0.5, "calibration.py DATA", REAL, ("scipy",)),
    Benchmark("growth", "weights", 0.3, "growth.py DATA", boxes("mot17-val"), ("scipy",)),
    Benchmark("poses", "weights", 1, "poses.py DATA", (*boxes("kitti-val"), "DATA/world/kitti-val")),
    Benchmark("following", "weights", 4, "following.py DATA", (*REAL, *boxes("drone-val"), *STREETS)),
    Benchmark("world", "weights", 2, "world.py DATA -t noougat kalman bytetrack+kalman ab3dmot", WORLD, WORLD_PEERS),
    Benchmark("world-commercial", "weights", 0.5, "world.py DATA --weights commercial", WORLD),
    Benchmark("braking", "ros", 0.3, "braking.py DATA/world/kitti-val", modules=ROS),
    Benchmark("detector", "weights", 5, "detector.py DATA/video/TUD-Campus", modules=("torch", "transformers", "timm")),
    Benchmark("world-scaling", "speed", 1, "world_scaling.py"),
    Benchmark("camera", "weights", 2, "camera.py DATA --parts cues", FILMED),
    Benchmark("ablation", "weights", 4, "ablation.py DATA", (*REAL, *TRAINING), (*TRAIN, "scipy")),
    Benchmark("adaptation", "weights", 6, "adaptation.py DATA", SUITES, TRAIN),
    Benchmark(
        "peers",
        "fixed",
        3,
        "accuracy.py DATA -t trackers/bytetrack trackers/botsort trackers/cbiou trackforge/bytetrack",
        SUITES,
        PEERS,
    ),
    Benchmark(
        "update",
        "speed",
        3,
        "accuracy.py DATA -s dance mot17 kitti drone dtb70 -t noougat trackers/bytetrack trackforge/bytetrack "
        "--repeats 3",
        SUITES,
        PEERS,
    ),
    Benchmark("scaling", "speed", 1, "scaling.py"),
    Benchmark("first-start", "speed", 1.5, "first_start.py"),
    Benchmark("interfaces", "speed", 4, "interfaces.py"),
    Benchmark("replay", "speed", 3, "bag_replay.py --outputs rows bag window"),
    Benchmark("evaluation", "speed", 3, "evaluation.py", modules=("trackeval",)),
    Benchmark("camera-cost", "speed", 0.3, "camera.py DATA --parts cost", FILMED),
    Benchmark("camera-motion", "fixed", 0.3, "camera.py DATA --parts motion", FILMED, ("trackers",)),
    Benchmark("appearance", "fixed", 1.5, "appearance.py DATA", (*FILMED, *boxes("mot17-train")), TRAIN),
    Benchmark(
        "tracktor-detector",
        "fixed",
        12,
        f"tracktor_detector.py {' '.join(STREETS)} -o {DETECTOR}",
        modules=(*DETECT, "huggingface_hub"),
    ),
    Benchmark(
        "tracktor", "weights", 2.5, f"tracktor.py {' '.join(STREETS)} --detector {DETECTOR}", (DETECTOR,), DETECT
    ),
    Benchmark("tracktor-speed", "fixed", 1, "tracktor_speed.py", modules=DETECT),
    propagation("accuracy", 9, "masks keypoints discover"),
    propagation("resnet", 2.5, f"masks keypoints returns {RESNET}"),
    propagation("small", 1, "small --videos bear blackswan bmx-trees libby"),
    propagation("returns", 3, "returns"),
    propagation("speed", 0.5, "speed"),
    propagation("box", 1, f"box walker {RESNET}", "weights"),
    node("latency", 1.5, "node_latency.py", "trackforge"),
    node("yolo", 1.5, "node_latency.py --detector yolo_ros", "trackforge"),
    node("images", 1.5, "node_latency.py --contenders noougat windowed --images compressed --objects 6 45"),
    node("crowd", 1, "node_latency.py --contenders noougat echo --objects 1000 5000"),
    node("poses", 3, "node_poses.py", "psutil"),
    node("world", 10, "world_soak.py --seconds 600", "psutil"),
    node("soak", 10, "node_soak.py", "psutil"),
    Benchmark(
        "training",
        "fixed",
        250,
        "training.py DATA -o OUT/trained",
        (*TRAINING, *boxes("mot15-train", "uav123-train"), *STREETS),
        TRAIN,
    ),
]
