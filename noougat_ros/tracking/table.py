"""What results with a row for each object have in common: counting, iterating, masking and tabulating."""

import dataclasses
from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, SupportsIndex, TypeVar, overload

import numpy as np

from noougat_ros.core import Array

Self = TypeVar("Self", bound="RowTable")

_SINGULARS = {"classes": "label", "boxes": "box", "velocities": "velocity"}  # `class` is a keyword
_HEADERS = {"classes": "class"}


class RowTable:
    """The base of a frozen dataclass whose fields are `stamp`, and arrays with a row for each of its `ids`.

    `COLUMNS` names the columns of each (n, k) field for `to_dataframe`, which leaves out the wide fields it lacks.
    """

    __slots__ = ()
    __dataclass_fields__: ClassVar[dict[str, Any]]
    COLUMNS: ClassVar[Mapping[str, Sequence[str]]] = {}
    stamp: float
    ids: Array

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Any]:
        """A named tuple for each object, with the fields' names in the singular, and `label` for its class."""
        arrays = self._arrays()
        row = _row_type(type(self).__name__, tuple(arrays))
        columns = (array.tolist() if array.ndim == 1 else array for array in arrays.values())
        return (row(self.stamp, *values) for values in zip(*columns, strict=True))

    @overload
    def __getitem__(self: Self, rows: Array | slice | Sequence[int]) -> Self: ...

    @overload
    def __getitem__(self, rows: SupportsIndex) -> Any: ...

    def __getitem__(self, rows: Any) -> Any:
        """The objects that a mask, a slice or row numbers pick; or for one row number, that object's named tuple."""
        if isinstance(rows, int | np.integer) and not isinstance(rows, bool):
            return next(iter(self[[int(rows)]]))
        if not isinstance(rows, slice):
            picked = np.asarray(rows)
            if isinstance(rows, tuple) or picked.ndim != 1 or (picked.size and picked.dtype.kind not in "biu"):
                raise TypeError(
                    f"{type(self).__name__} takes a mask of {len(self)} booleans, a slice or row numbers; "
                    f"got {rows!r:.60}. Fields are attributes, such as .ids"
                )
            rows = picked if picked.size else picked.astype(int)
        arrays: dict[str, Any] = {name: array[rows] for name, array in self._arrays().items()}
        for array in arrays.values():
            array.setflags(write=False)
        return dataclasses.replace(self, **arrays)

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each object. It has `stamp`, so those of many frames can be joined."""
        import pandas  # optional

        columns = {"stamp": np.full(len(self), self.stamp)}
        for name, array in self._arrays().items():
            if array.ndim == 1:
                columns[_HEADERS.get(name, _singular(name))] = array
            elif name in self.COLUMNS:
                columns.update(zip(self.COLUMNS[name], array.T, strict=True))
        return pandas.DataFrame(columns, copy=True)

    def _arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.name != "stamp"}


def _singular(name: str) -> str:
    return _SINGULARS.get(name, name.removesuffix("s"))


@cache
def _row_type(table: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(_singular(table), ["stamp", *map(_singular, fields)])
