"""From a path to a `EvalInput`: its detections, its ground truth and any results that exist already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array, Progress, no_progress
from noougat_ros.evaluation import streams
from noougat_ros.evaluation.eval_input import EvalInput, Recorded
from noougat_ros.evaluation.latency import same_frame, usual_period
from noougat_ros.evaluation.loading import classes, files, recorded
from noougat_ros.evaluation.matching import overlaps
from noougat_ros.evaluation.series import DetectionSeries, Series
from noougat_ros.evaluation.streams import Numbering
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats import sequence as sequences
from noougat_ros.formats.bags import Bag, is_bag
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Recording, Selection
from noougat_ros.formats.recordings.bag import BagRecording
from noougat_ros.formats.recordings.motion import recorded_motion
from noougat_ros.formats.recordings.sequence import SequenceRecording
from noougat_ros.pipeline.replay import has_images
from noougat_ros.pipeline.settings import PipelineSettings

_PICTURE_SLACK = 0.1  # seconds between a frame and an image that may stand for it


@dataclass(frozen=True)
class InputOptions:
    """What to take from an input.

    Attributes:
        truth, results: A topic, or a path: a text file, a bag, or a folder that has one named after each input.
        retrack: Track the detections even if the input holds a tracker's results.
        rules: "auto", or the rules of `Truth`.
        first_frame: The number that a file of results, or else of detections, gives to the first frame.
    """

    selection: Selection = field(default_factory=Selection)
    truth: str | Path | None = None
    results: str | Path | None = None
    retrack: bool = False
    rules: str = "auto"
    settings: PipelineSettings = field(default_factory=PipelineSettings)
    first_frame: int | None = None


def load(
    path: Path, name: str, request: InputOptions, progress: Progress = no_progress
) -> tuple[EvalInput, list[Path]]:
    """The input, and every file that was opened for it. `name` also picks its part of a folder of truth or results."""
    loader = _Loader(name, request, progress)
    case = loader.bag(path) if is_bag(path) else loader.sequence(path)
    missing = list(dict.fromkeys(cause for recording in loader.opened for cause in recording.missing()))
    loader.notes.extend(f"Messages are missing: {cause}" for cause in missing)
    read = loader.files + [file for recording in loader.opened for file in recording.files]
    return replace(case, partial=bool(missing)), read


class _Loader:
    def __init__(self, name: str, request: InputOptions, progress: Progress) -> None:
        self.name, self.progress = name, progress
        self.request, self.settings = request, request.settings
        self.notes: list[str] = []
        self.opened: list[Recording] = []
        self.files: list[Path] = []
        self.words: Mapping[int, str] = {}

    def sequence(self, path: Path) -> EvalInput:
        request = self.request
        for given in (request.truth, request.results):
            if isinstance(given, str):
                raise InputError(f"{given} does not exist")
        recording = SequenceRecording(path, request.selection)
        self.opened.append(recording)
        truth_path, results_path = (files.find(given, self.name) for given in (request.truth, request.results))
        sequence = replace(recording.sequence, first_frame=request.first_frame)
        if truth_path and not is_bag(truth_path):
            sequence = files.with_truth(sequence, self._labels(truth_path))
        own_results = not results_path and not request.retrack and files.holds_tracks(sequence)
        if own_results:
            results_path = path
            self.notes.append("Its rows have ids, so they are scored as they are. --retrack takes them as detections")
        elif results_path and not is_bag(results_path):
            sequence = replace(sequence, results_file=results_path)
        recording.sequence = sequence
        self.notes += sequence.notes
        self.words = sequence.class_words
        numbering = Numbering(np.array([recording.stamp(frame) for frame in range(len(recording))]) / SECOND, None)
        feed = None
        if not results_path or (sequence.detections_file and not own_results):
            feed = replace(
                streams.read_detections(recording, self.settings, self.notes.append, self.progress)[0], arrivals=None
            )
        truth = None
        if truth_path and is_bag(truth_path):
            truth = self._topic_truth(self._open_bag(truth_path), needed=True)
        elif sequence.truth_file:
            truth = replace(Truth.of_sequence(sequence, request.rules), stamps=numbering.stamps)
        rows = sequence.detections if own_results else sequence.results
        results = self._results_from(results_path, rows, numbering) if results_path else None
        return self._input(recording, truth, feed, results, sequence.image_size)

    def bag(self, path: Path) -> EvalInput:
        request, bag = self.request, Bag(path)
        truth_path, results_path = (files.find(given, self.name) for given in (request.truth, request.results))
        selection = replace(request.selection, truth=request.truth if isinstance(request.truth, str) else None)
        topic = None
        if not results_path and not request.retrack:
            topic = recorded.results_topic(bag, request.results, selection.detections)
        detections = selection.detections or recorded.detections_beside(bag, topic, selection.truth)
        recording = BagRecording(bag, replace(selection, detections=detections))
        self.opened.append(recording)
        feed = results = None
        if topic:
            results = recorded.from_topics(recording, topic, self.notes.append, self.settings.min_existence)
            numbering = streams.numbered(results.results, selection.rate)
        if detections or not topic:
            feed, numbering = streams.read_detections(
                recording, self.settings, self.notes.append, self.progress, selection.rate
            )
        labels = self._labels(truth_path) if truth_path and not is_bag(truth_path) else None
        texts = labels or sequences.Sequence(self.name, path)
        if results_path and not is_bag(results_path):
            texts = replace(texts, results_file=results_path, first_frame=request.first_frame)
        elif request.first_frame is not None:
            raise InputError(f"--first-frame is for a file of results or detections, and {path} is a bag")
        sizes = (selection.image_size, feed and feed.sizes[-1], texts.stated_size)
        texts = replace(texts, stated_size=next((size for size in sizes if size and all(size)), None))
        self.notes += texts.notes
        self.words = texts.class_words
        if results_path:
            results = self._results_from(results_path, texts.results, numbering)
        if labels:
            truth: Truth | None = self._file_truth(texts, numbering, recording)
        else:
            source = self._open_bag(truth_path) if truth_path else recording
            truth = self._topic_truth(source, needed=bool(truth_path))
        if feed and feed.shifts is not None and (truth or results):
            raise streams.restart_error(str(path))
        return self._input(recording, truth, feed, results, feed.sizes[-1] if feed else (0, 0))

    def _input(
        self,
        recording: Recording,
        truth: Truth | None,
        feed: DetectionSeries | None,
        results: Recorded | None,
        size: Any,
    ) -> EvalInput:
        if results and not (feed and _made_from(results.results, feed)):
            cause = "The detections do not fit the results" if feed else "There are no detections"
            if not truth:
                self.notes.append(f"{cause}, so the tracker's own later boxes stand in for them")
            feed = None
        if not truth and self.request.rules != "auto":
            self.notes.append("There is no ground truth, so --rules has no effect")
        results = results and classes.as_set(results, self.settings.detections, self.notes.append)
        truth = truth and classes.as_tracked(truth, self.settings.detections, self.words)
        images = partial(_images, recording, feed, self.notes)
        size = self.settings.tracker.image_size if all(self.settings.tracker.image_size) else size
        camera = recording if self.settings.use_images and feed and has_images(recording, self.notes.append) else None
        motion = partial(recorded_motion, recording, topic=self.request.selection.poses, warn=self.notes.append)
        return EvalInput(self.name, truth, feed, results, size, images, self.notes, camera=camera, motion=motion)

    def _open_bag(self, path: Path) -> BagRecording:
        self.opened.append(recording := BagRecording(Bag(path), Selection()))
        return recording

    def _labels(self, path: Path) -> sequences.Sequence:
        labels = files.labels_at(path)
        self.files += labels.files
        return labels

    def _topic_truth(self, recording: BagRecording, needed: bool) -> Truth | None:
        if (messages := recording.truth()) is None:
            if needed:
                raise InputError(f"{recording.path} has no ground_truth topic")
            return None
        return streams.read_truth(messages, recording.ignored(), recording.name, self.request.rules, self.notes.append)

    def _file_truth(self, labels: sequences.Sequence, numbering: Numbering, recording: Recording) -> Truth:
        """Rows count the bag's frames."""
        count = len(numbering.stamps)
        length = max(labels.stated_length or 0, int(labels.truth.frames[-1]) + 1 if labels.truth else 0)
        if length > count and not (self.request.selection.rate or recording.missing()):
            raise InputError(
                f"{labels.truth_file} has {length} frames, but {recording.path} has {count}. If its detector "
                "left frames out, pass --rate to number them by their stamps"
            )
        if length > count:
            self.notes.append(f"Ground-truth frames after the last message are not scored: {length - count}")
        known = numbering.known()
        steps = np.diff(numbering.stamps[known])
        if (steps > 1.5 * np.diff(known) * usual_period(numbering.stamps[known])).any():
            self.notes.append("The stamps have gaps. If the ground truth counts those frames too, pass --rate")
        truth = Truth.of_sequence(replace(labels, stated_length=max(count, length)), self.request.rules)
        return replace(truth.at(known), stamps=numbering.stamps[known])

    def _results_from(self, path: Path, rows: Boxes | None, numbering: Numbering) -> Recorded:
        """`rows` are those of `path`, unless it is a bag."""
        if rows is not None:
            self.files.append(path)
            recorded.note_no_existence(path.name, self.notes.append, self.settings.min_existence)
            return recorded.from_rows(rows, path, numbering)
        recording = self._open_bag(path)
        if not (topic := recorded.results_topic(recording.bag, None, None)):
            raise InputError(f"{path} has no tracked_detections, tracks or forecasts topic")
        return recorded.from_topics(recording, topic, self.notes.append, self.settings.min_existence)


def _made_from(results: Series, feed: DetectionSeries) -> bool:
    """False if, say, the detections are in a network's pixels and the results in the image's."""
    frames = np.arange(len(results.stamps))[:: len(results.stamps) // 500 + 1]
    boxes, detections = results.boxes.at(frames), feed.boxes.at(same_frame(feed.stamps, results.stamps)[frames])
    return 2 * len(overlaps(boxes, detections).matched().iou) >= len(boxes.ids)


def _images(
    recording: Recording, feed: DetectionSeries | None, notes: list[str], stamps: Sequence[float]
) -> list[Array | None]:
    """Only the chosen images are decoded."""
    wanted = np.array(stamps)
    if feed and feed.shifts is not None:
        wanted -= feed.shifts[np.searchsorted(feed.stamps, wanted)]
    nearest: list[Any] = [None] * len(wanted)
    distance = np.full(len(wanted), _PICTURE_SLACK)
    try:
        for picture in recording.images() if len(wanted) else ():
            offsets = np.abs(wanted - picture.stamp / SECOND)
            for index in np.flatnonzero(offsets < distance):
                nearest[index], distance[index] = picture, offsets[index]
            if all(nearest) and offsets.min() > _PICTURE_SLACK:
                break
        return [picture and picture.decode() for picture in nearest]
    except ValueError as error:
        notes.append(f"The worst moments have no images: {error}")
        return [None] * len(wanted)
