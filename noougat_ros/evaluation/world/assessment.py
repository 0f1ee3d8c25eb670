"""One recording's evaluation in metres: under latency and, if it has ground truth, on time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Progress, nanoseconds, no_progress
from noougat_ros.evaluation import checks, metrics, timeline
from noougat_ros.evaluation.assessment import ASSUMED_LATENCY, Assessment, believable_latency, latency_histogram
from noougat_ros.evaluation.eval_input import Options
from noougat_ros.evaluation.latency import CURVE
from noougat_ros.evaluation.loading.files import find
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.reference import trackeval_metrics
from noougat_ros.evaluation.timeline import IdentityTimeline
from noougat_ros.evaluation.world import scoring
from noougat_ros.evaluation.world.labels import LabelPlacer
from noougat_ros.evaluation.world.records import GroundBuilder, GroundFrames, Trajectories, plain_class
from noougat_ros.evaluation.world.sampling import Sample, Sampler, SelfSampler
from noougat_ros.evaluation.world.truth import WorldTruth
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.conversion import BagContents
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Selection
from noougat_ros.formats.recordings.robot import RobotRecording
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.pipeline.world_replay import WorldReplay, world_settings

_LOOKED_AT = 200  # messages, to tell whether the receive times give the latency


@dataclass(frozen=True)
class WorldRequest:
    """`values` are world_node's parameters. `truth` is another recording, or a folder with one for each input."""

    values: Mapping[str, Any]
    selection: Selection
    contents: BagContents
    truth: Path | None
    options: Options


def assess_world(
    request: WorldRequest, path: Path, name: str, progress: Progress = no_progress
) -> tuple[Assessment, list[Path]]:
    """The assessment, and every file that was opened for it."""
    notes: list[str] = []
    recording = RobotRecording(path, request.selection, request.contents, notes.append)
    source = RobotRecording(found) if (found := find(request.truth, name)) else recording
    if (labels := source.truth()) is None and found:
        raise InputError(f"{found} has no ground truth in 3D")
    run = _WorldRun(request, recording, name, notes, progress)
    if labels is None:
        notes += checks.needing_truth(request.options)
        tallies, lives = run.without_truth()
    else:
        tallies, lives = run.against(LabelPlacer(labels, name, run.label_name, notes.append), source)
    missing = list(dict.fromkeys([*recording.missing(), *source.missing()]))
    facts: dict[str, object] = {
        "name": name,
        "results": None,
        "sensors": [sensor.name for sensor in recording.sensors],
        "world_frame": run.settings.world_frame,
        "truth": labels is not None,
        "latency_source": run.origin,
        "partial": bool(missing),
        "notes": [*dict.fromkeys(notes), *(f"Messages are missing: {cause}" for cause in missing)],
    }
    return Assessment(facts, tallies, timeline=lives), [*recording.files, *source.files]


class _WorldRun:
    def __init__(
        self, request: WorldRequest, recording: RobotRecording, name: str, notes: list[str], progress: Progress
    ) -> None:
        self.recording, self.name, self.notes, self.progress = recording, name, notes, progress
        self.settings, self.options = world_settings(request.values, recording), request.options
        groups, mapped = ClassMap((), (), request.values.get("class_groups", ())), self.options.class_map
        self.label_name = lru_cache(4096)(lambda label: plain_class(groups.name(label)))
        self.tracked_name = lru_cache(4096)(lambda label: plain_class(mapped.get(str(label).lower(), label)))
        topic = recording.sensors[0].detections
        pairs = zip(recording.bag.messages([topic.name]), recording.delayed(topic, 0), strict=False)
        delays = np.array([own.received - prompt.received for own, prompt in islice(pairs, _LOOKED_AT)]) / SECOND
        recorded = isinstance(recording.bag, Bag) and len(delays) and believable_latency(delays, notes) is not None
        self.skew = 0.0 if recorded or not len(delays) else float(np.median(delays))
        self.latency, self.origin = self.options.latency, "given"
        if self.latency is None:
            self.latency, self.origin = (None, "recorded") if recorded else (ASSUMED_LATENCY, "assumed")

    def without_truth(self) -> tuple[Tally, IdentityTimeline | None]:
        replay = WorldReplay(self.settings, self.notes.append)
        sampler = SelfSampler(replay.pipeline, self.tracked_name, self.skew)
        self._play(replay, sampler, self.latency, sampler.before)
        shown, estimates = sampler.shown.build(), sampler.estimates.build()
        stamps = np.array(sampler.estimates.stamps)
        later = scoring.against_later(Trajectories(estimates, stamps), shown, np.array(sampler.shown.stamps))
        drawn = self.options.pictures and len(stamps) and (np.diff(stamps) > 0).all()
        lives = timeline.of_tracks(self.name, stamps, estimates.index) if drawn else None
        return self._sizes(sampler, estimates) | {"later": later}, lives

    def against(self, placer: LabelPlacer, source: RobotRecording) -> tuple[Tally, IdentityTimeline | None]:
        """One replay with no latency gives the scores on time and at each latency of the curve."""
        times, skew = placer.stamps.tolist(), self.skew
        records = {latency: GroundBuilder({"seen": (2,)} if latency else scoring.SHOWN) for latency in CURVE}
        samples = (Sample(time + skew - latency, time, into) for latency, into in records.items() for time in times)
        replay = WorldReplay(self.settings, lambda text: None)  # the next replay says the same
        prompt = Sampler(replay.pipeline, sorted(samples, key=lambda one: one.time), self.tracked_name, patient=True)

        def before(time: int) -> None:
            prompt.before(time)
            placer.before(replay.pipeline, time - nanoseconds(skew))

        self._play(replay, prompt, 0.0, before)
        truth, frames = placer.truth(replay.pipeline, source.ignored())
        replay, record = WorldReplay(self.settings, self.notes.append), GroundBuilder(scoring.SHOWN)
        sampler = Sampler(replay.pipeline, (Sample(time + skew, time, record) for time in times), self.tracked_name)
        self._play(replay, sampler, self.latency, sampler.before)

        curve = {latency: into.build().at(frames) for latency, into in records.items()}
        on_time, late = curve[0.0], record.build().at(frames)
        judge = self._judge(truth, on_time)
        measure = partial(trackeval_metrics, on_ground=True) if self.options.trackeval else metrics.all_metrics
        ways: dict[str, Callable[[GroundFrames], GroundFrames]] = {"held": scoring.held, "forecast": lambda same: same}
        tallies = self._sizes(sampler, on_time) | {
            "on_time": {"classes": judge.with_errors(on_time, measure)},
            "late": {"held": judge.hota(scoring.held(late)), "forecast": judge.with_errors(late, metrics.hota)},
            "by_latency": {
                name: {latency: judge.hota(way(shown)) for latency, shown in curve.items()}
                for name, way in ways.items()
            },
        }
        lives = (
            timeline.against_truth(self.name, truth.stamps, judge.scenes(on_time)) if self.options.pictures else None
        )
        return tallies, lives

    def _judge(self, truth: WorldTruth, shown: GroundFrames) -> scoring.GroundScorer:
        offered, labelled = shown.index.present(), truth.classes()
        if offered and not offered & set(labelled):
            raise InputError(
                f"The tracked classes ({', '.join(sorted(offered)[:10])}) disagree with the ground truth's "
                f"({', '.join(labelled[:10])}). To map them, pass --class-map {min(offered)}=CLASS and so on, "
                "or name numbers with --class-names"
            )
        wanted = list(map(plain_class, self.options.scored_classes))
        names = checks.chosen_classes(sorted({*labelled, *offered}), wanted, self.notes.append)
        judge = scoring.GroundScorer(truth, names, offered)
        pairs = sum(len(scene.overlaps.first) for scene in judge.scenes(shown).values())
        if offered and pairs < 0.02 * min(truth.counted.sum(), len(shown.positions)):
            self.notes.append(
                "Next to none of the tracked objects lie on a labelled one. Are the labels' frame and stamps right?"
            )
        return judge

    def _play(
        self, replay: WorldReplay, sampler: Sampler, latency: float | None, before: Callable[[int], None]
    ) -> None:
        def watch(messages: Any) -> Any:
            return self.progress(messages, "tracking", self.recording.message_count)

        delay = None if latency is None else nanoseconds(latency + self.skew)
        replay.play(self.recording, sampler, latency=delay, before=before, watch=watch)
        if not sampler.latencies:
            causes = "; ".join(dict.fromkeys([*replay.causes(), *self.recording.missing()]))
            raise InputError(f"{self.recording.path}: no message could be tracked. {causes}")
        sampler.finish()

    def _sizes(self, sampler: Sampler, tracked: GroundFrames) -> Tally:
        return {
            "frames": len(sampler.latencies),
            "seconds": sampler.last - sampler.first,
            "tracks": len(np.unique(tracked.index.ids)),
            "latency_ms": latency_histogram(np.maximum(np.array(sampler.latencies) - self.skew, 0)),
        }
