import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from trackeval_reference import trackeval_scores

from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.matching import assign, overlaps
from noougat_ros.evaluation.reference import trackeval_metrics
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.boxes import Boxes, intersection

BOX = [0, 0, 100, 100]
FRAMES = 25


def tally(truth, results):
    truth, results = BoxFrames.of(truth), BoxFrames.of(results)
    return metrics.all_metrics(metrics.Comparison(truth, results, overlaps(truth, results)))


def test_one_switch_halfway_halves_the_association():
    found = metrics.figures(tally([([1], [BOX], None)] * 4, [([7], [BOX], None)] * 2 + [([8], [BOX], None)] * 2))
    expected = {"DetA": 100, "AssA": 50, "HOTA": 100 * 0.5**0.5, "IDF1": 50, "MOTA": 75, "IDSW": 1, "FP": 0, "FN": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_an_overlap_of_exactly_a_half_passes_ten_of_nineteen_thresholds():
    found = metrics.figures(tally([([1], [BOX], None)], [([1], [[0, 0, 100, 50]], None)]))
    assert (found["HOTA"], found["MOTA"], found["MOTP"]) == pytest.approx((100 * 10 / 19, 100, 50))


def test_a_crowd_gives_every_overlap_in_order():
    rng = np.random.default_rng(0)

    def scattered(counts):
        corners = [rng.integers(0, 300, (count, 2)) for count in counts]
        boxes = [np.c_[xy, xy + rng.geometric(0.04, xy.shape) - 3] for xy in corners]  # some have no area
        return BoxFrames.of((None, frame, None) for frame in boxes)

    first, second = scattered([150, 3, 0, 200, 40]), scattered([160, 400, 120, 5, 0])
    left, right = np.nonzero(first.frame[:, None] == second.frame)
    touching = intersection(first.corners[left], second.corners[right]) > 0
    assert touching.sum() > 100
    assert np.array_equal(overlaps(first, second)[:2], [left[touching], right[touching]])


def test_sequences_are_pooled_and_classes_averaged():
    perfect = tally([([1], [BOX], None)] * 3, [([1], [BOX], None)] * 3)
    missed = tally([([1], [BOX], None)], [([], [], None)])
    absent = tally([([], [], None)], [([1], [BOX], None)])
    assert metrics.overall(metrics.total([{"car": perfect}, {"car": missed}]))["DetA"] == pytest.approx(75)
    mean = metrics.overall({"car": perfect, "bus": missed, "tram": absent})
    assert (mean["DetA"], mean["FN"], mean["FP"]) == pytest.approx((50, 1, 1))


@pytest.mark.parametrize("seed", range(5))
def test_the_matching_is_the_heaviest_one(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        shape = rng.integers(1, 14, 2)
        weights = (rng.integers(1, 4, shape) if seed % 2 else rng.random(shape)) * (rng.random(shape) < rng.random())
        rows, columns = (np.ascontiguousarray(axis) for axis in np.nonzero(weights))
        chosen = assign(rows, columns, weights[rows, columns].astype(float))
        assert len(set(rows[chosen])) == len(set(columns[chosen])) == chosen.sum()
        best = weights[linear_sum_assignment(-weights)].sum()
        assert weights[rows[chosen], columns[chosen]].sum() == pytest.approx(best)


def crowd(rng, classes):
    """Labels, ignore regions and a faulty tracker's results, as rows."""
    count = rng.integers(1, 12)
    corner = rng.uniform(0, 150, (count, 2)) + rng.normal(0, 4, (FRAMES, count, 2)).cumsum(axis=0)
    boxes = np.concatenate([corner, corner + rng.uniform(15, 80, (count, 2))], axis=2).astype(np.float32)
    kinds = np.append(classes[0], rng.choice(classes, count - 1))
    frames, ids = np.nonzero((rng.random((FRAMES, count)) < 0.8) & (rng.random((FRAMES, 1)) < 0.9))
    marks = {name: rng.choice([0, 0, 0, 0, 0, top], len(ids)) for name, top in (("truncation", 1), ("occlusion", 3))}
    labels = Boxes.of(boxes[frames, ids], frames=frames, ids=ids, classes=kinds[ids], **marks)
    frames, ids = np.nonzero((rng.random((FRAMES, count)) < 0.8) & (rng.random((FRAMES, 1)) < 0.9))
    switches = (rng.random((FRAMES, count)) < 0.1).cumsum(axis=0)[frames, ids]
    noisy = (boxes[frames, ids] + rng.uniform(-7, 7, (len(ids), 4))).astype(np.float32)
    results = Boxes.of(noisy, frames=frames, ids=ids + count * switches, classes=rng.choice([1, 1, 4], len(ids)))
    return labels, Boxes.of(np.tile([40.0, 40, 130, 130], (FRAMES, 1)), frames=np.arange(FRAMES)), results


def assert_equal_to_trackeval(rules, labels, regions, results):
    truth, tracked = Truth.of(np.arange(FRAMES), labels, regions, "crowd", rules), BoxFrames.from_rows(results, FRAMES)
    for name, scene in truth.scenes(tracked, truth.class_rules(tracked.present())).items():
        expected = pytest.approx(trackeval_scores(rules, name, [(FRAMES, labels, regions, results)]))
        assert metrics.figures(metrics.all_metrics(scene)) == expected
        assert metrics.figures(trackeval_metrics(scene)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_kitti_scores_equal_trackevals(seed):
    assert_equal_to_trackeval("kitti", *crowd(np.random.default_rng(seed), [1, 1, 2, 3, 4, 4, 5]))


@pytest.mark.parametrize("seed", range(20))
def test_motchallenge_scores_equal_trackevals(seed):
    labels, _, results = crowd(np.random.default_rng(seed), [1, 1, 1, 2, 3, 6, 7, 8, 12])
    scored = (labels.classes == 1) & (labels.truncation == 0)
    labels = Boxes.of(labels.boxes, frames=labels.frames, ids=labels.ids, classes=labels.classes, scores=scored * 1.0)
    results = Boxes.of(results.boxes, frames=results.frames, ids=results.ids)
    assert_equal_to_trackeval(("mot17", "mot20")[seed % 2], labels, Boxes.empty(), results)
