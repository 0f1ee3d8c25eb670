import numpy as np
import pytest
from scenery import RATE, chaos, frame

from noougat_ros.tracking.chains import joined, unlinked
from noougat_ros.tracking.linking import WindowLinker
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.reversal import Reversal
from noougat_ros.tracking.review import review
from noougat_ros.tracking.settings import TrackerSettings
from noougat_ros.tracking.validation import FrameValidator

NETWORKS = Networks.load("")


def described(frames):
    validator, scenes, detections = FrameValidator(), [], []
    for one in frames:
        validator.admit(one, (0, 0))
        scenes.append(validator.scene)
        detections.append(validator.detections)
    return scenes, detections


def chains(ids):
    links = unlinked(len(ids))
    for identity in np.unique(ids):
        own = np.flatnonzero(ids == identity)
        links["previous"][own[1:]], links["next"][own[:-1]] = own[:-1], own[1:]
    return links


def reviewed(frames, forward_swaps):
    """The links after a review of two objects, which one pass swaps at frame 45; the true ones; and the swapped."""
    scenes, detections = map(joined, described(frames))
    true, swapped = chains(detections["row"]), chains(detections["row"] ^ (detections["frame"] >= 45))
    forward, backward = (swapped.copy(), true) if forward_swaps else (true.copy(), swapped)
    review(NETWORKS.score_edges, detections, forward, scenes, scenes, backward, 4.0)
    return forward["previous"].tolist(), true["previous"].tolist()


@pytest.mark.parametrize("forward_swaps", [True, False])
def test_the_pass_that_kept_two_crossing_walkers_apart_wins(forward_swaps):
    frames = [
        frame(i / RATE, [[500 + 2 * (i - 45), 300, 40, 100], [510 - 2 * (i - 45), 312, 44, 112]]) for i in range(90)
    ]
    found, true = reviewed(frames, forward_swaps)
    assert found == true


def test_a_review_makes_no_leap():
    frames = [frame(i / RATE, [[100 + i, 300, 40, 100], [900 - i, 300, 40, 100]]) for i in range(90)]
    found, true = reviewed(frames, forward_swaps=False)
    assert found == true


@pytest.mark.parametrize("seed", range(6))
def test_reviewed_links_are_chains_in_time_order(seed):
    (scenes, frames), linker = described(chaos(seed)), WindowLinker(NETWORKS.link, seed % 2, NETWORKS.score_edges)
    for start in range(0, len(frames), 24):
        linker.add(scenes[start : start + 24], frames[start : start + 24], TrackerSettings())
    links, stamps = linker.links, linker.detections["stamp"]
    later = np.flatnonzero(links["previous"] >= 0)
    earlier = links["previous"][later]
    np.testing.assert_array_equal(links["next"][earlier], later)
    assert np.count_nonzero(links["next"] >= 0) == len(later) > 0
    assert (stamps[earlier] < stamps[later]).all()


@pytest.mark.parametrize("seed", [1, 3])
def test_a_reversed_window_undoes_the_cameras_steps_and_keeps_its_chains(seed):
    scenes, detections = map(joined, described(chaos(seed)))
    window, links = Reversal(scenes, detections), chains(detections["row"])
    assert (np.diff(window.detections["stamp"]) >= 0).all()
    np.testing.assert_array_equal(window.scenes["stamp"][window.detections["frame"]], window.detections["stamp"])
    for back, forth in zip(window.scenes["warp"][1:], scenes["warp"][:0:-1], strict=True):
        np.testing.assert_allclose(back.reshape(2, 3) @ np.r_[forth, 0, 0, 1].reshape(3, 3), np.eye(2, 3), atol=1e-9)
    flipped = window.backwards(links)
    np.testing.assert_array_equal(flipped["previous"], chains(window.detections["row"])["previous"])
    np.testing.assert_array_equal(window.forwards(flipped)["next"], links["next"])
