"""Results against the ground truth of the frames that they came from."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.metrics import Comparison, Tally
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import MIN_EXISTENCE, counted
from noougat_ros.formats.sequence import Sequence
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracking.tracks import Tracks

VISIBILITY_BINS = 10


def score(
    runs: Iterable[tuple[Sequence, Iterable[Any]]],
    *,
    stride: int = 1,
    rules: str = "auto",
    min_existence: float = MIN_EXISTENCE,
) -> dict[str, float]:
    """HOTA, CLEAR and IDF1 over several sequences together, under each one's data set's rules.

    Args:
        runs: Sequences, each with a result for every frame: a `Tracks`, whose coasting rows are not scored, or
            (ids, boxes, classes).
        stride: The results are for every n-th frame, from the first.
        rules: "mot17", "mot20", "kitti" or "plain", where the ground truth is not to decide.
        min_existence: From 0 to 1. The rows of a `Tracks` with a lower existence are not scored.

    Returns:
        HOTA, DetA, AssA, LocA, MOTA, MOTP and IDF1 in percent, averaged over the classes; FP, FN, IDSW, Frag, MT, ML.
    """
    min_existence = PipelineSettings(min_existence=min_existence).min_existence
    tallies = []
    for sequence, frames in runs:
        truth = Truth.of_sequence(sequence, rules).at(np.arange(0, sequence.length, stride))
        rows = (seen(result, min_existence) for result in frames)
        results = BoxFrames.of(rows).identified(f"The results for {sequence.name}")
        if len(results) != len(truth.stamps):
            raise InputError(f"{sequence.name} has {len(truth.stamps)} frames to score, but {len(results)} results")
        tallies.append(by_class(truth, results, truth.class_rules(results.present())))
    if not tallies:
        raise InputError("There is no sequence to score")
    return metrics.overall(metrics.total(tallies))


def seen(result: Any, min_existence: float = MIN_EXISTENCE) -> tuple[Any, Any, Any]:
    """The ids, boxes and classes of the objects that are not only remembered, and reach `min_existence`."""
    if not isinstance(result, Tracks):
        return result
    rows = counted(result, min_existence)
    return result.ids[rows], result.boxes[rows], result.classes[rows]


def by_class(
    truth: Truth,
    results: BoxFrames,
    rules: Mapping[str, ClassRule],
    measure: Callable[[Comparison], Tally] = metrics.all_metrics,
) -> dict[str, Tally]:
    return {name: measure(scene) for name, scene in truth.scenes(results, rules).items()}


def by_visibility(truth: Truth, boxes: BoxFrames, rules: Mapping[str, ClassRule]) -> Tally:
    """For each tenth of visibility, how many labelled objects there are and how many `boxes` match."""
    tallies = []
    for name, scene in truth.scenes(boxes, rules).items():
        visibility = truth.visibility[truth.counted(rules[name])]
        tallies.append({"labelled": _binned(visibility), "found": _binned(visibility[scene.overlaps.matched().first])})
    return metrics.total(tallies)


def _binned(visibility: Any) -> Any:
    bins = np.minimum(visibility[visibility >= 0] * VISIBILITY_BINS, VISIBILITY_BINS - 1)
    return np.bincount(bins.astype(int), minlength=VISIBILITY_BINS)
