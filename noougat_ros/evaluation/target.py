"""PVT++'s single-target case: one followed box, scored on time and under latency."""

from collections.abc import Mapping

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import Timing
from noougat_ros.evaluation.lateness import HeldResults
from noougat_ros.evaluation.runs import Runner
from noougat_ros.evaluation.scorers import AgainstTruth, figures
from noougat_ros.evaluation.series import DetectionSeries, Forecaster
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.pipeline.settings import PipelineSettings


def score_target(
    followed: Mapping[int, Array | None],
    true_boxes: Mapping[int, Array],
    stamps: Array,
    ready: Array | None,
    image_size: tuple[int, int],
    min_existence: float = MIN_EXISTENCE,
) -> dict[str, float]:
    """AUC and precision on the frames that were followed; with `ready`, e-LAE on all, for held and forecast boxes.

    Frames are positions in `stamps`. `followed` has None where the target was lost, and `ready` says when each of its
    frames was finished.
    """
    picked = np.array(list(followed))
    results = _frames({frame: box for frame, box in followed.items() if box is not None}, len(stamps))
    truth = Truth.of(stamps, _rows(true_boxes), Boxes.empty(), "the target", "plain")

    def scorer(frames: Array) -> AgainstTruth:
        first_ready = -np.inf if ready is None else float(ready[0])
        return AgainstTruth(truth.at(frames), {}, results.corners[0], first_ready)

    scores = figures({"target": scorer(picked).target(results.at(picked))})
    if ready is not None:
        pairings = HeldResults.of(Timing(stamps[picked], ready), stamps, curve=False)
        feed = DetectionSeries(stamps, None, results, np.ones(len(results.ids)), [image_size] * len(stamps), {})
        runner = Runner(PipelineSettings(min_existence=min_existence), pairings.requests())
        ways: dict[str, Forecaster | None] = {
            "held": lambda frames, _: results.at(picked).at(frames),
            "forecast": runner.run(feed, picked).forecaster,
        }
        for way, forecaster in ways.items():
            assert forecaster
            graces = pairings.tallies(forecaster, scorer, whole=False)["by_grace"].values()
            for name in ("AUC", "precision"):
                each = [figures({"target": tally["target"]})[name] for tally in graces]
                scores[f"e-LAE_{name}_{way}"] = float(np.mean(each))
    return scores


def _rows(boxes: Mapping[int, Array]) -> Boxes:
    corners = np.array(list(boxes.values()), float).reshape(-1, 4)
    return Boxes.of(corners, frames=np.array(list(boxes), int), ids=np.ones(len(boxes), int))


def _frames(boxes: Mapping[int, Array], length: int) -> BoxFrames:
    return BoxFrames.from_rows(_rows(boxes), length)
