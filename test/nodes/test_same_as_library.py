"""Real detections through the installed node, beside the library."""

import time

import numpy as np
import pytest
from ros_rig import Rig

from noougat_ros import Tracker, track_sequence
from noougat_ros.core import SECOND
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import Status, decode_tracks
from noougat_ros.formats.sequence import find_sequences, read_sequence


@pytest.fixture(scope="module")
def street(data):
    """The image's size, and for each frame a message and the library's arguments."""
    sequence = read_sequence(find_sequences(data / "boxes/mot17-val")[0])
    start = time.time_ns() - 3600 * SECOND
    frames = []
    for index, found in enumerate(sequence.detections.by_frame(sequence.length)):
        stamp, classes = start + round(index / sequence.rate * SECOND), ["person"] * len(found.boxes)
        message = encode_detections(stamp, "", found.boxes, found.scores, classes)
        boxes = decode_detections(message).boxes  # as rounded on their way through a centre and a size
        frames.append((message, (stamp / SECOND, boxes, found.scores, classes)))
    return list(sequence.image_size), frames


def assert_same(messages, expected):
    assert sum(map(len, expected)) > 1000
    for message, tracks in zip(messages, expected, strict=True):
        assert message.tracks.ids.tolist() == tracks.ids.tolist()
        assert message.tracks.detection_index.tolist() == tracks.detection_index.tolist()
        np.testing.assert_allclose(message.tracks.boxes, tracks.boxes, atol=0.01)
        np.testing.assert_allclose(message.tracks.existence, tracks.existence, atol=1e-3)
        np.testing.assert_allclose(1 / message.tracks.time_to_contact, 1 / tracks.time_to_contact, atol=1e-3)


def first_of_each_stamp(raw):
    messages = (decode_tracks(data) for data in reversed(raw))
    return list({m.heading.stamp: m for m in messages if m.heading.status is not Status.WAITING}.values())[::-1]


def play(rig, frames):
    """Returns the ids that each frame's predictions had. No frame waits for another, so none is dropped."""
    ids = []
    for message, _ in frames:
        rig.raw["predicted_detections"].clear()
        rig.detector.publish(message)
        capped = decode_detections(message).stamp + 2 * SECOND

        def answer(capped=capped):
            return [found for data in rig.raw["predicted_detections"] if (found := read(data)).stamp == capped]

        ids.append([int(number) for number in rig.until(answer)[0].ids])
    return ids


def read(data):
    return decode_detections(data, with_ids=True)


def test_the_nodes_ids_equal_the_librarys(street):
    size, frames = street
    tracker = Tracker(image_size=size)
    expected = [tracker.update(*arguments) for _, arguments in frames]
    with Rig(image_size=size) as rig:
        assert play(rig.connect("tracks", "predicted_detections"), frames) == [one.ids.tolist() for one in expected]
        rig.until(lambda: len(rig.raw["tracks"]) >= len(frames))
        rig.settle()
        assert_same(first_of_each_stamp(rig.raw["tracks"]), expected)


def test_with_a_window_tracks_wait_and_the_planner_does_not(street):
    size, frames = street[0], street[1][:100]
    arguments = [arguments for _, arguments in frames]
    tracker = Tracker(image_size=size)
    online = [tracker.update(*one) for one in arguments]
    with Rig(image_size=size, window=32, stale_timeout=60.0) as rig:
        rig.connect("tracks", "predicted_detections")
        ids = play(rig, frames[:31])
        assert not first_of_each_stamp(rig.raw["tracks"])
        assert ids + play(rig, frames[31:]) == [one.ids.tolist() for one in online]
        assert rig.set("stale_timeout", 0.05).successful
        rig.until(lambda: rig.raw["tracks"] and rig.last("tracks").status == Status.STALE)  # which ends the last window
        messages = first_of_each_stamp(rig.raw["tracks"])
    assert_same(messages, list(track_sequence(arguments, window=32, image_size=size)))
    for message, now in zip(messages, online, strict=True):
        id_of = dict(zip(now.detection_index.tolist(), now.ids.tolist(), strict=True)) | {-1: 0}
        assert message.forecast_ids.tolist() == [id_of.get(row, 0) for row in message.tracks.detection_index.tolist()]
