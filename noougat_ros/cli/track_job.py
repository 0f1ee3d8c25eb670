"""One input tracked into its output files, which appear whole or not at all."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from noougat_ros.core import Progress, Warn, no_progress
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.definitions import TOPIC_TYPES
from noougat_ros.formats.output import Draft, drafted, open_text
from noougat_ros.formats.recordings import Selection, open_recording
from noougat_ros.formats.recordings.motion import recorded_motion
from noougat_ros.formats.rows import HEADERS, ROW_FORMATS
from noougat_ros.pipeline.replay import Replay, decoded_ahead, has_images, read_frames
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import RowSink, Sink
from noougat_ros.pipeline.topics import TopicSink
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.vision.detectors.settings import ModelSettings

if TYPE_CHECKING:
    from noougat_ros.pipeline.detecting import DetectedRecording


class Job(NamedTuple):
    """`outputs` maps the kinds in cli/outputs.py to paths. No output replaces anything in `protected`."""

    source: Path
    outputs: dict[str, Path]
    settings: PipelineSettings
    selection: Selection
    overwrite: bool
    protected: tuple[Path, ...]
    tracktor: TracktorSettings | None
    model: ModelSettings | None

    def run(self, warn: Warn | None = None, progress: Progress = no_progress) -> "TrackSummary":
        """Without `warn`, warnings are kept in the summary."""
        return _run(self, warn, progress)


class TrackSummary(NamedTuple):
    """If `missing` gives any cause, the results are partial and the names in `written` say so."""

    written: list[Path]
    frames: int
    boxes: int
    counts: dict[str, int]
    missing: list[str]
    warnings: list[str]
    sensors: str = ""


def _run(job: Job, warn: Warn | None, progress: Progress) -> TrackSummary:
    warnings: list[str] = []
    warn, settings, recording = warn or warnings.append, job.settings, open_recording(job.source, job.selection)
    online = "bag" in job.outputs or settings.use_images or bool(job.tracktor) or settings.poses.pose_source != "off"
    replay = Replay(settings, warn, online=online)
    pipeline, tracktor = replay.pipeline, None
    motion = (
        recorded_motion(recording, pipeline.camera.motion.source, job.selection.poses, warn)
        if pipeline.camera.motion
        else ()
    )
    if job.model or (job.tracktor and job.tracktor.proposals == "own"):
        recording.warn_of_assumptions(warn)
    if job.tracktor:
        from noougat_ros.tracktor.replay import TracktorFrames

        tracktor = TracktorFrames(recording, pipeline, job.tracktor, job.selection.rate)
    length = recording.image_count() if job.model else len(tracktor or recording)
    with drafted(job.outputs, [*recording.files, *job.protected], job.overwrite) as drafts:
        with ExitStack() as files:
            texts = {kind: files.enter_context(open_text(drafts[kind].path)) for kind in ROW_FORMATS.keys() & drafts}
            for kind in HEADERS.keys() & texts:
                texts[kind].write(HEADERS[kind])
            bags: dict[str, BagWriter] = {}
            if job.model:
                from noougat_ros.pipeline.detecting import DetectedRecording

                recording = detected = DetectedRecording(recording, job.model, job.selection.rate)
                detected.check_classes(settings.detections, warn)
                bags = save_detections(detected, drafts, files)
            frames: Iterable[SensorFrame] = tracktor or read_frames(recording, settings, pipeline.health)
            sinks: list[Sink] = [rows := RowSink(texts, settings.min_existence, pipeline.health)]
            if "video" in drafts:
                from noougat_ros.pipeline.video import VideoSink  # OpenCV is slow to import

                sinks.append(files.enter_context(VideoSink(drafts["video"].path, recording, pipeline)))
            if "bag" in drafts:
                topics = {f"/{topic}": kind for topic, kind in TOPIC_TYPES.items()}
                bags["bag"] = bag = files.enter_context(BagWriter(drafts["bag"].path, topics))
                sinks.append(TopicSink(pipeline, lambda topic, data: bag.write(f"/{topic}", replay.now, data)))
            with_images = settings.use_images and has_images(recording, warn)
            images = files.enter_context(closing(decoded_ahead(recording))) if with_images else ()
            replay.play(progress(frames, recording.name, length), *sinks, images=images, motion=motion)
            missing = [*recording.missing(), *(tracktor.missing() if tracktor else ())]
            if length and not rows.frames:
                causes = "; ".join([*pipeline.health.take_recent(), *missing])
                raise InputError(f"{job.source}: no message could be tracked. {causes}")
            for bag in bags.values() if missing else ():
                bag.note("noougat_ros", {"partial": "; ".join(missing)})
        warn_if_empty(rows.frames, rows.boxes, rows.doubtful, warn)
        written = [draft.publish(partial=bool(missing)) for draft in drafts.values()]
    return TrackSummary(written, rows.frames, rows.boxes, dict(+pipeline.health.counts), missing, warnings)


def warn_if_empty(frames: int, boxes: int, doubtful: int, warn: Warn) -> None:
    if not boxes and doubtful:
        warn(f"All {doubtful} boxes are doubtful, and text rows leave those out. Lower --min-existence")
    elif not boxes:
        warn(f"No object was found in {frames} frames, so the result is empty")


def save_detections(detected: "DetectedRecording", drafts: dict[str, Draft], files: ExitStack) -> dict[str, BagWriter]:
    """Have a model's detections written to their drafts as they come. It returns the bag that they go to, if any."""
    from noougat_ros.formats import saved_detections as saved

    bags = {}
    if draft := drafts.get("detection table"):
        table = files.enter_context(open_text(draft.path))
        table.write(saved.DETECTIONS_HEADER)
        detected.listeners.append(partial(saved.write_detection_rows, table))
    if draft := drafts.get("detection bag"):
        bags["detection bag"] = bag = files.enter_context(BagWriter(draft.path, saved.DETECTION_TOPICS))
        detected.listeners.append(partial(saved.write_detection_messages, bag))
    return bags
