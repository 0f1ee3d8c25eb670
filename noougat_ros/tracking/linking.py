"""NOOUGAT on windows: the hierarchy proposes tracklets inside each, and ALT joins them to the past."""

import numpy as np

from noougat_ros.core import Array

from .alt import EdgeScorer, Linker
from .chains import joined, look_back, picked, tie, unlinked
from .detections import DETECTION, SCENE_STATE
from .existence import TRY
from .graph import MERGING
from .hierarchy import Hierarchy
from .neighbours import UNGROUPED
from .passes import backward_links, by_links, by_network, heads_by_frame, run_pass
from .probes import PARTED
from .review import review
from .settings import TrackerSettings
from .track_manager import TrackManager
from .tracklets import END

MERGING_THRESHOLD = 0.5


class WindowLinker:
    """Links windows of frames as they come.

    `detections` are those still open to linking, with consecutive serials, and `links` runs beside them. With a `full`
    graph, a track that began among them may yet be joined to one that had ended. With a `reviewer`, ALT also passes
    backwards through a window of PARTED seconds or more, and that network looks again where the passes disagree.
    """

    def __init__(self, link: Linker, full: bool, reviewer: EdgeScorer | None = None) -> None:
        self._link, self._full, self._reviewer = link, full, reviewer
        self._manager, self._ended = TrackManager(), np.zeros(0, END)
        self.scenes, self._detections, self._links = np.zeros(0, SCENE_STATE), np.zeros(0, DETECTION), unlinked(0)
        self._closed = 0  # detections that are final, and are kept as the open ones' past

    @property
    def detections(self) -> Array:
        return self._detections[self._closed :]

    @property
    def links(self) -> Array:
        return self._links[self._closed :]

    def add(self, scenes: list[Array], frames: list[Array], settings: TrackerSettings) -> None:
        """Link one window, given as each frame's scene state and detections."""
        start, window, sizes = len(self._detections), joined(scenes), list(map(len, frames))
        self.scenes, self._detections = joined([self.scenes, window]), joined([self._detections, *frames])
        self._links = links = joined([self._links, unlinked(sum(sizes))])
        incoming, offset = self._detections[start:], int(window["serials"][-1]) - len(links)
        proposals = Hierarchy(self._link, window, incoming, settings.max_age).links
        futures = heads_by_frame(incoming, proposals, window, sizes)
        manager, before, ended = self._manager, self._manager.snapshot(), [self._ended] if self._full else None
        choose = by_network(self._link, futures, links, offset, settings.max_age)
        run_pass(manager, scenes, frames, choose, settings, ended)
        if self._reviewer and len(incoming) and window["stamp"][-1] - window["stamp"][0] >= PARTED:
            backward = backward_links(self._link, window, incoming, proposals, sizes, settings)
            if review(self._reviewer, self._detections, links, self.scenes, joined(scenes), backward, settings.max_age):
                manager.restore(*before)
                ended = ended and ended[:1]
                run_pass(manager, scenes, frames, by_links(links, offset), settings, ended)
        if ended:
            self._ended = joined(ended)
            self._merge_tracks(settings.max_age)

    def close(self, count: int, oldest: float) -> None:
        """Declare the first `count` detections final, and forget what was last seen before `oldest`."""
        forgotten = min(int(self._detections["stamp"].searchsorted(oldest)), self._closed + count)
        self._detections, self._links = self._detections[forgotten:], self._links[forgotten:]
        self._closed += count - forgotten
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
        tie(tails, heads, slots, assignment.sureness, self._links, self._detections["serial"][0])
        free = np.ones(len(tails), bool)
        free[slots[slots >= 0]] = False
        self._manager.keep(free[len(self._ended) :])
        self._ended = picked(self._ended, free[: len(self._ended)])
