"""The library's face: `Tracker` for now, `WindowTracker` and `track_sequence` for later but better."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.camera import Camera
from noougat_ros.core.frames import SensorFrame
from noougat_ros.core.settings import Settings, group
from noougat_ros.tracking.aiming import TargetEstimate
from noougat_ros.tracking.foreign import unpacked
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.prediction import Prediction
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Counts, Frame, Tracks
from noougat_ros.tracking.validation import checked_stamp
from noougat_ros.tracking.viewpoint import Viewpoint, compile_turning
from noougat_ros.tracking.windows import OfflineTracker

if TYPE_CHECKING:
    from noougat_ros.vision.cues import VisualCues

_FIRST_FRAME = Frame(0.0, [[8.0, 8.0, 40.0, 40.0]], [1.0], embeddings=[[1.0, 0.0]])  # made up, to compile on


@dataclasses.dataclass(frozen=True)
class _WindowTrackerSettings(Settings):
    tracker: TrackerSettings = group(TrackerSettings)
    windows: WindowSettings = group(WindowSettings)


class _Base:
    """Making a tracker compiles or loads all that boxes need, so that the first frame is as quick as the rest."""

    def __init__(self, settings: TrackerSettings, windows: WindowSettings) -> None:
        networks, online = Networks.load(settings.weights), windows.window == 1 and windows.graph == "bipartite"
        trial, self._engine = (
            OnlineTracker(settings, networks) if online else OfflineTracker(settings, networks, windows)
            for _ in range(2)
        )
        trial.push(_FIRST_FRAME)
        trial.push(_FIRST_FRAME._replace(stamp=0.1))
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
            trial.push(_FIRST_FRAME._replace(embeddings=None), cues)
            assert trial.prediction
            cues.catch_up(trial.prediction, 0.2)
            cues.reset()
            self.images = cues
        return self.images

    def follow_size(self, image_size: tuple[int, int]) -> None:
        if image_size != self.settings.image_size:
            self.configure(image_size=image_size)

    def _frame(self, stamp: float, boxes: Any, scores: Any, classes: Any, *cues: Any) -> Frame:
        if scores is None:
            boxes, scores, classes, image_size = unpacked(boxes, classes)
            if all(image_size):
                self.follow_size(image_size)
        return Frame(stamp, boxes, scores, classes, *cues)

    def _input(self, frame: SensorFrame) -> Frame:
        self.follow_size(frame.image_size)
        detections = frame.boxes, frame.scores, frame.classes
        return Frame(frame.stamp / SECOND, *detections, frame.camera_motion, frame.embeddings)


class Tracker(_Base):
    """Follows the objects of one camera. The keyword arguments are the fields of `TrackerSettings`.

    Trackers share no state; each is for one thread at a time.
    """

    _engine: OnlineTracker

    def __init__(self, *, camera: Camera | None = None, **settings: Any) -> None:
        super().__init__(TrackerSettings.of(settings), WindowSettings())
        compile_turning(self._engine.networks, _FIRST_FRAME)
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


class WindowTracker(_Base):
    """Takes frames one at a time and hands out results a window at a time, one for each frame, in order.

    The keyword arguments are the fields of `WindowSettings` and `TrackerSettings`.
    """

    def __init__(self, **settings: Any) -> None:
        chosen = _WindowTrackerSettings.of(settings)
        super().__init__(chosen.tracker, chosen.windows)

    def push(
        self,
        stamp: float,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        embeddings: Any = None,
        camera_motion: Any = None,
    ) -> list[Tracks]:
        """Take in a frame, as `Tracker.update` does, and return the results that have become final."""
        return self._engine.push(self._frame(stamp, boxes, scores, classes, camera_motion, embeddings), self.images)

    def step(self, frame: SensorFrame) -> list[Tracks]:
        """`push`, for the pipeline."""
        return self._engine.push(self._input(frame), self.images)

    def flush(self) -> list[Tracks]:
        """The results for all frames still waiting. Tracking can go on afterwards."""
        return self._engine.flush()


def track_sequence(frames: Iterable[Any], window: int = 256, **settings: Any) -> Iterator[Tracks]:
    """Yield a result for each frame, tracking `window` frames together. The settings are `WindowTracker`'s.

    A frame is a `Frame`, a tuple of its first fields, or a mapping or any other record that has them by name.
    """
    return _results(WindowTracker(window=window, **settings), frames)


def _results(tracker: WindowTracker, frames: Iterable[Any]) -> Iterator[Tracks]:
    for frame in map(_as_frame, frames):
        if frame.image is not None:
            tracker.observe(frame.stamp, frame.image)
        yield from tracker.push(*frame[:4], embeddings=frame.embeddings, camera_motion=frame.camera_motion)
    yield from tracker.flush()


def _as_frame(item: Any) -> Frame:
    try:
        if hasattr(item, "stamp"):
            return Frame(**{name: getattr(item, name) for name in Frame._fields if hasattr(item, name)})
        return Frame(**item) if hasattr(item, "keys") else Frame(*item)
    except TypeError as error:
        raise ValueError(f"Each frame must be (stamp, boxes, scores, classes) or a Frame: {error}") from error
