"""Images through the pipeline, on a recording's clock."""

from collections import defaultdict

import numpy as np
import pytest
from filming import SIZE, picture
from scenery import centres, corners

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.formats.messages.detections import decode_detections
from noougat_ros.pipeline.replay import Replay
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.topics import TopicSink

MS = SECOND // 1000
FRAMES = 60


def place(index):
    return [200 + 5 * abs(index % 30 - 15), 180, 50, 110]


def stamp(index):
    return 100 * SECOND + index * SECOND // 30


def play(detected, size=SIZE, **settings):
    """Images take about 15 ms and detections about 110. Returns what was published by topic, and the warnings."""
    random, sent, warnings = np.random.default_rng(0), defaultdict(list), []
    pictures = [
        CameraImage(stamp(i), lambda i=i: picture(place(i)), stamp(i) + random.integers(10 * MS, 20 * MS))
        for i in range(FRAMES + 30)
    ]
    messages = {i: SensorFrame(stamp(i), "", corners(place(i)), np.full(1, 0.9), ["a"]) for i in detected}
    frames = [
        one._replace(received=stamp(i) + random.integers(105 * MS, 115 * MS), image_size=size)
        for i, one in messages.items()
    ]
    replay = Replay(PipelineSettings.of({"use_images": True, **settings}), warnings.append)
    sink = TopicSink(replay.pipeline, lambda topic, data: sent[topic].append((replay.now, data)))
    replay.play(frames, sink, images=pictures if replay.pipeline.settings.use_images else ())
    return sent, warnings


def test_a_detector_at_the_cameras_rate_sets_the_pace_alone():
    sent, warnings = play(range(FRAMES))
    assert {topic: len(messages) for topic, messages in sent.items()} == dict.fromkeys(sent, FRAMES)
    assert not warnings


@pytest.mark.parametrize("every", [2, 3, 6])
def test_a_slow_detector_gets_the_planners_outputs_at_the_cameras_rate(every):
    sent, warnings = play(range(0, FRAMES + 1, every))
    for topic in ("predicted_detections", "forecasts"):
        times = np.array([time for time, _ in sent[topic] if time > stamp(12)])
        assert 29 <= (len(times) - 1) * SECOND / np.ptp(times) <= 36
        assert np.diff(times).max() < 60 * MS
    assert len(sent["tracks"]) == len(sent["tracked_detections"]) == FRAMES // every + 1
    assert not warnings


def test_boxes_follow_the_images_between_slow_detections():
    def error(**settings):
        sent, _ = play(range(0, FRAMES + 1, 6), **settings)
        messages = [decode_detections(data) for _, data in sent["predicted_detections"]]
        return np.mean(
            [abs(centres(one.boxes)[0, 0] - place((one.stamp - stamp(0)) * 30 / SECOND)[0]) for one in messages]
        )

    assert error() < error(use_images=False, forecast_rate=30) / 2


def test_a_fixed_rate_is_kept():
    sent, _ = play(range(0, FRAMES + 1, 6), forecast_rate=10)
    assert set(np.diff([time for time, _ in sent["forecasts"]])) == {100 * MS}


def test_images_do_not_keep_a_dead_detectors_boxes_alive():
    sent, _ = play([*range(10), 80])
    times = np.array([time for time, _ in sent["predicted_detections"]])
    assert ((times > stamp(15)) & (times < stamp(30))).sum() >= 14
    assert not ((times > stamp(9) + 820 * MS) & (times < stamp(80))).any()


def test_images_of_another_shape_are_named():
    _, warnings = play(range(5), size=(640, 480))
    assert "it is 640x360, but image_size or camera_info says 640x480" in warnings[0]
