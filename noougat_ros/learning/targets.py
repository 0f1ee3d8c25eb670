"""What the networks should answer: whose each detection is, and which edges of a graph are true links."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.detector import corner_iou
from noougat_ros.tracking.rounding import match
from noougat_ros.tracking.tracklets import clearness_of

LEAST_IOU = 0.35
SENIORITY = 3.0  # seconds of gap that a second of following an object makes up for
IDENTITY_PATIENCE = 0.8  # seconds in plain view for which a track may follow another object and be called back

UNKNOWN, NOBODY = -2, -1
TRUTH = np.dtype([("identity", "i8"), ("quality", "f8")])
"""Whose a detection is (or NOBODY, or UNKNOWN) and how well it fits, from 0 to 1."""

EVIDENCE = np.dtype([("truth", TRUTH), ("stamp", "f8"), ("interval", "f8"), ("clearness", "f8")])
"""What one detection says of its tracklet's identity. These are kept by the detections' serials."""

CLAIM = np.dtype([("identity", "i8"), ("last", "i8")] + [(n, "f8") for n in ("held", "strayed", "quality", "judged")])
"""Whose a tracklet is and for how many seconds, whose its last detection is, and its judged ones' summed quality."""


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
def note_evidence(evidence: Array, detections: Array, truth: Array, interval: float) -> None:
    """`truth` runs beside the boxes that the tracker was given."""
    for detection in detections:
        one = evidence[detection.serial]
        one.truth, one.stamp, one.interval = truth[detection.row], detection.stamp, interval
        one.clearness = clearness_of(detection)


@kernel
def claims_of(lasts: Array, lengths: Array, before: Array, evidence: Array) -> Array:
    """For tracklets with these last serials and numbers of detections. `before` gives each serial's predecessor."""
    claims: Array = np.zeros(len(lasts), CLAIM)
    for claim, last, length in zip(claims, lasts, lengths):  # noqa: B905 (Numba has no strict)
        chain = np.full(length, last)
        for k in range(length - 2, -1, -1):
            chain[k] = before[chain[k + 1]]
        claim.identity, claim.last = evidence[chain[0]].truth.identity, evidence[last].truth.identity
        for k in range(length):
            one = evidence[chain[k]]
            seconds, identity = (
                min(abs(one.stamp - evidence[chain[max(k - 1, 0)]].stamp), one.interval),
                one.truth.identity,
            )
            if identity != UNKNOWN:
                claim.quality, claim.judged = claim.quality + one.truth.quality, claim.judged + 1
            if identity == claim.identity != UNKNOWN:
                claim.held, claim.strayed = claim.held + seconds, 0.0
            elif identity >= 0:
                claim.strayed += seconds * (0.5 + 0.5 * one.clearness)
                if claim.identity < 0 or claim.strayed > min(claim.held, IDENTITY_PATIENCE):
                    claim.identity, claim.held, claim.strayed = identity, claim.strayed, 0.0
    return claims


@kernel
def grade(
    tails: Array, heads: Array, edge_tails: Array, edge_heads: Array, gaps: Array, node_count: int
) -> tuple[Array, Array]:
    """Targets for a graph's edges and nodes from its tracklets' claims, NaN where either answer would do.

    An object's true link is its shortest, except that a track that has long followed it goes before a newcomer, even
    if it has just strayed to another. So the network learns to undo its own switches.
    """
    links, costs = np.zeros(len(edge_tails), np.float32), np.full(len(edge_tails), np.inf)
    for edge in range(1, len(links)):
        tail, head = tails[edge_tails[edge]], heads[edge_heads[edge]]
        if head.identity >= 0 and tail.identity == head.identity:
            seniority = min(tail.held, IDENTITY_PATIENCE) - tail.strayed
            costs[edge] = gaps[edge] - SENIORITY * seniority
    tail_taken, head_taken = np.zeros(len(tails), np.bool_), np.zeros(len(heads), np.bool_)
    for edge in np.argsort(costs, kind="mergesort")[: np.isfinite(costs).sum()]:
        if not (tail_taken[edge_tails[edge]] or head_taken[edge_heads[edge]]):
            links[edge] = tail_taken[edge_tails[edge]] = head_taken[edge_heads[edge]] = True

    links[0] = np.nan
    for edge in range(1, len(links)):
        if not (tail_taken[edge_tails[edge]] or head_taken[edge_heads[edge]]):
            tail, head = tails[edge_tails[edge]], heads[edge_heads[edge]]
            following = tail.last == head.last != NOBODY
            if following or tail.identity < 0 or head.identity == UNKNOWN:
                links[edge] = np.nan
    real = np.full(node_count, np.nan, np.float32)
    for j in range(len(heads)):
        if heads[j].judged:
            real[j] = heads[j].quality / heads[j].judged
    return links, real
