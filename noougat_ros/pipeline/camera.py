"""One camera's pipeline: detections in; the planner's boxes first, then the rest."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import noougat_ros
from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.messages.detections import Detections, decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import ForecastArray, Status, encode_forecasts
from noougat_ros.pipeline.briefing import Briefing, rough_boxes
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.intake import Intake, Sighting
from noougat_ros.pipeline.outputs import FORECASTS, PREDICTED, Outputs, indexed_by_message, remembered
from noougat_ros.pipeline.pairing import Pairing
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.windowed import Defer, Windowed
from noougat_ros.tracking.settings import MAX_HORIZON, TrackerSettings
from noougat_ros.tracking.tracks import Array, Counts, Tracks

if TYPE_CHECKING:
    from noougat_ros.formats.recordings import Picture
    from noougat_ros.pipeline.looking import Looker
    from noougat_ros.vision.glimpses import Glimpse

HEARTBEAT = SECOND // 10
"""Nanoseconds between outputs while the detector is silent."""

_LOG = logging.getLogger(__name__)
_MAX_HORIZON = round(MAX_HORIZON * SECOND)
_CLOCK_SLACK = 3 * SECOND // 20  # a simulator's clock may tick at only 10 Hz, and so trail its own stamps
_OVERDUE_INTERVALS = 2.5
_TRACKER_FAULTS = {
    "late_frames": "A message was dropped because a newer one had been tracked. Are two {source}s on one topic?",
    "repeated_frames": "A message was dropped because it had the stamp of the one before. Is the camera frozen?",
    "invalid_boxes": "Boxes were dropped for having no area, or a coordinate or score that is not finite",
    "restarts": "The stamps stepped back by over a second, so tracking starts afresh",
}


class Driver(NamedTuple):
    """What sets a pipeline's pace, in the words of its warnings."""

    source: str
    messages: str


class Pipeline:
    """Feed it `detections` as they arrive, and call `tick` whenever the clock reaches `due`. Times are nanoseconds.

    With `use_images`, also feed it each `image`, or the `glimpse` that a `Looker` elsewhere has made of it.
    It is ready when made: every kernel that it uses has been compiled. It is not thread-safe.

    Attributes:
        sighting: The newest frame that was tracked.
        tracks: The online tracker's objects at the newest frame.
        health: Counts of drops, rejections and warnings by cause.
        pairing: How the images fit the frames.
    """

    def __init__(
        self,
        settings: PipelineSettings,
        outputs: Outputs,
        warn: Callable[[str], object] = _LOG.warning,
        defer: Defer | None = None,
        *,
        patient: bool = False,
    ) -> None:
        """`defer` takes window work off the caller's thread. If `patient`, a silence does not end a window early."""
        self._patient = patient
        self.settings = settings
        self.health = Health(warn)
        self.tracker = self._make_tracker()
        if settings.use_images:
            self.tracker.prepare_for_images()
        self.pairing = Pairing(self.health)
        self._looker: Looker | None = None
        self._outputs = outputs
        self._intake = Intake(self.health)
        self._windowed = Windowed(settings, outputs, self.health, defer) if settings.window > 1 else None
        self._camera_size = (0, 0)
        self._heard = self._ticked = 0  # when the last frame was tracked, and when the clock was last read
        self._counts = self.counts
        decode_detections(encode_detections(0, "", np.ones((1, 4)), np.ones(1), [""]))
        self._start()

    @property
    def counts(self) -> Counts:
        return self.tracker.counts

    @property
    def driver(self) -> Driver:
        return Driver("detector", "detections")

    @property
    def image_size(self) -> tuple[int, int]:
        return self.settings.image_size if all(self.settings.image_size) else self._camera_size

    @property
    def due(self) -> int:
        """When `tick` next has something to publish."""
        other = self._next_forecast if self.settings.forecast_rate else self._fresh_image
        return min(self._next_beat, other) if other else self._next_beat

    def status(self, now: int) -> Status:
        if self._waiting:
            return Status.WAITING
        if (now or time.monotonic_ns()) - self._heard >= self.settings.stale_timeout * SECOND:
            return Status.STALE
        age = now - self.sighting.stamp
        in_reach = now and age >= -_CLOCK_SLACK and age + self.settings.lead * SECOND <= _MAX_HORIZON
        return Status.OK if in_reach else Status.HORIZON_CAPPED

    def detections(self, message: bytes | Detections, waited: int = 0, camera_motion: Array | None = None) -> None:
        """Track one message that was received `waited` ago. A bad one is counted and changes nothing."""
        received = (self._outputs.clock() or time.monotonic_ns()) - waited
        try:
            message = message if isinstance(message, Detections) else decode_detections(message)
            seen = self._intake.read(message, received, self.settings, self.image_size, camera_motion)
            tracks = self._track(seen)
        except ValueError as error:
            self._intake.refuse(error)
            return
        if self._waiting or tracks.stamp != self.tracks.stamp:  # a dropped frame leaves the tracker's time as it was
            self._publish_frame(seen, tracks, received)
            self._intake.review(message, seen, self.settings)
            if self.settings.use_images:
                paired = self.counts.frames_without_image == self._counts.frames_without_image
                self.pairing.frame(seen.stamp, paired)
        self._note_tracker_faults()

    def image(self, picture: "Picture") -> None:
        """Do the work on an image here and now. A bad one is counted and changes nothing."""
        if self._looker is None:
            from noougat_ros.pipeline import looking  # OpenCV is slow to import

            self._looker = looking.Looker(self.settings, self.health.note)
        if glimpse := self._looker.look(picture, self.briefing(self._looker.stamp)):
            self.glimpse(glimpse)

    def briefing(self, stamp: float) -> Briefing:
        """For a `Looker` whose last image was at `stamp`, in seconds. This alone may be called from any thread."""
        return Briefing(rough_boxes(self.tracks, stamp), self.image_size)

    def glimpse(self, glimpse: "Glimpse") -> None:
        """Take in a worked image, in microseconds. Any output that it brings is left to `tick`."""
        self.tracker.remember(glimpse)
        if self._windowed:
            self._windowed.glimpse(glimpse)
        self.pairing.image(round(glimpse.stamp * SECOND))
        self._fresh_image = self._outputs.clock()
        if self.settings.box_space != "image" and not all(self.image_size):
            self.camera_info(glimpse.thumbnail.size, self._intake.camera_frame)

    def camera_info(self, image_size: tuple[int, int], frame_id: str = "") -> None:
        """What the camera says of itself. The image_size setting, and the detector's own frame_id, come first."""
        self._intake.camera_frame = frame_id
        if image_size != self._camera_size:
            try:
                self._camera_size = TrackerSettings(image_size=image_size).image_size
            except ValueError as error:
                self.health.note("refused_camera_infos", f"A camera_info was refused: {error}")
            self._configure_trackers()

    def tick(self) -> None:
        """Publish what is due without new input: coasting objects, the status, forecasts by rate or by image."""
        now = self._outputs.clock()
        moment = now or time.monotonic_ns()
        if moment < self._ticked - _CLOCK_SLACK:  # the clock jumped back: carry on from there
            self._heard += moment - self._ticked
            self._next_beat = self._next_forecast = moment
        self._ticked = moment
        beat = moment >= self._next_beat
        if beat:
            self._overdue = True
            stale_at = self._heard + round(self.settings.stale_timeout * SECOND)
            self._next_beat = min(moment + HEARTBEAT, stale_at) if moment < stale_at else moment + HEARTBEAT
        fresh, self._fresh_image = self._fresh_image, 0
        if not self.settings.forecast_rate:
            if beat or (
                fresh and self.status(now) is Status.OK and self.pairing.deserves_output(now - self._predicted)
            ):
                self._predict(now)
        elif moment >= self._next_forecast:
            period = round(SECOND / self.settings.forecast_rate)
            self._next_forecast = moment + period - (moment - self._next_forecast) % period
            self._predict(now)
        if beat:
            self._publish_silence(self.status(now))

    def configure(self, values: Mapping[str, Any]) -> None:
        """Change live settings. A bad value is a ValueError, and nothing changes."""
        self.settings = self.settings.changed(values)
        self._next_forecast = min(self._next_forecast, self._ticked)
        self._configure_trackers()

    def flush(self) -> None:
        """Publish the frames that still wait for their window. Call it at the end of the input."""
        if self._windowed:
            self._windowed.flush()

    def reset(self) -> None:
        """Forget every object. Ids are not reused."""
        self.tracker.reset()
        if self._windowed:
            self._windowed.reset()
        self._start()

    def _make_tracker(self) -> "noougat_ros.Tracker":
        return noougat_ros.Tracker(**self.settings.part(TrackerSettings))

    def _track(self, seen: Sighting) -> Tracks:
        return self.tracker.update(
            seen.stamp / SECOND, seen.boxes, seen.scores, seen.classes, camera_motion=seen.camera_motion
        )

    def _start(self) -> None:
        self.tracks = nothing = self.tracker.forecast(0.0)
        self.sighting = Sighting(0, False, "", (0, 0), nothing.boxes, nothing.scores, [], None, None, None)
        self._waiting, self._overdue = True, False
        self._fresh_image = self._predicted = 0  # when an image came that no output has used, and when the last went
        self.pairing.reset()
        self._interval = float(HEARTBEAT)
        self._heard = self._ticked = self._next_forecast = self._outputs.clock() or time.monotonic_ns()
        self._next_beat = self._heard + round(self.settings.stale_timeout * SECOND)

    def _configure_trackers(self) -> None:
        values = self.settings.part(TrackerSettings) | {"image_size": self.image_size}
        self.tracker.configure(**values)
        if self._windowed:
            self._windowed.configure(values)

    def _publish_frame(self, sighting: Sighting, tracks: Tracks, received: int) -> None:
        step = sighting.stamp - self.sighting.stamp
        self.sighting, self.tracks, self._waiting, self._overdue = sighting, tracks, False, False
        now = self._outputs.clock()
        self._heard = now or time.monotonic_ns()
        if not self.settings.forecast_rate:
            self._predict(now)
        status = self.status(now)
        if self._windowed:
            self._windowed.frame(sighting, status, tracks)
        else:
            self._outputs.frame(sighting, status, tracks, tracks.ids)
        if 0 < step <= SECOND:
            self._interval += (step - self._interval) / 4
        patience = min(max(HEARTBEAT, _OVERDUE_INTERVALS * self._interval), self.settings.stale_timeout * SECOND)
        self._next_beat = self._heard + round(patience)
        if received < self._ticked - SECOND:  # the clock jumped back
            self._next_forecast = self._heard
        self._ticked = self._heard
        if status is Status.HORIZON_CAPPED:
            self.health.note("capped_forecasts", _clock_hint(self.driver, sighting.stamp, now, self.settings.lead))

    def _publish_silence(self, status: Status) -> None:
        if not self._windowed or status is Status.WAITING:
            self._outputs.silence(self.sighting, status, self.tracks, self.tracks.ids)
        elif status is Status.STALE and not self._patient:
            self._windowed.stale()

    def _predict(self, now: int) -> None:
        outputs, seen, status = self._outputs, self.sighting, self.status(now)
        self._fresh_image, self._predicted = 0, now
        target = now + round(self.settings.lead * SECOND)
        if status in (Status.OK, Status.HORIZON_CAPPED) and outputs.wanted(PREDICTED):
            stamp = self._reachable(target)
            ahead = self.tracker.forecast(stamp / SECOND)
            data = encode_detections(stamp, seen.frame_id, ahead.boxes, ahead.scores, ahead.classes, ahead.ids)
            outputs.publish(PREDICTED, data)
        if outputs.wanted(FORECASTS):
            stamps = [self._reachable(target + round(ahead * SECOND)) for ahead in self.settings.forecast_horizons]
            tracks = remembered(self.tracks) if self._overdue else indexed_by_message(self.tracks, seen)
            futures = [self.tracker.forecast(stamp / SECOND) for stamp in stamps]
            message = ForecastArray(outputs.heading(seen, status, now), tracks, stamps, futures)
            outputs.publish(FORECASTS, encode_forecasts(message))

    def _reachable(self, target: int) -> int:
        return min(max(target, self.sighting.stamp), self.sighting.stamp + _MAX_HORIZON)

    def _note_tracker_faults(self) -> None:
        before, self._counts = self._counts, self.counts
        for cause, text in _TRACKER_FAULTS.items():
            if new := getattr(self._counts, cause) - getattr(before, cause):
                self.health.note(cause, text.format(source=self.driver.source), new)


def _clock_hint(driver: Driver, stamp: int, now: int, lead: float) -> str:
    if not now:
        return "use_sim_time is set but /clock has not come, so boxes are not predicted forward. Play bags with --clock"
    age = (now - stamp) / SECOND
    seen = f"{age:.2f} s old, with a lead of {lead:g} s" if age > 0 else f"{-age:.2f} s ahead of the clock"
    return (
        f"{driver.messages.capitalize()} are {seen}; "
        f"forecasts reach from the capture time to {MAX_HORIZON:g} s after it. "
        "For a bag or a simulator set use_sim_time and publish /clock; otherwise check the clocks and stamp_offset"
    )
