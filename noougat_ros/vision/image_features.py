"""The work done on each image as it arrives, and the short history of its results.

It needs nothing from the tracker but a rough idea of where the objects are, so it can run in another process.
"""

import bisect
from typing import Any, NamedTuple

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracking.settings import MAX_LATENCY, TrackerSettings
from noougat_ros.tracking.validation import RESTART, SAME_TIME, checked_stamp
from noougat_ros.vision.camera_motion import camera_motion
from noougat_ros.vision.thumbnails import Thumbnail

BLANK = 8  # grey levels from darkest to lightest under which an image shows nothing
LONGEST_STEP = 1.1  # seconds between images that are still compared
LEAST_LIKENESS = 0.4  # correlation under which two images are not of one scene
PORTRAIT_AREA = 1280 * 720  # pixels kept for a ReID model

MEMORY, MOST_IMAGES = MAX_LATENCY + 0.5, 128  # seconds; images
SAME_FRAME = 0.002  # seconds within which detections belong to an image
BRIDGED = 0.21  # seconds for which the camera is taken to go on as before, where images do not tell

_SAME = np.eye(3)


class ImageFeatures(NamedTuple):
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


class ForegroundBoxes(NamedTuple):
    """All that the work on an image needs from tracking.

    Attributes:
        boxes: (n, 4) rough boxes at the time of the image before, which are not background.
        image_size: What the boxes refer to, or 0, 0 for the image itself.
    """

    boxes: Array
    image_size: tuple[int, int]


class ImageProcessor:
    """Finds the features of one camera's images. `stamp` is that of the last one that had any."""

    def __init__(self, settings: TrackerSettings) -> None:
        self.stamp, self._settings = 0.0, settings
        self._last: ImageFeatures | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)

    def process(self, stamp: float, image: Any, foreground: ForegroundBoxes) -> ImageFeatures | None:
        """None for an image that is of no use."""
        stamp, last, settings = checked_stamp(stamp), self._last, self._settings
        thumbnail = Thumbnail.of(image).fitted(foreground.image_size)
        if (last and -RESTART <= stamp - last.stamp < SAME_TIME) or not thumbnail or _is_blank(thumbnail):
            return None
        portrait: Thumbnail | None = thumbnail
        if settings.appearance not in ("colour", "off"):
            portrait = Thumbnail.of(image, PORTRAIT_AREA).fitted(foreground.image_size)
        since, warp, flow = stamp, None, None
        if last and 0 < stamp - last.stamp <= LONGEST_STEP and last.thumbnail.is_like(thumbnail):
            since, before = last.stamp, last.thumbnail
            if settings.camera_compensation != "off":
                warp = camera_motion(before, thumbnail, foreground.boxes, settings.camera_compensation)
            if warp is None and _likeness(before, thumbnail) < LEAST_LIKENESS:
                portrait = None
            elif settings.catch_up in ("joint", "visual") and not np.array_equal(before.grey, thumbnail.grey):
                self._flow.setFinestScale(1)  # it raises this by itself for a small image
                flow = np.ascontiguousarray(self._flow.calc(before.grey, thumbnail.grey, None)[::2, ::2])  # type: ignore[call-overload]
        square = None if warp is None else np.vstack([warp, [0, 0, 1]])
        self.stamp, self._last = stamp, ImageFeatures(stamp, since, thumbnail, square, flow, portrait)
        return self._last


def _is_blank(thumbnail: Thumbnail) -> bool:
    low, high, _, _ = cv2.minMaxLoc(thumbnail.grey)
    return high - low < BLANK


def _likeness(a: Thumbnail, b: Thumbnail) -> float:
    first, second = (cv2.resize(one.grey, (24, 16), interpolation=cv2.INTER_AREA) for one in (a, b))
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED).item())


class ImageHistory:
    """The latest images' features, in order."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.images: list[ImageFeatures] = []
        self._stamps: list[float] = []

    def after(self, last: ImageFeatures | None) -> list[ImageFeatures]:
        """Those that were added since `last`."""
        return self.images[next((index + 1 for index, one in enumerate(self.images) if one is last), 0) :]

    def add(self, features: ImageFeatures) -> None:
        if self._stamps and features.stamp <= self._stamps[-1]:
            self.clear()
        self.images.append(features)
        self._stamps.append(features.stamp)
        stale = max(bisect.bisect(self._stamps, features.stamp - MEMORY), len(self._stamps) - MOST_IMAGES)
        del self.images[:stale], self._stamps[:stale]

    def newest(self, stamp: float) -> int:
        """The index of the newest image that is no later than the stamp, or -1."""
        return bisect.bisect(self._stamps, stamp + SAME_FRAME) - 1

    def of_frame(self, stamp: float) -> int:
        """The index of the image that was taken at the stamp, or -1."""
        index = self.newest(stamp)
        return index if index >= 0 and self._stamps[index] >= stamp - SAME_FRAME else -1

    def warp(self, start: float, stop: float) -> Array | None:
        """The camera's motion between two times as a 3x3 map, or None if too much of it is unknown."""
        total, reached, unknown = _SAME, start, 0.0
        for features in self.images[self.newest(start) + 1 :]:
            if features.since >= stop - SAME_FRAME:
                break
            if features.warp is None:
                continue
            if features.since > reached + SAME_FRAME:
                unknown += features.since - reached
                total, reached = self._guess(reached, features.since) @ total, features.since
            until = min(features.stamp, stop)
            share = (until - reached) / (features.stamp - features.since)
            step = features.warp if abs(share - 1) < 1e-4 else _SAME + (features.warp - _SAME) * share
            total, reached = step.dot(total), until
        if stop - reached < SAME_FRAME:
            return total if unknown <= BRIDGED else None
        if unknown + stop - reached > BRIDGED or not self._rates(reached):
            return None
        return self._guess(reached, stop) @ total

    def _rates(self, stamp: float) -> list[Array]:
        """The camera's last few measured rates, if they are recent."""
        latest = self.images[: self.newest(stamp) + 1][-3:]
        known = (one for one in latest if stamp - one.stamp <= BRIDGED)
        return [(one.warp - _SAME) / (one.stamp - one.since) for one in known if one.warp is not None]

    def _guess(self, start: float, stop: float) -> Array:
        """By the median rate, so that a jerk is not taken to go on."""
        rates = [*self._rates(start), *np.zeros((3, 3, 3))][:3]
        return _SAME + np.median(rates, axis=0) * (stop - start)
