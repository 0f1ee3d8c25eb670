"""The camera's motion from TF, an IMU and odometry, and what is said when it cannot be had."""

import re

import numpy as np
import pytest
from flight import LENS, MOUNTS, OPTICAL, START, flight, imu, motion, odometry, shaking, tf, yawed
from scipy.spatial.transform import Rotation

from noougat_ros.core import SECOND
from noougat_ros.core.camera import FORWARD
from noougat_ros.pipeline.camera_poses import CameraPoses
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.settings import PoseSettings

SOURCES = ["tf", "imu", "odometry"]
MS = SECOND // 1000


class Feed:
    def __init__(self, source, **settings):
        self.warnings, self.moves = [], []
        self.health = Health(self.warnings.append)
        settings = PoseSettings(source, **settings)
        self.poses = CameraPoses(settings, self.health, lambda stamp, pose: self.moves.append((stamp, pose)))
        self.poses.set_frame(OPTICAL)

    def play(self, messages):
        for _, kind, data in messages:
            if kind not in ("camera_info", "detections"):
                self.poses.receive([(kind, data)])
        return self

    def yaws(self):
        """Seconds since the start, and the camera's yaw since the first pose."""
        stamps, poses = map(np.array, zip(*self.moves, strict=True))
        turns = FORWARD[:3, :3] @ poses[0, :3, :3].T @ poses[:, :3, :3] @ FORWARD[:3, :3].T
        return stamps - START / SECOND, Rotation.from_matrix(turns).as_rotvec()[:, 2]


def steps(seconds, rate=200):
    return [(START + step * SECOND // rate, step / rate) for step in range(round(seconds * rate))]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("offset", [0.0, -0.03, 3600.0])
def test_every_source_gives_the_cameras_turn_on_the_cameras_clock(source, offset):
    feed = Feed(source, pose_offset=-offset).play(flight(source, 1, offset=round(offset * SECOND)))
    seconds, yaws = feed.yaws()
    assert seconds == pytest.approx(np.arange(200) / 200)
    assert yaws == pytest.approx(shaking(seconds)[0], abs=2e-4)
    assert not feed.warnings


@pytest.mark.parametrize("source", SOURCES)
def test_a_gimbals_joint_in_tf_adds_to_the_robots_own_turn(source):
    messages = [(0, "tf_static", tf(0, ("head", OPTICAL, LENS), ("base_link", "imu", (1, 0, 0, 0))))]
    for step, (stamp, seconds) in enumerate(steps(1)):
        messages.append((stamp, source, motion(source, stamp, *shaking(seconds))))
        if step % 4 == 0:
            links = [("base_link", f"rotor_{index}", yawed(step)) for index in range(4)]
            messages.append((stamp, "tf", tf(stamp, *links, ("base_link", "head", yawed(seconds / 2)))))
    feed = Feed(source).play(messages)
    seconds, yaws = feed.yaws()
    assert len(seconds) == 197
    assert yaws == pytest.approx(shaking(seconds)[0] + seconds / 2, abs=2e-4)
    assert not feed.warnings


@pytest.mark.parametrize(
    ("rate", "orientation", "settings"),
    [
        (lambda rate: (0, 0, rate + 0.03), yawed, {}),
        (lambda rate: (0, 0, rate + 0.03), lambda yaw: None, {"gyro_bias": (0, 0, 0.03)}),
        (lambda rate: None, yawed, {}),
        (lambda rate: (0, 0, 0), yawed, {}),
        (lambda rate: (0, 0, rate), lambda yaw: yawed(0), {}),
        (lambda rate: (0, 0, rate), lambda yaw: (0, 0, 0, 0), {}),
        (lambda rate: (0, 0, rate), lambda yaw: yawed(yaw + (yaw > 0.4)), {}),
    ],
    ids=["learned bias", "set bias", "no gyro", "zero gyro", "constant orientation", "zero orientation", "compass"],
)
def test_a_slow_pan_is_measured_by_any_kind_of_imu(rate, orientation, settings):
    samples = [(0, "imu", imu(stamp, rate(0.05), orientation(0.05 * t), "base_link")) for stamp, t in steps(10, 20)]
    feed = Feed("imu", **settings).play([(0, "tf_static", MOUNTS), *samples])
    _, yaws = feed.yaws()
    assert (yaws[-1] - yaws[-61]) / 3 == pytest.approx(0.05, abs=0.001)
    assert not feed.warnings


@pytest.mark.parametrize("source", SOURCES)
def test_a_looping_bag_starts_the_poses_afresh(source):
    feed = Feed(source).play([*flight(source, 0.5, offset=60 * SECOND), *flight(source, 0.5)])
    assert len(feed.moves) == 200
    assert feed.health.counts == {"pose_restarts": 1}
    assert not feed.poses.why_not(100.3)


def test_poses_that_came_before_the_mount_are_not_lost():
    info, mounts, *rest = flight("imu", 0.5)
    assert len(Feed("imu").play([info, *rest, mounts]).moves) == 100


@pytest.mark.parametrize(
    ("source", "messages", "cause"),
    [
        ("imu", list, "no IMU message has come"),
        ("imu", lambda: list(flight("imu", 1))[2:], "TF has no frame 'imu'"),
        ("tf", lambda: [(0, "tf_static", MOUNTS), (0, "tf", tf(1, ("map", "base_link", yawed(0))))], "no frame 'odom'"),
        ("tf", lambda: [(0, "tf_static", tf(0, ("odom", OPTICAL, LENS))), (0, "tf", tf(1))], "Set fixed_frame"),
        ("odometry", lambda: flight("odometry", 0.475), "30 ms older"),
        ("odometry", lambda: flight("odometry", 0.1), "end 0.41 s before"),
        ("tf", lambda: flight("tf", 0.1, offset=50 * SECOND), "start 49.50 s after it.*pose_offset"),
        ("tf", lambda: [*flight("tf", 0.1), *flight("tf", 0.1, offset=SECOND)], "gap"),
    ],
)
def test_a_missing_pose_is_explained(source, messages, cause):
    assert re.search(cause, Feed(source).play(messages()).poses.why_not(100.5))


@pytest.mark.parametrize(
    ("source", "data", "cause"),
    [
        ("odometry", odometry(START + 99 * MS, (0, 0, 0, 0)), "not a rigid transform"),
        ("odometry", odometry(START + 99 * MS, yawed(0), child=""), "child_frame_id is empty"),
        ("tf", tf(START + 99 * MS, ("odom", "base_link", (0, 0, 1, 1))), "not a rigid transform"),
        ("imu", imu(START + 99 * MS, (np.nan, 0, 0)), "no plausible number"),
        ("imu", imu(START + 99 * MS, None), "neither"),
        ("imu", imu(START + 99 * MS, (0, 0, 1), frame_id="other"), "Use one source"),
        ("imu", imu(START + 99 * MS, (0, 0, 1))[:40], "cut short"),
    ],
    ids=range(7),
)
def test_a_bad_message_gets_a_clear_error_and_changes_nothing(source, data, cause):
    messages = sorted([*flight(source, 0.2), (START + 99 * MS, source, data)], key=lambda message: message[0])
    feed = Feed(source).play(messages)
    assert feed.health.counts == {"refused_poses": 1}
    assert cause in feed.warnings[0]
    assert (feed.yaws()[1] == Feed(source).play(flight(source, 0.2)).yaws()[1]).all()


def test_a_fast_imu_is_integrated_in_full_and_passed_on_at_half_its_rate():
    samples = [("imu", imu(stamp, (0, 0, -(step % 2)))) for step, (stamp, _) in enumerate(steps(0.5, 1000))]
    feed = Feed("imu")
    feed.poses.receive([("tf_static", MOUNTS), *samples])
    seconds, yaws = feed.yaws()
    assert len(seconds) == 250
    assert yaws == pytest.approx(seconds / 2)
