"""The quick reader of a Detection3DArray against its adapter."""

import detector_messages as messages
import numpy as np

from noougat_ros.formats.detectors.adapters import SOLIDS_TYPE, decode_solids
from noougat_ros.formats.detectors.reader import adapt


def detection(rng):
    results = [
        {
            "hypothesis": {"class_id": "é" * rng.integers(5), "score": score},
            "pose": {"pose": messages.pose(*rng.normal(size=3) * rng.integers(2), 1.0), "covariance": rng.random(36)},
        }
        for score in rng.permutation([np.nan, *rng.random(3)])[: rng.integers(3)]
    ]
    box = {"center": messages.pose(*rng.normal(size=4)), "size": messages.xyz(*rng.random(3))}
    return {"results": results, "bbox": box, "id": "7" * rng.integers(9)}


def test_both_give_the_same_frame():
    rng = np.random.default_rng(0)
    for _ in range(100):
        data = messages.message(SOLIDS_TYPE, 5, detections=[detection(rng) for _ in range(rng.integers(1, 5))])
        slow = adapt(SOLIDS_TYPE, messages.store().deserialize_cdr(data, SOLIDS_TYPE))
        np.testing.assert_equal(decode_solids(data)._asdict(), slow._asdict())
        assert decode_solids(data[: rng.integers(len(data))]) is None


def test_empty_messages_and_depthais_are_left_to_the_adapter():
    for detections in ([], [messages.depthai(10, 10, 5, 5)]):
        assert decode_solids(messages.message(SOLIDS_TYPE, 5, detections=detections)) is None
