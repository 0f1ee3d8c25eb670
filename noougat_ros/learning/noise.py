"""Random draws that the simulations share."""

import math

import numpy as np
from numpy.random import Generator

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def wander(rng: Generator, stamps: Array, memory: float, shape: tuple[int, ...]) -> Array:
    """(stamps, *shape) noise of unit variance, whose correlation fades over `memory` seconds."""
    values = rng.standard_normal((len(stamps), math.prod(shape)))
    _correlate(values, np.exp(-np.diff(stamps) / memory))
    return values.reshape(len(stamps), *shape)


@kernel
def _correlate(values: Array, kept: Array) -> None:
    for frame in range(1, len(values)):
        fresh = math.sqrt(1 - kept[frame - 1] ** 2)
        for i in range(values.shape[1]):
            values[frame, i] = kept[frame - 1] * values[frame - 1, i] + fresh * values[frame, i]
