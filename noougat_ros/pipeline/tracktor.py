"""One camera's pipeline with images in place of detections. All that it publishes goes through `Pipeline`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.detections import Detections
from noougat_ros.pipeline.camera import Driver, Pipeline
from noougat_ros.pipeline.intake import Sighting
from noougat_ros.pipeline.tracktor_settings import TracktorPipelineSettings
from noougat_ros.tracking.tracks import Array
from noougat_ros.vision.tracktor.settings import AllSettings
from noougat_ros.vision.tracktor.tracker import Scene, Tracktor

SAME_SHOT = SECOND // 20
"""Nanoseconds within which outside detections belong to an image."""


class Shot(NamedTuple):
    """An image that has been taken in. The sighting's boxes are the outside proposals, if any."""

    image: Array
    sighting: Sighting
    received: int


def no_proposals(stamp: int, frame_id: str) -> Detections:
    """The message that stands for an image's header."""
    return Detections(stamp, frame_id, np.zeros((0, 4)), np.zeros(0), [])


class TracktorPipeline(Pipeline):
    """Each image goes through `admit`, `examine` and `track`. Only `examine` is slow, and another thread may run it."""

    settings: TracktorPipelineSettings
    tracker: Tracktor

    @property
    def driver(self) -> Driver:
        return Driver("camera", "images") if self.settings.proposals == "own" else super().driver

    def _make_tracker(self) -> Tracktor:
        tracker = Tracktor(**self.settings.part(AllSettings))
        tracker.examine(np.zeros((64, 64, 3), np.uint8))  # torch sets itself up on its first run
        return tracker

    def admit(self, image: Array, message: Detections, received: int) -> Shot | None:
        """Take in an image with its header or its outside detections. A bad one is counted and gives None."""
        try:
            self.camera_info((image.shape[1], image.shape[0]), self._intake.camera_frame)
            settings = dataclasses.replace(self.settings, classes=())  # they are not the outside detector's
            seen = self._intake.read(message, received, settings, self.image_size)
            self.tracker.observe(seen.stamp / SECOND, image)
        except ValueError as error:
            self.refuse(error)
            return None
        if settings.proposals == "outside":
            self._intake.review(message, seen, settings)
        elif not seen.stamped:
            self.health.note("zero_stamps", "Images have a zero stamp, so their receive time stands in")
        return Shot(image, seen, received)

    def examine(self, shot: Shot) -> Scene:
        return self.tracker.examine(shot.image, detect=self.settings.proposals == "own")

    def track(self, shot: Shot, scene: Scene) -> None:
        step = self.tracker.step(shot.sighting.stamp / SECOND, scene, shot.sighting.boxes)
        found = {name: getattr(step, name) for name in ("boxes", "scores", "classes", "camera_motion")}
        if self._waiting or step.tracks.stamp != self.tracks.stamp:
            history = self.tracker.prepare_for_images().history
            if self._windowed and (index := history.of_frame(step.tracks.stamp)) >= 0:
                self._windowed.glimpse(history.glimpses[index])
            self._publish_frame(shot.sighting._replace(poses=None, **found), step.tracks, shot.received)
        self._note_tracker_faults()

    def refuse(self, error: Exception) -> None:
        self.health.note("refused_messages", f"A frame was refused: {error}")

    def note_unpaired(self) -> None:
        text = "Outside detections were dropped for having no image. Have their detector copy its image's header"
        self.health.note("unpaired_detections", text)

    def configure(self, values: Mapping[str, Any]) -> None:
        self.tracker.configure(**self.settings.changed(values).part(AllSettings))
        super().configure(values)
