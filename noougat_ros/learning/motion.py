"""PVT++'s motion predictor.

The paper's network gives a relative motion factor, which multiplies the track's recent speed. This one gives such a
factor for that speed and for each other cue, and adds the products to the physical estimate. So a correction is in
proportion to the object's own motion, while the floor under the speed lets one at rest be predicted to start.
"""

import torch
from torch import Tensor, nn

from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.forecast import CONTEXT_WIDTH, OFFSETS, RATES

HIDDEN, WIDTH = 96, 48
COVERAGE, COVERAGE_SIGMAS = 0.9, 1.645  # stddev is fitted so that this many of it hold this share of outcomes
FORGIVEN = 0.25  # box sizes of error beyond which the loss flattens: the box has missed by then
HORIZON_WEIGHTS = (2.0, 2.0, 1.0, 0.5, 0.25)


class Mixer(nn.Module):
    """A head for each horizon, which gives each cue its factor. The rates are also multiplied by the horizon.

    With `course`, the cues end in a motion for each horizon. Its factor starts at 1, and every other at 0.
    """

    totals: Tensor

    def __init__(self, offsets: int, rates: int, course: bool = False) -> None:
        super().__init__()
        self.shared, outputs = 4 * (offsets + rates), 4 * len(HORIZONS)
        reach = (torch.tensor([[1.0]] * offsets + [[horizon]] * rates) for horizon in HORIZONS)
        totals = torch.block_diag(*(torch.kron(column, torch.eye(4)) for column in reach))
        self.register_buffer("totals", torch.cat([totals, torch.eye(outputs)]) if course else totals, persistent=False)
        self.factors = nn.Linear(WIDTH, len(self.totals))
        nn.init.zeros_(self.factors.weight)
        self.factors.bias.data = (torch.arange(len(self.totals)) >= len(totals)).float()

    def forward(self, encoded: Tensor, cues: Tensor) -> Tensor:
        terms = self.factors(encoded) * torch.cat([cues[:, : self.shared]] * (len(HORIZONS) - 1) + [cues], 1)
        return (terms @ self.totals).view(-1, len(HORIZONS), 4)


class MotionPredictor(nn.Module):
    accumulation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(CONTEXT_WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH), nn.ReLU())
        self.mix = Mixer(len(OFFSETS), len(RATES), course=True)
        self.doubts = nn.Linear(WIDTH, len(HORIZONS) * 4)
        nn.init.constant_(self.doubts.bias, -3.0)
        accumulation = torch.kron(torch.ones(len(HORIZONS), len(HORIZONS)).triu(), torch.eye(4))
        self.register_buffer("accumulation", accumulation, persistent=False)

    def decode(self, encoded: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        spreads = torch.exp(self.doubts(encoded).clamp(max=3.0)) @ self.accumulation
        return self.mix(encoded, cues), spreads.view(-1, len(HORIZONS), 4)

    def forward(self, contexts: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        """Motions, and the corners' stddev in box sizes, which grows with the horizon. Both are (n, horizons, 4)."""
        return self.decode(self.encode(contexts), cues)

    def loss(self, contexts: Tensor, cues: Tensor, targets: Tensor) -> Tensor:
        return motion_loss(*self(contexts, cues), targets)  # type: ignore[call-arg]


def _corners(motions: Tensor) -> Tensor:
    halves = motions[..., 2:].clamp(-2.0, 2.0).exp() / 2
    return torch.cat([motions[..., :2] - halves, motions[..., :2] + halves], -1)


def corner_errors(motions: Tensor, targets: Tensor) -> Tensor:
    return (_corners(motions) - _corners(targets.nan_to_num())).abs()


def motion_loss(motions: Tensor, spreads: Tensor, targets: Tensor) -> Tensor:
    """Softened L1 on the corners, and a quantile loss on their spread. A target is NaN where the object has gone."""
    errors = corner_errors(motions, targets)
    excess = torch.log(errors.detach() + 1e-3) - torch.log(COVERAGE_SIGMAS * spreads)
    losses = torch.log1p(errors / FORGIVEN) + 0.1 * torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess)
    return (losses * targets.isfinite() * motions.new_tensor(HORIZON_WEIGHTS)[:, None]).mean()
