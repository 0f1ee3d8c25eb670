import cv2
import numpy as np
import pytest
from filming import SIZE, picture, texture

from noougat_ros.vision.camera_motion import camera_motion
from noougat_ros.vision.thumbnails import Thumbnail

NOBODY = np.empty((0, 4))
both_methods = pytest.mark.parametrize("method", ["corners", "ecc"])


def between(before, after, objects=NOBODY, method="corners"):
    return camera_motion(Thumbnail.of(before), Thumbnail.of(after), objects, method)


@both_methods
@pytest.mark.parametrize("size", [(320, 240), (1242, 375), (1920, 1080)])
def test_a_turn_and_shift_are_found_in_the_frames_own_pixels(method, size):
    image = cv2.resize(texture(1, 320, 200), size)
    warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0.4, 1) + np.array([[0, 0, 3.3], [0, 0, -2.1]])
    found = between(image, cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REFLECT), method=method)
    assert np.abs((found - warp) @ [[0, size[0]], [0, size[1]], [1, 1]]).max() < 0.6


@both_methods
def test_tracked_objects_do_not_pass_for_the_background(method):
    before, after = picture([260, 180, 440, 340]), picture([264, 180, 440, 340])
    masked = between(before, after, np.array([[36.0, 6, 488, 354]]), method)
    assert np.abs(masked[:, 2]).max() < 0.3
    assert between(before, after, NOBODY, method)[0, 2] > 0.6


@both_methods
@pytest.mark.parametrize("other", [np.zeros((*SIZE[::-1], 3), np.uint8), texture(9, *SIZE), texture(0, 320, 240)])
def test_unrelated_frames_give_no_motion(method, other):
    assert between(picture(), other, method=method) is None
    assert between(other, picture(), method=method) is None


@pytest.mark.parametrize(
    "image", [np.zeros((99, 99, 4), np.uint8), np.zeros((99, 99)), np.zeros((9, 99), np.uint8), None]
)
def test_a_malformed_image_says_what_to_pass(image):
    with pytest.raises(ValueError, match="image must be"):
        Thumbnail.of(image)
