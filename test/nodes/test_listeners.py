"""One listener cannot starve another."""

import itertools
import os
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from noougat_ros.msg import ForecastArray
from rclpy.qos import QoSProfile, ReliabilityPolicy
from ros_rig import OUTPUTS, Rig, _is_idle, crowd, frame

from noougat_ros.core import SECOND
from noougat_ros.nodes.shared_memory import FOR_IMAGES, larger_segment, segment_size

MB = 2**20
RECORDER = """
import rclpy, sys
from noougat_ros.msg import ForecastArray, TrackArray
from vision_msgs.msg import Detection2DArray
rclpy.init(args=[])
node = rclpy.create_node("recorder", namespace=sys.argv[1], start_parameter_services=False)
for topic, kind in zip(sys.argv[2::2], sys.argv[3::2]):
    node.create_subscription(globals()[kind], topic, lambda data: None, 10, raw=True)
rclpy.spin(node)
"""


@contextmanager
def recorder(rig):
    words = [word for topic, kind in OUTPUTS.items() for word in (topic, kind.__name__)]
    process = psutil.Popen([sys.executable, "-c", RECORDER, rig.namespace, *words], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_a_planner_gets_every_forecast_while_one_recorder_is_stopped_and_one_is_killed():
    with Rig(stale_timeout=60.0) as rig, recorder(rig) as stopped, recorder(rig) as killed:
        forecasts = []  # best-effort, so that nothing that was dropped is sent again
        qos = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
        rig.node.create_subscription(ForecastArray, "forecasts", forecasts.append, qos, raw=True)
        rig.until(lambda: rig.node.count_subscribers(f"{rig.namespace}/tracked_detections") == 2)
        rig.connect()
        stamps = itertools.count(time.time_ns() - 2 * SECOND, SECOND // 30)

        def send(count):
            stamp = next(stamps)
            rig.detector.publish(frame(stamp, crowd(count, stamp / SECOND)))
            rig.settle()
            return stamp

        def answered():
            """The headers' stamps, which rclpy would take seconds to get at."""
            return {
                sec * SECOND + nanosec for sec, nanosec in (struct.unpack_from("<iI", data, 4) for data in forecasts)
            }

        rig.until(lambda: len(forecasts) >= 5, doing=lambda: send(100))
        rig.until(lambda: _is_idle(stopped) and _is_idle(killed))
        stopped.send_signal(signal.SIGSTOP)
        killed.kill()
        rig.until(lambda: stopped.status() == psutil.STATUS_STOPPED)
        sent = [send(count) for count in 25 * [100] + 15 * [500]]
        rig.until(lambda: max(answered()) > sent[-1], doing=lambda: send(500))
        assert set(sent) <= answered()


@pytest.mark.parametrize(("free", "size"), [(2**34, 32 * MB), (64 * MB, 16 * MB), (20 * MB, 5 * MB), (MB, 0), (0, 0)])
def test_most_of_a_small_shared_memory_is_left_to_others(free, size):
    assert segment_size(FOR_IMAGES, free) == size


def test_the_profile_lasts_only_while_the_node_is_made():
    before = dict(os.environ)
    with larger_segment(FOR_IMAGES):
        (profile,) = {Path(value) for _, value in os.environ.items() - before.items()}
        assert "UDP" not in profile.read_text()
        assert "useBuiltinTransports" not in profile.read_text()
    assert (os.environ, profile.exists()) == (before, False)


@pytest.mark.parametrize(
    "choice",
    [
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "FASTDDS_BUILTIN_TRANSPORTS",
        "DEFAULT_FASTRTPS_PROFILES.xml",
        "DEFAULT_FASTDDS_PROFILES.xml",
    ],
)
def test_a_users_own_set_up_of_fast_dds_is_left_alone(choice, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if choice.endswith(".xml"):
        Path(choice).touch()
    else:
        monkeypatch.setenv(choice, "theirs")
    before = dict(os.environ)
    with larger_segment(FOR_IMAGES):
        assert os.environ == before
