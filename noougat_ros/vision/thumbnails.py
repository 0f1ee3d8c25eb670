"""The small copy of a frame that all image work is done on."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from noougat_ros.core import Array

AREA = 480 * 270  # pixels, about
SMALLEST, LARGEST = 32, 16_384  # pixels on a side
SAME_SHAPE = 0.02  # share by which the proportions of a scaled copy may differ


class Thumbnail(NamedTuple):
    """`zoom` is the thumbnail's pixels for each of the frame's, and `size` is the frame's width and height."""

    colour: Array
    grey: Array
    zoom: float
    size: tuple[int, int]

    @classmethod
    def of(cls, image: Any, area: int = AREA) -> "Thumbnail":
        """From a BGR or grey frame. Nothing of the caller's array is kept."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,)):
            raise ValueError(
                f"image must be uint8 with shape (height, width, 3) in BGR order, or (height, width); "
                f"got {image.dtype} with shape {image.shape}"
            )
        height, width = image.shape[:2]
        if min(width, height) < SMALLEST or max(width, height) > LARGEST:
            raise ValueError(f"image must be {SMALLEST} to {LARGEST} pixels on each side, got {width}x{height}")
        small, zoom = image, 1.0
        while small.shape[0] * small.shape[1] > 3 * area and min(small.shape[:2]) >= 2 * SMALLEST:
            small, zoom = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), zoom / 2
        rest = max((area / (small.shape[0] * small.shape[1])) ** 0.5, SMALLEST / min(small.shape[:2]))
        if rest < 0.9:
            small, zoom = cv2.resize(small, None, fx=rest, fy=rest, interpolation=cv2.INTER_LINEAR), zoom * rest
        colour = small.copy() if small.shape[2:] == (3,) else cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)
        return cls(colour, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), zoom, (width, height))

    def fitted(self, size: tuple[int, int]) -> "Thumbnail | None":
        """For boxes in an image of this size, if one is given. None if it has another shape than the frame."""
        if not all(size) or size == self.size:
            return self
        wide, tall = self.size[0] / size[0], self.size[1] / size[1]
        return self._replace(zoom=self.zoom * wide, size=size) if abs(wide / tall - 1) < SAME_SHAPE else None

    def is_like(self, other: "Thumbnail") -> bool:
        return self.size == other.size and self.grey.shape == other.grey.shape
