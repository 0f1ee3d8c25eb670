"""What the node's own messages say of each id, for `predicted_detections`, which has no field for an existence."""

from functools import cached_property

import numpy as np

from noougat_ros.core import SECOND, Array


class DoubtHistory:
    """`add` every message before asking `doubtful`. Times are receive times in nanoseconds."""

    def __init__(self) -> None:
        self._keys, self._doubts = bytearray(), bytearray()

    def add(self, received: int, ids: Array, doubts: Array) -> None:
        self._keys += _keys(ids, received).tobytes()
        self._doubts += doubts.tobytes()

    def doubtful(self, received: int, ids: Array) -> Array:
        """(n,) as in the message nearest in time that lists each id. An id that none lists is not doubtful."""
        if not self._keys:
            return np.zeros(len(ids), bool)
        (keys, doubts), wanted = self._sorted, _keys(ids, received)
        sides = np.clip(np.searchsorted(keys, wanted) + np.array([[-1], [0]]), 0, len(keys) - 1)
        offsets = keys[sides] - wanted
        gaps = np.where(offsets.real == 0, np.abs(offsets.imag), np.inf)
        return doubts[np.where(gaps[0] < gaps[1], *sides)] & np.isfinite(gaps.min(axis=0))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        keys = np.frombuffer(self._keys, complex)
        order = keys.argsort(kind="stable")
        return keys[order], np.frombuffer(self._doubts, bool)[order]


def _keys(ids: Array, received: int) -> Array:
    """Complex numbers sort by their real part and then by the other: here by id, and then by time."""
    return ids + 1j * (received / SECOND)
