"""The core of label propagation (Waldmann et al.): top-k affinity in a local window, over all references jointly."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel

_STRIP = 4  # columns of target cells that share their matrix products
_TILE = 16  # side of the squares of target cells that a GPU takes at once


class References:
    """The first frame and the `context` latest ones, each with unit-length features and soft labels on one grid.

    Features are (rows, columns, frames, depth), so that part of a grid row, in all frames, is one matrix.
    """

    def __init__(self, features: Tensor, labels: Array, context: int) -> None:
        self.features = features[:, :, None].contiguous()
        self.labels = torch.tensor(labels[:, :, None], dtype=features.dtype, device=features.device)
        self._context = context
        self._added = 0

    def add(self, features: Tensor, labels: Array) -> None:
        """Make a frame the latest, in the place of the oldest but the first."""
        soft = torch.from_numpy(labels).to(self.labels)
        if self._added < self._context:
            self.features = torch.cat([self.features, features[:, :, None]], dim=2)
            self.labels = torch.cat([self.labels, soft[:, :, None]], dim=2)
        elif self._context:
            slot = 1 + self._added % self._context
            self.features[:, :, slot], self.labels[:, :, slot] = features, soft
        self._added += 1

    def propagate(
        self, features: Tensor, k: int, radius: int, temperature: float, normalisation: str
    ) -> tuple[Array, Array]:
        """For a frame's features: (rows, columns, channels) soft labels, and each cell's best similarity."""
        search = strongest if features.device.type == "cpu" else strongest_by_tiles
        similarities, cells = search(features, self.features, k, radius)
        weights = normalised(similarities, temperature, normalisation)
        soft = (weights[..., None, :] @ self.labels.flatten(0, 2)[cells])[..., 0, :]
        return soft.cpu().numpy(), similarities[..., 0].cpu().numpy()


def normalised(similarities: Tensor, temperature: float, normalisation: str) -> Tensor:
    """Weights that sum to 1 over the last axis: a softmax, or for "simple" each similarity's share of their sum."""
    if normalisation == "softmax":
        return torch.softmax(similarities / temperature, dim=-1)
    shares = similarities.clamp(min=1e-9) * similarities.isfinite()
    return shares / shares.sum(dim=-1, keepdim=True)


def strongest(target: Tensor, references: Tensor, k: int, radius: int) -> tuple[Tensor, Tensor]:
    """For each target cell, the k most similar reference cells within `radius` on each axis. For the CPU.

    Returns their similarities, falling, and their positions in the flattened (rows, columns, frames); both are
    (rows, columns, k). Where the window holds fewer than k cells, the rest have a similarity of minus infinity.
    """
    rows, columns, frames, _ = references.shape
    best, cells = np.full((rows, columns, k), -np.inf, np.float32), np.zeros((rows, columns, k), np.int64)
    for left in range(0, columns, _STRIP):
        width, start = min(_STRIP, columns - left), max(left - radius, 0)
        strip = target[:, left : left + width].flatten(0, 1)
        for row, near in enumerate(references[:, start : left + width + radius].flatten(1, 2)):
            top = max(row - radius, 0)
            block = strip[top * width : (row + radius + 1) * width] @ near.T
            first = (row * columns + start) * frames
            _keep_strongest(block.numpy(), top, left, width, start, first, frames, radius, best, cells)
    return torch.from_numpy(best), torch.from_numpy(cells)


@kernel
def _keep_strongest(
    block: Array, top: int, left: int, width: int, start: int, first: int, frames: int, radius: int, best: Array,
    cells: Array,
) -> None:  # fmt: skip
    """Merge a block of similarities into each target cell's sorted `best`.

    Its rows are a strip of target cells from (top, left). Its columns are one row of reference cells, from the grid's
    column `start`, which has the position `first`.
    """
    last = best.shape[2] - 1
    for target in range(len(block)):
        y, x = top + target // width, left + target % width
        skipped = max(x - radius - start, 0) * frames
        window = block[target, skipped : (x + radius + 1 - start) * frames]
        weakest = best[y, x, last]
        stronger = 0
        for index in range(len(window)):  # this vectorises, and most rows end here
            stronger += window[index] > weakest
        for index in range(len(window) if stronger else 0):
            similarity = window[index]
            if similarity > weakest:
                place = last
                while place and best[y, x, place - 1] < similarity:
                    best[y, x, place], cells[y, x, place] = best[y, x, place - 1], cells[y, x, place - 1]
                    place -= 1
                best[y, x, place], cells[y, x, place] = similarity, first + skipped + index
                weakest = best[y, x, last]


def strongest_by_tiles(target: Tensor, references: Tensor, k: int, radius: int) -> tuple[Tensor, Tensor]:
    """`strongest` in a few large operations of torch alone, for a GPU."""
    rows, columns, frames, _ = references.shape
    best = target.new_full((rows, columns, k), -torch.inf)
    cells = torch.zeros_like(best, dtype=torch.int64)
    positions = torch.arange(rows * columns * frames, device=target.device).reshape(rows, columns, frames)
    ys, xs = (torch.arange(length, device=target.device) for length in (rows, columns))
    for top, left in product(range(0, rows, _TILE), range(0, columns, _TILE)):
        tile = slice(top, top + _TILE), slice(left, left + _TILE)
        near = tuple(slice(max(side.start - radius, 0), side.stop + radius) for side in tile)
        far_y, far_x = (
            (axis[own, None] - axis[other]).abs() > radius
            for axis, own, other in zip((ys, xs), tile, near, strict=True)
        )
        block = torch.einsum("yxd,ijfd->yxijf", target[tile], references[near])
        block.masked_fill_(far_y[:, None, :, None, None] | far_x[None, :, None, :, None], -torch.inf)
        candidates = positions[near].flatten()
        found = min(k, len(candidates))
        similarities, places = block.flatten(2).topk(found)
        best[tile][..., :found], cells[tile][..., :found] = similarities, candidates[places]
    return best, cells
