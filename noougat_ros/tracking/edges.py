"""What the association network is told of each possible link from a tail to a head, in box sizes and seconds."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .appearance import distance as descriptor_distance
from .box_edges import BOTTOM, LEFT, RIGHT, SNAPSHOTS, TOP, anchor_of, side, side_miss, tolerance
from .boxes import (
    GLOBAL_X,
    GLOBAL_Y,
    Box,
    H,
    Record,
    W,
    X,
    Y,
    box_of,
    change,
    clamp,
    giou,
    intersection,
    iou,
    rough_log,
    shifted,
)
from .features import GAIN, camera_rate, layout, log_miss
from .imm import variance_after
from .tracklets import FAST, LONG, MEDIUM, SLOW, believed, level, predicted, same_label

STILLEST_MISS = 0.01  # box sizes

RESIDUAL = layout("x", "y", "width", "height", "top", "bottom", "stature", "iou")
OFFSET = layout("x", "y", "iou")
APPEARANCE = layout(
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

SIDES = layout("top", "bottom", "top_surprise", "bottom_surprise", "flank_surprise", "other_flank_surprise")
"""Logs of the sides' distances: in box sizes, and against each side's habit."""
FAMILIARITY = layout("exact_bottom", "bottom", "bottom_on_floor", "top", "height", "width")
"""Logs of the share of a tracklet's snapshots that a box is like."""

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
    # The same, allowing for the global shift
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
    ("looks", APPEARANCE),
    ("held_sides", SIDES),
    ("trend_sides", SIDES),
    ("anchor_sides", SIDES),
    "slow_bottom",
    "clear_bottom",
    "anchor_drop",
    ("familiarity", FAMILIARITY),
    # Against where the tail would be if it hid behind another box
    ("sheltered", OFFSET),
    "behind_host",
    "like_host",
    # How far the camera's motion has carried the tail in the last frame, and how much of that was sudden
    ("camera_shift", 2),
    ("camera_jolt", 2),
    # Against the physical estimate, and in its standard deviations
    ("course", OFFSET),
    ("course_surprise", 2),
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
def with_global_motion(end: Record, trend: Record, seconds: float, state: Array) -> Box:
    """The trend's prediction, moved by as much as the whole scene has strayed from its own."""
    right = state[GLOBAL_X] - level(trend, GLOBAL_X) - trend.slope[GLOBAL_X] * seconds
    down = state[GLOBAL_Y] - level(trend, GLOBAL_Y) - trend.slope[GLOBAL_Y] * seconds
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
def _camera_cues(out: Record, state: Array, scene: Record) -> None:
    """An estimate of the camera's motion may fail, or suit only the background: these let the network undo it."""
    for c in (X, Y):
        latest, scale = camera_rate(scene.camera_rate, state, c), GAIN * scene.interval / state[W + c]
        out.camera_shift[c] = latest * scale
        out.camera_jolt[c] = (latest - camera_rate(scene.steady_camera_rate, state, c)) * scale


@subroutine
def _appearance_cues(out: Record, tail: Record, head: Record, selves: Record, strangers: Record) -> None:
    """All are faded out where the embeddings do not tell an object from the others, so that such ones do no harm."""
    spread = math.sqrt(selves.variance + strangers.variance + 0.02)
    contrast = (strangers.mean - selves.mean) / spread
    known = clamp(2 * contrast - 1, 0.0, 1.0)
    usual = descriptor_distance(tail.descriptor, head.descriptor)
    out.known, out.contrast = known, known * min(contrast, 6.0) / 2
    out.usual_to_strangers = known * (usual - strangers.mean) / math.sqrt(strangers.variance + 0.02)
    out.usual_to_selves = known * (usual - selves.mean) / spread
    out.usual_to_own = known * 3 * (usual - tail.descriptor_miss) * (tail.descriptor_count > 1)
    if tail.last.has_descriptor and head.last.has_descriptor:
        last = descriptor_distance(tail.last.descriptor, head.last.descriptor)
        out.last_to_strangers = known * (last - strangers.mean) / math.sqrt(strangers.variance + 0.02)
        out.last_to_selves = known * (last - selves.mean) / spread
    out.thinness = known * (1 / (0.5 + tail.descriptor_weight) + 1 / (0.5 + head.descriptor_weight))


@subroutine
def _side_cues(out: Record, expected: Box, found: Box, habits: Box) -> None:
    top, low = side_miss(expected, found, TOP), side_miss(expected, found, BOTTOM)
    left, right = side_miss(expected, found, LEFT) / habits[LEFT], side_miss(expected, found, RIGHT) / habits[RIGHT]
    out.top, out.bottom = log_miss(top), log_miss(low)
    out.top_surprise, out.bottom_surprise = rough_log(top / habits[TOP]), rough_log(low / habits[BOTTOM])
    out.flank_surprise, out.other_flank_surprise = rough_log(min(left, right)), rough_log(max(left, right))


@subroutine
def _familiarity(out: Record, box_edges: Record, new: Record) -> None:
    found = box_of(new.state)
    scale, total = 1 / found[H], 0.0
    exact = low = on_floor = top = height = width = 0.0
    for k in range(SNAPSHOTS):
        snapshot = box_edges.snapshots[k]
        box, weight = box_of(snapshot.box), snapshot.weight
        drop, sunk = (side(found, BOTTOM) - side(box, BOTTOM)) * scale, (new.floor - snapshot.floor) * scale
        total += weight
        exact += weight / (1 + (drop / 0.008) ** 2)
        low += weight / (1 + (drop / 0.04) ** 2)
        on_floor += weight / (1 + ((drop - sunk) / 0.015) ** 2)
        top += weight / (1 + (((side(found, TOP) - side(box, TOP)) * scale - sunk) / 0.02) ** 2)
        height += weight / (1 + ((box[H] * scale - 1) / 0.025) ** 2)
        width += weight / (1 + ((box[W] / found[W] - 1) / 0.08) ** 2)
    out.exact_bottom, out.bottom = rough_log(4 * exact / total + 0.02), rough_log(3 * low / total + 0.02)
    out.bottom_on_floor, out.top = rough_log(4 * on_floor / total + 0.02), rough_log(4 * top / total + 0.02)
    out.height, out.width = rough_log(4 * height / total + 0.02), rough_log(4 * width / total + 0.02)


@subroutine
def _box_edge_cues(out: Record, tail: Record, head: Record, medium: Box, slow: Box, interval: float) -> None:
    box_edges, old, new = tail.box_edges, tail.last, head.last
    gap, found = new.stamp - old.stamp, box_of(new.state)
    anchor, other = anchor_of(box_edges, old, new), box_of(head.box_edges.anchor)
    _side_cues(out.held_sides, box_of(old.state), found, box_of(box_edges.held_miss))
    _side_cues(out.trend_sides, medium, found, box_of(box_edges.trend_miss))
    tolerances = (
        tolerance(box_edges, LEFT, gap, interval),
        tolerance(box_edges, TOP, gap, interval),
        tolerance(box_edges, RIGHT, gap, interval),
        tolerance(box_edges, BOTTOM, gap, interval),
    )
    _side_cues(out.anchor_sides, anchor, other, tolerances)
    out.slow_bottom = log_miss(side_miss(slow, found, BOTTOM))
    out.clear_bottom = log_miss(side_miss(box_of(tail.clear), box_of(head.clear), BOTTOM))
    out.anchor_drop = 4 * GAIN * (side(other, BOTTOM) - side(anchor, BOTTOM)) / found[H]
    _familiarity(out.familiarity, box_edges, new)


@subroutine
def _course_cues(out: Record, tail: Record, course: Box, found: Box, gap: float) -> None:
    """Of each two opposite sides, the one that fits better counts: the other may be hidden."""
    _offset(out.course, course, found)
    if tail.hits > 1:
        for axis in (X, Y):
            least = math.inf
            for c in (axis, axis + 2):
                one = tail.kinematics.sides[c]
                least = min(
                    least, (side(found, c) - side(course, c)) ** 2 / (variance_after(one, gap) + one.noise + 1e-30)
                )
            out.course_surprise[axis] = rough_log(least + 0.5) / 2


@subroutine
def describe_edge(out: Record, tail: Record, head: Record, scene: Record, course: Box, distance: float) -> None:
    """Both ends must be in the same frame's coordinates. `course` is the tail's physical estimate for then."""
    old, new, interval, slope = tail.last, head.last, scene.interval, scene.ground.slope
    gap, found = new.stamp - old.stamp, box_of(new.state)
    medium_time, slow_time = believed(gap, interval, MEDIUM), believed(gap, interval, SLOW)
    fast, slow = predicted(tail, tail.fast, believed(gap, interval, FAST)), predicted(tail, tail.slow, slow_time)
    _residual(out.last, box_of(old.state), found, slope)
    _residual(out.fast, fast, found, slope)
    medium = predicted(tail, tail.medium, medium_time)
    _residual(out.medium, medium, found, slope)
    _residual(out.slow, slow, found, slope)
    _offset(out.long, predicted(tail, tail.long, believed(gap, interval, LONG)), found)
    _residual(out.clear, box_of(tail.clear), box_of(head.clear), slope)
    if tail.hits > 2:
        for c in range(4):
            size = found[W + c % 2]
            out.fast_surprise[c] = abs(found[c] - fast[c]) / size / (tail.fast_miss[c] + STILLEST_MISS)
            out.slow_surprise[c] = abs(found[c] - slow[c]) / size / (tail.slow_miss[c] + STILLEST_MISS)

    right, down = new.state[GLOBAL_X] - old.state[GLOBAL_X], new.state[GLOBAL_Y] - old.state[GLOBAL_Y]
    _offset(out.crowd_last, shifted(box_of(old.state), right, down), found)
    _offset(out.crowd_medium, with_global_motion(tail, tail.medium, medium_time, new.state), found)
    _offset(out.crowd_slow, with_global_motion(tail, tail.slow, slow_time, new.state), found)
    _residual(out.slow_means, box_of(tail.slow.mean), box_of(head.slow.mean), slope)
    _residual(out.long_means, box_of(tail.long.mean), box_of(head.long.mean), slope)
    _box_edge_cues(out, tail, head, medium, slow, interval)
    _course_cues(out, tail, course, found, gap)
    _offset(out.sheltered, box_of(tail.occlusion.box), found)
    if tail.occlusion.cover:
        out.behind_host = 2 * intersection(box_of(tail.occlusion.host), found) / (found[W] * found[H])
        out.like_host = 2 * iou(box_of(tail.occlusion.host), found)
    if scene.has_camera:
        _camera_cues(out, new.state, scene)
    _backward_cues(out, tail, head, gap, interval)
    _direction_cues(out, tail, head, gap)
    if tail.descriptor_weight and head.descriptor_weight and min(scene.selves.count, scene.strangers.count) >= 3:
        _appearance_cues(out.looks, tail, head, scene.selves, scene.strangers)

    out.gap = 4 * gap
    out.missed_frames = math.sqrt(max(gap / interval - 1.01, 0.0))
    out.score_change = GAIN * (new.relative_score - old.relative_score)
    out.score_surprise = GAIN * abs(new.relative_score - (old.relative_score + tail.recent_score) / 2)
    out.score_against_usual = GAIN * (head.usual_score - tail.usual_score)
    out.cover_change = 4 * abs(new.covered - old.covered)
    out.other_label = 2.0 * (not same_label(tail, head))
    out.distance = distance
    _face_one_way(out, out.last.x < 0)


@subroutine
def _face_one_way(out: Record, leftward: bool) -> None:
    """Mirror a leftward link, since left and right are alike."""
    if leftward:
        for residual in (out.last, out.fast, out.medium, out.slow, out.clear, out.slow_means, out.long_means):
            residual.x = -residual.x
        for offset in (
            out.long,
            out.crowd_last,
            out.crowd_medium,
            out.crowd_slow,
            out.back_medium,
            out.back_slow,
            out.sheltered,
            out.course,
        ):
            offset.x = -offset.x
        for pair in (out.velocity_change, out.camera_shift, out.camera_jolt):
            pair[X] = -pair[X]
