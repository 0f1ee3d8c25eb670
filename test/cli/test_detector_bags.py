"""Each detector's bag through `track` and `eval`, with no flag and no definitions."""

import json

import bags
import numpy as np
import pytest
from commands import noougat, tracked
from detector_messages import DETECTORS, recorded

FRAMES = 12


@pytest.fixture(autouse=True)
def _without_ros(monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_a_humble_bag_is_tracked(detector, tmp_path):
    rows = tracked(bags.write_folder(tmp_path / "bag", recorded(detector, FRAMES), "db3"), tmp_path / "tracks.txt")
    assert rows[:, :2].tolist() == [[frame + 1, number] for frame in range(FRAMES) for number in (1, 2)]
    expected = [box for frame in range(FRAMES) for box in detector.boxes(frame)]
    assert np.c_[rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]] == pytest.approx(
        np.array(expected), abs=detector.tolerance
    )


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_it_is_scored_against_the_truth_beside_it(detector, tmp_path):
    messages = recorded(detector, FRAMES)
    for index, (_, _, received, _) in enumerate(list(messages)):
        rows = [(*box, 1.0, detector.label) for box in detector.boxes(index)]
        truth = bags.detection_message("jazzy", received - bags.SECOND // 20, rows, ids=["1", "2"])
        messages.append(("/ground_truth", bags.DETECTIONS, received, truth))
    result = noougat("eval", bags.write_mcap(tmp_path / "bag.mcap", messages), "--json", tmp_path / "scores.json")
    assert result.status == 0, result.said
    scores = json.loads((tmp_path / "scores.json").read_text())["overall"]
    assert (scores["boxes"], scores["on_time"]["IDF1"]) == (2 * FRAMES, 100)


def test_of_yolo_ross_topics_the_detectors_own_is_chosen_and_two_detectors_need_the_flag(tmp_path):
    messages = recorded(DETECTORS["yolo_ros"], 3, "/yolo/detections")
    for name in ("tracking", "detections_3d"):
        messages += recorded(DETECTORS["yolo_ros_3d"], 2, f"/yolo/{name}")
    bag = bags.write_mcap(tmp_path / "yolo.mcap", messages)
    assert len(tracked(bag, tmp_path / "a.txt")) == 6
    assert len(tracked(bag, tmp_path / "b.txt", "--detections", "/yolo/detections_3d")) == 4
    two = bags.write_mcap(tmp_path / "two.mcap", messages + recorded(DETECTORS["autoware_lidar"], 2, "/objects"))
    assert "Pass --detections with one of: /objects" in noougat("track", two, "-o", tmp_path / "c.txt").said


def test_a_damaged_message_is_reported(tmp_path):
    messages = recorded(DETECTORS["yolo_ros"], 4)
    messages[2] = (*messages[2][:3], messages[2][3][:100])
    result = noougat("track", bags.write_mcap(tmp_path / "bag.mcap", messages), "-o", tmp_path / "tracks.txt")
    assert "1 of 4 messages on /detector/out were refused: the message is cut short" in result.said


@pytest.mark.parametrize(("size", "speed"), [((4.5, 1.9), 20), ((0.6, 0.6), 2)], ids=["cars", "pedestrians"])
def test_noisy_footprints_keep_their_ids_as_they_pass_the_origin(size, speed, tmp_path):
    random = np.random.default_rng(0)
    starts = np.array([(0.8 * speed + 15 * column, 4.0 * lane) for column in (-1, 0, 1) for lane in (-1, 0, 1)])

    def boxes(index):
        centres = starts - (speed * index / 25, 0) + random.normal(0, 0.05, starts.shape)
        return np.c_[centres, size * random.normal(1, 0.05, starts.shape)]

    bag = bags.write_mcap(tmp_path / "bag.mcap", recorded(DETECTORS["autoware_lidar"], 40, boxes=boxes))
    assert np.bincount(tracked(bag, tmp_path / "tracks.txt")[:, 1].astype(int)).tolist() == [0] + [40] * len(starts)
