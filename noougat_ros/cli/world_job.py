"""One input tracked in metres into its output files, which appear whole or not at all."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from noougat_ros.cli.track_job import TrackSummary, save_detections, warn_if_empty
from noougat_ros.core import Progress, Warn, no_progress
from noougat_ros.formats.bags.writer import BagWriter
from noougat_ros.formats.conversion import BagContents
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.messages.world_types import WORLD_TOPIC_TYPES
from noougat_ros.formats.output import drafted, open_text
from noougat_ros.formats.recordings import Selection
from noougat_ros.formats.recordings.robot import RobotRecording
from noougat_ros.pipeline.world_replay import WorldReplay, world_settings
from noougat_ros.pipeline.world_rows import WorldRowSink
from noougat_ros.pipeline.world_sinks import WorldSink
from noougat_ros.pipeline.world_topics import WorldTopicSink
from noougat_ros.vision.detectors.settings import ModelSettings


class WorldJob(NamedTuple):
    """As `Job`, with flat `values` in place of settings, since those depend on the input's sensors."""

    source: Path
    outputs: dict[str, Path]
    values: Mapping[str, Any]
    selection: Selection
    contents: BagContents
    overwrite: bool
    protected: tuple[Path, ...]
    model: ModelSettings | None

    def run(self, warn: Warn | None = None, progress: Progress = no_progress) -> TrackSummary:
        """Without `warn`, warnings are kept in the summary."""
        warnings: list[str] = []
        warn = warn or warnings.append
        recording = RobotRecording(self.source, self.selection, self.contents, warn)
        detected = None
        if self.model:
            from noougat_ros.pipeline.detecting import DetectedBag

            detected = DetectedBag(recording.camera(), self.model)
            recording.add_detector(detected, detected.topic)
        replay = WorldReplay(settings := world_settings(self.values, recording), warn)
        pipeline = replay.pipeline
        with drafted(self.outputs, [*recording.files, *self.protected], self.overwrite) as drafts:
            with ExitStack() as files:
                bags: dict[str, BagWriter] = {}
                if detected:
                    detected.detected.check_classes(settings.sensor(recording.sensors[0].name).detections, warn)
                    bags = save_detections(detected.detected, drafts, files)
                table = files.enter_context(open_text(drafts["table"].path)) if "table" in drafts else None
                sinks: list[WorldSink] = [rows := WorldRowSink(table, settings.min_existence)]
                if "video" in drafts:
                    from noougat_ros.pipeline.world_video import WorldVideoSink  # OpenCV is slow to import

                    sinks.append(files.enter_context(WorldVideoSink(drafts["video"].path, recording, pipeline)))
                if "bag" in drafts:
                    topics = {f"/{topic}": kind for topic, kind in WORLD_TOPIC_TYPES.items()}
                    topics |= {topic.name: topic.type for topic in recording.transform_topics}
                    bags["bag"] = bag = files.enter_context(BagWriter(drafts["bag"].path, topics))
                    sinks.append(WorldTopicSink(pipeline, lambda name, data: bag.write(f"/{name}", replay.now, data)))
                    replay.on_transforms = lambda topic, data: bag.write(topic, replay.now, data)
                count = recording.message_count
                replay.play(recording, *sinks, watch=lambda messages: progress(messages, recording.name, count))
                rows.flush()
                missing = recording.missing()
                if not rows.frames:
                    causes = "; ".join(dict.fromkeys([*replay.causes(), *missing]))
                    raise InputError(f"{self.source}: no message could be tracked. {causes}")
                for bag in bags.values() if missing else ():
                    bag.note("noougat_ros", {"partial": "; ".join(missing)})
            for cause, stamps in rows.troubles.most_common(1):
                warn(f"The status was not OK in {rows.troubles.total()} of {rows.frames} frames. In {stamps}: {cause}")
            warn_if_empty(rows.frames, rows.boxes, rows.doubtful, warn)
            written = [draft.publish(partial=bool(missing)) for draft in drafts.values()]
        sensors = "; ".join(map(str, recording.sensors))
        return TrackSummary(written, rows.frames, rows.boxes, replay.counts(), missing, warnings, sensors)
