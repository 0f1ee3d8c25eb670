"""The same tallies as `metrics.all_metrics`, computed by TrackEval itself."""

import contextlib
import importlib
import io
from itertools import pairwise
from typing import Any

import numpy as np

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


def trackeval_metrics(scene: Comparison) -> Tally:
    trackeval = import_trackeval()
    metrics = trackeval.metrics
    data: Tally = {"num_timesteps": len(scene.truth)}
    for side, boxes in (("gt", scene.truth), ("tracker", scene.results)):
        distinct, ids = np.unique(boxes.ids, return_inverse=True)
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(distinct), len(ids)
        data[f"{side}_ids"] = [ids[start:end] for start, end in pairwise(boxes.starts)]
        data[f"{side}_dets"] = [boxes.corners[start:end].astype(float) for start, end in pairwise(boxes.starts)]
    data["similarity_scores"] = [
        trackeval.datasets.Kitti2DBox._calculate_box_ious(truth, results, "x0y0x1y1")
        for truth, results in zip(data["gt_dets"], data["tracker_dets"], strict=True)
    ]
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
