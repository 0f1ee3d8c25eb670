"""`noougat track` with the camera's motion from a bag."""

import numpy as np
import pytest
from commands import noougat, tracked
from flight import TYPES, flight

from noougat_ros.formats.bags.writer import BagWriter


def write(path, messages):
    with BagWriter(path, {f"/{topic}": TYPES[topic.rpartition("/")[2]] for _, topic, _ in messages}) as bag:
        for received, topic, data in messages:
            bag.write(f"/{topic}", received, data)
    return path


@pytest.mark.parametrize("window", [1, 8])
def test_an_imu_keeps_the_ids_through_jerks_that_take_each_box_to_its_neighbours_place(window, tmp_path):
    def jerking(seconds):
        return 0.2 * np.sin(25 * seconds), 5 * np.cos(25 * seconds)

    bag = write(tmp_path / "a.mcap", list(flight("imu", 1.5, bearings=(0.04, -0.04), turning=jerking)))
    rows = tracked(bag, tmp_path / "a.txt", "--pose-source", "imu", "--window", window)
    assert rows[:, 1].tolist() == [1, 2] * 35
    assert (rows[::2, 2] < rows[1::2, 2]).all()
    assert len(set(tracked(bag, tmp_path / "b.txt", "--window", window)[:, 1])) > 2


def test_a_source_that_the_bag_lacks_or_has_twice_is_named(tmp_path):
    messages = list(flight("imu", 0.3))
    twice = sorted([*messages, *((now, "body/imu", data) for now, topic, data in messages if topic == "imu")])
    command = "track", write(tmp_path / "a.mcap", twice), "-o", tmp_path / "a.txt", "--overwrite", "--pose-source"
    assert "has no nav_msgs/msg/Odometry, so --pose-source has no effect" in noougat(*command, "odometry").said
    assert "Pass --pose-topic with one of: /body/imu" in noougat(*command, "imu").said
    chosen = noougat(*command, "imu", "--pose-topic", "/imu")
    assert chosen.status == 0
    assert "warning" not in chosen.said
