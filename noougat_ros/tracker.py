"""The library's face: `Tracker` for now, `WindowTracker` and `track_sequence` for later but better."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from noougat_ros.tracking.intake import checked_stamp
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings
from noougat_ros.tracking.tracks import Counts, Frame, Tracks
from noougat_ros.tracking.windows import OfflineTracker

if TYPE_CHECKING:
    from noougat_ros.vision.glimpses import Glimpse
    from noougat_ros.vision.sight import Sight

_REHEARSAL = Frame(0.0, [[8.0, 8.0, 40.0, 40.0]], [1.0], embeddings=[[1.0, 0.0]])


@dataclasses.dataclass(frozen=True)
class _AllSettings(WindowSettings, TrackerSettings):
    pass


class _Base:
    """Making a tracker compiles or loads all that boxes need, so that the first frame is as quick as the rest."""

    _engine: OnlineTracker | OfflineTracker

    def __init__(self, settings: TrackerSettings) -> None:
        networks = Networks.load(settings.weights)
        rehearsal = self._assemble(settings, networks)
        rehearsal.push(_REHEARSAL)
        rehearsal.push(_REHEARSAL._replace(stamp=0.1))
        rehearsal.flush()
        self._engine = self._assemble(settings, networks)
        self._sight: Sight | None = None
        if settings.appearance not in ("colour", "off"):
            self.prepare_for_images()  # a bad model file is refused now

    def _assemble(self, settings: Any, networks: Networks) -> OnlineTracker | OfflineTracker:
        return OnlineTracker(settings, networks)

    @property
    def settings(self) -> TrackerSettings:
        return self._engine.settings

    @property
    def counts(self) -> Counts:
        return self._engine.intake.counts

    def configure(self, **settings: Any) -> None:
        """Change live settings from the next frame on, keeping the tracks."""
        self._engine.settings = self.settings.changed(settings)

    def reset(self) -> None:
        """Forget all tracks, images and waiting frames. Ids are not given out again."""
        self._engine.reset()
        if self._sight:
            self._sight.reset()

    def observe(self, stamp: float, image: Any) -> None:
        """Take in a camera frame, BGR or grey, as soon as it arrives: before its detections, and with their stamp.

        Images give the camera's motion and appearance, unless the caller does, and forecasts start from the newest one.
        A blank, late or repeated image is passed over.
        """
        sight, outlook = self.prepare_for_images(), self._engine.outlook
        if isinstance(self._engine, OnlineTracker) and outlook and sight.history.glimpses:
            objects = outlook.at(sight.history.glimpses[-1].stamp).boxes
        else:
            objects = self._engine.intake.confident_boxes()
        if glimpse := sight.eye.look(stamp, image, objects, self.settings):
            sight.history.add(glimpse)

    def remember(self, glimpse: "Glimpse") -> None:
        """The quick half of `observe`, for callers who run a `vision.glimpses.Eye` in another thread or process."""
        self.prepare_for_images().history.add(glimpse)

    def prepare_for_images(self) -> "Sight":
        """Load and compile what images need. The first `observe` does so otherwise."""
        if self._sight is None:
            from noougat_ros.vision.sight import Sight

            sight = Sight(self.settings)
            sight.rehearse(OnlineTracker(TrackerSettings(), self._engine.networks), _REHEARSAL)
            self._sight, self._engine.intake.sight = sight, sight.read
        return self._sight


class Tracker(_Base):
    """Follows the objects of one camera. The keyword arguments are the fields of `TrackerSettings`.

    Trackers share no state; each is for one thread at a time.
    """

    _engine: OnlineTracker

    def __init__(self, **settings: Any) -> None:
        super().__init__(TrackerSettings.of(settings))

    def update(
        self,
        stamp: float,
        boxes: Any,
        scores: Any,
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
            scores: (n,) on any scale where more is surer.
            classes: n labels of any hashable kind. If None, all are 0.
            embeddings: (n, length) appearance vectors, on any scale. A row of zeros or NaN means none for that box.
            camera_motion: 2x3 affine map from the previous frame's pixels to this one's.
        """
        return self._engine.push(Frame(stamp, boxes, scores, classes, camera_motion, embeddings))[0]

    def forecast(self, stamp: float) -> Tracks:
        """The objects of the last update, in the same rows, where they will be at `stamp`. This changes nothing.

        The result's own stamp is the time really predicted for: from the last frame's to `MAX_HORIZON` after it.
        """
        stamp = checked_stamp(stamp)
        fresher = self._sight.outlook(self._engine, stamp) if self._sight else None
        return fresher.at(stamp) if fresher else self._engine.forecast(stamp)


class WindowTracker(_Base):
    """Takes frames one at a time and hands out results a window at a time, one for each frame, in order.

    The keyword arguments are the fields of `WindowSettings` and `TrackerSettings`.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(_AllSettings.of(settings))

    def _assemble(self, settings: Any, networks: Networks) -> OnlineTracker | OfflineTracker:
        online = settings.window == 1 and settings.graph == "bipartite"
        return OnlineTracker(settings, networks) if online else OfflineTracker(settings, networks, settings)

    def push(
        self,
        stamp: float,
        boxes: Any,
        scores: Any,
        classes: Any = None,
        *,
        embeddings: Any = None,
        camera_motion: Any = None,
    ) -> list[Tracks]:
        """Take in a frame, as `Tracker.update` does, and return the results that have become final."""
        return self._engine.push(Frame(stamp, boxes, scores, classes, camera_motion, embeddings))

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
