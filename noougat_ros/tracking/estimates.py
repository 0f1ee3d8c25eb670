"""An object's course: its physical estimate at each horizon, and how much that leaves in doubt.

A motion is (shift / width, shift / height, log width ratio, log height ratio) from a track's last box.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .box_edges import BOTTOM, TOP
from .boxes import Box, H, Record, W, X, Y, box_of, clamp
from .imm import variance_after
from .kinematics import FIRST_GROWTH, magnification, sides_after

HORIZONS = (0.0, 0.1, 0.25, 0.5, 1.0)  # seconds; boxes are interpolated between them, and carried on past the last
SCENE_SPREAD = 0.18  # of objects' growths about what their scene suggests
FINE_GROWTH = 0.03  # stddev under which a growth needs no second opinion
FILTER_LAG = 0.3  # share of its recent rise by which a filtered growth trails the true one
CAMERA_DOUBT = 0.3  # share of the camera's steady rate that may not last

ESTIMATE = np.dtype(
    [
        ("anchor", "f8", 4),  # the last box, which motions count from
        ("course", "f8", (len(HORIZONS), 4)),  # corners
        ("doubt", "f8", (len(HORIZONS), 4)),  # their stddev in pixels, if the object keeps its motion
        ("growth", "f8"),  # of the size now, as a share a second
        ("growth_doubt", "f8"),
        ("growth_change", "f8"),  # over the last half second, as when a car ahead brakes
        ("sure_growth", "f8"),  # the same, less what noise could explain
        ("likely_growth", "f8"),  # the same, helped by other cues where it is unclear
        ("cut", "i2", 4),  # whether each side is at the image's border
        ("bias", "f8", 2),  # the detector's likely steady error across and down, in box sizes
    ]
)
"""What is known of an object without a network."""

# A detector's steady error, which no track can reveal, across and down
BIAS = (0.02, 0.01)  # box sizes
DOUBTFUL_BIAS = (5.5, 2.4)  # pixels more, in full for a track whose scores usually fall short of 1 by...
FULL_DOUBT = 0.15
LARGEST_BIAS = 0.2  # box sizes


@subroutine
def _ratio(log: float) -> float:
    return math.exp(np.float32(clamp(log, -2.0, 2.0)))


@subroutine
def corners_of(anchor: Box, motion: Array) -> Box:
    x, y = anchor[X] + anchor[W] * motion[X], anchor[Y] + anchor[H] * motion[Y]
    width, height = anchor[W] * _ratio(motion[W]), anchor[H] * _ratio(motion[H])
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@subroutine
def motion_to(anchor: Box, corners: Box) -> Box:
    left, top, right, low = corners
    shift = ((left + right) / 2 - anchor[X]) / anchor[W], ((top + low) / 2 - anchor[Y]) / anchor[H]
    return shift[X], shift[Y], math.log((right - left) / anchor[W]), math.log((low - top) / anchor[H])


@subroutine
def _bias(tail: Record, c: int) -> float:
    doubt = min((1 - tail.usual_score * tail.last.peak_score) / FULL_DOUBT, 1.0)
    return min(math.sqrt(BIAS[c] ** 2 + doubt * (DOUBTFUL_BIAS[c] / tail.last.state[W + c]) ** 2), LARGEST_BIAS)


@subroutine
def _likely_growth(own: Record, cues: Record, doubt: float) -> float:
    """Unless the object is clearly closing, the height's recent trend and the scene have their say."""
    unclear, growth = 1 - max(own.sure_growth, 0.0) / (abs(own.growth) + 1e-9), own.growth
    if not (own.cut[TOP] or own.cut[BOTTOM]):
        growth += unclear / 2 * doubt**2 / (doubt**2 + FINE_GROWTH**2) * (cues.medium[H] - growth)
    return growth + unclear * doubt**2 / (doubt**2 + SCENE_SPREAD**2) * (cues.scene[H] - growth)


@subroutine
def estimate_course(out: Record, cues: Record, end: Record, unseen: float) -> None:
    """The object's own motion, and the camera's at its steady rate. It reads the cues, and adds the course."""
    own, anchor = end.kinematics, box_of(end.last.state)
    zoom = clamp(cues.steady_camera[W], -0.5, 2.0)
    for k, horizon in enumerate(HORIZONS):
        seconds = unseen + horizon
        sides, reach = sides_after(own, seconds), seconds * magnification(own.sure_growth, seconds)
        for c in range(4):
            axis = c % 2
            size, middle = anchor[W + axis], (sides[axis] + sides[axis + 2]) / 2
            out.course[k, c] = sides[c] + (cues.steady_camera[axis] * size + zoom * (sides[c] - middle)) * horizon
            jolt = abs(cues.camera[axis] - cues.steady_camera[axis]) + CAMERA_DOUBT * abs(cues.steady_camera[axis])
            unsettled = (jolt * horizon + abs(cues.crowd_stray[axis]) * (unseen > 0)) * size
            variance = variance_after(own.sides[c], reach) if end.hits > 1 else (size * (0.05 + reach)) ** 2
            out.doubt[k, c] = math.sqrt(variance + unsettled**2)
        motion = motion_to(anchor, box_of(out.course[k]))
        for c in range(4):
            cues.course[4 * k + c] = motion[c]
    for c in range(4):
        cues.filtered_fit[c] = cues.course[c]
    grown = magnification(own.sure_growth, unseen)
    out.growth, out.sure_growth = own.growth * grown + zoom, own.sure_growth * grown + zoom
    out.growth_doubt = math.sqrt(own.scale.mixture.rate_variance) if end.hits > 1 else FIRST_GROWTH
    out.growth_change = abs(own.sure_growth - own.recent_growth) * min(end.span, 1.0) ** 2
    quickening = max(own.sure_growth - max(own.recent_growth, 0.0), 0.0) * min(end.span, 1.0) ** 2
    out.likely_growth = (_likely_growth(own, cues, out.growth_doubt) + FILTER_LAG * quickening) * grown + zoom
    out.bias[X], out.bias[Y] = _bias(end, X), _bias(end, Y)
    for c in range(4):
        out.anchor[c], out.cut[c] = anchor[c], own.cut[c]
