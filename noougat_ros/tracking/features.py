"""Features as named records, and those of a tracklet's end: a node of the graph, and an object to forecast.

Everything is in box sizes and seconds, so nothing depends on the image's resolution or on a frame rate.
"""

import math
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .box_edges import BOTTOM, LEFT, RIGHT, TOP
from .boxes import H, Record, W, X, Y, change, rough_log
from .imm import STEADY

GAIN = 8.0  # makes a typical residual about 1


def layout(*fields: Any) -> np.dtype[Any]:
    """A record of float32 features. A field is a name, or a name with a length or a layout of its own."""
    return np.dtype([_field(*((field,) if isinstance(field, str) else field)) for field in fields])


def _field(name: str, kind: Any = "f4") -> tuple[Any, ...]:
    return (name, "f4", kind) if isinstance(kind, int) else (name, kind)


def names(features: np.dtype[Any]) -> list[str]:
    """The name of each column of a layout."""
    if features.shape:
        return [str(i) for i in range(math.prod(features.shape))]
    fields = features.names or ()
    return [f"{field}.{part}".rstrip(".") for field in fields for part in names(features[field])] or [""]


NODE = layout(
    "is_head",
    "room",
    "newness",
    "span",
    "density",
    "score",
    "relative_score",
    "recent_score",
    "usual_score",
    "best_score",
    "covered",
    "usual_cover",
    "rivalled",
    "contained",
    "crowded",
    "clear_age",
    "dissent",
    "aspect",
    "size",
    ("margins", 2),
    "leaving",
    ("fast_speed", 2),
    ("slow_speed", 2),
    ("fast_miss", 4),
    ("slow_miss", 4),
    # The scene
    "interval",
    "peak_score",
    "floor_score",
    "support",
    "unrest",
    "has_camera",
    "perspective",
    # The sides' habits: flanks, top and bottom
    ("held_miss", 3),
    ("trend_miss", 3),
    ("anchor_age", 3),
    "shelter",
    "exposure",
    "streak",
    "steadiness",
    ("population", layout("present", "history", "turnover", "arrivals", "departures", "restless", "jitter", "scoring")),
)


@subroutine
def camera_rate(rates: Array, state: Array, c: int) -> float:
    if c >= W:
        return state[c] * (rates[0] + rates[4]) / 2
    return rates[3 * c] * state[X] + rates[3 * c + 1] * state[Y] + rates[3 * c + 2]


@subroutine
def log_miss(miss: float) -> float:
    return rough_log(miss / 0.02)


@subroutine
def _describe_population(out: Record, population: Record, last: Record) -> None:
    out.present, out.history = 2 / (1 + population.present / 2), population.history / 2
    out.turnover, out.arrivals = 4 * population.turnover, 4 * population.arrivals
    out.departures = 4 * population.departures
    if population.present:
        out.restless, out.jitter = log_miss(population.restlessness / 2 + 0.01), log_miss(population.jitter / 2 + 0.01)
        out.scoring = rough_log((1.01 - last.relative_score) / (1.01 - population.score))


@subroutine
def describe_node(out: Record, end: Record, scene: Record, is_head: bool, room: float) -> None:
    """`room` is the seconds beyond this end that the graph covers."""
    last = end.last
    out.is_head = 2.0 * is_head
    out.room = 4 * min(room, 3.0)
    out.newness = 3 / end.hits
    out.span = min(end.span, 5.0)
    out.density = 3 * (1 - end.density)
    out.score = GAIN * (1 - last.score)
    out.relative_score = GAIN * (1 - last.relative_score)
    out.recent_score = GAIN * (1 - end.recent_score)
    out.usual_score = GAIN * (1 - end.usual_score)
    out.best_score = GAIN * (1 - end.best_score)
    out.covered, out.usual_cover = 3 * last.covered, 3 * end.usual_cover
    out.rivalled, out.contained, out.crowded = 3 * last.rivalled, 3 * last.contained, 3 * last.crowded
    out.clear_age = 2 * min(end.clear_age, 3.0)
    out.dissent = end.dissent
    out.aspect = 2 * change(last.state[W], last.state[H])
    out.size = 2 * change(scene.usual_size, math.sqrt(last.state[W] * last.state[H]))
    for c in (X, Y):
        size = last.state[W + c]
        out.margins[c] = 2 * (1 - min(last.margins[c], last.margins[c + 2]))
        out.leaving += end.medium.slope[c] / size * (last.margins[c] - last.margins[c + 2])
        out.fast_speed[c] = abs(end.fast.slope[c]) / size
        out.slow_speed[c] = 2 * abs(end.slow.slope[c]) / size
    for c in range(4):
        out.fast_miss[c], out.slow_miss[c] = 3 * GAIN * end.fast_miss[c], 3 * GAIN * end.slow_miss[c]
    out.interval = 4 * math.sqrt(scene.interval)
    out.peak_score = 3 * (1 - last.peak_score)
    out.floor_score = 2 * scene.floor_score
    out.support = 2 / (1 + scene.support / 2)
    out.unrest = 4 * scene.unrest
    out.has_camera = scene.has_camera
    out.perspective = scene.ground.slope
    out.shelter, out.exposure = 2 * end.occlusion.cover, 4 * min(end.occlusion.exposure, 3.0)
    out.streak = rough_log(min(last.streak, 100))
    _describe_population(out.population, scene.population, last)
    if end.hits > 1:
        for c in range(4):
            out.steadiness += end.kinematics.sides[c].modes[STEADY].weight
    box_edges = end.box_edges
    for k, (one, other) in enumerate(((LEFT, RIGHT), (TOP, TOP), (BOTTOM, BOTTOM))):
        out.anchor_age[k] = 4 * min(max(box_edges.anchor_age[one], box_edges.anchor_age[other]), 2.0)
        if end.hits > 1:
            out.held_miss[k] = log_miss((box_edges.held_miss[one] + box_edges.held_miss[other]) / 2)
            out.trend_miss[k] = log_miss((box_edges.trend_miss[one] + box_edges.trend_miss[other]) / 2)


@subroutine
def squashed(records: Array, width: int) -> Array:
    """The records as a matrix, with large values tamed in place."""
    values = records.view(np.float32)
    for i in range(len(values)):
        value = min(max(values[i], np.float32(-100)), np.float32(100))
        values[i] = value / np.sqrt(np.float32(1) + abs(value))
    return values.reshape((len(records), width))


MAP_SIDE = 7  # shifts on each side of a correlation map

VISUAL_OFFSETS, VISUAL_RATES = ("carried", "peak"), ("latest", "recent")
VISUAL_CUES = layout(*((name, 4) for name in VISUAL_OFFSETS + VISUAL_RATES))
"""Further motions for the predictor to mix: by optical flow, to the correlation's peak, and the flow's speeds."""

SIGHT = layout("seen", "elapsed", "discord", "coarseness", "best_fit", ("cues", VISUAL_CUES))
VISUAL_CUE_WIDTH, SIGHT_WIDTH = len(names(VISUAL_CUES)), len(names(SIGHT))
