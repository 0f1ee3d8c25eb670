"""Keypoints as rows of frame, joint, x, y. Frames count from 0, and a header may name an id column too."""

import csv
import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.table import TextTable

COLUMNS = ("frame", "joint", "x", "y")

Poses = dict[int, dict[int, dict[str, Array]]]
"""By frame, object id and joint: x, y. Frames rise."""

_MAX_NUMBER = 2**31


def read_keypoints(path: Path) -> Poses:
    """Without an id column, all joints belong to object 1."""
    table = TextTable.read(path, least=3)
    if not table.rows:
        raise InputError(f"{path} has no rows of {', '.join(COLUMNS)}")
    columns = _columns(table)
    table = _without_unseen(table, columns)
    joints: dict[str, int] = {}
    if max(columns.values()) >= len(table.cells(0)):
        raise table.error(0, f"expected {', '.join(columns)}, found {table.rows[0][:60]!r}")
    words = {column: lambda _: 0 for column in range(len(table.cells(0))) if column not in columns.values()}
    values = table.numbers({**words, columns["joint"]: lambda cell: joints.setdefault(_joint(cell), len(joints))})
    frames, points = values[:, columns["frame"]], values[:, [columns["x"], columns["y"]]]
    ids = values[:, columns["id"]] if "id" in columns else np.ones(len(values))
    for name, numbers, least in (("frame", frames, 0), ("id", ids, 1)):
        whole = (numbers >= least) & (numbers < _MAX_NUMBER) & (numbers == np.floor(numbers))
        table.require(whole, f"the {name} must be a whole number from {least} up, found {{}}", numbers)
    finite = np.isfinite(points.sum(axis=1))
    table.require(finite, "x and y must be finite, found {}", points.sum(axis=1))

    names = list(joints)
    poses: Poses = {}
    for row in np.argsort(frames, kind="stable").tolist():
        pose = poses.setdefault(int(frames[row]), {}).setdefault(int(ids[row]), {})
        joint = names[int(values[row, columns["joint"]])]
        if not re.fullmatch(r"\w[\w ./()-]*", joint):  # a spreadsheet could take anything else for a formula
            raise table.error(row, f"a joint must be a number or a name of letters and digits, found {joint[:40]!r}")
        if joint in pose:
            raise table.error(row, f"joint {joint} is in this frame twice. For several objects, add a column named id")
        pose[joint] = points[row]
    return poses


class KeypointWriter:
    """Rows of frame, joint, x, y, confidence and, `with_ids`, id. A joint that was not found gets no row."""

    def __init__(self, file: TextIO, with_ids: bool) -> None:
        self._rows = csv.writer(file, lineterminator="\n")
        self._width = len(COLUMNS) + 1 + with_ids
        self._rows.writerow([*COLUMNS, "confidence", "id"][: self._width])

    def write(self, frame: int, identity: int, joints: Sequence[str], points: Array, confidences: Array) -> None:
        for joint, (x, y), confidence in zip(joints, points, confidences, strict=True):
            if np.isfinite(x):
                self._rows.writerow(
                    [frame, joint, f"{x:.2f}", f"{y:.2f}", f"{confidence:.3f}", identity][: self._width]
                )


def _columns(table: TextTable) -> dict[str, int]:
    """By the header's names, which may have units. Only four columns can do without them."""
    width = max(len(table.cells(0)), len(table.header))
    names = [re.sub(r"\s*[(\[].*", "", name).strip().lower() for name in table.header]
    for name in (*COLUMNS, "id"):
        if names.count(name) > 1:
            raise InputError(f"{table.path} has two columns named {name}")
    if set(COLUMNS) <= set(names):
        return {name: names.index(name) for name in (*COLUMNS, "id") if name in names}
    if width != len(COLUMNS) or any(name in COLUMNS and name != own for name, own in zip(names, COLUMNS, strict=False)):
        found = f"the header {', '.join(table.header)[:80]}" if names else f"{width} columns and no header"
        raise table.error(0, f"expected the columns {', '.join(COLUMNS)}, but the file has {found}")
    return {name: column for column, name in enumerate(COLUMNS)}


def _without_unseen(table: TextTable, columns: dict[str, int]) -> TextTable:
    """Labelling tools leave both x and y of a joint that is not in view empty, or NaN."""

    def unseen(row: int) -> bool:
        cells, whole = table.cells(row), table.rows[row].count(table.delimiter or " ") >= len(COLUMNS) - 1
        return whole and all("".join(cells[columns[axis] :][:1]).lower() in ("", "nan") for axis in "xy")

    kept = [row for row in range(len(table.rows)) if not unseen(row)]
    if not kept:
        raise InputError(f"{table.path} has no row with an x and a y")
    rows, numbers = [table.rows[row] for row in kept], [table.line_numbers[row] for row in kept]
    return dataclasses.replace(table, rows=rows, line_numbers=numbers)


def _joint(cell: str) -> str:
    """A spreadsheet may have made 8 into 8.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip())
