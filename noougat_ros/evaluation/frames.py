"""The neutral record at which trackers, data sets and metrics meet."""

from array import array
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes, class_label, spans
from noougat_ros.formats.errors import InputError


@dataclass(frozen=True, eq=False)
class BoxFrames:
    """The boxes of many frames, in columns.

    Attributes:
        starts: (frames + 1,) frame f holds rows starts[f] to starts[f + 1].
        ids: (n,) identities.
        corners: (n, 4) x1, y1, x2, y2 in pixels.
        classes: (n,) positions in `names`.
        names: The class labels, as text.
        id_names: What each id was in its source, where that is known.
    """

    starts: Array
    ids: Array
    corners: Array
    classes: Array
    names: tuple[str, ...]
    id_names: Sequence[Any] = ()

    @classmethod
    def of(cls, frames: Iterable[tuple[Any, Any, Any]]) -> "BoxFrames":
        """From (ids, boxes, classes) for each frame. Ids and classes may be None."""
        builder = FramesBuilder()
        for frame in frames:
            builder.add(*frame)
        return builder.build()

    @classmethod
    def from_rows(cls, rows: Boxes, length: int) -> "BoxFrames":
        """From a reader's record."""
        labels, classes = np.unique(rows.classes, return_inverse=True)
        names = tuple(class_label(label, rows.class_names) for label in labels.tolist())
        given, ids = np.unique(rows.ids, return_inverse=True)
        columns = ids.astype(np.int32), rows.boxes.astype(np.float32), classes.astype(np.int32)
        return cls(rows.starts(length), *columns, names, given.tolist())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def frame(self) -> Array:
        """(n,) the frame of each row."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def rows(self, frames: Array) -> tuple[Array, Array]:
        """The starts and the row numbers of the given frames, in that order. Frame -1 is an empty one."""
        return spans(self.starts[frames], np.where(frames < 0, 0, self.starts[frames + 1] - self.starts[frames]))

    def at(self, frames: Array) -> "BoxFrames":
        return self._taken(*self.rows(frames))

    def where(self, keep: Array) -> "BoxFrames":
        """The same frames with only the rows marked in `keep`."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return self._taken(np.searchsorted(rows, self.starts), rows)

    def moved(self, corners: Array) -> "BoxFrames":
        return replace(self, corners=corners.astype(np.float32, copy=False))

    def renamed(self, name_of: Callable[[str], str | None]) -> "BoxFrames":
        """With each class under its new name, and without those whose name is None."""
        names = [name_of(name) for name in self.names]
        kept = self.where(np.array([name is not None for name in names], bool)[self.classes])
        return replace(kept, names=tuple(name or "" for name in names))

    def id_name(self, code: int) -> str:
        return str(self.id_names[code] if self.id_names else code)

    def named(self, names: Collection[str]) -> Array:
        """(n,) whether a row's class, in lower case, is among `names`."""
        return np.array([name.lower() in names for name in self.names], bool)[self.classes]

    def present(self) -> set[str]:
        """The classes that have a row, in lower case."""
        return {self.names[code].lower() for code in np.flatnonzero(np.bincount(self.classes))}

    def keys(self, objects: int) -> Array:
        """(n,) one number for each row's frame and id together. All ids are under `objects`."""
        return self.frame.astype(np.int64) * objects + self.ids

    def identified(self, what: str) -> "BoxFrames":
        """Checked to have finite boxes and each id once a frame. Ids that repeat between classes are set apart."""
        faulty = self.frame[~np.isfinite(self.corners).all(axis=1)]
        if len(faulty):
            raise InputError(f"{what}: frame {faulty[0] + 1} has a box whose coordinates are not finite")
        by_class = self.ids.astype(np.int64) * len(self.names) + self.classes
        for ids in (self.ids, by_class):
            _, firsts, codes = np.unique(ids, return_index=True, return_inverse=True)
            candidate = replace(self, ids=codes.astype(np.int32), id_names=list(map(self.id_name, self.ids[firsts])))
            keys = np.sort(candidate.keys(len(ids)))
            repeated = keys[1:][np.diff(keys) == 0]
            if not len(repeated):
                return candidate
        raise InputError(
            f"{what}: two boxes in frame {repeated[0] // len(ids) + 1} have the same id. Each object needs its own"
        )

    def _taken(self, starts: Array, rows: Array) -> "BoxFrames":
        return BoxFrames(
            starts, self.ids[rows], self.corners.take(rows, axis=0), self.classes[rows], self.names, self.id_names
        )


class Codes(dict[Any, int]):
    """Numbers each new key as it is met."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


class FramesBuilder:
    """Collects frames one at a time, at 24 bytes a box. Ids of any kind become small integers."""

    def __init__(self, precision: type = np.float32, like: "FramesBuilder | None" = None) -> None:
        """An id gets the same integer here as in `like`."""
        self._precision = precision
        self._starts = array("q", [0])
        self._ids, self._classes = array("i"), array("i")
        self._corners = bytearray()
        self._id_codes: Codes = like._id_codes if like else Codes()
        self._class_codes = Codes()

    def add(self, ids: Any, boxes: Any, classes: Any = None) -> None:
        corners: Array = np.asarray(boxes, self._precision).reshape(-1, 4)
        for column, codes, values in ((self._ids, self._id_codes, ids), (self._classes, self._class_codes, classes)):
            plain = [""] * len(corners) if values is None else values.tolist() if hasattr(values, "tolist") else values
            if len(plain) != len(corners):
                raise ValueError(f"A frame has {len(corners)} boxes but {len(plain)} ids or classes")
            column.extend(map(codes.__getitem__, plain))
        self._corners += corners.tobytes()
        self._starts.append(len(self._ids))

    def build(self) -> BoxFrames:
        """The record, which shares this builder's memory: nothing can be added afterwards."""
        return BoxFrames(
            np.frombuffer(self._starts, np.int64),
            np.frombuffer(self._ids, np.int32),
            np.frombuffer(self._corners, self._precision).reshape(-1, 4),
            np.frombuffer(self._classes, np.int32),
            tuple(map(str, self._class_codes)),
            list(self._id_codes),
        )
