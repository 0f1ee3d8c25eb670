"""NOOUGAT's windows: SUSHI's hierarchy links the detections inside each, and ALT joins the result to the past."""

from typing import NamedTuple

import numpy as np

from .alt import Judge, link
from .chains import LINK, merge
from .detections import DETECTION, MOMENT
from .graph import TOP_LEVEL, UNGROUPED, WINDOWED, Groups
from .tracklets import END, begin_all
from .tracks import Array

# A link that is refused gets more chances higher up, with more to go on, while a wrong one stays. So the hierarchy is
# strict, and ALT runs several times, from the surest links to the least.
HIERARCHY_THRESHOLD = 0.85
WINDOW_THRESHOLDS = (0.7, 0.4, 0.15)
HOPELESS = 0.03  # probability of being real under which a lone detection is given up
PATIENT_LEVELS = 2  # ... but not before it has had this many levels


class Tracklets(NamedTuple):
    """In order of their first detections."""

    heads: Array
    tails: Array

    def __add__(self, other: "Tracklets") -> "Tracklets":  # type: ignore[override]
        return Tracklets(joined([self.heads, other.heads]), joined([self.tails, other.tails]))

    def where(self, keep: Array) -> "Tracklets":
        return Tracklets(*(_raw(ends)[keep].view(END) for ends in self))


def _raw(records: Array) -> Array:
    return records.view(f"V{records.itemsize}")


def joined(parts: list[Array]) -> Array:
    """np.concatenate, which would otherwise copy records a field at a time."""
    return np.concatenate([_raw(part) for part in parts]).view(parts[0].dtype)


class WindowLinker:
    """Links windows of frames as they come.

    `detections` are those still open to linking, with consecutive serials, and `links` runs beside them.
    """

    def __init__(self, judge: Judge, max_age: float, top_level: int = TOP_LEVEL) -> None:
        self._judge, self.max_age, self._top_level = judge, max_age, top_level
        self._tracklets = Tracklets(np.zeros(0, END), np.zeros(0, END))
        self.moments = np.zeros(0, MOMENT)
        self.detections, self.links = np.zeros(0, DETECTION), np.zeros(0, LINK)

    def add(self, moments: list[Array], detections: list[Array]) -> None:
        """Link one window, given as each frame's moment and detections."""
        self.moments = joined([self.moments, *moments])
        self.detections = joined([self.detections, *detections])
        self.links = joined([self.links, np.full(len(self.detections) - len(self.links), np.array((-1, -1, 0), LINK))])
        if any(map(len, detections)):
            self._tracklets += self._hierarchy(detections, int(moments[0]["frames"][0]) - 1)
        for threshold in WINDOW_THRESHOLDS:
            self._tracklets = self._join(self._tracklets, WINDOWED, UNGROUPED, threshold)

    def close(self, count: int, stamp: float) -> None:
        """Declare the first `count` detections final, and forget what cannot be linked to a frame after `stamp`."""
        self.detections, self.links = self.detections[count:], self.links[count:]
        oldest = stamp - self.max_age
        self._tracklets = self._tracklets.where(self._tracklets.tails["last"]["stamp"] >= oldest)
        self.moments = self.moments[np.searchsorted(self.moments["stamp"], oldest) :]

    def _hierarchy(self, detections: list[Array], origin: int) -> Tracklets:
        """Depth first above TOP_LEVEL, so that the largest graph does not grow with the window."""
        height = (len(detections) - 1).bit_length()
        if height > TOP_LEVEL:
            half = 1 << (height - 1)
            tracklets = self._hierarchy(detections[:half], origin) + self._hierarchy(detections[half:], origin + half)
            return self._join(tracklets, TOP_LEVEL, (origin, 1 << height), HIERARCHY_THRESHOLD)
        ends = begin_all(joined(detections))
        tracklets = Tracklets(ends, ends)
        for level in range(1, min(height, self._top_level) + 1):
            tracklets = self._join(tracklets, level, (origin, 1 << level), HIERARCHY_THRESHOLD)
        return tracklets

    def _join(self, tracklets: Tracklets, level: int, groups: Groups, threshold: float) -> Tracklets:
        heads, tails = tracklets
        if not len(self.detections):
            return tracklets
        offset = self.detections["serial"][0]
        open_heads = heads[np.searchsorted(heads["last"]["serial"], offset) :]
        if not len(open_heads):
            return tracklets
        predecessors, real = link(self._judge, tails, open_heads, self.moments, level, groups, self.max_age, threshold)
        if level < WINDOWED:  # a change of class can only be judged on whole tracklets
            predecessors[tails["label"][predecessors] != open_heads["label"]] = -1
        tracklets = Tracklets(*merge(heads, tails, predecessors, real, self.detections, self.links, self.moments))
        if level <= PATIENT_LEVELS:
            return tracklets
        places = tracklets.tails["last"]["serial"] - offset
        keep = (places < 0) | (tracklets.tails["hits"] > 1) | (self.links["real"][places.clip(0)] >= HOPELESS)
        return tracklets if keep.all() else tracklets.where(keep)
