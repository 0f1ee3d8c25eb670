"""From a detector's own habits to a frame in image pixels with a capture time."""

from collections.abc import Sequence

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.messages.cdr import LAST_TIME, MessageError
from noougat_ros.pipeline.box_spaces import outside, to_image, wrong_unit
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.mixing import MixingCheck
from noougat_ros.pipeline.settings import DetectorSettings

_PER_BOX = ("boxes", "scores", "poses", "boxes_3d")


class DetectionAdapter:
    """Remembers what it needs of earlier messages, and reports as faults what would make objects go missing."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._delay: int | None = None  # of the last stamped message, from capture to receipt
        self._mixing, self._classes = MixingCheck(), ClassMap((), (), ())
        self._class_settings: tuple[Sequence[str], ...] = ()
        self._mapped_size, self._lost_box = (0, 0), False
        self._mapping = np.ones(4), np.zeros(4)
        outside(np.ones((1, 4)), DetectorSettings(), (1, 1))  # compiles now, and not when the image's size comes

    def adapt(
        self,
        frame: SensorFrame,
        settings: DetectorSettings,
        messages: str = "detections",
        publishers: Sequence[str] = (),
    ) -> SensorFrame:
        """Raises MessageError if the frame cannot be placed in time or in the image."""
        stamp, stamped = self._capture_time(frame.stamp, frame.received, round(settings.stamp_offset * SECOND))
        if not stamped:
            text = "have a zero stamp, so their receive time stands in and their latency is unknown"
            self._health.note("zero_stamps", f"{messages.capitalize()} {text}. Give them the image's capture time")
        if stamp != frame.stamp or stamped != frame.stamped:
            frame = frame._replace(stamp=stamp, stamped=stamped)
        if settings.classes or settings.class_names or settings.class_groups:
            frame = self._classified(frame, settings)
        frame = frame._replace(image_size=(0, 0)) if frame.space == "ground" else self._in_image(frame, settings)
        if mixed := self._mixing.review(frame, publishers):
            self._health.fault("mixed_messages", mixed)
        if len(frame.boxes):
            self._health.mended("refused_messages")
        return frame if frame.frame_id or not frame.camera_frame else frame._replace(frame_id=frame.camera_frame)

    def review_invalid(self, frame: SensorFrame, count: int) -> None:
        """Report the `count` boxes of a tracked frame that could not be used.

        Some detectors pad their lists with empty boxes of score 0. One bad box among good ones may be clutter.
        """
        lost_before, self._lost_box = self._lost_box, False
        if count:
            padding = (frame.scores <= 0) & (frame.boxes[:, 2:] == frame.boxes[:, :2]).any(axis=1)
            self._lost_box = count > padding.sum()
            blinding = self._lost_box and (lost_before or count == len(padding))
            text = "Boxes were dropped for having no area, or a coordinate or score that is not finite"
            (self._health.fault if blinding else self._health.note)("invalid_boxes", text, count)

    def reset(self) -> None:
        self._mixing, self._lost_box = MixingCheck(), False

    def refuse(self, error: ValueError) -> None:
        self._health.fault("refused_messages", f"A message was refused: {error}")

    def _classified(self, frame: SensorFrame, settings: DetectorSettings) -> SensorFrame:
        """With the names that are tracked, and without the classes that are not."""
        if self._class_settings != (chosen := (settings.classes, settings.class_names, settings.class_groups)):
            self._class_settings, self._classes = chosen, ClassMap(*chosen)
            self._health.mended("unmatched_classes")
        names = list(map(self._classes.name, frame.classes))
        if None not in names:
            return frame._replace(classes=names)
        left_out = sorted({str(label) for label, name in zip(frame.classes, names, strict=True) if name is None})
        if mistake := next(filter(None, map(self._classes.mismatch, left_out)), ""):
            self._health.fault("unmatched_classes", mistake)
        elif not self._classes.has_matched:
            text = f"classes is {list(settings.classes)}, but so far only {left_out[:10]} came"
            self._health.note("unmatched_frames", text)
        rows = np.flatnonzero([name is not None for name in names])
        kept = {field: values[rows] for field in _PER_BOX if (values := getattr(frame, field)) is not None}
        return frame._replace(classes=[name for name in names if name is not None], rows=rows, **kept)

    def _in_image(self, frame: SensorFrame, settings: DetectorSettings) -> SensorFrame:
        mistake = wrong_unit(frame, settings)
        if settings.box_space != "image":
            motion = self._resize(settings, frame.image_size)
            with np.errstate(over="ignore"):
                boxes = frame.boxes * self._mapping[0] + self._mapping[1]
            frame = frame._replace(boxes=boxes, camera_motion=frame.camera_motion if motion is None else motion)
        if mistake:
            self._health.fault(*mistake)
        elif misplaced := outside(frame.boxes, settings, frame.image_size):
            self._health.fault("boxes_outside_image", misplaced)
        return frame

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
