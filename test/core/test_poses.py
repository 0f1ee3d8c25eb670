"""The history of poses."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from noougat_ros.core.poses import MAX_POSES, PoseHistory, checked_pose


def pose(position=(0, 0, 0), turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), position
    return matrix


def circling(time):
    return pose((30 * np.sin(time / 2), 30 - 30 * np.cos(time / 2), 0), (0, 0, time / 2))


def filled(path, stamps, **options):
    history = PoseHistory(**options)
    for stamp in stamps:
        history.add(stamp, path(stamp))
    return history


def test_any_two_poses_are_interpolated_as_scipy_does():
    rng = np.random.default_rng(0)
    for _ in range(100):
        turns, places, share = Rotation.from_quat(rng.normal(size=(2, 4))), rng.normal(size=(2, 3)), rng.random()
        history = filled(lambda time: pose(places[time], turns[time].as_rotvec()), [0, 1])  # noqa: B023
        expected = pose((1 - share, share) @ places, Slerp([0, 1], turns)(share).as_rotvec())
        assert history.at(share) == pytest.approx(expected, abs=1e-9)


def test_there_is_no_pose_where_poses_do_not_reach():
    history = filled(circling, [1, 1.1, 1.2, 2], max_gap=0.5)
    assert [history.at(time) is None for time in (0.99, 1, 1.15, 1.5, 2, 2.01, np.nan)] == [1, 0, 0, 1, 0, 1, 1]
    history.clear()
    assert history.at(1) is None


def test_late_poses_are_put_in_their_place_and_a_new_time_line_starts_afresh():
    history = filled(circling, [5, 5.4, 5.2, 5.4])
    assert (len(history), history.newest) == (3, 5.4)
    assert history.at(5.2) == pytest.approx(circling(5.2))
    history.add(1, np.eye(4))
    assert (len(history), history.newest, history.restarts) == (1, 1, 1)


def test_memory_is_bounded():
    history = filled(lambda time: np.eye(4), np.arange(2 * MAX_POSES) / 1000)
    assert 10_000 < len(history) <= MAX_POSES


@pytest.mark.parametrize("jump", [pose((3, -2, 0)), pose(turn=(0, 0, 0.4)), pose((100, 5, 1), (0.1, 0, 3))])
@pytest.mark.parametrize(("end", "count"), [(9, 1), (1.015, 2)])
def test_a_jump_is_counted_and_taken_out(jump, end, count):
    history = filled(lambda t: (jump if 1.005 < t < end else np.eye(4)) @ circling(t), np.arange(200) / 100)
    assert history.jumps == count
    for time in (0.5, 1.003, 1.01, 1.017, 1.9):
        assert history.at(time, continuous=True) == pytest.approx(circling(time), abs=0.01)
        assert history.correction(time) @ history.at(time, continuous=True) == pytest.approx(history.at(time))


@pytest.mark.parametrize(
    ("path", "rate"),
    [
        (circling, 1),
        (lambda time: circling(time // 0.1 * 0.1), 100),
        (lambda time: pose((30 * max(time - 1, 0), 0, 0)), 10),
        (lambda time: pose(turn=(0, 0, 20 * max(time - 1, 0))), 100),
        (lambda time: pose(turn=(0, 0.3 * np.sin(25 * time), 0)), 200),
    ],
    ids=["seldom", "repeated", "sudden start", "flip", "shaking"],
)
def test_violent_or_coarse_motion_is_no_jump(path, rate):
    history = filled(path, np.arange(4 * rate) / rate)
    assert history.jumps == 0
    assert history.at(3, continuous=True) == pytest.approx(path(3))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.eye(3), "4x4"),
        ("here", "4x4"),
        (np.zeros((4, 4)), "last row"),
        (pose((1, 2, 3)).T, "transposed"),
        (np.diag([2, 2, 2, 1]), "scales"),
        (np.diag([1, 1, -1, 1]), "mirrors"),
        (pose((np.nan, 0, 0)), "NaN"),
    ],
)
def test_a_pose_that_is_not_rigid_gets_a_clear_error(bad, cause):
    with pytest.raises(ValueError, match=f"rigid transform.*{cause}"):
        checked_pose(bad)


def test_a_rotation_that_was_typed_by_hand_is_rigid():
    for turn in np.random.default_rng(0).normal(size=(200, 3)):
        assert checked_pose(pose(turn=turn).round(3).tolist()).shape == (4, 4)
