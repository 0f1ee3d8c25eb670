"""`Tracker`, which answers each frame at once."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.frames import SensorFrame
from noougat_ros.tracking.aiming import TargetEstimate
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.prediction import Prediction
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Tracks
from noougat_ros.tracking.validation import checked_stamp
from noougat_ros.tracking.viewpoint import Viewpoint, compile_turning

from .base import FIRST_FRAME, TrackerBase


class Tracker(TrackerBase):
    """Follows the objects of one camera. The keyword arguments are the fields of `TrackerSettings`.

    Trackers share no state; each is for one thread at a time.
    """

    _engine: OnlineTracker

    def __init__(self, *, camera: Camera | None = None, **settings: Any) -> None:
        super().__init__(TrackerSettings.of(settings), WindowSettings())
        compile_turning(self._engine.networks, FIRST_FRAME)
        self._turns, self._viewpoint = self._engine.validator.turns, Viewpoint(self._engine, self.caught_up)
        if camera is not None:
            self.set_camera(camera)

    @property
    def camera(self) -> Camera | None:
        return self._turns.camera

    @property
    def followed(self) -> int | None:
        """The id that `follow` chose, until it is let go or tracking starts afresh."""
        return self._engine.follower.id

    def set_camera(self, camera: Camera) -> None:
        """Give or change the calibration, as after zooming. Tracks are kept. It sets an `image_size` that is unset."""
        if not isinstance(camera, Camera):
            raise ValueError(f"camera must be a Camera, such as Camera.from_info(message); got {type(camera).__name__}")
        if not all(self.settings.image_size) or (self.camera and self.camera.size == self.settings.image_size):
            self.follow_size(camera.size)
        self._turns.set_camera(camera)

    def move(self, stamp: float, pose: Any) -> None:
        """Take in the robot's pose as soon as it is known, at any rate: 4x4, from the base frame to the world.

        The camera's turning then no longer moves the tracks, and forecasts use it as far as poses reach.
        """
        if not self.camera:
            raise ValueError("move needs the camera's calibration: use Tracker(camera=Camera(...)), or set_camera")
        self._turns.move(checked_stamp(stamp), pose)

    def turn_between(self, start: float, stop: float) -> Array | None:
        """The nearest thing to the camera's turn that a `camera_motion` can hold, or None if none is near."""
        turn = self._turns.between(start, stop)
        fit = turn.similarity()[:2] if turn else None
        return fit if fit is not None and 0.5 < np.linalg.det(fit[:, :2]) < 2 else None

    def reset(self) -> None:
        """Forget all tracks, images and poses. Ids are not given out again."""
        super().reset()
        self._turns.clear()

    @property
    def stamp(self) -> float:
        """That of the newest frame, or -inf."""
        return self._engine.validator.stamp

    @property
    def remembered_ids(self) -> set[int]:
        """Of every object that may yet return, listed or not."""
        target = self.target(self.stamp) if self._engine.prediction else None
        followed = [target.id] if target and target.state != "lost" else []
        return {*self._engine.predictor.tracks["id"].tolist(), *followed}

    def update(
        self,
        stamp: float,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        embeddings: Any = None,
        camera_motion: Any = None,
    ) -> Tracks:
        """Take in one frame's detections, and return the objects at its stamp.

        Args:
            stamp: When the frame was captured, in seconds. A frame no newer than the last is dropped and counted, and
                gets the remembered objects; a step back of over a second starts tracking afresh.
            boxes: (n, 4) x1, y1, x2, y2 in pixels. Invalid ones are dropped and counted.
                Or supervision's `Detections` or an Ultralytics result, with no scores or classes.
            scores: (n,) on any scale where more is surer.
            classes: n labels of any hashable kind. If None, all are 0.
            embeddings: (n, length) appearance vectors, on any scale. A row of zeros or NaN means none for that box.
            camera_motion: 2x3 affine map from the previous frame's pixels to this one's.
        """
        frame = self._frame(stamp, boxes, scores, classes, camera_motion, embeddings)
        return self._viewpoint.turned(self._engine.push(frame, self.images)[0])

    def step(self, frame: SensorFrame) -> Tracks:
        """`update`, for the pipeline."""
        return self._viewpoint.turned(self._engine.push(self._input(frame), self.images, frame.identities)[0])

    def skip(self, frame: SensorFrame) -> None:
        """Check and count a frame as `step` does, where nobody needs its objects."""
        self._engine.validator.admit(self._input(frame), frame.image_size)

    def forecast(self, stamp: float) -> Tracks:
        """The objects of the last update, in the same rows, where they will be at `stamp`. This changes nothing.

        The result's own stamp is the time really predicted for: from the last frame's to `MAX_HORIZON` after it.
        """
        return self._viewpoint.forecast(checked_stamp(stamp))

    def follow(self, track_id: int | None) -> None:
        """Keep this object under its id for `follow_time` out of sight, and search for it meanwhile. None lets go.

        One object is followed at a time. An id that the tracker does not know raises ValueError and changes nothing.
        """
        self._engine.follower.follow(track_id)

    def target(self, stamp: float) -> TargetEstimate | None:
        """Where the followed object is at `stamp`, from where the camera points then. None if nothing is followed."""
        return self._viewpoint.target(checked_stamp(stamp))

    def caught_up(self, stamp: float) -> Prediction | None:
        """The objects as the newest image up to `stamp` shows them, if there is one that can tell."""
        known = self._engine.prediction if self.settings.forecaster == "learned" else None
        return self.images.catch_up(known, stamp) if self.images and known else None
