"""Tracking from a camera that turns, and the target that a gimbal's controller gets."""

import math

import numpy as np
import pytest
from bench import Bench
from flight import CAMERA_INFO, OPTICAL, START, boxes_at, flight, imu, motion, shaking

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, typestore
from noougat_ros.formats.bags.writer import encode_camera_info
from noougat_ros.formats.messages.target import LockState
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.target import TargetSink

SOURCES = ["tf", "imu", "odometry"]


class Drone(Bench):
    def __init__(self, source, **settings):
        super().__init__(("tracks",), pose_source=source, forecast_rate=50.0, **settings)
        self.targets, self.counts = [], self.pipeline.health.counts
        self.sink = TargetSink(self.pipeline, lambda _, data: self.targets.append(self._target(data)))
        self.pipeline.sinks.append(self.sink)

    @staticmethod
    def _target(data):
        return typestore().deserialize_cdr(data, "noougat_ros/msg/Target")

    def play(self, messages):
        for received, kind, data in sorted(messages, key=lambda message: message[0]):
            self.wait(max(received - 1 - self.now, 0))
            self.now = received
            if kind == "detections":
                self.pipeline.receive(data)
            elif kind == "camera_info":
                self.pipeline.camera.calibrate(typestore().deserialize_cdr(data, CAMERA_INFO_TYPE))
            elif self.pipeline.camera.motion:
                self.pipeline.camera.motion.receive([(kind, data)])
        return self

    def ids(self):
        """Each set of ids, from left to right, that a frame's detections have had."""
        frames = [one.tracks for one in self.sent["tracks"] if (one.tracks.detection_index >= 0).any()]
        return {tuple(tracks.ids_for(range(3))) for tracks in frames}


def between(messages, start, end=math.inf):
    return [message for message in messages if start <= (message[0] - START) / SECOND < end]


def swaying(seconds):
    return 0.2 * np.sin(3 * seconds), 0.6 * np.cos(3 * seconds)


@pytest.fixture(scope="module")
def messages():
    return list(flight("imu"))


@pytest.fixture
def drone(messages):
    """A second into the flight, with the left one of three objects followed."""
    drone = Drone("imu").play(between(messages, 0, 1))
    drone.sink.follow(1)
    drone.targets.clear()
    return drone


@pytest.mark.parametrize("source", SOURCES)
def test_ids_and_bearings_hold_while_the_camera_shakes(source):
    messages = list(flight(source))
    drone = Drone(source).play(between(messages, 0, 1))
    assert {target.state for target in drone.targets} == {LockState.NONE}
    assert drone.sink.follow(2) == 2
    drone.targets.clear()
    for target in drone.play(between(messages, 1)).targets:
        seconds = target.header.stamp.sec + target.header.stamp.nanosec / SECOND - 100
        assert (target.state, target.id, target.class_id, target.cause) == (LockState.TRACKED, 2, "car", "")
        assert (target.stabilized, target.in_view, target.header.frame_id) == (True, True, OPTICAL)
        assert (target.bearing, target.elevation) == pytest.approx((-shaking(seconds)[0], 0), abs=0.003)
        assert (target.bearing_rate, target.elevation_rate) == pytest.approx((0, 0), abs=0.02)
        assert 0 < target.bearing_stddev < 0.02
    assert len(drone.targets) == 50
    assert drone.ids() == {(1, 2, 3)}
    assert not drone.warnings


def test_without_poses_the_target_says_that_it_is_not_stabilized(messages):
    drone = Drone("off").play(between(messages, 0, 1))
    drone.sink.follow(2)
    target = drone.play(between(messages, 1, 1.1)).targets[-1]
    assert (target.state, target.stabilized) == (LockState.TRACKED, False)
    assert "pose_source is off" in target.cause
    assert np.isfinite(target.bearing)


def _late(now, seconds, source):
    return now + 13 * SECOND // 100, motion(source, now, *swaying(seconds))


def _interrupted(now, seconds, source):
    return None if 1 < seconds < 2 else (now, motion(source, now, *swaying(seconds)))


def _stopping(now, seconds, source):
    return None if seconds > 1 else (now, motion(source, now, *swaying(seconds)))


def _starting(now, seconds, source):
    return None if seconds < 1 else (now, motion(source, now, *swaying(seconds)))


def _jumping(now, seconds, source):
    yaw, rate = swaying(seconds)
    return now, motion(source, now, yaw + 0.7 * (seconds > 1) - 2 * (2 < seconds < 2.01), rate)


@pytest.mark.parametrize(
    ("source", "fault", "count"),
    [
        ("imu", _late, "late_poses"),
        ("imu", _interrupted, "pose_gaps"),
        ("tf", _interrupted, "missing_poses"),
        ("odometry", _stopping, "missing_poses"),
        ("tf", _starting, "missing_poses"),
        ("tf", _jumping, "pose_jumps"),
        ("odometry", _jumping, "pose_jumps"),
    ],
)
def test_faulty_poses_are_counted_and_neither_delay_a_frame_nor_change_an_id(source, fault, count):
    messages = [message for message in flight(source, 3, turning=swaying) if message[1] != source]
    faulty = (fault(START + step * SECOND // 200, step / 200, source) for step in range(600))
    drone = Drone(source).play([*((one[0], source, one[1]) for one in faulty if one), *messages])
    assert drone.counts[count]
    assert drone.warnings
    assert [one.heading.latency for one in drone.sent["tracks"] if one.heading.status is Status.OK][:73] == [0.1] * 73
    assert drone.ids() == {(1, 2, 3)}


def test_a_calibration_of_zeros_gets_a_clear_error_only_where_one_is_needed(messages):
    zeros = encode_camera_info(START, OPTICAL, (1920, 1080))
    messages = [(now, kind, zeros if data == CAMERA_INFO else data) for now, kind, data in between(messages, 0, 0.2)]
    assert not Drone("off").play(messages).warnings
    drone = Drone("imu").play(messages)
    assert "the camera is not calibrated" in drone.warnings[0]
    assert drone.counts["missing_poses"] == len(drone.sent["tracks"]) == 3


@pytest.mark.parametrize(("follow", "expected"), [(0, 0.03), (1, 0.0)])
def test_the_gyros_bias_is_learned_from_a_still_scene_but_not_from_a_followed_one(follow, expected):
    still = flight("imu", 7, turning=lambda _: (0, 0))
    messages = [(now, kind, imu(now, (0, 0.03, 0)) if kind == "imu" else data) for now, kind, data in still]
    drone = Drone("imu").play(between(messages, 0, 0.5))
    drone.sink.follow(follow)
    assert drone.play(between(messages, 0.5)).pipeline.camera.motion.gyro.bias == pytest.approx(
        (0, expected, 0), abs=0.002
    )


def test_a_silent_detector_makes_the_target_coast_and_then_lost(drone):
    drone.wait(11 * SECOND)
    states = [target.state for target in drone.targets]
    assert states == sorted(states)
    assert states.count(LockState.TRACKED) <= 6
    assert states.count(LockState.COASTING) == pytest.approx(490, abs=10)
    lost = drone.targets[-1]
    assert (lost.state, lost.status, lost.id, lost.stabilized) == (LockState.LOST, Status.STALE, 1, False)
    assert "silent" in lost.cause
    assert np.isnan([lost.bearing, lost.box.x1]).all()


def test_a_blind_tracker_never_reports_the_target_as_tracked(drone, messages):
    drone.pipeline.receive(b"damaged")
    drone.wait(SECOND // 40)
    assert {(target.state, target.status) for target in drone.targets} == {(LockState.COASTING, Status.BLIND)}
    with pytest.raises(ValueError, match="BLIND"):
        drone.sink.follow(pixel=[960, 540])


def test_a_pixel_is_matched_in_the_image_that_it_was_picked_in(drone):
    def centre(seconds):
        return boxes_at([-0.1], shaking(seconds)[0]).reshape(2, 2).mean(axis=0)

    assert drone.sink.follow(pixel=centre(0.995)) == 3
    assert drone.sink.follow(pixel=centre(0.52), stamp=START + 52 * SECOND // 100) == 3
    assert drone.sink.follow(pixel=centre(0.995) + np.array([0, 35])) == 3
    assert drone.sink.follow() == 0
    drone.wait(SECOND // 50)
    assert drone.targets[-1].state == LockState.NONE


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"track_id": 99}, "99"),
        ({"pixel": [5, 5]}, "No object is at pixel 5, 5"),
        ({"pixel": [5]}, "two finite numbers"),
        ({"pixel": [5, math.nan]}, "two finite numbers"),
        ({"pixel": [5, 5], "track_id": 2}, "not both"),
        ({"pixel": [5, 5], "stamp": 1}, "up to 3 s old"),
    ],
)
def test_a_bad_request_keeps_the_lock(drone, request_, cause):
    with pytest.raises(ValueError, match=cause):
        drone.sink.follow(**request_)
    drone.wait(SECOND // 50)
    assert (drone.targets[-1].state, drone.targets[-1].id) == (LockState.TRACKED, 1)
