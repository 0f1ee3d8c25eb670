"""Where an unseen object is, if it is hiding behind another: it goes along with the box that covers it."""

import numpy as np

from .boxes import H, Record, W, X, Y, box_of, intersection, iou
from .compiling import subroutine
from .tracks import Array

SEARCH = 3.0  # box sizes to the left, within which a host's left edge is looked for

SHELTER = np.dtype(
    [
        ("box", "f8", 4),  # the hidden object's
        ("host", "f8", 4),  # the box that covers it
        ("cover", "f8"),  # the share that it does
        ("exposure", "f8"),  # seconds for which the object would have been in plain view
    ]
)


@subroutine
def begin_shelter(shelter: Record, detection: Record) -> None:
    shelter.cover = shelter.exposure = 0.0
    for c in range(4):
        shelter.box[c] = shelter.host[c] = detection.state[c]


@subroutine
def follow_shelter(shelter: Record, detections: Array, lefts: Array, interval: float) -> int:
    """One more frame has not shown the object. Returns the detection that covers it, or -1.

    `lefts` are the detections' left edges, which are in order.
    """
    box, host = box_of(shelter.box), box_of(shelter.host)
    start = np.searchsorted(lefts, box[X] - SEARCH * max(box[W], box[H]))
    best, chosen = 0.0, -1
    for j in range(start, np.searchsorted(lefts, box[X] + box[W] / 2)):
        found = box_of(detections[j].state)
        fit = intersection(box, found) / (box[W] * box[H]) * detections[j].relative_score * (0.3 + iou(host, found))
        if fit > best:
            best, chosen = fit, j
    covered, shelter.cover = shelter.cover, 0.0
    if chosen >= 0:
        found = box_of(detections[chosen].state)
        if covered > 0.3 and iou(host, found) > 0.3:
            shelter.box[X] += found[X] - host[X]
            shelter.box[Y] += (found[Y] + found[H] / 2) - (host[Y] + host[H] / 2)
        shelter.cover = intersection(box_of(shelter.box), found) / (box[W] * box[H])
        for c in range(4):
            shelter.host[c] = found[c]
    shelter.exposure += interval * max(1 - 1.5 * shelter.cover, 0.0)
    return chosen
