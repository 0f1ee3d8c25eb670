"""What late boxes are measured against: the ground truth, or without it the detections that came later."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import MATCH_IOU, Overlaps, overlaps
from noougat_ros.evaluation.metrics import Comparison, Tally
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.formats.boxes import iou

_SUCCESS_THRESHOLDS = np.arange(21) / 20
_PRECISION_PIXELS = 20.0


class Scorer(Protocol):
    """Judges the boxes shown at each of a fixed list of frames."""

    def tally(self, shown: BoxFrames) -> Tally: ...

    def matches(self, shown: BoxFrames) -> list[Comparison]:
        """The expected and the shown boxes that count, with one-to-one pairs as their overlaps."""


class AgainstTruth(NamedTuple):
    """HOTA, and for a single target PVT++'s AUC and precision.

    A single target's `initial` box is known from the start, and stands until the time `first_ready`.
    """

    truth: Truth
    rules: Mapping[str, ClassRule]
    initial: Array | None = None
    first_ready: float = -np.inf

    def tally(self, shown: BoxFrames) -> Tally:
        scenes = self.truth.scenes(shown, self.rules)
        tally: Tally = {"classes": {name: metrics.hota(scene) for name, scene in scenes.items()}}
        return tally if self.initial is None else tally | {"target": self.target(shown)}

    def matches(self, shown: BoxFrames) -> list[Comparison]:
        scenes = self.truth.scenes(shown, self.rules).values()
        return [scene._replace(overlaps=scene.overlaps.matched()) for scene in scenes]

    def target(self, shown: BoxFrames) -> Tally:
        """Of several boxes, the one that overlaps the target most stands for it, or failing that the nearest."""
        target = self.truth.objects
        starts, rows = shown.rows(target.frame)
        owner = np.repeat(np.arange(len(target.ids)), np.diff(starts))
        guesses = shown.corners[rows]
        if self.initial is not None:
            early = np.flatnonzero((self.truth.stamps[target.frame] < self.first_ready) & (np.diff(starts) == 0))
            owner, guesses = np.append(owner, early), np.vstack([guesses, np.tile(self.initial, (len(early), 1))])
        overlap, distance = iou(target.corners[owner], guesses), centre_distance(target.corners[owner], guesses)
        order = np.lexsort((distance, -overlap, owner))
        best = order[np.unique(owner[order], return_index=True)[1]]
        frames = max(len(target.ids), 1)
        return {
            "sequences": 1,
            "AUC": (overlap[best, None] > _SUCCESS_THRESHOLDS).mean(axis=1).sum() / frames,
            "precision": (distance[best] <= _PRECISION_PIXELS).sum() / frames,
        }


class AgainstDetections:
    """Each shown box against the detection that its own track took at that frame. Other boxes are not judged."""

    def __init__(self, results: BoxFrames, detections: BoxFrames | None) -> None:
        """`results` and `detections` are those of the judged frames. Without detections, results stand in for them."""
        self._later = results
        if detections is not None:
            matches = overlaps(results, detections).matched()
            taken = np.bincount(matches.first, minlength=len(results.ids)) > 0
            self._later = results.where(taken).moved(detections.corners[matches.second])

    def tally(self, shown: BoxFrames) -> Tally:
        first, second, overlap = self._pairs(shown)
        distance = centre_distance(self._later.corners.take(first, axis=0), shown.corners.take(second, axis=0))
        sums = {"IoU": overlap.sum(), "hits": int((overlap >= MATCH_IOU).sum()), "error": distance.sum()}
        return {"later": {"boxes": len(first), **sums}}

    def matches(self, shown: BoxFrames) -> list[Comparison]:
        first, second, overlap = self._pairs(shown)
        later = self._later.where(np.bincount(first, minlength=len(self._later.ids)) > 0)
        rows = np.arange(len(first))
        pairs = Overlaps(rows, rows, overlap).where(overlap >= MATCH_IOU)
        return [Comparison(later, later.moved(shown.corners[second]), pairs)]

    def _pairs(self, shown: BoxFrames) -> Overlaps:
        objects = int(max(self._later.ids.max(initial=0), shown.ids.max(initial=0))) + 1
        wanted, keys = self._later.keys(objects), shown.keys(objects)
        order = np.argsort(keys, kind="stable")
        place = np.searchsorted(keys[order], wanted)
        first = np.flatnonzero(np.append(keys[order], -1)[place] == wanted)
        second = order[place[first]]
        return Overlaps(first, second, iou(self._later.corners.take(first, axis=0), shown.corners.take(second, axis=0)))


def centre_distance(first: Array, second: Array) -> Array:
    offset = first.astype(float) - second
    return np.hypot(offset[:, 0] + offset[:, 2], offset[:, 1] + offset[:, 3]) / 2


def figures(tally: Tally) -> dict[str, float]:
    """The measures that a yardstick's tally, or a total of several, supports."""
    found = {}
    if "classes" in tally:
        found["HOTA"] = metrics.overall(tally["classes"])["HOTA"]
    if target := tally.get("target"):
        found |= {name: float(100 * target[name] / target["sequences"]) for name in ("AUC", "precision")}
    if (later := tally.get("later")) and later["boxes"]:
        found |= {name: float(100 * later[name] / later["boxes"]) for name in ("IoU", "hits")}
        found["error_px"] = float(later["error"] / later["boxes"])
    return found
