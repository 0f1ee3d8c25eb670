"""What a detector's scores mean: their unit, and how high they go for a plain object of each class.

Both are learned from boxes that recur, since clutter on an empty road says nothing of what a real object scores. The
unit goes by their majority and the usual best is a quantile over time, so no outlier moves either.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import Record, clamp

FIRST_PEAK = 0.9  # the usual best, as a probability, until boxes have recurred
STREAK = 3  # frames for which a box must recur to count
CLASS_STREAK, ALONE = 0.8, 0.3  # and for its class: the seconds, and its greatest IoU with a stronger box
WEAK_CLASS = 0.8  # share of the detector's usual best, under which a class is judged by its own
UNIT_MEMORY = 5.0  # seconds
SLACK = 0.05  # by which a probability may lie outside 0 to 1
MOST = 0.56  # share of boxes outside that, for another unit. A tie goes to probabilities, so a freak makes none faint
SOME = 0.05  # and the share that will do if there are as many on each side, as with a classifier's margins
LOGITS, LEAST_PERCENT = 5.0, 20.0  # usual bests under which scores are logits, and from which percentages
SAMPLES, SAMPLE_SPACING = 256, 0.099  # of the frames' best scores; seconds
CLASSES = 100  # that have a usual best of their own; beyond it, the one unseen for longest makes way

PEAK = np.dtype(
    [
        ("label", "i8"),
        ("value", "f8"),  # the usual best, in the detector's unit
        ("count", "i8"),  # of samples so far
        ("sampled", "f8"),  # when the last was taken
        ("best", "f8"),  # in this frame
        ("second", "f8"),
        ("samples", "f8", SAMPLES),
    ]
)

SCALE = np.dtype(
    [
        ("votes", "f8"),  # of recent boxes
        ("outside", "f8"),  # the share of them that cannot be probabilities
        ("negative", "f8"),  # and the share that are below 0
        ("other_unit", "i8"),  # whether they are taken to be no probabilities
        ("overall", PEAK),
        ("class_count", "i8"),
        ("classes", PEAK, CLASSES),
    ]
)


@subroutine
def _is_no_probability(score: float) -> bool:
    return not -SLACK <= score <= 1 + SLACK


@subroutine
def _are_probabilities(scale: Record) -> bool:
    return not scale.other_unit


@subroutine
def _vote_on_unit(scale: Record, candidates: Array, interval: float) -> None:
    before = _are_probabilities(scale)
    scale.votes *= 1 - min(interval / UNIT_MEMORY, 0.1) * (len(candidates) > 0)
    for candidate in candidates:
        weight = 1.0 if candidate.streak >= STREAK else 0.05
        scale.votes += weight
        scale.outside += weight / scale.votes * (_is_no_probability(candidate.score) - scale.outside)
        scale.negative += weight / scale.votes * ((candidate.score < -SLACK) - scale.negative)
    margins = scale.negative > SOME and (scale.other_unit or scale.outside - scale.negative > SOME)
    scale.other_unit = margins or scale.outside > MOST
    if _are_probabilities(scale) != before:
        scale.overall.count = scale.class_count = 0


@subroutine
def _place_of(scale: Record, label: int) -> int:
    for place in range(scale.class_count):
        if scale.classes[place].label == label:
            return place
    return -1


@subroutine
def _enrol(scale: Record, label: int, stamp: float) -> int:
    place = scale.class_count
    if place < CLASSES:
        scale.class_count += 1
    else:
        place = 0
        for other in range(CLASSES):
            place = other if scale.classes[other].sampled < scale.classes[place].sampled else place
    peak = scale.classes[place]
    peak.label, peak.count, peak.sampled, peak.best, peak.second = label, 0, stamp, -np.inf, -np.inf
    return place


@subroutine
def _offer(peak: Record, score: float) -> None:
    peak.best, peak.second = max(peak.best, score), max(peak.second, min(peak.best, score))


@subroutine
def _sample(peak: Record, stamp: float) -> None:
    """The usual best is what a tenth of the samples exceed, and at least a second's worth or half of them."""
    if peak.best == -np.inf or (peak.count and 0 <= stamp - peak.sampled < SAMPLE_SPACING):
        return
    freak = peak.second > 1 and peak.best > 20 * peak.second
    peak.samples[peak.count % SAMPLES] = peak.second if freak else peak.best
    peak.count, peak.sampled = peak.count + 1, stamp
    count = min(peak.count, SAMPLES)
    highest = np.full(max(count // 10, min(count // 2, 10)) + 1, -np.inf)
    for i in range(count):
        value, place = peak.samples[i], len(highest) - 1
        if value > highest[place]:
            while place and highest[place - 1] < value:
                highest[place], place = highest[place - 1], place - 1
            highest[place] = value
    peak.value = highest[-1]


@subroutine
def follow_scores(scale: Record, candidates: Array, stamp: float, interval: float) -> None:
    _vote_on_unit(scale, candidates, interval)
    scale.overall.best = scale.overall.second = -np.inf
    for place in range(scale.class_count):
        scale.classes[place].best = scale.classes[place].second = -np.inf
    for candidate in candidates:
        if candidate.streak < STREAK or (_are_probabilities(scale) and _is_no_probability(candidate.score)):
            continue
        _offer(scale.overall, candidate.score)
        if stamp - candidate.since >= CLASS_STREAK and candidate.rivalled < ALONE:
            place = _place_of(scale, candidate.label)
            _offer(scale.classes[place if place >= 0 else _enrol(scale, candidate.label, stamp)], candidate.score)
    _sample(scale.overall, stamp)
    for place in range(scale.class_count):
        _sample(scale.classes[place], stamp)


@subroutine
def is_known(scale: Record) -> bool:
    return scale.overall.count > 0


@subroutine
def probability(scale: Record, score: float) -> float:
    """A score as a number from 0 to 1. One in an unknown unit is read as a percentage, which is the least it can be."""
    peak = scale.overall.value
    if _are_probabilities(scale):
        return clamp(score, 0.0, 1.0)
    if not is_known(scale) or LEAST_PERCENT <= peak <= 100:
        return clamp(score / 100, 0.0, 1.0)
    if peak < LOGITS:
        return 1 / (1 + math.exp(clamp(-score, -30.0, 30.0)))
    return 1 - (1 - clamp(score / peak, 0.0, 1.0)) ** 3  # margins spread far below their peak; probabilities bunch


@subroutine
def usual_best(scale: Record, label: int) -> float:
    """As a probability. A class has the whole detector's until one of its boxes has lasted."""
    if not is_known(scale):
        return FIRST_PEAK
    overall, place = probability(scale, scale.overall.value), _place_of(scale, label)
    if place < 0:
        return overall
    own = probability(scale, scale.classes[place].value)
    return own if own < WEAK_CLASS * overall else overall
