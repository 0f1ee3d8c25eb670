"""How much a cell looks like a marked object, wherever it lies: a ridge regression from features to the label."""

import torch
from torch import Tensor

from noougat_ros.core import Array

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
