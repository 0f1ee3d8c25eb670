"""Tracktor as a pipeline's source: images in, frames of detections out."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.pipeline.pipeline import Pipeline, Sensor
from noougat_ros.pipeline.settings import DetectorSettings
from noougat_ros.tracktor.regression import BoxRegressor, DetectorOutput
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.vision.image_features import BLANK

_SAMPLING = 4  # pixels between those that show whether an image is blank


class TracktorSource:
    """Each image goes through `admit`, `examine` and `detected`. Only `examine` is slow, and any thread may run it."""

    def __init__(self, pipeline: Pipeline, settings: TracktorSettings) -> None:
        self._pipeline, self._regressor = pipeline, BoxRegressor(pipeline.tracker, settings)
        self.outside = settings.proposals == "outside"
        pipeline.sensor = Sensor() if self.outside else Sensor("camera", "images")
        self.configure(settings, pipeline.settings.detections)
        self.examine(np.zeros((64, 64, 3), np.uint8))  # torch sets itself up on its first run

    def configure(self, settings: TracktorSettings, detections: DetectorSettings) -> None:
        classes = ClassMap(detections.classes, detections.class_names, detections.class_groups)
        self._regressor.configure(settings.algorithm, classes.among(self._regressor.detector.classes))
        self._classes = classes
        self._detections = dataclasses.replace(detections, classes=())  # they are not the outside detector's

    def admit(self, image: Array, frame: SensorFrame) -> SensorFrame | None:
        """Take in an image, with its header or its outside detections as `frame`. A bad one is counted."""
        pipeline, size = self._pipeline, (image.shape[1], image.shape[0])
        try:
            frame = _in_pixels(frame)._replace(image_size=size)
            frame = pipeline.adapter.adapt(frame, self._detections, pipeline.sensor.messages, pipeline.publishers)
            pipeline.tracker.follow_size(size)
            pipeline.tracker.observe(frame.stamp / SECOND, image)
        except ValueError as error:
            pipeline.adapter.refuse(error)
            return None
        if np.ptp(image[::_SAMPLING, ::_SAMPLING], axis=(0, 1)).max() < BLANK:
            pipeline.health.fault(
                "blank_images", "The image is blank, so nothing can be detected. Is the lens covered?"
            )
        return frame

    def examine(self, image: Array) -> DetectorOutput:
        return self._regressor.examine(image, detect=not self.outside)

    @contextmanager
    def detected(self, frame: SensorFrame, output: DetectorOutput) -> Iterator[SensorFrame]:
        """The admitted frame with Tracktor's boxes, to be tracked inside the block."""
        found = self._regressor.find(frame.stamp / SECOND, output, frame.boxes)
        found = found._replace(classes=[self._classes.name(label) or label for label in found.classes])
        yield frame._replace(poses=None, boxes_3d=None, **found._asdict())
        self._regressor.follow()


def _in_pixels(frame: SensorFrame) -> SensorFrame:
    if frame.space != "ground":
        return frame
    if len(frame.boxes):
        raise ValueError("its boxes are in metres, and Tracktor needs proposals in the camera's image")
    return frame._replace(space="image")
