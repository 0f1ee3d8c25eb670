"""The camera's geometry, against OpenCV's."""

import dataclasses
import pickle
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from noougat_ros.core.camera import Camera

K = np.array([[700.0, 0, 650], [0, 690, 350], [0, 0, 1]])
SIZE = 1280, 720
LENSES = [
    ("plumb_bob", [0, 0, 0, 0, 0]),
    ("plumb_bob", [-0.3, 0.1, 0.001, -0.002, -0.01]),
    ("plumb_bob", [0.1, -0.02, 0, 0]),
    ("rational_polynomial", [0.5, 0.1, 0.001, 0.0005, 0.01, 0.8, 0.1, 0.02]),
    ("rational_polynomial", [0.1, 0, 0, 0, 0, 0.2, 0, 0, 0.002, -0.001, 0.001, 0.0004, 0, 0]),
    ("equidistant", [-0.02, 0.03, -0.02, 0.003]),
    ("fisheye", [0, 0, 0, 0]),
]


def info(**changes):
    fields = {"k": K.ravel(), "p": [600, 0, 640, -70, 0, 600, 360, 0, 0, 0, 1, 0], "d": LENSES[1][1], "width": 1280}
    fields |= {"height": 720, "distortion_model": "plumb_bob", "binning_x": 0, "binning_y": 0}
    return SimpleNamespace(**fields | {"roi": SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)} | changes)


@pytest.mark.parametrize(("model", "coefficients"), LENSES)
def test_rays_and_projections_agree_with_opencv_all_over_the_image(model, coefficients):
    camera = Camera(K, SIZE, coefficients, model=model)
    pixels = np.vstack([np.random.default_rng(0).uniform((0, 0), SIZE, (300, 2)), [(0, 0), SIZE, (650, 350)]])
    rays = camera.rays(pixels)
    project = cv2.fisheye.projectPoints if camera.model == "equidistant" else cv2.projectPoints
    theirs = project(rays[:, None] * 7, np.zeros(3), np.zeros(3), K, np.array(coefficients, float))[0]
    assert np.linalg.norm(rays, axis=1) == pytest.approx(1)
    assert theirs.reshape(-1, 2) == pytest.approx(pixels, abs=0.01)
    assert camera.project(rays * 7) == pytest.approx(pixels, abs=0.01)
    assert camera.rays([]).shape == (0, 3)
    assert camera.project([]).shape == (0, 2)


@pytest.mark.parametrize(("model", "coefficients"), LENSES)
def test_what_is_outside_the_view_never_folds_back_into_it(model, coefficients):
    camera, angles = Camera(K, SIZE, coefficients, model=model), np.linspace(0, 1.55, 200)
    rays = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    pixels = camera.project(rays)
    assert (np.diff(pixels[:, 0]) > 0).all()
    assert camera.rays(pixels) == pytest.approx(rays, abs=1e-5)
    assert np.isnan(camera.project([[1, 0, -0.2]])).all() == (camera.model != "equidistant")


def test_a_rectified_image_has_the_projection_matrix_and_no_distortion():
    raw, rectified = Camera.from_info(info()), Camera.from_info(info(), rectified=True)
    assert raw == Camera(K, SIZE, LENSES[1][1])
    assert (raw.distorted, rectified.distorted) == (True, False)
    assert rectified.matrix.tolist() == [[600, 0, 640], [0, 600, 360], [0, 0, 1]]


def test_binning_and_a_region_of_interest_move_the_pixels():
    roi = SimpleNamespace(x_offset=200, y_offset=100, width=800, height=400)
    whole, part = Camera.from_info(info()), Camera.from_info(info(roi=roi, binning_x=2, binning_y=4))
    assert part.size == (400, 100)
    assert part.rays([[30, 20]]) == pytest.approx(whole.rays([[260, 180]]), abs=1e-6)


def test_a_camera_cannot_change_and_can_be_sent_to_a_process():
    camera, mount = Camera(K, SIZE, LENSES[1][1]), np.eye(4)
    assert camera.mount[:3, 2].tolist() == [1, 0, 0]
    moved, mount[0, 3] = camera.mounted(mount), 5
    assert (moved.mount == np.eye(4)).all()
    assert moved != camera == pickle.loads(pickle.dumps(camera))
    with pytest.raises(dataclasses.FrozenInstanceError):
        camera.size = 1, 1
    with pytest.raises(ValueError, match="read-only"):
        camera.matrix[0, 0] = 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Camera(np.zeros((3, 3)), SIZE), "not calibrated"),
        (lambda: Camera.from_info(info(k=[0] * 9)), "not calibrated.*K"),
        (lambda: Camera.from_info(info(p=[0] * 12), rectified=True), "not calibrated.*P"),
        (lambda: Camera.from_info(info(distortion_model="omni")), "one of plumb_bob"),
        (lambda: Camera(K.T, SIZE), "fx, s, cx"),
        (lambda: Camera(np.eye(4), SIZE), "3x3"),
        (lambda: Camera(K, (0, 0)), "width and height"),
        (lambda: Camera(K, SIZE, [np.nan]), "NaN"),
        (lambda: Camera(K, SIZE, [0.1] * 5, model="equidistant"), "up to 4"),
        (lambda: Camera(K, SIZE, mount=np.zeros((4, 4))), "mount is not a rigid transform"),
        (lambda: Camera(K, SIZE).rays([[1, 2, 3]]), r"\(n, 2\)"),
    ],
)
def test_a_bad_calibration_gets_a_clear_error(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
