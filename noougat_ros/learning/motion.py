"""PVT++'s predictors: the motion branch, and the joint one that adds the visual branch."""

import torch
from torch import Tensor, nn

from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.features import MAP_SIDE, SIGHT_WIDTH, VISUAL_CUE_WIDTH, VISUAL_OFFSETS, VISUAL_RATES
from noougat_ros.tracking.forecast import CONTEXT_WIDTH, OFFSETS, RATES

HIDDEN, WIDTH = 96, 48
COVERAGE, COVERAGE_SIGMAS = 0.9, 1.645  # stddev is fitted so that this many of it hold this share of outcomes
FORGIVEN = 0.25  # box sizes of error beyond which the loss flattens: the box has missed by then
HORIZON_WEIGHTS = (2.0, 2.0, 1.0, 0.5, 0.25)


class Mixer(nn.Module):
    """A head for each horizon, which gives each cue its factor. The rates are also multiplied by the horizon.

    With `course`, the cues end in a motion for each horizon. Its factor starts at 1, and every other at 0.
    """

    places: Tensor
    reach: Tensor
    totals: Tensor

    def __init__(self, offsets: int, rates: int, course: bool = False) -> None:
        super().__init__()
        count, shared = len(HORIZONS), 4 * (offsets + rates)
        reach = torch.tensor([[1.0] * 4 * offsets + [horizon] * 4 * rates for horizon in HORIZONS])
        places = torch.arange(count * shared).view(count, shared)
        if course:
            reach = torch.cat([reach, torch.eye(count).repeat_interleave(4, 1)], 1)
            places = torch.cat([places, count * shared + torch.arange(4 * count).expand(count, -1)], 1)
        self.register_buffer("places", places.flatten(), persistent=False)  # which factor each horizon's cue takes
        self.register_buffer("reach", reach.flatten(), persistent=False)
        self.register_buffer("totals", torch.eye(4).repeat(reach.shape[1] // 4, 1), persistent=False)
        self.factors = nn.Linear(WIDTH, int(places.max()) + 1)
        nn.init.zeros_(self.factors.weight)
        self.factors.bias.data = (torch.arange(self.factors.out_features) >= count * shared).float()

    def forward(self, encoded: Tensor, cues: Tensor) -> Tensor:
        """The layer is laid out by horizon and cue before it is applied, which ONNX Runtime does once, as it loads."""
        weight, bias = (one.index_select(0, self.places) for one in (self.factors.weight, self.factors.bias))
        factors, width = torch.addmm(bias * self.reach, encoded, weight.T * self.reach), len(self.totals)
        return (factors.view(-1, len(HORIZONS), width) * cues.view(-1, 1, width)) @ self.totals


class MotionPredictor(nn.Module):
    accumulation: Tensor
    ceiling: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(CONTEXT_WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH), nn.ReLU())
        self.mix = Mixer(len(OFFSETS), len(RATES), course=True)
        self.doubts = nn.Linear(WIDTH, len(HORIZONS) * 4)
        nn.init.constant_(self.doubts.bias, -3.0)
        accumulation = torch.kron(torch.ones(len(HORIZONS), len(HORIZONS)).triu(), torch.eye(4))
        self.register_buffer("accumulation", accumulation, persistent=False)
        self.register_buffer("ceiling", torch.tensor([3.0]), persistent=False)

    def decode(self, encoded: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        spreads = torch.exp(torch.minimum(self.doubts(encoded), self.ceiling)) @ self.accumulation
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


def _weighted(losses: Tensor, targets: Tensor) -> Tensor:
    return losses * targets.isfinite() * losses.new_tensor(HORIZON_WEIGHTS)[:, None]


def box_losses(motions: Tensor, targets: Tensor) -> Tensor:
    """Softened L1 on each corner. A target is NaN where the object has gone."""
    return _weighted(torch.log1p(corner_errors(motions, targets) / FORGIVEN), targets)


def motion_loss(motions: Tensor, spreads: Tensor, targets: Tensor) -> Tensor:
    """`box_losses`, and a quantile loss on the corners' spread."""
    excess = torch.log(corner_errors(motions.detach(), targets) + 1e-3) - torch.log(COVERAGE_SIGMAS * spreads)
    quantile = _weighted(torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess), targets)
    return (box_losses(motions, targets) + 0.1 * quantile).mean()


MAP_CHANNELS, MAP_WIDTH = 6, 16
VISUAL_ONLY_WEIGHT, AUXILIARY_WEIGHT = 0.1, 0.09  # the paper's


class JointPredictor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.motion = MotionPredictor()
        self.read_maps = nn.Sequential(
            nn.Conv2d(3, MAP_CHANNELS, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(MAP_CHANNELS * (MAP_SIDE - 2) ** 2, MAP_WIDTH),
            nn.ReLU(),
        )
        self.encode = nn.Sequential(nn.Linear(SIGHT_WIDTH + MAP_WIDTH, WIDTH), nn.ReLU())
        self.fuse = nn.Sequential(nn.Linear(2 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.mix = Mixer(len(VISUAL_OFFSETS), len(VISUAL_RATES))
        self.auxiliary = nn.Linear(WIDTH, VISUAL_CUE_WIDTH)

    def see(self, sights: Tensor, maps: Tensor) -> Tensor:
        return self.encode(torch.cat([sights, self.read_maps(4 * maps - 2)], 1))

    def decode(self, contexts: Tensor, cues: Tensor, seen: Tensor, visual_cues: Tensor) -> tuple[Tensor, Tensor]:
        encoded = self.motion.encode(contexts)
        encoded = encoded + self.fuse(torch.cat([encoded, seen], 1))
        motions, spreads = self.motion.decode(encoded, cues)
        return motions + self.mix(encoded, visual_cues), spreads

    def forward(
        self, contexts: Tensor, cues: Tensor, sights: Tensor, visual_cues: Tensor, maps: Tensor
    ) -> tuple[Tensor, Tensor]:
        """As `MotionPredictor`, with horizons that count from the newest image."""
        return self.decode(contexts, cues, self.see(sights, maps), visual_cues)

    def loss(
        self, contexts: Tensor, cues: Tensor, sights: Tensor, visual_cues: Tensor, maps: Tensor, targets: Tensor
    ) -> Tensor:
        """The joint loss; that of the visual branch alone; and the auxiliary one, on the motion so far."""
        seen = self.see(sights, maps)
        joint = motion_loss(*self.decode(contexts, cues, seen, visual_cues), targets)
        alone = motion_loss(*self.decode(0 * contexts, 0 * cues, seen, visual_cues), targets)
        current = (self.auxiliary(seen) * visual_cues).view(len(seen), -1, 4).sum(1)
        auxiliary = (corner_errors(current, targets[:, 0]).clamp(max=1) * targets[:, 0].isfinite()).mean()
        return joint + VISUAL_ONLY_WEIGHT * alone + AUXILIARY_WEIGHT * auxiliary
