"""A recording as the tracker would see it, without tracking it."""

from collections.abc import Iterator
from typing import NamedTuple

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.recordings import Arrival, Recording
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.intake import Intake, Sighting
from noougat_ros.pipeline.settings import PipelineSettings


class TimedFrame(NamedTuple):
    """`frame` counts from 0, as text rows do. `received` and the sighting's stamp are nanoseconds."""

    frame: int
    received: int
    sighting: Sighting


def read_frames(recording: Recording, settings: PipelineSettings, warn: Warn) -> Iterator[TimedFrame]:
    """Each message after the pipeline's input stage: in image pixels, filtered by class, and with a capture time."""
    intake = Intake(Health(warn))
    for arrival in sized_arrivals(recording, settings, warn):
        intake.camera_frame = arrival.camera_frame
        try:
            seen = intake.read(arrival.message, arrival.received, settings, arrival.image_size, arrival.camera_motion)
        except MessageError as error:
            intake.refuse(error)
            continue
        intake.review(arrival.message, seen, settings)
        yield TimedFrame(arrival.frame, arrival.received, seen)


def sized_arrivals(recording: Recording, settings: PipelineSettings, warn: Warn) -> Iterator[Arrival]:
    """With the settings' image size, or else the camera's. If the boxes need one, an image is the last resort."""
    size = settings.image_size if all(settings.image_size) else None
    for arrival in recording.arrivals(warn):
        if size is None and settings.box_space != "image" and not all(arrival.image_size):
            picture = next(recording.pictures(), None)
            if picture is None:
                raise InputError(
                    f"{recording.path} does not give the image's size, which box_space needs. Pass --image-size"
                )
            height, width = picture.decode().shape[:2]
            size = width, height
        yield arrival._replace(image_size=size) if size else arrival
