"""One run: pictures and seeds in; masks, keypoints, a video and scores out."""

import json
import time
from contextlib import ExitStack
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noougat_ros.core import Array, Progress, Warn
from noougat_ros.evaluation.latency import schedule, usual_period
from noougat_ros.formats.errors import InputError, OutputError
from noougat_ros.formats.named_images import NamedImage, NamedImages
from noougat_ros.formats.output import Draft
from noougat_ros.formats.video import VideoWriter
from noougat_ros.propagation.files.guides import Guides, read_guides
from noougat_ros.propagation.files.job import PropagationJob, SeedPlan, read_seeds
from noougat_ros.propagation.files.scoring import PropagationScorer
from noougat_ros.propagation.files.writing import Folder, Loss, overlaid
from noougat_ros.propagation.results import Labels
from noougat_ros.propagation.seeding import Seed, track_under
from noougat_ros.vision.extra import require

if TYPE_CHECKING:
    from noougat_ros.propagation.propagator import Propagator

_RATE_SAMPLE = 31


class PropagationSummary(NamedTuple):
    """`seconds` went to propagation alone. `missing` says why the input is incomplete, if it is."""

    written: list[str]
    frames: int
    seconds: float
    scores: dict[str, float]
    missing: list[str]
    lost: dict[int, Loss]


def propagate(
    job: PropagationJob, warn: Warn, progress: Progress, propagator: "Propagator | None" = None
) -> PropagationSummary:
    """All that can be refused is, before a backbone is loaded. A `propagator` that is passed in is reset and used."""
    shots = NamedImages(job.frames, job.images, job.rate)
    plan, scorer = read_seeds(job, shots), PropagationScorer(job)
    guides = read_guides(job.tracks, job.min_existence) if job.tracks else None
    first = min(plan.seeds)
    picked, ready = _schedule(job, shots, first)
    if job.output.is_file():
        raise OutputError(f"{job.output} is a file. Name a folder for the results")

    with ExitStack() as drafts:
        inputs = [*job.inputs, *shots.files]
        folder = drafts.enter_context(Draft(job.output, inputs=inputs))
        film, film_path = None, None
        if job.video and job.video.resolve().parent == job.output.resolve():
            film_path = folder.path / job.video.name
        elif job.video and job.output.resolve() in (job.video.resolve(), *job.video.resolve().parents):
            raise OutputError(f"Put the video directly in {job.output}, or outside it")
        elif job.video:
            film = drafts.enter_context(Draft(job.video, inputs=inputs, overwrite=job.overwrite))
            film_path = film.path
        with ExitStack() as files:
            video = files.enter_context(VideoWriter(film_path, _rate(shots))) if film_path else None
            with_ids = any(by_id.keys() != {1} for by_id in plan.seeds.values())
            results = Folder(folder.path, files, plan.style, with_ids, bool(job.box), job.min_existence)
            objects = _Objects(propagator or _load(job), plan, guides, warn)
            stamps: list[float] = []
            unreadable: list[str] = []
            for shot in progress(islice(shots, first, None), "propagating", max(len(shots) - first, 0) or None):
                stamps.append(shot.stamp)
                wanted = picked is None or shot.frame in picked or shot.frame in plan.seeds
                image = _decoded(shot, unreadable) if wanted else None
                labels = None if image is None else objects.advance(shot, image)
                scorer.add(shot, labels, list(plan.seeds.get(shot.frame, ())))
                if image is not None and labels:
                    forecast = results.write(shot, labels)
                    if video:
                        video.write(overlaid(image, labels, forecast))
        if unsown := [frame for frame in plan.seeds if frame not in objects.sown]:
            raise InputError(f"There are seeds for frame {unsown[0]}, but {shots.path} has no such frame to read")
        scores = scorer.figures(np.array(stamps), None if unreadable else ready)
        if scores:
            (folder.path / "scores.json").write_text(json.dumps(scores, indent=2) + "\n", "utf-8")
        elif job.truth:
            warn("Nothing was scored: the ground truth has no frame and object in common with the results")
        unread = [f"{len(unreadable)} frames cannot be read: {unreadable[0]}"] if unreadable else []
        missing = [*shots.missing(), *unread]
        written = [str(draft.publish(partial=bool(missing))) for draft in (folder, film) if draft]
    return PropagationSummary(written, objects.frames, objects.seconds, scores, missing, results.lost)


class _Objects:
    """The objects of a run, each on the track that lay under its seed."""

    def __init__(self, propagator: "Propagator", plan: SeedPlan, guides: Guides | None, warn: Warn) -> None:
        propagator.reset()
        self._propagator, self._seeds, self._guides, self._warn = propagator, plan.seeds, guides, warn
        self._tracks: dict[int, int] = {}
        self.sown: set[int] = set()
        self.frames, self.seconds = 0, 0.0

    def advance(self, shot: NamedImage, image: Array) -> Labels:
        boxes, start = self._guides(shot) if self._guides else {}, time.perf_counter()
        try:
            labels = self._propagator.update(image, {i: boxes[t] for i, t in self._tracks.items() if t in boxes})
        except ValueError as error:
            raise InputError(f"Frame {shot.name}: {error}") from error
        self.seconds += time.perf_counter() - start
        self.frames += 1
        for identity, given in self._seeds.get(shot.frame, {}).items():
            seed = given or Seed(self._propagator.discover(image))
            track = track_under(seed.bounds(labels.image_size), boxes)
            if track is not None:
                self._tracks[identity] = track
            elif self._guides:
                self._warn(f"No track lies under object {identity} in frame {shot.name}, so it follows its own labels")
            labels |= seed.plant(self._propagator, image, identity, None if track is None else boxes[track])
            self.sown.add(shot.frame)
        return labels


def _load(job: PropagationJob) -> "Propagator":
    require("Label propagation", "timm", "transformers")
    from noougat_ros.propagation.propagator import Propagator

    return Propagator(**job.settings)


def _decoded(shot: NamedImage, faults: list[str]) -> Array | None:
    try:
        return shot.decode()
    except ValueError as error:
        faults.append(str(error))
        return None


def _schedule(job: PropagationJob, shots: NamedImages, first: int) -> tuple[set[int] | None, Array | None]:
    """Under a processing time: the frames that there is time for, and when each is finished."""
    if not job.processing_time:
        return None, None
    stamps = np.array([shot.stamp for shot in islice(shots, first, None)])
    if (np.diff(stamps) <= 0).any():
        raise InputError(f"The stamps of {shots.path} do not rise, so a processing time cannot be modelled")
    picked, ready = schedule(stamps, job.processing_time)
    return set((picked + first).tolist()), ready


def _rate(shots: NamedImages) -> float:
    period = usual_period(np.array([shot.stamp for shot in islice(shots, _RATE_SAMPLE)]))
    return 1 / period if period > 0 else 30.0
