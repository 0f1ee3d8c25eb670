"""What a masked object looks like, and whether some labelled cells are that object."""

from collections import deque

import cv2
import numpy as np
import torch
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.propagation.affinity import References
from noougat_ros.propagation.colours import colour_bins, colour_overlap, histogram
from noougat_ros.propagation.crop_features import CropFeatures
from noougat_ros.propagation.crops import Crop
from noougat_ros.propagation.masks import Likeness, colours_of

_BEYOND_DOUBT = 0.75  # label that a cell as like the object as its own average cell is sure to keep
_KEYFRAMES, _SPACING = 2, 6  # that are kept beside the first, and the least frames between two
_WHOLE, _FORGETTING = 0.7, 0.99  # a keyframe has this share of the largest area, which fades by this in each frame
_SAMPLE = 96  # cells that stand for an object
_DROP, _RELENTING = (
    0.5,
    0.9,
)  # share of its last resemblance that a mask must keep, which fades by this while it is lost
_SAME_COLOURS = 0.7
_COLOUR_WEIGHT = 0.4  # in a match, beside the features


def _sample(features: Tensor, chosen: Array) -> Tensor:
    cells = np.flatnonzero(chosen)
    return features.flatten(0, 1)[torch.from_numpy(cells[:: len(cells) // _SAMPLE + 1])]


def _core(features: Tensor, soft: Array) -> Tensor:
    return _sample(features, soft >= 0.6 * soft.max())


class Keyframe:
    """One clear view of the object. A resemblance to it is 1 for its own cells, and 0 for its background's."""

    def __init__(self, features: Tensor, soft: Array, colours: Array) -> None:
        self.features, self.soft, self.colours = features, soft, colours
        self._cells = _core(features, soft)
        background = _sample(features, cv2.dilate(soft, np.ones((3, 3), np.uint8)) < 0.1)
        self._floor = min(float((background @ self._cells.T).amax(dim=1).mean()), 0.95) if len(background) else 0.0

    def resemblance(self, cells: Tensor) -> Array:
        """Of each cell to the object's most similar one."""
        return self._scaled((cells @ self._cells.T).amax(dim=-1))

    def match(self, cells: Tensor, colours: Array) -> float:
        """High only if the cells are like the object's, all of the object is among them, and the colours agree."""
        shape = min(self.resemblance(cells).mean(), self._scaled((self._cells @ cells.T).amax(dim=1)).mean())
        colour = colour_overlap(colours, self.colours)
        return float(max(shape, 0) ** (1 - _COLOUR_WEIGHT) * colour**_COLOUR_WEIGHT)

    def _scaled(self, similarities: Tensor) -> Array:
        return (similarities.cpu().numpy() - self._floor) / (1 - self._floor)


class MaskMemory:
    """The seed's frame, and the latest ones that showed the whole object. `colours` is the seed's histogram."""

    def __init__(self, view: CropFeatures, crop: Crop, soft: Array, mask: Array) -> None:
        features = view.features(crop)
        self.grid, self.colours = crop.grid, histogram(colour_bins(view.image[mask][None]))
        self._first = Keyframe(features, soft, colours_of(soft, crop, view.image))
        self._recent: deque[Keyframe] = deque(maxlen=_KEYFRAMES)
        self._likeness = Likeness(features, soft[..., 0])
        self._area, self._age = soft.sum() * crop.cell.prod(), 0
        self._resembled = 0.0
        self.crop_size = np.array([crop.width, crop.height])
        """Width and height of the newest keyframe's crop."""

    @property
    def keyframes(self) -> list[Keyframe]:
        return [self._first, *self._recent]

    def add(self, view: CropFeatures, crop: Crop, soft: Array) -> None:
        """Every frame in which the object is found. One that is going out of sight makes no keyframe."""
        area = soft.sum() * crop.cell.prod()
        self._area, self._age = max(area, _FORGETTING * self._area), self._age + 1
        if self._age >= _SPACING and area >= _WHOLE * self._area:
            self._recent.append(Keyframe(view.features(crop), soft, colours_of(soft, crop, view.image)))
            self._age, self.crop_size = 0, np.array([crop.width, crop.height])

    def references(self, context: int) -> References:
        references = References(self._first.features, self._first.soft, context)
        for keyframe in self._recent:
            references.add(keyframe.features, keyframe.soft)
        return references

    def anchored(self, view: CropFeatures, crop: Crop, soft: Array) -> Array:
        """A mistake in a mask would confirm itself from frame to frame, so the first frame has a veto."""
        granted = _BEYOND_DOUBT * self._likeness(view.features(crop)).clip(0)[..., None]
        return soft - view.settings.anchor * np.maximum(soft - granted, 0)

    def holds(self, view: CropFeatures, crop: Crop, soft: Array) -> bool:
        """Whether the labelled cells look like some part of the object, and not suddenly much less than they did."""
        resemblance = float(self._resemblance(_core(view.features(crop), soft)).mean())
        held = resemblance >= max(view.backbone.least_resemblance, _DROP * self._resembled)
        self._resembled = resemblance if held else _RELENTING * self._resembled
        return held

    def has_colours(self, view: CropFeatures, crop: Crop, soft: Array) -> bool:
        """Whether the labelled pixels have the colours of a fair part of the object."""
        colours = colours_of(soft, crop, view.image)
        return max(colour_overlap(colours, keyframe.colours) for keyframe in self.keyframes) >= _SAME_COLOURS

    def match(self, view: CropFeatures, crop: Crop, soft: Array) -> float:
        """From 0 to 1: how much the labelled cells look like the whole object."""
        cells, colours = _core(view.features(crop), soft), colours_of(soft, crop, view.image)
        return max(keyframe.match(cells, colours) for keyframe in self.keyframes)

    def label(self, view: CropFeatures, crop: Crop) -> Array:
        """Soft labels for a crop that may hold the object anywhere, or not at all."""
        features, chosen = view.features(crop), view.settings
        soft, _ = self.references(_KEYFRAMES).propagate(
            features, min(chosen.k, 5), max(crop.grid), chosen.temperature, chosen.normalisation
        )
        return soft * (self._resemblance(features) > view.backbone.least_resemblance)[..., None]

    def _resemblance(self, cells: Tensor) -> Array:
        return np.max([keyframe.resemblance(cells) for keyframe in self.keyframes], axis=0)
