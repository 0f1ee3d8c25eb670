"""Class labels of any kind as the integers that kernels compare, and back."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from noougat_ros.core import Array

FIRST_CODE = 2**62  # integers below it in size stand for themselves
SPARE = 1000  # unused labels that may be remembered


def encoded(classes: Any, count: int, known: Mapping[Any, int], add: Callable[[Any], int]) -> Array:
    """Each label's code. `add` gives one to a label that is not `known`, or refuses it with a TypeError."""
    try:
        labels = classes.tolist() if hasattr(classes, "tolist") else classes
        if isinstance(labels, str | bytes) or len(labels) != count:
            raise TypeError(f"{type(classes).__name__} of length {len(labels)}")
        return np.array([known[label] if label in known else add(label) for label in labels], np.int64)
    except TypeError as error:
        raise ValueError(f"classes must be {count} hashable labels, one for each box, or None ({error})") from error


class ClassCodes:
    def __init__(self) -> None:
        self._codes: dict[Any, int] = {}
        self._labels: dict[int, Any] = {}
        self._next, self._limit = FIRST_CODE, SPARE

    def encode(self, classes: Any, count: int) -> Array:
        if classes is None:
            return np.zeros(count, np.int64)
        if isinstance(classes, np.ndarray) and classes.dtype.kind == "i" and classes.shape == (count,):
            return np.asarray(classes, np.int64).copy()
        return encoded(classes, count, self._codes, self._add)

    def _add(self, label: Any) -> int:
        if isinstance(label, int | np.integer) and not isinstance(label, bool) and abs(int(label)) < FIRST_CODE:
            return int(label)
        if label != label:  # every NaN would be a class of its own
            raise TypeError("one is NaN")
        self._codes[label], self._labels[self._next] = self._next, label
        self._next += 1
        return self._next - 1

    def decode(self, codes: Array) -> Array:
        if not self._labels:
            return codes
        return np.fromiter(map(self._labels.get, listed := codes.tolist(), listed), object, len(codes))

    @property
    def overgrown(self) -> bool:
        """Whether to call `keep`: free-text labels would otherwise pile up for ever."""
        return len(self._labels) > self._limit

    def keep(self, in_use: Iterable[Array]) -> None:
        used = {code for codes in in_use for code in codes.tolist()}
        self._labels = {code: label for code, label in self._labels.items() if code in used or code == self._next - 1}
        self._codes = {label: code for code, label in self._labels.items()}
        self._limit = 2 * len(self._labels) + SPARE
