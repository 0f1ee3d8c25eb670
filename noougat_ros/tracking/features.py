"""What the association network is told of each tracklet end (a node) and of each possible link (an edge).

Everything is in box sizes and seconds, so nothing depends on the image's resolution or on a frame rate.
"""

import math
from typing import Any

import numpy as np

from .boxes import Box, H, Record, W, X, Y, box_of, change, clamp, giou, iou, shifted
from .compiling import subroutine
from .detections import CROWD_X, CROWD_Y
from .looks import distance as look_distance
from .tracklets import FAST, LONG, MEDIUM, SLOW, believed, level, predicted
from .tracks import Array

GAIN = 8.0  # makes a typical residual about 1
STILLEST_MISS = 0.01  # box sizes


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


RESIDUAL = layout("x", "y", "width", "height", "top", "bottom", "stature", "iou")
OFFSET = layout("x", "y", "iou")
LOOKS = layout(
    "known",
    "contrast",
    "usual_to_strangers",
    "usual_to_selves",
    "usual_to_own",
    "last_to_strangers",
    "last_to_selves",
    "thinness",
)
"""All zero without embeddings."""

EDGE = layout(
    # The head's first box against where the tail would be
    ("last", RESIDUAL),
    ("fast", RESIDUAL),
    ("medium", RESIDUAL),
    ("slow", RESIDUAL),
    ("long", OFFSET),
    ("clear", RESIDUAL),
    ("fast_surprise", 4),
    ("slow_surprise", 4),
    # The same, allowing for the crowd's shift
    ("crowd_last", OFFSET),
    ("crowd_medium", OFFSET),
    ("crowd_slow", OFFSET),
    # The two tracklets' average boxes
    ("slow_means", RESIDUAL),
    ("long_means", RESIDUAL),
    # The tail's last box against where the head would have been; zero if the head is one detection
    ("back_medium", OFFSET),
    ("back_slow", OFFSET),
    ("velocity_change", 2),
    "motion_giou",
    "vdc",
    "vdc_speed",
    "gap",
    "missed_frames",
    "score_change",
    "score_surprise",
    "score_against_usual",
    "cover_change",
    "other_label",
    "distance",
    ("looks", LOOKS),
)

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
)


@subroutine
def _offset(out: Record, expected: Box, found: Box) -> None:
    out.x = GAIN * 2 * (found[X] - expected[X]) / (found[W] + expected[W])
    out.y = GAIN * 2 * (found[Y] - expected[Y]) / (found[H] + expected[H])
    out.iou = 2 * iou(expected, found)


@subroutine
def _residual(out: Record, expected: Box, found: Box, slope: float) -> None:
    """`stature` is the change of height that perspective, with the ground's `slope`, does not explain."""
    _offset(out, expected, found)
    out.width = GAIN * change(expected[W], found[W])
    out.height = GAIN * change(expected[H], found[H])
    out.top = 2 * abs(out.y - out.height / 2)
    out.bottom = 2 * abs(out.y + out.height / 2)
    out.stature = 2 * abs(out.height - slope * (out.y + out.height / 2))


@subroutine
def with_crowd(end: Record, trend: Record, seconds: float, state: Array) -> Box:
    """The trend's prediction, moved by as much as the crowd has strayed from its own."""
    right = state[CROWD_X] - level(trend, CROWD_X) - trend.slope[CROWD_X] * seconds
    down = state[CROWD_Y] - level(trend, CROWD_Y) - trend.slope[CROWD_Y] * seconds
    return shifted(predicted(end, trend, seconds), right, down)


@subroutine
def _direction_cues(out: Record, tail: Record, head: Record, gap: float) -> None:
    """NOOUGAT's VDC: the angle between the two headings. A lone detection's heading is the line that reaches it."""
    a, b = tail.last.state, head.last.state
    size = math.sqrt(a[W] * a[H])
    out_x, out_y = tail.medium.slope[X] / size, tail.medium.slope[Y] / size
    if head.hits > 1:
        in_x, in_y = -head.medium.slope[X] / size, -head.medium.slope[Y] / size
        out.velocity_change[X], out.velocity_change[Y] = in_x - out_x, in_y - out_y
    else:
        in_x, in_y = (b[X] - tail.medium.mean[X]) / size / gap, (b[Y] - tail.medium.mean[Y]) / size / gap
    speeds = math.sqrt((out_x * out_x + out_y * out_y) * (in_x * in_x + in_y * in_y))
    out.vdc = math.acos((out_x * in_x + out_y * in_y) / (speeds * (1 + 1e-9) + 1e-6)) - math.pi / 2
    out.vdc_speed = math.sqrt(speeds)


@subroutine
def _backward_cues(out: Record, tail: Record, head: Record, gap: float, interval: float) -> None:
    last = box_of(tail.last.state)
    if head.hits > 1:
        _offset(out.back_medium, last, predicted(head, head.medium, believed(gap, interval, MEDIUM)))
        _offset(out.back_slow, last, predicted(head, head.slow, believed(gap, interval, SLOW)))
    # SUSHI's motion GIoU meets half way; a side with no velocity stays put.
    share = 0.5 if (head.hits > 1) == (tail.hits > 1) else 1.0
    seconds = believed(gap * share, interval, SLOW)
    out.motion_giou = 2 * giou(predicted(tail, tail.slow, seconds), predicted(head, head.slow, seconds))


@subroutine
def _look_cues(out: Record, tail: Record, head: Record, selves: Record, strangers: Record) -> None:
    """All are faded out where the embeddings do not tell an object from the others, so that such ones do no harm."""
    spread = math.sqrt(selves.variance + strangers.variance + 0.02)
    contrast = (strangers.mean - selves.mean) / spread
    known = clamp(2 * contrast - 1, 0.0, 1.0)
    usual = look_distance(tail.look, head.look)
    out.known, out.contrast = known, known * min(contrast, 6.0) / 2
    out.usual_to_strangers = known * (usual - strangers.mean) / math.sqrt(strangers.variance + 0.02)
    out.usual_to_selves = known * (usual - selves.mean) / spread
    out.usual_to_own = known * 3 * (usual - tail.look_miss) * (tail.look_count > 1)
    if tail.last.has_look and head.last.has_look:
        last = look_distance(tail.last.look, head.last.look)
        out.last_to_strangers = known * (last - strangers.mean) / math.sqrt(strangers.variance + 0.02)
        out.last_to_selves = known * (last - selves.mean) / spread
    out.thinness = known * (1 / (0.5 + tail.look_weight) + 1 / (0.5 + head.look_weight))


@subroutine
def describe_edge(out: Record, tail: Record, head: Record, moment: Record, distance: float) -> None:
    """Both ends must be in the same frame's coordinates."""
    old, new, interval, slope = tail.last, head.last, moment.interval, moment.ground.slope
    gap, found = new.stamp - old.stamp, box_of(new.state)
    medium_time, slow_time = believed(gap, interval, MEDIUM), believed(gap, interval, SLOW)
    fast, slow = predicted(tail, tail.fast, believed(gap, interval, FAST)), predicted(tail, tail.slow, slow_time)
    _residual(out.last, box_of(old.state), found, slope)
    _residual(out.fast, fast, found, slope)
    _residual(out.medium, predicted(tail, tail.medium, medium_time), found, slope)
    _residual(out.slow, slow, found, slope)
    _offset(out.long, predicted(tail, tail.long, believed(gap, interval, LONG)), found)
    _residual(out.clear, box_of(tail.clear), box_of(head.clear), slope)
    if tail.hits > 2:
        for c in range(4):
            size = found[W + c % 2]
            out.fast_surprise[c] = abs(found[c] - fast[c]) / size / (tail.fast_miss[c] + STILLEST_MISS)
            out.slow_surprise[c] = abs(found[c] - slow[c]) / size / (tail.slow_miss[c] + STILLEST_MISS)

    right, down = new.state[CROWD_X] - old.state[CROWD_X], new.state[CROWD_Y] - old.state[CROWD_Y]
    _offset(out.crowd_last, shifted(box_of(old.state), right, down), found)
    _offset(out.crowd_medium, with_crowd(tail, tail.medium, medium_time, new.state), found)
    _offset(out.crowd_slow, with_crowd(tail, tail.slow, slow_time, new.state), found)
    _residual(out.slow_means, box_of(tail.slow.mean), box_of(head.slow.mean), slope)
    _residual(out.long_means, box_of(tail.long.mean), box_of(head.long.mean), slope)
    _backward_cues(out, tail, head, gap, interval)
    _direction_cues(out, tail, head, gap)
    if tail.look_weight and head.look_weight and min(moment.selves.count, moment.strangers.count) >= 3:
        _look_cues(out.looks, tail, head, moment.selves, moment.strangers)

    out.gap = 4 * gap
    out.missed_frames = math.sqrt(max(gap / interval - 1.01, 0.0))
    out.score_change = GAIN * (new.relative_score - old.relative_score)
    out.score_surprise = GAIN * abs(new.relative_score - (old.relative_score + tail.recent_score) / 2)
    out.score_against_usual = GAIN * (head.usual_score - tail.usual_score)
    out.cover_change = 4 * abs(new.covered - old.covered)
    out.other_label = 2.0 * (tail.label != head.label)
    out.distance = distance
    _face_one_way(out, out.last.x < 0)


@subroutine
def _face_one_way(out: Record, leftward: bool) -> None:
    """Mirror a leftward link, since left and right are alike."""
    if leftward:
        for residual in (out.last, out.fast, out.medium, out.slow, out.clear, out.slow_means, out.long_means):
            residual.x = -residual.x
        for offset in (out.long, out.crowd_last, out.crowd_medium, out.crowd_slow, out.back_medium, out.back_slow):
            offset.x = -offset.x
        out.velocity_change[X] = -out.velocity_change[X]


@subroutine
def describe_node(out: Record, end: Record, moment: Record, is_head: bool, room: float) -> None:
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
    out.size = 2 * change(moment.usual_size, math.sqrt(last.state[W] * last.state[H]))
    for c in (X, Y):
        size = last.state[W + c]
        out.margins[c] = 2 * (1 - min(last.margins[c], last.margins[c + 2]))
        out.leaving += end.medium.slope[c] / size * (last.margins[c] - last.margins[c + 2])
        out.fast_speed[c] = abs(end.fast.slope[c]) / size
        out.slow_speed[c] = 2 * abs(end.slow.slope[c]) / size
    for c in range(4):
        out.fast_miss[c], out.slow_miss[c] = 3 * GAIN * end.fast_miss[c], 3 * GAIN * end.slow_miss[c]
    out.interval = 4 * math.sqrt(moment.interval)
    out.peak_score = 3 * (1 - min(moment.peak_score, 1.0)) if moment.peak_score > 0 else 0.0
    out.floor_score = 2 * moment.floor_score
    out.support = 2 / (1 + moment.support / 2)
    out.unrest = 4 * moment.unrest
    out.has_camera = moment.has_camera
    out.perspective = moment.ground.slope


@subroutine
def squashed(records: Array, width: int) -> Array:
    """The records as a matrix, with large values tamed in place."""
    values = records.view(np.float32)
    for i in range(len(values)):
        value = min(max(values[i], np.float32(-100)), np.float32(100))
        values[i] = value / np.sqrt(np.float32(1) + abs(value))
    return values.reshape((len(records), width))
