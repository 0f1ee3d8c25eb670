"""The depth of each box, from a reading for each or from a depth image."""

from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel

NO_DEPTHS = np.zeros((0, 1))
SAMPLES = 11  # along each side of a box
MIDDLE = 0.6  # the share of each side that they cover
THICKNESS, THICKNESS_SHARE = 0.25, 0.06  # depths within so many metres, plus this share, are one surface
SURFACE = 0.2  # the share of a box's valid samples that a surface must have
FEWEST = 4  # and their number
ASPECT_SLACK = 0.03


@kernel
def _surfaces(samples: Array) -> Array:
    """For each row, the depths of its nearest surface and of its largest other one, which may be the same, or NaN."""
    out = np.full((len(samples), 2), np.nan)
    for row in range(len(samples)):
        depths = np.sort(samples[row][np.isfinite(samples[row]) & (samples[row] > 0)])
        ends = np.searchsorted(depths, depths * (1 + THICKNESS_SHARE) + THICKNESS)
        start, least = 0, max(SURFACE * len(depths), FEWEST)
        while start < len(depths):
            if ends[start] - start >= least:
                middle = (start + ends[start]) // 2
                if np.isnan(out[row, 0]):
                    out[row] = depths[middle]
                else:
                    out[row, 1], least = depths[middle], ends[start] - start + 1
                start = ends[middle]
            else:
                start += 1
    return out


def _sampled(image: Array, boxes: Array, size: tuple[int, int]) -> Array:
    height, width = image.shape
    if abs(width * size[1] / (height * size[0]) - 1) > ASPECT_SLACK:
        raise ValueError(
            f"A depth image of {width}x{height} cannot show the same view as a camera of {size[0]}x{size[1]}. "
            "Pass depth that is registered to that camera"
        )
    corners = np.nan_to_num(boxes.reshape(-1, 2, 2) / size).clip(0, 1) * (width - 0.01, height - 0.01)
    shares = np.linspace(0.5 - MIDDLE / 2, 0.5 + MIDDLE / 2, SAMPLES)[:, None]
    points = (corners[:, :1] + shares * (corners[:, 1:] - corners[:, :1])).astype(int)
    return image[points[:, :, None, 1], points[:, None, :, 0]].reshape(len(boxes), SAMPLES**2).astype(float)


def box_depths(depths: Any, boxes: Array, size: tuple[int, int]) -> Array:
    """(n, 1 or 2) metres. An image may hold an occluder or the background, so it offers the filter two surfaces."""
    try:
        given = np.asarray(depths)
        given = given[..., 0] if given.shape[2:] == (1,) or given.shape == (len(boxes), 1) else given
        if given.shape == (len(boxes),):
            return given.astype(float).reshape(-1, 1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"depths must be numbers ({error})") from error
    if given.ndim != 2 or not given.size or not (given.dtype.kind == "f" or given.dtype.str[1:] == "u2"):
        raise ValueError(
            f"depths must be {len(boxes)} readings in metres, one for each box, or a depth image of uint16 millimetres "
            f"or float metres; got {given.dtype} of shape {given.shape}"
        )
    return _surfaces(_sampled(given, boxes, size) * (1.0 if given.dtype.kind == "f" else 0.001))
