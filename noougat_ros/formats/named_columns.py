"""A table whose columns are known by its header alone. Some hold words, and a cell may be empty."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.table import TextTable, read_text

_WORDED = ("name", "camera", "class")
_EMPTY = "-NaN"  # stands in for an empty cell, which NumPy cannot read


class NamedColumns:
    """The `needed` columns must be there and the `optional` ones may be. No other is looked at."""

    def __init__(self, path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.path, self._words = path, {_EMPTY: 0}
        if path.stat().st_size < 200 and set(needed) <= set(re.findall(r"\w+", text := read_text(path).strip())):
            alone = "\n" not in text  # a header of a few names is not recognised without a row under it
        else:
            alone = False
        self._table = table = TextTable(path, [], [], ",", []) if alone else TextTable.read(path)
        header = [name.lower() for name in table.header] if table.rows else list(needed)
        self._columns = {name: header.index(name) for name in (*needed, *optional) if name in header}
        if absent := [name for name in needed if name not in header]:
            raise InputError(f"{path} needs a header with {', '.join(needed)}. It lacks {', '.join(absent)}")
        if twice := [name for name in self._columns if header.count(name) > 1]:
            raise InputError(f"{path} has two columns called {twice[0]}")
        self._values = self._read(header) if table.rows else np.zeros((0, len(header)))

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def numbers(self, *names: str, default: float = 0.0) -> Array:
        """(rows, names) with NaN for an empty cell, and `default` for a column that is not there."""
        absent = np.full(len(self._values), default)
        return np.column_stack([self._values[:, self._columns[name]] if name in self else absent for name in names])

    def finite(self, *names: str, default: float = 0.0) -> Array:
        values = self.numbers(*names, default=default)
        for name, column in zip(names, values.T, strict=True):
            self.require(np.isfinite(column), f"{name} must be a number")
        return values

    def whole(self, name: str, default: int = 0) -> Array:
        values = self.finite(name, default=default)[:, 0]
        self.require((values == np.floor(values)) & (np.abs(values) <= 2**53), f"{name} must be a whole number")
        return values.astype(np.int64)

    def words(self, name: str, default: str = "") -> Array:
        return np.array([default, *list(self._words)[1:]], object)[self.numbers(name)[:, 0].astype(int)]

    def require(self, good: Array, cause: str) -> None:
        if not good.all():
            raise self._table.error(int(np.argmin(good)), cause)

    def _read(self, header: list[str]) -> Array:
        table, width = self._table, len(header)
        mark, rows = table.delimiter or " ", list(table.rows)
        for index, row in enumerate(rows):
            if '"' in row or re.search(rf"(^|{mark})\s*({mark}|$)", row) or row.count(mark) != width - 1:
                cells = table.cells(index)
                if len(cells) > width or row.count(mark) < width - 1:
                    raise table.error(index, f"{len(cells)} columns, but the header has {width}")
                cells = [cell.replace('"', '""') or _EMPTY for cell in (*cells, *[""] * (width - len(cells)))]
                rows[index] = mark.join(f'"{cell}"' if mark in cell or '"' in cell else cell for cell in cells)
        numeric = {column for name, column in self._columns.items() if name not in _WORDED}
        words = {column: self._word_number for column in range(width) if column not in numeric}
        return dataclasses.replace(table, rows=rows).numbers(words)

    def _word_number(self, cell: str) -> int:
        return self._words.setdefault(cell.strip(), len(self._words))
