"""Writing MCAP bags that `ros2 bag play` takes, with the definitions that Foxglove needs."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE, typestore

STATIC_TF = "/tf_static"

_NO_LIMIT = "{sec: 0, nsec: 0}"
_LATCHED = (  # by the numbers that Humble writes, which later releases read too
    f"- {{history: 1, depth: 100, reliability: 1, durability: 1, deadline: {_NO_LIMIT}, lifespan: {_NO_LIMIT}, "
    f"liveliness: 1, liveliness_lease_duration: {_NO_LIMIT}, avoid_ros_namespace_conventions: false}}"
)
_METADATA_VERSION = 5  # Humble's own, which every later release reads


class BagWriter:
    """Use it in a `with` block. `path` is one file if it ends in .mcap, otherwise a rosbag2 folder.

    It writes straight to `path`: give it the draft from `safe_output`.
    """

    def __init__(self, path: Path, topics: Mapping[str, str], definitions: Mapping[str, str] | None = None) -> None:
        """`topics` maps each name, such as /tracks, to its type, such as noougat_ros/msg/TrackArray.

        `definitions` has the texts, by type, of messages that are copied from another bag. A text may be empty.
        """
        from mcap.writer import Writer

        self._folder = None if path.suffix.lower() == ".mcap" else path
        if self._folder:
            self._folder.mkdir(exist_ok=True)
            path = self._folder / f"{self._folder.name}_0.mcap"
        self._path, self._topics = path, dict(topics)
        self._counts: Counter[str] = Counter()
        self._span = (0, 0)
        given = definitions or {}
        texts = {
            kind: given[kind] if kind in given else typestore().generate_msgdef(kind, ros_version=2)[0]
            for kind in topics.values()
        }
        self._file = path.open("wb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2")
        schemas = {
            kind: self._writer.register_schema(kind, _language(text), text.encode()) for kind, text in texts.items()
        }
        self._channels = {
            name: self._writer.register_channel(name, "cdr", schemas[kind], {"offered_qos_profiles": _qos(name)})
            for name, kind in topics.items()
        }

    def write(self, topic: str, received: int, data: bytes) -> None:
        """Add a CDR message. `received` is in nanoseconds."""
        first, last = self._span if self._counts else (received, received)
        self._span = min(first, received), max(last, received)
        self._counts[topic] += 1
        self._writer.add_message(self._channels[topic], received, data, received)

    def note(self, name: str, values: Mapping[str, str]) -> None:
        """Add a metadata record, which `mcap info` shows."""
        self._writer.add_metadata(name, dict(values))

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        if kind:  # without its summary, the file does not look whole
            with suppress(OSError):
                self._file.close()
            return
        with self._file:
            self._writer.finish()
        if self._folder:
            import yaml

            text = yaml.safe_dump({"rosbag2_bagfile_information": self._metadata()}, sort_keys=False)
            (self._folder / "metadata.yaml").write_text(text, "utf-8")

    def _metadata(self) -> dict[str, Any]:
        def extent() -> dict[str, Any]:
            first, last = self._span
            times = {"starting_time": {"nanoseconds_since_epoch": first}, "duration": {"nanoseconds": last - first}}
            return {**times, "message_count": self._counts.total()}

        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": _qos(name),
                },
                "message_count": self._counts[name],
            }
            for name, kind in self._topics.items()
        ]
        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent()}],
        }


def _qos(topic: str) -> str:
    """Listeners to static transforms connect only to a latched publisher."""
    return _LATCHED if topic.endswith(STATIC_TF) else ""


def _language(definition: str) -> str:
    """rosbag2 stores a type that has no .msg file as IDL, under a line of equals signs."""
    return "ros2idl" if definition.lstrip("=\n").startswith("IDL: ") else "ros2msg"


def encode_compressed_image(stamp: int, frame_id: str, picture: bytes) -> bytes:
    """A sensor_msgs/CompressedImage of a JPEG or PNG file's bytes."""
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return encode_stamped(COMPRESSED_IMAGE_TYPE, stamp, frame_id, format=kind, data=np.frombuffer(picture, np.uint8))


def encode_camera_info(stamp: int, frame_id: str, image_size: tuple[int, int], matrix: Array | None = None) -> bytes:
    """A sensor_msgs/CameraInfo of a camera without distortion, or without its 3x3 `matrix` of one not calibrated."""
    region = typestore().types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    lens: dict[str, Any] = {name: np.zeros(size) for name, size in (("d", 0), ("k", 9), ("r", 9), ("p", 12))}
    if matrix is not None:
        lens = {"d": np.zeros(5), "k": matrix.flatten(), "r": np.eye(3).ravel(), "p": (matrix @ np.eye(3, 4)).ravel()}
    lens["distortion_model"] = "" if matrix is None else "plumb_bob"
    sizes = {"width": image_size[0], "height": image_size[1], "binning_x": 0, "binning_y": 0}
    return encode_stamped(CAMERA_INFO_TYPE, stamp, frame_id, roi=region, **lens, **sizes)


def stamped_header(stamp: int, frame_id: str) -> Any:
    types = typestore().types
    return types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND)), frame_id)


def encode_stamped(kind: str, stamp: int, frame_id: str, **fields: Any) -> bytes:
    """Any message that has a header, from its other fields."""
    message = typestore().types[kind](header=stamped_header(stamp, frame_id), **fields)
    return bytes(typestore().serialize_cdr(message, kind))
