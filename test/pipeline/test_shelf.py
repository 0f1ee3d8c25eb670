"""Which frame a slow detector gets next."""

import numpy as np
import shapes
from noougat_ros.pipeline.tracktor import TracktorPipeline, no_proposals
from noougat_ros.pipeline.tracktor_settings import TracktorPipelineSettings

from noougat_ros.core import SECOND
from noougat_ros.formats.bags.writer import encode_compressed_image
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.pipeline.sinks import Outputs
from noougat_ros.tracktor.sync import Shelf

START, STEP = 100 * SECOND, SECOND // 30


def shelf_with(**settings):
    settings = TracktorPipelineSettings(detector=shapes.weights(), **settings)
    pipeline = TracktorPipeline(settings, Outputs(lambda: START, lambda _topic, _data: None), lambda _warning: None)
    return Shelf(pipeline), pipeline.health.counts


def image(frame):
    return encode_compressed_image(START + frame * STEP, "optical", b"never decoded")


def detections(frame, late=0):
    return encode_detections(START + frame * STEP + late, "", np.ones((0, 4)), np.ones(0), [])


def test_only_the_newest_image_is_handed_out_and_only_once():
    shelf, counts = shelf_with()
    for data in (image(0), image(1), image(2), b"damaged"):
        shelf.add_image(data, START)
    assert shelf.take()[0] == image(2)
    assert shelf.take() is None
    assert (counts["skipped_images"], counts["refused_messages"]) == (2, 1)


def test_the_newest_detections_that_have_their_image_are_handed_out():
    shelf, _ = shelf_with(proposals="outside", stamp_offset=-0.2)
    for frame in range(4):
        shelf.add_image(image(frame), START)
    for frame in (1, 2, 4):
        shelf.add_detections(detections(frame, late=SECOND // 5), START)
    data, message, _ = shelf.take()
    assert (data, message.frame_id) == (image(2), "optical")
    assert shelf.take() is None  # image 3 is near, but image 4 may yet come
    shelf.add_image(image(4), START)
    assert shelf.take()[0] == image(4)


def test_detections_that_never_find_an_image_are_counted():
    shelf, counts = shelf_with(proposals="outside")
    for frame in range(100):
        shelf.add_image(image(frame), START)
        shelf.add_detections(detections(frame, late=60 * SECOND), START)
        assert shelf.take() is None
    assert counts["unpaired_detections"] > 50


def test_warnings_speak_of_the_camera_and_its_images():
    warnings, settings = [], TracktorPipelineSettings(detector=shapes.weights())
    pipeline = TracktorPipeline(settings, Outputs(lambda: START, lambda _topic, _data: None), warnings.append)
    for stamp in (START - 20 * SECOND, START - 20 * SECOND - STEP):
        shot = pipeline.admit(shapes.walk(1)[0], no_proposals(stamp, ""), START)
        pipeline.track(shot, pipeline.examine(shot))
    assert warnings[0].startswith("Images are 20.00 s old")
    assert "Are two cameras on one topic?" in warnings[1]
