"""From a detector's own habits to a frame in image pixels with a capture time."""

from typing import NamedTuple

import numpy as np

from noougat_ros.formats.messages.cdr import LAST_TIME, SECOND, MessageError
from noougat_ros.formats.messages.detections import Detections
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import DetectorSettings
from noougat_ros.tracking.tracks import Array

_NORMALIZED_LIMIT = 2.0  # normalized boxes may overhang the image; boxes in pixels go far beyond this


class Sighting(NamedTuple):
    """One message, ready to track.

    Attributes:
        stamp: Capture time in nanoseconds.
        stamped: False if the receive time stands in for it.
        rows: Each box's position in the message, or None if the class filter is off.
        camera_motion: The rescaling since the last frame, if the image's size has changed; or else as given.
    """

    stamp: int
    stamped: bool
    frame_id: str
    image_size: tuple[int, int]
    boxes: Array
    scores: Array
    classes: list[str]
    poses: Array | None
    rows: Array | None
    camera_motion: Array | None


def to_image(settings: DetectorSettings, image_size: tuple[int, int]) -> tuple[Array, Array]:
    """The scale and shift that take x1, y1, x2, y2 from the detector's space to the image."""
    image = np.array(image_size * 2, float)
    network = np.array((1, 1, 1, 1) if settings.box_space == "normalized" else settings.network_size * 2, float)
    scale = image / network
    if settings.box_space.startswith("letterbox"):
        scale[:] = scale.max()
    return scale, (image - network * scale) / 2 if settings.box_space == "letterbox" else np.zeros(4)


class Intake:
    """Remembers what it needs of the camera and of earlier messages."""

    def __init__(self, health: Health) -> None:
        self.camera_frame = ""
        self._health = health
        self._delay: int | None = None  # of the last stamped message, from capture to receipt
        self._any_kept = False
        self._mapped_size = (0, 0)
        self._mapping = np.ones(4), np.zeros(4)

    def read(
        self,
        message: Detections,
        received: int,
        settings: DetectorSettings,
        size: tuple[int, int],
        camera_motion: Array | None = None,
    ) -> Sighting:
        """Raises MessageError if the message cannot be placed in time or in the image."""
        stamp, stamped = self._capture_time(message.stamp, received, round(settings.stamp_offset * SECOND))
        boxes, scores, classes, poses = message.boxes, message.scores, list(message.classes), message.poses
        rows = motion = None
        if settings.classes:
            rows = np.flatnonzero([label in settings.classes for label in classes])
            boxes, scores, classes = boxes[rows], scores[rows], [classes[row] for row in rows.tolist()]
            poses = None if poses is None else poses[rows]
        if settings.box_space != "image":
            motion = self._resize(settings, size)
            with np.errstate(over="ignore"):
                boxes = boxes * self._mapping[0] + self._mapping[1]
        frame_id = message.frame_id or self.camera_frame
        motion = camera_motion if motion is None else motion
        return Sighting(stamp, stamped, frame_id, size, boxes, scores, classes, poses, rows, motion)

    def refuse(self, error: ValueError) -> None:
        self._health.note("refused_messages", f"A detector message was refused: {error}")

    def review(self, message: Detections, sighting: Sighting, settings: DetectorSettings) -> None:
        """Point out likely mistakes in the settings. This can wait until the planner has its boxes."""
        if not sighting.stamped:
            self._health.note(
                "zero_stamps",
                "Detections have a zero stamp, so their receive time stands in and their latency is unknown. "
                "Have the detector copy its image's header",
            )
        largest = message.boxes.max(initial=0.0)
        if settings.box_space != "normalized" and 0 < largest <= _NORMALIZED_LIMIT and min(settings.network_size) != 1:
            self._health.note("tiny_boxes", "All boxes lie within about 0 to 1. Set box_space to normalized")
        if settings.box_space == "normalized" and largest > _NORMALIZED_LIMIT:
            self._health.note("huge_boxes", f"box_space is normalized, but boxes reach {largest:.0f}. Are they pixels?")
        self._any_kept |= len(sighting.boxes) > 0
        if len(message.boxes) and not self._any_kept:
            found = sorted(set(message.classes))[:10]
            self._health.note("unmatched_frames", f"classes is {list(settings.classes)}, but so far only {found} came")

    def _capture_time(self, stamp: int, received: int, offset: int) -> tuple[int, bool]:
        # Zero is a real time for the first frame of a simulation or a converted sequence.
        stamped = stamp != 0 or (self._delay is None and received <= SECOND)
        if stamped:
            stamp += offset
            self._delay = received - stamp
        else:
            stamp = received + (offset if self._delay is None or abs(self._delay) > SECOND else -self._delay)
        if not -LAST_TIME <= stamp <= LAST_TIME - 2 * SECOND:
            raise MessageError(f"the stamp {stamp / SECOND:.0f} s is outside the range of ROS times")
        return stamp, stamped

    def _resize(self, settings: DetectorSettings, size: tuple[int, int]) -> Array | None:
        if not all(size):
            raise MessageError(
                f"box_space {settings.box_space} needs the image's size. Set image_size, or publish camera_info"
            )
        if size == self._mapped_size:
            return None
        known, (old_scale, old_shift) = all(self._mapped_size), self._mapping
        self._mapped_size, self._mapping = size, to_image(settings, size)
        zoom = (self._mapping[0] / old_scale)[:2]
        return np.c_[np.diag(zoom), self._mapping[1][:2] - zoom * old_shift[:2]] if known else None
