"""An interacting multiple model (IMM) filter for one coordinate.

It is four constant-velocity Kalman filters, one for each way in which the coordinate may behave: it holds its speed,
changes it gently, changes it sharply, or jumps and carries on. Each counts by how well it has foretold the
measurements. So a steady object is averaged over seconds, and one that brakes is followed within a few frames.
"""

import math
from typing import NamedTuple

import numpy as np

from noougat_ros.core.compiling import subroutine

from .boxes import Record

STEADY, GENTLE, SHARP, JUMPING = range(4)
MODES = 4
LARGEST_SAMPLE = 15.0  # times the noise so far, so that a jump is not taken for noise

MODE = np.dtype(
    [
        ("weight", "f8"),
        ("value", "f8"),
        ("rate", "f8"),
        ("variance", "f8"),  # of the value
        ("covariance", "f8"),
        ("rate_variance", "f8"),
    ]
)

FILTER = np.dtype(
    [
        ("modes", MODE, MODES),
        ("mixture", MODE),  # the estimate: all modes as one
        ("noise", "f8"),  # variance of a measurement
        ("measured", "f8"),  # the last measurement
        ("step", "f8"),  # the rate between the last two
    ]
)


class Dynamics(NamedTuple):
    """How a coordinate behaves, in each mode. Its unit of length is the `size` that `predict` is given."""

    priors: tuple[float, float, float, float]  # that a mode is the next
    durations: tuple[float, float, float, float]  # seconds for which it lasts
    agilities: tuple[float, float, float, float]  # stddev of the rate's change in one second
    jump: float  # stddev


Moments = tuple[float, float, float, float, float, float]
"""Weighted sums over modes: of 1, the value, the rate, and their three second moments."""

WEIGHT, VALUE, RATE, VALUE_SQUARED, PRODUCT, RATE_SQUARED = range(6)


@subroutine
def start(imm: Record, value: float, rate: float, noise: float, rate_variance: float, dynamics: Dynamics) -> None:
    imm.noise, imm.measured, imm.step = noise, value, rate
    mixture = imm.mixture
    mixture.weight, mixture.value, mixture.rate = 1.0, value, rate
    mixture.variance, mixture.covariance, mixture.rate_variance = noise, 0.0, rate_variance
    for m in range(MODES):
        imm.modes[m] = mixture
        imm.modes[m].weight = dynamics.priors[m]


@subroutine
def _plus(sums: Moments, mode: Record, weight: float, origin: float) -> Moments:
    value, rate = mode.value - origin, mode.rate
    return (
        sums[WEIGHT] + weight,
        sums[VALUE] + weight * value,
        sums[RATE] + weight * rate,
        sums[VALUE_SQUARED] + weight * (mode.variance + value * value),
        sums[PRODUCT] + weight * (mode.covariance + value * rate),
        sums[RATE_SQUARED] + weight * (mode.rate_variance + rate * rate),
    )


@subroutine
def _merge(out: Record, sums: Moments, origin: float) -> None:
    share = 1 / sums[WEIGHT]
    value, rate = sums[VALUE] * share, sums[RATE] * share
    out.weight, out.value, out.rate = sums[WEIGHT], value + origin, rate
    out.variance, out.covariance = (
        max(sums[VALUE_SQUARED] * share - value * value, 0.0),
        sums[PRODUCT] * share - value * rate,
    )
    out.rate_variance = max(sums[RATE_SQUARED] * share - rate * rate, 0.0)


@subroutine
def predict(imm: Record, elapsed: float, reach: float, speeding: float, size: float, dynamics: Dynamics) -> None:
    """Move on by `elapsed` seconds: the value gains `reach` times its rate, and the rate grows by `speeding`."""
    origin, leaving = imm.mixture.value, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for m in range(MODES):
        mode = imm.modes[m]
        share = elapsed / (elapsed + dynamics.durations[m])
        leaving = _plus(leaving, mode, mode.weight * share, origin)
        mode.weight *= 1 - share
    weight, value, rate, value_squared, product, rate_squared = leaving
    for m in range(MODES):
        mode, p = imm.modes[m], dynamics.priors[m]
        arriving = p * weight, p * value, p * rate, p * value_squared, p * product, p * rate_squared
        _merge(mode, _plus(arriving, mode, mode.weight, origin), origin)
        push = (dynamics.agilities[m] * size) ** 2 * elapsed
        mode.value += reach * mode.rate
        mode.rate *= speeding
        mode.variance += reach * (2 * mode.covariance + reach * mode.rate_variance) + push * elapsed**2 / 3
        mode.covariance = speeding * (mode.covariance + reach * mode.rate_variance) + push * elapsed / 2
        mode.rate_variance = speeding**2 * mode.rate_variance + push
    imm.modes[JUMPING].variance += (dynamics.jump * size) ** 2


@subroutine
def learn_noise(imm: Record, value: float, elapsed: float, before: float, share: float) -> None:
    """From how far the measurement is off the line through the two before it, which were `before` seconds apart."""
    miss, ratio = value - imm.measured - imm.step * elapsed, elapsed / before
    sample = miss * miss / (1 + (1 + ratio) ** 2 + ratio**2)
    largest = imm.noise * (LARGEST_SAMPLE + 200 * share**2)  # the first few may be anything
    imm.noise += share * (min(sample, largest) - imm.noise)


@subroutine
def correct(imm: Record, value: float, noise: float, elapsed: float) -> None:
    total = 0.0
    for m in range(MODES):
        mode = imm.modes[m]
        miss, precision = value - mode.value, 1 / (mode.variance + noise)
        fit = 1 / (1 + miss * miss * precision / 15)  # Student's t, so that no mode is ever ruled out
        mode.weight *= math.sqrt(precision * noise) * fit**8 + 1e-200
        total += mode.weight
        mode.value += mode.variance * precision * miss
        mode.rate += mode.covariance * precision * miss
        mode.rate_variance -= mode.covariance**2 * precision
        mode.variance, mode.covariance = mode.variance * noise * precision, mode.covariance * noise * precision
    sums = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for m in range(MODES):
        imm.modes[m].weight /= total
        sums = _plus(sums, imm.modes[m], imm.modes[m].weight, value)
    _merge(imm.mixture, sums, value)
    imm.step, imm.measured = (value - imm.measured) / elapsed, value


@subroutine
def variance_after(imm: Record, seconds: float) -> float:
    """Of the value, if its rate stays as it is."""
    mixture = imm.mixture
    return max(mixture.variance + seconds * (2 * mixture.covariance + seconds * mixture.rate_variance), 0.0)


@subroutine
def remap(imm: Record, shift: float, zoom: float, rate_shift: float) -> None:
    """Change coordinates: a value becomes `zoom` times itself plus `shift`, and likewise a rate."""
    imm.noise *= zoom**2
    imm.measured, imm.step = imm.measured * zoom + shift, imm.step * zoom + rate_shift
    for m in range(MODES + 1):
        mode = imm.modes[m] if m < MODES else imm.mixture
        mode.value, mode.rate = mode.value * zoom + shift, mode.rate * zoom + rate_shift
        mode.variance *= zoom**2
        mode.covariance *= zoom**2
        mode.rate_variance *= zoom**2
