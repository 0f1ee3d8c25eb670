"""One frame's crops, and their features."""

import numpy as np
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.propagation.backbones import Backbone
from noougat_ros.propagation.crops import Crop, grid_of, padded_size
from noougat_ros.propagation.settings import PropagationSettings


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

    def region(self, box: Array, grid: tuple[int, int] | None = None) -> Crop:
        """What the settings let the backbone see of an object in `box`."""
        return self.around(box, grid) if self.settings.region == "object" else self.whole()
