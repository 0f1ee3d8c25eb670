"""From a detector's coordinates to the image's, and the signs that `box_space` is wrong."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.core.frames import SensorFrame
from noougat_ros.pipeline.settings import DetectorSettings

_NORMALIZED_LIMIT = 2.0  # normalized boxes may overhang the image; boxes in pixels go far beyond this


def to_image(settings: DetectorSettings, image_size: tuple[int, int]) -> tuple[Array, Array]:
    """The scale and shift that take x1, y1, x2, y2 from the detector's space to the image."""
    image, space = np.array(image_size * 2, float), settings.box_space
    network = np.array((1, 1, 1, 1) if space == "normalized" else settings.network_size * 2, float)
    scale = image / network
    if space not in ("stretch", "normalized"):
        scale[:] = scale.min() if space == "crop" else scale.max()
    return scale, (image - network * scale) / 2 if space in ("letterbox", "crop") else np.zeros(4)


def wrong_unit(frame: SensorFrame, settings: DetectorSettings) -> tuple[str, str] | None:
    """A cause and its text, if the detector's own numbers do not suit `box_space`."""
    normalized = settings.box_space == "normalized" or min(settings.network_size) == 1
    largest = frame.boxes.item(-1) if len(frame.boxes) else 0.0
    if normalized or not largest > _NORMALIZED_LIMIT:  # otherwise one number has shown that they are pixels
        largest = frame.boxes.max(initial=0.0)
    if not normalized and 0 < largest <= _NORMALIZED_LIMIT:
        return "tiny_boxes", "All boxes lie within about 0 to 1. Set box_space to normalized"
    if normalized and _NORMALIZED_LIMIT < largest < np.inf:
        return "huge_boxes", f"box_space is normalized, but boxes reach {largest:.0f}. Are they pixels?"
    if frame.space == "network" and settings.box_space == "image" and len(set(frame.image_size)) > 1:
        return "unmapped_boxes", "This detector's boxes are in its network's pixels. Set box_space and network_size"
    return None


@kernel
def _count_beyond(boxes: Array, left: float, top: float, right: float, bottom: float) -> int:
    count = 0
    for i in range(len(boxes)):
        count += boxes[i, 0] > right or boxes[i, 1] > bottom or boxes[i, 2] < left or boxes[i, 3] < top
    return count


def outside(boxes: Array, settings: DetectorSettings, image_size: tuple[int, int]) -> str:
    """Why boxes, already in the image's pixels, cannot be where the detector saw them, if that is so."""
    if not (len(boxes) and all(image_size)):
        return ""
    mapped, (width, height) = settings.box_space != "image", image_size
    left, top = to_image(settings, image_size)[1][:2].tolist() if settings.box_space == "crop" else (0.0, 0.0)
    count = _count_beyond(np.asarray(boxes, np.float64).copy(), left, top, width - left, height - top)
    if not count or not (mapped or 2 * count >= len(boxes)):  # a few strays in the image's own pixels lose nothing
        return ""
    text = f"{count} of {len(boxes)} boxes lie outside what the detector sees of the {image_size[0]}x{image_size[1]}"
    hint = (
        "If they are in the image's pixels already, set box_space to image"
        if mapped
        else "Check image_size and camera_info"
    )
    return f"{text} image, with box_space {settings.box_space}. {hint}"
