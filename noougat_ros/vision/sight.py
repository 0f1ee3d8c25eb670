"""All that a tracker takes from its camera: the camera's motion, appearance, and a fresher start for forecasts."""

import math
from typing import Any

import numpy as np

from noougat_ros.tracking.boxes import STILL
from noougat_ros.tracking.forecast import project
from noougat_ros.tracking.intake import Seen
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.paths import Paths, lay_paths
from noougat_ros.tracking.reporting import Outlook
from noougat_ros.tracking.settings import MAX_HORIZON, TrackerSettings
from noougat_ros.tracking.tracks import Array, Frame
from noougat_ros.vision.appearance import embedder
from noougat_ros.vision.catchup import allow_for_flow, visual_inputs
from noougat_ros.vision.glimpses import SAME_FRAME, Eye, History

TRUST = 1.01  # seconds for which one frame with an image of its own shows that the two stamps agree
EXACT = 1e-5  # seconds
STREAK = 5  # frames in a row whose stamps must be near an image's, if they are not exactly the same
STEADY = 0.25  # seconds over which the camera's steady rate is taken


class Sight:
    def __init__(self, settings: TrackerSettings) -> None:
        self._embed = embedder(settings.appearance)
        self.reset()

    def reset(self) -> None:
        self.eye, self.history = Eye(), History()
        self._matched, self._streak = -math.inf, 0
        self._caught_up: tuple[Any, Any, Outlook] | None = None

    def rehearse(self, tracker: OnlineTracker, frame: Frame) -> None:
        """Run everything once, on a tracker that is then thrown away."""
        tracker.intake.sight = self.read
        for step, image in enumerate(np.random.default_rng(0).integers(0, 9, (2, 64, 64), np.uint8)):
            image[:32] += 200
            if glimpse := self.eye.look(frame.stamp + step / 10, image, np.empty((0, 4)), tracker.settings):
                self.history.add(glimpse)
        tracker.push(frame._replace(embeddings=None))
        self.outlook(tracker, frame.stamp + 0.2)
        self.reset()

    def read(self, previous: float, stamp: float, boxes: Array, embed: bool) -> Seen:
        """What the images say of a frame. `previous` is the stamp of the frame before."""
        self._streak = self._streak + 1 if self.history.of_frame(stamp) >= 0 else 0
        index = self._index(stamp)
        if index >= 0:
            self._matched = stamp
        if abs(stamp - self._matched) > TRUST:
            return Seen(False, (0, 0), None, None)
        warp = self.history.warp(previous, stamp) if math.isfinite(previous) else None
        portrait = self.history.glimpses[index].portrait if index >= 0 else None
        embeddings = self._embed(portrait, boxes) if embed and self._embed and portrait else None
        size = self.history.glimpses[index].thumbnail.size
        return Seen(index >= 0, size, None if warp is None else warp[:2], embeddings)

    def _index(self, stamp: float) -> int:
        """The frame's own glimpse, or -1. Stamps from another clock come near an image's only by chance."""
        index = self.history.of_frame(stamp)
        return (
            index
            if index >= 0 and (self._streak >= STREAK or abs(self.history.glimpses[index].stamp - stamp) < EXACT)
            else -1
        )

    def outlook(self, tracker: OnlineTracker, stamp: float) -> Outlook | None:
        """The tracker's objects as of the newest image that is no later than `stamp`, if images can tell."""
        known, mode = tracker.outlook, tracker.settings.catch_up
        if known is None or not len(known.ids) or mode == "off" or tracker.settings.forecaster != "learned":
            return None
        first = self._index(known.stamp)
        last = self.history.newest(min(stamp, known.stamp + MAX_HORIZON))
        if first < 0 or last < first or stamp <= known.stamp:
            return None
        while (
            last > first
            and mode != "motion"
            and any(g.flow is None for g in self.history.glimpses[first + 1 : last + 1])
        ):
            last -= 1
        newest = self.history.glimpses[last]
        if newest.flow is None and (mode != "motion" or last == first):
            return None
        if not (self._caught_up and self._caught_up[0] is known and self._caught_up[1] is newest):
            estimates, contexts, cues, *visual = self.inputs(tracker, first, last)
            if mode == "visual":
                contexts, cues = np.zeros_like(contexts), np.zeros_like(cues)
            networks = tracker.networks
            paths = (
                networks.predict(contexts, cues)
                if mode == "motion"
                else networks.predict_jointly(contexts, cues, *visual)
            )
            spreads = np.where(known.coasting[:, None, None], np.maximum(paths[1], known.paths.spreads), paths[1])
            start = newest.stamp if last > first else known.stamp
            physical = known.paths.physical and mode != "visual"
            if mode != "motion":
                allow_for_flow(estimates, *visual[1:])
            fresher = Paths(estimates, lay_paths(estimates, paths[0], spreads, physical), spreads, physical)
            self._caught_up = known, newest, known._replace(start=start, paths=fresher)
        return self._caught_up[2]

    def inputs(self, tracker: OnlineTracker, first: int, last: int) -> tuple[Array, ...]:
        """Estimates, then the joint predictor's inputs, from the glimpse of the last detections to a later one."""
        known, glimpses = tracker.outlook, self.history.glimpses[: last + 1]
        assert known is not None
        stamp = glimpses[-1].stamp if last > first else known.stamp
        spans = np.array([stamp - known.stamp, max(glimpses[-1].stamp - glimpses[-1].since, SAME_FRAME), STEADY])
        warps = [self.history.warp(stamp - span, stamp) for span in spans.tolist()]
        flat = np.array([STILL if warp is None else warp[:2].ravel() for warp in warps])
        estimates, contexts, cues = project(tracker.reporter.tails, known.slots, tracker.intake.moment, spans, flat)
        boxes, anchors = known.paths.estimates["anchor"], estimates["anchor"]
        return estimates, contexts, cues, *visual_inputs(glimpses, first, boxes, anchors, ~known.coasting)
