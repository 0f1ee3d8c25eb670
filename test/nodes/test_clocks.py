"""Simulated time, fixed rates and overload."""

import time

from noougat_ros.msg import TrackArray
from ros_rig import PATIENCE, Rig, crowd, frame, nanoseconds
from vision_msgs.msg import Detection2DArray

from noougat_ros.core import SECOND
from noougat_ros.nodes.clock import NodeTime
from noougat_ros.nodes.diagnostics import Diagnostics
from noougat_ros.nodes.loop import Loop
from noougat_ros.nodes.metrics import Metrics
from noougat_ros.nodes.settings import TrackerNodeSettings
from noougat_ros.nodes.sources import DetectorSource
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import CallbackSink

BOX = [[320, 320, 50, 50]]
MS = SECOND // 1000


def test_simulated_time_may_be_absent_pause_and_jump_back():
    with Rig(use_sim_time=True) as rig:
        rig.connect("predicted_detections", "tracks")

        def track(stamp):
            rig.clear()
            predicted = rig.send(frame(stamp, BOX))
            rig.until(lambda: rig.raw["tracks"] and nanoseconds(rig.last("tracks").header.stamp) == stamp)
            return nanoseconds(predicted.header.stamp), rig.last("tracks")

        predicted_for, tracks = track(100 * SECOND)
        assert (predicted_for, tracks.status, tracks.latency_known) == (100 * SECOND, TrackArray.HORIZON_CAPPED, False)
        rig.until(lambda: "use_sim_time is set but /clock has not come" in rig.log)
        rig.until(lambda: rig.last("tracks").status == TrackArray.STALE)

        rig.set_clock(100_200 * MS)
        predicted_for, tracks = track(100_100 * MS)
        assert (predicted_for, tracks.status, tracks.latency) == (100_200 * MS, TrackArray.OK, 0.1)

        rig.clear()
        rig.spin(1.0)  # paused
        rig.set_clock(100_250 * MS)  # slowed
        assert not rig.raw["tracks"]

        rig.set_clock(50_100 * MS)
        predicted_for, rewound = track(50 * SECOND)
        assert (predicted_for, rewound.status) == (50_100 * MS, TrackArray.OK)
        assert rewound.tracks[0].id > tracks.tracks[0].id

        rig.set_clock(51 * SECOND)
        rig.until(lambda: rig.last("tracks").status == TrackArray.STALE)


def test_forecasts_at_a_fixed_rate_do_not_follow_the_detector():
    with Rig(forecast_rate=20.0, stale_timeout=5.0, use_sim_time=True) as rig:
        rig.connect("predicted_detections", "forecasts")
        for step in range(2):  # until now it has gone by a steady clock
            rig.set_clock(10**6 * SECOND * (2 - step))
            rig.until(lambda: rig.raw["forecasts"])
            rig.spin(0.1)
            rig.settle()
            rig.clear()
        start = 10**6 * SECOND
        rig.detector.publish(frame(start, BOX))
        rig.settle()
        assert not rig.raw["predicted_detections"]
        for step in range(1, 25):
            rig.set_clock(start + step * 25 * MS)
            rig.until(lambda step=step: len(rig.raw["predicted_detections"]) == step // 2)
        stamps = [nanoseconds(message.header.stamp) for message in rig.messages("predicted_detections")]
        assert stamps == list(range(start + 50 * MS, start + 650 * MS, 50 * MS))


def test_the_newest_input_wins_when_behind():
    """The node's parts run in this process, where holding their lock makes a backlog."""
    with Rig(command=lambda _: ["true"]) as rig:
        rig.process.wait()
        node, warnings, tracked = rig.node, [], []
        pipeline = Pipeline(PipelineSettings(), time.time_ns, warnings.append)
        pipeline.sinks.append(CallbackSink(lambda result: tracked.append(result.frame.stamp)))
        detector, metrics = (
            node.create_publisher(Detection2DArray, "detections", 1000),
            Metrics(pipeline, Diagnostics(node)),
        )
        loop = Loop(
            node, NodeTime(node), pipeline, DetectorSource(pipeline, TrackerNodeSettings()), metrics, lambda: None
        )
        stamps = [time.time_ns() + index * MS for index in range(600)]
        with loop.lock:
            for stamp in stamps:
                detector.publish(frame(stamp, crowd(3)))
        deadline = time.monotonic() + PATIENCE
        while metrics.received < 600 and time.monotonic() < deadline:
            time.sleep(0.01)
        loop.stop()
    assert 0 < len(tracked) < 100
    assert tracked == stamps[-len(tracked) :]
    assert pipeline.health.counts["overload_drops"] == 600 - len(tracked)
    assert any("faster than they can be tracked" in warning for warning in warnings)
