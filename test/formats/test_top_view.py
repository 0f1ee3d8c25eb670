"""Objects in metres, from above and in a camera's image."""

import dataclasses

import numpy as np
import pytest

from noougat_ros import Camera, Objects, TopView
from noougat_ros.formats.camera_view import draw_objects
from noougat_ros.formats.colours import colour_of
from noougat_ros.world.objects import PredictedPaths

CAMERA = Camera([[300, 0, 200], [0, 300, 150], [0, 0, 1]], (400, 300))
NORTH = np.array([[0.0, -1, 0, 5e5], [1, 0, 0, 4e6], [0, 0, 1, 0], [0, 0, 0, 1]])  # far from the origin, facing +y


def objects_at(*places, stamp=0.0, pose=NORTH, speed=0.0):
    """Cubes of 2 m, placed in the robot's frame."""
    count = len(places)
    positions = np.array([(*place, 0, 1) for place in places]).reshape(-1, 4) @ pose[:3].T
    ones, zeros = np.ones(count), np.zeros(count)
    facts = np.arange(1, count + 1), np.full(count, "car"), ones, ones, zeros.astype(bool)
    motion = positions, np.tile([speed, 0, 0], (count, 1)), np.full((count, 3), 2.0), zeros, np.zeros((count, 6, 6))
    return Objects(stamp, *facts, *motion, zeros, ones)


def pixels_of(image, key):
    return np.argwhere((image == colour_of(key)).all(axis=2))[:, ::-1]


def test_forward_is_up_and_left_is_left_to_scale():
    image = TopView((600, 600), 20.0).draw(objects_at((10, 0), (0, 10)), NORTH)
    metre, robot = 0.74 * 600 / 20, np.array([300, 480])
    for key, offset in ((1, (0, -10)), (2, (-10, 0))):
        assert pixels_of(image, key)[:, 1].max() == pytest.approx(robot[1] + metre * (offset[1] + 1), abs=3)
        assert pixels_of(image, key)[:, 0].min() == pytest.approx(robot[0] + metre * (offset[0] - 1), abs=4)


@pytest.mark.parametrize("place", [(3, 0), (90, 0), (0, -50), (-40, 5)])
def test_the_scale_follows_the_objects(place):
    view = TopView((300, 400))
    view.draw(objects_at(), NORTH)
    for step in range(1, 6):
        image = view.draw(objects_at(place, stamp=step / 2), NORTH)
    assert len(pixels_of(image, 1)) > 20


def test_a_moving_object_has_its_path_in_both_views():
    objects = objects_at((10, 4), speed=4.0)
    paths = PredictedPaths(np.array([0.0, 2.0]), objects.positions[:, None] + [[0, 0, 0], [8, 0, 0]], None, None, None)
    assert pixels_of(TopView((600, 600), 20.0).draw(objects, NORTH, paths), 1)[:, 0].max() == pytest.approx(389, abs=4)
    seen = draw_objects(np.zeros((300, 400, 3), np.uint8), objects, CAMERA, NORTH, paths)
    assert tuple(seen[180, 320]) == colour_of(1)


def test_the_cameras_view_has_what_is_before_it_at_the_images_own_size():
    image = np.zeros((600, 800, 3), np.uint8)
    drawn = draw_objects(image, objects_at((11, 0), (-11, 0), (1, 30)), CAMERA, NORTH)
    assert pixels_of(drawn, 1)[:, 1].max() == pytest.approx(360, abs=2)
    assert pixels_of(drawn, 1)[:, 0].max() == pytest.approx(460, abs=2)
    assert not (len(pixels_of(drawn, 2)) or len(pixels_of(drawn, 3)) or image.any())


def test_nothing_and_nonsense_are_drawn_without_an_error():
    wild = objects_at((1e12, 0), (0, 0), (np.nan, 0), speed=1e9)
    wild = dataclasses.replace(wild, covariances=np.full((3, 6, 6), np.nan))
    for objects in (objects_at(), wild):
        assert TopView().draw(objects, NORTH).shape == (720, 720, 3)
        assert draw_objects(np.zeros((300, 400), np.uint8), objects, CAMERA, NORTH).shape == (300, 400, 3)
