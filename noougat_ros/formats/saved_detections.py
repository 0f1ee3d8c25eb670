"""A detector's frames, written so that they can be tracked again without it."""

from typing import TextIO

from noougat_ros.core import SECOND
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE
from noougat_ros.formats.bags.writer import BagWriter, encode_camera_info
from noougat_ros.formats.conversion import CAMERA_INFO, DETECTIONS
from noougat_ros.formats.messages.definitions import DETECTIONS_TYPE
from noougat_ros.formats.messages.detections import encode_detections
from noougat_ros.formats.rows import text_cell

DETECTIONS_HEADER = "frame,stamp,x1,y1,x2,y2,score,class\n"
DETECTION_TOPICS = {CAMERA_INFO: CAMERA_INFO_TYPE, DETECTIONS: DETECTIONS_TYPE}


def write_detection_rows(file: TextIO, frame: SensorFrame) -> None:
    """Frames count from 1."""
    row = f"{frame.number + 1},{(frame.stamp or frame.received) / SECOND:.6f},%.2f,%.2f,%.2f,%.2f,%.4f,%s\n"
    columns = *frame.boxes.T.tolist(), frame.scores.tolist(), map(text_cell, frame.classes)
    file.write("".join(map(row.__mod__, zip(*columns, strict=True))))


def write_detection_messages(bag: BagWriter, frame: SensorFrame) -> None:
    bag.write(CAMERA_INFO, frame.received, encode_camera_info(frame.stamp, frame.frame_id, frame.image_size))
    bag.write(DETECTIONS, frame.received, encode_detections(*frame[:5]))
