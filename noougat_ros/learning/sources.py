"""A user's data as scenes. What has no ground truth is labelled by the offline tracker."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from noougat_ros.core import SECOND, Array, no_warning
from noougat_ros.core.frames import SensorFrame
from noougat_ros.evaluation.frames import Codes
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.footage import Footage
from noougat_ros.formats.recordings import Recording, Selection, open_recording
from noougat_ros.formats.recordings.sequence import SequenceRecording
from noougat_ros.formats.sequence import Sequence, detection_names, is_sequence, read_sequence
from noougat_ros.learning.scenes import Scene
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.replay import Replay, read_frames
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.pipeline.sinks import CallbackSink
from noougat_ros.tracking.existence import SURE
from noougat_ros.tracking.settings import WindowSettings
from noougat_ros.tracking.validation import RESTART, SAME_TIME
from noougat_ros.vision.thumbnails import Thumbnail

SHORTEST = 10  # frames in a scene
SHORTEST_TRACK = 0.3  # seconds: the tracker's own shorter tracks are taken as neither right nor wrong
LABELLING_WINDOW = 256
MOST_PICTURES = 6000  # frames of footage held in memory, at 0.4 MB each


@dataclasses.dataclass
class SceneReader:
    """Reads inputs as scenes, and counts those that the tracker had to label.

    Attributes:
        settings: How detections reach the tracker, and the weights that label them.
        footage: A folder of sequences whose first frames are those of the inputs with the same names.
    """

    settings: PipelineSettings
    selection: Selection
    ignore_labels: bool
    footage: Path | None
    warn: Callable[[str], object]
    labels_only: bool = False
    model_labelled: int = 0
    _pictures: int = 0

    def scenes(self, path: Path) -> list[Scene]:
        recording = open_recording(path, self.selection)
        if isinstance(recording, SequenceRecording) and not self.ignore_labels and recording.sequence.truth:
            scenes = [self._labelled(recording.sequence, recording.sequence.truth)]
        elif self.labels_only:
            raise InputError(f"{path} has no gt/gt.txt, which --labels-only needs")
        else:
            self.model_labelled += 1
            scenes = [self._self_labelled(run) for run in self._runs(recording) if len(run) >= SHORTEST]
        return [scene for scene in scenes if scene.length >= SHORTEST and scene.truth.scored.any()]

    def _labelled(self, sequence: Sequence, truth: Boxes) -> Scene:
        if (truth.ids < 0).any():
            raise InputError(f"{sequence.truth_file} has boxes without an id. Pass --ignore-labels to train without it")
        about = sequence.rate, sequence.length, sequence.image_size
        if self.labels_only:
            return Scene(*about, _usable(truth))
        every = sequence.path.is_dir() and not self.selection.detections
        names = detection_names(sequence.path) if every else []
        found = [read_sequence(sequence.path, detections=name).detections for name in names] or [sequence.detections]
        footage = sequence.footage
        if self.footage and is_sequence(self.footage / sequence.name):
            footage = read_sequence(self.footage / sequence.name).footage
        detections = tuple(_usable(boxes) for boxes in found if boxes)
        pictures = self._thumbnails(footage, sequence.length)
        return Scene(*about, _usable(truth), detections, sequence.ignore, sequence.camera_motion, pictures)

    def _thumbnails(self, footage: Footage | None, length: int) -> tuple[Array, ...]:
        if not footage or len(footage) < length or self._pictures + length > MOST_PICTURES:
            return ()
        self._pictures += length
        return tuple(Thumbnail.of(footage.image(index)).colour for index in range(length))

    def _runs(self, recording: Recording) -> Iterator[list[SensorFrame]]:
        """Stretches without a pause or a restart."""
        run: list[SensorFrame] = []
        for frame in read_frames(recording, self.settings, Health(self.warn)):
            step = frame.stamp - run[-1].stamp if run else SECOND
            if abs(step) > 2 * RESTART * SECOND:
                yield run
                run = [frame]
            elif step > 2 * SAME_TIME * SECOND:
                run.append(frame)
        yield run

    def _self_labelled(self, run: list[SensorFrame]) -> Scene:
        stamps = np.array([frame.stamp - run[0].stamp for frame in run]) / SECOND
        rate = 1 / float(np.median(np.diff(stamps)))
        numbers = np.r_[0, np.maximum(np.round(np.diff(stamps) * rate), 1).cumsum()].astype(int)
        codes, size, tracks = Codes(), run[-1].image_size, []
        frames = [one._replace(classes=np.array([codes[name] for name in one.classes], int)) for one in run]
        offline = PipelineSettings(self.settings.tracker, windows=WindowSettings(LABELLING_WINDOW))
        replay = Replay(offline, no_warning, online=False)
        replay.play(
            (one._replace(stamp=one.stamp - run[0].stamp, image_size=size, camera_motion=None) for one in frames),
            CallbackSink(lambda result: tracks.append(result.tracks)),
        )
        truth = _stacked(numbers, tracks, ("ids", "classes"))
        truth = truth[np.concatenate([~one.coasting & (one.existence >= SURE) for one in tracks])]
        lasting = np.bincount(truth.ids)[truth.ids] >= SHORTEST_TRACK * rate
        truth = dataclasses.replace(truth, scores=lasting.astype(float))
        found = _usable(_stacked(numbers, frames, ("scores", "classes")))
        return Scene(rate, int(numbers[-1]) + 1, size, truth, (found,), model_labelled=True)


def _stacked(numbers: Array, records: list, columns: tuple[str, ...]) -> Boxes:  # type: ignore[type-arg]
    values = {name: np.concatenate([getattr(record, name) for record in records]) for name in ("boxes", *columns)}
    return Boxes.of(values.pop("boxes"), None, frames=np.repeat(numbers, [len(one.boxes) for one in records]), **values)


def _usable(boxes: Boxes) -> Boxes:
    sizes = boxes.boxes[:, 2:] - boxes.boxes[:, :2]
    return boxes[((sizes > 0) & np.isfinite(sizes)).all(1) & np.isfinite(boxes.scores)]
