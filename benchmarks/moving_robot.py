"""For interfaces.py: the features that need a robot's poses, on a drone that shakes above a generated crowd."""

import pickle
from pathlib import Path

import numpy as np

RATE, POSES, LATENCY, SPACING = 10, 10, 0.1, 3.0  # frames a second, poses a frame, seconds, metres between people
DISTORTION = (-0.05, 0.01, 0.001, -0.001)


def pose_at(seconds):
    matrix, yaw = np.eye(4), 0.05 * np.sin(5 * seconds)
    matrix[:2, :2] = [[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]]
    return matrix


def write_inputs(objects, frames):
    """One flight in the working folder: as a scene folder, as a bag, as arrays and as messages."""
    from streets import placement, write

    from noougat_ros.cli import main as noougat
    from noougat_ros.formats.bags import Bag
    from noougat_ros.learning.world.detectors import aimed_camera, outline_in
    from noougat_ros.learning.world.stages import Stage

    rng, side, stamps = np.random.default_rng(0), int(np.ceil(objects**0.5)), np.arange(frames) / RATE
    solids = np.tile([0, 0, 0.85, 0.6, 0.6, 1.7, 0], (frames, objects, 1))
    solids[..., :2] = SPACING * (np.stack(np.divmod(np.arange(objects), side), 1) - (side - 1) / 2)
    solids[..., :2] += 2 * np.sin(stamps[:, None, None] / 3 + rng.uniform(0, 7, (objects, 2)))
    height, poses = SPACING * (side + 3), np.array([pose_at(stamp) for stamp in stamps])
    solids[..., 0] += 0.6 * height
    focal = 40 * int(height)
    camera = aimed_camera((0, 0, height), 0.0, 1.03, focal, (size := focal * 3 // 2, size))
    boxes = outline_in(camera, Stage(stamps, poses, np.full(objects, "person"), solids))[0]
    boxes = (boxes + rng.normal(0, 0.5, boxes.shape)).round(2)
    solids[..., :3] = solids[..., :3] @ poses[:, :3, :3]

    folder, place, pairs = Path("flight"), "x,y,z,qx,qy,qz,qw", list(np.ndindex(frames, objects))
    lens = ["down", size, size, focal, focal, size / 2, size / 2, *placement(camera.mount)]
    write(folder / "cameras.csv", f"name,width,height,fx,fy,cx,cy,{place}", [lens])
    write(folder / "poses.csv", f"frame,stamp,{place}", ([i, stamps[i], *placement(poses[i])] for i in range(frames)))
    truth = ([i, j + 1, "person", *solids[i, j].round(3)] for i, j in pairs)
    write(folder / "gt.csv", "frame,id,class,x,y,z,length,width,height,yaw", truth)
    found = ([i, "person", *boxes[i, j], 0.9] for i, j in pairs)
    write(folder / "boxes2d/all.csv", "frame,class,x1,y1,x2,y2,score", found)
    noougat(["bag", "flight", "-o", "flight.mcap", "--latency", str(LATENCY), "-q"])
    bag = Bag(Path("flight.mcap"))
    wanted = [topic for topic in bag.topics if topic.endswith(("tf", "tf_static", "camera_info", "/detections"))]
    Path("flight_library.pickle").write_bytes(pickle.dumps((camera, boxes)))
    Path("flight_pipeline.pickle").write_bytes(pickle.dumps([tuple(one) for one in bag.messages(wanted)]))


def library(feature):
    """Poses come at 100 Hz, and `following` asks for the target with each. The lens has some distortion."""
    from noougat_ros import Camera, Tracker, WorldTracker

    plain, boxes = pickle.loads(Path("flight_library.pickle").read_bytes())
    camera = Camera(plain.matrix, plain.size, DISTORTION, plain.mount)
    tracker = WorldTracker({"down": camera}) if feature == "world" else Tracker(camera=camera)
    scores, classes = np.full(boxes.shape[1], 0.9), ["person"] * boxes.shape[1]
    for step in range(len(boxes) * POSES):
        now = step / (RATE * POSES)
        tracker.move(now, pose_at(now))
        if step % POSES == POSES - 1:
            seen = tracker.update(step // POSES / RATE, boxes[step // POSES], scores, classes)
            tracker.forecast(now)
            if feature == "following" and not tracker.followed and len(seen):
                tracker.follow(int(seen.ids[len(seen) // 2]))
        if feature == "following":
            tracker.target(now)


def pipeline(feature):
    from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, typestore

    messages = pickle.loads(Path("flight_pipeline.pickle").read_bytes())
    info = next(data for topic, _, data in messages if topic.endswith("camera_info"))
    now, info = messages[0][1], typestore().deserialize_cdr(info, CAMERA_INFO_TYPE)
    node, routes = (world_node if feature == "world" else tracker_node)(feature, lambda: now)
    for topic, now, data in messages:  # noqa: B007 (the clock reads it)
        kind = topic.rpartition("/")[2]
        routes[kind](info if kind == "camera_info" else data)
        node.tick()


def tracker_node(feature, clock):
    from noougat_ros.formats.messages.definitions import PREDICTED
    from noougat_ros.pipeline.pipeline import Pipeline
    from noougat_ros.pipeline.settings import PipelineSettings
    from noougat_ros.pipeline.target import TargetSink
    from noougat_ros.pipeline.topics import TopicSink

    node = Pipeline(PipelineSettings.of({"pose_source": "tf"}), clock, print)
    following = feature == "following"
    node.sinks.append(TargetSink(node, ignore) if following else TopicSink(node, ignore, PREDICTED.__eq__))

    def detections(data):
        node.receive(data)
        if following and not node.tracker.followed and len(node.tracks):
            node.tracker.follow(int(node.tracks.ids[len(node.tracks) // 2]))

    routes = {kind: lambda data, kind=kind: node.camera.motion.receive([(kind, data)]) for kind in ("tf", "tf_static")}
    return node, routes | {"camera_info": node.camera.calibrate, "detections": detections}


def world_node(_feature, clock):
    """With a listener on every output."""
    from noougat_ros.pipeline.world import WorldPipeline
    from noougat_ros.pipeline.world_settings import WorldPipelineSettings
    from noougat_ros.pipeline.world_topics import WorldTopicSink

    node = WorldPipeline(WorldPipelineSettings(), clock, print)
    (name,) = node.sensors
    node.sinks.append(WorldTopicSink(node, ignore))
    return node, {
        "tf": node.transforms,
        "tf_static": lambda data: node.transforms(data, static=True),
        "camera_info": lambda info: node.camera_info(name, info),
        "detections": lambda data: node.receive(name, data),
    }


def ignore(_topic, _data):
    pass
