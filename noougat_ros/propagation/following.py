"""Joint tracking and propagation: one object's labels, carried from crop to crop."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any, Generic, TypeVar

import numpy as np
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.propagation.affinity import References
from noougat_ros.propagation.backbones import Backbone
from noougat_ros.propagation.crops import Crop, Pursuit, grid_of, padded_size, union
from noougat_ros.propagation.keypoints import KeypointCodec
from noougat_ros.propagation.masks import Likeness, MaskCodec
from noougat_ros.propagation.settings import PropagationSettings

Codec = TypeVar("Codec", MaskCodec, KeypointCodec)

_CLAIMED = 0.3  # of a cell's label, from which another mask's claim on it is a dispute
_LABEL_WEIGHT = 0.2  # in a claim, beside the similarity
_BEYOND_DOUBT = 0.75  # label that a cell as like the object as its own average cell is sure to keep


class CropFeatures:
    """One frame through the backbone. Objects that have the same crop share its features."""

    def __init__(self, image: Array, backbone: Backbone, settings: PropagationSettings) -> None:
        self.image, self.backbone, self.settings = image, backbone, settings
        self.size = image.shape[1], image.shape[0]
        self._features: dict[tuple[Crop, bool], Tensor] = {}

    def features(self, crop: Crop, parts: bool = False) -> Tensor:
        if (crop, parts) not in self._features:
            self._features[crop, parts] = self.backbone.features(crop.picture(self.image, self.backbone.stride), parts)
        return self._features[crop, parts]

    def whole(self) -> Crop:
        return Crop(0, 0, *self.size, *grid_of(self.size, self.settings.cells))

    def around(self, box: Array, grid: tuple[int, int] | None = None) -> Crop:
        """The crop for an object in `box`, on a grid of its proportions unless one is given."""
        margin = self.settings.margin
        grid = grid or grid_of(np.minimum(padded_size(box, margin), self.size), self.settings.cells)
        return Crop.around(box, margin, grid, self.size)


class Follower(Generic[Codec]):
    """`soft` and `crop` are those of the latest frame."""

    def __init__(self, view: CropFeatures, codec: Codec, guide: Array | None) -> None:
        self.codec: Codec = codec
        assert codec.first_bounds is not None
        box = codec.first_bounds if guide is None else union(codec.first_bounds, guide)
        self.pursuit = Pursuit(box)
        self.crop = view.around(box) if view.settings.region == "object" else view.whole()
        self.soft = codec.encode(self.crop)
        self.similarity = np.ones(self.soft.shape[:2], np.float32)
        features = view.features(self.crop, codec.parts)
        self.references = References(features, self.soft, view.settings.context)
        self._likeness = None if codec.parts else Likeness(features, self.soft[..., 0])

    def bounds(self) -> Array | None:
        """Where the labels lie in the latest frame, if anywhere."""
        return self.codec.bounds(self.soft, self.crop)

    def look(self, view: CropFeatures, box: Array) -> None:
        if view.settings.region == "object":
            self.crop = view.around(box, (self.crop.columns, self.crop.rows))
        self.propagate(view.features(self.crop, self.codec.parts), view.settings)

    def propagate(self, features: Tensor, settings: PropagationSettings) -> None:
        """A mistake in a mask would confirm itself from frame to frame, so the first frame has a veto."""
        self.soft, self.similarity = self.references.propagate(
            features, settings.k, settings.radius, settings.temperature, settings.normalisation
        )
        if self._likeness and settings.anchor:
            granted = _BEYOND_DOUBT * self._likeness(features).clip(0)[..., None]
            self.soft -= settings.anchor * np.maximum(self.soft - granted, 0)

    def remember(self, view: CropFeatures, guide: Array | None) -> None:
        bounds = self.bounds()
        if bounds is not None:  # frames that hide the object would push it out of the context
            self.references.add(view.features(self.crop, self.codec.parts), self.soft)
        if (place := bounds if guide is None else guide) is None:
            self.pursuit.missed()
        else:
            self.pursuit.found(place)


def advance(followers: Mapping[int, Follower[Any]], view: CropFeatures, guides: Mapping[int, Array]) -> None:
    """Propagate into a new frame. A crop lies around its guide, or else where its labels were heading.

    If they then reach its border, the object was quicker than expected, and gets a second look.
    """
    masks = [follower for follower in followers.values() if not follower.codec.parts]
    for identity, follower in followers.items():
        follower.look(view, guides.get(identity, follower.pursuit.expected()))
    _settle_disputes(masks)
    for identity, follower in followers.items():
        if (
            identity not in guides
            and (bounds := follower.bounds()) is not None
            and follower.crop.cuts(bounds, view.size)
        ):
            follower.look(view, follower.pursuit.centred_on(bounds))
            _settle_disputes(masks)
    for identity, follower in followers.items():
        follower.remember(view, guides.get(identity))


def _settle_disputes(masks: Sequence[Follower[MaskCodec]]) -> None:
    """To one object's references, another that enters its crop looks more like it than the background does.

    A cell that both claim goes to the one whose references match it better. The other then stores it as background.
    """
    claims = {
        mask: np.dstack([mask.soft, mask.similarity + _LABEL_WEIGHT * mask.soft[..., 0], np.ones_like(mask.soft)])
        for mask in masks
    }
    for own, rival in permutations(masks, 2):
        label, claim, inside = np.moveaxis(own.crop.resampled(claims[rival], rival.crop), 2, 0)
        lost = (label > _CLAIMED) & (claim > inside * claims[own][..., 1])
        own.soft[lost, 0] = np.minimum(own.soft[lost, 0], (1 - label[lost] / _BEYOND_DOUBT).clip(0))
