"""Masks to soft labels on a grid of cells, and back."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor

from noougat_ros.core import Array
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


class MaskCodec:
    """One channel: the share of each cell that is object. The background's is the rest, so it needs none."""

    parts = False

    def __init__(self, mask: Array) -> None:
        self._first: Array | None = mask
        self.first_bounds = bounds_of(mask)

    def encode(self, crop: Crop) -> Array:
        """The seed's soft labels. They are asked for once."""
        mask, self._first = self._first, None
        assert mask is not None
        shares = crop.coverage(mask)
        return (shares / max(shares.max(), 1e-6))[..., None]  # an object under a cell wide would otherwise vanish

    def bounds(self, soft: Array, crop: Crop) -> Array | None:
        """Where the label lies in the image, or None if it is gone."""
        if soft.max() < _GONE:
            return None
        regions: Array = cv2.connectedComponents((soft[..., 0] > _FAINT).view(np.uint8))[1]
        masses = np.bincount(regions.ravel(), (soft[..., 0] * (regions > 0)).ravel())
        cells = bounds_of((masses >= _CRUMB * masses.max())[regions])
        assert cells is not None
        return crop.to_pixels(cells.reshape(2, 2) - 0.5).ravel() + 0.5


def probability(soft: Array, crop: Crop, image: Array, refine: bool) -> Array:
    """For each pixel of the crop, from (rows, columns) soft labels."""
    fine = cv2.resize(soft, None, fx=_DETAIL, fy=_DETAIL, interpolation=cv2.INTER_CUBIC).clip(0, 1) ** _BOOST
    if refine:
        fine = snapped(fine, crop.picture(image, _DETAIL), _DETAIL)
    return cv2.resize(fine, (crop.width, crop.height))


def decode_masks(found: Mapping[int, tuple[Array, Crop]], image: Array, refine: bool) -> dict[int, Mask]:
    """From each object's soft labels. A pixel that several claim goes to the surest."""
    surest, owner = np.full(image.shape[:2], 0.5, np.float32), np.zeros(image.shape[:2], np.uint8)
    for number, (soft, crop) in enumerate(found.values(), 1):
        chance = probability(soft[..., 0], crop, image, refine)
        np.putmask(owner[crop.window], chance > surest[crop.window], number)
        np.maximum(surest[crop.window], chance, out=surest[crop.window])
    masks = {}
    for number, (identity, (soft, crop)) in enumerate(found.items(), 1):
        pixels, held = owner[crop.window] == number, soft[soft > _GONE]
        masks[identity] = trimmed(pixels, float(held.mean().clip(0, 1)) if len(held) else 0.0, crop.left, crop.top)
    return masks


def trimmed(pixels: Array, confidence: float, left: int = 0, top: int = 0) -> Mask:
    if (box := bounds_of(pixels)) is None:
        return Mask(0, 0, frozen(np.zeros((0, 0), bool)), 0.0)
    x1, y1, x2, y2 = map(int, box)
    return Mask(left + x1, top + y1, frozen(pixels[y1:y2, x1:x2].copy()), confidence)
