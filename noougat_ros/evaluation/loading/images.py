"""The camera's images, shown to a tracker as far as they had arrived at each moment."""

from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.evaluation.latency import TIME_ROUNDING
from noougat_ros.evaluation.loading.streams import in_order
from noougat_ros.formats.messages.cdr import SECOND
from noougat_ros.formats.recordings import Picture, Recording
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.pipeline.briefing import Briefing
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.looking import Looker
from noougat_ros.pipeline.pairing import Pairing
from noougat_ros.replay.pictures import decoded_ahead
from noougat_ros.tracking.tracks import Array
from noougat_ros.vision.glimpses import MEMORY, MOST_GLIMPSES, SAME_FRAME, Glimpse, History

Objects = Callable[[float], Array]
"""Rough boxes at a time."""

_LONGEST_DELAY = 10 * SECOND  # beyond it, a receive time is from another clock


class _Arrived(NamedTuple):
    received: float
    glimpse: Glimpse


class Reel:
    """One pass over a recording's images, for one tracker. Times are seconds.

    Forecasts are scored at several latencies in one pass, so what the tracker has been shown can be taken back.
    `shifts` are those of the `Feed`.
    """

    def __init__(self, recording: Recording, shifts: Array | None, tracker: Any, warn: Warn) -> None:
        health = Health(warn)
        self._tracker, self._sight = tracker, tracker.prepare_for_images()
        self._looker, self._pairing = Looker(tracker.settings, health.note), Pairing(health)
        self._pictures = _timed(recording, shifts)
        self._next = next(self._pictures, None)
        self._arrived: deque[_Arrived] = deque()
        self._shown = self._announced = 0  # how many of those the tracker has, and the pairing knows of
        self._stamp = self._arrival = 0.0
        self._missed = 0

    def show_for_frame(self, stamp: float, arrival: float, objects: Objects) -> None:
        """What had come when the detections of the frame at `stamp` arrived."""
        self._stamp, self._arrival = stamp, arrival + TIME_ROUNDING
        while self._arrived and self._arrived[0].glimpse.stamp < stamp - MEMORY:
            self._forget_oldest()
        self._look_until(self._arrival, objects)
        self._show(sum(one.received <= self._arrival for one in self._arrived))
        for index in range(self._announced, self._shown):
            self._pairing.image(round(self._arrived[index].glimpse.stamp * SECOND))
        self._announced = max(self._announced, self._shown)

    def review_frame(self) -> None:
        """Once that frame has been tracked, warn if it was without its image."""
        before, self._missed = self._missed, self._tracker.counts.frames_without_image
        self._pairing.frame(round(self._stamp * SECOND), self._missed == before)

    def show_for_forecast(self, moment: float, objects: Objects) -> None:
        """What came before `moment`. An image that is received as it is captured is thus one frame late."""
        self._look_until(moment - TIME_ROUNDING, objects)
        self._show(sum(one.received <= moment - TIME_ROUNDING or self._was_tracked(one) for one in self._arrived))

    def _was_tracked(self, one: _Arrived) -> bool:
        return one.glimpse.stamp <= self._stamp + SAME_FRAME and one.received <= self._arrival

    def _look_until(self, time: float, objects: Objects) -> None:
        while (picture := self._next) and picture.received / SECOND <= time:
            self._next = next(self._pictures, None)
            briefing = Briefing(objects(self._looker.stamp), self._tracker.settings.image_size)
            if glimpse := self._looker.look(picture, briefing):
                self._arrived.append(_Arrived(picture.received / SECOND, glimpse))
            if len(self._arrived) > 2 * MOST_GLIMPSES:
                self._forget_oldest()

    def _forget_oldest(self) -> None:
        self._arrived.popleft()
        self._shown, self._announced = max(self._shown - 1, 0), max(self._announced - 1, 0)

    def _show(self, count: int) -> None:
        if count < self._shown:
            self._sight.history, self._shown = History(), 0
        for index in range(self._shown, count):
            self._tracker.remember(self._arrived[index].glimpse)
        self._shown = count


def _timed(recording: Recording, shifts: Array | None) -> Iterator[Picture]:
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
