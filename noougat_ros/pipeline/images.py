"""The slow half of the work on an image. Replay does it in line, and the node in a process of its own."""

from collections.abc import Callable

from noougat_ros.core import SECOND
from noougat_ros.core.frames import CameraImage
from noougat_ros.vision.image_features import ForegroundBoxes, ImageFeatures, ImageProcessor
from noougat_ros.vision.thumbnails import SAME_SHAPE

__all__ = ["ForegroundBoxes", "ImageProcessor", "features_of"]


def features_of(
    image: CameraImage, processor: ImageProcessor, foreground: ForegroundBoxes, note: Callable[[str, str], object]
) -> ImageFeatures | None:
    """If there are none, `note` gets the cause and its text, as `Health.note` does."""
    if not image.stamped:
        text = "Images have a zero stamp, so their receive time stands in. Have the camera's driver stamp them"
        note("zero_image_stamps", text)
    try:
        pixels = image.decode()
        if features := processor.process(image.stamp / SECOND, pixels, foreground):
            return features
    except ValueError as error:
        note("bad_images", f"An image was skipped: {error}")
        return None
    (height, width), size = pixels.shape[:2], foreground.image_size
    why = "it is blank, or its stamp is no later than that of the one before"
    if all(size) and abs(width / size[0] / (height / size[1]) - 1) >= SAME_SHAPE:
        why = f"it is {width}x{height}, but image_size or camera_info says {size[0]}x{size[1]}, which is another shape"
    note("unused_images", f"An image was not used: {why}")
    return None
