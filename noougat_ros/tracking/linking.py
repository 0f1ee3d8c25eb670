"""NOOUGAT on windows: the hierarchy proposes tracklets inside each, and ALT joins them to the past.

In the paper ALT takes those tracklets whole. But their first links were made with little to go on, and boxes alone are
a weak cue. So here ALT goes through the window a frame at a time, as it does online, and may cut a tracklet anywhere:
each detection comes as the head of the rest of its tracklet, and so every decision sees both a past and a future.
"""

from collections.abc import Iterator

import numpy as np

from noougat_ros.core import Array

from .alt import Linker
from .chains import joined, look_back, picked, tie, unlinked
from .detections import DETECTION, SCENE_STATE
from .existence import TRY
from .graph import MERGING, WINDOWED
from .hierarchy import Hierarchy
from .neighbours import UNGROUPED
from .settings import TrackerSettings
from .track_manager import TrackManager
from .tracklets import END

WINDOWED_THRESHOLD, MERGING_THRESHOLD = 0.33, 0.5
BLOCK = 256  # frames whose heads are in memory at once; they see at least as many more


def heads_by_frame(detections: Array, links: Array, scenes: Array, sizes: list[int]) -> Iterator[Array]:
    """Each detection as the head of the rest of its chain, for as many frames as there are `sizes`."""
    starts = np.cumsum([0, *sizes]).tolist()
    for first in range(0, len(sizes), BLOCK):
        last = min(first + BLOCK, len(sizes))
        seen = slice(starts[first], starts[last + BLOCK] if last + BLOCK < len(sizes) else None)
        wanted = np.arange(starts[last] - starts[first])
        heads = look_back(detections[seen], links[seen], scenes, wanted) if len(wanted) else np.zeros(0, END)
        yield from (heads[starts[i] - seen.start : starts[i + 1] - seen.start] for i in range(first, last))


class WindowLinker:
    """Links windows of frames as they come.

    `detections` are those still open to linking, with consecutive serials, and `links` runs beside them. With a `full`
    graph, a track that began among them may yet be joined to one that had ended.
    """

    def __init__(self, link: Linker, full: bool) -> None:
        self._link, self._full = link, full
        self._manager, self._ended = TrackManager(), np.zeros(0, END)
        self.scenes, self.detections, self.links = np.zeros(0, SCENE_STATE), np.zeros(0, DETECTION), unlinked(0)

    def add(self, scenes: list[Array], frames: list[Array], settings: TrackerSettings) -> None:
        """Link one window, given as each frame's scene state and detections."""
        start, window = len(self.detections), joined(scenes)
        self.scenes, self.detections = joined([self.scenes, window]), joined([self.detections, *frames])
        incoming = self.detections[start:]
        self.links = joined([self.links, unlinked(len(incoming))])
        proposals = Hierarchy(self._link, window, incoming, settings.max_age).links
        futures = heads_by_frame(incoming, proposals, window, list(map(len, frames)))
        manager, ended = self._manager, [self._ended]
        for scene, detections, heads in zip(scenes, frames, futures, strict=True):
            if self._full:
                ended.append(manager.expiring(scene, settings))
            manager.age(scene, settings)
            if len(detections):
                tails = manager.tails
                assignment = self._link(tails, heads, scene, WINDOWED, UNGROUPED, settings.max_age, WINDOWED_THRESHOLD)
                slots, real = assignment[:2]
                tie(tails, heads, slots, assignment.sureness, self.links, self.detections["serial"][0])
                self.links["real"][start : start + len(real)] = real
                manager.extend(scene, detections, slots, real, settings)
                start += len(real)
        if self._full:
            self._ended = joined(ended)
            self._merge_tracks(settings.max_age)

    def close(self, count: int, oldest: float) -> None:
        """Declare the first `count` detections final, and forget what was last seen before `oldest`."""
        self.detections, self.links = self.detections[count:], self.links[count:]
        self._ended = picked(self._ended, self._ended["last"]["stamp"] >= oldest)
        self.scenes = self.scenes[np.searchsorted(self.scenes["stamp"], oldest) :]

    def _merge_tracks(self, max_age: float) -> None:
        beginnings = np.flatnonzero((self.links["previous"] < 0) & (self.links["real"] >= TRY))
        if not len(beginnings):
            return
        heads = look_back(self.detections, self.links, self.scenes, beginnings)
        tails = joined([self._ended, self._manager.tails])
        assignment = self._link(tails, heads, self.scenes, MERGING, UNGROUPED, max_age, MERGING_THRESHOLD)
        slots = assignment.predecessors
        tie(tails, heads, slots, assignment.sureness, self.links, self.detections["serial"][0])
        free = np.ones(len(tails), bool)
        free[slots[slots >= 0]] = False
        self._manager.keep(free[len(self._ended) :])
        self._ended = picked(self._ended, free[: len(self._ended)])
