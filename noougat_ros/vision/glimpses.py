"""The work done on each image as it arrives, and the short history of its results.

It needs nothing from the tracker but a rough idea of where the objects are, so it can run in another process.
"""

import bisect
from typing import Any, NamedTuple

import cv2
import numpy as np

from noougat_ros.tracking.intake import RESTART, SAME_TIME, checked_stamp
from noougat_ros.tracking.settings import MAX_HORIZON, TrackerSettings
from noougat_ros.tracking.tracks import Array
from noougat_ros.vision.camera import camera_motion
from noougat_ros.vision.thumbnails import Thumbnail

BLANK = 8  # grey levels from darkest to lightest under which an image shows nothing
LONGEST_STEP = 1.1  # seconds between images that are still compared
LEAST_LIKENESS = 0.4  # correlation under which two images are not of one scene
PORTRAIT_AREA = 1280 * 720  # pixels kept for a ReID model

MEMORY, MOST_GLIMPSES = MAX_HORIZON + 0.5, 128  # seconds; images
SAME_FRAME = 0.002  # seconds within which detections belong to an image
BRIDGED = 0.21  # seconds for which the camera is taken to go on as before, where images do not tell

_SAME = np.eye(3)


class Glimpse(NamedTuple):
    """What is kept of one image.

    Attributes:
        since: The stamp of the image that `warp` and `flow` start from; its own if there was none.
        warp: The camera's motion as a 3x3 map in the boxes' pixels, or None if it could not be measured.
        flow: Each point's shift in thumbnail pixels, on a grid of half that size, or None.
        portrait: What appearance is read from, or None if the image may be garbage.
    """

    stamp: float
    since: float
    thumbnail: Thumbnail
    warp: Array | None
    flow: Array | None
    portrait: Thumbnail | None


class Eye:
    """Turns one camera's images into glimpses."""

    def __init__(self) -> None:
        self._last: Glimpse | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)

    def look(self, stamp: float, image: Any, objects: Array, settings: TrackerSettings) -> Glimpse | None:
        """`objects` are (n, 4) boxes at about the time of the image before. None for an image that is of no use."""
        stamp, last = checked_stamp(stamp), self._last
        thumbnail = Thumbnail.of(image).fitted(settings.image_size)
        if (last and -RESTART <= stamp - last.stamp < SAME_TIME) or not thumbnail or _is_blank(thumbnail):
            return None
        portrait: Thumbnail | None = thumbnail
        if settings.appearance not in ("colour", "off"):
            portrait = Thumbnail.of(image, PORTRAIT_AREA).fitted(settings.image_size)
        since, warp, flow = stamp, None, None
        if last and 0 < stamp - last.stamp <= LONGEST_STEP and last.thumbnail.is_like(thumbnail):
            since, before = last.stamp, last.thumbnail
            if settings.camera_compensation != "off":
                warp = camera_motion(before, thumbnail, objects, settings.camera_compensation)
            if warp is None and _likeness(before, thumbnail) < LEAST_LIKENESS:
                portrait = None
            elif settings.catch_up in ("joint", "visual") and not np.array_equal(before.grey, thumbnail.grey):
                self._flow.setFinestScale(1)  # it raises this by itself for a small image
                flow = np.ascontiguousarray(self._flow.calc(before.grey, thumbnail.grey, None)[::2, ::2])  # type: ignore[call-overload]
        square = None if warp is None else np.vstack([warp, [0, 0, 1]])
        self._last = Glimpse(stamp, since, thumbnail, square, flow, portrait)
        return self._last


def _is_blank(thumbnail: Thumbnail) -> bool:
    low, high, _, _ = cv2.minMaxLoc(thumbnail.grey)
    return high - low < BLANK


def _likeness(a: Thumbnail, b: Thumbnail) -> float:
    first, second = (cv2.resize(one.grey, (24, 16), interpolation=cv2.INTER_AREA) for one in (a, b))
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED).item())


class History:
    """The latest glimpses, in order."""

    def __init__(self) -> None:
        self.glimpses: list[Glimpse] = []
        self._stamps: list[float] = []

    def add(self, glimpse: Glimpse) -> None:
        if self._stamps and glimpse.stamp <= self._stamps[-1]:
            self.glimpses, self._stamps = [], []
        self.glimpses.append(glimpse)
        self._stamps.append(glimpse.stamp)
        stale = max(bisect.bisect(self._stamps, glimpse.stamp - MEMORY), len(self._stamps) - MOST_GLIMPSES)
        del self.glimpses[:stale], self._stamps[:stale]

    def newest(self, stamp: float) -> int:
        """The index of the newest glimpse that is no later than the stamp, or -1."""
        return bisect.bisect(self._stamps, stamp + SAME_FRAME) - 1

    def of_frame(self, stamp: float) -> int:
        """The index of the glimpse that was taken at the stamp, or -1."""
        index = self.newest(stamp)
        return index if index >= 0 and self._stamps[index] >= stamp - SAME_FRAME else -1

    def warp(self, start: float, stop: float) -> Array | None:
        """The camera's motion between two times as a 3x3 map, or None if too much of it is unknown."""
        total, reached, unknown = _SAME, start, 0.0
        for glimpse in self.glimpses[self.newest(start) + 1 :]:
            if glimpse.since >= stop - SAME_FRAME:
                break
            if glimpse.warp is None:
                continue
            if glimpse.since > reached + SAME_FRAME:
                unknown += glimpse.since - reached
                total, reached = self._guess(reached, glimpse.since) @ total, glimpse.since
            until = min(glimpse.stamp, stop)
            share = (until - reached) / (glimpse.stamp - glimpse.since)
            step = glimpse.warp if abs(share - 1) < 1e-4 else _SAME + (glimpse.warp - _SAME) * share
            total, reached = step.dot(total), until
        if stop - reached < SAME_FRAME:
            return total if unknown <= BRIDGED else None
        if unknown + stop - reached > BRIDGED or not self._rates(reached):
            return None
        return self._guess(reached, stop) @ total

    def _rates(self, stamp: float) -> list[Array]:
        """The camera's last few measured rates, if they are recent."""
        latest = self.glimpses[: self.newest(stamp) + 1][-3:]
        known = (one for one in latest if stamp - one.stamp <= BRIDGED)
        return [(one.warp - _SAME) / (one.stamp - one.since) for one in known if one.warp is not None]

    def _guess(self, start: float, stop: float) -> Array:
        """By the median rate, so that a jerk is not taken to go on."""
        rates = [*self._rates(start), *np.zeros((3, 3, 3))][:3]
        return _SAME + np.median(rates, axis=0) * (stop - start)
