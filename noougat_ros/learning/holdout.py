"""Scenes kept out of training, and a score on them by which to compare runs.

The clips depend only on the scenes, so every run that holds out the same ones sits the same test. Like those of
training, they vary the rate, the detector and the camera.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noougat_ros.evaluation import metrics
from noougat_ros.evaluation.frames import BoxFrames
from noougat_ros.evaluation.scoring import by_class, seen
from noougat_ros.evaluation.truth import ClassRule, Truth
from noougat_ros.formats.boxes import Boxes
from noougat_ros.learning.clips import Clip, draw_clip
from noougat_ros.learning.scenes import Scene, Source
from noougat_ros.learning.targets import UNKNOWN
from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.existence import SURE
from noougat_ros.tracking.networks import Networks
from noougat_ros.tracking.online import OnlineTracker
from noougat_ros.tracking.settings import TrackerSettings

CLIPS, FRAMES, FLAWLESS = 80, 250, 0.1


class HoldoutScores(NamedTuple):
    """HOTA of the boxes, and of their forecasts for `HORIZONS[1]` later."""

    now: float
    ahead: float


def split(source: Source, share: float) -> tuple[Source, list[Scene]]:
    """What is left to train on, which is at least one scene, and an evenly spaced share of the scenes."""
    count = len(source.scenes)
    wanted = min(max(round(share * count), share > 0), count - 1)
    held = [int((index + 0.5) * count / wanted) for index in range(wanted)]
    kept = [scene for index, scene in enumerate(source.scenes) if index not in held]
    return Source(kept, source.share), [source.scenes[index] for index in held]


def holdout_scores(networks: Networks, scenes: Sequence[Scene]) -> HoldoutScores:
    rng = np.random.default_rng(0)
    clips = (draw_clip(rng, scenes[number % len(scenes)], FRAMES, FLAWLESS) for number in range(CLIPS))
    pooled = metrics.total(tally for clip in clips for tally in _tallies(networks, clip))
    return HoldoutScores(
        *(metrics.overall(pooled[name])["HOTA"] if name in pooled else np.nan for name in HoldoutScores._fields)
    )


def _tallies(networks: Networks, clip: Clip) -> list[dict[str, metrics.Tally]]:
    tracker, results = OnlineTracker(TrackerSettings(image_size=clip.image_size), networks), []
    for frame, answers in clip.frames():
        (tracks,) = tracker.push(frame)
        judged = answers["identity"][tracks.detection_index[~tracks.coasting & (tracks.existence >= SURE)]] != UNKNOWN
        both = tracks, tracker.forecast(frame.stamp + HORIZONS[1])
        results.append([[column[judged] for column in seen(one)] for one in both])
    tallies = []
    for horizon, (name, found) in enumerate(zip(HoldoutScores._fields, zip(*results, strict=True), strict=True)):
        frames, ids = np.nonzero(clip.scored & np.isfinite(clip.futures[:, horizon, :, 0]))
        if len(ids):
            labels = Boxes.of(clip.futures[frames, horizon, ids], frames=frames, ids=ids)
            truth = Truth.of(clip.stamps, labels, Boxes.empty(), "a held-out scene", "plain")
            tallies.append({name: by_class(truth, BoxFrames.of(found), {"all": ClassRule()}, metrics.hota)})
    return tallies
