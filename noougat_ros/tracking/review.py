"""A second look at a window's tracks, wherever ALT's passes forwards and backwards disagree.

A pass decides a crossing as the objects meet, and its mistakes mostly differ from those of a pass that comes from the
other side. At each disagreement, two tracks may swap their futures. They do if that agrees better with both passes over
the seconds around it, and with what the network says of the whole pasts and futures (`probes.py`).
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .alt import EdgeScorer
from .chains import scene_at
from .probes import ACROSS, FUTURE_A, FUTURE_B, PARTED, PAST_A, PAST_B, Prober
from .settings import SLACK
from .tracklets import clearness_of

ROUNDS = 4
MEMORY, REACH = 1.0, 4.0  # seconds from a cut: in which a detection's vote fades by e, and at which it ends
APART = 2.0  # seconds between two changes to a track in one round
FEWEST = 5  # detections of a track that is worth a look
SUREST = 0.01  # how near to 0 or 1 a probe's probability counts

# The evidence for a swap, as log odds beside the votes
PROBE_WEIGHTS = np.array([0.0, 0.37, 0.27])  # of the links' log odds. ACROSS only says what the rules forbid
RELUCTANCE = 0.1


@kernel
def _track_numbers(links: Array, offset: int) -> Array:
    """For each detection, the index of the first in its chain."""
    numbers = np.arange(len(links))
    for i in range(len(links)):
        if links[i].previous >= offset:
            numbers[i] = numbers[links[i].previous - offset]
    return numbers


@subroutine
def _around(index: int, frame: int, detections: Array, links: Array) -> tuple[int, int]:
    """The last of a detection's chain before a frame and its first from then on, or -1 for either."""
    offset = detections[0].serial
    before, after = (index, links[index].next - offset) if detections[index].frame < frame else (-1, index)
    if before < 0:
        before = links[index].previous - offset
    while after >= 0 and detections[after].frame < frame:
        before, after = after, links[after].next - offset
    return max(before, -1), max(after, -1)


@kernel
def _crossings(detections: Array, links: Array, others: Array, tracks: Array, wanted: Array, max_gap: float) -> Array:
    """The swaps that would make a link that `others` have and `links` lack, if it joins a `wanted` track."""
    rows, count, offset = np.empty((len(others), 4), np.int64), 0, detections[0].serial
    sizes = np.zeros(len(links), np.int64)
    for track in tracks:
        sizes[track] += 1
    for later in range(len(links) - len(others), len(links)):
        earlier = others[later + len(others) - len(links)].previous - offset
        if (
            earlier < 0
            or tracks[earlier] == tracks[later]
            or min(sizes[tracks[earlier]], sizes[tracks[later]]) < FEWEST
        ):
            continue
        row, cut = rows[count], detections[later]
        row[PAST_A], row[FUTURE_A] = _around(earlier, cut.frame, detections, links)
        row[PAST_B], row[FUTURE_B] = _around(later, cut.frame, detections, links)
        gap = cut.stamp - detections[row[PAST_A]].stamp
        if min(row[PAST_B], row[FUTURE_A]) >= 0:
            gap = max(gap, detections[row[FUTURE_A]].stamp - detections[row[PAST_B]].stamp)
        count += gap <= max_gap and (wanted[tracks[earlier]] or wanted[tracks[later]])
    return rows[:count]


@subroutine
def _tally(
    counts: Array, start: int, sign: float, onward: bool, stamp: float, detections: Array, links: Array, passes: Array
) -> float:
    """Add a past's weight to the `counts` of its detections' tracks in each pass, or sum a future's against them."""
    total = 0.0
    while start >= 0 and abs(detections[start].stamp - stamp) < REACH:
        one = detections[start]
        weight = sign * math.exp(-abs(one.stamp - stamp) / MEMORY) * (0.1 + clearness_of(one))
        for k in range(len(passes)):
            if onward:
                total += weight * counts[k, passes[k, start]]
            else:
                counts[k, passes[k, start]] = counts[k, passes[k, start]] + weight if sign else 0.0
        start = (links[start].next if onward else links[start].previous) - detections[0].serial
    return total


@kernel
def _votes(crossings: Array, detections: Array, links: Array, passes: Array, scenes: Array) -> Array:
    """How many more pairs of detections each swap puts together as the passes do. Two whole tracks make about 2."""
    votes, counts = np.zeros(len(crossings)), np.zeros(passes.shape)
    for row, crossing in enumerate(crossings):
        cut = detections[crossing[FUTURE_B]]
        for part, sign in ((PAST_A, 1), (PAST_B, -1), (FUTURE_B, 1), (FUTURE_A, -1), (PAST_A, 0), (PAST_B, 0)):
            votes[row] += _tally(counts, crossing[part], sign, part % 2 == 1, cut.stamp, detections, links, passes)
        votes[row] *= (scene_at(scenes, cut.frame).interval / MEMORY) ** 2
    return votes


def _evidence(crossings: Array, probabilities: Array, votes: Array) -> Array:
    present = (crossings[:, [PAST_A, PAST_B], None] >= 0) & (crossings[:, None, [FUTURE_A, FUTURE_B]] >= 0)
    signs, held = present * [[-1, 1], [1, -1]], probabilities.clip(SUREST, 1 - SUREST)
    evidence = np.einsum("nptu,ntu,p->n", np.log(held / (1 - held)), signs, PROBE_WEIGHTS)
    forbidden = ((probabilities[:, ACROSS] == 0) & (signs > 0)).any((1, 2))
    return np.where(forbidden, -np.inf, evidence + votes - RELUCTANCE)


def _swap(crossing: Array, sureness: Array, links: Array, offset: int) -> None:
    past_a, future_a, past_b, future_b = crossing.tolist()
    for past, future, sure in ((past_a, future_b, sureness[0, 1]), (past_b, future_a, sureness[1, 0])):
        if past >= 0:
            links["next"][past] = future + offset if future >= 0 else -1
        if future >= 0:
            links["previous"][future], links["sure"][future] = past + offset if past >= 0 else -1, sure


def review(
    scorer: EdgeScorer, detections: Array, links: Array, scenes: Array, window: Array, backward: Array, max_age: float
) -> bool:
    """Mend the forward pass's `links`, and return whether any changed.

    The detections begin before the window, whose scenes are `window`, and `backward` runs beside those within it.
    """
    offset, past = int(detections["serial"][0]), len(links) - len(backward)
    tracks, prober = _track_numbers(links, offset), Prober(scorer, detections, links, scenes, window)
    passes = np.stack([tracks, np.r_[:past, past + _track_numbers(backward, offset + past)]])
    wanted, changed = np.ones(len(links), bool), False
    latest = window["stamp"][-1] - PARTED  # a later cut has no future yet that the forward pass did not see
    for _ in range(ROUNDS):
        crossings = _crossings(detections, links, backward, tracks, wanted, max_age + SLACK)
        crossings = crossings[detections["stamp"][crossings[:, FUTURE_B]] <= latest]
        probabilities = prober.probabilities(crossings)
        evidence = _evidence(crossings, probabilities, _votes(crossings, detections, links, passes, scenes))
        busy: set[tuple[int, int]] = set()
        swapped = []
        for row in np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence > 0)]:
            past_a, future_a, past_b, future_b = crossing = crossings[row]
            spell = math.floor(2 * detections["stamp"][future_b] / APART)
            own = {(tracks[i], spell + step) for i in (past_a, future_b) for step in (-1, 0, 1)}
            intact = max(links["next"][past_a] - offset, -1) == future_a
            intact &= max(links["previous"][future_b] - offset, -1) == past_b
            if intact and not own & busy:
                _swap(crossing, probabilities[row, ACROSS], links, offset)
                busy |= own
                swapped += [i for i in crossing if i >= 0]
        if not swapped:
            break
        tracks, wanted, changed = _track_numbers(links, offset), np.zeros(len(links), bool), True
        wanted[tracks[swapped]] = True
    return changed
