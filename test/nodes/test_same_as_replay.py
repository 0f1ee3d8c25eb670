"""A bag made from text, played to the installed node, beside `noougat track` on the bag and on the text."""

import numpy as np
import pytest
from bags import scene
from commands import noougat, tracked, write_sequence
from rclpy.serialization import deserialize_message
from ros_rig import Rig
from sensor_msgs.msg import CameraInfo

from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.detections import decode_detections


@pytest.fixture(params=["generated", "real"])
def sequence(request, tmp_path):
    if request.param == "real":
        return request.getfixturevalue("data") / "boxes/mot17-val/MOT17-09"
    return write_sequence(tmp_path / "walk", scene())


def test_text_bag_and_live_node_give_the_same_tracks(sequence, tmp_path):
    assert noougat("bag", sequence, "-o", tmp_path / "a.mcap", "--latency", 0.1).status == 0
    bag = Bag(tmp_path / "a.mcap")
    camera = deserialize_message(next(bag.messages(["/camera_info"])).data, CameraInfo)
    with Rig(image_size=[camera.width, camera.height]) as rig:
        rig.connect("tracked_detections")
        for message in bag.messages(["/detections"]):
            rig.send(message.data, "tracked_detections")
        answers = [decode_detections(data, with_ids=True) for data in rig.raw["tracked_detections"]]
    live = sorted(
        [frame, int(identity), *box[:2], *(box[2:] - box[:2])]
        for frame, answer in enumerate(answers, 1)
        for identity, box in zip(answer.ids, answer.boxes, strict=True)
    )
    assert len(live) > 100
    np.testing.assert_allclose(
        tracked(tmp_path / "a.mcap", tmp_path / "bag.txt", "--min-existence", 0)[:, :6], live, atol=0.011
    )
    np.testing.assert_allclose(tracked(sequence, tmp_path / "text.txt", "--min-existence", 0)[:, :6], live, atol=0.011)
