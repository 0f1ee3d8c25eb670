"""PVT++'s joint predictor: the motion branch, and a visual branch over optical flow and correlation maps."""

import torch
from torch import Tensor, nn

from noougat_ros.learning.motion import WIDTH, Mixer, MotionPredictor, corner_errors, motion_loss
from noougat_ros.tracking.visual import MAP_SIDE, SIGHT_WIDTH, VISUAL_CUE_WIDTH, VISUAL_OFFSETS, VISUAL_RATES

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
