"""One small scene, and bags of it as each ROS release writes them. None of the package's own writing code is used."""

import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import yaml
import zstandard
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

SECOND = 10**9
EPOCH = 1_700_000_000 * SECOND
DETECTIONS = "vision_msgs/msg/Detection2DArray"

_POSE = "geometry_msgs/PoseWithCovariance pose"
_OLD_BOX = "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y"
_DETECTION = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\n"
_GALACTIC = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": f"ObjectHypothesis hypothesis\n{_POSE}",
    "BoundingBox2D": _OLD_BOX,
    "Detection2D": _DETECTION + "string id",
}
_HUMBLE = _GALACTIC | {
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
}
_RELEASES = {
    "noetic": {
        "ObjectHypothesisWithPose": f"int64 id\nfloat64 score\n{_POSE}",
        "BoundingBox2D": _OLD_BOX,
        "Detection2D": _DETECTION + "sensor_msgs/Image source_img",
    },
    "foxy": {
        "ObjectHypothesisWithPose": f"string id\nfloat64 score\n{_POSE}",
        "BoundingBox2D": _OLD_BOX,
        "Detection2D": _DETECTION + "sensor_msgs/Image source_img\nbool is_tracking\nstring tracking_id",
    },
    "galactic": _GALACTIC,
    "humble": _HUMBLE,
    "jazzy": _HUMBLE,
}


def scene(frames=60):
    """For each frame at 25 Hz, rows of centre x, centre y, width, height, score, class. Frames 0 and 20 are empty."""
    rows = []
    for i in range(frames):
        walkers = [(100 + 4 * i, 200, 40, 100, 0.9375, 1), (500 - 3 * i, 320 + i / 2, 50, 120, 0.875, 1)]
        car = [(200 + 5 * i, 80, 90, 50, 0.9375, 3)] if i >= 10 else []
        rows.append([] if i in (0, 20) else walkers + car)
    return rows


def mot_text(frames, first=1):
    return "".join(
        f"{i},-1,{x - w / 2},{y - h / 2},{w},{h},{score},{label},-1,-1\n"
        for i, rows in enumerate(frames, first)
        for x, y, w, h, score, label in rows
    )


@cache
def store(release):
    types = get_typestore(Stores.ROS1_NOETIC if release == "noetic" else Stores.ROS2_HUMBLE)
    texts = _RELEASES[release] | {"Detection2DArray": "std_msgs/Header header\nDetection2D[] detections"}
    if release == "noetic":
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    types.register({k: v for n, t in texts.items() for k, v in get_types_from_msg(t, f"vision_msgs/msg/{n}").items()})
    return types


def serialize(release, kind, types=None, **values):
    """A message from nested dicts. Fields that are not given are zero, and those the release lacks are ignored."""
    types = types or store(release)

    def build(description, value):
        node, detail = description
        if node.name == "NAME":
            fields = types.fielddefs[detail][1]
            return types.types[detail](**{name: build(field, (value or {}).get(name)) for name, field in fields})
        if node.name == "BASE":
            return value if value is not None else "" if detail[0] == "string" else 0
        item, length = detail
        if item[0].name == "NAME":
            return [build(item, each) for each in value or ()]
        return np.array([0] * length * (node.name == "ARRAY") if value is None else value, item[1][0])

    message = types.types[kind](**{name: build(field, values.get(name)) for name, field in types.fielddefs[kind][1]})
    return bytes((types.serialize_ros1 if release == "noetic" else types.serialize_cdr)(message, kind))


def header(stamp, frame_id="camera"):
    return {"stamp": {"sec": stamp // SECOND, "nanosec": stamp % SECOND}, "frame_id": frame_id}


def detection_message(release, stamp, rows, theta=0.0, ids=None):
    def detection(x, y, w, h, score, label, identity):
        name = label if release == "noetic" else str(label)
        guesses = [(99 if release == "noetic" else "99", score / 2), (name, score)]
        results = [{"id": c, "score": s, "hypothesis": {"class_id": c, "score": s}} for c, s in guesses]
        centre = {"x": x, "y": y, "position": {"x": x, "y": y}, "theta": theta}
        return {"results": results, "bbox": {"center": centre, "size_x": w, "size_y": h}, "id": identity}

    detections = [detection(*row, identity) for row, identity in zip(rows, ids or [""] * len(rows), strict=True)]
    return serialize(release, DETECTIONS, header=header(stamp), detections=detections)


def detection_messages(frames, release="jazzy", topic="/detections", start=EPOCH):
    """(topic, type, receive time, bytes) for each frame, arriving 50 ms late."""
    stamps = range(start, start + len(frames) * SECOND // 25, SECOND // 25)
    return [
        (topic, DETECTIONS, stamp + SECOND // 20, detection_message(release, stamp, rows))
        for stamp, rows in zip(stamps, frames, strict=True)
    ]


def camera_info(stamp, size, topic="/camera_info", frame_id="camera", release="jazzy"):
    kind = "sensor_msgs/msg/CameraInfo"
    return topic, kind, stamp, serialize(release, kind, header=header(stamp, frame_id), width=size[0], height=size[1])


def image(stamp, pixels, topic="/image", release="jazzy"):
    kind, (height, width) = "sensor_msgs/msg/Image", pixels.shape[:2]
    fields = {"height": height, "width": width, "step": 3 * width, "encoding": "bgr8", "data": pixels.ravel()}
    return topic, kind, stamp, serialize(release, kind, header=header(stamp), **fields)


def write_mcap(path, messages, compression="none", **options):
    with path.open("wb") as file:
        writer = McapWriter(file, **{"chunk_size": 8000, **options}, compression=CompressionType[compression.upper()])
        writer.start("ros2")
        channels = {}
        for topic, kind, time, data in messages:
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "cdr", writer.register_schema(kind, "ros2msg", b"?"))
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def fill_db3(database, messages):
    """Humble's tables, which hold no definitions."""
    database.executescript(
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,"
        " serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL,"
        " data BLOB NOT NULL);"
        "CREATE INDEX timestamp_idx ON messages (timestamp ASC);"
    )
    topics = {}
    for topic, kind, time, data in messages:
        if topic not in topics:
            topics[topic] = database.execute("INSERT INTO topics VALUES (NULL,?,?,'cdr','')", (topic, kind)).lastrowid
        database.execute("INSERT INTO messages VALUES (NULL,?,?,?)", (topics[topic], time, data))
    database.commit()


def write_db3(path, messages):
    with closing(sqlite3.connect(path)) as database:
        fill_db3(database, messages)
    return path


def write_ros1(path, messages, compression=None, chunk_size=8000):
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression.upper()])
    writer.chunk_threshold = chunk_size
    with writer:
        connections = {}
        for topic, kind, time, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store("noetic"))
            writer.write(connections[topic], time, data)
    return path


def write_folder(folder, messages, ending="mcap", parts=1, zstd=None):
    """A rosbag2 folder. `zstd` is "file" or "message"."""
    folder.mkdir(parents=True)
    if zstd == "message":
        messages = [(*rest, zstandard.compress(data)) for *rest, data in messages]
    names, size = [], -(-len(messages) // parts)
    for part in range(parts):
        file = folder / f"{folder.name}_{part}.{ending}"
        (write_mcap if ending == "mcap" else write_db3)(file, messages[part * size : (part + 1) * size])
        if zstd == "file":
            file.write_bytes(zstandard.compress(file.read_bytes()))
            file = file.rename(f"{file}.zstd")
        names.append(file.name)
    topics = [topic for topic, *_ in messages]
    counts = [{"topic_metadata": {"name": topic}, "message_count": topics.count(topic)} for topic in set(topics)]
    info = {"version": 5, "relative_file_paths": names, "topics_with_message_count": counts}
    (folder / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": info}))
    return folder


def cut(path, share, *, zeros=False):
    """What a power loss leaves: the start of the file, perhaps followed by space that was never written."""
    content = path.read_bytes()
    kept = int(len(content) * share)
    path.write_bytes(content[:kept] + bytes(len(content) - kept) * zeros)
    return path
