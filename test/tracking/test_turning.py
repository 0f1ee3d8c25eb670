"""A tracker that is told how its camera turns."""

import numpy as np
import pytest
from filming import SIZE, picture
from scenery import centres, chaos, corners, play, same
from scipy.spatial.transform import Rotation

from noougat_ros import Camera, Tracker
from noougat_ros.core.camera import FORWARD

WIDE = [[600, 0, 640], [0, 600, 360], [0, 0, 1]], (1280, 720)
LONG = Camera([[2000, 0, 320], [0, 2000, 180], [0, 0, 1]], SIZE)
DOWNWARDS = np.eye(4)
DOWNWARDS[:3, :3] = Rotation.from_euler("y", 1.2).as_matrix()
CAMERAS = {
    "pinhole": Camera(*WIDE),
    "looking down": Camera(*WIDE, mount=DOWNWARDS @ FORWARD),
    "barrel": Camera(*WIDE, [-0.2, 0.05, 0.001, 0.001, 0]),
    "fisheye": Camera(*WIDE, [0.02, -0.01, 0, 0], model="equidistant"),
}
SPOTS = np.array([[x, y] for x in (330, 400, 640, 880, 950) for y in (240, 480)], float)


def pose(*turn):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    return matrix


def shaking(time):
    return pose(0.1 * np.sin(13 * time), 0.1 * np.sin(17 * time), 0.2 * np.sin(11 * time))


def seen(camera, placed, first=None):
    """The boxes of small things far away that are at `SPOTS` when the robot has not turned."""
    first = first or camera
    rays = first.rays((SPOTS[:, None] + [(0, 0), (0.1, 0), (0, 0.1)]).reshape(-1, 2))
    pixels = camera.project(rays @ first.mount[:3, :3].T @ (placed @ camera.mount)[:3, :3]).reshape(-1, 3, 2)
    sizes = 240 * np.sqrt(np.linalg.det(pixels[:, 1:] - pixels[:, :1]))
    return corners(np.c_[pixels[:, 0], sizes, sizes])


def fly(tracker, path, frames=45, cameras=lambda time: None):
    """Poses at 120 Hz, and detections at 30 Hz that are 0.1 s late. Returns each frame's ids, in a set."""
    ids, first = set(), tracker.camera
    for step in range(4 * frames + 13):
        tracker.move(step / 120, path(step / 120))
        if step >= 12 and step % 4 == 0:
            tracker.set_camera(cameras(time := (step - 12) / 120) or first)
            boxes = seen(tracker.camera, path(time), first)
            ids.add(tuple(tracker.update(time, boxes, [0.9] * len(boxes)).ids_for(boxes).tolist()))
    return ids


@pytest.mark.parametrize("name", CAMERAS)
def test_ids_and_forecasts_hold_all_over_a_wide_image_that_shakes(name):
    tracker, camera = Tracker(camera=CAMERAS[name]), CAMERAS[name]
    (ids,) = fly(tracker, shaking)
    now, rows = tracker.forecast(1.6), np.array(ids) - 1
    assert now.boxes[rows] == pytest.approx(seen(camera, shaking(1.6)), abs=1)
    speeds = (seen(camera, shaking(1.6)) - seen(camera, shaking(1.58))) / 0.02
    assert now.velocities[rows] == pytest.approx(speeds, abs=15)
    assert np.abs(speeds).max() > 300
    assert np.isinf(now.time_to_contact).all()
    assert tracker.counts.frames_without_pose == 0


def test_zooming_keeps_the_ids():
    def zoomed(time):
        return Camera(np.array(WIDE[0]) * [[0.6, 1, 1], [1, 0.6, 1], [1, 1, 1]], WIDE[1]) if time > 0.5 else None

    assert len(fly(Tracker(camera=CAMERAS["pinhole"]), shaking, cameras=zoomed)) == 1


@pytest.mark.parametrize("gain", [10, 20])
def test_a_fast_controller_that_points_by_late_detections_lags_no_more_than_its_gain_makes_it(gain):
    tracker, rng, pans, misses = Tracker(camera=LONG), np.random.default_rng(0), [0.05], []
    bearings = 0.1 * np.sin(np.arange(150) / 30)
    for frame, bearing in enumerate(bearings):
        tracker.move(frame / 30, pose(0, 0, pans[frame]))
        turn = 0.0
        if frame >= 3:
            box = corners([320 - 2000 * np.tan(bearings[frame - 3] - pans[frame - 3]), 180, 60, 40])
            (identity,) = tracker.update((frame - 3) / 30, box + rng.normal(0, 1, 4), [0.9]).ids
            tracker.follow(identity)
            turn = gain * tracker.target(frame / 30).bearing
        misses.append(abs(bearing - pans[frame]))
        pans.append(pans[frame] + np.clip(turn, -1.5, 1.5) / 30)
    assert identity == 1
    assert np.mean(misses[45:]) < 1.5 * 0.064 / gain


def test_past_the_newest_pose_a_steady_pan_goes_on_and_shaking_only_widens_the_doubt():
    def panning(time):
        return pose(0, 0, 0.15 * (time - 1))

    steady, shaken = Tracker(camera=CAMERAS["pinhole"]), Tracker(camera=CAMERAS["pinhole"])
    (ids,), _ = fly(steady, panning), fly(shaken, shaking)
    calm, wild, rows = steady.forecast(2.1), shaken.forecast(2.1), np.array(ids) - 1
    assert centres(calm.boxes[rows]) == pytest.approx(centres(seen(steady.camera, panning(2.1))), abs=4)
    misses = np.abs(wild.boxes[rows] - seen(shaken.camera, shaking(2.1)))
    assert (misses < 2 * wild.stddev[rows]).all()
    assert wild.stddev.min() > 5 * calm.stddev.max()


def test_the_targets_angles_have_their_signs_and_hold_behind_the_camera():
    tracker = Tracker(camera=LONG)
    assert tracker.target(0) is None
    for frame in range(31):
        tracker.move(frame / 30, np.eye(4))
        tracker.update(frame / 30, corners([280 - 2 * frame, 130 - frame, 40, 40]), [0.9], ["boat"])
    tracker.follow(1)
    target = tracker.target(1.0)
    assert target[:5] == (1.0, 1, "boat", "tracked", 1.0)
    assert target[6:10] == pytest.approx((0.05, 0.04, 0.03, 0.015), abs=0.002)
    for step in range(1, 31):
        tracker.move(1 + step / 100, pose(0, 0, -step / 12))
    assert tracker.target(1.3).bearing == pytest.approx(2.5 + 0.059, abs=0.005)
    assert np.isnan(tracker.target(1.3).box).all()


@pytest.mark.parametrize("name", CAMERAS)
def test_spinning_right_round_leaves_every_number_finite(name):
    tracker = Tracker(camera=CAMERAS[name])
    fly(tracker, lambda time: np.eye(4), 10)
    tracker.follow(1)
    for frame in range(14, 90):
        tracker.move(frame / 30, pose(0, 0, (frame - 13) / 6))
        tracker.update(frame / 30, [], [])
        ahead = tracker.forecast(frame / 30 + 0.5)
        assert np.isfinite([ahead.boxes, ahead.velocities, ahead.stddev]).all()
        assert np.isfinite(tracker.target(frame / 30)[6:]).all()


@pytest.mark.parametrize("told", [1.0, 0.5, 0.0], ids=["right", "half", "none"])
def test_images_correct_what_the_poses_miss_and_nothing_is_counted_twice(told):
    def pan(frame):
        return round(60 * np.sin(frame / 4))

    tracker, misses = Tracker(camera=LONG), []
    for frame in range(40):
        tracker.move(frame / 30, pose(0, 0, told * pan(frame) / 2000))
        tracker.observe(frame / 30, picture([[320 + pan(frame), 180, 40, 60]], pan(frame)))
        if frame >= 3:
            tracker.update((frame - 3) / 30, corners([320 + pan(frame - 3), 180, 40, 60]), [0.9])
            now = tracker.forecast(frame / 30)
            tracker.follow(1)
            assert now.ids.tolist() == [1]
            assert tracker.target(frame / 30).box == pytest.approx(now.boxes[0], abs=0.01)
            misses.append(abs(centres(now.boxes)[0, 0] - 320 - pan(frame)))
    assert max(misses[5:]) < 3


def test_a_camera_without_poses_changes_nothing():
    frames = list(chaos(0))
    same(play(Tracker(camera=CAMERAS["fisheye"]), frames), play(Tracker(image_size=WIDE[1]), frames))


def test_a_stray_stamp_in_the_future_leaves_the_tracks_where_they_were():
    tracker = Tracker(camera=CAMERAS["pinhole"])
    (ids,) = fly(tracker, shaking)
    tracker.update(500.0, [], [])
    boxes = seen(tracker.camera, shaking(1.55))
    assert tuple(tracker.update(1.55, boxes, [0.9] * len(boxes)).ids_for(boxes)) == ids


def test_bad_input_gets_a_clear_error():
    with pytest.raises(ValueError, match="needs the camera's calibration"):
        Tracker().move(0, np.eye(4))
    with pytest.raises(ValueError, match="must be a Camera"):
        Tracker(camera=np.eye(3))
    with pytest.raises(ValueError, match="not a rigid transform"):
        Tracker(camera=LONG).move(0, np.diag([2, 2, 2, 1]))
    with pytest.raises(ValueError, match="seconds"):
        Tracker(camera=LONG).move(1.7e18, np.eye(4))


@pytest.mark.parametrize(("jump", "every"), [(0.06, 1), (0.5, 1), (0.3, 4)], ids=["small", "large", "slow source"])
def test_a_jump_in_the_poses_does_not_cost_a_lone_object_its_id(jump, every):
    tracker = Tracker(camera=CAMERAS["pinhole"])
    for step in range(240):
        placed = pose(0, 0, 0.1 * np.sin(step / 40))
        if step % every == 0:
            tracker.move(step / 120, pose(0, 0, jump * (step > 120)) @ placed)
        if step % 4 == 0:
            assert tracker.update(step / 120, seen(tracker.camera, placed)[4:5], [0.9]).ids.tolist() == [1]
    assert tracker.counts.contradicted_poses == (jump < 0.5)
