"""The right answers: whose each detection is, and which edges of a graph are true links."""

import numpy as np

from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.detector import corner_iou
from noougat_ros.tracking.compiling import kernel
from noougat_ros.tracking.detections import NOBODY, TRUTH, UNKNOWN
from noougat_ros.tracking.rounding import match
from noougat_ros.tracking.tracklets import IDENTITY_PATIENCE
from noougat_ros.tracking.tracks import Array

LEAST_IOU = 0.35
SENIORITY = 3.0  # seconds of gap that a second of following an object makes up for


def identify(found: Boxes, truth: Array, scored: Array, ignore: Boxes) -> Array:
    """A TRUTH record for each detection, by one-to-one matching in each frame.

    Of two boxes on one object, the stronger is preferred, and a simulated box prefers the object that it came from.
    """
    boxes = np.ascontiguousarray(found.boxes)
    strength = found.scores / max(found.scores.max(initial=0), 1)
    rows, cells, overlaps, weights = _pairs(boxes, found.frames, found.ids, strength, np.ascontiguousarray(truth))
    owners = match(rows, cells, weights, 0.0, scored.size)
    chosen = owners[cells] == rows
    rows, cells, overlaps = rows[chosen], cells[chosen], overlaps[chosen]

    answers = np.full(len(found), np.array((NOBODY, 0.0), TRUTH))
    starts = ignore.starts(len(truth))
    for frame in np.flatnonzero(np.diff(starts)):
        own = slice(*np.searchsorted(found.frames, [frame, frame + 1]))
        regions, centres = ignore.boxes[starts[frame] : starts[frame + 1], None], (boxes[own, :2] + boxes[own, 2:]) / 2
        answers["identity"][own][((regions[..., :2] < centres) & (centres < regions[..., 2:])).all(-1).any(0)] = UNKNOWN
    answers["identity"][rows] = np.where(scored.ravel()[cells], cells % scored.shape[1], UNKNOWN)
    answers["quality"][rows] = np.clip((overlaps - 0.2) / 0.5, 0, 1)
    return answers


@kernel
def _pairs(boxes: Array, frames: Array, sources: Array, strength: Array, truth: Array) -> tuple[Array, ...]:
    rows, cells = [0][:0], [0][:0]  # empty, and typed
    overlaps, weights = [0.0][:0], [0.0][:0]
    for row in range(len(boxes)):
        for column in range(truth.shape[1]):
            if np.isfinite(truth[frames[row], column, 0]):
                overlap = corner_iou(boxes[row], truth[frames[row], column])
                if overlap > LEAST_IOU:
                    rows.append(row)
                    cells.append(frames[row] * truth.shape[1] + column)
                    overlaps.append(overlap)
                    weights.append(overlap**2 + 0.4 * strength[row] * overlap + 0.15 * (sources[row] == column))
    return np.array(rows), np.array(cells), np.array(overlaps), np.array(weights)


@kernel
def grade(tails: Array, heads: Array, edge_tails: Array, edge_heads: Array, node_count: int) -> tuple[Array, Array]:
    """Targets for a graph's edges and nodes, NaN where either answer would do.

    An object's true link is its shortest, except that a track that has long followed it goes before a newcomer, even
    if it has just strayed to another. So the network learns to undo its own switches.
    """
    links, costs = np.zeros(len(edge_tails), np.float32), np.full(len(edge_tails), np.inf)
    for edge in range(1, len(links)):
        tail, head = tails[edge_tails[edge]], heads[edge_heads[edge]]
        if head.claim.identity >= 0 and tail.claim.identity == head.claim.identity:
            seniority = min(tail.claim.held, IDENTITY_PATIENCE) - tail.claim.strayed
            costs[edge] = head.last.stamp - tail.last.stamp - SENIORITY * seniority
    tail_taken, head_taken = np.zeros(len(tails), np.bool_), np.zeros(len(heads), np.bool_)
    for edge in np.argsort(costs, kind="mergesort")[: np.isfinite(costs).sum()]:
        if not (tail_taken[edge_tails[edge]] or head_taken[edge_heads[edge]]):
            links[edge] = tail_taken[edge_tails[edge]] = head_taken[edge_heads[edge]] = True

    links[0] = np.nan
    for edge in range(1, len(links)):
        if not (tail_taken[edge_tails[edge]] or head_taken[edge_heads[edge]]):
            tail, head = tails[edge_tails[edge]], heads[edge_heads[edge]]
            following = tail.last.truth.identity == head.last.truth.identity != NOBODY
            if following or tail.claim.identity < 0 or head.claim.identity == UNKNOWN:
                links[edge] = np.nan
    real = np.full(node_count, np.nan, np.float32)
    for j in range(len(heads)):
        if heads[j].claim.judged:
            real[j] = heads[j].claim.quality / heads[j].claim.judged
    return links, real
