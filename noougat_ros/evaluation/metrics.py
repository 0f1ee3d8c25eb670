"""HOTA, CLEAR and IDF1 as TrackEval defines them, on sparse overlaps.

Each metric gives a tally, whose entries add up over sequences; `figures` turns a tally into scores.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import MATCH_IOU, ROUNDING, Overlaps, assign
from noougat_ros.tracking.rounding import match

Tally = dict[str, Any]

ALPHAS = np.arange(1, 20) * 0.05
"""The IoU thresholds over which HOTA is averaged."""

COUNTS = ("FP", "FN", "IDSW", "Frag", "MT", "ML")
"""The figures that are counts. The others are percentages."""


class Comparison(NamedTuple):
    """One class of one sequence, after the data set's rules have removed what is not scored."""

    truth: BoxFrames
    results: BoxFrames
    overlaps: Overlaps


def hota(scene: Comparison) -> Tally:
    truth, results, (first, second, iou) = scene
    truth_ids, result_ids, pair = _identity_pairs(scene, scene.overlaps)
    lengths = np.bincount(truth.ids)[truth_ids] + np.bincount(results.ids)[result_ids]
    share = iou / (np.bincount(first, iou)[first] + np.bincount(second, iou)[second] - iou)
    together = np.bincount(pair, share)
    chosen = assign(first, second, (together / (lengths - together))[pair] * iou)
    iou, pair = iou[chosen], pair[chosen]
    passed = np.searchsorted(ALPHAS - ROUNDING, iou, side="right")
    levels = len(ALPHAS) + 1
    matches = _at_least(np.bincount(pair * levels + passed, minlength=len(lengths) * levels).reshape(-1, levels))
    return {
        "truths": len(truth.ids),
        "results": len(results.ids),
        "hota_matches": matches.sum(axis=0),
        "hota_association": (matches**2 / (lengths[:, None] - matches)).sum(axis=0),
        "hota_overlap": _at_least(np.bincount(passed, iou, minlength=levels)),
    }


def identity(scene: Comparison) -> Tally:
    truth_ids, result_ids, pair = _identity_pairs(scene, scene.overlaps.where(scene.overlaps.iou >= MATCH_IOU))
    together = np.bincount(pair).astype(float)
    return {"identity_matches": int(together[assign(truth_ids, result_ids, together)].sum())}


def followed(scene: Comparison) -> Overlaps:
    """CLEAR's matches, in which a pair stays together for as long as it overlaps."""
    close = scene.overlaps.where(scene.overlaps.iou >= MATCH_IOU)
    truth_ids, result_ids = scene.truth.ids[close.first], scene.results.ids[close.second]
    objects = int(scene.truth.ids.max(initial=-1)) + 1
    return close.where(_follow(_steps(scene, close), *close, truth_ids, result_ids, objects))


def clear(scene: Comparison) -> Tally:
    matches, lengths = followed(scene), np.bincount(scene.truth.ids)
    step = _steps(scene, matches)
    truth_ids, result_ids = scene.truth.ids[matches.first], scene.results.ids[matches.second]
    order = np.argsort(truth_ids, kind="stable")
    same_object = np.diff(truth_ids[order]) == 0
    covered = np.bincount(truth_ids, minlength=len(lengths))[lengths > 0] / lengths[lengths > 0]
    return {
        "objects": len(covered),
        "clear_matches": len(order),
        "clear_overlap": matches.iou.sum(),
        "IDSW": int((same_object & (np.diff(result_ids[order]) != 0)).sum()),
        "Frag": int((same_object & (np.diff(step[order]) > 1)).sum()),
        "MT": int((covered > 0.8).sum()),
        "ML": int((covered < 0.2).sum()),
    }


def all_metrics(scene: Comparison) -> Tally:
    return hota(scene) | clear(scene) | identity(scene)


def total(tallies: Iterable[Mapping[str, Any]]) -> Tally:
    """The sum, entry by entry, of tallies or of mappings that hold them."""
    groups: dict[str, list[Any]] = {}
    for tally in tallies:
        for key, value in tally.items():
            groups.setdefault(key, []).append(value)
    return {key: total(values) if isinstance(values[0], Mapping) else sum(values) for key, values in groups.items()}


def figures(tally: Tally) -> dict[str, float]:
    """The scores of one class, from a tally of `hota` or of `all_metrics`."""
    truths, results, matches = tally["truths"], tally["results"], tally["hota_matches"]
    detection = matches / np.maximum(truths + results - matches, 1)
    association = tally["hota_association"] / np.maximum(matches, 1)
    shares = {
        "HOTA": np.sqrt(detection * association).mean(),
        "DetA": detection.mean(),
        "AssA": association.mean(),
        "LocA": np.where(matches > 0, tally["hota_overlap"] / np.maximum(matches, 1), 1).mean(),
    }
    counts = {}
    if "clear_matches" in tally:
        found = tally["clear_matches"]
        shares["MOTA"] = (2 * found - results - tally["IDSW"]) / max(truths, 1)
        shares["MOTP"] = tally["clear_overlap"] / max(found, 1)
        shares["IDF1"] = 2 * tally["identity_matches"] / max(truths + results, 1)
        counts = {name: int((tally | {"FP": results - found, "FN": truths - found})[name]) for name in COUNTS}
    return {name: 100 * float(share) for name, share in shares.items()} | counts


def overall(classes: Mapping[str, Tally]) -> dict[str, float]:
    """Percentages averaged over the classes that have ground truth, and counts summed over all."""
    rows = {name: figures(tally) for name, tally in classes.items()}
    present = [rows[name] for name in labelled(classes)]
    return {
        key: sum(row[key] for row in rows.values()) if key in COUNTS else float(np.mean([row[key] for row in present]))
        for key in present[0]
    }


def labelled(classes: Mapping[str, Tally]) -> dict[str, Tally]:
    """The classes that have ground truth, or all if none has."""
    return {name: tally for name, tally in classes.items() if tally["truths"]} or dict(classes)


def reported(classes: Mapping[str, Tally]) -> dict[str, Tally]:
    """The labelled classes of which the tracker reports any object, or all of those if it reports none."""
    return {name: tally for name, tally in labelled(classes).items() if tally["results"]} or labelled(classes)


def in_plain_terms(classes: Mapping[str, Tally]) -> Tally:
    """Over all classes together: the percentages of true boxes found and of results that are false, and the objects."""
    pooled = {
        key: sum(one[key] for one in classes.values()) for key in ("truths", "results", "clear_matches", "objects")
    }
    return {
        "found": float(100 * pooled["clear_matches"] / max(pooled["truths"], 1)),
        "false": float(100 * (pooled["results"] - pooled["clear_matches"]) / max(pooled["results"], 1)),
        "objects": int(pooled["objects"]),
    }


def _steps(scene: Comparison, pairs: Overlaps) -> Array:
    """Each pair's place among the frames that have both truth and results. Other frames interrupt no match."""
    contested = np.flatnonzero((np.diff(scene.truth.starts) > 0) & (np.diff(scene.results.starts) > 0))
    return np.searchsorted(contested, scene.truth.frame[pairs.first])


def _identity_pairs(scene: Comparison, pairs: Overlaps) -> tuple[Array, Array, Array]:
    """The distinct (true id, result id) among `pairs`, sorted, and which of them each pair is."""
    width = int(scene.results.ids.max(initial=0)) + 1
    keys = scene.truth.ids[pairs.first].astype(np.int64) * width + scene.results.ids[pairs.second]
    distinct = np.unique(keys)
    return distinct // width, distinct % width, np.searchsorted(distinct, keys)


def _at_least(by_level: Array) -> Array:
    """From amounts by the number of thresholds passed, to amounts that pass each threshold."""
    return np.cumsum(by_level[..., ::-1], axis=-1)[..., -2::-1]


@kernel
def _follow(
    step: Array, first: Array, second: Array, iou: Array, truth_ids: Array, result_ids: Array, objects: int
) -> Array:
    """CLEAR's matching: frame by frame, keeping the previous frame's pairs wherever they still overlap."""
    chosen = np.zeros(len(step), np.bool_)
    weights = iou.copy()
    partner, matched_at = np.full(objects, -1), np.full(objects, -1)
    start = 0
    while start < len(step):
        end = start
        while end < len(step) and step[end] == step[start]:
            if partner[truth_ids[end]] == result_ids[end] and matched_at[truth_ids[end]] == step[end] - 1:
                weights[end] += 1000
            end += 1
        heads = second[start:end] - second[start:end].min()
        tails = match(first[start:end], heads, weights[start:end], 0.0, heads.max() + 1)
        for edge in range(start, end):
            if tails[heads[edge - start]] == first[edge]:
                chosen[edge] = True
                partner[truth_ids[edge]], matched_at[truth_ids[edge]] = result_ids[edge], step[edge]
        start = end
    return chosen
