"""Tracks as MOTChallenge or KITTI rows."""

from collections.abc import Mapping
from typing import TextIO

from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import counted
from noougat_ros.formats.rows import ROW_FORMATS
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.sinks import Result, Sink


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
