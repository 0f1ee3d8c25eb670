"""Objects on the ground over many frames: what a tracker showed, and where they really were."""

from array import array
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.evaluation.frames import BoxFrames, FramesBuilder
from noougat_ros.evaluation.latency import TIME_ROUNDING

HORIZONS = (0.0, 0.5, 1.0, 2.0, 3.0)
"""The seconds ahead at which forecasts are scored."""

_PERSON = {"person": "pedestrian"}
_SPREAD = 0.3  # seconds either side of a moment, over which a true velocity is taken
_LONGEST_GAP = 1.0  # seconds in an object's path that are bridged, unless frames are further apart


def plain_class(label: Any) -> str:
    return _PERSON.get(name := str(label).lower(), name)


@dataclass(frozen=True, eq=False)
class GroundFrames:
    """Rows of objects by frame.

    Attributes:
        index: Each row's frame, id and class. Its boxes are not used.
        positions: (n, 3) centres in the world frame, in metres.
        columns: Further arrays with a row for each object.
    """

    index: BoxFrames
    positions: Array
    columns: dict[str, Array]

    def at(self, frames: Array) -> "GroundFrames":
        """Frame -1 is an empty one."""
        return self._taken(self.index.at(frames), self.index.rows(frames)[1])

    def where(self, keep: Array) -> "GroundFrames":
        return self._taken(self.index.where(keep), keep)

    def moved(self, places: Array) -> "GroundFrames":
        """To (n, 2) other places on the ground."""
        return replace(self, positions=np.column_stack([places, self.positions[:, 2]]))

    def _taken(self, index: BoxFrames, rows: Array) -> "GroundFrames":
        return GroundFrames(index, self.positions[rows], {name: values[rows] for name, values in self.columns.items()})


class GroundBuilder:
    """Collects frames one at a time. `shapes` are those of one row of each column, which is kept in 32 bits."""

    def __init__(self, shapes: dict[str, tuple[int, ...]], like: "GroundBuilder | None" = None) -> None:
        """An id gets the same integer here as in `like`."""
        self._index: FramesBuilder = FramesBuilder(like=like._index if like else None)
        self.shapes, self._positions, self.stamps = shapes, bytearray(), array("d")
        self._columns = {name: bytearray() for name in shapes}

    def add(self, stamp: float, ids: Any, classes: Any, positions: Array, **columns: Array) -> None:
        self._index.add(ids, np.zeros((len(positions), 4)), classes)
        self._positions += np.asarray(positions, float).tobytes()
        self.stamps.append(stamp)
        for name, stored in self._columns.items():
            stored += np.asarray(columns[name], np.float32).tobytes()

    def build(self) -> GroundFrames:
        columns = {
            name: np.frombuffer(self._columns[name], np.float32).reshape(-1, *shape)
            for name, shape in self.shapes.items()
        }
        return GroundFrames(self._index.build(), np.frombuffer(self._positions).reshape(-1, 3), columns)


class Trajectories:
    """Where each object was at any time, between the frames that list it."""

    def __init__(self, objects: GroundFrames, stamps: Array) -> None:
        keys = objects.index.ids + 1j * stamps[objects.index.frame]  # these sort by id, and then by time
        order = np.argsort(keys, kind="stable")
        self._keys, self._places = keys[order], objects.positions[order, :2]
        self._gap = max(_LONGEST_GAP, 1.5 * float(np.median(np.diff(stamps)))) if len(stamps) > 1 else 0.0

    def places(self, ids: Array, times: Array) -> Array:
        """(n, 2), with NaN where an object's path does not reach."""
        if not len(self._keys):
            return np.full((len(ids), 2), np.nan)
        early, late = (ids + 1j * (times + slack) for slack in (-TIME_ROUNDING, TIME_ROUNDING))
        before, after = np.searchsorted(self._keys, late) - 1, np.searchsorted(self._keys, early)
        known = (before >= 0) & (after < len(self._keys))
        before, after = before.clip(0), after.clip(max=len(self._keys) - 1)
        first, last = self._keys[before], self._keys[after]
        known &= (first.real == ids) & (last.real == ids) & (last.imag - first.imag <= self._gap)
        share = ((times - first.imag) / np.maximum(last.imag - first.imag, TIME_ROUNDING)).clip(0, 1)[:, None]
        return np.where(known[:, None], self._places[before] * (1 - share) + self._places[after] * share, np.nan)

    def velocities(self, ids: Array, times: Array) -> Array:
        return (self.places(ids, times + _SPREAD) - self.places(ids, times - _SPREAD)) / (2 * _SPREAD)
