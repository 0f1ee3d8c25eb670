"""What the live tracks say of the scene as a whole: who comes and goes, how restless they are, and how they score.

On a stage nobody leaves, so a box that turns up is someone who was hidden. At a door or a nest, it is someone new.
"""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import H, Record, W, X, Y

HISTORY = 6.0  # seconds of a track's life that count
SETTLED, GONE = 0.25, 0.5  # seconds: of being sure, from which a track counts; unseen, from which it has gone
OPEN_MARGIN, OPEN_OVERLAP = 0.5, 0.1  # box sizes from the border, and overlap with others, of a box in the open

POPULATION = np.dtype(
    [
        ("present", "f8"),  # the number of objects in sight. The means below are over them
        ("history", "f8"),  # seconds for which the oldest has been followed
        ("turnover", "f8"),  # the mean share of that time for which one was not there yet
        ("arrivals", "f8"),  # the share that turned up in the open, after the oldest
        ("departures", "f8"),  # the share of all remembered objects that went out of sight in the open
        ("restlessness", "f8"),  # the mean miss of a straight course, in box sizes
        ("jitter", "f8"),  # the mean miss in size, which is mostly the detector's
        ("score", "f8"),  # the mean relative score
    ]
)


@subroutine
def is_in_the_open(detection: Record) -> bool:
    margins = detection.margins
    return min(margins[0], margins[1], margins[2], margins[3]) > OPEN_MARGIN and detection.crowded < OPEN_OVERLAP


@subroutine
def take_census(out: Record, tracks: Array, tails: Array, stamp: float) -> None:
    oldest = 0.0
    for tail in tails:
        oldest = max(oldest, tail.span)
    history, remembered = min(oldest, HISTORY), 0
    present = turnover = arrivals = departures = restlessness = jitter = score = 0.0
    for i in range(len(tracks)):
        tail = tails[i]
        if tracks[i].sure_for < SETTLED:
            continue
        remembered += 1
        if stamp - tail.last.stamp > max(GONE, 2 * tail.span / tail.hits):
            departures += is_in_the_open(tail.last)
            continue
        present += 1
        turnover += 1 - min(tail.span, history) / max(history, SETTLED)
        arrivals += tracks[i].began_in_the_open and tail.span < history - GONE
        restlessness += tail.slow_miss[X] + tail.slow_miss[Y]
        jitter += tail.slow_miss[W] + tail.slow_miss[H]
        score += tail.usual_score
    share = 1 / max(present, 1.0)
    out.present, out.history, out.departures = present, history, departures / max(remembered, 1)
    out.turnover, out.arrivals, out.score = turnover * share, arrivals * share, score * share
    out.restlessness, out.jitter = restlessness * share, jitter * share
