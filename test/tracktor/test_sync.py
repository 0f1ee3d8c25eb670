"""Which frame a slow detector gets next."""

import shapes

from noougat_ros.core import SECOND, no_warning
from noougat_ros.core.frames import CameraImage, SensorFrame
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.pipeline import Pipeline
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.tracktor.source import TracktorSource
from noougat_ros.tracktor.sync import ImageDetectionSync

START, STEP = 100 * SECOND, SECOND // 30


def sync_with(outside=False, offset=0.0):
    health = Health(no_warning)
    return ImageDetectionSync(health, outside, offset), health.counts


def image(frame):
    return CameraImage(START + frame * STEP, None, START, "optical")  # it is never decoded


def detections(frame, late=0):
    return SensorFrame(START + frame * STEP + late, received=START)


def test_only_the_newest_image_is_handed_out_and_only_once():
    sync, counts = sync_with()
    for frame in range(3):
        sync.add_image(image(frame))
    assert sync.take()[0] == image(2)
    assert sync.take() is None
    assert counts["skipped_images"] == 2


def test_the_newest_detections_that_have_their_image_are_handed_out():
    sync, _ = sync_with(outside=True, offset=-0.2)
    for frame in range(4):
        sync.add_image(image(frame))
    for frame in (1, 2, 4):
        sync.add_detections(detections(frame, late=SECOND // 5))
    found, frame = sync.take()
    assert (found, frame.frame_id) == (image(2), "optical")
    assert sync.take() is None  # image 3 is near, but image 4 may yet come
    sync.add_image(image(4))
    assert sync.take()[0] == image(4)


def test_detections_that_never_find_an_image_are_counted():
    sync, counts = sync_with(outside=True)
    for frame in range(100):
        sync.add_image(image(frame))
        sync.add_detections(detections(frame, late=60 * SECOND))
        assert sync.take() is None
    assert counts["unpaired_detections"] > 50


def test_warnings_speak_of_the_camera_and_its_images():
    warnings, (pixels,) = [], shapes.walk(1)
    pipeline = Pipeline(PipelineSettings(), lambda: START, warnings.append)
    source = TracktorSource(pipeline, TracktorSettings.of({"detector": shapes.weights()}))
    for stamp in (START - 20 * SECOND, START - 20 * SECOND - STEP):
        admitted = source.admit(pixels, SensorFrame(stamp, received=START))
        with source.detected(admitted, source.examine(pixels)) as frame:
            pipeline.track(frame)
    assert warnings[0].startswith("Images are 20.00 s old")
    assert "Are two cameras on one topic?" in warnings[1]
