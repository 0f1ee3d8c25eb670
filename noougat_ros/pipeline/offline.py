"""The pipeline for a replay that keeps only the results of its windows."""

import dataclasses
from typing import Any

from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.pipeline.camera import Pipeline
from noougat_ros.pipeline.intake import Sighting
from noougat_ros.tracking import intake
from noougat_ros.tracking.tracks import Counts, Frame, Tracks


class OfflinePipeline(Pipeline):
    """Frames are refused, dropped and counted as ever, but not tracked online.

    So there are no forecasts, no `forecast_id`s, and no rough boxes for the work on images.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._gate = intake.Intake()
        super().__init__(*arguments, **options)

    @property
    def counts(self) -> Counts:
        return self._gate.counts

    def reset(self) -> None:
        self._gate.reset()
        super().reset()

    def _track(self, seen: Sighting) -> Tracks:
        self._gate.admit(Frame(seen.stamp / SECOND, seen.boxes, seen.scores, None, seen.camera_motion), seen.image_size)
        return dataclasses.replace(self.tracks, stamp=self._gate.stamp)
