"""From a detector's own habits to a frame in image pixels with a capture time."""

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.messages.cdr import LAST_TIME, MessageError
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import DetectorSettings

_NORMALIZED_LIMIT = 2.0  # normalized boxes may overhang the image; boxes in pixels go far beyond this


def to_image(settings: DetectorSettings, image_size: tuple[int, int]) -> tuple[Array, Array]:
    """The scale and shift that take x1, y1, x2, y2 from the detector's space to the image."""
    image = np.array(image_size * 2, float)
    network = np.array((1, 1, 1, 1) if settings.box_space == "normalized" else settings.network_size * 2, float)
    scale = image / network
    if settings.box_space.startswith("letterbox"):
        scale[:] = scale.max()
    return scale, (image - network * scale) / 2 if settings.box_space == "letterbox" else np.zeros(4)


class DetectionAdapter:
    """Remembers what it needs of earlier messages, and points out likely mistakes in the settings."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._delay: int | None = None  # of the last stamped message, from capture to receipt
        self._any_kept = False
        self._mapped_size = (0, 0)
        self._mapping = np.ones(4), np.zeros(4)

    def adapt(self, frame: SensorFrame, settings: DetectorSettings, messages: str = "detections") -> SensorFrame:
        """Raises MessageError if the frame cannot be placed in time or in the image."""
        self._review(frame.boxes.max(initial=0.0), settings)
        stamp, stamped = self._capture_time(frame.stamp, frame.received, round(settings.stamp_offset * SECOND))
        if not stamped:
            text = "have a zero stamp, so their receive time stands in and their latency is unknown"
            self._health.note("zero_stamps", f"{messages.capitalize()} {text}. Give them the image's capture time")
        if settings.classes:
            frame = self._filtered(frame, settings.classes)
        if settings.box_space != "image":
            motion = self._resize(settings, frame.image_size)
            with np.errstate(over="ignore"):
                boxes = frame.boxes * self._mapping[0] + self._mapping[1]
            frame = frame._replace(boxes=boxes, camera_motion=frame.camera_motion if motion is None else motion)
        self._any_kept |= len(frame.boxes) > 0
        return frame._replace(stamp=stamp, stamped=stamped, frame_id=frame.frame_id or frame.camera_frame)

    def refuse(self, error: ValueError) -> None:
        self._health.note("refused_messages", f"A message was refused: {error}")

    def _filtered(self, frame: SensorFrame, wanted: tuple[str, ...]) -> SensorFrame:
        rows = np.flatnonzero([label in wanted for label in frame.classes])
        if len(frame.boxes) and not (len(rows) or self._any_kept):
            found = sorted(set(frame.classes))[:10]
            self._health.note("unmatched_frames", f"classes is {list(wanted)}, but so far only {found} came")
        poses, classes = (
            None if frame.poses is None else frame.poses[rows],
            [frame.classes[row] for row in rows.tolist()],
        )
        return frame._replace(
            boxes=frame.boxes[rows], scores=frame.scores[rows], classes=classes, poses=poses, rows=rows
        )

    def _review(self, largest: float, settings: DetectorSettings) -> None:
        if settings.box_space != "normalized" and 0 < largest <= _NORMALIZED_LIMIT and min(settings.network_size) != 1:
            self._health.note("tiny_boxes", "All boxes lie within about 0 to 1. Set box_space to normalized")
        if settings.box_space == "normalized" and largest > _NORMALIZED_LIMIT:
            self._health.note("huge_boxes", f"box_space is normalized, but boxes reach {largest:.0f}. Are they pixels?")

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
        """The rescaling since the last frame, if the image's size has changed."""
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
