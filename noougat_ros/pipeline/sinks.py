"""Where a pipeline's results go."""

from collections.abc import Callable
from typing import NamedTuple

from noougat_ros.core import Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.tracking.tracks import Tracks


class Result(NamedTuple):
    """A frame's objects at its capture time. `forecast_ids` are their ids in the planner's outputs."""

    frame: SensorFrame
    status: Status
    tracks: Tracks
    forecast_ids: Array


class Sink:
    """A replay runs the clock between frames only for a sink that `follows_clock`."""

    follows_clock = False

    def frame(self, result: Result) -> None:
        """Each tracked frame, in order. With windows it comes late, and in a node from another thread."""

    def forecast(self, result: Result, now: int) -> None:
        """The planner's outputs are due. `result` is the online tracker's newest."""

    def silence(self, result: Result) -> None:
        """The sensor is overdue. `result` is the last one, with the status of now."""


class CallbackSink(Sink):
    def __init__(self, on_frame: Callable[[Result], object]) -> None:
        self._on_frame = on_frame

    def frame(self, result: Result) -> None:
        self._on_frame(result)
