"""Any message as bytes, from its definition and NumPy columns. rclpy takes a hundred times as long over a list."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import SECOND
from noougat_ros.formats.detectors.fields import fields_of
from noougat_ros.formats.encoders._alignment import COPY, LOOP, NUMBERS, PREFIX_BYTES, REPEAT, TEXT, aligned
from noougat_ros.formats.messages.cdr import MAX_TEXT, PREFIX, pack_count, pack_text

_COUNT = np.dtype("<u4")
_ALIASES = {"byte": "uint8", "octet": "uint8", "char": "uint8"}


class Rows(NamedTuple):
    """Items of one of a message's own sequences. Each value has a row for each item, or is one that all share."""

    length: int
    values: Mapping[str, Any]


class _Place(NamedTuple):
    """Where a field lies among an item's packed values. A text has no dtype."""

    dtype: np.dtype[Any] | None
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Layout(NamedTuple):
    blank: bytes  # zeros, and each sequence's count
    places: dict[str, _Place]


def time_fields(nanoseconds: int | Iterable[int]) -> Any:
    """The seconds and nanoseconds of one Time or Duration, or of each of several."""
    return divmod(nanoseconds, SECOND) if isinstance(nanoseconds, int) else [divmod(one, SECOND) for one in nanoseconds]


def header_fields(stamp: int, frame_id: str) -> dict[str, Any]:
    return {"header.stamp": time_fields(stamp), "header.frame_id": frame_id}


class MessageWriter:
    """Writes one type. With `installed`, its fields are those of the sourced workspaces, whatever their release.

    Values are given by dotted path, and fields without one are zero or empty.

    - A message of numbers of one kind, such as a Point, a Pose or a Time, may be given as one vector.
    - A text is a str, or a list with one for each row.
    - The message's own sequences take `Rows`, a list of `Rows`, or, for uint8, bytes.
    - A sequence within those takes its length, from 1. The values under it have one axis more, and `*` names
      the items themselves.
    """

    def __init__(self, kind: str, *, installed: bool = False) -> None:
        self._kind, self._fields = kind, fields_of(kind, installed=installed)
        self._steps: list[list[int]] = []
        self._plan(kind)
        self._program = np.array(self._steps, np.int64)
        self._layout = lru_cache(maxsize=64)(self._lay_out)
        self._sequences = {name: set(self._sequences_in(name)) for name in self._fields}
        self._items = {name: detail[0][1] for name, (node, detail) in self._fields[kind] if node.name == "SEQUENCE"}
        self.write({})

    def has(self, field: str) -> bool:
        return any(name == field for name, _ in self._fields[self._kind])

    def write(self, values: Mapping[str, Any]) -> bytes:
        texts, pieces, done = [""], [], 0
        own = self._packed(self._kind, Rows(1, {k: v for k, v in values.items() if k not in self._items}), texts)
        for name, item in self._items.items():
            if (given := values.get(name)) is None:
                continue
            if isinstance(given, bytes):
                length, parts = len(given), [given]
            else:
                groups = [rows for rows in ([given] if isinstance(given, Rows) else given) if rows.length]
                length, parts = sum(rows.length for rows in groups), [self._packed(item, one, texts) for one in groups]
            at = self._layout(self._kind, ()).places[name].offset
            pieces += [own[done:at], pack_count(length), *parts]
            done = at + _COUNT.itemsize
        message = aligned(self._program, b"".join([*pieces, own[done:]]), b"".join(map(_text, texts)), len(texts))
        message.data[:PREFIX_BYTES] = PREFIX
        return message.tobytes()

    def _packed(self, kind: str, rows: Rows, texts: list[str]) -> Any:
        sequences = self._sequences[kind]
        blank, places = self._layout(kind, tuple(pair for pair in rows.values.items() if pair[0] in sequences))
        packed = bytearray(blank) * rows.length
        for path, value in rows.values.items():
            if path in sequences:
                continue
            dtype, offset, shape, strides = places[path]
            target = np.ndarray((rows.length, *shape), dtype or _COUNT, packed, offset, (len(blank), *strides))
            if dtype:
                target[...] = value
            elif isinstance(value, str):
                target[...] = len(texts)
                texts.append(value)
            else:
                target.T[...] = np.arange(len(texts), len(texts) + len(value))
                texts += value
        return packed

    def _sequences_in(self, kind: str) -> Iterator[str]:
        for name, (node, detail) in self._fields[kind]:
            if node.name == "SEQUENCE":
                yield name
            inner, item = (node, detail) if node.name in ("BASE", "NAME") else detail[0]
            if inner.name == "NAME":
                yield from (f"{name}.{path}" for path in self._sequences_in(item))

    def _lay_out(self, kind: str, lengths: tuple[tuple[str, int], ...]) -> _Layout:
        blank, places = b"", {}
        for name, (node, detail) in self._fields[kind]:
            inner = tuple((path[len(name) + 1 :], length) for path, length in lengths if path.startswith(f"{name}."))
            single = node.name in ("BASE", "NAME")
            item = self._item_layout((node, detail) if single else detail[0], inner)
            shape: tuple[int, ...] = ()
            if not single:
                shape = (detail[1] if node.name == "ARRAY" else dict(lengths).get(name, 0),)
            start = len(blank) + (_COUNT.itemsize if node.name == "SEQUENCE" else 0)
            for path, (dtype, offset, inner_shape, strides) in item.places.items() if shape != (0,) else ():
                place = _Place(dtype, start + offset, shape + inner_shape, (len(item.blank),) * len(shape) + strides)
                places[f"{name}.{path}" if path else f"{name}.*" if node.name == "SEQUENCE" else name] = place
            if node.name == "SEQUENCE":
                places[name] = _Place(_COUNT, len(blank), (), ())
                blank += pack_count(shape[0])
            blank += item.blank * (shape[0] if shape else 1)
        return _Layout(blank, places | self._as_vector(kind, len(blank)))

    def _item_layout(self, field: Any, lengths: tuple[tuple[str, int], ...]) -> _Layout:
        node, detail = field
        if node.name == "NAME":
            return self._layout(detail, lengths)
        dtype = _dtype(detail[0])
        return _Layout(bytes((dtype or _COUNT).itemsize), {"": _Place(dtype, 0, (), ())})

    def _as_vector(self, kind: str, size: int) -> dict[str, _Place]:
        """The whole message's place, if it has one."""
        dtype = self._common_dtype(kind)
        return {"": _Place(dtype, 0, (size // dtype.itemsize,), (dtype.itemsize,))} if dtype else {}

    def _common_dtype(self, kind: str) -> np.dtype[Any] | None:
        if kind.startswith("builtin_interfaces/"):
            return np.dtype("<i4")
        found = [
            self._common_dtype(detail) if node.name == "NAME" else _dtype(detail[0]) if node.name == "BASE" else None
            for _, (node, detail) in self._fields[kind]
        ]
        return found[0] if len(set(map(str, found))) == 1 else None

    def _plan(self, kind: str) -> None:
        for _, field in self._fields[kind]:
            self._plan_field(*field)

    def _plan_field(self, node: Any, detail: Any) -> None:
        steps = self._steps
        if node.name == "NAME":
            self._plan(detail)
        elif node.name == "ARRAY":
            for _ in range(detail[1]):
                self._plan_field(*detail[0])
        elif node.name == "BASE":
            if not (dtype := _dtype(detail[0])):
                steps.append([TEXT, 0, 0])
            elif steps and steps[-1][0] == COPY and not steps[-1][1] % dtype.itemsize + steps[-1][2] % dtype.itemsize:
                steps[-1][2] += dtype.itemsize  # no padding can come between them
            else:
                steps.append([COPY, dtype.itemsize, dtype.itemsize])
        else:
            start = len(steps)
            steps.append([LOOP, 0, 0])
            self._plan_field(*detail[0])
            action, alignment, size = steps[-1]
            if len(steps) == start + 2 and action == COPY and not size % alignment:
                steps[start:] = [[NUMBERS, alignment, size]]
            else:
                steps[start][1] = len(steps)
                steps.append([REPEAT, start, 0])


def _dtype(name: str) -> Any:
    return None if name == "string" else np.dtype(_ALIASES.get(name, name)).newbyteorder("<")


@lru_cache(maxsize=4096)
def _text(text: str) -> bytes:
    return pack_text.__wrapped__(text.encode()[:MAX_TEXT].decode(errors="ignore").replace("\0", "\\x00"))
