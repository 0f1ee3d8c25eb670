"""Tracklets as chains of detections: how they merge, and what lies ahead of each detection."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import Record
from .tracklets import END, absorb, begin, carry

LINK = np.dtype([("previous", "i8"), ("next", "i8"), ("sure", "f4"), ("real", "f4")], align=True)
"""For each detection: the serials of its neighbours in its chain (-1 if none), and the probabilities that the previous
one is right and that it is real."""


def unlinked(count: int) -> Array:
    return np.full(count, np.array((-1, -1, 0, 0), LINK))


def joined(parts: list[Array]) -> Array:
    """np.concatenate, which would otherwise copy records a field at a time."""
    return np.concatenate([part.view(f"V{part.itemsize}") for part in parts]).view(parts[0].dtype)


def picked(records: Array, rows: Array) -> Array:
    """records[rows], likewise."""
    return records.view(f"V{records.itemsize}")[rows].view(records.dtype)


@subroutine
def scene_at(scenes: Array, frame: int) -> Record:
    """The frame's scene state, or the nearest that there is."""
    return scenes[min(max(frame + 1 - scenes[0].frames, 0), len(scenes) - 1)]


@subroutine
def _take_in(end: Record, detection: Record, scenes: Array) -> None:
    carry(end, scenes, detection.frame)
    absorb(end, detection, scene_at(scenes, detection.frame).interval)


@subroutine
def _follow(end: Record, first: int, last: int, detections: Array, links: Array, scenes: Array) -> None:
    """Absorb a chain's detections from serial `first` to serial `last`, which may be backwards."""
    offset, serial = detections[0].serial, first
    while True:
        _take_in(end, detections[serial - offset], scenes)
        if serial == last:
            return
        serial = links[serial - offset].next if first < last else links[serial - offset].previous


@kernel
def tie(tails: Array, heads: Array, predecessors: Array, sure: Array, links: Array, offset: int) -> None:
    """Record in `links`, whose first is that of serial `offset`, which tail each head continues."""
    for j in range(len(heads)):
        if predecessors[j] >= 0:
            earlier, later = tails[predecessors[j]].last.serial, heads[j].last.serial
            links[later - offset].previous, links[later - offset].sure = earlier, sure[j]
            if earlier >= offset:
                links[earlier - offset].next = later


@kernel
def merge(
    heads: Array, tails: Array, predecessors: Array, keep: Array, detections: Array, links: Array, scenes: Array
) -> tuple[Array, Array]:
    """The heads and tails, in the same order, once tracklets have joined their predecessors.

    One that joins no other is left out unless `keep` is true for it.
    """
    successors = np.full(len(heads), -1)
    for i in range(len(heads)):
        if predecessors[i] >= 0:
            successors[predecessors[i]] = i
    firsts = np.flatnonzero((predecessors < 0) & (keep | (successors >= 0)))
    new_heads, new_tails = np.empty(len(firsts), END), np.empty(len(firsts), END)
    for i, piece in enumerate(firsts):
        new_tails[i] = tails[piece]
        while successors[piece] >= 0:
            piece = successors[piece]
            _follow(new_tails[i], heads[piece].last.serial, tails[piece].last.serial, detections, links, scenes)
        new_heads[i] = heads[piece]
        while predecessors[piece] >= 0:
            piece = predecessors[piece]
            _follow(new_heads[i], tails[piece].last.serial, heads[piece].last.serial, detections, links, scenes)
    return new_heads, new_tails


@kernel
def look_back(detections: Array, links: Array, scenes: Array, wanted: Array) -> Array:
    """For each wanted index, in rising order, the head of its chain from that detection on."""
    heads, scratch, offset = np.empty(len(wanted), END), np.empty(1, END), detections[0].serial
    places = np.full(len(detections), -1)
    places[wanted] = np.arange(len(wanted))
    for last in range(len(detections)):
        if 0 <= links[last].next - offset < len(detections):
            continue
        begin(scratch[0], detections[last])
        i = last
        while i >= 0:
            if i != last:
                _take_in(scratch[0], detections[i], scenes)
            if places[i] >= 0:
                heads[places[i]] = scratch[0]
            i = links[i].previous - offset
    return heads
