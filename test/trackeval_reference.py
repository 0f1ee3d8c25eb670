"""TrackEval's own rules and metrics, without its file reading."""

import contextlib
import io

import numpy as np

with contextlib.redirect_stdout(io.StringIO()):
    from trackeval import datasets, metrics


def dataset(rules):
    if rules == "kitti":
        kitti = object.__new__(datasets.Kitti2DBox)
        kitti.max_occlusion, kitti.max_truncation, kitti.min_height = 2, 0, 25
        kitti.class_name_to_class_id = {"car": 1, "van": 2, "pedestrian": 4, "person": 5}
        return kitti
    mot = object.__new__(datasets.MotChallenge2DBox)
    mot.do_preproc, mot.benchmark, mot.valid_class_numbers = True, rules.upper(), range(14)
    numbers = {"pedestrian": 1, "person_on_vehicle": 2, "non_mot_vehicle": 6, "static_person": 7, "distractor": 8}
    mot.class_name_to_class_id = numbers | {"reflection": 12}
    return mot


def raw_data(length, labels, regions, results):
    truths, tracked = list(labels.by_frame(length)), list(results.by_frame(length))
    raw = {"seq": "sequence", "num_timesteps": length}
    for side, frames in (("gt", truths), ("tracker", tracked)):
        raw[f"{side}_ids"], raw[f"{side}_classes"] = [f.ids for f in frames], [f.classes for f in frames]
        raw[f"{side}_dets"], raw[f"{side}_confidences"] = [f.boxes.astype(float) for f in frames], raw[f"{side}_ids"]
    raw["gt_extras"] = [{"zero_marked": f.scores, "truncation": f.truncation, "occlusion": f.occlusion} for f in truths]
    raw["gt_crowd_ignore_regions"] = [f.boxes for f in regions.by_frame(length)]
    pairs = zip(raw["gt_dets"], raw["tracker_dets"], strict=True)
    raw["similarity_scores"] = [datasets.Kitti2DBox._calculate_box_ious(*pair, "x0y0x1y1") for pair in pairs]
    return raw


def trackeval_scores(rules, class_name, sequences):
    """One class's figures over sequences, each given as its length and the rows of labels, regions and results."""
    data = [dataset(rules).get_preprocessed_seq_data(raw_data(*sequence), class_name) for sequence in sequences]
    found, quiet = {}, {"PRINT_CONFIG": False}
    for metric in (metrics.HOTA(), metrics.CLEAR(quiet), metrics.Identity(quiet)):
        found |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, data))))
    shares = {name: 100 * np.mean(found[name]) for name in ("HOTA", "DetA", "AssA", "LocA", "MOTA", "MOTP", "IDF1")}
    return shares | {
        name: found.get(name, found.get(f"CLR_{name}")) for name in ("FP", "FN", "IDSW", "Frag", "MT", "ML")
    }
