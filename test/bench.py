"""A pipeline with a clock that the test sets, and all that it publishes."""

from collections import defaultdict

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.definitions import TOPIC_TYPES
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import decode_forecasts, decode_tracks
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.topics import TopicSink

MS = SECOND // 1000
START = 100 * SECOND
BOX = [[295, 295, 345, 345]]


class Bench:
    def __init__(self, wanted=TOPIC_TYPES, defer=None, online=True, **settings):
        self.now, self.order, self.warnings, self.sent = START, [], [], defaultdict(list)
        self.pipeline = Pipeline(
            PipelineSettings.of(settings), lambda: self.now, self.warnings.append, defer=defer, online=online
        )
        self.pipeline.sinks.append(TopicSink(self.pipeline, self._publish, wanted.__contains__))

    def _publish(self, topic, data):
        decode = {"tracks": decode_tracks, "forecasts": decode_forecasts}.get(topic)
        self.order.append(topic)
        self.sent[topic].append(decode(data) if decode else decode_detections(data, with_ids=True))

    def wait(self, nanoseconds):
        end = self.now + nanoseconds
        while self.pipeline.scheduler.due <= end:
            self.now = self.pipeline.scheduler.due
            self.pipeline.tick()
        self.now = end

    def detect(self, boxes=BOX, stamp=None, classes=None, frame_id="", poses=None):
        self.wait(33 * MS)
        stamp = self.now - 100 * MS if stamp is None else stamp
        rows = np.array(boxes, float), [0.9] * len(boxes), classes or ["a"] * len(boxes)
        self.pipeline.receive(encode_detections(stamp, frame_id, *rows, poses=poses))
