"""What a bag holds of a camera's own motion: its calibration, TF, and an IMU or odometry."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from noougat_ros.core import Warn, no_warning
from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.types import Decoder
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.motion import IMU_TYPE, ODOMETRY_TYPE, TF_TYPE
from noougat_ros.formats.recordings import topics
from noougat_ros.formats.recordings.bag import BagRecording
from noougat_ros.formats.recordings.base import Recording
from noougat_ros.formats.recordings.robot import is_static

_TYPES = {"tf": TF_TYPE, "imu": IMU_TYPE, "odometry": ODOMETRY_TYPE}
_STATIC_MESSAGES = 1000  # that are looked at in advance


class MotionMessage(NamedTuple):
    """The bytes of a tf, tf_static, imu or odometry message, or the fields of a camera_info."""

    received: int
    kind: str
    content: Any


def recorded_motion(recording: Recording, source: str, topic: str | None, warn: Warn) -> Iterator[MotionMessage]:
    """In the order received, after what a node would have been given at its start. `topic` is that of the source."""
    if not isinstance(recording, BagRecording):
        return _nothing(f"{recording.path} is not a bag", warn)
    bag, (info, _) = recording.bag, recording.camera(no_warning)
    if info is None:
        return _nothing(f"{bag.path} has no camera_info, or several and no --camera-info", warn)
    transforms = topics.of_type(bag, [TF_TYPE])
    static = topics.nearest(list(filter(is_static, transforms)), info.name)
    moving = topics.nearest([one for one in transforms if not is_static(one)], info.name)
    if topic:
        own = [topics.named(bag, topic, [_TYPES[source]])]
    elif source == "tf":
        own = moving
    else:
        own = list(filter(None, [topics.only(bag, topics.of_type(bag, [_TYPES[source]]), "--pose-topic")]))
    if not own:
        return _nothing(f"{bag.path} has no {_TYPES[source]}", warn)
    kinds = {info: "camera_info"} | dict.fromkeys(static, "tf_static") | dict.fromkeys(own, source)
    return _messages(recording, kinds if source == "tf" else dict.fromkeys(moving, "tf") | kinds)


def _nothing(cause: str, warn: Warn) -> Iterator[MotionMessage]:
    warn(f"{cause}, so --pose-source has no effect")
    return iter(())


def _messages(recording: BagRecording, kinds: dict[Topic, str]) -> Iterator[MotionMessage]:
    bag, readers = recording.bag, {topic.name: (kind, Decoder(topic)) for topic, kind in kinds.items()}

    def read(name: str, received: int, data: bytes) -> MotionMessage:
        kind, decoder = readers[name]
        try:
            content = decoder.standard_message(data) if kind == "camera_info" else decoder.cdr(data)
        except MessageError:
            content = None if kind == "camera_info" else b""  # the pipeline counts it
        return MotionMessage(received, kind, content)

    for kind, count in (("tf_static", _STATIC_MESSAGES), ("camera_info", 1)):
        early = islice(bag.messages([topic.name for topic in kinds if kinds[topic] == kind]), count)
        yield from (read(name, 0, data) for name, _, data in reversed(list(early)))
    last_info = None
    for name, received, data in bag.messages(list(readers)):
        if readers[name][0] == "camera_info":
            if data[12:] == last_info:  # all but the stamp
                continue
            last_info = data[12:]
        yield read(name, received, data)
