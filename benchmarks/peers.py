"""Trackers from PyPI's `trackers` and `trackforge`, with their shipped settings, behind one interface."""

from functools import partial
from time import perf_counter

import numpy as np


class KnownMotion:
    """Stands in for a peer's image-based estimator, so that every tracker gets the same camera motion."""

    warp = np.eye(2, 3)

    def estimate(self, *_):
        return self.warp


class Peer:
    """The peers match across classes, so each class gets a tracker. `seconds` counts only their own update calls."""

    def __init__(self, name, rate, image_size, frames):
        self.name, self.rate, self.seconds = name, rate, 0.0
        self.motion = None if frames[0].camera_motion is None else KnownMotion()
        self.image = np.zeros((*image_size[::-1], 3), np.uint8)
        self.trackers = {label: self.create() for label in np.unique(np.concatenate([f.classes for f in frames]))}

    def timed(self, call, *args):
        start = perf_counter()
        result = call(*args)
        self.seconds += perf_counter() - start
        return result

    def step(self, frame):
        """The frame's ids, boxes and classes."""
        if self.motion:
            self.motion.warp = frame.camera_motion
        ids, boxes, classes = [], [], []
        for label, tracker in self.trackers.items():
            own = frame.classes == label
            for identity, box in self.update(tracker, frame.boxes[own], frame.scores[own]):
                ids.append((label, identity))
                boxes.append(box)
                classes.append(label)
        return ids, boxes, classes


class Roboflow(Peer):
    def create(self):
        import trackers

        tracker = getattr(trackers, self.name)(frame_rate=self.rate)
        if hasattr(tracker, "cmc"):
            tracker.cmc = self.motion
        return tracker

    def update(self, tracker, boxes, scores):
        import supervision

        image = self.image if getattr(tracker, "cmc", None) else None
        found = self.timed(tracker.update, supervision.Detections(boxes, confidence=scores), image)
        return [pair for pair in zip(found.tracker_id, found.xyxy, strict=True) if pair[0] >= 0] if len(found) else []


class Trackforge(Peer):
    def create(self):
        import trackforge

        return getattr(trackforge, self.name)()

    def update(self, tracker, boxes, scores):
        sized = np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2]].tolist()
        rows = [(box, score, 0) for box, score in zip(sized, scores.tolist(), strict=True)]
        extra = ([], self.motion.warp.ravel().tolist() if self.motion else None) if self.name == "TRACKTRACK" else ()
        found = self.timed(tracker.update, rows, *extra)
        return [(identity, (x, y, x + width, y + height)) for identity, (x, y, width, height), *_ in found]


PEERS = {
    "trackers/bytetrack": partial(Roboflow, "ByteTrackTracker"),
    "trackers/ocsort": partial(Roboflow, "OCSORTTracker"),
    "trackers/botsort": partial(Roboflow, "BoTSORTTracker"),
    "trackers/cbiou": partial(Roboflow, "CBIoUTracker"),
    "trackforge/bytetrack": partial(Trackforge, "BYTETRACK"),
    "trackforge/tracktrack": partial(Trackforge, "TRACKTRACK"),
}
