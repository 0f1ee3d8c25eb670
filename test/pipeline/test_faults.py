"""OK with no objects means a clear road: each way of losing objects gets another status, and its cause."""

import numpy as np
import pytest
from bench import BOX, MS, Bench

from noougat_ros.core import SECOND
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.pipeline.class_lists import CLASS_LISTS
from noougat_ros.pipeline.settings import PipelineSettings

HD = {"image_size": (1280, 720)}
OTHER, LOW = [[40, 40, 90, 140]], [[900, 560, 960, 700]]


def heading(bench):
    return bench.sent["forecasts"][-1].heading


def also(bench, boxes, earlier=0, frame_id=""):
    """A second publisher's message, straight after the first one's."""
    rows = np.array(boxes, float), [0.9] * len(boxes), ["a"] * len(boxes)
    bench.pipeline.receive(encode_detections(bench.now - (100 + earlier) * MS, frame_id, *rows))


@pytest.mark.parametrize(
    ("settings", "boxes", "classes", "words"),
    [
        ({"classes": ["car", "person"]}, BOX, ["2"], "class_names"),
        ({"classes": ["car"]}, BOX, [""], "has no name"),
        ({"classes": ["car"]}, BOX, ["\x02"], "has no name"),
        ({"classes": ["car"], "class_names": ["coco"]}, BOX, ["85"], "has no name"),
        ({"classes": ["2"]}, BOX, ["car"], "not a number"),
        ({"classes": ["car", "person"]}, BOX + OTHER, ["car", "Pedestrian"], "person: Pedestrian"),
        ({"classes": ["cars"]}, BOX, ["car"], "cars: car"),
        ({"classes": ["auto"]}, BOX, ["car"], "none of these classes"),
        ({}, [[np.nan, 0, 9, 9]], None, "not finite"),
        ({}, [[300, 300, 50, 50], *OTHER], None, "no area"),
        ({}, [[0.1, 0.1, 0.3, 0.4]], None, "normalized"),
        (HD | {"box_space": "normalized"}, BOX, None, "Are they pixels"),
        (HD | {"box_space": "letterbox", "network_size": (640, 640)}, BOX + OTHER + LOW, None, "outside"),
        (HD | {"box_space": "crop", "network_size": (300, 300)}, [[310, 100, 340, 160]], None, "outside"),
        ({"image_size": (640, 360)}, LOW, None, "camera_info"),
    ],
)
def test_dropped_or_misplaced_boxes_blind_it_until_they_stop(settings, boxes, classes, words):
    bench = Bench(**settings)
    bench.detect(boxes, classes=classes)
    bench.sent.clear()
    for step in range(10):  # a detector that flickers must not let an OK through
        bench.detect(*(([],) if step % 3 == 2 else (boxes, None, classes)))
    assert {one.heading.status for one in bench.sent["forecasts"] + bench.sent["tracks"]} == {Status.BLIND}
    assert words in heading(bench).cause
    assert any(words in warning for warning in bench.warnings)
    assert not bench.sent["predicted_detections"]
    for _ in range(25):
        bench.detect([])
    assert (heading(bench).status, heading(bench).cause) == (Status.OK, "")


@pytest.mark.parametrize(
    ("settings", "boxes", "classes"),
    [
        ({"classes": ["car"]}, BOX, ["dog"]),
        ({"classes": ["car"], "class_names": ["coco"]}, BOX, ["16"]),
        ({"classes": ["2"]}, BOX, ["16"]),
        ({"classes": ["forklift"], "class_names": ["person", "forklift"]}, BOX, ["person"]),
        (HD, [[-80, 600, 20, 900]], None),
        (HD | {"box_space": "letterbox", "network_size": (640, 640)}, [[600, 100, 660, 300]], None),
    ],
)
def test_what_is_no_mistake_stays_ok(settings, boxes, classes):
    bench = Bench(**settings)
    for _ in range(5):
        bench.detect(boxes, classes=classes)
    assert {one.heading.status for one in bench.sent["forecasts"]} == {Status.OK}


def test_padding_and_a_single_bad_box_among_good_ones_stay_ok():
    bench = Bench()
    for step in range(6):
        boxes, scores = [[0, 0, 0, 0], *BOX, [np.nan] * 4][: 1 + (step > 1) + (step == 3)], [0.0, 0.9, 0.9]
        bench.wait(33 * MS)
        bench.pipeline.receive(
            encode_detections(bench.now, "", np.array(boxes), scores[: len(boxes)], "a" * len(boxes))
        )
    assert {one.heading.status for one in bench.sent["forecasts"]} == {Status.OK}


def test_empty_messages_do_not_excuse_those_that_are_refused():
    bench = Bench()
    bench.pipeline.receive(b"damaged")
    bench.wait(SECOND // 2)
    bench.detect([])
    assert heading(bench).status is Status.BLIND
    assert "refused" in heading(bench).cause
    bench.detect()
    assert heading(bench).status is Status.OK


@pytest.mark.parametrize("publishers", [(), ("left", "right")])
@pytest.mark.parametrize(("earlier", "frame_id"), [(25, ""), (0, ""), (25, "rear"), (-15, "rear"), (5000, "")])
def test_two_sensors_on_one_topic_blind_it(publishers, earlier, frame_id):
    bench = Bench()
    bench.pipeline.publishers = publishers
    for step in range(10):
        bench.detect([])
        also(bench, BOX, earlier, frame_id)
        if step == 1:
            bench.sent.clear()
    assert {one.heading.status for one in bench.sent["forecasts"]} == {Status.BLIND}
    assert ("left and right" if publishers else "two detectors") in heading(bench).cause


def test_two_publishers_that_take_turns_blind_it():
    bench = Bench()
    bench.pipeline.publishers = ("left", "right")
    for step in range(4):
        bench.detect(BOX if step % 2 else [])
    assert heading(bench).status is Status.BLIND


@pytest.mark.parametrize("earlier", [0, 25])
def test_repeats_and_late_messages_of_the_same_objects_stay_ok(earlier):
    bench = Bench()
    bench.pipeline.publishers = ("detector", "relay")
    for _ in range(10):
        bench.detect()
        also(bench, np.add(BOX, earlier / 10), earlier)
    assert {one.heading.status for one in bench.sent["forecasts"]} == {Status.OK}


def test_boxes_in_a_networks_pixels_need_a_mapping_to_the_image():
    bench = Bench(**HD)
    frame = SensorFrame(bench.now, "oak", np.array(OTHER, float), np.ones(1), ["7"], space="network")
    bench.pipeline.receive(b"", decode=lambda _: frame)
    assert heading(bench).status is Status.BLIND
    assert "network_size" in heading(bench).cause


def test_footprints_on_the_ground_are_not_held_to_the_image():
    bench = Bench(box_space="normalized", **HD)
    frame = SensorFrame(bench.now, "lidar", -np.array([[90.0, 140, 40, 40]]), np.ones(1), ["car"], space="ground")
    bench.pipeline.receive(b"", decode=lambda _: frame)
    assert (heading(bench).status, heading(bench).image_size) == (Status.OK, (0, 0))
    assert np.abs(bench.pipeline.tracks.boxes - frame.boxes).max() < 2


@pytest.mark.parametrize(("late", "status"), [(150, Status.OK), (950, Status.HORIZON_CAPPED)])
def test_each_horizon_is_honoured_or_the_status_says_not(late, status):
    bench = Bench(forecast_horizons=[0.8, 1.0], lead=0.1)
    bench.detect(stamp=bench.now + (33 - late) * MS)
    assert heading(bench).status is status
    honoured = bench.sent["forecasts"][-1].stamps == [bench.now + 900 * MS, bench.now + 1100 * MS]
    assert honoured == (status is Status.OK) != ("forecast_horizons" in heading(bench).cause)


def test_labels_get_names_and_groups_in_any_letter_case():
    groups = ["Vehicle: car, TRUCK", "person: pedestrian"]
    bench = Bench(classes=["vehicle", "Person", "traffic_light"], class_names=["coco"], class_groups=groups)
    labels = ["2", "Truck", "16", "PEDESTRIAN", "9"]
    bench.detect([[100 * n, 0, 100 * n + 50, 50] for n in range(5)], classes=labels)
    assert bench.pipeline.frame.classes == ["Vehicle", "Vehicle", "person", "traffic light"]
    assert heading(bench).status is Status.OK
    assert [len(CLASS_LISTS[name]) for name in ("coco", "coco91", "voc")] == [80, 91, 21]


@pytest.mark.parametrize(
    "settings",
    [
        {"class_groups": ["car, truck"]},
        {"class_groups": ["a: car", "b: Car"]},
        {"classes": ["pedestrian"], "class_names": ["coco"]},
    ],
)
def test_class_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        PipelineSettings.of(settings)


def test_a_predicted_object_keeps_its_last_measured_pose_and_is_never_at_the_origin():
    bench, poses = Bench(), np.zeros((2, 43))
    poses[0, :3] = 0.4, 0.0, 2.5
    for _ in range(5):
        bench.detect(BOX + OTHER, poses=poses)
    bench.detect(OTHER + BOX, poses=np.zeros((2, 43)))  # the depth failed
    bench.detect(OTHER)
    bench.wait(200 * MS)
    for message in bench.sent["predicted_detections"]:
        near = message.boxes[:, 0] > 200
        assert message.poses[near, :3].tolist() == [[0.4, 0.0, 2.5]]
        assert np.isnan(message.poses[~near, :3]).all()
