"""Finding the right topics in a bag, or saying what there is to choose from."""

from collections.abc import Collection

from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.storage import MessageSource
from noougat_ros.formats.errors import InputError

_OWN_OUTPUTS = {"tracked_detections", "predicted_detections", "tracked_detections_3d", "predicted_detections_3d"}
_TRUTH = {"ground_truth", "groundtruth", "truth", "gt"}
_YOLO_TYPE, _YOLO_STAGES = "yolo_msgs/msg/DetectionArray", ("detections", "detections_3d")
_MAX_LISTED = 20


def of_type(bag: MessageSource, types: Collection[str]) -> list[Topic]:
    """The topics of these types that hold messages."""
    return [topic for _, topic in sorted(bag.topics.items()) if topic.type in types and topic.messages]


def named(bag: MessageSource, name: str, types: Collection[str]) -> Topic:
    """The topic that the user asked for. Its leading slash is optional."""
    topic = bag.topics.get(name) or bag.topics.get("/" + name) or bag.topics.get(name.lstrip("/"))
    if topic and topic.type in types and topic.messages:
        return topic
    if topic is None:
        cause = f"has no topic {name}"
    elif topic.type not in types:
        cause = f"has {topic.name} as {topic.type}, not {' or '.join(types)}"
    else:
        cause = f"has no messages on {topic.name}"
    raise InputError(f"{bag.path} {cause}. The choices are: {listing(of_type(bag, types))}")


def only(bag: MessageSource, topics: list[Topic], flag: str) -> Topic | None:
    if len(topics) > 1:
        raise InputError(f"{bag.path} has several topics that fit. Pass {flag} with one of: {listing(topics)}")
    return topics[0] if topics else None


def first_message(bag: MessageSource, topic: Topic) -> bytes:
    return next((message.data for message in bag.messages([topic.name])), b"")


def nearest(topics: list[Topic], name: str) -> list[Topic]:
    """Those that share the longest namespace with `name`."""
    spaces = ["/" + "/".join(_parts(name)[:depth]) + "/" for depth in range(1, len(_parts(name)))]
    depths = [sum(f"/{topic.name.lstrip('/')}".startswith(space) for space in spaces) for topic in topics]
    return [topic for topic, depth in zip(topics, depths, strict=True) if depth == max(depths)]


def is_truth(topic: Topic) -> bool:
    return not _TRUTH.isdisjoint(_parts(topic.name)) and _parts(topic.name)[-1] != "ignore"


def detector_outputs(topics: list[Topic], *, metres: bool = False) -> list[Topic]:
    """Without ground truth and a tracker's results, and with one of the topics that yolo_ros's nodes hand on."""
    stages = _YOLO_STAGES[::-1] if metres else _YOLO_STAGES
    names = {topic.name for topic in topics if topic.type == _YOLO_TYPE}

    def is_derived(topic: Topic) -> bool:
        space, slash, name = topic.name.rpartition("/")
        if topic.name not in names or name not in (*stages, "tracking"):
            return False
        return next((stage for stage in stages if f"{space}{slash}{stage}" in names), name) != name

    kept = [t for t in topics if _TRUTH.isdisjoint(_parts(t.name)) and _parts(t.name)[-1] not in _OWN_OUTPUTS]
    return [topic for topic in kept if not is_derived(topic)]


def camera_images(topics: list[Topic]) -> list[Topic]:
    """Without depth and debug images if there are others, nor the compressed twin of a raw topic."""
    names = {topic.name for topic in topics}
    topics = [t for t in topics if not (t.name.endswith("/compressed") and t.name.rpartition("/")[0] in names)]
    return [t for t in topics if "depth" not in t.name.lower() and "debug" not in t.name.lower()] or topics


def listing(topics: Collection[Topic], *, types: bool = False) -> str:
    entries = [f"{t.name} ({t.type + ', ' if types else ''}{t.messages} messages)" for t in topics]
    rest = f" and {len(entries) - _MAX_LISTED} more" if len(entries) > _MAX_LISTED else ""
    return ", ".join(entries[:_MAX_LISTED]) + rest or "none"


def _parts(name: str) -> list[str]:
    return name.strip("/").split("/")
