"""Where an unseen object is, if it is hiding behind another: it goes along with the box that covers it."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import H, Record, W, X, Y, box_of, intersection, iou

SEARCH = 3.0  # box sizes to the left, within which a host's left edge is looked for

OCCLUSION = np.dtype(
    [
        ("box", "f8", 4),  # the hidden object's
        ("host", "f8", 4),  # the box that covers it
        ("cover", "f8"),  # the share that it does
        ("exposure", "f8"),  # seconds for which the object would have been in plain view
    ]
)


@subroutine
def begin_occlusion(occlusion: Record, detection: Record) -> None:
    occlusion.cover = occlusion.exposure = 0.0
    for c in range(4):
        occlusion.box[c] = occlusion.host[c] = detection.state[c]


@subroutine
def follow_occlusion(occlusion: Record, detections: Array, lefts: Array, interval: float) -> int:
    """One more frame has not shown the object. Returns the detection that covers it, or -1.

    `lefts` are the detections' left edges, which are in order.
    """
    box, host = box_of(occlusion.box), box_of(occlusion.host)
    start = np.searchsorted(lefts, box[X] - SEARCH * max(box[W], box[H]))
    best, chosen = 0.0, -1
    for j in range(start, np.searchsorted(lefts, box[X] + box[W] / 2)):
        found = box_of(detections[j].state)
        fit = intersection(box, found) / (box[W] * box[H]) * detections[j].relative_score * (0.3 + iou(host, found))
        if fit > best:
            best, chosen = fit, j
    covered, occlusion.cover = occlusion.cover, 0.0
    if chosen >= 0:
        found = box_of(detections[chosen].state)
        if covered > 0.3 and iou(host, found) > 0.3:
            occlusion.box[X] += found[X] - host[X]
            occlusion.box[Y] += (found[Y] + found[H] / 2) - (host[Y] + host[H] / 2)
        occlusion.cover = intersection(box_of(occlusion.box), found) / (box[W] * box[H])
        for c in range(4):
            occlusion.host[c] = found[c]
    occlusion.exposure += interval * max(1 - 1.5 * occlusion.cover, 0.0)
    return chosen
