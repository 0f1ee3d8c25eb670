"""Tracks as MOTChallenge or KITTI rows. Objects that are only remembered get no row."""

import re
from functools import lru_cache

import numpy as np

from noougat_ros.formats.boxes import class_number
from noougat_ros.tracking.tracks import Array, Tracks

_UNKNOWN_OCCLUSION = 3


def mot_rows(frame: int, tracks: Tracks) -> str:
    """frame (from 1), id, left, top, width, height, score, class, -1, and 1 for a filled gap or else -1."""
    rows = _reported(tracks)
    return "".join(
        f"{frame + 1},{identity},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.6g},"
        f"{class_number(str(label))},-1,{1 if index < 0 else -1}\n"
        for identity, (x1, y1, x2, y2), score, label, index in zip(*rows, strict=True)
    )


def kitti_rows(frame: int, tracks: Tracks) -> str:
    """KITTI's 18 columns, with frames from 0 and no 3D box. `occluded` is 3 for a filled gap, or else -1."""
    rows = _reported(tracks)
    return "".join(
        f"{frame} {identity} {_kitti_type(str(label))} -1 {_UNKNOWN_OCCLUSION if index < 0 else -1} -10 "
        f"{x1:.2f} {y1:.2f} {x2:.2f} {y2:.2f} -1 -1 -1 -1000 -1000 -1000 -10 {score:.6g}\n"
        for identity, (x1, y1, x2, y2), score, label, index in zip(*rows, strict=True)
    )


ROW_FORMATS = {"mot": mot_rows, "kitti": kitti_rows}


def _reported(tracks: Tracks) -> list[Array]:
    rows = np.flatnonzero(~tracks.coasting)
    rows = rows[np.argsort(tracks.ids[rows])]
    columns = tracks.ids, tracks.boxes, tracks.scores, tracks.classes, tracks.detection_index
    return [column[rows].tolist() for column in columns]


@lru_cache(maxsize=1024)
def _kitti_type(label: str) -> str:
    """One word that starts with a letter: neither a reader nor a spreadsheet takes it for anything else."""
    word = re.sub(r"[^\w-]", "_", label)
    return word if word[:1].isalpha() and word.lower() not in ("nan", "inf") else f"class_{word}" if word else "Misc"
