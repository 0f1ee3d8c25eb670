"""Tracks as a table, or as MOTChallenge or KITTI rows. Objects that are doubtful or only remembered get no row."""

import re
from functools import lru_cache

from noougat_ros.core import Array
from noougat_ros.formats.boxes import class_number
from noougat_ros.formats.errors import printable
from noougat_ros.formats.existence import MIN_EXISTENCE, counted
from noougat_ros.tracking.tracks import Tracks

_UNKNOWN_OCCLUSION = 3


def mot_rows(frame: int, tracks: Tracks, min_existence: float = MIN_EXISTENCE) -> str:
    """frame (from 1), id, left, top, width, height, score, class, -1, and 1 for a filled gap or else -1."""
    ids, boxes, scores, labels, filled = _reported(tracks, min_existence)
    boxes[:, 2:] -= boxes[:, :2]
    row = f"{frame + 1},%d,%.2f,%.2f,%.2f,%.2f,%.6g,%d,-1,%d\n"
    columns = ids, *boxes.T.tolist(), scores, map(class_number, labels), [1 if gap else -1 for gap in filled]
    return "".join(map(row.__mod__, zip(*columns, strict=True)))


def kitti_rows(frame: int, tracks: Tracks, min_existence: float = MIN_EXISTENCE) -> str:
    """KITTI's 18 columns, with frames from 0 and no 3D box. `occluded` is 3 for a filled gap, or else -1."""
    ids, boxes, scores, labels, filled = _reported(tracks, min_existence)
    row = f"{frame} %d %s -1 %d -10 %.2f %.2f %.2f %.2f -1 -1 -1 -1000 -1000 -1000 -10 %.6g\n"
    occlusion = [_UNKNOWN_OCCLUSION if gap else -1 for gap in filled]
    columns = ids, map(_kitti_type, labels), occlusion, *boxes.T.tolist(), scores
    return "".join(map(row.__mod__, zip(*columns, strict=True)))


def table_rows(frame: int, tracks: Tracks, min_existence: float = MIN_EXISTENCE) -> str:
    """The columns of `HEADERS["table"]`. The first seven are MOTChallenge's; the velocity is that of the centre."""
    rows = _counted_rows(tracks, min_existence)
    ids, boxes, scores, labels, filled = _reported(tracks, min_existence)
    boxes[:, 2:] -= boxes[:, :2]
    speeds = (tracks.velocities[rows, :2] + tracks.velocities[rows, 2:]) / 2
    row = f"{frame + 1},%d,%.2f,%.2f,%.2f,%.2f,%.6g,%s,{tracks.stamp:.6f},%.2f,%.2f,%.3f,%d\n"
    more = *speeds.T.tolist(), tracks.existence[rows].tolist(), filled
    return "".join(map(row.__mod__, zip(ids, *boxes.T.tolist(), scores, map(text_cell, labels), *more, strict=True)))


ROW_FORMATS = {"mot": mot_rows, "kitti": kitti_rows, "table": table_rows}
HEADERS = {"table": "frame,id,left,top,width,height,score,class,stamp,vx,vy,existence,filled\n"}


@lru_cache(maxsize=1024)
def text_cell(label: str) -> str:
    """A label as one cell of CSV, on one line, that a spreadsheet does not take for a formula."""
    text = printable(label)
    if re.match(r"\s*[-+=@]", text) and not re.fullmatch(r"-?[0-9]+", text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;#]', text) else text


def _counted_rows(tracks: Tracks, min_existence: float) -> Array:
    rows = tracks.ids.argsort()
    return rows[counted(tracks, min_existence)[rows]]


def _reported(tracks: Tracks, min_existence: float) -> tuple[list[int], Array, list[float], list[str], list[bool]]:
    """Ids, boxes, scores, classes and whether each is a filled gap, by id."""
    rows = _counted_rows(tracks, min_existence)
    labels, filled = list(map(str, tracks.classes[rows].tolist())), (tracks.detection_index[rows] < 0).tolist()
    return tracks.ids[rows].tolist(), tracks.boxes[rows], tracks.scores[rows].tolist(), labels, filled


@lru_cache(maxsize=1024)
def _kitti_type(label: str) -> str:
    """One word that starts with a letter: neither a reader nor a spreadsheet takes it for anything else."""
    word = re.sub(r"[^\w-]", "_", label)
    return word if word[:1].isalpha() and word.lower() not in ("nan", "inf") else f"class_{word}" if word else "Misc"
