"""The pipeline with a clock that the test sets."""

import numpy as np
import pytest
from bench import BOX, MS, START, Bench

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.cdr import LAST_TIME
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.settings import PipelineSettings


def test_the_planner_comes_first_and_only_wanted_outputs_are_built():
    everything, one = Bench(), Bench(wanted=["tracks"])
    everything.detect()
    one.detect()
    assert everything.order == ["predicted_detections", "forecasts", "tracked_detections", "tracks"]
    assert one.order == ["tracks"]


@pytest.mark.parametrize(
    ("settings", "box", "expected"),
    [
        ({"box_space": "letterbox", "network_size": (640, 640)}, BOX, [590, 310, 690, 410]),
        ({"box_space": "letterbox_top_left", "network_size": (640, 640)}, [[10, 20, 60, 70]], [20, 40, 120, 140]),
        ({"box_space": "stretch", "network_size": (640, 640)}, BOX, [590, 331.875, 690, 388.125]),
        ({"box_space": "crop", "network_size": (416, 416)}, [[0, 104, 208, 416]], [280, 180, 640, 720]),
        ({"box_space": "normalized"}, [[0.25, 0.25, 0.5, 0.5]], [320, 180, 640, 360]),
        ({"box_space": "letterbox", "network_size": (1, 1)}, [[0.25, 0.25, 0.5, 0.5]], [320, 40, 640, 360]),
    ],
)
def test_network_space_maps_to_the_image(settings, box, expected):
    bench = Bench(image_size=(1280, 720), **settings)
    bench.detect(box)
    assert bench.pipeline.frame.boxes.tolist() == [expected]
    assert not bench.warnings


def test_ids_survive_a_change_of_resolution_under_a_mapping():
    bench = Bench(box_space="normalized")
    for size in [(640, 360)] * 10 + [(1920, 1080)] * 3:
        bench.pipeline.camera.describe(size)
        bench.detect([[0.7, 0.6, 0.75, 0.8]])
    assert {tuple(message.ids) for message in bench.sent["predicted_detections"]} == {("1",)}


def test_the_detectors_frame_and_the_size_setting_come_before_camera_info():
    bench = Bench(image_size=(800, 600))
    bench.pipeline.camera.describe((1280, 720), "camera")
    bench.detect(frame_id="detector")
    bench.detect()
    assert [message.heading[1::3] for message in bench.sent["tracks"]] == [
        ("detector", (800, 600)),
        ("camera", (800, 600)),
    ]


def test_a_class_filter_keeps_the_messages_own_indices_and_poses():
    bench = Bench(classes=["car"])
    poses = np.arange(86.0).reshape(2, 43)
    bench.detect([[0, 0, 9, 9]], classes=["dog"])
    bench.detect([[0, 0, 9, 9], *BOX], classes=["cat", "car"], poses=poses)
    assert bench.sent["tracks"][-1].tracks.detection_index.tolist() == [1]
    assert bench.sent["forecasts"][-1].tracks.detection_index.tolist() == [1]
    assert bench.sent["tracked_detections"][-1].poses.tolist() == [poses[1].tolist()]
    assert "so far only ['dog'] came" in bench.warnings[0]


def test_a_silence_is_reported_on_time():
    bench = Bench()
    for _ in range(20):
        bench.detect()
    heard = bench.now
    bench.sent.clear()
    bench.wait(SECOND)
    predicted_for = [(message.stamp - heard) // MS for message in bench.sent["predicted_detections"]]
    assert predicted_for == [100, 200, 300, 400, 500, 600]
    assert [message.heading.status for message in bench.sent["forecasts"]] == [Status.OK] * 6 + [Status.STALE] * 4
    spreads = [message.ahead[0].stddev.sum() for message in bench.sent["forecasts"][:6]]
    assert spreads == sorted(set(spreads))


@pytest.mark.parametrize("settings", [{}, {"min_existence": 1.0}])
def test_the_planner_gets_every_row_with_its_existence_and_contact_in_a_silence_too(settings):
    bench = Bench(**settings)
    for step in range(20):
        bench.detect([[295 - step, 295 - step, 345 + step, 345 + step]])
    last = bench.pipeline.tracks
    assert np.isfinite(last.time_to_contact).tolist() == [True]
    first = len(bench.sent["forecasts"]) - 1
    bench.wait(SECOND)
    assert bench.sent["tracks"][-1].heading.status is Status.STALE
    assert bench.sent["predicted_detections"][-1].ids == ["1"]
    for message in [*bench.sent["tracks"][first:], *bench.sent["forecasts"][first:]]:
        assert message.tracks.existence.tolist() == last.existence.tolist()
        assert message.tracks.time_to_contact.tolist() == last.time_to_contact.tolist()
    for message in bench.sent["forecasts"][first:]:
        for ahead in message.ahead:
            expected = bench.pipeline.tracker.forecast(ahead.stamp)
            assert ahead.time_to_contact.tolist() == expected.time_to_contact.tolist()


@pytest.mark.parametrize("fault", ["frozen", "unusable"])
def test_messages_that_are_not_tracked_do_not_keep_the_status_ok(fault):
    bench = Bench()
    bench.detect(stamp=START)
    for _ in range(120):
        bench.detect(stamp=START if fault == "frozen" else LAST_TIME)
    assert bench.sent["tracks"][-1].heading.status is Status.STALE
    assert [warning.rpartition(": ")[2] for warning in bench.warnings] == ["1 so far)", "10 so far)", "100 so far)"]


def test_a_fixed_rate_holds_whatever_the_detector_does():
    bench = Bench(forecast_rate=50.0)
    for _ in range(10):
        bench.detect()
    bench.wait(SECOND)
    assert len(bench.sent["forecasts"]) == 1 + 1330 // 20
    assert set(np.diff([message.stamp for message in bench.sent["predicted_detections"]])) == {20 * MS}


def test_a_stray_stamp_and_an_odd_zero_stamp_cost_no_ids_or_frames():
    bench = Bench()
    for stamp in [None] * 5 + [0] + [None] * 5 + [START + 3600 * SECOND] + [None] * 5:
        bench.detect(stamp=stamp)
    tracks = bench.sent["tracks"]
    assert len(tracks) == 17
    assert (tracks[5].heading.latency, tracks[11].heading.status) == (None, Status.HORIZON_CAPPED)
    assert (tracks[-1].heading.status, tracks[-1].tracks.ids.tolist()) == (Status.OK, [1])


def test_window_work_is_deferred_and_its_backlog_is_bounded():
    jobs = []
    bench = Bench(defer=jobs.append, window=4)
    while jobs:  # those of starting up
        jobs.pop(0)()
    for _ in range(300):
        bench.detect()
    assert (len(bench.sent["predicted_detections"]), len(bench.sent["tracks"])) == (300, 0)
    assert len(jobs) + bench.pipeline.health.counts["window_drops"] == 300 > len(jobs)
    for job in jobs[:8]:
        job()
    assert [message.forecast_ids.tolist() for message in bench.sent["tracks"]] == [[1]] * 8


@pytest.mark.parametrize(
    "settings",
    [{"box_space": "stretch"}, {"network_size": (640, 640)}, {"forecast_horizons": ()}, {"forecast_rate": 1e-300}],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        PipelineSettings.of(settings)


def test_windows_without_the_online_tracker_give_the_same_tracks_and_counts():
    full, offline = (Bench(["tracked_detections"], online=online, window=4) for online in (True, False))
    for bench in (full, offline):
        for milliseconds in (0, 30, 30, 20, 60, 90, 9000, 120, 150, -2000, -1970):
            bench.detect([*BOX, [5, 5, 5, 5]], START + milliseconds * MS)
        bench.detect(BOX * 5001)
        bench.pipeline.flush()
    results = [
        [(one.stamp, one.ids, one.boxes.tolist()) for one in b.sent["tracked_detections"]] for b in (full, offline)
    ]
    assert len(results[0]) == 9
    assert results[0] == results[1]
    assert full.pipeline.health.counts == offline.pipeline.health.counts
    assert (len(full.pipeline.tracks), len(offline.pipeline.tracks)) == (1, 0)
