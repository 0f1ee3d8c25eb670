"""Scores for masks and keypoints: DAVIS's J and F, and PCK. All are in percent."""

import math
from collections import defaultdict
from collections.abc import Mapping

import cv2
import numpy as np

from noougat_ros.core import Array

_TOLERANCE = 0.008  # of the image's diagonal, for F
_AREA_SHARE = 0.2  # of the square root of the true mask's area: BADJA's threshold
_DIAGONAL_SHARE = 0.1 * 0.6  # of the diagonal of the true joints' bounds: JHMDB's PCK@0.1


def jaccard(mask: Array, truth: Array) -> float:
    """J: the IoU of two boolean masks, or 1 if both are empty."""
    either = np.count_nonzero(mask | truth)
    return np.count_nonzero(mask & truth) / either if either else 1.0


def boundary_f(mask: Array, truth: Array) -> float:
    """F: the harmonic mean of the shares of each outline that lie near the other."""
    outlines = _outline(mask), _outline(truth)
    if not (outlines[0].any() and outlines[1].any()):
        return float(outlines[0].any() == outlines[1].any())
    x, y, width, height = cv2.boundingRect((outlines[0] | outlines[1]).view(np.uint8))
    first, second = (outline[y : y + height, x : x + width] for outline in outlines)
    tolerance = math.ceil(_TOLERANCE * math.hypot(*mask.shape))
    precision, recall = (
        (cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[own] <= tolerance).mean()
        for own, other in ((first, second), (second, first))
    )
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0


def _outline(mask: Array) -> Array:
    """The pixels that differ from a neighbour to the right or below."""
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return (mask != padded[:-1, 1:]) | (mask != padded[1:, :-1]) | (mask != padded[1:, 1:])


class MaskScores:
    """Means over each object's frames, and then over the objects."""

    def __init__(self) -> None:
        self._sums: dict[object, Array] = defaultdict(lambda: np.zeros(3))

    def add(self, identity: object, mask: Array, truth: Array) -> None:
        self._sums[identity] += jaccard(mask, truth), boundary_f(mask, truth), 1

    def figures(self) -> dict[str, float]:
        if not self._sums:
            return {}
        j, f = 100 * np.mean([sums[:2] / sums[2] for sums in self._sums.values()], axis=0)
        return {"J": float(j), "F": float(f), "J&F": float(j + f) / 2}


class KeypointScores:
    """Shares of all true points of the seeded joints. One that was not found is wrong.

    "PCK" needs the true masks. "PCK_all" also counts the joints that the seed lacked as wrong.
    """

    def __init__(self) -> None:
        self._hits: dict[str, Array] = defaultdict(lambda: np.zeros(2))

    def add(self, found: Mapping[str, Array], truth: Mapping[str, Array], area: int = 0) -> None:
        """One object in one frame: x, y by joint, NaN if not found. `area` is the true mask's, or 0 if unknown."""
        errors = np.array([math.dist(found[joint], truth[joint]) for joint in truth if joint in found])
        diagonal = math.hypot(*np.ptp(list(truth.values()), axis=0))
        self._hits["coverage"] += np.isfinite(errors).sum(), len(errors)
        if diagonal:
            self._hits["PCK@0.1"] += (errors <= _DIAGONAL_SHARE * diagonal).sum(), len(errors)
        if area:
            right = (errors <= _AREA_SHARE * math.sqrt(area)).sum()
            self._hits["PCK"] += right, len(errors)
            self._hits["PCK_all"] += right, len(truth)

    def figures(self) -> dict[str, float]:
        return {name: float(100 * hits / count) for name, (hits, count) in sorted(self._hits.items()) if count}
