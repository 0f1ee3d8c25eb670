"""The same tallies as `metrics.all_metrics`, computed by TrackEval itself."""

import contextlib
import importlib
import io
from itertools import pairwise
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.metrics import Comparison, Tally


def import_trackeval() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return importlib.import_module("trackeval")
    except ImportError as error:
        raise ImportError(
            f"TrackEval is not usable ({error}). This installs it and leaves NumPy and OpenCV as they are: "
            "pip install scipy tabulate && pip install --no-deps trackeval"
        ) from error


def trackeval_metrics(scene: Comparison, on_ground: bool = False) -> Tally:
    """`on_ground`, there are no boxes, and TrackEval is given the scene's own similarities."""
    trackeval = import_trackeval()
    metrics = trackeval.metrics
    data: Tally = {"num_timesteps": len(scene.truth)}
    for side, boxes in (("gt", scene.truth), ("tracker", scene.results)):
        distinct, ids = np.unique(boxes.ids, return_inverse=True)
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(distinct), len(ids)
        data[f"{side}_ids"] = [ids[start:end] for start, end in pairwise(boxes.starts)]
    data["similarity_scores"] = _similarities(scene) if on_ground else _ious(trackeval, scene)
    quiet = {"PRINT_CONFIG": False}
    found: Tally = {}
    for metric in (metrics.HOTA(), metrics.CLEAR(quiet), metrics.Identity(quiet)):
        found |= metric.eval_sequence(data)
    return {
        "objects": data["num_gt_ids"],
        "truths": data["num_gt_dets"],
        "results": data["num_tracker_dets"],
        "hota_matches": found["HOTA_TP"],
        "hota_association": found["AssA"] * found["HOTA_TP"],
        "hota_overlap": found["LocA"] * found["HOTA_TP"],
        "identity_matches": found["IDTP"],
        "clear_matches": found["CLR_TP"],
        "clear_overlap": found["MOTP_sum"],
        **{name: found[name] for name in ("IDSW", "Frag", "MT", "ML")},
    }


def _ious(trackeval: Any, scene: Comparison) -> list[Array]:
    sides = ([side.corners[start:end].astype(float) for start, end in pairwise(side.starts)] for side in scene[:2])
    return [trackeval.datasets.Kitti2DBox._calculate_box_ious(*pair, "x0y0x1y1") for pair in zip(*sides, strict=True)]


def _similarities(scene: Comparison) -> list[Array]:
    truth, results, pairs = scene
    found = [np.zeros(shape) for shape in zip(np.diff(truth.starts), np.diff(results.starts), strict=True)]
    for frame, first, second, similarity in zip(truth.frame[pairs.first], *pairs, strict=True):
        found[frame][first - truth.starts[frame], second - results.starts[frame]] = similarity
    return found
