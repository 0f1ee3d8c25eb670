"""One input tracked into its output files, which appear whole or not at all."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import counted
from noougat_ros.formats.messages.tracks import TrackArray
from noougat_ros.formats.output import Draft, open_text
from noougat_ros.formats.recordings import Arrival, Recording, Selection, open_recording
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.formats.rows import ROW_FORMATS
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.outputs import TOPIC_TYPES
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.tracktor_settings import TracktorPipelineSettings
from noougat_ros.replay.frames import sized_arrivals
from noougat_ros.replay.pictures import decoded_ahead, has_images
from noougat_ros.replay.player import Player

if TYPE_CHECKING:
    from noougat_ros.replay.film import Film

Watch = Callable[[Iterable[Arrival], str, int], Iterable[Arrival]]  # the messages, the input's name, their number


@dataclass(frozen=True)
class Job:
    """`outputs` maps "mot" or "kitti", "bag" and "video" to paths. No output replaces anything in `protected`."""

    source: Path
    outputs: dict[str, Path]
    settings: PipelineSettings = field(default_factory=PipelineSettings)
    selection: Selection = field(default_factory=Selection)
    overwrite: bool = False
    protected: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Summary:
    """If `missing` gives any cause, the results are partial and the names in `written` say so."""

    written: list[Path]
    frames: int
    boxes: int
    counts: dict[str, int]
    missing: list[str]
    warnings: list[str]


def run_job(job: Job, warn: Warn | None = None, watch: Watch | None = None) -> Summary:
    """Without `warn`, warnings are kept in the summary."""
    warnings: list[str] = []
    warn = warn or warnings.append
    recording, player = open_recording(job.source, job.selection), Player
    if isinstance(job.settings, TracktorPipelineSettings):
        from noougat_ros.replay.tracktor import ImageRecording, TracktorPlayer

        recording, player = ImageRecording(recording, job.settings, job.selection.rate), TracktorPlayer
    length = len(recording)
    with ExitStack() as unfinished:
        drafts = {
            kind: unfinished.enter_context(
                Draft(path, inputs=[*recording.files, *job.protected], overwrite=job.overwrite)
            )
            for kind, path in job.outputs.items()
        }
        with ExitStack() as open_files:
            paths = {kind: draft.path for kind, draft in drafts.items()}
            sinks = _Sinks(recording, job.settings, player, paths, warn, open_files)
            arrivals = sized_arrivals(recording, job.settings, warn)
            with_images = job.settings.use_images and has_images(recording, warn)
            pictures = open_files.enter_context(closing(decoded_ahead(recording))) if with_images else ()
            counts = sinks.player.play(watch(arrivals, recording.name, length) if watch else arrivals, pictures)
            if length and not sinks.frames:
                causes = [*sinks.player.pipeline.health.take_recent(), *recording.missing()]
                raise InputError(f"{job.source}: no message could be tracked. {'; '.join(causes)}")
            if (missing := recording.missing()) and sinks.bag:
                sinks.bag.note("noougat_ros", {"partial": "; ".join(missing)})
        if not sinks.boxes and sinks.doubtful:
            warn(f"All {sinks.doubtful} boxes are doubtful, and text rows leave those out. Lower --min-existence")
        elif not sinks.boxes:
            warn(f"No object was found in {sinks.frames} frames, so the result is empty")
        written = [draft.publish(partial=bool(missing)) for draft in drafts.values()]
    return Summary(written, sinks.frames, sinks.boxes, dict(counts + sinks.health.counts), missing, warnings)


class _Sinks:
    """The open outputs, and the player that feeds them."""

    def __init__(
        self,
        recording: Recording,
        settings: PipelineSettings,
        player: type[Player],
        paths: dict[str, Path],
        warn: Warn,
        stack: ExitStack,
    ) -> None:
        self.health = Health(warn)
        self.frames = self.boxes = self.doubtful = 0
        self.bag: BagWriter | None = None
        self._film: Film | None = None
        self._horizons = [ahead for ahead in settings.forecast_horizons if ahead] if settings.window == 1 else []
        self._last_row_frame, self._min_existence = -1, settings.min_existence
        self._rows: dict[str, TextIO] = {
            kind: stack.enter_context(open_text(paths[kind])) for kind in ROW_FORMATS.keys() & paths
        }
        if "video" in paths:
            from noougat_ros.replay import film  # OpenCV is slow to import

            self._film = stack.enter_context(film.Film(paths["video"], recording, settings, self.health))
        if "bag" in paths:
            self.bag = stack.enter_context(BagWriter(paths["bag"], {f"/{t}": kind for t, kind in TOPIC_TYPES.items()}))
        self.player = player(settings, self._on_frame, self._publish if self.bag else None, warn)

    def _publish(self, topic: str, time: int, data: bytes) -> None:
        if self.bag:
            self.bag.write(f"/{topic}", time, data)

    def _on_frame(self, frame: int, message: TrackArray) -> None:
        tracks = message.tracks
        self.frames += 1
        kept = counted(tracks, self._min_existence)
        self.boxes += int(kept.sum())
        self.doubtful += int((~kept & ~tracks.coasting).sum())
        if self._film:
            ahead = [self.player.pipeline.tracker.forecast(tracks.stamp + horizon) for horizon in self._horizons]
            self._film.add(message.heading.stamp, tracks, ahead)
        if self._rows and self._is_next(frame):
            for kind, file in self._rows.items():
                file.write(ROW_FORMATS[kind](frame, tracks, self._min_existence))

    def _is_next(self, frame: int) -> bool:
        """Frame numbers that come from a bag's stamps may fail to advance."""
        if frame < self._last_row_frame or frame < 0:
            raise InputError("The stamps step back, so --rate cannot number the frames. Leave it out to count messages")
        if frame == self._last_row_frame:
            self.health.note("frames_without_rows", "Two messages fall on one frame at this --rate; the first is kept")
            return False
        self._last_row_frame = frame
        return True
