"""One input's evaluation: on time against its ground truth, and under latency."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noougat_ros.core import Array, Progress, Warn, no_progress
from noougat_ros.evaluation import checks, metrics, scoring, timeline, worst_frames
from noougat_ros.evaluation.eval_input import EvalInput, Options
from noougat_ros.evaluation.extrapolation import ConstantVelocity
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import Timing, same_frame, schedule, usual_period
from noougat_ros.evaluation.lateness import HeldResults, ScorerFor
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.reference import trackeval_metrics
from noougat_ros.evaluation.runs import Run, Runner
from noougat_ros.evaluation.scorers import AgainstDetections, AgainstTruth, Scorer
from noougat_ros.evaluation.series import DetectionSeries, Forecaster, Series
from noougat_ros.evaluation.timeline import IdentityTimeline
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.evaluation.worst_frames import WorstFrame
from noougat_ros.formats.errors import InputError
from noougat_ros.tracking.settings import TrackerSettings, WindowSettings

if TYPE_CHECKING:
    from noougat_ros.evaluation.playback import ImagePlayback

ASSUMED_LATENCY = 0.1
"""Seconds, for an input that records none."""

_BELIEVABLE_LATENCY = (1e-5, 10.0)  # seconds; outside it, receive times were copied or are from another clock


class Assessment(NamedTuple):
    """`facts` describe one input. `tallies` add up over inputs."""

    facts: dict[str, object]
    tallies: Tally
    moments: Sequence[WorstFrame] = ()
    timeline: IdentityTimeline | None = None


def assess(case: EvalInput, options: Options, progress: Progress = no_progress) -> Assessment:
    truth, feed, recorded = case.truth, case.feed, case.recorded
    source = recorded.online if recorded else feed
    if source is None or not len(source.stamps):
        raise InputError(f"{case.name} has no detections to track and no results to score")
    notes: list[str] = []
    seen_latency = None if source.arrivals is None else believable_latency(source.arrivals - source.stamps, notes)
    origin = "given" if options.latency is not None else "assumed" if seen_latency is None else "recorded"
    latency = {"given": options.latency, "assumed": ASSUMED_LATENCY, "recorded": seen_latency}[origin]
    picked, ready = schedule(source.stamps + np.asarray(latency), options.processing_time)
    timing = Timing(source.stamps[picked], ready)
    if truth and not (same_frame(source.stamps, truth.stamps) >= 0).any():
        spans = [f"{stamps[0]:.3f} to {stamps[-1]:.3f} s" for stamps in (truth.stamps, source.stamps)]
        raise InputError(f"The ground truth of {case.name} runs from {spans[0]}, but its boxes from {spans[1]}")
    if truth:
        given = recorded.results if recorded else source
        boxes, what = given.boxes.at(same_frame(given.stamps, truth.stamps)), "results" if recorded else "detections"
        checks.check_boxes(truth, boxes, what, case.image_size, notes.append)
    else:
        notes += checks.needing_truth(options)
    pairings = HeldResults.of(timing, truth.stamps if truth else timing.stamps)

    if recorded:
        online, final_stamps = Run(source.boxes, recorded.forecaster), recorded.results.stamps
        final = Run(recorded.results.boxes)
    elif feed:
        final_stamps, arrivals = feed.stamps, feed.stamps + np.asarray(latency)
        if (chosen := options.settings.tracker.forecaster) != TrackerSettings().forecaster:
            notes.append(f"The forecaster is {chosen}, which the learned column therefore shows")
        settings, finished = options.settings, np.full(len(arrivals), np.nan)
        finished[picked] = ready
        runner = Runner(replace(settings, windows=WindowSettings()), pairings.requests(), notes.append)
        images = _playback(case, feed, finished, runner.pipeline, runner.pipeline.foreground)
        final = online = runner.run(feed, progress(picked, "tracking", len(picked)), images, case.motion)
        if settings.windows.window > 1 or len(picked) < len(feed.stamps):
            runner, objects = Runner(settings), Series(timing.stamps, None, online.results)
            images = _playback(case, feed, arrivals, runner.pipeline, objects.corners_at)
            every = progress(range(len(arrivals)), "tracking in windows", len(arrivals))
            final = runner.run(feed, every, images, case.motion)

    ways: dict[str, tuple[HeldResults, Forecaster]] = {
        "held": (pairings, lambda frames, _: online.results.at(frames)),
        "constant_velocity": (pairings, ConstantVelocity(timing.stamps, online.results)),
    }
    if online.forecaster:
        ways["learned"] = pairings, online.forecaster
    best = list(ways.values())[-1][1]
    if recorded and recorded.published and origin == "recorded":
        ways["published"] = _as_published(recorded.published, pairings.moments)

    tallies: Tally = {
        "frames": len(source.stamps),
        "skipped_frames": len(source.stamps) - len(picked),
        "seconds": float(source.stamps[-1] - source.stamps[0]),
        "tracks": int(np.count_nonzero(np.bincount(final.results.ids))),
        "boxes": len(final.results.ids),
        "latency_ms": latency_histogram(ready - timing.stamps),
    }
    if final.seconds is not None:
        tallies["tracker"] = {"frames": len(final.results), "seconds": final.seconds}
    if seen_latency is not None:
        tallies["latency_seen_ms"] = latency_histogram(seen_latency)
    if truth:
        truth = replace(truth, aliases={**truth.aliases, **options.class_map})
        shown = final.results.at(same_frame(final_stamps, truth.stamps))
        rules = _class_rules(truth, shown, final.results.present(), options, notes.append)
        scorer_for = _against_truth(truth, rules, float(ready.min()))
        tallies |= _on_time(case, truth, rules, shown, options)
    else:
        scorer_for = _against_detections(online.results, timing.stamps, feed)
    tallies["late"] = {
        name: own.tallies(forecaster, scorer_for, whole=bool(truth))
        for name, (own, forecaster) in progress(ways.items(), "scoring", len(ways))
    }
    worst, lives = _worst(case, pairings, best, scorer_for) if options.pictures else [], None
    if options.pictures and truth:
        lives = timeline.against_truth(case.name, truth.stamps, truth.scenes(shown, rules))
    elif options.pictures:
        lives = timeline.of_tracks(case.name, final_stamps, final.results)
    facts: dict[str, object] = {
        "name": case.name,
        "results": recorded.origin if recorded else None,
        "truth": bool(truth),
        "rules": truth.rules if truth else None,
        "window": options.settings.windows.window,
        "min_existence": options.settings.min_existence,
        "camera": case.camera is not None,
        "latency_source": origin,
        "partial": case.partial,
        "notes": list(dict.fromkeys([*case.notes, *notes])),
    }
    return Assessment(facts, tallies, worst, lives)


def _class_rules(
    truth: Truth, shown: BoxFrames, offered: set[str], options: Options, note: Warn
) -> dict[str, ClassRule]:
    rules = truth.class_rules(offered)
    if unused := sorted(options.class_map.keys() - offered):
        note(f"--class-map names {', '.join(unused)}, but the tracked classes are {', '.join(sorted(offered)[:20])}")
    rules = {name: rules[name] for name in checks.chosen_classes(list(rules), options.scored_classes, note)}
    checks.check_classes(truth, shown, rules, note)
    return rules


def _playback(case: EvalInput, feed: DetectionSeries, *arguments: Any) -> "ImagePlayback | None":
    if case.camera is None:
        return None
    from noougat_ros.evaluation.playback import ImagePlayback  # OpenCV is slow to import

    return ImagePlayback(case.camera, feed.shifts, *arguments)


def believable_latency(latency: Array, notes: list[str]) -> Array | None:
    """From receive times minus stamps, in seconds."""
    usual = float(np.median(latency))
    if _BELIEVABLE_LATENCY[0] <= usual <= _BELIEVABLE_LATENCY[1]:
        return np.maximum(latency, 0)
    cause = "equal the stamps" if abs(usual) < _BELIEVABLE_LATENCY[0] else f"are {usual:+.6g} s from the stamps"
    notes.append(f"The receive times {cause}, so they do not tell the latency")
    return None


def latency_histogram(seconds: Array) -> dict[int, int]:
    return dict(Counter(np.rint(seconds * 1000).astype(int).tolist()))


def _as_published(published: Series, times: Array) -> tuple[HeldResults, Forecaster]:
    """These carry no capture time. Dating them a frame early lets every grace period reach them."""
    timing = Timing(published.stamps - usual_period(times), published.stamps)
    return HeldResults.of(timing, times, curve=False), lambda frames, _: published.boxes.at(frames)


def _on_time(case: EvalInput, truth: Truth, rules: dict[str, ClassRule], shown: BoxFrames, options: Options) -> Tally:
    measure = trackeval_metrics if options.trackeval else metrics.all_metrics
    tallies: Tally = {"on_time": {"classes": scoring.by_class(truth, shown, rules, measure)}}
    if truth.single_target:
        tallies["on_time"]["target"] = AgainstTruth(truth, rules, truth.objects.corners[0]).target(shown)
    if np.ptp(truth.visibility[truth.scored]) > 0:
        tallies["visibility"] = {"tracker": scoring.by_visibility(truth, shown, rules)}
        if feed := case.feed:
            detections = feed.boxes.at(same_frame(feed.stamps, truth.stamps))
            tallies["visibility"]["detector"] = scoring.by_visibility(truth, detections, rules)
    return tallies


def _against_truth(truth: Truth, rules: dict[str, ClassRule], first_ready: float) -> ScorerFor:
    initial = truth.objects.corners[0] if truth.single_target else None
    return lambda frames: AgainstTruth(truth.at(frames), rules, initial, first_ready)


def _against_detections(results: BoxFrames, stamps: Array, feed: Series | None) -> ScorerFor:
    index = same_frame(feed.stamps, stamps) if feed else np.empty(0, int)

    def scorer(frames: Array) -> Scorer:
        return AgainstDetections(results.at(frames), feed.boxes.at(index[frames]) if feed else None)

    return scorer


def _worst(case: EvalInput, pairings: HeldResults, forecaster: Forecaster, scorer_for: ScorerFor) -> list[WorstFrame]:
    times, held = pairings.moments, pairings.actual

    def scenes(frames: Array) -> list[metrics.Comparison]:
        return scorer_for(frames).matches(forecaster(held[frames], times[frames]))

    loss = np.concatenate([worst_frames.losses(scenes(frames)) for frames in pairings.stretches(whole=False)])
    loss[: np.argmax(held >= 0) if (held >= 0).any() else None] = 0  # nothing can be shown before the first result
    frames = worst_frames.worst_frames(loss, times)
    found = []
    for frame, image in zip(frames.tolist(), case.images(times[frames].tolist()), strict=True):
        size = case.image_size if image is None else (image.shape[1], image.shape[0])
        boxes, jpeg = (
            worst_frames.boxes_of(scenes(np.array([frame])), 0),
            None if image is None else worst_frames.as_jpeg(image),
        )
        found.append(WorstFrame(case.name, frame + 1, times[frame] - times[0], loss[frame], *boxes, size, jpeg))
    return found
