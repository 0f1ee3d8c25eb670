"""Delimited rows of numbers, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError

MAX_BYTES = 2**30
"""The largest text file: about 20 million rows."""

_ROW = re.compile(r"""[\s"]*[-+]?\.?\d[\d.eE+-]*"?(\s*[,;]|\s+"?[-+.\d])""")  # opens with a number, and goes on
_NO_CONTENT = re.compile(
    r"""[\s,;"]*(#(?!N/A|NAME\?|(DIV/0|VALUE|REF|NUM)!)|$)"""
)  # a spreadsheet's error is no comment
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MAX_TITLE_LINES = 10


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 2**30} GiB for a text file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save text as UTF-8; name a bag .mcap, .db3 or .bag") from error


def read_names(path: Path, first: int) -> dict[int, str]:
    """A class's name on each line, numbered from `first`."""
    return dict(enumerate(filter(None, map(str.strip, read_text(path).split("\n"))), first))


@dataclass(frozen=True)
class TextTable:
    """A file's rows, still as text. Blank lines, comments and what stands above the first row are set aside."""

    path: Path
    rows: list[str]
    line_numbers: list[int]
    delimiter: str | None  # None for any white space
    header: list[str]  # empty unless the line above the first row has a name for each column

    @classmethod
    def read(cls, path: Path, least: int = 4) -> "TextTable":
        """The first row is the first line that opens with a number or holds `least` of them."""
        text = read_text(path)
        if (at := text.find("\0")) >= 0:
            line_number = text.count("\n", 0, at) + 1
            raise InputError(f"{path}, line {line_number}: a zero byte. The file is damaged, or is not UTF-8 text")
        lines = text.split("\n")
        numbers = [n for n, line in enumerate(lines, 1) if line[:1].isdigit() or not _NO_CONTENT.match(line)]
        rows = [lines[n - 1] for n in numbers]
        if not rows:
            return cls(path, [], [], ",", [])
        start = next((i for i, row in enumerate(rows[: _MAX_TITLE_LINES + 1]) if _holds_numbers(row, least)), None)
        if start is None and len(rows) == 1 and len(re.split(r"[,;\t]", rows[0])) >= 6:
            return cls(path, [], [], ",", [])  # a header alone
        if start is None:
            raise InputError(f"{path}, line {numbers[0]}: expected a row of numbers, found {rows[0][:60]!r}")
        counts = {mark: rows[start].strip().count(mark) for mark in ";\t,"}  # a word may hold a stray one
        delimiter = next((mark for need in (4, 1) for mark in counts if counts[mark] >= need), None)
        if delimiter == "\t" and re.search(r",\s|\t,", rows[start]):
            delimiter = ","
        above = lines[numbers[start] - 2].lstrip("# ") if numbers[start] > 1 else ""
        names = [_cells(line, delimiter) for line in (above, rows[start - 1] if start else "")]
        width = len(_cells(rows[start], delimiter))
        header = next((cells for cells in names if len(cells) >= min(width, 6)), [])
        return cls(path, rows[start:], numbers[start:], delimiter, header)

    def cells(self, row: int) -> list[str]:
        """Without empty cells at the end, unless the header names their columns."""
        cells = _cells(self.rows[row], self.delimiter)
        if self.delimiter and len(cells) < len(self.header):
            cells += [""] * (min(self.rows[row].count(self.delimiter) + 1, len(self.header)) - len(cells))
        return cells

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line_numbers[row]}: {cause}")

    def require(self, good: Array, cause: str, values: Array) -> None:
        """Raise for the first row that is not `good`. Its value fills the {} in `cause`."""
        if not good.all():
            row = int(np.argmin(good))
            raise self.error(row, cause.format(f"{values[row]:.12g}"))

    def numbers(self, words: Mapping[int, Callable[[str], float]] | None = None) -> Array:
        """All rows as floats, (rows, columns). `words` turns the text of some columns into numbers."""
        converters: Any = words
        try:
            return np.loadtxt(
                self.rows,
                delimiter=self.delimiter,
                quotechar='"',
                comments=None,
                ndmin=2,
                converters=converters,
                encoding=None,
            )
        except ValueError:
            return self._numbers_by_cell(words or {})

    def _numbers_by_cell(self, words: Mapping[int, Callable[[str], float]]) -> Array:
        """The slow way, which takes trailing delimiters and decimal commas, and knows where a fault is."""
        values = np.empty((len(self.rows), len(self.cells(0))))
        examples: dict[str, tuple[int, str]] = {}
        for row in range(len(self.rows)):
            cells = self.cells(row)
            if cells == self.header:  # files joined end to end
                raise self.error(row, "a second header. Keep each sequence in a file of its own")
            if len(cells) != values.shape[1]:
                first = f"line {self.line_numbers[0]} has {values.shape[1]}"
                raise self.error(row, f"{len(cells)} columns, but {first}: {self.rows[row][:60]!r}")
            for column, cell in enumerate(cells):
                try:
                    values[row, column] = words.get(column, number)(cell)
                except ValueError:
                    raise self.error(row, f"column {column + 1} should be a number, found {cell[:40]!r}") from None
                if column in words and not is_number(cell):
                    continue
                if "," in cell:
                    examples.setdefault("thousands" if _THOUSANDS.fullmatch(cell) else "comma", (row, cell))
                elif "." in cell:
                    examples.setdefault("point", (row, cell))
        if examples.keys() & {"thousands", "comma"} and ("point" in examples or "comma" not in examples):
            row, cell = examples["point"] if "comma" in examples else examples["thousands"]
            raise self.error(
                row, f"{cell!r} could be read in two ways. Save with one decimal mark and no thousands separators"
            )
        return values


def number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def is_number(cell: str) -> bool:
    try:
        number(cell)
    except ValueError:
        return False
    return True


def _holds_numbers(line: str, least: int) -> bool:
    """Whether a line is data. A title may hold a number or two, such as a date."""
    return sum(map(is_number, re.split(r'[\s,;"]+', line[:1000]))) >= least or bool(_ROW.match(line))


def _cells(line: str, delimiter: str | None) -> list[str]:
    line = line.partition(" # ")[0]
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line.strip()], delimiter=delimiter or " ", skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
