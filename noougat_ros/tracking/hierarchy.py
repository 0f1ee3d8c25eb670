"""SUSHI's hierarchy: detections are linked within 2 frames, the resulting tracklets within 4, and so on."""

from noougat_ros.core import Array

from .alt import Linker
from .chains import joined, merge, tie, unlinked
from .graph import TOP_LEVEL
from .tracklets import begin_all

THRESHOLD = 0.25  # more lenient than SUSHI's 0.5, since ALT can cut a wrong link but gains from a long tracklet
HOPELESS = 0.03  # probability of being real under which a lone detection is given up
PATIENT_LEVELS = 2  # ... but not before it has had this many levels


class Hierarchy:
    """`links` are the chains through one window's `detections`, which are in order of time and of left edge."""

    def __init__(self, link: Linker, scenes: Array, detections: Array, max_age: float) -> None:
        self._link, self._scenes, self._detections, self._max_age = link, scenes, detections, max_age
        self.links = unlinked(len(detections))
        self._frames = detections["frame"].copy()
        self._climb(int(scenes["frames"][0]) - 1, (len(scenes) - 1).bit_length())

    def _climb(self, origin: int, height: int) -> tuple[Array, Array]:
        """The heads and tails in 2 ** `height` frames. Depth first at the top, so no graph grows with the window."""
        if height > TOP_LEVEL:
            halves = self._climb(origin, height - 1), self._climb(origin + (1 << (height - 1)), height - 1)
            heads, tails = (joined(list(ends)) for ends in zip(*halves, strict=True))
            return self._level(heads, tails, origin, height)
        heads = tails = begin_all(self._detections[slice(*self._frames.searchsorted([origin, origin + (1 << height)]))])
        for level in range(1, height + 1):
            heads, tails = self._level(heads, tails, origin, level)
        return heads, tails

    def _level(self, heads: Array, tails: Array, origin: int, level: int) -> tuple[Array, Array]:
        if not len(heads):
            return heads, tails
        groups = origin, 1 << level
        assignment = self._link(tails, heads, self._scenes, min(level, TOP_LEVEL), groups, self._max_age, THRESHOLD)
        tie(tails, heads, assignment.predecessors, assignment.sureness, self.links, self._detections["serial"][0])
        keep = (heads["hits"] > 1) | (assignment.real >= HOPELESS) | (level <= PATIENT_LEVELS)
        return merge(heads, tails, assignment.predecessors, keep, self._detections, self.links, self._scenes)
