"""The world tracker's edge: frames of reference, time, bad input, and what holds for any input."""

import dataclasses
import shutil

import numpy as np
import pytest
from solids import Street, Thing, camera, nearest, pose, times

from noougat_ros import MissingPose, WorldTracker
from noougat_ros.tracking.weights import SHIPPED

BOX, SOLID = [[600, 340, 680, 410]], [[10, 0, 0.8, 4, 1.8, 1.5, 0]]


def things(t):
    return [Thing("car", 25 + 9 * t, 0), Thing("car", 45, -4), Thing("person", 40, 5 - t)]


def drive(street, sensor, seconds=3, start=0.0, jump=None):
    for t in times(seconds):
        street.shift = jump if jump is not None and t >= 1.5 else street.shift
        street.move(start + t, pose(8 * t))
        yield street.sense(sensor, start + t, things(t))


@pytest.mark.parametrize("sensor", ["camera", "lidar"])
def test_utm_coordinates_and_todays_stamps_change_nothing(sensor):
    far = Street()
    far.shift = pose(691_000.0, 5_334_000.0, z=520.0)
    for near, utm in zip(drive(Street(), sensor), drive(far, sensor, start=1.8e9), strict=True):
        assert utm.ids.tolist() == near.ids.tolist()
        assert utm.positions - far.shift[:3, 3] == pytest.approx(near.positions, abs=2e-3)
        assert utm.velocities == pytest.approx(near.velocities, abs=2e-3)
        assert utm.covariances == pytest.approx(near.covariances, rel=1e-2, abs=1e-3)


@pytest.mark.parametrize("sensor", ["camera", "lidar"])
def test_a_jump_in_the_pose_moves_the_objects_with_it_and_makes_no_speed(sensor):
    jump = pose(6, -3, 0.3)
    pairs = list(zip(drive(Street(), sensor), drive(Street(), sensor, jump=jump), strict=True))
    for smooth, jumped in pairs[15:]:
        turn = np.kron(np.eye(2), jump[:3, :3])
        assert jumped.ids.tolist() == smooth.ids.tolist()
        assert jumped.positions == pytest.approx(smooth.positions @ jump[:3, :3].T + jump[:3, 3], abs=0.01)
        assert jumped.velocities == pytest.approx(smooth.velocities @ jump[:3, :3].T, abs=0.01)
        assert jumped.covariances == pytest.approx(turn @ smooth.covariances @ turn.T, rel=0.01, abs=1e-3)


def test_a_missing_pose_is_an_error_that_loses_nothing():
    street = Street()
    *_, before = drive(street, "lidar", 1)
    with pytest.raises(MissingPose, match=r"no pose for 1\.100 s"):
        street.scan(1.1, things(1.1))
    street.move(1.2, pose(9.6))
    assert street.scan(1.1, things(1.1), robot=pose(8.8)).ids.tolist() == before.ids.tolist()


def test_forecasts_keep_the_rows_change_nothing_and_end_at_five_seconds():
    street = Street()
    *_, now = drive(street, "lidar")
    ahead, paths = street.tracker.forecast(99), street.tracker.paths([0, 4, 99])
    assert (ahead.stamp, paths.stamps.tolist()) == (8, [3, 4, 8])
    assert ahead.ids.tolist() == now.ids.tolist()
    assert paths.positions[:, 2] == pytest.approx(ahead.positions)
    assert paths.covariances[:, 2] == pytest.approx(ahead.covariances[:, :2, :2])
    assert street.tracker.forecast(3).positions == pytest.approx(now.positions)
    assert (np.diff(np.linalg.det(paths.covariances)) > 0).all()
    with pytest.raises(ValueError, match="read-only"):
        now.positions[0] = 0


def test_a_bag_that_loops_starts_afresh_with_new_ids():
    street = Street()
    first, second = (list(drive(street, "lidar"))[-1] for _ in range(2))
    assert min(second.ids) > max(first.ids)
    assert (len(second), street.tracker.counts.restarts) == (3, 1)


def test_late_repeated_and_invalid_input_is_counted():
    tracker = WorldTracker({"front": camera()})
    for stamp in (1.0, 1.0, 0.9):
        tracker.update_3d(stamp, [*SOLID, [np.nan] * 7, [5, 5, 0, 0, 0, 0, 0]], [0.9] * 3)
    objects = tracker.update(1.0, [[5, 5, 5, 9], [np.inf] * 4], [0.9, 0.9])
    assert dataclasses.astuple(tracker.counts) == (2, 1, 1, 0, 4, 0)
    assert objects.classes.tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.update(1, BOX, [0.9], camera="rear"), "Unknown camera 'rear'. The cameras are: 'front'"),
        (lambda w: w.update(1, SOLID, [0.9]), r"shape \(n, 4\)"),
        (lambda w: w.update_3d(1, BOX, [0.9]), r"shape \(n, 7\)"),
        (lambda w: w.update_3d(1, SOLID, [0.9], sensor="front"), "both a camera and a 3D detector"),
        (lambda w: w.update(1, BOX, [0.9], "car"), "hashable labels"),
        (lambda w: w.update(1e18, BOX, [0.9]), "nanoseconds"),
        (lambda w: w.update(1, BOX, [0.9], depths=[1, 2]), "one for each box"),
        (lambda w: w.update(1, BOX, [0.9], depths=np.ones((720, 1280), np.uint8)), "uint16 millimetres"),
        (lambda w: w.update(1, BOX, [0.9], depths=np.ones((480, 640))), "registered"),
        (lambda w: w.update_3d(1, SOLID * 5001, [0.9] * 5001), "over the limit"),
        (lambda w: w.move(1, 2 * np.eye(4)), "not a rigid transform"),
        (lambda w: w.set_camera("rear", np.eye(3)), "must be a noougat_ros.Camera"),
        (lambda w: WorldTracker(class_sizes=["pallet=big"]), "NAME=LENGTHxWIDTHxHEIGHT"),
    ],
)
def test_bad_input_gets_a_clear_error_and_changes_nothing(call, message):
    tracker = WorldTracker({"front": camera()})
    with pytest.raises(ValueError, match=message):
        call(tracker)
    assert (tracker.counts.frames, tracker.stamp) == (0, -np.inf)


def test_a_class_may_be_given_a_size_or_a_built_in_namesake():
    street = Street(class_sizes=["2=car", "pallet jack = 1.6 x 0.6 x 1.2"])
    both = [
        Thing(2, 40, 3, size=(4.3, 1.8, 1.5), ground=1),
        Thing("Pallet_Jack", 30, -3, size=(1.6, 0.6, 1.2), ground=1),
    ]
    for t in times(0.5):
        objects = street.film(t, both)
    assert [nearest(objects, one)[1] < 0.15 * one.x for one in both] == [True, True]


def test_weights_without_a_world_network_use_the_commercial_one_and_a_damaged_one_is_refused(tmp_path):
    own = shutil.copytree(SHIPPED / "commercial", tmp_path / "own")
    (own / "world.onnx").unlink()
    results = [list(drive(Street(weights=weights), "lidar", 1))[-1] for weights in (own, "commercial")]
    assert results[0].covariances.tolist() == results[1].covariances.tolist()
    (own / "world.onnx").write_bytes(b"damaged")
    with pytest.raises(ValueError, match="damaged"):
        WorldTracker(weights=own)


@pytest.mark.parametrize("seed", range(4))
def test_any_input_gives_finite_rows_unique_ids_true_covariances_and_bounded_memory(seed):
    rng, tracker = np.random.default_rng(seed), WorldTracker({"a": camera(), "b": camera(1, 1.5, (0, 0, -2))})
    base, stamp = rng.uniform(0, 700, (12, 7)), 0.0
    for frame in range(400):
        stamp += rng.choice([0.0, 0.002, 0.05, 0.1, -0.3, 0.9, 4, -4], p=[0.1, 0.1, 0.3, 0.4, 0.04, 0.04, 0.01, 0.01])
        values = (base + rng.normal(0, rng.choice([0, 2, 200]), base.shape))[: rng.integers(13)]
        values[rng.random(values.shape) < 0.02] = rng.choice([np.nan, np.inf, 0, -1e7, 1e7, 1e-7])
        labels = [rng.choice(["car", "person", "bird", f"word {frame} {k}"]) for k in range(len(values))]
        if frame % 3:
            boxes = np.c_[values[:, :2], values[:, :2] + values[:, 2:4] / 3]
            objects = tracker.update(
                stamp, boxes, values[:, 4], labels, camera="ab"[frame % 2], depths=values[:, 5] / 9
            )
        else:
            objects = tracker.update_3d(stamp, values / [9, 9, 400, 150, 300, 300, 1], values[:, 6], labels)
        for result in (objects, tracker.forecast(stamp + 4)):
            assert len(set(result.ids.tolist())) == len(result)
            assert ((result.existence >= 0) & (result.existence <= 1)).all()
            assert np.isfinite(np.c_[result.positions, result.velocities, result.sizes, result.headings]).all()
            assert (result.sizes > 0).all()
            assert (np.linalg.eigvalsh(result.covariances) > 0).all()
    assert len(tracker.engine.tracks) < 2000
