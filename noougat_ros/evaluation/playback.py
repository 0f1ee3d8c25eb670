"""The camera's images, shown to a tracker as far as they had arrived at each moment."""

from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.evaluation.latency import TIME_ROUNDING
from noougat_ros.evaluation.streams import in_order
from noougat_ros.formats.recordings import Recording
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.replay import decoded_ahead
from noougat_ros.vision.image_features import MEMORY, MOST_IMAGES, SAME_FRAME, ImageFeatures

_LONGEST_DELAY = 10 * SECOND  # beyond it, a receive time is from another clock


class ImagePlayback:
    """One pass over a recording's images, for one pipeline. Times are seconds.

    Forecasts are scored at several latencies in one pass, so what the tracker has been shown can be taken back.
    `shifts` are those of the `DetectionSeries`, `arrivals` are when each of its frames is tracked, and `foreground`
    gives rough boxes at a time.
    """

    def __init__(
        self,
        recording: Recording,
        shifts: Array | None,
        arrivals: Array,
        pipeline: Pipeline,
        foreground: Callable[[float], Array],
    ) -> None:
        self._pipeline, self._arrivals, self._foreground = pipeline, arrivals, foreground
        self._history, self._images = pipeline.tracker.visual_cues().history, _timed(recording, shifts)
        self._next = next(self._images, None)
        self._arrived: deque[tuple[float, ImageFeatures]] = deque()
        self._shown = self._announced = 0  # how many of those the tracker has, and the pairing knows of
        self._stamp = self._arrival = 0.0

    def show_for_frame(self, frame: SensorFrame) -> None:
        """What had come when the frame's detections arrived."""
        self._stamp, self._arrival = frame.stamp / SECOND, self._arrivals[frame.number] + TIME_ROUNDING
        self._pipeline.camera.describe(frame.image_size)
        while self._arrived and self._arrived[0][1].stamp < self._stamp - MEMORY:
            self._forget_oldest()
        self._process_until(self._arrival)
        self._show(sum(received <= self._arrival for received, _ in self._arrived))
        for index in range(self._announced, self._shown):
            self._pipeline.pairing.image(round(self._arrived[index][1].stamp * SECOND))
        self._announced = max(self._announced, self._shown)

    def show_for_forecast(self, moment: float) -> None:
        """What came before `moment`. An image that is received as it is captured is thus one frame late."""
        self._process_until(moment - TIME_ROUNDING)
        tracked = (one.stamp <= self._stamp + SAME_FRAME and came <= self._arrival for came, one in self._arrived)
        self._show(max(sum(tracked), sum(came <= moment - TIME_ROUNDING for came, _ in self._arrived)))

    def _process_until(self, time: float) -> None:
        while (image := self._next) and image.received / SECOND <= time:
            self._next = next(self._images, None)
            if features := self._pipeline.process(image, self._foreground):
                self._arrived.append((image.received / SECOND, features))
            if len(self._arrived) > 2 * MOST_IMAGES:
                self._forget_oldest()

    def _forget_oldest(self) -> None:
        self._arrived.popleft()
        self._shown, self._announced = max(self._shown - 1, 0), max(self._announced - 1, 0)

    def _show(self, count: int) -> None:
        if count < self._shown:
            self._history.clear()
            self._shown = 0
        for index in range(self._shown, count):
            self._history.add(self._arrived[index][1])
        self._shown = count


def _timed(recording: Recording, shifts: Array | None) -> Iterator[CameraImage]:
    """On the feed's time line: each restart of the images is moved as that of the detections is."""
    moves = iter(() if shifts is None else np.unique(shifts)[1:].tolist())
    restart = move = delay = skew = 0
    for shift, picture in in_order(decoded_ahead(recording), attrgetter("stamp"), []):
        if shift != restart:
            restart, move = shift, round(next(moves, 0.0) * SECOND)
            skew = picture.received - picture.stamp - delay  # the recorder's clock has run on
        delay = picture.received - picture.stamp - skew
        stamp = picture.stamp + move
        yield picture._replace(stamp=stamp, received=stamp + delay * (0 <= delay <= _LONGEST_DELAY))
