"""Masks to soft labels on a grid of cells, and back."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.propagation.colours import colour_bins, colour_odds, histogram
from noougat_ros.propagation.crops import Crop, bounds_of
from noougat_ros.propagation.edges import snapped
from noougat_ros.propagation.results import Mask, frozen

_RIDGE = 0.05  # of the features' whole variance


class Likeness:
    """Fitted to one frame's (rows, columns, depth) features and (rows, columns) label."""

    def __init__(self, features: Tensor, label: Array) -> None:
        cells, shares = features.flatten(0, 1), torch.from_numpy(label).to(features).flatten()
        centred = cells - cells.mean(dim=0)
        scatter = centred.T @ centred
        scatter.diagonal().add_(_RIDGE * scatter.trace() + 1e-6)
        weights = torch.linalg.solve(scatter, centred.T @ shares)
        low, high = (cells @ weights @ side / side.sum().clamp(min=1e-6) for side in (1 - shares, shares))
        telling = 1 - shares.mean() > 0.02 and high - low > 1e-4  # or else there is no background to compare with
        self._weights = weights / (high - low) if telling else torch.zeros_like(weights)
        self._offset = float(-low / (high - low)) if telling else 2.0  # which vetoes nothing

    def __call__(self, features: Tensor) -> Array:
        """(rows, columns): about 1 for the object, and 0 for its background."""
        return (features @ self._weights + self._offset).cpu().numpy()


_DETAIL = 7  # pixels to a cell, at which outlines are refined
_BOOST = 0.8  # exponent that makes up for thin parts never filling a cell
_FAINT = 0.25  # a cell with this much of the label is kept inside the crop
_CRUMB = 0.04  # unless its region has under this share of the largest one's label
_GONE = 0.5 ** (1 / _BOOST)
_BACKGROUND = 0.13  # pixels with less of the label give the background's colours
_LOST = Mask(0, 0, frozen(np.zeros((0, 0), bool)), 0.0)


class MaskCodec:
    """One channel: the share of each cell that is object. The background's is the rest, so it needs none."""

    parts = False

    def __init__(self, mask: Array) -> None:
        bounds = bounds_of(mask)
        assert bounds is not None
        self._first, self._size, self.first_bounds = np.packbits(mask), mask.shape, bounds

    def encode(self, crop: Crop) -> Array:
        """The seed's soft labels."""
        shares = crop.coverage(np.unpackbits(self._first, count=math.prod(self._size)).reshape(self._size))
        return (shares / max(shares.max(), 1e-6))[..., None]  # an object under a cell wide would otherwise vanish

    @staticmethod
    def bounds(soft: Array, crop: Crop) -> Array | None:
        """Where the label lies in the image, or None if it is gone."""
        if soft.max() < _GONE:
            return None
        regions, masses = regions_of(soft)
        cells = bounds_of((masses >= _CRUMB * masses.max())[regions])
        assert cells is not None
        return crop.to_pixels(cells.reshape(2, 2) - 0.5).ravel() + 0.5


def regions_of(soft: Array) -> tuple[Array, Array]:
    """Each cell's connected region, where 0 is none, and each region's amount of the label."""
    regions: Array = cv2.connectedComponents((soft[..., 0] > _FAINT).view(np.uint8))[1]
    return regions, np.bincount(regions.ravel(), (soft[..., 0] * (regions > 0)).ravel())


def _upscaled(soft: Array) -> Array:
    return cv2.resize(soft, None, fx=_DETAIL, fy=_DETAIL, interpolation=cv2.INTER_CUBIC).clip(0, 1)


def colours_of(soft: Array, crop: Crop, image: Array) -> Array:
    """The histogram of the pixels that have most of the label."""
    fine = _upscaled(soft)
    return histogram(colour_bins(crop.picture(image, _DETAIL))[fine > 0.6 * fine.max()])


def probability(soft: Array, crop: Crop, image: Array, refine: bool, colours: Array | None = None) -> Array:
    """For each pixel of the crop, from (rows, columns) soft labels and perhaps the object's histogram."""
    fine = _upscaled(soft) ** _BOOST
    if refine:
        picture = crop.picture(image, _DETAIL)
        fine = snapped(fine if colours is None else _coloured(fine, picture, colours), picture, _DETAIL)
    return cv2.resize(fine, (crop.width, crop.height))


def _coloured(fine: Array, picture: Array, colours: Array) -> Array:
    """A label says what share of a cell is object, and colour says which pixels. The inside is left as it is."""
    bins = colour_bins(picture)
    if not len(background := bins[fine < _BACKGROUND]):
        return fine
    mixed = (1 - 2 * cv2.erode(fine, np.ones((2 * _DETAIL + 1,) * 2, np.uint8))).clip(0)
    prior = fine.clip(0.01, 0.99)
    weighted = prior * np.exp(mixed * colour_odds(bins, colours, histogram(background)))
    return weighted / (weighted + 1 - prior)


def decode_masks(found: Mapping[int, tuple[Array, Crop, Array]], image: Array, refine: bool) -> dict[int, Mask]:
    """From each object's soft labels, crop and colours. A pixel that several claim goes to the surest."""
    chances = {
        identity: (probability(soft[..., 0], crop, image, refine, colours), crop)
        for identity, (soft, crop, colours) in found.items()
        if soft.max() >= _GONE
    }
    if len(chances) > 1:
        surest, owner = np.full(image.shape[:2], 0.5, np.float32), np.zeros(image.shape[:2], np.uint8)
        for number, (chance, crop) in enumerate(chances.values(), 1):
            np.putmask(owner[crop.window], chance > surest[crop.window], number)
            np.maximum(surest[crop.window], chance, out=surest[crop.window])
        chances = {i: (owner[crop.window] == n, crop) for n, (i, (_, crop)) in enumerate(chances.items(), 1)}
    masks = dict.fromkeys(found, _LOST)
    for identity, (chance, crop) in chances.items():
        soft = found[identity][0]
        held = soft[soft >= _GONE]
        masks[identity] = trimmed(chance > 0.5, float(held.mean().clip(0, 1)), crop.left, crop.top)
    return masks


def trimmed(pixels: Array, confidence: float, left: int = 0, top: int = 0) -> Mask:
    if (box := bounds_of(pixels)) is None:
        return _LOST
    x1, y1, x2, y2 = map(int, box)
    return Mask(left + x1, top + y1, frozen(pixels[y1:y2, x1:x2].copy()), confidence)
