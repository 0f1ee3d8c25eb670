"""PVT++'s motion predictor, as far as it is not a network: its input.

The network gives a motion for each of a few horizons, the first of which is now: that one refines a seen box and moves
a coasting one. It starts from the object's course, and adds a correction that it mixes from other cues.
"""

import math
from collections.abc import Callable

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import blank, kernel, subroutine

from .box_edges import BOTTOM
from .boxes import GLOBAL_X, STILL, H, Record, W, X, Y, clamp, rough_log
from .estimates import ESTIMATE, HORIZONS, estimate_course
from .features import NODE, camera_rate, describe_node, layout, names, squashed
from .graph import NODE_WIDTH
from .track_manager import is_listed
from .tracklets import STEPS, carry, level

LEAST_SPEED = 0.05  # box sizes a second, so that an object at rest can be predicted to start
SPEED_STEPS = 3  # PVT++'s k
LEAST_JITTER = 0.002  # box sizes
SINCE, LATEST, STEADY = range(3)  # the spans that `project` is given

OFFSETS = (
    "jitter",
    "fast_fit",
    "medium_fit",
    "slow_fit",
    "long_mean",
    "medium_drift",
    "slow_drift",
    "crowd_stray",
    "anchor",
    "filtered_fit",
)
RATES = (
    "speed",
    "step",
    "second_step",
    "third_step",
    "fast",
    "medium",
    "slow",
    "crowd_change",
    "camera",
    "steady_camera",
    "fourth_step",
    "early_steps",
    "filtered",
    "scene",
)
CUES = layout(*((name, 4) for name in OFFSETS + RATES), ("course", 4 * len(HORIZONS)))
"""Motions that the network mixes, then the course. It multiplies the rates, which are a second, by the horizon."""

CONTEXT = layout(
    ("node", NODE),
    ("relative", layout(*((name, 4) for name in OFFSETS + RATES))),
    ("margins", 4),
    ("roughness", 4),
    "log_jitter",
    ("strides", 4 * STEPS),
    ("kinks", 4),
    ("cut", 4),
    ("rate_doubts", 4),
    ("growth", 3),
)
CUE_WIDTH, CONTEXT_WIDTH = len(names(CUES)), len(names(CONTEXT))

MotionModel = Callable[[Array, Array], tuple[Array, Array]]
"""From contexts and cues to motions and to the corners' stddev in box sizes, both (n, horizons, 4)."""


@subroutine
def _filter_cues(out: Record, tail: Record, scene: Record, shared_growth: float) -> None:
    """The filters' own rates, and a wider view: the long trend, and the growth that the others and the ground imply."""
    own, state = tail.kinematics, tail.last.state
    for axis in (X, Y):
        out.filtered[axis] = (own.rates[axis] + own.rates[axis + 2]) / 2 / state[W + axis]
        out.filtered[W + axis] = (own.rates[axis + 2] - own.rates[axis]) / state[W + axis]
        out.scene[axis] = tail.long.slope[axis] / state[W + axis]
    out.scene[W] = own.growth
    out.scene[H] = (shared_growth + clamp(scene.ground.slope * own.rates[BOTTOM] / state[H], -1.0, 1.0)) / 2


@subroutine
def _cues(out: Record, tail: Record, scene: Record, direction: float) -> None:
    state, unseen = tail.last.state, scene.stamp - tail.last.stamp
    for c in range(4):
        scale = 1 / state[W + c % 2]
        out.jitter[c] = tail.fast_miss[c] * (tail.hits > 2) + LEAST_JITTER
        out.fast_fit[c] = (level(tail.fast, c) - state[c]) * scale
        out.medium_fit[c] = (level(tail.medium, c) - state[c]) * scale
        out.slow_fit[c] = (level(tail.slow, c) - state[c]) * scale
        out.long_mean[c] = clamp((tail.long.mean[c] - state[c]) * scale, -0.5, 0.5)
        out.step[c], out.second_step[c] = tail.steps[0, c] * scale, tail.steps[1, c] * scale
        out.third_step[c], out.fourth_step[c] = tail.steps[2, c] * scale, tail.steps[3, c] * scale
        out.early_steps[c] = (tail.steps[4, c] + tail.steps[5, c]) * scale / 2
        out.anchor[c] = (tail.box_edges.anchor[c] - state[c]) * scale
        out.fast[c], out.medium[c] = tail.fast.slope[c] * scale, tail.medium.slope[c] * scale
        out.slow[c] = tail.slow.slope[c] * scale
        out.medium_drift[c], out.slow_drift[c] = out.medium[c] * unseen, out.slow[c] * unseen
        out.camera[c] = camera_rate(scene.camera_rate, state, c) * scale * direction
        out.steady_camera[c] = camera_rate(scene.steady_camera_rate, state, c) * scale * direction
        out.speed[c] = LEAST_SPEED + abs(out.steady_camera[c])
        for k in range(SPEED_STEPS):
            out.speed[c] += abs(tail.steps[k, c]) * scale / SPEED_STEPS
        if c < W:
            usual = tail.slow.slope[GLOBAL_X + c]
            out.crowd_stray[c] = (scene.global_shift[c] - level(tail.slow, GLOBAL_X + c) - usual * unseen) * scale
            out.crowd_change[c] = (scene.global_velocity[c] * direction - usual) * scale


@subroutine
def _gait(context: Record, end: Record, c: int) -> None:
    """The last steps' pattern, whatever their size and direction: smooth, slowing or jerky."""
    steps, length, kinks = end.steps, LEAST_SPEED * end.last.state[W + c % 2], 0.0
    for k in range(STEPS):
        length += abs(steps[k, c]) / STEPS
    for k in range(2, STEPS):
        kinks += abs(steps[k, c] - 2 * steps[k - 1, c] + steps[k - 2, c]) / STEPS
    context.kinks[c] = rough_log(0.05 + kinks / length)
    heading = steps[0, c] + steps[1, c] + steps[2, c] + 1e-4 * length  # rounding must not pick a sign for zero
    scale = math.copysign(2 / length, heading)
    for k in range(STEPS):
        context.strides[4 * k + c] = steps[k, c] * scale - 1


@subroutine
def _describe_object(contexts: Array, cues: Array, row: int, end: Record, scene: Record, estimate: Record) -> None:
    context, own, unseen = contexts[row], cues[row], scene.stamp - end.last.stamp
    context.growth[0], context.growth[1] = 4 * estimate.growth, 4 * estimate.sure_growth
    context.growth[2] = rough_log(10 * estimate.growth_doubt + 0.01)
    describe_node(context.node, end, scene, False, unseen)
    context.log_jitter = math.log((own.jitter[X] + own.jitter[H]) / (20 * LEAST_JITTER))
    values, relative = cues[row : row + 1].view(np.float32), contexts[row : row + 1].view(np.float32)[NODE_WIDTH:]
    for c in range(4):
        context.margins[c] = 2 * (1 - end.last.margins[c])
        context.cut[c] = 2.0 * estimate.cut[c]
        context.rate_doubts[c] = rough_log(20 * estimate.doubt[2, c] / end.last.state[W + c % 2] + 0.01)
        _gait(context, end, c)
        kink = abs(own.step[c] - 2 * own.second_step[c] + own.third_step[c])
        context.roughness[c] = math.log(0.05 + (kink + 0.1 * LEAST_SPEED) / own.speed[c])
        per_offset, per_rate = 1 / (own.jitter[c] + own.speed[c] * unseen), 2 / own.speed[c]
        for k in range(len(OFFSETS) + len(RATES)):
            relative[4 * k + c] = values[4 * k + c] * (per_offset if k < len(OFFSETS) else per_rate)
        context.relative.jitter[c], context.relative.speed[c] = 20 * own.jitter[c], own.speed[c]


@subroutine
def describe_objects(
    estimates: Array, ends: Array, slots: Array, scene: Record, direction: float
) -> tuple[Array, Array]:
    """Fill in the estimates, and return the predictor's two inputs. `direction` is 1 for tails, and -1 for heads."""
    contexts, cues = np.zeros(len(slots), CONTEXT), np.zeros(len(slots), CUES)
    growth, weight = 0.0, 1.0
    for slot in slots:
        share = min(ends[slot].span, 1.0) * ends[slot].recent_score
        growth, weight = growth + share * clamp(ends[slot].kinematics.growth, -1.0, 1.0), weight + share
    for row, slot in enumerate(slots):
        end = ends[slot]
        _cues(cues[row], end, scene, direction)
        _filter_cues(cues[row], end, scene, growth / weight)
        estimate_course(estimates[row], cues[row], end, scene.stamp - end.last.stamp)
        _describe_object(contexts, cues, row, end, scene, estimates[row])
    return squashed(contexts, CONTEXT_WIDTH), cues.view(np.float32).reshape((len(cues), CUE_WIDTH))


def survey(tracks: Array, tails: Array, scene: Array, coast_time: float) -> tuple[Array, Array, Array, Array]:
    """The slots of the tracks that are listed at this moment, their estimates, and the predictor's two inputs."""
    estimates = blank(len(tracks), ESTIMATE)
    slots, contexts, cues = _survey(estimates, tracks, tails, scene, coast_time)
    return slots, estimates[: len(slots)], contexts, cues


@kernel
def _survey(estimates: Array, tracks: Array, tails: Array, scene: Array, coast_time: float) -> tuple[Array, ...]:
    slots, count = np.empty(len(tracks), np.int64), 0
    for i in range(len(tracks)):
        slots[count] = i
        count += is_listed(tracks[i], tails[i], scene[0], coast_time)
    contexts, cues = describe_objects(estimates, tails, slots[:count], scene[0], 1.0)
    return slots[:count], contexts, cues


@kernel
def project(tails: Array, slots: Array, scene: Array, spans: Array, warps: Array) -> tuple[Array, Array, Array]:
    """As `survey`, for a later time up to which only the camera's motion is known.

    `warps` (3, 6) are that motion over three `spans` of seconds that end then: since `scene`, over the last image, and
    over the last few.
    """
    scenes, moved = scene.copy(), tails.copy()
    later = scenes[0]
    later.stamp, later.frames, later.has_camera = later.stamp + spans[SINCE], later.frames + 1, True
    for i in range(6):
        later.warp[i] = warps[SINCE, i]
        later.camera_rate[i] = (warps[LATEST, i] - STILL[i]) / spans[LATEST]
        later.steady_camera_rate[i] = (warps[STEADY, i] - STILL[i]) / spans[STEADY]
    for c in (X, Y):
        later.global_shift[c] += later.global_velocity[c] * spans[SINCE]
    for slot in slots:
        carry(moved[slot], scenes, later.frames - 1)
    estimates = np.empty(len(slots), ESTIMATE)
    contexts, cues = describe_objects(estimates, moved, slots, later, 1.0)
    return estimates, contexts, cues


def constant_velocity(_: Array, cues: Array) -> tuple[Array, Array]:
    """The baseline `MotionModel`: the detector's own box, moving along the medium trend."""
    named = cues.view(CUES)
    horizons = np.array(HORIZONS, np.float32)[:, None]
    motions = named["medium_drift"] + (named["medium"] + named["steady_camera"]) * horizons
    spreads = 0.03 + named["jitter"] + np.abs(named["medium_drift"]) / 2 + (0.2 + named["speed"] / 4) * horizons
    return motions, spreads
