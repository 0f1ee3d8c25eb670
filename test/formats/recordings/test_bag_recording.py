import math

import numpy as np
import pytest
from bags import DETECTIONS, EPOCH, camera_info, detection_message, detection_messages, scene, write_mcap, write_ros1

from noougat_ros.formats.recordings import Selection, find_inputs, open_recording

BOX = (100, 200, 40, 20, 0.5, 3)


@pytest.mark.parametrize("release", ["noetic", "foxy", "galactic", "jazzy"])
def test_each_release_gives_the_best_hypothesis_and_the_box_around_a_rotated_one(tmp_path, release):
    messages = [("/boxes", DETECTIONS, EPOCH + 7, detection_message(release, EPOCH, [BOX], theta=math.pi / 2))]
    bag = (write_ros1 if release == "noetic" else write_mcap)(tmp_path / "a.bag", messages)
    (frame,) = open_recording(bag).frames(pytest.fail)
    assert (frame.received, frame.stamp, frame.frame_id) == (EPOCH + 7, EPOCH, "camera")
    assert (frame.scores.tolist(), list(frame.classes)) == ([0.5], ["3"])
    np.testing.assert_allclose(frame.boxes, [[90, 180, 110, 220]])


def test_a_users_own_ground_truth_may_have_words_for_ids_and_has_no_marks(tmp_path):
    messages = [
        ("/gt/boxes", DETECTIONS, EPOCH + i, detection_message("jazzy", EPOCH, [BOX] * 3, ids=ids))
        for i, ids in enumerate([["ann", "7", ""], ["bo", "ann", "7"]])
    ]
    first, second = (labelled.boxes for labelled in open_recording(write_mcap(tmp_path / "a.mcap", messages)).truth())
    assert first.ids.tolist() == [second.ids[1], 7, -1]
    assert len(set(second.ids)) == 3
    assert (first.visibility == -1).all()


def test_the_image_size_follows_camera_info(tmp_path):
    messages = detection_messages(scene(4))
    infos = [camera_info(messages[1][2] - 1, (640, 480)), camera_info(messages[3][2] - 1, (320, 240))]
    frames = open_recording(write_mcap(tmp_path / "a.mcap", messages + infos)).frames(pytest.fail)
    assert [frame.image_size for frame in frames] == [(640, 480)] * 3 + [(320, 240)]


@pytest.mark.parametrize(("frame_id", "size"), [("camera", (640, 480)), ("other", (0, 0))])
def test_among_cameras_the_frame_id_decides_or_else_the_user_is_asked(tmp_path, frame_id, size):
    infos = [camera_info(EPOCH, (64, 48), "/a/info", "depth"), camera_info(EPOCH, (640, 480), "/b/info", frame_id)]
    bag, warnings = write_mcap(tmp_path / "a.mcap", infos + detection_messages(scene(1))), []
    assert next(open_recording(bag).frames(warnings.append)).image_size == size
    assert ["--camera-info" in text for text in warnings] == [True] * (size == (0, 0))
    assert next(open_recording(bag, Selection(camera_info="/a/info")).frames(pytest.fail)).image_size == (64, 48)


def test_a_folder_of_bag_files_is_one_input_for_each(tmp_path):
    files = [write_mcap(tmp_path / name, detection_messages(scene(1))) for name in ("a.mcap", "b.mcap")]
    assert find_inputs(tmp_path) == files
