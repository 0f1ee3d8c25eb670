"""Reading MOTChallenge and KITTI text: detections, ground truth, results and camera motion."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.box_file import MAX_FRAMES, BoxFile, whole
from noougat_ros.formats.boxes import KITTI_CLASSES, NO_CLASS, Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.table import TextTable, is_number, number

_MOT = ("frames", "ids", "left", "top", "width", "height", "scores", "classes")
_MOT_TAILS = {9: ("visibility",), 11: ("visibility", "truncation", "occlusion")}  # 10 columns end in world x, y, z
_KITTI = ("frames", "ids", "classes", "truncation", "occlusion", "alpha", "left", "top", "right", "bottom")
_KITTI_SCORE = {11: 10, 18: 17}  # its column, by the number of columns
_HEADINGS = {
    "frames": "frame frames frameid frameno framenum framenumber frameidx frameindex",
    "ids": "id trackid trackerid objectid objid targetid identity track",
    "left": "left bbleft bboxleft x1 xmin bboxx tlx x",
    "top": "top bbtop bboxtop y1 ymin bboxy tly y",
    "centre_x": "cx xc xcenter centerx xcentre centrex",
    "centre_y": "cy yc ycenter centery ycentre centrey",
    "width": "width w bbwidth bboxwidth bboxw",
    "height": "height h bbheight bboxheight bboxh",
    "right": "right x2 xmax bbright bboxright",
    "bottom": "bottom y2 ymax bbbottom bboxbottom",
    "scores": "score conf confidence scored flag",
    "classes": "class cls classid label category categoryid type classname name",
    "visibility": "visibility vis",
    "truncation": "truncation truncated",
    "occlusion": "occlusion occluded",
}
_WORD_HEADINGS = ("classname", "name")
_BOX_FORMS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("centre_x", "centre_y", "width", "height"),
)


def read_boxes(path: Path, length: int | None = None) -> Boxes:
    """A text file by itself. KITTI counts frames from 0, and MOTChallenge from 1 unless the file has a frame 0.

    Frames past `length` are an error. Files that belong together are numbered together by `read_sequence`.
    """
    file = read_rows(path)
    return file.numbered(file.first, length)


def read_rows(path: Path) -> BoxFile:
    """A MOTChallenge or KITTI file, told apart by KITTI's word in column 3."""
    table = TextTable.read(path)
    if not table.rows:
        return BoxFile(path, Boxes.empty())
    first = table.cells(0)
    headings = _plain(table.header[: len(first)])
    named = _named_columns(headings)
    kitti = _is_kitti(table) and named.get("left", _KITTI.index("left")) == _KITTI.index("left")
    layout = _layout(table, named, len(first), kitti)
    names, words = _ClassNames(kitti), _ClassNames(kitti=False)
    converters = _converters(table, layout, headed=bool(named))
    beside = next((headings.index(heading) for heading in _WORD_HEADINGS if heading in headings), None)
    if beside is not None and "classes" in layout and not first[layout["classes"]]:
        layout["classes"] = beside
    if "classes" in layout and not is_number(first[layout["classes"]]):
        converters[layout["classes"]] = names.number
    if beside is not None and beside != layout.get("classes"):
        converters[beside] = words.number
    values = table.numbers(converters or None)
    columns = {name: values[:, column] for name, column in layout.items()}

    labels = {name: column for name, column in columns.items() if name in ("scores", *_MOT_TAILS[11])}
    labels["frames"] = _frame_numbers(table, columns["frames"])
    if "ids" in columns:
        table.require(whole(columns["ids"]), "the id must be a whole number, found {}", columns["ids"])
        labels["ids"] = columns["ids"].astype(np.int64)
    if "classes" in columns:
        integral = whole(columns["classes"])
        if integral.all() or len(first) != 10:  # otherwise it is the world x of MOT15
            table.require(integral, "the class must be a whole number or a word, found {}", columns["classes"])
            labels["classes"] = columns["classes"].astype(np.int64)
    boxes = Boxes.of(_corners(columns), names.words, **labels)
    _check_plausible(table, values, boxes.boxes)
    pairs = np.unique([boxes.classes, values[:, beside]], axis=1).T.astype(int).tolist() if words.words else []
    return BoxFile(
        path,
        boxes,
        "kitti" if kitti else "mot",
        from_zero=kitti,
        lines=np.array(table.line_numbers, np.int32),
        guessed_columns=not named.keys() & {"width", "right"},
        words={code: words.words[word] for code, word in pairs if word in words.words},
    )


def read_camera_motion(path: Path, length: int, first: int = 1) -> Array:
    """Rows of frame, a11, a12, tx, a21, a22, ty as (length, 2, 3) maps from the frame before. Gaps are no motion.

    Frames count from `first`, unless the file has a frame 0 or, counted from 1, the last frame.
    """
    table = TextTable.read(path)
    motion = np.tile(np.eye(2, 3), (length, 1, 1))
    if table.rows:
        values = table.numbers()
        if values.shape[1] != 7:
            raise table.error(0, f"expected frame, a11, a12, tx, a21, a22, ty, found {values.shape[1]} columns")
        table.require(np.isfinite(values.sum(axis=1)), "the motion of frame {} is not finite", values[:, 0])
        frames = _frame_numbers(table, values[:, 0])
        frames -= min(1 if frames.max() >= length else first, frames.min())
        motion[frames[frames < length]] = values[frames < length, 1:].reshape(-1, 2, 3)
    return motion


def _converters(table: TextTable, layout: dict[str, int], headed: bool) -> dict[int, Callable[[str], float]]:
    """For the columns that need not hold numbers: those that are not used, and those that a header lets be empty."""
    first = table.cells(0)
    unused = [column for column in range(len(first)) if column not in layout.values()]
    found: dict[int, Callable[[str], float]] = {
        column: _unused for column in unused if first[column].isalpha() or (headed and not is_number(first[column]))
    }
    if headed and "ids" in layout:
        found[layout["ids"]] = partial(_optional, -1)
    if headed and "scores" in layout and not any(table.cells(row)[layout["scores"] :][:1] != [""] for row in (0, -1)):
        found[layout["scores"]] = partial(_optional, 1)
    return found


def _is_kitti(table: TextTable) -> bool:
    rows = map(table.cells, range(min(len(table.rows), 3)))
    return all(len(row) >= len(_KITTI) and row[2][:1].isalpha() and not is_number(row[2]) for row in rows)


def _plain(header: list[str]) -> list[str]:
    return [re.sub(r"\(.*\)|[^a-z0-9]", "", heading[:100].lower()) for heading in header]


def _named_columns(found: list[str]) -> dict[str, int]:
    """The plainest heading wins: MOTChallenge's own header has bb_left, and an x that is in the world."""
    return {
        name: found.index(heading)
        for name, headings in _HEADINGS.items()
        for heading in reversed(headings.split())
        if heading in found
    }


def _layout(table: TextTable, named: dict[str, int], width: int, kitti: bool) -> dict[str, int]:
    """Which column holds what: as the header says, or else as the format does."""
    usual = {name: i for i, name in enumerate((_KITTI if kitti else _MOT + _MOT_TAILS.get(width, ()))[:width])}
    if kitti:
        return usual | ({"scores": _KITTI_SCORE[width]} if width in _KITTI_SCORE else {})
    if "frames" in named and any(set(form) <= named.keys() for form in _BOX_FORMS):
        in_order = all(named.get(name) == usual.get(name) for name in ("frames", "left", "top", "width", "height"))
        unnamed = {name: i for name, i in usual.items() if i not in named.values() and name == "scores"}
        return (unnamed if in_order else {}) | named
    if any(usual.get(name) != column for name, column in named.items() if column < 7):
        raise InputError(
            f"{table.path}: the header {', '.join(table.header)[:200]} is not in MOTChallenge's order, and does not "
            "name all of frame, left, top, width and height"
        )
    if width < 6:
        raise table.error(0, f"{width} columns; MOTChallenge rows start with frame, id, left, top, width, height")
    return usual


def _corners(columns: dict[str, Array]) -> Array:
    form = next(form for form in _BOX_FORMS if set(form) <= columns.keys())
    boxes = np.column_stack([columns[name] for name in form])
    with np.errstate(invalid="ignore", over="ignore"):  # the tracker drops and counts boxes that are not finite
        if "centre_x" in form:
            boxes[:, :2] -= boxes[:, 2:] / 2
        if "width" in form:
            boxes[:, 2:] += boxes[:, :2]
    return boxes


def _check_plausible(table: TextTable, values: Array, boxes: Array) -> None:
    """Columns in another order still parse. These signs of it keep them from being tracked."""
    too_wide = values.shape[1] > max(_MOT_TAILS) and not table.header and not _is_kitti(table)
    if too_wide and table.delimiter == "," and whole(values).all():
        raise table.error(0, f"{values.shape[1]} columns of whole numbers. Are decimals written with commas?")
    with np.errstate(invalid="ignore", over="ignore"):
        widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    scores_for_heights = (heights <= 1).all() and (heights > 0).any() and (widths > 2).all()
    if scores_for_heights or ((widths < 0) | (heights < 0)).mean() > 0.5:
        raise table.error(
            0,
            f"most boxes have impossible sizes; the first is {widths[0]:g} by {heights[0]:g}. "
            "If the columns are in an order of their own, add a header such as frame,x1,y1,x2,y2,score",
        )


def _frame_numbers(table: TextTable, numbers: Array) -> Array:
    table.require(whole(numbers) & (numbers >= 0), "the frame must be a whole number from 0 up, found {}", numbers)
    table.require(numbers <= MAX_FRAMES, f"frame {{}} is past the limit of {MAX_FRAMES:,} frames", numbers)
    return numbers.astype(np.int64)


def _optional(default: float, cell: str) -> float:
    return number(cell) if cell.strip() else default


def _unused(cell: str) -> float:
    return 0.0


class _ClassNames:
    """Numbers for class words: KITTI's own for its types, and the next free one for any other."""

    def __init__(self, kitti: bool) -> None:
        self.words = dict(KITTI_CLASSES) if kitti else {}
        self._numbers = {name.lower(): code for code, name in KITTI_CLASSES.items()} if kitti else {}
        if kitti:
            self._numbers["person_sitting"] = self._numbers["person"]

    def number(self, cell: str) -> int:
        word = cell.strip()
        if not word:
            return NO_CLASS
        code = self._numbers.setdefault(word.lower(), len(self.words) + 1)
        self.words.setdefault(code, word)
        return code
