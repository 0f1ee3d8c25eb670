"""The world's network in torch, and its ONNX file."""

import json

import torch
from torch import Tensor, nn

from noougat_ros.learning.export import trace
from noougat_ros.tracking.features import names
from noougat_ros.world.features import MOTION_CUES, SITUATION
from noougat_ros.world.network import INPUTS, OUTPUTS, interface

WIDTHS = {name: layout.itemsize // 4 for name, layout in INPUTS.items()}
CUES, SHIFTS = WIDTHS["cues"] // 2, 4
PLACES = ("still",)  # the cues that may move the present position
LARGEST_CUE = 2.0
HARD = 2.5  # metres a second squared
_STILL = names(SITUATION).index("stationary")
_PUSH = names(MOTION_CUES).index("acceleration.0")
HIDDEN = 48
FIRST_SPREADS = (0.01, 0.01, 0.02, 0.01, 0.02, 0.01, 0.005, 0.002)


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(HIDDEN, outputs)
    nn.init.zeros_(last.weight), nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), last)


class WorldModel(nn.Module):
    """Its shifts are sums of the track's own cues with bounded gains, so a track that shows no motion is given none.

    They fade where an object stands still or brakes hard: there the physics decides.
    The gains do not depend on the cues' signs across the course, so a mirrored scene gets mirrored answers.
    """

    def __init__(self) -> None:
        super().__init__()
        self.existence = _perceptron(WIDTHS["evidence"], 1)
        self.motion = _perceptron(WIDTHS["situations"] + 2 * CUES, SHIFTS * 2 * CUES + 2 + len(FIRST_SPREADS))
        self.first: Tensor
        self.across: Tensor
        self.sums: Tensor
        self.register_buffer("first", torch.tensor([1.0, 1.0, *FIRST_SPREADS]).log())
        self.register_buffer("across", torch.tensor([False, True] * CUES))
        sums, places = (
            torch.eye(2).repeat(CUES, 1),
            torch.tensor([name.split(".")[0] in PLACES for name in names(MOTION_CUES)]),
        )
        self.register_buffer("sums", torch.block_diag(sums * places[:, None], *[sums] * (SHIFTS - 1)))

    def correct(self, situations: Tensor, cues: Tensor) -> Tensor:
        """(n, CORRECTIONS), as `world.forecast` reads them."""
        squashed = cues / (cues.abs() + 0.5) + cues.clamp(-20, 20) / 10
        inputs = torch.cat([situations, torch.where(self.across, squashed.abs(), squashed)], 1)
        gains, scales = torch.tanh(self.motion(inputs) / 3).split([SHIFTS * 2 * CUES, len(self.first)], 1)
        moving = (4 * (1 - situations[:, _STILL : _STILL + 1])).clamp(0, 1)
        share = moving / (1 + (cues[:, _PUSH : _PUSH + 1].clamp(max=0) / HARD) ** 4)
        bounded = share * cues.clamp(-LARGEST_CUE, LARGEST_CUE)
        return torch.cat(
            [(gains * torch.cat([bounded] * SHIFTS, 1)) @ self.sums, torch.exp(6 * scales + self.first)], 1
        )

    def forward(self, evidence: Tensor, situations: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        return torch.sigmoid(self.existence(evidence)), self.correct(situations, cues)

    def serialized(self) -> bytes:
        rows = torch.export.Dim("rows")
        model = trace(self, {name: (torch.zeros(7, width), {0: rows}) for name, width in WIDTHS.items()}, list(OUTPUTS))
        model.metadata_props.add(key="interface", value=json.dumps(interface()))
        return model.SerializeToString()
