"""All that a tracker takes from its camera: the camera's motion, appearance, and a fresher start for forecasts."""

import math
from dataclasses import replace

import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracking.boxes import STILL
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.paths import Paths, lay_paths
from noougat_ros.tracking.prediction import Prediction
from noougat_ros.tracking.settings import MAX_LATENCY, TrackerSettings
from noougat_ros.tracking.validation import FrameCues
from noougat_ros.vision.appearance import embedder
from noougat_ros.vision.catch_up import allow_for_flow, visual_inputs
from noougat_ros.vision.image_features import SAME_FRAME, ForegroundBoxes, ImageFeatures, ImageHistory, ImageProcessor

TRUST = 1.01  # seconds for which one frame with an image of its own shows that the two stamps agree
EXACT = 1e-5  # seconds
STREAK = 5  # frames in a row whose stamps must be near an image's, if they are not exactly the same
STEADY = 0.25  # seconds over which the camera's steady rate is taken


class VisualCues:
    """Features go into `history`, by `observe` or from an `ImageProcessor` elsewhere."""

    def __init__(self, settings: TrackerSettings, networks: Networks) -> None:
        self._settings, self._networks, self._embed = settings, networks, embedder(settings.appearance)
        self.reset()

    def reset(self) -> None:
        self._processor, self.history = ImageProcessor(self._settings), ImageHistory()
        self._matched, self._streak = -math.inf, 0
        self._caught_up: tuple[Prediction, ImageFeatures, Prediction] | None = None

    def observe(self, stamp: float, image: Array, boxes: Array, image_size: tuple[int, int]) -> None:
        """The last two are the fields of `ForegroundBoxes`."""
        if features := self._processor.process(stamp, image, ForegroundBoxes(boxes, image_size)):
            self.history.add(features)

    def read(self, previous: float, stamp: float, boxes: Array, embed: bool) -> FrameCues:
        """What the images say of a frame. `previous` is the stamp of the frame before."""
        self._streak = self._streak + 1 if self.history.of_frame(stamp) >= 0 else 0
        index = self._index(stamp)
        if index >= 0:
            self._matched = stamp
        if abs(stamp - self._matched) > TRUST:
            return FrameCues(False, (0, 0), None, None)
        warp = self.history.warp(previous, stamp) if math.isfinite(previous) else None
        portrait = self.history.images[index].portrait if index >= 0 else None
        embeddings = self._embed(portrait, boxes) if embed and self._embed and portrait else None
        size = self.history.images[index].thumbnail.size
        return FrameCues(index >= 0, size, None if warp is None else warp[:2], embeddings)

    def _index(self, stamp: float) -> int:
        """The frame's own image, or -1. Stamps from another clock come near an image's only by chance."""
        index = self.history.of_frame(stamp)
        own = index >= 0 and (self._streak >= STREAK or abs(self.history.images[index].stamp - stamp) < EXACT)
        return index if own else -1

    def catch_up(self, known: Prediction, stamp: float) -> Prediction | None:
        """The same objects as of the newest image that is no later than `stamp`, if images can tell."""
        mode, images, first = self._settings.catch_up, self.history.images, self._index(known.stamp)
        last = self.history.newest(min(stamp, known.stamp + MAX_LATENCY))
        if not len(known.ids) or mode == "off" or first < 0 or last < first or stamp <= known.stamp:
            return None
        if mode != "motion":  # the flow must be unbroken
            last = next((index for index in range(first, last) if images[index + 1].flow is None), last)
        if images[last].flow is None and (mode != "motion" or last == first):
            return None
        if not (self._caught_up and self._caught_up[0] is known and self._caught_up[1] is images[last]):
            self._caught_up = known, images[last], self._predict(known, first, last)
        return self._caught_up[-1]

    def _predict(self, known: Prediction, first: int, last: int) -> Prediction:
        mode, (estimates, contexts, cues, *visual) = self._settings.catch_up, self.inputs(known, first, last)
        if mode == "visual":
            contexts, cues = np.zeros_like(contexts), np.zeros_like(cues)
        if mode == "motion":
            motions, spreads = self._networks.predict(contexts, cues)
        else:
            motions, spreads = self._networks.predict_jointly(contexts, cues, *visual)
            allow_for_flow(estimates, *visual[1:])
        spreads = np.where(known.coasting[:, None, None], np.maximum(spreads, known.paths.spreads), spreads)
        physical = known.paths.physical and mode != "visual"
        paths = Paths(estimates, lay_paths(estimates, motions, spreads, physical), spreads, physical)
        return replace(known, start=self.history.images[last].stamp if last > first else known.stamp, paths=paths)

    def inputs(self, known: Prediction, first: int, last: int) -> tuple[Array, ...]:
        """Estimates, then the joint predictor's inputs, from the image of the last detections to a later one."""
        images = self.history.images[: last + 1]
        stamp = images[-1].stamp if last > first else known.stamp
        spans = np.array([stamp - known.stamp, max(images[-1].stamp - images[-1].since, SAME_FRAME), STEADY])
        warps = [self.history.warp(stamp - span, stamp) for span in spans.tolist()]
        flat = np.array([STILL if warp is None else warp[:2].ravel() for warp in warps])
        estimates, contexts, cues = known.projected(spans, flat)
        boxes, anchors = known.paths.estimates["anchor"], estimates["anchor"]
        return estimates, contexts, cues, *visual_inputs(images, first, boxes, anchors, ~known.coasting)
