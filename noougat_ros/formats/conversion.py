"""A sequence or a scene as the bag that a robot would have recorded of it."""

import heapq
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.camera import Camera
from noougat_ros.core.frames import CameraImage
from noougat_ros.formats.bags import Message, Topic
from noougat_ros.formats.bags.robot_messages import encode_boxes_3d, encode_gyro, encode_transforms
from noougat_ros.formats.bags.types import (
    CAMERA_INFO_TYPE,
    COMPRESSED_IMAGE_TYPE,
    DETECTIONS_3D_TYPE,
)
from noougat_ros.formats.bags.writer import STATIC_TF, encode_camera_info, encode_compressed_image
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.kitti import KittiFiles, read_kitti_scene
from noougat_ros.formats.messages._kernels import ORIENTATION_W, POSE_VALUES
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.motion import IMU_TYPE, TF_TYPE
from noougat_ros.formats.recordings.base import Labelled, Selection
from noougat_ros.formats.recordings.labels import encode_labels
from noougat_ros.formats.recordings.sequence import FRAME_ID, START, SequenceRecording
from noougat_ros.formats.scene import NONE, RobotScene, SceneBoxes, is_scene, read_scene

DETECTIONS, CAMERA_INFO, IMAGES = "/detections", "/camera_info", "/image/compressed"
TRUTH, IGNORED, TRUTH_3D = "/ground_truth", "/ground_truth/ignore", "/ground_truth/objects"
TF, IMU, LIDAR = "/tf", "/imu", "/lidar/detections"
WORLD_FRAME, BASE_FRAME = "odom", "base_link"
MAX_LATENCY = 60.0

_JPEG_QUALITY = 90


class BagContents(NamedTuple):
    """What goes into the bag, besides the parts that a `Selection` names.

    Attributes:
        latency: Seconds from a detector's stamp to its message's arrival.
        detections_3d: The name of a file in a scene's boxes3d/, or the path of a file for a sequence.
        depths: Whether a scene's depth readings go with its boxes in pixels.
        calib, oxts: A KITTI sequence's, where they are not found.
    """

    latency: float = 0.0
    images: bool = True
    detections_3d: str | None = None
    depths: bool = False
    calib: Path | None = None
    oxts: Path | None = None


class Conversion:
    """It reads as a `Bag` does, and makes each message when it is asked for.

    Attributes:
        stamps: Each frame's, in nanoseconds.
    """

    def __init__(self, path: Path, selection: Selection, contents: BagContents, warn: Warn) -> None:
        if not 0 <= contents.latency <= MAX_LATENCY:
            raise InputError(f"The latency must lie between 0 and {MAX_LATENCY:g} seconds, got {contents.latency:g}")
        self.path, self._latency = path, round(contents.latency * SECOND)
        self.topics: dict[str, Topic] = {}
        self._streams: dict[str, Callable[[], Iterator[Message]]] = {}
        (self._add_scene if is_scene(path) else self._add_sequence)(selection, contents, warn)

    def __len__(self) -> int:
        return sum(topic.messages for topic in self.topics.values())

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        """By receive time. At equal times, detections come last."""
        streams = [start() for name, start in self._streams.items() if topics is None or name in topics]
        return heapq.merge(*streams, key=attrgetter("received"))

    def missing(self, topics: Collection[str]) -> list[str]:
        return []

    def _add(self, name: str, kind: str, start: Callable[[], Iterator[Message]], count: int | None = None) -> None:
        self.topics[name] = Topic(name, kind, "cdr", messages=len(self.stamps) if count is None else count)
        self._streams[name] = start

    def _add_sequence(self, selection: Selection, contents: BagContents, warn: Warn) -> None:
        if contents.depths:
            raise InputError(f"{self.path} is not a scene folder, so it has no readings for --depths")
        with_boxes = selection.detections != NONE
        recording = SequenceRecording(self.path, selection if with_boxes else replace(selection, detections=None))
        sequence, solids = recording.sequence, contents.detections_3d
        if not len(recording):
            raise InputError(f"{self.path} has no frames")
        given = KittiFiles(contents.calib, contents.oxts, Path(solids) if solids else None)
        scene = read_kitti_scene(sequence, given, warn)
        self.name, self.files = recording.name, [*recording.files, *(scene.files if scene else ())]
        self.stamps = list(map(recording.stamp, range(len(recording))))
        size = sequence.image_size
        if all(size) and not (scene and scene.cameras):
            self._add_each_frame(CAMERA_INFO, CAMERA_INFO_TYPE, lambda stamp: encode_camera_info(stamp, FRAME_ID, size))
        if scene:
            self._add_rig(scene)
        if contents.images and sequence.footage:
            self._add(IMAGES, COMPRESSED_IMAGE_TYPE, lambda: _images(recording), recording.image_count())
            if len(sequence.footage) != len(recording):
                warn(f"{sequence.footage.path} has {len(sequence.footage)} images for {len(recording)} frames")
        if sequence.truth is not None:
            self._add(TRUTH, DETECTIONS_TYPE, lambda: label_messages(TRUTH, recording.truth() or ()))
            if sequence.ignore:
                self._add(IGNORED, DETECTIONS_TYPE, lambda: label_messages(IGNORED, recording.ignored()))
        if with_boxes:
            self._add(DETECTIONS, DETECTIONS_TYPE, lambda: self._detections(recording, warn))
        if scene and scene.lidar:
            self._add_solids(LIDAR, BASE_FRAME, scene.lidar, self._latency)

    def _add_scene(self, selection: Selection, contents: BagContents, warn: Warn) -> None:
        selection.refuse(
            f"{self.path} is a scene folder", "rate", "images", "camera_info", "camera_motion", "image_size"
        )
        if contents.calib or contents.oxts:
            raise InputError(f"{self.path} is a scene folder, so --calib and --oxts do not apply")
        truth = Path(selection.truth) if selection.truth else None
        scene = read_scene(
            self.path, detections=selection.detections, detections_3d=contents.detections_3d, truth=truth
        )
        if contents.depths and not any(np.isfinite(view.depths).any() for view in scene.detections.values()):
            raise InputError(f"{self.path} has no depth readings for --depths")
        self.name, self.files = self.path.resolve().name, scene.files
        self.stamps = [START + round(seconds * SECOND) for seconds in scene.seconds.tolist()]
        cameras = self._add_rig(scene)
        if scene.ignored and cameras:
            self._add_boxes(IGNORED, next(iter(cameras.values()))[1], scene.ignored, 0)
        for name, boxes in scene.detections.items():
            space, frame_id = cameras[name]
            camera = scene.cameras[name] if contents.depths else None
            self._add_boxes(space + DETECTIONS, frame_id, boxes, self._latency, camera)
        if scene.lidar:
            self._add_solids(LIDAR, BASE_FRAME, scene.lidar, self._latency)

    def _add_rig(self, scene: RobotScene) -> dict[str, tuple[str, str]]:
        """All but detections. It returns each camera's namespace and frame; one that is alone has no namespace."""
        names = _ros_names(scene.cameras)
        cameras = {
            name: (f"/{own}", f"{own}_optical") if len(names) > 1 else ("", FRAME_ID) for name, own in names.items()
        }
        if cameras:
            mounts = {frame_id: scene.cameras[name].mount for name, (_, frame_id) in cameras.items()}
            fixed = Message(STATIC_TF, self.stamps[0], encode_transforms(self.stamps[0], BASE_FRAME, mounts))
            self._add(STATIC_TF, TF_TYPE, lambda: iter([fixed]), 1)
        if scene.poses is not None:
            poses = dict(zip(self.stamps, scene.poses, strict=True))
            self._add_each_frame(TF, TF_TYPE, lambda at: encode_transforms(at, WORLD_FRAME, {BASE_FRAME: poses[at]}))
        if scene.gyro is not None:
            rates = {at: row for at, row in zip(self.stamps, scene.gyro, strict=True) if np.isfinite(row).all()}
            self._add_each_frame(IMU, IMU_TYPE, lambda at: encode_gyro(at, BASE_FRAME, rates[at]), rates)
        for name, (space, frame_id) in cameras.items():
            camera = scene.cameras[name]
            encode = partial(encode_camera_info, frame_id=frame_id, image_size=camera.size, matrix=camera.matrix)
            self._add_each_frame(space + CAMERA_INFO, CAMERA_INFO_TYPE, encode)
        if scene.truth:
            self._add_solids(TRUTH_3D, BASE_FRAME if scene.poses is None else WORLD_FRAME, scene.truth, 0)
        return cameras

    def _add_each_frame(
        self, name: str, kind: str, encode: Callable[[int], bytes], only: Collection[int] | None = None
    ) -> None:
        stamps = self.stamps if only is None else only
        self._add(name, kind, lambda: (Message(name, stamp, encode(stamp)) for stamp in stamps), len(stamps))

    def _add_boxes(
        self, name: str, frame_id: str, boxes: SceneBoxes, latency: int, camera: Camera | None = None
    ) -> None:
        """With a `camera`, depths go along."""

        def messages() -> Iterator[Message]:
            for stamp, rows in zip(self.stamps, boxes.by_frame(len(self.stamps)), strict=True):
                poses = _depth_poses(rows, camera) if camera else None
                data = encode_detections(stamp, frame_id, rows.boxes, rows.scores, rows.classes, poses=poses)
                yield Message(name, stamp + latency, data)

        self._add(name, DETECTIONS_TYPE, messages)

    def _add_solids(self, name: str, frame_id: str, boxes: SceneBoxes, latency: int) -> None:
        def messages() -> Iterator[Message]:
            for stamp, rows in zip(self.stamps, boxes.by_frame(len(self.stamps)), strict=True):
                data = encode_boxes_3d(stamp, frame_id, rows.boxes, rows.scores, rows.classes, rows.ids)
                yield Message(name, stamp + latency, data)

        self._add(name, DETECTIONS_3D_TYPE, messages)

    def _detections(self, recording: SequenceRecording, warn: Warn) -> Iterator[Message]:
        for frame in recording.frames(warn):
            yield Message(DETECTIONS, frame.stamp + self._latency, encode_detections(*frame[:5]))


def label_messages(topic: str, frames: Iterable[Labelled], frame_id: str = FRAME_ID) -> Iterator[Message]:
    return (Message(topic, received, encode_labels(stamp, frame_id, boxes)) for stamp, received, boxes in frames)


def _ros_names(names: Iterable[str]) -> dict[str, str]:
    """Each name as a ROS namespace can have it, and unlike any other here."""
    found: dict[str, str] = {}
    for name in names:
        word = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        word = word if word[:1].isalpha() else f"camera_{word}".strip("_")
        while word in (*found.values(), "lidar", "ground_truth"):
            word += "_camera"
        found[name] = word
    return found


def _depth_poses(rows: SceneBoxes, camera: Camera) -> Array:
    """As stereo detectors give them: the point behind the box's middle, in the optical frame; zeros if not measured."""
    poses = np.zeros((len(rows.boxes), POSE_VALUES))
    rays = camera.rays((rows.boxes[:, :2] + rows.boxes[:, 2:]) / 2)
    poses[:, :3], poses[:, ORIENTATION_W] = rays * (np.nan_to_num(rows.depths, posinf=0) / rays[:, 2])[:, None], 1
    return poses


def _images(recording: SequenceRecording) -> Iterator[Message]:
    for frame, picture in enumerate(recording.images()):
        data = encode_compressed_image(picture.stamp, FRAME_ID, _compressed(recording, frame, picture))
        yield Message(IMAGES, picture.stamp, data)


def _compressed(recording: SequenceRecording, frame: int, picture: CameraImage) -> bytes:
    """JPEG and PNG files go in as they are."""
    footage = recording.sequence.footage
    if footage and (file := footage.file(frame)) and file.suffix.lower() != ".bmp":
        return file.read_bytes()
    import cv2

    return cv2.imencode(".jpg", picture.decode(), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
