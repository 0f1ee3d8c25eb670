"""sensor_msgs/CameraInfo from bytes."""

import struct

from noougat_ros.formats.messages.cdr import Reader

_SIZE = struct.Struct("<II")
_BINNING_AND_REGION = struct.Struct("<6I")
_MATRIX_VALUES = 9 + 9 + 12


def decode_camera_info(data: bytes) -> tuple[tuple[int, int], str]:
    """The width and height of the camera's images after cropping and binning, and its frame_id."""
    reader = Reader(data)
    _, frame_id = reader.header()
    height, width = reader.values(_SIZE, 4)
    reader.text()  # the distortion model
    reader.take(8 * (reader.count() + _MATRIX_VALUES), 8)
    binning_x, binning_y, _, _, region_height, region_width = reader.values(_BINNING_AND_REGION, 4)
    return ((region_width or width) // (binning_x or 1), (region_height or height) // (binning_y or 1)), frame_id
