"""The part of a frame that the backbone sees, and how it follows an object. Boxes are x1, y1, x2, y2 in pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from noougat_ros.core import Array

_SMALLEST = 48  # pixels on a crop's side
_WIDEST = 3.0  # ratio of a grid's sides
_STRETCH = 1.25  # of a cell's sides, to fit an object whose proportions change
_SHRINKING = 0.1  # share by which the expected size follows a smaller object, each frame
_AGILITY = 0.5  # the newest step's weight in the velocity
_SEARCH_GROWTH, _SEARCH_LIMIT = 1.25, 3.0  # of the expected size, for each frame in which the object is not found


class Crop(NamedTuple):
    """A rectangle of whole pixels inside the image, divided into a grid of cells."""

    left: int
    top: int
    width: int
    height: int
    columns: int
    rows: int

    @classmethod
    def around(cls, box: Array, margin: float, grid: tuple[int, int], image_size: tuple[int, int]) -> "Crop":
        """With nearly square cells, unless the image is too small for that."""
        cell = padded_size(box, margin) / grid
        size = np.minimum((np.maximum(cell, cell.max() / _STRETCH) * grid).round(), image_size)
        corner = np.clip(((box[:2] + box[2:] - size) / 2).round(), 0, image_size - size)
        return cls._make(map(int, (*corner, *size, *grid)))

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    @property
    def cell(self) -> Array:
        """A cell's width and height in pixels."""
        return np.array([self.width / self.columns, self.height / self.rows])

    def picture(self, image: Array, stride: int) -> Array:
        """This part of `image`, at `stride` pixels to a cell."""
        size = self.columns * stride, self.rows * stride
        return cv2.resize(
            image[self.window], size, interpolation=cv2.INTER_AREA if size[0] < 0.7 * self.width else cv2.INTER_CUBIC
        )

    def coverage(self, mask: Array) -> Array:
        """(rows, columns) the share of each cell that a whole image's boolean `mask` covers."""
        return cv2.resize(mask[self.window].astype(np.float32), (self.columns, self.rows), interpolation=cv2.INTER_AREA)

    def to_cells(self, points: Array) -> Array:
        """x, y rows from pixels to cells. In both, a whole number is a centre."""
        return (points + 0.5 - (self.left, self.top)) / self.cell - 0.5

    def to_pixels(self, cells: Array) -> Array:
        return (cells + 0.5) * self.cell + (self.left, self.top) - 0.5

    def resampled(self, values: Array, source: "Crop") -> Array:
        """Values on the grid of `source`, on this grid. They are 0 where that has no cells."""
        mapping = np.c_[np.diag(self.cell / source.cell), source.to_cells(self.to_pixels(np.zeros(2)))]
        return cv2.warpAffine(values, mapping, (self.columns, self.rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def cuts(self, box: Array, image_size: tuple[int, int]) -> bool:
        """Whether `box` reaches a border beyond which the image goes on."""
        low = np.array([self.left, self.top])
        high = np.add(low, (self.width, self.height))
        reaches_low, reaches_high = box[:2] < low + self.cell / 2, box[2:] > high - self.cell / 2
        return bool((reaches_low & (low > 0)).any() or (reaches_high & (high < image_size)).any())


def padded_size(box: Array, margin: float) -> Array:
    size = box[2:] - box[:2]
    return np.maximum(size + 2 * margin * size.mean(), _SMALLEST)


def grid_of(size: Array | tuple[int, int], cells: int) -> tuple[int, int]:
    """Columns and rows, about `cells` squared in all, in the proportions of a width and height."""
    stretch = np.sqrt(np.clip(size[0] / size[1], 1 / _WIDEST, _WIDEST))
    return round(cells * stretch), round(cells / stretch)


def bounds_of(mask: Array) -> Array | None:
    """The box around a boolean mask, or None if it is empty."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([x, y, x + width, y + height], float) if width else None


def union(first: Array, second: Array) -> Array:
    return np.r_[np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])]


class Pursuit:
    """Where an object is expected next. Its size grows at once and shrinks slowly, since parts of it get hidden."""

    def __init__(self, box: Array) -> None:
        self._centre, self._size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
        self._velocity = np.zeros(2)
        self._search = 1.0

    def expected(self) -> Array:
        return self._box(self._centre + self._velocity, self._size * self._search)

    def centred_on(self, box: Array) -> Array:
        return self._box((box[:2] + box[2:]) / 2, np.maximum(self._size, box[2:] - box[:2]))

    def found(self, box: Array) -> None:
        centre, size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
        if self._search == 1:
            self._velocity += _AGILITY * (centre - self._centre - self._velocity)
        self._centre, self._search = centre, 1.0
        self._size = np.maximum(size, self._size + _SHRINKING * (size - self._size))

    def missed(self) -> None:
        self._centre = self._centre + self._velocity
        self._velocity *= 0.8
        self._search = min(self._search * _SEARCH_GROWTH, _SEARCH_LIMIT)

    @staticmethod
    def _box(centre: Array, size: Array) -> Array:
        return np.r_[centre - size / 2, centre + size / 2]
