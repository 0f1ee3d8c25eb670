"""Simulated time, fixed rates and overload."""

import time

import numpy as np
from noougat_ros.msg import TrackArray
from rclpy.time import Time
from ros_rig import Rig, crowd, frame, nanoseconds
from rosgraph_msgs.msg import Clock

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.tracks import decode_tracks

BOX = [[320, 320, 50, 50]]
MS = SECOND // 1000


def test_simulated_time_may_be_absent_pause_and_jump_back():
    with Rig(use_sim_time=True) as rig:
        rig.connect("predicted_detections", "tracks")
        clock = rig.node.create_publisher(Clock, "/clock", 10)

        def set_clock(now):
            clock.publish(Clock(clock=Time(nanoseconds=now).to_msg()))
            rig.spin(0.15)

        def track(stamp):
            rig.clear()
            predicted = rig.send(frame(stamp, BOX))
            rig.until(lambda: rig.raw["tracks"] and nanoseconds(rig.last("tracks").header.stamp) == stamp)
            return nanoseconds(predicted.header.stamp), rig.last("tracks")

        predicted_for, tracks = track(100 * SECOND)
        assert (predicted_for, tracks.status, tracks.latency_known) == (100 * SECOND, TrackArray.HORIZON_CAPPED, False)
        rig.until(lambda: "use_sim_time is set but /clock has not come" in rig.log)
        rig.until(lambda: rig.last("tracks").status == TrackArray.STALE)

        rig.until(clock.get_subscription_count)
        set_clock(100_200 * MS)
        predicted_for, tracks = track(100_100 * MS)
        assert (predicted_for, tracks.status, tracks.latency) == (100_200 * MS, TrackArray.OK, 0.1)

        rig.clear()
        rig.spin(1.0)  # paused
        set_clock(100_250 * MS)  # slowed
        assert not rig.raw["tracks"]

        set_clock(50_100 * MS)
        predicted_for, rewound = track(50 * SECOND)
        assert (predicted_for, rewound.status) == (50_100 * MS, TrackArray.OK)
        assert rewound.tracks[0].id > tracks.tracks[0].id

        set_clock(51 * SECOND)
        rig.until(lambda: rig.last("tracks").status == TrackArray.STALE)


def test_forecasts_at_a_fixed_rate_do_not_follow_the_detector():
    with Rig(forecast_rate=20.0, stale_timeout=5.0) as rig:
        rig.connect("predicted_detections").detector.publish(frame(time.time_ns(), BOX))
        rig.until(lambda: len(rig.raw["predicted_detections"]) >= 12)
        stamps = [nanoseconds(message.header.stamp) for message in rig.messages("predicted_detections")]
        assert 40 * MS < np.median(np.diff(stamps[:12])) < 60 * MS


def test_the_newest_input_wins_when_behind():
    with Rig() as rig:
        rig.connect("tracks")
        start = time.time_ns() - SECOND // 2
        for data in [frame(start + index * MS // 2, crowd(150)) for index in range(600)]:
            rig.detector.publish(data)
        newest = start + 599 * MS // 2
        rig.until(lambda: rig.raw["tracks"] and decode_tracks(rig.raw["tracks"][-1]).heading.stamp == newest)
        report = rig.reported("received_messages", lambda count: count == "600")
        assert sum(int(report[key]) for key in ("overload_drops", "late_frames", "tracked_frames")) == 600
        assert int(report["overload_drops"]) > 100
        assert "faster than they can be tracked" in rig.log
