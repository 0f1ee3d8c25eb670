"""Which rows count as objects where there is no place for an existence: in text, in counts and in scores."""

from typing import Any, Protocol

from noougat_ros.core import Array
from noougat_ros.core.settings import setting

MIN_EXISTENCE = 0.5


class DoubtedRows(Protocol):
    """Tracks in pixels, or objects in metres."""

    @property
    def existence(self) -> Array: ...

    @property
    def coasting(self) -> Array: ...


def existence_setting(effect: str) -> Any:
    """A `min_existence`. `effect` says what becomes of doubtful objects."""
    return setting(MIN_EXISTENCE, f"Objects with a lower existence are doubtful. {effect}", bounds=(0.0, 1.0))


def doubtful(tracks: DoubtedRows, min_existence: float = MIN_EXISTENCE) -> Array:
    """(n,) true where the tracker is not sure enough that the row is a real object."""
    return tracks.existence < min_existence


def counted(tracks: DoubtedRows, min_existence: float = MIN_EXISTENCE) -> Array:
    """(n,) true for the rows that are neither doubtful nor only remembered."""
    return ~(tracks.coasting | doubtful(tracks, min_existence))
