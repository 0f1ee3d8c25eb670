"""Fit the world's network to samples."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from noougat_ros.world import forecast

from .network import WorldModel
from .samples import HORIZONS, WorldSamples

BATCH = 512
SIMULATED_SCORES = 0.3  # the weight of generated drives for existence: real detectors' clutter is more stubborn
CHI_SQUARED = 4.605  # of the 90 % ellipse
_INSIDE = torch.tensor([0.9] + [0.92] * (len(HORIZONS) - 1))  # the shares to aim for: real objects surprise more
_INSIDE_GENERATED = torch.tensor([0.975] + [0.945] * (len(HORIZONS) - 1))  # with no real detector's steady errors seen
_SECONDS = torch.tensor(HORIZONS)
_SHIFTS = torch.tensor([forecast.shift_weights(horizon) for horizon in HORIZONS])
_SPREADS = torch.tensor([forecast.spread_weights(horizon) for horizon in HORIZONS])
_WORTH = torch.tensor([1.0, 0.5, 1.0, 0.7, 0.7, 0.3])  # of each horizon's error


def covariances_of(corrections: Tensor, filtered: Tensor) -> Tensor:
    """(n, horizons, 2, 2), as `world.forecast` makes them."""
    near = corrections[:, forecast.POSITION_TRUST, None, None, None]
    far = corrections[:, forecast.VELOCITY_TRUST, None, None, None] * _SECONDS[:, None, None]
    own = filtered[:, None]
    carried = (
        near**2 * own[..., :2, :2] + near * far * (own[..., :2, 2:] + own[..., 2:, :2]) + far**2 * own[..., 2:, 2:]
    )
    return carried + torch.diag_embed(_SPREADS @ corrections[:, forecast.SPREADS :].view(-1, 4, 2))


def motion_loss(corrections: Tensor, velocity: Tensor, misses: Tensor, filtered: Tensor, inside: Tensor) -> Tensor:
    """Distances, each against its own expected size; and the ellipses' areas, against the share that they miss."""
    shifts = corrections[:, : forecast.POSITION_TRUST].view(-1, 4, 2)
    known, left = misses[..., 0].isfinite(), misses.nan_to_num() - _SHIFTS @ shifts
    covariance = covariances_of(corrections, filtered)
    xx, xy, yy = covariance[..., 0, 0] + 1e-4, covariance[..., 0, 1], covariance[..., 1, 1] + 1e-4
    area, (x, y) = (xx * yy - xy**2).clamp(min=1e-4 * xx * yy), left.detach().unbind(-1)
    misfit = ((yy * x**2 - 2 * xy * x * y + xx * y**2) / area).clamp(min=1e-9)
    outside = functional.softplus(torch.log(misfit / CHI_SQUARED), beta=4) / (1 - inside)
    ellipses = 1.3 * area.log() / 2 + outside + 0.3 * 4 * torch.log1p(misfit / 6)

    scales = ((xx + yy).detach() + 0.05) ** 0.25 * (0.3 + _SECONDS) ** 0.5
    distances = (left.square().sum(-1) + 1e-4).sqrt() / scales * _WORTH
    speeds = ((velocity.nan_to_num() - shifts[:, 1]).square().sum(-1) + 1e-4).sqrt() / scales[:, 2]
    return ((distances + 0.05 * ellipses) * known).sum(1).mean() + 2 * (speeds * velocity[:, 0].isfinite()).mean()


def fit(
    model: WorldModel, sources: list[tuple[WorldSamples, float]], steps: Iterable[int], count: int
) -> dict[str, float]:
    """Draw from each source by its share, the generated one first, for `count` steps. Returns the last losses."""
    samples = WorldSamples(*map(np.concatenate, zip(*(one for one, _ in sources), strict=True)))
    shares = np.concatenate([np.full(len(one.answers), share / len(one.answers)) for one, share in sources])
    evidence, situations, cues = map(torch.from_numpy, samples[:3])
    real, velocity, misses, filtered = (
        torch.from_numpy(samples.answers[name].copy()) for name in samples.answers.dtype.names or ()
    )
    trust = torch.ones(len(real))
    trust[: len(sources[0][0].answers)] = SIMULATED_SCORES
    judged, moving = (
        torch.multinomial(torch.from_numpy(shares) * usable, count * BATCH, replacement=True).view(count, BATCH)
        for usable in (trust * real.isfinite(), real == 1)
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=count + 1)
    recent, inside = torch.zeros(2), _INSIDE if len(sources) > 1 else _INSIDE_GENERATED
    for step in steps:
        some, others = judged[step], moving[step]
        logits = model.existence(evidence[some] + 0.03 * torch.randn(BATCH, evidence.shape[1]))[:, 0]
        corrections = model.correct(situations[others] + 0.03 * torch.randn(BATCH, situations.shape[1]), cues[others])
        losses = torch.stack(
            [
                functional.binary_cross_entropy_with_logits(logits, real[some]),
                motion_loss(corrections, velocity[others], misses[others], filtered[others], inside),
            ]
        )
        optimiser.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 3.0)
        optimiser.step()
        schedule.step()
        recent += (losses.detach() - recent) / min(step + 1, 100)
    return dict(zip(("existence", "motion"), recent.tolist(), strict=True))
