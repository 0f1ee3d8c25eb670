"""PVT++'s motion predictor.

The paper's network gives a relative motion factor, which multiplies the track's recent speed. This one gives such a
factor for that speed and for each other cue, and sums the products. So steady motion is carried on exactly, whatever
its scale, while the floor under the speed lets an object at rest be predicted to start.
"""

import torch
from torch import Tensor, nn

from noougat_ros.tracking.forecast import CONTEXT_WIDTH, CUE_WIDTH, HORIZONS, OFFSETS, RATES

HIDDEN, WIDTH = 96, 48
COVERAGE, COVERAGE_SIGMAS = 0.9, 1.645  # stddev is fitted so that this many of it hold this share of outcomes
FORGIVEN = 0.25  # box sizes of error beyond which the loss flattens: the box has missed by then
HORIZON_WEIGHTS = (2.0, 2.0, 1.0, 0.5, 0.25)


class MotionPredictor(nn.Module):
    totals: Tensor
    accumulation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(CONTEXT_WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH), nn.ReLU())
        self.factors = nn.Linear(WIDTH, len(HORIZONS) * CUE_WIDTH)  # a head for each horizon
        self.doubts = nn.Linear(WIDTH, len(HORIZONS) * 4)
        nn.init.zeros_(self.factors.weight)
        nn.init.zeros_(self.factors.bias)
        nn.init.constant_(self.doubts.bias, -3.0)
        reach = torch.tensor([[1.0] * 4 * len(OFFSETS) + [horizon] * 4 * len(RATES) for horizon in HORIZONS])
        totals = torch.block_diag(*(row[:, None] * torch.eye(4).repeat(CUE_WIDTH // 4, 1) for row in reach))
        accumulation = torch.kron(torch.ones(len(HORIZONS), len(HORIZONS)).triu(), torch.eye(4))
        self.register_buffer("totals", totals, persistent=False)
        self.register_buffer("accumulation", accumulation, persistent=False)

    def forward(self, contexts: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        """Motions, and the corners' stddev in box sizes, which grows with the horizon. Both are (n, horizons, 4)."""
        encoded = self.encode(contexts)
        terms = self.factors(encoded).view(-1, len(HORIZONS), CUE_WIDTH) * cues[:, None]
        motions = terms.view(-1, len(HORIZONS) * CUE_WIDTH) @ self.totals
        spreads = torch.exp(self.doubts(encoded).clamp(-9.0, 3.0)) @ self.accumulation
        return motions.view(-1, len(HORIZONS), 4), spreads.view(-1, len(HORIZONS), 4)


def _corners(motions: Tensor) -> Tensor:
    halves = motions[..., 2:].clamp(-2.0, 2.0).exp() / 2
    return torch.cat([motions[..., :2] - halves, motions[..., :2] + halves], -1)


def motion_loss(motions: Tensor, spreads: Tensor, targets: Tensor) -> Tensor:
    """Softened L1 on the corners, and a quantile loss on their spread. A target is NaN where the object has gone."""
    errors = (_corners(motions) - _corners(targets.nan_to_num())).abs()
    excess = torch.log(errors.detach() + 1e-3) - torch.log(COVERAGE_SIGMAS * spreads)
    losses = torch.log1p(errors / FORGIVEN) + 0.1 * torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess)
    return (losses * targets.isfinite() * motions.new_tensor(HORIZON_WEIGHTS)[:, None]).mean()
