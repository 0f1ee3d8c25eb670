"""A tracker's boxes for each picture, from what `noougat track` or the node wrote."""

from collections.abc import Callable
from pathlib import Path

from noougat_ros.core import Array
from noougat_ros.formats.bags import Bag, is_bag
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.definitions import TRACKS_TYPE
from noougat_ros.formats.messages.tracks import decode_tracks
from noougat_ros.formats.named_images import NamedImage
from noougat_ros.formats.recordings import topics
from noougat_ros.formats.text import read_boxes
from noougat_ros.propagation.seeding import TrackHistory

Guides = Callable[[NamedImage], dict[int, Array]]
"""Boxes by track id. Pictures are asked for in order."""


def read_guides(path: Path, min_existence: float) -> Guides:
    """Text rows go by frame number, and a bag's messages by stamp."""
    return _from_bag(Bag(path), min_existence) if is_bag(path) else _from_rows(path)


def _from_rows(path: Path) -> Guides:
    rows = read_boxes(path)
    if not len(rows) or (rows.ids < 0).any():
        raise InputError(f"{path} has no boxes with ids. Make them with: noougat track DETECTIONS -o tracks.txt")

    def guides(shot: NamedImage) -> dict[int, Array]:
        now = rows[slice(*rows.frames.searchsorted([shot.frame, shot.frame + 1]))]
        return dict(zip(now.ids.tolist(), now.boxes, strict=True))

    return guides


def _from_bag(bag: Bag, min_existence: float) -> Guides:
    found = topics.of_type(bag, [TRACKS_TYPE])
    if len(found) != 1:
        raise InputError(f"{bag.path} must have one {TRACKS_TYPE} topic, but has: {topics.listing(found)}")
    frames = (decode_tracks(message.data).tracks for message in bag.messages([found[0].name]))
    history, newest = TrackHistory(min_existence), 0.0

    def guides(shot: NamedImage) -> dict[int, Array]:
        nonlocal newest
        while newest <= shot.stamp and (tracks := next(frames, None)) is not None:
            history.add(tracks)
            newest = tracks.stamp
        return history.boxes_at(shot.stamp)

    return guides
