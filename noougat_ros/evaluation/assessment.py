"""One input's evaluation: on time against its ground truth, and under latency."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from noougat_ros.evaluation import metrics, moments, scoring
from noougat_ros.evaluation.extrapolation import ConstantVelocity
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.latency import Timing, same_frame, schedule, usual_period
from noougat_ros.evaluation.lateness import Pairings, YardstickFor
from noougat_ros.evaluation.metrics import Tally
from noougat_ros.evaluation.moments import Moment
from noougat_ros.evaluation.reference import trackeval_metrics
from noougat_ros.evaluation.runs import (
    Camera,
    Forecaster,
    Progress,
    Run,
    Series,
    no_progress,
    track_online,
    track_windows,
)
from noougat_ros.evaluation.subject import Options, Subject
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.evaluation.yardsticks import AgainstDetections, AgainstTruth, Yardstick
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings.base import Warn
from noougat_ros.tracking.tracks import Array

ASSUMED_LATENCY = 0.1
"""Seconds, for an input that records none."""

_BELIEVABLE_LATENCY = (1e-5, 10.0)  # seconds; outside it, receive times were copied or are from another clock


class Assessment(NamedTuple):
    """`facts` describe one input. `tallies` add up over inputs."""

    facts: dict[str, object]
    tallies: Tally
    moments: list[Moment]


def assess(subject: Subject, options: Options, progress: Progress = no_progress) -> Assessment:
    truth, feed, recorded = subject.truth, subject.feed, subject.recorded
    source = recorded.online if recorded else feed
    if source is None or not len(source.stamps):
        raise InputError(f"{subject.name} has no detections to track and no results to score")
    notes: list[str] = []
    seen_latency = _own_latency(source, notes)
    origin = "given" if options.latency is not None else "assumed" if seen_latency is None else "recorded"
    latency = {"given": options.latency, "assumed": ASSUMED_LATENCY, "recorded": seen_latency}[origin]
    picked, ready = schedule(source.stamps + np.asarray(latency), options.processing_time)
    timing = Timing(source.stamps[picked], ready)
    if truth and not (same_frame(source.stamps, truth.stamps) >= 0).any():
        spans = [f"{stamps[0]:.3f} to {stamps[-1]:.3f} s" for stamps in (truth.stamps, source.stamps)]
        raise InputError(f"The ground truth of {subject.name} runs from {spans[0]}, but its boxes from {spans[1]}")
    pairings = Pairings.of(timing, truth.stamps if truth else timing.stamps)

    if recorded:
        online, final_stamps = Run(source.boxes, recorded.forecaster), recorded.results.stamps
        final = Run(recorded.results.boxes)
    elif feed:
        settings, final_stamps = options.settings, feed.stamps
        camera = _camera(subject, ready, notes.append)
        final = online = track_online(
            feed, picked, pairings.requests(), settings, progress, camera, options.min_existence
        )
        if settings.get("window", 1) > 1 or len(picked) < len(feed.stamps):
            camera = _camera(subject, feed.stamps + np.asarray(latency), lambda _said_before: None)
            objects = Series(timing.stamps, None, online.results)
            final = track_windows(feed, settings, progress, camera, objects, options.min_existence)

    ways: dict[str, tuple[Pairings, Forecaster]] = {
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
        "latency_ms": _histogram(ready - timing.stamps),
    }
    if final.seconds is not None:
        tallies["tracker"] = {"frames": len(final.results), "seconds": final.seconds}
    if seen_latency is not None:
        tallies["latency_seen_ms"] = _histogram(seen_latency)
    if truth:
        rules = truth.class_rules(final.results.present())
        yardstick_for = _against_truth(truth, rules, float(ready.min()))
        tallies |= _on_time(subject, truth, rules, final.results.at(same_frame(final_stamps, truth.stamps)), options)
    else:
        yardstick_for = _against_detections(online.results, timing.stamps, feed)
    tallies["late"] = {
        name: own.tallies(forecaster, yardstick_for, whole=bool(truth))
        for name, (own, forecaster) in progress(ways.items(), "scoring", len(ways))
    }
    worst = _worst(subject, pairings, best, yardstick_for) if options.pictures else []
    facts: dict[str, object] = {
        "name": subject.name,
        "results": recorded.origin if recorded else None,
        "rules": truth.rules if truth else None,
        "window": options.settings.get("window", 1),
        "min_existence": options.min_existence,
        "camera": subject.reel is not None,
        "latency_source": origin,
        "partial": subject.partial,
        "notes": [*subject.notes, *notes],
    }
    return Assessment(facts, tallies, worst)


def _camera(subject: Subject, arrivals: Array, warn: Warn) -> Camera | None:
    reel = subject.reel
    return Camera(lambda tracker: reel(tracker, warn), arrivals) if reel else None


def _own_latency(source: Series, notes: list[str]) -> Array | None:
    if source.arrivals is None:
        return None
    latency = source.arrivals - source.stamps
    usual = float(np.median(latency))
    if _BELIEVABLE_LATENCY[0] <= usual <= _BELIEVABLE_LATENCY[1]:
        return np.maximum(latency, 0)
    cause = "equal the stamps" if abs(usual) < _BELIEVABLE_LATENCY[0] else f"are {usual:+.6g} s from the stamps"
    notes.append(f"The receive times {cause}, so they do not tell the latency")
    return None


def _histogram(seconds: Array) -> dict[int, int]:
    return dict(Counter(np.rint(seconds * 1000).astype(int).tolist()))


def _as_published(published: Series, times: Array) -> tuple[Pairings, Forecaster]:
    """These carry no capture time. Dating them a frame early lets every grace period reach them."""
    timing = Timing(published.stamps - usual_period(times), published.stamps)
    return Pairings.of(timing, times, curve=False), lambda frames, _: published.boxes.at(frames)


def _on_time(subject: Subject, truth: Truth, rules: dict[str, ClassRule], shown: BoxFrames, options: Options) -> Tally:
    measure = trackeval_metrics if options.trackeval else metrics.all_metrics
    tallies: Tally = {"on_time": {"classes": scoring.by_class(truth, shown, rules, measure)}}
    if truth.single_target:
        tallies["on_time"]["target"] = AgainstTruth(truth, rules, truth.objects.corners[0]).target(shown)
    if np.ptp(truth.visibility[truth.scored]) > 0:
        tallies["visibility"] = {"tracker": scoring.by_visibility(truth, shown, rules)}
        if feed := subject.feed:
            detections = feed.boxes.at(same_frame(feed.stamps, truth.stamps))
            tallies["visibility"]["detector"] = scoring.by_visibility(truth, detections, rules)
    return tallies


def _against_truth(truth: Truth, rules: dict[str, ClassRule], first_ready: float) -> YardstickFor:
    initial = truth.objects.corners[0] if truth.single_target else None
    return lambda frames: AgainstTruth(truth.at(frames), rules, initial, first_ready)


def _against_detections(results: BoxFrames, stamps: Array, feed: Series | None) -> YardstickFor:
    index = same_frame(feed.stamps, stamps) if feed else np.empty(0, int)

    def yardstick(frames: Array) -> Yardstick:
        return AgainstDetections(results.at(frames), feed.boxes.at(index[frames]) if feed else None)

    return yardstick


def _worst(subject: Subject, pairings: Pairings, forecaster: Forecaster, yardstick_for: YardstickFor) -> list[Moment]:
    times, held = pairings.moments, pairings.actual

    def scenes(frames: Array) -> list[metrics.Scene]:
        return yardstick_for(frames).matches(forecaster(held[frames], times[frames]))

    loss = np.concatenate([moments.losses(scenes(frames)) for frames in pairings.stretches(whole=False)])
    loss[: np.argmax(held >= 0)] = 0  # nothing can be shown before the first result
    frames = moments.worst_frames(loss, times)
    found = []
    for frame, image in zip(frames.tolist(), subject.images(times[frames].tolist()), strict=True):
        size = subject.image_size if image is None else (image.shape[1], image.shape[0])
        boxes, jpeg = moments.boxes_of(scenes(np.array([frame])), 0), None if image is None else moments.as_jpeg(image)
        found.append(Moment(subject.name, frame + 1, times[frame] - times[0], loss[frame], *boxes, size, jpeg))
    return found
