"""Following generated figures with a real pretrained backbone."""

import numpy as np
import pytest
from puppets import QUICK, SIZE, Puppet, scene, walker

from noougat_ros.propagation.crops import Crop
from noougat_ros.propagation.edges import snapped
from noougat_ros.propagation.keypoints import KeypointCodec
from noougat_ros.propagation.metrics import jaccard
from noougat_ros.vision.propagation import Propagator

IMAGE, IDS = scene(walker(0))


def final_j(propagator, path, size=SIZE, guided=False):
    """Of object 1, after one puppet, or none, for each frame."""
    propagator.seed_mask(*scene(path[0], size=size))
    for puppet in path[1:]:
        image, ids = scene(*filter(None, [puppet]), size=size)
        labels = propagator.update(image, {1: puppet.box} if guided else None)
    return jaccard(labels.id_image() == 1, ids == 1)


def test_several_masks_keep_their_ids_as_they_pass_each_other(propagator):
    def passing(frame):
        return scene(Puppet(70 + 18 * frame, 80), Puppet(250 - 18 * frame, 120, id=2))

    image, ids = passing(0)
    assert (propagator.seed_mask(image, ids * 100).id_image() == ids * 100).all()
    for frame in range(1, 10):
        image, ids = passing(frame)
        labels = propagator.update(image)
        assert sum(mask.pixels.sum() for mask in labels.masks.values()) == np.count_nonzero(labels.id_image())
        assert min(jaccard(labels.id_image() == 100 * i, ids == i) for i in (1, 2)) > 0.8


def test_a_small_object_is_followed_far_better_in_a_crop_than_in_the_whole_frame(propagator):
    path = [Puppet(100 + 5 * frame, 200, radius=7) for frame in range(5)]
    whole = final_j(Propagator(**QUICK, region="frame"), path, (640, 400))
    assert final_j(propagator, path, (640, 400)) > max(0.9, whole + 0.1)


@pytest.mark.parametrize("guided", [True, False])
def test_a_leap_is_followed_at_once_by_a_trackers_box_or_by_the_search(propagator, guided):
    assert final_j(propagator, [Puppet(50, 50, 20), Puppet(260, 150, 20)], guided=guided) > 0.85


def test_a_trackers_box_says_which_of_two_twins_is_the_object(propagator):
    twins = Puppet(50, 50, 20), Puppet(260, 150, 20)
    image = scene(*twins)[0]
    propagator.seed_mask(image, scene(twins[0])[1])
    assert propagator.update(image, {1: twins[1].box}).boxes[1] == pytest.approx(twins[1].box, abs=3)


def test_the_crop_follows_an_object_that_grows_threefold(propagator):
    assert final_j(propagator, [Puppet(160, 100, 20 * 1.15**frame) for frame in range(9)]) > 0.85


def test_a_hidden_object_is_reported_empty_and_found_again(propagator):
    propagator.seed_mask(IMAGE, IDS)
    for _ in range(3):
        hidden = propagator.update(scene()[0])
        assert (hidden.masks[1].pixels.size, hidden.masks[1].confidence, hidden.boxes) == (0, 0, {})
    for _ in range(2):
        back = propagator.update(scene(walker(3))[0])
    assert jaccard(back.id_image() == 1, scene(walker(3))[1] == 1) > 0.8


def test_keypoints_stay_on_their_spots_and_lose_confidence_when_hidden(propagator):
    joints = walker(0).joints
    propagator.seed_keypoints(IMAGE, list(joints.values()), list(joints), id=7)
    for frame in range(1, 6):
        found = propagator.update(scene(walker(frame))[0]).keypoints[7]
    assert found.joints == tuple(joints)
    assert found.points == pytest.approx(np.array(list(walker(5).joints.values())), abs=3)
    assert propagator.update(scene()[0]).keypoints[7].confidences.mean() < found.confidences.mean() / 2


def test_one_keypoint_alone_is_followed(propagator):
    propagator.seed_keypoints(IMAGE, [walker(0).joints["nose"]])
    for frame in range(1, 4):
        found = propagator.update(scene(walker(frame))[0]).keypoints[1]
    assert found.points[0] == pytest.approx(walker(3).joints["nose"], abs=3)


def test_keypoints_survive_the_grid_to_a_fraction_of_a_cell():
    crop, points = Crop(30, 10, 280, 150, 20, 15), np.random.default_rng(0).uniform((45, 25), (295, 145), (200, 2))
    codec = KeypointCodec(tuple(map(str, range(200))), points, SIZE)
    found = codec.decode(codec.encode(crop), crop)
    assert np.abs((found.points - points) / crop.cell).max() < 0.15
    assert (found.confidences == 1).all()
    assert np.isnan(codec.decode(np.zeros((15, 20, 200), np.float32), crop).points).all()


def test_a_box_becomes_a_mask_and_keeps_its_own_padding(propagator):
    padding = np.array([-6, -6, 6, 6])
    seeded = propagator.seed_box(IMAGE, walker(0).box + padding)
    assert jaccard(seeded.id_image() == 1, IDS == 1) > 0.8
    for frame in range(1, 5):
        labels = propagator.update(scene(walker(frame))[0])
    assert labels.boxes[1] == pytest.approx(walker(4).box + padding, abs=5)


def test_an_outline_moves_to_the_nearest_edge():
    image = np.zeros((40, 60, 3), np.uint8)
    image[:, :30] = 200
    blurred = np.tile(np.clip(0.5 + (32.5 - np.arange(60)) / 14, 0, 1), (40, 1)).astype(np.float32)
    assert ((snapped(blurred, image, 7) > 0.5) == (np.arange(60) < 30)).all()


def test_an_object_may_have_both_labels_and_be_seeded_late_or_forgotten(propagator):
    propagator.seed_mask(IMAGE, IDS, id=2**40)
    image, ids = scene(walker(1), Puppet(250, 140, id=2))
    propagator.update(image)
    propagator.seed_keypoints(image, list(walker(1).joints.values()), id=2**40)
    propagator.seed_mask(image, ids == 2, id=2)
    labels = propagator.update(image)
    assert (set(labels.masks), set(labels.keypoints), labels.id_image().max()) == ({2, 2**40}, {2**40}, 2**40)
    propagator.forget(2**40)
    assert propagator.ids == list(propagator.update(image).boxes) == [2]


@pytest.mark.parametrize("size", [(1, 1), (9, 300), (40, 30)])
def test_tiny_images_and_masks_at_their_edges_are_followed_without_fault(propagator, size):
    image, mask = np.random.default_rng(0).integers(0, 255, size[::-1], np.uint8), np.zeros(size[::-1], bool)
    mask[-1, -1] = True
    propagator.seed_mask(image, mask)
    propagator.seed_keypoints(image, [(0, 0)], id=2)
    propagator.seed_box(image, (-5, -5, 1, 1), id=3)
    labels = propagator.update(image, {1: (np.nan, 0, 5, 5), 2: (900, 900, 950, 950)})
    assert labels.id_image().shape == size[::-1]


@pytest.mark.parametrize(
    ("seed", "arguments", "said"),
    [
        ("seed_mask", [IDS[:100]], "The mask is 320x100, but the image is 320x200"),
        ("seed_mask", [IDS * 0], "The mask is empty"),
        ("seed_mask", [IDS * 0.5], "booleans or whole numbers"),
        ("seed_mask", [IMAGE[..., 1]], "threshold it"),
        ("seed_mask", [IDS, 0], "id must be a whole number from 1"),
        ("seed_keypoints", [[(5, 5), (330, 20)], ["a", "b"]], r"Joint b is at \(330, 20\), outside the 320x200 image"),
        ("seed_keypoints", [[(np.nan, 5)]], "outside"),
        ("seed_keypoints", [[(0.2, 0.5), (0.7, 0.4)]], "not as shares"),
        ("seed_keypoints", [[(5, 5), (6, 6)], ["a", "a"]], "different joints"),
        ("seed_keypoints", [[]], "no keypoints"),
        ("seed_box", [(400, 10, 450, 50)], "no area inside"),
        ("seed_box", [(100, 100, 40, 40)], "no area inside"),
        ("discover", [], "needs self-attention"),
    ],
)
def test_a_bad_seed_is_explained_and_changes_nothing(propagator, seed, arguments, said):
    with pytest.raises(ValueError, match=said):
        getattr(propagator, seed)(IMAGE, *arguments)
    assert not propagator.ids


def test_a_frame_of_another_size_or_kind_is_refused(propagator):
    propagator.seed_mask(IMAGE, IDS)
    with pytest.raises(ValueError, match="is 320x100, but the objects were seeded on one of 320x200"):
        propagator.update(IMAGE[:100])
    with pytest.raises(ValueError, match="uint8"):
        propagator.update(IMAGE / 255)
