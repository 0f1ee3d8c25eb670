"""Where a pipeline's results go."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TextIO

from noougat_ros.core import Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import counted
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.formats.rows import ROW_FORMATS
from noougat_ros.pipeline.health import Health
from noougat_ros.tracking.tracks import Tracks


class Result(NamedTuple):
    """A frame's objects at its capture time. `forecast_ids` are their ids in the planner's outputs.

    `cause` says why the status is not OK.
    """

    frame: SensorFrame
    status: Status
    tracks: Tracks
    forecast_ids: Array
    cause: str = ""


class Sink:
    """A replay runs the clock between frames only for a sink that `follows_clock`."""

    follows_clock = False

    def frame(self, result: Result) -> None:
        """Each tracked frame, in order. With windows it comes late, and in a node from another thread."""

    def tracked(self, result: Result) -> None:
        """Each frame as the online tracker has it, at once."""

    def forecast(self, result: Result, now: int) -> None:
        """The planner's outputs are due. `result` is the online tracker's newest."""

    def silence(self, result: Result) -> None:
        """The sensor is overdue. `result` is the last one, with the status of now."""


class CallbackSink(Sink):
    def __init__(self, on_frame: Callable[[Result], object]) -> None:
        self._on_frame = on_frame

    def frame(self, result: Result) -> None:
        self._on_frame(result)


class RowSink(Sink):
    """Writes to `files` by format, and counts the `frames`, the `boxes` that get a row and the `doubtful` ones."""

    def __init__(self, files: Mapping[str, TextIO], min_existence: float, health: Health) -> None:
        self._files, self._min_existence, self._health, self._last = files, min_existence, health, -1
        self.frames = self.boxes = self.doubtful = 0

    def frame(self, result: Result) -> None:
        tracks, number, kept = result.tracks, result.frame.number, counted(result.tracks, self._min_existence)
        self.frames, self.boxes = self.frames + 1, self.boxes + int(kept.sum())
        self.doubtful += int((~kept & ~tracks.coasting).sum())
        if self._files and (number < self._last or number < 0):  # numbers may come from a bag's stamps
            raise InputError("The stamps step back, so --rate cannot number the frames. Leave it out to count messages")
        if self._files and number == self._last:
            self._health.note("frames_without_rows", "Two messages fall on one frame at this --rate; the first is kept")
            return
        self._last = number
        for kind, file in self._files.items():
            file.write(ROW_FORMATS[kind](number, tracks, self._min_existence))
