"""A tracklet's four sides, each with its own habits.

A box's sides are not alike. Feet stay on the floor while arms fly about, so the bottom may be ten times as steady as
the top, and it tells who is in front. Where objects overlap, a detector takes some sides from one and some from the
other, so these memories pass over a side that jumps.
"""

import math

import numpy as np

from noougat_ros.core.compiling import subroutine

from .boxes import Box, H, Record, W, X, Y, box_of

LEFT, TOP, RIGHT, BOTTOM = range(4)
FINEST = 0.002  # box sizes: smaller errors are all alike
FIRST_MISS = 0.03  # box sizes
HABIT_MEMORY = 1.0  # seconds
SNAPSHOTS, SNAPSHOT_SPACING = 8, 0.14  # seconds

SNAPSHOT = np.dtype([("box", "f8", 4), ("floor", "f8"), ("weight", "f8")])

BOX_EDGES = np.dtype(
    [
        ("held_miss", "f8", 4),  # each side's typical distance from where it last was, in box sizes
        ("trend_miss", "f8", 4),  # and from the medium trend
        ("anchor", "f8", 4),  # a box that follows only the believable sides
        ("anchor_age", "f8", 4),  # seconds since each side last did
        ("snapshots", SNAPSHOT, SNAPSHOTS),  # newest first
        ("since_snapshot", "f8"),
    ]
)


@subroutine
def side(box: Box, which: int) -> float:
    return box[which % 2] + box[W + which % 2] * (0.5 if which >= RIGHT else -0.5)


@subroutine
def side_miss(expected: Box, found: Box, which: int) -> float:
    size = W + which % 2
    return FINEST + 2 * abs(side(found, which) - side(expected, which)) / (expected[size] + found[size])


@subroutine
def begin_box_edges(box_edges: Record, detection: Record, clearness: float) -> None:
    for c in range(4):
        box_edges.held_miss[c] = box_edges.trend_miss[c] = FIRST_MISS
        box_edges.anchor[c], box_edges.anchor_age[c] = detection.state[c], 0.0
    for k in range(SNAPSHOTS):
        _snap(box_edges.snapshots[k], detection, 0.0)
    box_edges.snapshots[0].weight, box_edges.since_snapshot = 0.05 + clearness, 0.0


@subroutine
def _snap(snapshot: Record, detection: Record, weight: float) -> None:
    snapshot.floor, snapshot.weight = detection.floor, weight
    for c in range(4):
        snapshot.box[c] = detection.state[c]


@subroutine
def anchor_of(box_edges: Record, last: Record, detection: Record) -> Box:
    """The anchor, moved with the floor since the last detection."""
    box = box_of(box_edges.anchor)
    return box[X], box[Y] + detection.floor - last.floor, box[W], box[H]


@subroutine
def tolerance(box_edges: Record, which: int, gap: float, interval: float) -> float:
    """How far a side may believably be from the anchor's, in box sizes."""
    return box_edges.held_miss[which] * math.sqrt((box_edges.anchor_age[which] + gap) / interval)


@subroutine
def _typical(usual: float, value: float, share: float) -> float:
    """Moves towards the median, by ratios."""
    step = 2 * share * (value - usual) / (value + usual)
    return usual * (1 + step) if step > 0 else usual / (1 - step)


@subroutine
def _anchored_side(
    box_edges: Record, anchor: Box, found: Box, which: int, gap: float, interval: float, trust: float
) -> float:
    excess = side_miss(anchor, found, which) / (4 * tolerance(box_edges, which, gap, interval))
    gain = trust / (1 + excess**4)
    box_edges.anchor_age[which] = (box_edges.anchor_age[which] + gap) * (1 - gain)
    return side(anchor, which) + gain * (side(found, which) - side(anchor, which))


@subroutine
def follow_box_edges(
    box_edges: Record, last: Record, detection: Record, trend: Box, hits: int, interval: float, clearness: float
) -> None:
    gap, found, anchor = (
        abs(detection.stamp - last.stamp),
        box_of(detection.state),
        anchor_of(box_edges, last, detection),
    )
    trust = 0.3 + 0.6 * clearness
    left = _anchored_side(box_edges, anchor, found, LEFT, gap, interval, trust)
    top = _anchored_side(box_edges, anchor, found, TOP, gap, interval, trust)
    right = _anchored_side(box_edges, anchor, found, RIGHT, gap, interval, trust)
    low = _anchored_side(box_edges, anchor, found, BOTTOM, gap, interval, trust)
    box_edges.anchor[X], box_edges.anchor[W] = (left + right) / 2, max(right - left, found[W] / 3)
    box_edges.anchor[Y], box_edges.anchor[H] = (top + low) / 2, max(low - top, found[H] / 3)

    share = max(min(interval / HABIT_MEMORY, 0.15) * (0.5 + clearness), 1.5 / hits) * min(1.5 * interval / gap, 1.0)
    for c in range(4):
        box_edges.held_miss[c] = _typical(box_edges.held_miss[c], side_miss(box_of(last.state), found, c), share)
        box_edges.trend_miss[c] = _typical(box_edges.trend_miss[c], side_miss(trend, found, c), share)

    box_edges.since_snapshot += gap
    if box_edges.since_snapshot >= SNAPSHOT_SPACING:
        for k in range(SNAPSHOTS - 1, 0, -1):
            box_edges.snapshots[k] = box_edges.snapshots[k - 1]
            box_edges.snapshots[k].weight *= 0.85
        _snap(box_edges.snapshots[0], detection, 0.05 + clearness)
        box_edges.since_snapshot = 0.0
