"""One frame of Tracktor: move the boxes, regress them, add the detections that they leave uncovered, and associate."""

import os
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.tracker import Tracker
from noougat_ros.tracking.existence import SURE
from noougat_ros.tracking.intake import checked_stamp
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import MAX_DETECTIONS
from noougat_ros.tracking.tracks import Array, Tracks
from noougat_ros.vision.detectors import DUPLICATE, Detector, Found, View, require_vision
from noougat_ros.vision.glimpses import SAME_FRAME
from noougat_ros.vision.tracktor.leads import Lead, reidentify, unit_rows
from noougat_ros.vision.tracktor.overlaps import clashes, survivors
from noougat_ros.vision.tracktor.settings import AllSettings, NetworkSettings


class Scene(NamedTuple):
    """An image after the detector. `found` is None if outside detections are to stand in for its own."""

    size: tuple[int, int]
    view: View
    found: Found | None


class Step(NamedTuple):
    """One frame's result, and the boxes behind it, which `tracks.detection_index` points into."""

    tracks: Tracks
    boxes: Array
    scores: Array
    classes: list[str]
    camera_motion: Array | None


class _Claimed(OnlineTracker):
    """Links each box to the identity that is claimed for it, or to a new one where that is 0."""

    claims: Array | None = None

    def link(self) -> tuple[Array, Array]:
        if self.claims is None:
            return super().link()
        slots = {identity: slot for slot, identity in enumerate(self.reporter.tracks["id"].tolist())}
        claims = self.claims[self.intake.detections["row"]].tolist()
        return np.array([slots.get(claim, -1) for claim in claims], np.int64), np.ones(len(claims), np.float32)


class Tracktor(Tracker):
    """A `Tracker` that finds its own boxes. The keyword arguments are the fields of `AllSettings`.

    `detector` is a fetched name, a file of weights, or a `Detector` of your own. `image_size` follows the images.
    """

    _engine: _Claimed
    settings: AllSettings

    def __init__(self, detector: Detector | str | os.PathLike[str] = NetworkSettings.detector, **settings: Any) -> None:
        if isinstance(detector, str | os.PathLike):
            chosen = AllSettings.of(settings | {"detector": detector})
            require_vision()
            from noougat_ros.vision.detectors.faster_rcnn import FasterRcnn

            self.detector: Detector = FasterRcnn(
                chosen.detector, chosen.device, chosen.input_size, chosen.precision, chosen.max_proposals
            )
        else:
            chosen, self.detector = AllSettings.of(settings | {"detector": ""}), detector
        self._wanted = self._positions(chosen.classes)
        super(Tracker, self).__init__(chosen)
        self._leads: list[Lead] = []
        self._size = (0, 0)
        self.prepare_for_images()
        reidentify([], np.zeros((0, 4)), Found.nothing(), np.zeros((0, 1)), chosen)  # compiles the matching

    def _assemble(self, settings: Any, networks: Networks) -> _Claimed:
        return _Claimed(settings, networks)

    def configure(self, **settings: Any) -> None:
        self._wanted = self._positions(self.settings.changed(settings).classes)
        super().configure(**settings)

    def reset(self) -> None:
        super().reset()
        self._leads = []

    def observe(self, stamp: float, image: Any) -> None:
        """As `Tracker.observe`. Frames between the tracked ones are optional, and improve the forecasts."""
        if np.ndim(image) >= 2:
            self._fit(np.shape(image)[1::-1])
        super().observe(stamp, image)

    def track(self, stamp: float, image: Any, proposals: Any = None) -> Tracks:
        """Take in a BGR or grey frame, and return the objects at its stamp, as `Tracker.update` does.

        `proposals` are another detector's (n, 4) boxes, to be refined and scored in place of this detector's own.
        """
        proposals = None if proposals is None else _usable(proposals)
        self.observe(stamp, image)
        return self.step(checked_stamp(stamp), self.examine(image, detect=proposals is None), proposals).tracks

    def examine(self, image: Any, *, detect: bool = True) -> Scene:
        """The slow half of `track`, for an image that has been observed. Another thread may run it."""
        image = np.ascontiguousarray(image)
        view = self.detector.look(image if image.shape[2:] == (3,) else np.dstack([image] * 3))
        return Scene((image.shape[1], image.shape[0]), view, view.detect(self._wanted) if detect else None)

    def step(self, stamp: float, scene: Scene, proposals: Any = None) -> Step:
        """The quick half of `track`, for an image that has been examined."""
        found = scene.found or scene.view.detect(self._wanted, _usable(proposals))
        settings, sight, previous = self.settings, self.prepare_for_images(), self._engine.intake.stamp
        warp = self._rescaling(scene.size)
        if warp is None:
            warp = sight.read(previous, stamp, np.zeros((0, 4)), False).camera_motion
        leads = [lead for lead in self._leads if lead.label in self._wanted] if stamp > previous else []
        expected = self._expected(leads, warp, stamp, previous)

        followed, regressed = self._regress(scene.view, leads, expected)
        offered = (_pooled if settings.association == "alt" else _uncovered)(regressed, found, settings)
        embeddings = sight.read(previous, stamp, offered.boxes, True).embeddings
        looks = None if embeddings is None else unit_rows(embeddings)
        if settings.association == "tracktor":
            self._engine.claims = self._claims(leads, expected, followed, offered, looks, stamp)

        names, before = [self.detector.classes[label] for label in offered.classes.tolist()], self.counts.frames
        self._fit(scene.size)
        tracks = self.update(stamp, offered.boxes, offered.scores, names, embeddings=embeddings, camera_motion=warp)
        self._engine.claims = None
        if self.counts.frames > before:  # not late or repeated
            self._size = scene.size
            self._remember(leads, expected, tracks, offered, looks, warp)
        return Step(tracks, offered.boxes, offered.scores, names, warp)

    def _positions(self, classes: tuple[str, ...]) -> Array:
        known = self.detector.classes
        if unknown := [name for name in classes if name not in known]:
            raise ValueError(f"The detector has no class {unknown[0]!r}. It has: {', '.join(dict.fromkeys(known))}")
        return np.flatnonzero([not classes or name in classes for name in known])

    def _fit(self, size: tuple[int, ...]) -> None:
        if size != self.settings.image_size:
            self.configure(image_size=size)

    def _rescaling(self, size: tuple[int, int]) -> Array | None:
        if size == self._size or not self._leads:
            return None
        return np.c_[np.diag(np.divide(size, self._size)), np.zeros(2)]

    def _expected(self, leads: list[Lead], warp: Array | None, stamp: float, previous: float) -> Array:
        """Where to look. A forecast that the images could not bring up to this frame would miss the camera's motion."""
        model, forecasts = self.settings.motion_model, {}
        outlook = self.prepare_for_images().outlook(self._engine, stamp) if model == "forecast" else None
        if outlook and outlook.start >= stamp - SAME_FRAME:
            forecasts = dict(zip(outlook.ids.tolist(), outlook.at(stamp).boxes, strict=True))
        seconds = 0.0 if model == "none" else stamp - previous
        return np.array([forecasts.get(lead.identity, lead.expected(warp, seconds)) for lead in leads]).reshape(-1, 4)

    def _regress(self, view: View, leads: list[Lead], expected: Array) -> tuple[Array, Found]:
        """The leads that are still there, and their new boxes."""
        settings = self.settings
        active = np.flatnonzero([lead.active for lead in leads])
        regressed = view.regress(expected[active], np.array([leads[index].label for index in active], np.int64))
        kept = survivors(regressed, settings.regression_score, settings.regression_overlap)
        return active[kept], regressed.rows(kept)

    def _claims(
        self, leads: list[Lead], expected: Array, followed: Array, offered: Found, looks: Array | None, stamp: float
    ) -> Array:
        """Each box's identity: that of the lead that it was regressed from, or that it revives, or else 0."""
        claims, new = np.zeros(len(offered.boxes), np.int64), np.arange(len(followed), len(offered.boxes))
        claims[: len(followed)] = [leads[index].identity for index in followed]
        if looks is not None:
            waiting = np.flatnonzero([stamp - lead.seen <= self.settings.patience for lead in leads])
            lost = np.setdiff1d(waiting, followed)
            candidates = [leads[index] for index in lost]
            claims[new] = reidentify(candidates, expected[lost], offered.rows(new), looks[new], self.settings)
        return claims

    def _remember(
        self,
        leads: list[Lead],
        expected: Array,
        tracks: Tracks,
        offered: Found,
        looks: Array | None,
        warp: Array | None,
    ) -> None:
        sure = tracks.existence >= SURE  # a doubtful box that was regressed would keep itself alive
        rows = zip(tracks.ids[sure].tolist(), tracks.detection_index[sure].tolist(), strict=True)
        seen = {identity: row for identity, row in rows if row >= 0}
        alive = set(self._engine.reporter.tracks["id"].tolist())
        kept = {lead.identity: lead for lead in leads if lead.identity in alive}
        for lead, box in zip(leads, expected, strict=True):
            if lead.identity not in seen:
                lead.miss(box)
        for identity, row in seen.items():
            look = None if looks is None else looks[row]
            lead = kept.setdefault(identity, Lead(identity))
            lead.see(tracks.stamp, offered.boxes[row], int(offered.classes[row]), look, warp)
        self._leads = list(kept.values())


def _uncovered(regressed: Found, found: Found, settings: AllSettings) -> Found:
    """The paper's rule: the regressed boxes, then the confident detections that lie clear of them."""
    found = found.rows(survivors(found, settings.detection_score, settings.detection_overlap))
    covered = np.count_nonzero(clashes(found, regressed, settings.detection_overlap), axis=1)
    return Found.joined(regressed, found.rows(covered == 0))


def _pooled(regressed: Found, found: Found, _settings: AllSettings) -> Found:
    """For ALT, which judges weak boxes itself: of each object, the surer of its detection and its regressed box."""
    pool = Found.joined(found, regressed)
    return pool.rows(survivors(pool, 0.0, DUPLICATE))


def _usable(proposals: Any) -> Array:
    boxes = np.array(proposals, float) if np.size(proposals) else np.zeros((0, 4))
    if boxes.shape[1:] != (4,) or len(boxes) > MAX_DETECTIONS:
        raise ValueError(f"proposals must be up to {MAX_DETECTIONS} rows of x1, y1, x2, y2; got shape {boxes.shape}")
    return boxes[np.isfinite(boxes).all(1) & (boxes[:, 2:] > boxes[:, :2]).all(1)]
