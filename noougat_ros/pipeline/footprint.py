"""The robot's outline."""

import json
from functools import lru_cache

import numpy as np

from noougat_ros.core import Array

MAX_CORNERS = 1000


@lru_cache(maxsize=4)
def read_footprint(text: str) -> Array:
    """(k, 2) corners of the convex hull of "[[x, y], ...]", anticlockwise."""
    try:
        points = np.array(json.loads(text), float)
    except (ValueError, TypeError, RecursionError, OverflowError):
        points = np.zeros(0)
    if points.shape[1:] == (2,) and len(points) <= MAX_CORNERS and (np.abs(points) <= 1000).all():
        ordered = sorted(map(tuple, points.tolist()))
        if len(hull := _half_hull(ordered) + _half_hull(ordered[::-1])) >= 3:
            return np.array(hull)
    raise ValueError(
        f'footprint must be 3 to {MAX_CORNERS} corners in metres around an area, in quotes, such as "[[0.3, 0.2], '
        f'[-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]"; got {text!r:.100}'
    )


def _half_hull(points: list[tuple[float, ...]]) -> list[tuple[float, ...]]:
    hull: list[tuple[float, ...]] = []
    for x, y in points:
        while len(hull) > 1 and (
            (hull[-1][0] - hull[-2][0]) * (y - hull[-2][1]) <= (hull[-1][1] - hull[-2][1]) * (x - hull[-2][0])
        ):
            hull.pop()
        hull.append((x, y))
    return hull[:-1]
