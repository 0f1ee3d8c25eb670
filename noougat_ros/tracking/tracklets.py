"""A tracklet's end: all that the networks know of it, in constant space.

A tail has absorbed the tracklet's detections in time order, and a head in reverse. An end does not know which it is:
its time runs away from the tracklet, and so do its velocities.

Motion is kept as trends, which are weighted straight-line fits that forget at different speeds. Unlike a Kalman filter
they need no noise settings and are exact after two boxes, at any frame rate.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import blank, kernel, subroutine

from .appearance import DESCRIPTOR, distance
from .box_edges import BOX_EDGES, SNAPSHOTS, begin_box_edges, follow_box_edges
from .boxes import CHANNELS, STILL, Box, H, Record, W, Warp, X, Y, box_of, clamp, warped
from .detections import DETECTION, warp_between
from .kinematics import KINEMATICS, begin_kinematics, carry_kinematics, follow_kinematics
from .occlusion import OCCLUSION, begin_occlusion
from .screening import label_bit

FAST, MEDIUM, SLOW, LONG = range(4)
MEMORY = (0.06, 0.2, 0.7, 2.5)  # seconds
LEAST_KEPT = (0.05, 0.25, 0.5, 0.8)  # share of a trend that outlasts any one step, so that low rates keep a memory
SHYNESS = (0.0, 0.5, 0.8, 0.97)  # how much a trend discounts boxes that may be occluded
REACH = (0.15, 0.6, 4.0, 10.0)  # seconds of a gap over which a trend's velocity is believed

DESCRIPTOR_MEMORY = 2.0  # seconds
STEPS = 6
MOST_VOTES = 10
LABEL_PATIENCE = 3  # detections of another class that a track takes for a passing mistake

TREND = np.dtype(
    [
        ("weight", "f8"),
        ("lag", "f8"),  # mean age of the samples, in seconds
        ("variance", "f8"),  # of their ages
        ("mean", "f8", CHANNELS),
        ("slope", "f8", CHANNELS),  # a second
    ]
)

END = np.dtype(
    [
        ("last", DETECTION),
        ("hits", "i8"),
        ("span", "f8"),  # seconds
        ("density", "f8"),  # share of recent frames with a detection
        ("steps", "f8", (STEPS, 4)),  # velocities between consecutive boxes, newest first
        ("fast", TREND),
        ("medium", TREND),
        ("slow", TREND),
        ("long", TREND),
        ("fast_miss", "f8", 4),  # the trend's usual error at the next box, in box sizes
        ("slow_miss", "f8", 4),
        ("clear", "f8", 4),  # the box as last seen unoccluded
        ("clear_age", "f8"),
        ("kinematics", KINEMATICS),
        ("box_edges", BOX_EDGES),
        ("occlusion", OCCLUSION),
        ("recent_score", "f8"),
        ("usual_score", "f8"),
        ("best_score", "f8"),
        ("usual_cover", "f8"),
        ("label", "i8"),
        ("votes", "i8"),  # for the label, less those against
        ("dissent", "i8"),  # latest detections in a row with another label
        ("descriptor_weight", "f8"),  # 0 until a detection has had one
        ("descriptor_miss", "f8"),  # usual log distance from the average to the next descriptor
        ("descriptor_count", "f8"),
        ("descriptor", "f4", DESCRIPTOR),  # the average, mostly of unoccluded boxes
    ]
)


@subroutine
def _trends(end: Record) -> tuple[Record, Record, Record, Record]:
    return end.fast, end.medium, end.slow, end.long


@subroutine
def clearness_of(detection: Record) -> float:
    return detection.relative_score**2 * (1 - detection.covered) * (1 - detection.crowded)


@subroutine
def level(trend: Record, channel: int) -> float:
    """The fitted value at the last detection."""
    return trend.mean[channel] + trend.slope[channel] * trend.lag


@subroutine
def believed(gap: float, interval: float, pace: int) -> float:
    """The seconds for which a trend is extrapolated: one frame in full, and less and less of the rest."""
    excess = max(gap - interval, 0.0)
    return gap - excess + excess / (1 + excess / REACH[pace])


@subroutine
def predicted(end: Record, trend: Record, seconds: float) -> Box:
    width, height = end.last.state[W], end.last.state[H]
    growing = seconds / (1 + seconds)
    return (
        level(trend, X) + trend.slope[X] * seconds,
        level(trend, Y) + trend.slope[Y] * seconds,
        clamp(level(trend, W) + trend.slope[W] * growing, width / 3, width * 3),
        clamp(level(trend, H) + trend.slope[H] * growing, height / 3, height * 3),
    )


@subroutine
def begin(end: Record, detection: Record) -> None:
    """Make an end that of a single detection, whatever it held."""
    end.last = detection
    end.span = end.clear_age = end.dissent = end.descriptor_weight = end.descriptor_miss = end.descriptor_count = 0
    end.hits, end.density, end.label, end.votes = 1, 1.0, detection.label, 1
    end.recent_score = end.usual_score = end.best_score = detection.relative_score
    end.usual_cover = detection.covered
    for pace, trend in enumerate(_trends(end)):
        trend.weight = 1 - SHYNESS[pace] * (1 - clearness_of(detection))
        trend.lag = trend.variance = 0.0
        for c in range(CHANNELS):
            trend.mean[c], trend.slope[c] = detection.state[c], 0.0
    for c in range(4):
        end.clear[c], end.fast_miss[c], end.slow_miss[c] = detection.state[c], 0.0, 0.0
        for k in range(STEPS):
            end.steps[k, c] = 0.0
    begin_kinematics(end.kinematics, detection)
    begin_box_edges(end.box_edges, detection, clearness_of(detection))
    begin_occlusion(end.occlusion, detection)
    _follow_appearance(end, detection, 0.0)


def begin_all(detections: Array) -> Array:
    ends = blank(len(detections), END)
    begin_each(ends, detections)
    return ends


@kernel
def begin_each(ends: Array, detections: Array) -> None:
    for i in range(len(detections)):
        begin(ends[i], detections[i])


@subroutine
def absorb(end: Record, detection: Record, interval: float) -> None:
    """Extend the tracklet by one detection, which must be in the end's coordinates."""
    elapsed = abs(detection.stamp - end.last.stamp)
    end.hits += 1
    end.span += elapsed
    quick = max(min(elapsed / 0.15, 0.6), 1 / end.hits)
    steady = max(min(min(elapsed, interval) / 0.8, 0.2), 1 / end.hits)
    clearness = clearness_of(detection)

    fast = predicted(end, end.fast, believed(elapsed, interval, FAST))
    slow = predicted(end, end.slow, believed(elapsed, interval, SLOW))
    medium = predicted(end, end.medium, believed(elapsed, interval, MEDIUM))
    follow_box_edges(end.box_edges, end.last, detection, medium, end.hits, interval, clearness)
    follow_kinematics(end.kinematics, end.last, detection, end.hits)
    surprise = max(steady, 1 / max(end.hits - 2, 1))  # the first step had no velocity to go by
    freshness = clearness**2 * min(elapsed / 0.05, 1.0)
    for c in range(4):
        value, size = detection.state[c], detection.state[W + c % 2]
        end.fast_miss[c] += surprise * (min(abs(value - fast[c]) / size, 1.0) - end.fast_miss[c])
        end.slow_miss[c] += surprise * (min(abs(value - slow[c]) / size, 1.0) - end.slow_miss[c])
        end.clear[c] += freshness * (value - end.clear[c])
        velocity = (value - end.last.state[c]) / elapsed
        for k in range(STEPS - 1, -1, -1):
            end.steps[k, c] = end.steps[k - 1, c] if k and end.hits > 2 else velocity
    end.clear_age = (end.clear_age + elapsed) * (1 - freshness)
    for pace, trend in enumerate(_trends(end)):
        kept = max(math.exp(-elapsed / MEMORY[pace]), LEAST_KEPT[pace])
        _refit(trend, detection.state, elapsed, kept, 1 - SHYNESS[pace] * (1 - clearness))

    end.density += quick * (min(interval / elapsed, 1.0) - end.density)
    end.recent_score += quick * (detection.relative_score - end.recent_score)
    end.usual_score += steady * (detection.relative_score - end.usual_score)
    end.best_score = max(end.best_score, detection.relative_score)
    end.usual_cover += steady * (detection.covered - end.usual_cover)
    begin_occlusion(end.occlusion, detection)
    _vote(end, detection)
    _follow_appearance(end, detection, min(elapsed, interval))
    end.last = detection


@subroutine
def _refit(trend: Record, state: Array, elapsed: float, kept: float, weight: float) -> None:
    trend.weight = trend.weight * kept + weight
    share = weight / trend.weight
    lead = trend.lag + elapsed
    variance = trend.variance + share * lead * lead
    for c in range(CHANNELS):
        offset = state[c] - trend.mean[c]
        trend.slope[c] = (trend.slope[c] * trend.variance + share * lead * offset) / variance
        trend.mean[c] += share * offset
    trend.lag, trend.variance = lead * (1 - share), variance * (1 - share)


@subroutine
def _follow_appearance(end: Record, detection: Record, seconds: float) -> None:
    if not detection.has_descriptor:
        return
    if end.descriptor_weight:
        end.descriptor_count = min(end.descriptor_count + 1, 15)
        miss = distance(end.descriptor, detection.descriptor)
        end.descriptor_miss += (miss - end.descriptor_miss) / end.descriptor_count
    weight = 0.02 + clearness_of(detection) ** 2
    end.descriptor_weight = end.descriptor_weight * (1 - min(weight * seconds / DESCRIPTOR_MEMORY, 0.2)) + weight
    share = np.float32(weight / end.descriptor_weight)
    for i in range(DESCRIPTOR):
        end.descriptor[i] = (
            end.descriptor[i] + share * (detection.descriptor[i] - end.descriptor[i])
            if share < 1
            else detection.descriptor[i]
        )


@subroutine
def _is_also(detection: Record, label: int) -> bool:
    """Whether the detector gave the same object this label too."""
    return detection.labels & ~label_bit(detection.label) & label_bit(label) != 0


@subroutine
def same_label(tail: Record, head: Record) -> bool:
    return tail.label == head.label or _is_also(head.last, tail.label) or _is_also(tail.last, head.label)


@subroutine
def _vote(end: Record, detection: Record) -> None:
    label = detection.label
    if label != end.label and _is_also(detection, end.label):  # it counts against the label, but is no other object
        end.label, end.votes, end.dissent = (end.label, end.votes - 1, 0) if end.votes > 1 else (label, 1, 0)
    elif label == end.label:
        end.votes, end.dissent = min(end.votes + 1, MOST_VOTES), 0
    elif end.votes > 1:
        end.votes, end.dissent = end.votes - 1, end.dissent + 1
    else:
        end.label, end.dissent = label, 0


@subroutine
def labels_agree(tail: Record, head: Record) -> bool:
    """Whether two tracklets can be one object: they are of one class, or one side is too short to be sure of."""
    if same_label(tail, head):
        return True
    return min(tail.votes + tail.dissent, head.votes + tail.dissent) <= LABEL_PATIENCE


@subroutine
def move_box(values: Array, warp: Warp, is_position: bool) -> None:
    values[X], values[Y], values[W], values[H] = warped(box_of(values), warp, is_position)


@subroutine
def carry(end: Record, scenes: Array, frame: int) -> None:
    """Bring an end into another frame's coordinates, following the camera."""
    warp = warp_between(scenes, end.last.frame, frame)
    end.last.frame = frame
    if warp != STILL:
        move_end(end, warp)


@subroutine
def move_end(end: Record, warp: Warp) -> None:
    carry_kinematics(end.kinematics, box_of(end.last.state), warp, end.hits)
    move_box(end.last.state, warp, True)
    move_box(end.clear, warp, True)
    move_box(end.occlusion.box, warp, True)
    move_box(end.occlusion.host, warp, True)
    move_box(end.box_edges.anchor, warp, True)
    for k in range(SNAPSHOTS):
        move_box(end.box_edges.snapshots[k].box, warp, True)
    for trend in _trends(end):
        move_box(trend.mean, warp, True)
        move_box(trend.slope, warp, False)
    for k in range(STEPS):
        move_box(end.steps[k], warp, False)
