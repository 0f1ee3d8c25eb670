"""sensor_msgs images as BGR arrays, for rclpy's messages and a bag's alike."""

from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image.image import ImageError, image_to_cvimage, to_cvtype

from noougat_ros.core import Array
from noougat_ros.formats.messages.cdr import MessageError

_PLAIN = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC1": "mono16", "16UC3": "bgr16", "16UC4": "bgra16"}
_SEMI_PLANAR = ("nv12", "nv21")  # half as many rows again hold the colour


def decode_image(message: Any) -> Array:
    """An Image or CompressedImage as (height, width, 3) uint8 BGR, which may share the message's memory.

    Raises MessageError if it is damaged or its encoding is not a picture's.
    """
    data = np.frombuffer(message.data, np.uint8)
    try:
        return _decompressed(data, message.format) if hasattr(message, "format") else _converted(data, message)
    except (ImageError, cv2.error) as error:
        raise MessageError(f"the image cannot be converted to BGR: {error}") from error


def _decompressed(data: Array, kind: str) -> Array:
    image = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION) if len(data) else None
    if image is None:
        raise MessageError(f"{len(data)} bytes of format {kind!r} are not a whole JPEG, PNG or other picture")
    # "rgb8; jpeg compressed bgr8" names the camera's encoding, then the one that was compressed, if it was converted
    source = kind.partition(";")[0].strip()
    stored = kind.partition(" compressed ")[2].strip()
    if stored.startswith("rgb"):  # OpenCV wrote these channels as if they were BGR
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    if (layout := stored or source).startswith("bayer_"):  # the mosaic, as a grey picture
        height, width = image.shape[:2]
        encoding = layout.replace("16", "8")
        mosaic = SimpleNamespace(encoding=encoding, height=height, width=width, step=width, is_bigendian=0)
        return _converted(image[..., 0].ravel(), mosaic)
    return image


def _converted(data: Array, message: Any) -> Array:
    encoding = _PLAIN.get(message.encoding, message.encoding)
    depth, _, _, channels = to_cvtype(encoding)
    rows, row_bytes = message.height, message.width * channels * depth // 8
    step = message.step or row_bytes
    if encoding in _SEMI_PLANAR and len(data) >= rows * 3 // 2 * step:  # some drivers count the colour rows in height
        rows = rows * 3 // 2
    if not rows or not 0 < row_bytes <= step or len(data) < rows * step:
        raise MessageError(
            f"a {message.width}x{message.height} {encoding} image with step {message.step} "
            f"does not fit its {len(data)} bytes"
        )
    pixels = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    packed: Any = SimpleNamespace(
        encoding=encoding, height=rows, width=message.width, is_bigendian=bool(message.is_bigendian), data=pixels
    )
    return image_to_cvimage(packed, "bgr8")
