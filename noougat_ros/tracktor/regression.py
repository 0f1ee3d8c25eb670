"""One frame of Tracktor: move the boxes, regress them, and add the detections that they leave uncovered."""

from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.tracker import Tracker
from noougat_ros.tracking.existence import SURE
from noougat_ros.tracking.settings import MAX_DETECTIONS
from noougat_ros.tracktor.settings import AlgorithmSettings, TracktorSettings
from noougat_ros.tracktor.tracks import RegressedTrack, clashes, pairwise_iou, reidentify, survivors, unit_rows
from noougat_ros.vision.detectors import DUPLICATE, Detector, Found, View, require_vision
from noougat_ros.vision.image_features import SAME_FRAME

_ELSEWHERE = 0.7  # IoU under which a second start is worth regressing from


class DetectorOutput(NamedTuple):
    """An image after the detector. `found` is None if outside detections are to stand in for its own."""

    size: tuple[int, int]
    view: View
    found: Found | None


class RegressedBoxes(NamedTuple):
    """What the tracker is given for one image, as in a `SensorFrame`."""

    boxes: Array
    scores: Array
    classes: list[str]
    camera_motion: Array | None
    embeddings: Array | None
    identities: Array | None


class BoxRegressor:
    """Finds each image's boxes for a tracker. Call `find`, update the tracker with them, and then call `follow`."""

    def __init__(self, tracker: Tracker, settings: TracktorSettings, detector: Detector | None = None) -> None:
        if detector is None:
            require_vision()
            from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn

            options = settings.network.values()
            detector = FasterRcnn(options.pop("detector"), **options)
        self.detector, self._tracker, self._cues = detector, tracker, tracker.visual_cues()
        self._tracks: list[RegressedTrack] = []
        self._size = (0, 0)
        self.configure(settings.algorithm, ())
        reidentify([], np.zeros((0, 4)), Found.nothing(), np.zeros((0, 1)), settings.algorithm)  # compiles the matching

    def configure(self, settings: AlgorithmSettings, classes: tuple[str, ...]) -> None:
        """A class that the detector lacks is a ValueError, and nothing changes."""
        known = self.detector.classes
        if unknown := [name for name in classes if name not in known]:
            raise ValueError(f"The detector has no class {unknown[0]!r}. It has: {', '.join(dict.fromkeys(known))}")
        self._settings, self._wanted = settings, np.flatnonzero([not classes or name in classes for name in known])

    def examine(self, image: Any, *, detect: bool = True) -> DetectorOutput:
        """The slow step, for an image that the tracker has observed. Another thread may run it."""
        image = np.ascontiguousarray(image)
        view = self.detector.look(image if image.shape[2:] == (3,) else np.dstack([image] * 3))
        return DetectorOutput((image.shape[1], image.shape[0]), view, view.detect(self._wanted) if detect else None)

    def find(self, stamp: float, output: DetectorOutput, proposals: Any = None) -> RegressedBoxes:
        found = output.found or output.view.detect(self._wanted, usable(proposals))
        settings, previous, alive = self._settings, self._tracker.stamp, self._tracker.remembered_ids
        self._tracks = [track for track in self._tracks if track.identity in alive]
        if output.size != self._size and self._tracks:
            warp: Array | None = np.c_[np.diag(np.divide(output.size, self._size)), np.zeros(2)]
        else:
            warp = self._cues.read(previous, stamp, np.zeros((0, 4)), False).camera_motion
        tracks = [track for track in self._tracks if track.label in self._wanted] if stamp > previous else []
        expected, plain = self._expected(tracks, warp, stamp, previous)

        followed, regressed = self._regress(output.view, tracks, expected, plain)
        offered = (_pooled if settings.association == "alt" else _uncovered)(regressed, found, settings)
        embeddings = self._cues.read(previous, stamp, offered.boxes, True).embeddings
        units, identities = None if embeddings is None else unit_rows(embeddings), None
        if settings.association == "tracktor":
            identities = self._identities(tracks, expected, followed, offered, units, stamp)
        self._offer = self._tracker.counts.frames, output.size, tracks, expected, offered, units, warp
        names = [self.detector.classes[label] for label in offered.classes.tolist()]
        return RegressedBoxes(offered.boxes, offered.scores, names, warp, embeddings, identities)

    def follow(self) -> None:
        """Learn what the tracker has made of the last boxes."""
        frames, size, tracks, expected, offered, units, warp = self._offer
        if self._tracker.counts.frames == frames:  # late or repeated
            return
        result = self._tracker.forecast(self._tracker.stamp)
        sure = (result.existence >= SURE) & (result.detection_index >= 0)  # a doubtful box would keep itself alive
        seen = dict(zip(result.ids[sure].tolist(), result.detection_index[sure].tolist(), strict=True))
        kept = {track.identity: track for track in tracks}
        for track, box in zip(tracks, expected, strict=True):
            if track.identity not in seen:
                track.miss(box)
        for identity, row in seen.items():
            track = kept.setdefault(identity, RegressedTrack(identity))
            unit = None if units is None else units[row]
            track.see(result.stamp, offered.boxes[row], int(offered.classes[row]), unit, warp)
        self._tracks, self._size = list(kept.values()), size

    def _expected(
        self, tracks: list[RegressedTrack], warp: Array | None, stamp: float, previous: float
    ) -> tuple[Array, Array]:
        """Where to look, with and without a forecast. One that images have not brought up to now is not used."""
        model, forecasts = self._settings.motion_model, {}
        prediction = self._tracker.caught_up(stamp) if model == "forecast" else None
        if prediction and prediction.start >= stamp - SAME_FRAME:
            forecasts = dict(zip(prediction.ids.tolist(), prediction.at(stamp).boxes, strict=True))
        plain = [track.expected(warp, 0.0 if model == "none" else stamp - previous) for track in tracks]
        expected = [forecasts.get(track.identity, box) for track, box in zip(tracks, plain, strict=True)]
        return np.reshape(expected, (-1, 4)), np.reshape(plain, (-1, 4))

    def _regress(self, view: View, tracks: list[RegressedTrack], expected: Array, plain: Array) -> tuple[Array, Found]:
        """The tracks that are still there, and their new boxes. Flow can mislead the forecast of a plain object."""
        active, least = np.flatnonzero([track.active for track in tracks]), self._settings.regression_score
        labels = np.array([tracks[index].label for index in active], np.int64)
        regressed = view.regress(expected[active], labels)
        misled = (regressed.scores <= least) & (pairwise_iou(expected[active], plain[active]).diagonal() < _ELSEWHERE)
        if misled.any():
            regressed.boxes[misled], regressed.scores[misled], _ = view.regress(plain[active][misled], labels[misled])
        kept = survivors(regressed, least, self._settings.regression_overlap)
        return active[kept], regressed.rows(kept)

    def _identities(
        self, tracks: list[RegressedTrack], expected: Array, followed: Array, offered: Found, units: Any, stamp: float
    ) -> Array:
        """Each box's identity: that of the track that it was regressed from, or that it revives, or else 0."""
        identities, new = np.zeros(len(offered.boxes), np.int64), np.arange(len(followed), len(offered.boxes))
        identities[: len(followed)] = [tracks[index].identity for index in followed]
        if units is not None:
            waiting = np.flatnonzero([stamp - track.seen <= self._settings.patience for track in tracks])
            lost = np.setdiff1d(waiting, followed)
            candidates = [tracks[index] for index in lost]
            identities[new] = reidentify(candidates, expected[lost], offered.rows(new), units[new], self._settings)
        return identities


def _uncovered(regressed: Found, found: Found, settings: AlgorithmSettings) -> Found:
    """The paper's rule: the regressed boxes, then the confident detections that lie clear of them."""
    found = found.rows(survivors(found, settings.detection_score, settings.detection_overlap))
    covered = np.count_nonzero(clashes(found, regressed, settings.detection_overlap), axis=1)
    return Found.joined(regressed, found.rows(covered == 0))


def _pooled(regressed: Found, found: Found, _settings: AlgorithmSettings) -> Found:
    """For ALT, which judges weak boxes itself: of each object, the surer of its detection and its regressed box."""
    pool = Found.joined(found, regressed)
    return pool.rows(survivors(pool, 0.0, DUPLICATE))


def usable(proposals: Any) -> Array:
    boxes = np.array(proposals, float) if np.size(proposals) else np.zeros((0, 4))
    if boxes.shape[1:] != (4,) or len(boxes) > MAX_DETECTIONS:
        raise ValueError(f"proposals must be up to {MAX_DETECTIONS} rows of x1, y1, x2, y2; got shape {boxes.shape}")
    return boxes[np.isfinite(boxes).all(1) & (boxes[:, 2:] > boxes[:, :2]).all(1)]
