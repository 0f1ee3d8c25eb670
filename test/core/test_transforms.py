"""The transform buffer, held to what tf2's BufferCore does, and the messages that feed it."""

import contextlib

import numpy as np
import pytest
from flight import imu, odometry, tf, yawed
from scipy.spatial.transform import Rotation

from noougat_ros.core import SECOND
from noougat_ros.core.transforms import (
    StampedTransform,
    TransformBuffer,
    TransformError,
    TransformNotYet,
    TransformTooOld,
    UnconnectedFrames,
    UnknownFrame,
)
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.motion import decode_imu, decode_odometry, decode_transforms


def link(seconds, parent, child, x=0.0, yaw=0.0):
    return StampedTransform(round(seconds * SECOND), parent, child, (x, 0, 0, *yawed(yaw)))


@pytest.fixture
def buffer():
    """The map's transform is slower than odometry's."""
    buffer = TransformBuffer()
    buffer.add(link(0, "base", "camera", 1), static=True)
    moving = [link(3, "odom", "base", 4, 1), link(1, "odom", "base"), link(1, "map", "odom"), link(2, "map", "odom")]
    assert not buffer.add_all([*moving, link(1, "moon", "rover")])
    return buffer


def test_any_two_frames_of_a_random_tree_are_related_by_the_product_of_their_links():
    rng, buffer, poses = np.random.default_rng(0), TransformBuffer(), [np.eye(4)]
    for child in range(1, 50):
        parent, turn, step = rng.integers(child), Rotation.from_quat(rng.normal(size=4)), np.eye(4)
        step[:3, :3], step[:3, 3] = turn.as_matrix(), rng.normal(size=3)
        poses.append(poses[parent] @ step)
        buffer.add(StampedTransform(5, f"/{parent}", str(child), (*step[:3, 3], *turn.as_quat())), child % 2 == 0)
    for target, source in rng.integers(50, size=(200, 2)):
        expected = np.linalg.inv(poses[target]) @ poses[source]
        assert buffer.lookup(str(target), str(source), 5) == pytest.approx(expected, abs=1e-9)


def test_each_link_is_interpolated_and_only_those_between_the_frames_count(buffer):
    assert buffer.lookup("odom", "camera", 2 * SECOND)[:2, 3] == pytest.approx([2 + np.cos(0.5), np.sin(0.5)])
    assert buffer.lookup("camera", "odom", 3 * SECOND)[0, 0] == pytest.approx(np.cos(1))
    assert buffer.lookup("base", "camera", 99 * SECOND)[0, 3] == 1
    assert [buffer.latest(frame, "camera") for frame in ("map", "odom", "base")] == [2 * SECOND, 3 * SECOND, None]
    assert buffer.stamps("map", "camera", 0) == [SECOND, 2 * SECOND]


@pytest.mark.parametrize(
    ("target", "seconds", "error", "text"),
    [
        ("map", 2.5, TransformNotYet, "'odom' to 'map' end 0.500 s before"),
        ("odom", 0.9, TransformTooOld, "'base' to 'odom' start 0.100 s after"),
        ("earth", 2, UnknownFrame, "no frame 'earth'. It has base, camera, map"),
        ("rover", 1, UnconnectedFrames, "'map' and 'moon' are roots"),
    ],
)
def test_a_failed_lookup_says_why(buffer, target, seconds, error, text):
    with pytest.raises(error, match=text):
        buffer.lookup(target, "camera", round(seconds * SECOND))


def test_a_frame_keeps_its_old_parent_until_the_new_one_is_given(buffer):
    buffer.add_all([link(1, "odom", "cup", 7), link(2, "base", "cup", 0)])
    assert buffer.lookup("odom", "cup", 3 * SECOND // 2)[0, 3] == 7
    assert buffer.lookup("odom", "cup", 2 * SECOND)[0, 3] == 2


def test_a_loop_is_an_error(buffer):
    buffer.add(link(1, "base", "map"))
    with pytest.raises(TransformError, match="loop"):
        buffer.lookup("rover", "camera", SECOND)


def test_ten_seconds_are_kept_and_static_transforms_outlive_a_clearing(buffer):
    buffer.add_all(link(second, "odom", "base") for second in range(4, 30))
    assert buffer.stamps("odom", "base", 0) == [second * SECOND for second in range(19, 30)]
    assert "older than the newest" in buffer.add_all([link(18, "odom", "base")])[0]
    buffer.clear()
    assert buffer.lookup("base", "camera", 0)[0, 3] == 1
    assert not buffer.add_all([link(1, "odom", "base")])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (link(1, "a", "a"), "two different frames"),
        (link(1, "", "a"), "two different frames"),
        (link(1, "a", "b", np.nan), "NaN"),
        (StampedTransform(1, "a", "b", [0] * 7), "not a rigid transform: its quaternion has length 0"),
    ],
)
def test_a_bad_transform_is_left_out_and_the_others_are_kept(bad, cause):
    buffer = TransformBuffer()
    (fault,) = buffer.add_all([bad, link(1, "c", "d")])
    assert cause in fault
    assert buffer.frames == ["c", "d"]


@pytest.mark.parametrize("length", range(9))
def test_messages_are_read_whatever_the_lengths_of_their_names(length):
    name, turn, stamp = "n" * length, yawed(1), 7 * SECOND + 5
    links = [(name + "p" * index, "/" * (index % 2) + "c" * index, turn, (index, 2, 3)) for index in range(9)]
    expected = [(stamp, parent, child, (*place, *turn)) for parent, child, _, place in links]
    assert decode_transforms(tf(stamp, *links)) == expected
    assert decode_transforms(tf(stamp, *links), {b"ccc", b"cccccccc"}) == [expected[3], expected[8]]
    assert decode_odometry(odometry(stamp, turn, (1, 2, 3), name)) == (stamp, "odom", name, (1, 2, 3, *turn))
    assert decode_imu(imu(stamp, (1, 2, 3), None, name)) == (stamp, name, (1, 2, 3), None)
    assert decode_imu(imu(stamp, None, turn, name)) == (stamp, name, None, turn)


@pytest.mark.parametrize(
    ("decode", "data"),
    [
        (decode_transforms, tf(1, ("a", "b", yawed(1)), ("b", "c", yawed(1)))),
        (lambda data: decode_transforms(data, {b"b"}), tf(1, ("a", "b", yawed(1)), ("b", "c", yawed(1)))),
        (decode_imu, imu(1, (1, 2, 3))),
        (decode_odometry, odometry(1, yawed(1))[:100]),
    ],
    ids=["tf", "some of tf", "imu", "odometry"],
)
def test_damage_is_a_message_error_and_never_another(decode, data):
    rng = np.random.default_rng(0)
    for size in range(len(data) - 8):
        with pytest.raises(MessageError):
            decode(data[:size])
        damaged = bytearray(data)
        damaged[size] = rng.integers(256)
        with contextlib.suppress(MessageError):
            decode(bytes(damaged))
