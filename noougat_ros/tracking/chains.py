"""Tracklets as chains of detections, and how they merge."""

import numpy as np

from .boxes import Record
from .compiling import kernel, subroutine
from .tracklets import absorb, carry
from .tracks import Array

LINK = np.dtype([("previous", "i8"), ("next", "i8"), ("real", "f4")], align=True)
"""For each detection: the serials of its neighbours in its chain (-1 if none), and the probability that it is real."""


@subroutine
def _follow(end: Record, first: int, last: int, detections: Array, links: Array, moments: Array) -> None:
    """Absorb a chain's detections from serial `first` to serial `last`, which may be backwards."""
    offset, serial = detections[0].serial, first
    while True:
        detection = detections[serial - offset]
        carry(end, moments, detection.frame)
        absorb(end, detection, moments[detection.frame + 1 - moments[0].frames].interval)
        if serial == last:
            return
        serial = links[serial - offset].next if first < last else links[serial - offset].previous


@kernel
def merge(
    heads: Array, tails: Array, predecessors: Array, real: Array, detections: Array, links: Array, moments: Array
) -> tuple[Array, Array]:
    """Join tracklets to their predecessors, and return the heads and tails of the result, in the same order.

    `predecessors` and `real` are for the last so many tracklets: those whose detections are all among `detections`.
    `links` is brought up to date.
    """
    offset, closed = detections[0].serial, len(heads) - len(predecessors)
    before, after = np.full(len(heads), -1), np.full(len(heads), -1)
    count = len(heads)
    for i in range(closed, len(heads)):
        serial = heads[i].last.serial
        while serial >= 0:
            links[serial - offset].real = real[i - closed]
            serial = links[serial - offset].next
        before[i] = predecessors[i - closed]
        if before[i] >= 0:
            after[before[i]] = i
            count -= 1

    new_heads, new_tails = np.empty(count, heads.dtype), np.empty(count, tails.dtype)
    count = 0
    for first in range(len(heads)):
        if before[first] >= 0:
            continue
        new_tails[count], piece = tails[first], first
        while after[piece] >= 0:
            earlier, piece = tails[piece].last.serial, after[piece]
            later = heads[piece].last.serial
            links[later - offset].previous = earlier
            if earlier >= offset:
                links[earlier - offset].next = later
            _follow(new_tails[count], later, tails[piece].last.serial, detections, links, moments)
        new_heads[count] = heads[piece if first >= closed else first]
        while first >= closed and before[piece] >= 0:
            piece = before[piece]
            _follow(new_heads[count], tails[piece].last.serial, heads[piece].last.serial, detections, links, moments)
        count += 1
    return new_heads, new_tails
