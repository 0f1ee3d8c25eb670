"""What the real node publishes. One process serves all of these tests."""

import struct
import time

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from noougat_ros.msg import TrackArray
from rcl_interfaces.srv import DescribeParameters
from ros_rig import OUTPUTS, Rig, centred, crowd, frame, nanoseconds
from std_srvs.srv import Trigger

from noougat_ros.core import SECOND
from noougat_ros.nodes.settings import TrackerNodeSettings
from noougat_ros.tracking.settings import MAX_DETECTIONS

STILL = [[300, 300, 40, 80]]


def walker(seconds):
    return [[100 + 200 * seconds, 300, 40, 80]]


@pytest.fixture(scope="module")
def running():
    with Rig() as rig:
        yield rig.connect(*OUTPUTS)


@pytest.fixture
def rig(running):
    assert running.call(Trigger, "reset").success
    running.settle()
    running.spin(0.05)
    running.clear()
    return running


def answers(rig, stamps):
    """The first `tracks` message for each stamp."""
    rig.until(lambda: rig.raw["tracks"] and nanoseconds(rig.last("tracks").header.stamp) == stamps[-1])
    first = {nanoseconds(message.header.stamp): message for message in reversed(rig.messages("tracks"))}
    return [first[stamp] for stamp in stamps if stamp in first]


def test_predicts_for_the_moment_of_publishing(rig):
    stamps = rig.play(30, walker)
    tracks = answers(rig, stamps)
    assert [len(message.tracks) for message in tracks] == [1] * 30
    assert len({message.tracks[0].id for message in tracks}) == 1
    assert all(
        message.status == TrackArray.OK and message.latency_known and message.latency >= 0.1 for message in tracks
    )
    rig.settle()
    predicted, tracked, forecasts = (
        rig.last(name) for name in ("predicted_detections", "tracked_detections", "forecasts")
    )
    assert nanoseconds(tracked.header.stamp) == nanoseconds(forecasts.header.stamp) == stamps[-1]
    assert tracked.detections[0].id == predicted.detections[0].id == str(tracks[0].tracks[0].id)
    seconds = (nanoseconds(predicted.header.stamp) - stamps[0]) / SECOND
    assert seconds >= 29 / 30 + 0.1
    assert centred(predicted.detections[0]) == pytest.approx(walker(seconds)[0], abs=8)
    ahead = [(nanoseconds(stamp) - nanoseconds(forecasts.stamps[0])) / SECOND for stamp in forecasts.stamps]
    assert ahead == pytest.approx([0, 0.1, 0.25, 0.5])
    lefts = [prediction.box.x1 for prediction in forecasts.forecasts[0].predictions]
    assert lefts == sorted(set(lefts))


def test_a_silent_detector_coasts_and_then_is_stale(rig):
    stamps = rig.play(10, walker)
    rig.until(lambda: sum(message.status == TrackArray.STALE for message in rig.messages("forecasts")) >= 2)
    predictions = len(rig.raw["predicted_detections"])
    assert predictions > 10
    assert all(message.detections for message in rig.messages("predicted_detections"))
    assert any(message.status == TrackArray.OK and message.tracks[0].coasting for message in rig.messages("tracks"))
    rig.reported("level", lambda level: level == DiagnosticStatus.ERROR)
    heard = len(rig.raw["tracks"])
    rig.until(lambda: len(rig.raw["tracks"]) > heard + 2)
    last = rig.last("tracks")
    assert (last.status, nanoseconds(last.header.stamp)) == (TrackArray.STALE, stamps[-1])
    assert [(track.coasting, track.detection_index) for track in last.tracks] == [(True, -1)]
    assert len(rig.raw["predicted_detections"]) == predictions
    assert answers(rig, rig.play(2, walker))[-1].status == TrackArray.OK


def test_a_reset_forgets_objects_and_is_no_clear_road(rig):
    (before,) = answers(rig, rig.play(3, lambda _: STILL))[-1].tracks
    assert rig.call(Trigger, "reset").message == "Forgot 1 objects"
    rig.until(lambda: rig.last("tracks").status == rig.last("forecasts").status == TrackArray.WAITING)
    assert answers(rig, rig.play(1, lambda _: STILL))[0].tracks[0].id > before.id


def test_an_old_bag_against_the_wall_clock_caps_the_horizon(rig):
    stamp = 1_560_000_000 * SECOND
    assert nanoseconds(rig.send(frame(stamp, STILL)).header.stamp) == stamp + 2 * SECOND
    assert answers(rig, [stamp])[0].status == TrackArray.HORIZON_CAPPED
    rig.until(lambda: "set use_sim_time" in rig.log)


def test_receive_time_stands_in_for_zero_stamps(rig):
    start = time.time_ns()
    for _ in range(12):
        rig.send(frame(0, STILL), "tracked_detections")
        rig.spin(0.02)
    stamps = [nanoseconds(message.header.stamp) for message in rig.messages("tracked_detections")]
    assert len(set(stamps)) == 12
    assert start - SECOND < stamps[0] < stamps[-1] < time.time_ns()
    assert {(message.latency_known, len(message.tracks)) for message in answers(rig, stamps)} == {(False, 1)}
    assert "zero stamps: 10 so far" in rig.log


def test_late_and_repeated_frames_are_dropped_and_counted(rig):
    start = time.time_ns() - SECOND // 5
    stamps = [start + milliseconds * 10**6 for milliseconds in (0, 33, 12, 33, 66)]
    for stamp in stamps:
        rig.detector.publish(frame(stamp, STILL))
        rig.settle()
    assert rig.reported("repeated_frames", lambda count: count == "1")["late_frames"] == "1"
    tracked = rig.messages("tracked_detections")
    assert [nanoseconds(message.header.stamp) for message in tracked] == [stamps[0], stamps[1], stamps[4]]
    assert len({message.detections[0].id for message in tracked}) == 1


def test_damaged_and_oversized_messages_are_refused_without_harm(rig):
    first = rig.send(frame(time.time_ns(), STILL), "tracked_detections")
    whole = frame(time.time_ns(), crowd(3))
    count_at = 20  # after the prefix, the stamp and an empty frame_id
    for bad in (whole[:-200], whole[:count_at] + struct.pack("<I", 2**31) + whole[count_at + 4 :]):
        rig.detector.publish(bad)
        rig.settle()
    rig.detector.publish(frame(time.time_ns(), crowd(MAX_DETECTIONS + 1)))
    rig.settle()
    rig.reported("refused_messages", lambda count: count == "3", doing=lambda: rig.send(frame(time.time_ns(), STILL)))
    assert "cut short" in rig.log
    assert {item.id for message in rig.messages("tracked_detections") for item in message.detections} == {
        first.detections[0].id
    }


def test_the_largest_message_is_tracked(rig):
    assert len(rig.send(frame(time.time_ns(), crowd(MAX_DETECTIONS)), "tracks").tracks) == MAX_DETECTIONS


def test_normalized_boxes_without_a_mapping_get_a_message(rig):
    rig.detector.publish(frame(stamp := time.time_ns(), [[0.5, 0.5, 0.1, 0.2]]))
    assert answers(rig, [stamp])[0].status == TrackArray.BLIND
    rig.until(lambda: "Set box_space to normalized" in rig.log)


def test_live_parameters_take_effect(rig):
    assert rig.set("lead", 0.3).successful
    assert rig.set("classes", [2]).successful
    stamp = time.time_ns()
    predicted = rig.send(frame(stamp, [*STILL, [600, 300, 90, 50]], classes=["0", "2"]))
    assert nanoseconds(predicted.header.stamp) >= stamp + 0.3 * SECOND
    assert [(track.class_id, track.detection_index) for track in answers(rig, [stamp])[0].tracks] == [("2", 1)]
    assert rig.set("lead", 0).successful
    assert rig.set("classes", [""]).successful


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("lead", 5.0, "out of range"),
        ("lead", "soon", "must be a number"),
        ("forecaster", "psychic", "learned, constant_velocity"),
        ("image_size", [640], "2 values"),
        ("window", 8, "cannot change while tracking"),
    ],
)
def test_a_bad_parameter_is_refused_with_the_reason(running, name, value, reason):
    result = running.set(name, value)
    assert not result.successful
    assert reason in result.reason


def test_every_parameter_is_described(running):
    specs = TrackerNodeSettings.specs()
    described = running.call(DescribeParameters, "describe_parameters", names=list(specs)).descriptors
    assert [item.description for item in described] == [spec.description for spec in specs.values()]
    assert described[list(specs).index("lead")].floating_point_range[0].to_value == 1.0


def test_diagnostics_report_rates_ages_and_tracks(rig):
    def detect():
        rig.detector.publish(frame(time.time_ns() - SECOND // 5, crowd(3)))

    report = rig.reported("message", lambda message: message == "Tracking", doing=detect)
    assert (report["level"], report["status"], report["tracks"]) == (DiagnosticStatus.OK, "OK", "3")
    assert float(report["input_age_median_ms"]) >= 200
    assert all(float(report[key]) > 0 for key in ("input_rate_hz", "output_rate_hz", "processing_time_max_ms"))
