"""What every other package builds on: a few types and units here, and settings, frames and the kernel cache below."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import NDArray

SECOND = 1_000_000_000
"""In nanoseconds, which messages and the pipeline count in. The library counts in seconds."""

Array = NDArray[Any]

Warn = Callable[[str], object]

Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
"""Wraps items, given a label and their number."""


def no_progress(items: Iterable[Any], label: str, total: int | None) -> Iterable[Any]:
    return items


def no_warning(text: str) -> None:
    pass


def nanoseconds(seconds: float) -> int:
    """Without the rounding that a plain product suffers at today's dates."""
    fraction, whole = math.modf(seconds)
    return int(whole) * SECOND + round(fraction * SECOND)
