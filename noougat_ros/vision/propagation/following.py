"""Joint tracking and propagation: one object's labels, carried from crop to crop."""

from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from noougat_ros.tracking.tracks import Array

from .affinity import References
from .backbones import Backbone
from .crops import Crop, Pursuit, grid_of, padded_size, union
from .keypoints import KeypointCodec
from .likeness import Likeness
from .masks import MaskCodec
from .settings import PropagationSettings

Codec = TypeVar("Codec", MaskCodec, KeypointCodec)


class View:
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
    """`soft` and `crop` are those of the latest frame, and `bounds` is where the labels lie in it, if anywhere."""

    def __init__(self, view: View, codec: Codec, guide: Array | None) -> None:
        self.codec: Codec = codec
        self.bounds = codec.first_bounds
        assert self.bounds is not None
        box = self.bounds if guide is None else union(self.bounds, guide)
        self._moving = view.settings.region == "object"
        self._pursuit = Pursuit(box)
        self.crop = view.around(box) if self._moving else view.whole()
        self.soft = codec.encode(self.crop)
        features = view.features(self.crop, codec.parts)
        self.references = References(features, self.soft, view.settings.context)
        self._likeness = None if codec.parts else Likeness(features, self.soft[..., 0])

    def advance(self, view: View, guide: Array | None) -> None:
        """Propagate into a new frame. The crop lies around `guide`, or else where the labels were heading."""
        self._look(view, self._pursuit.expected() if guide is None else guide)
        if guide is None and self.bounds is not None and self.crop.cuts(self.bounds, view.size):
            self._look(view, self._pursuit.centred_on(self.bounds))
        if self.bounds is not None:  # frames that hide the object would push it out of the context
            self.references.add(view.features(self.crop, self.codec.parts), self.soft)
        if (place := self.bounds if guide is None else guide) is None:
            self._pursuit.missed()
        else:
            self._pursuit.found(place)

    def _look(self, view: View, box: Array) -> None:
        if self._moving:
            self.crop = view.around(box, (self.crop.columns, self.crop.rows))
        self.soft = self.propagated(view.features(self.crop, self.codec.parts), view.settings)
        self.bounds = self.codec.bounds(self.soft, self.crop)

    def propagated(self, features: Tensor, settings: PropagationSettings) -> Array:
        """A mistake in a mask would confirm itself from frame to frame, so the first frame has a veto."""
        soft = self.references.propagate(
            features, settings.k, settings.radius, settings.temperature, settings.normalisation
        )
        if self._likeness and settings.anchor:
            soft -= settings.anchor * np.maximum(soft - self._likeness(features).clip(0, 1)[..., None], 0)
        return soft
