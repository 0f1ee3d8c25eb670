"""What the online tracker and the window tracker share: settings, images, and the forms that input takes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.core.frames import SensorFrame
from noougat_ros.tracking.foreign import unpacked
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Counts, Frame
from noougat_ros.tracking.windows import OfflineTracker

if TYPE_CHECKING:
    from noougat_ros.vision.cues import VisualCues

FIRST_FRAME = Frame(0.0, [[8.0, 8.0, 40.0, 40.0]], [1.0], embeddings=[[1.0, 0.0]])  # made up, to compile on


class TrackerBase:
    """Making a tracker compiles or loads all that boxes need, so that the first frame is as quick as the rest."""

    def __init__(self, settings: TrackerSettings, windows: WindowSettings) -> None:
        networks, online = Networks.load(settings.weights), windows.window == 1 and windows.graph == "bipartite"
        trial, self._engine = (
            OnlineTracker(settings, networks) if online else OfflineTracker(settings, networks, windows)
            for _ in range(2)
        )
        trial.push(FIRST_FRAME)
        trial.push(FIRST_FRAME._replace(stamp=0.5))  # late enough for a window to be reviewed
        trial.flush()
        self.images: VisualCues | None = None
        if settings.appearance not in ("colour", "off"):
            self.visual_cues()  # a bad model file is refused now

    @property
    def settings(self) -> TrackerSettings:
        return self._engine.settings

    @property
    def counts(self) -> Counts:
        return self._engine.validator.counts

    def configure(self, **settings: Any) -> None:
        """Change live settings from the next frame on, keeping the tracks."""
        self._engine.settings = self.settings.changed(settings)

    def reset(self) -> None:
        """Forget all tracks, images and waiting frames. Ids are not given out again."""
        self._engine.reset()
        if self.images:
            self.images.reset()

    def observe(self, stamp: float, image: Any) -> None:
        """Take in a camera frame, BGR or grey, as soon as it arrives: before its detections, and with their stamp.

        Images give the camera's motion and appearance, unless the caller does, and forecasts start from the newest one.
        A blank, late or repeated image is passed over.
        """
        cues, prediction = self.visual_cues(), self._engine.prediction
        if isinstance(self._engine, OnlineTracker) and prediction and cues.history.images:
            boxes = prediction.at(cues.history.images[-1].stamp).boxes
        else:
            boxes = self._engine.validator.confident_boxes()
        cues.observe(stamp, image, boxes, self.settings.image_size)

    def visual_cues(self) -> "VisualCues":
        """What is known from images. The first call loads and compiles what they need."""
        if self.images is None:
            from noougat_ros.vision.cues import VisualCues  # OpenCV is slow to import

            trial = OnlineTracker(TrackerSettings(), self._engine.networks)
            cues = VisualCues(self.settings, trial.networks)
            for step, image in enumerate(np.random.default_rng(0).integers(0, 9, (2, 64, 64), np.uint8)):
                image[:32] += 200
                cues.observe(step / 10, image, np.empty((0, 4)), (0, 0))
            trial.push(FIRST_FRAME._replace(embeddings=None), cues)
            assert trial.prediction
            cues.catch_up(trial.prediction, 0.2)
            cues.reset()
            self.images = cues
        return self.images

    def follow_size(self, image_size: tuple[int, int]) -> None:
        if image_size != self.settings.image_size:
            self.configure(image_size=image_size)

    def _frame(self, stamp: float, boxes: Any, scores: Any, classes: Any, motion: Any, embeddings: Any) -> Frame:
        if scores is None:
            boxes, scores, classes, image_size = unpacked(boxes, classes)
            if all(image_size):
                self.follow_size(image_size)
        return Frame(stamp, boxes, scores, classes, motion, embeddings)

    def _input(self, frame: SensorFrame) -> Frame:
        self.follow_size(frame.image_size)
        detections = frame.boxes, frame.scores, frame.classes
        return Frame(frame.stamp / SECOND, *detections, frame.camera_motion, frame.embeddings)
