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
_SEARCH_GROWTH = 1.25  # of the expected size, for each frame in which the object is not found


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
    def grid(self) -> tuple[int, int]:
        return self.columns, self.rows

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

    def cells_in(self, box: Array) -> Array:
        """(rows, columns) whether each cell's centre lies in `box`."""
        (x1, y1), (x2, y2) = self.to_cells(box.reshape(2, 2) - 0.5)
        ys, xs = np.ogrid[: self.rows, : self.columns]
        return (x1 <= xs) & (xs <= x2) & (y1 <= ys) & (ys <= y2)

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


def size_of(box: Array) -> Array:
    return box[2:] - box[:2]


def centre_of(box: Array) -> Array:
    return (box[:2] + box[2:]) / 2


def box_at(centre: Array, size: Array) -> Array:
    return np.r_[centre - size / 2, centre + size / 2]


def shared_part(first: Array, second: Array) -> float:
    """The share of the smaller box that lies in the other."""
    common = (np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod()
    return float(common / min(size_of(first).prod(), size_of(second).prod()))


def union(first: Array, second: Array) -> Array:
    return np.r_[np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])]


class Pursuit:
    """Where an object is expected next.

    Parts of it get hidden, or are too thin to hold their label. That is not motion, and must not move the crop away
    from where the references have the object. So a side moves outwards at once, but inwards slowly.
    """

    def __init__(self, box: Array, widest_search: float) -> None:
        self.latest = self._box = box
        self._widest_search, self._misses = widest_search, 0
        self._velocity = np.zeros(2)

    def expected(self) -> Array:
        search = min(_SEARCH_GROWTH ** min(self._misses, 20), self._widest_search)
        return box_at(centre_of(self._box) + self._velocity, size_of(self._box) * search)

    def centred_on(self, box: Array) -> Array:
        return box_at(centre_of(box), np.maximum(size_of(self._box), size_of(box)))

    def found(self, box: Array) -> None:
        sides = (box - self.latest).reshape(2, 2)
        step = np.median([*sides, self._velocity], axis=0)  # one side alone changes nothing
        if not self._misses:
            self._velocity += _AGILITY * (step - self._velocity)
        room = (1 - _SHRINKING) * (size_of(self._box) - size_of(box)).clip(0)
        corner = np.clip(self._box[:2] + step, box[:2] - room, box[:2])
        self.latest, self._box, self._misses = box, np.r_[corner, corner + size_of(box) + room], 0

    def missed(self) -> None:
        self._box = self._box + np.tile(self._velocity, 2)
        self._velocity *= 0.8
        self._misses += 1
