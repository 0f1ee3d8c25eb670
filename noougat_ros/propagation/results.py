"""What propagation hands out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from noougat_ros.core import Array


@dataclass(frozen=True, eq=False, slots=True)
class Mask:
    """One object's pixels, within the smallest rectangle that holds them.

    Attributes:
        left, top: That rectangle's first column and row in the image.
        pixels: (height, width) booleans; (0, 0) while the object is lost.
        confidence: The mean of the propagated label over the object, from 0 to 1.
    """

    left: int
    top: int
    pixels: Array
    confidence: float

    @property
    def lost(self) -> bool:
        """Whether the object is not found in this frame. It is being searched for."""
        return not self.pixels.size

    @property
    def window(self) -> tuple[slice, slice]:
        """`image[mask.window][mask.pixels]` are the object's pixels."""
        return slice(self.top, self.top + self.pixels.shape[0]), slice(self.left, self.left + self.pixels.shape[1])


@dataclass(frozen=True, eq=False, slots=True)
class Keypoints:
    """One object's joints, in the order of the seed.

    Attributes:
        joints: Their names, as given.
        points: (n, 2) x, y in pixels, where 0, 0 is the centre of the first pixel. NaN for a joint that is not found.
        confidences: (n,) how much is left of each joint's label, from 0 to 1.
    """

    joints: tuple[str, ...]
    points: Array
    confidences: Array


@dataclass(frozen=True, eq=False, slots=True)
class Labels:
    """One frame's results, by object id. Arrays are read-only, and no two masks share a pixel.

    Attributes:
        image_size: Width and height.
        boxes: x1, y1, x2, y2 of each object that is found. For one seeded by a box, it is that box, followed.
    """

    image_size: tuple[int, int]
    masks: Mapping[int, Mask] = field(default_factory=dict)
    keypoints: Mapping[int, Keypoints] = field(default_factory=dict)
    boxes: Mapping[int, Array] = field(default_factory=dict)

    def __or__(self, other: "Labels") -> "Labels":
        """The objects of both, such as those that were followed into a frame and one that was seeded in it."""
        masks, keypoints = {**self.masks, **other.masks}, {**self.keypoints, **other.keypoints}
        return Labels(other.image_size, masks, keypoints, {**self.boxes, **other.boxes})

    @property
    def lost(self) -> list[int]:
        """The ids of the objects that are not found in this frame."""
        return sorted({*self.masks, *self.keypoints} - self.boxes.keys())

    def id_image(self) -> Array:
        """(height, width) the id of the mask at each pixel, or 0, in the smallest unsigned type that holds them."""
        image = np.zeros(self.image_size[::-1], np.min_scalar_type(max(self.masks, default=0)))
        for identity, mask in self.masks.items():
            image[mask.window][mask.pixels] = identity
        return image


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
