"""Thin objects, and masks that are lost and found again, with a real pretrained backbone."""

import numpy as np
import pytest
from puppets import Puppet, kite, scene

from noougat_ros.propagation.crops import Pursuit
from noougat_ros.propagation.metrics import jaccard


def results(propagator, frames):
    """After seeding on the first frame: the lost ids and J of each other one."""
    propagator.seed_mask(*frames[0])
    found = [(propagator.update(image), truth) for image, truth in frames[1:]]
    return [labels.lost for labels, _ in found], [jaccard(labels.id_image() == 1, truth) for labels, truth in found]


def test_a_small_body_with_long_thin_parts_is_kept(propagator):
    lost, scores = results(propagator, [kite((60 + 8 * frame, 150 + 3 * frame)) for frame in range(8)])
    assert not any(lost)
    assert min(scores) > 0.7


def test_a_part_that_vanishes_is_not_taken_for_motion():
    pursuit, body = Pursuit(np.array([100.0, 0, 500, 200]), 1), np.array([100.0, 120, 160, 200])
    for _ in range(60):
        pursuit.found(body)
        assert pursuit.expected()[[0, 3]] == pytest.approx(body[[0, 3]])
    assert pursuit.expected() == pytest.approx(body, abs=1)


@pytest.mark.parametrize(
    "places",
    [[(60, 120), (66, 120)], [(400, 100), (425, 100), (450, 100), (475, 100)]],
    ids=["hidden", "leaves"],
)
def test_a_thin_object_is_lost_while_it_is_gone_and_found_where_it_returns(propagator, places):
    frames = [*map(kite, places), *[kite()] * 10, *(kite((250 + 4 * frame, 240)) for frame in range(3))]
    lost, scores = results(propagator, frames)
    assert lost[len(places) - 1 : -3] == [[1]] * 10
    assert lost[-2:] == [[], []]
    assert scores[-1] > 0.65


@pytest.mark.parametrize("speed", [0, 9])
def test_a_twin_that_was_seen_beside_the_object_is_not_taken_for_it(propagator, speed):
    twins = [(300 - speed * frame, 100) for frame in range(18)]
    frames = [kite((60, 240), twin) for twin in twins[:2]] + [kite(twin) for twin in twins[2:14]]
    lost, scores = results(propagator, frames + [kite((330, 250), twin) for twin in twins[14:]])
    assert lost[1:13] == [[1]] * 12
    assert scores[-1] > 0.65


def test_a_newcomer_of_another_colour_is_not_taken_for_the_object(propagator):
    strangers = [kite(place, colour=(220, 90, 30)) for place in [(60, 120)] * 2 + [(250, 240)] * 2]
    assert results(propagator, [kite((60, 120)), kite(), *strangers])[0] == [[1]] * 5


def test_a_lost_mask_does_not_take_another_followed_object(propagator):
    propagator.seed_mask(*scene(Puppet(60, 60)))
    propagator.update(scene()[0])
    image, ids = scene(Puppet(250, 140))
    propagator.seed_mask(image, ids, id=2)
    assert [propagator.update(image).lost for _ in range(3)] == [[1]] * 3


def test_joints_are_lost_and_found_with_their_mask(propagator):
    start, end = Puppet(60, 60), Puppet(250, 140)
    propagator.seed_mask(*scene(start))
    propagator.seed_keypoints(scene(start)[0], list(start.joints.values()))
    gone = propagator.update(scene()[0])
    assert (gone.lost, gone.masks[1].lost, gone.boxes) == ([1], True, {})
    assert np.isnan(gone.keypoints[1].points).all()
    for _ in range(2):
        back = propagator.update(scene(end)[0])
    assert back.keypoints[1].points == pytest.approx(np.array(list(end.joints.values())), abs=4)
