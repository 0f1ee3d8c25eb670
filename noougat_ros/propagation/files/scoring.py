"""Scoring a run against whatever ground truth there is, frame by frame."""

from collections.abc import Sequence

import numpy as np

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.keypoints import Poses, read_keypoints
from noougat_ros.formats.masks import read_mask
from noougat_ros.formats.named_images import NamedImage
from noougat_ros.formats.text import read_boxes
from noougat_ros.propagation.crops import bounds_of
from noougat_ros.propagation.files.job import PropagationJob
from noougat_ros.propagation.metrics import KeypointScores, MaskScores, jaccard
from noougat_ros.propagation.results import Labels
from noougat_ros.propagation.seeding import track_under


class PropagationScorer:
    """A folder holds masks, named after their frames. A file holds keypoints if those are followed, or else boxes.

    The labels that a user gave are not scored. Frames without ground truth are passed over.
    """

    def __init__(self, job: PropagationJob) -> None:
        self._job = job
        for path in job.truth:
            if not path.exists():
                raise InputError(f"{path} does not exist")
        folders, files = ([path for path in job.truth if path.is_dir() == kind] for kind in (True, False))
        if len(folders) > 1 or len(files) > bool(job.keypoints or job.box):
            raise InputError(
                "--truth takes one folder of masks, and one file: of keypoints with --keypoints, or of boxes with --box"
            )
        self._masks = {
            file.stem: file for folder in folders for file in folder.iterdir() if file.suffix.lower() == ".png"
        }
        if folders and not self._masks:
            raise InputError(f"{folders[0]} holds no PNG masks")
        if job.keypoints and folders and not files:
            raise InputError("Keypoints cannot be scored against masks alone. Add the true keypoints to --truth")
        self._numbered = {int(name): file for name, file in self._masks.items() if name.isdecimal()}
        self._poses: Poses = read_keypoints(files[0]) if files and job.keypoints else {}
        self._rows = read_boxes(files[0]) if files and job.box else None
        self._mask_scores, self._keypoint_scores = MaskScores(), KeypointScores()
        self._true_ids: dict[int, int] = {}
        self._true_boxes: dict[int, Array] = {}
        self._followed: dict[int, Array | None] = {}
        self._size = (0, 0)
        self._first = -1

    def add(self, shot: NamedImage, labels: Labels | None, seeded: Sequence[int] = ()) -> None:
        """Every frame from the first seed's on, with None if it was skipped. `seeded` are the ids that start here."""
        if labels:
            self._size = labels.image_size
            self._first = shot.frame if self._first < 0 else self._first
        truth = self._true_mask(shot)
        if labels and self._job.box:
            self._followed[shot.frame - self._first] = labels.boxes.get(1)
        if labels and truth is not None:
            self._add_masks(labels, truth, seeded if self._job.mask else ())
        for identity, found in labels.keypoints.items() if labels else ():
            if identity not in seeded and (pose := self._poses.get(shot.frame, {}).get(identity)):
                area = 0 if truth is None else int(np.sum(truth == _value_under(truth, pose, identity)))
                self._keypoint_scores.add(dict(zip(found.joints, found.points, strict=True)), pose, area)
        if self._job.box and truth is not None and (box := bounds_of(truth == self._true_ids.get(1, -1))) is not None:
            self._true_boxes[shot.frame - self._first] = box

    def figures(self, stamps: Array, ready: Array | None) -> dict[str, float]:
        """`stamps` are those of the frames added, and `ready` when each one that was not skipped was finished."""
        scores = self._mask_scores.figures() | self._keypoint_scores.figures()
        if true_boxes := self._true_boxes if self._rows is None else self._target_rows(self._rows, len(stamps)):
            from noougat_ros.evaluation.target import score_target

            scores |= score_target(self._followed, true_boxes, stamps, ready, self._size, self._job.min_existence)
        return scores

    def _true_mask(self, shot: NamedImage) -> Array | None:
        by_number = self._numbered.get(int(shot.name)) if shot.name.isdecimal() else None
        if (file := self._masks.get(shot.name, by_number)) is None:
            return None
        truth = read_mask(file)[0]
        if truth.shape[::-1] != self._size:
            raise InputError(
                f"{file} is {truth.shape[1]}x{truth.shape[0]}, but the frames are {self._size[0]}x{self._size[1]}"
            )
        return truth

    def _add_masks(self, labels: Labels, truth: Array, given: Sequence[int]) -> None:
        ids = labels.id_image()
        for identity in labels.masks:
            mask = ids == identity
            if identity not in self._true_ids and (values := np.unique(truth[truth > 0]).tolist()):
                same = self._job.mask and identity in values
                self._true_ids[identity] = identity if same else max(values, key=lambda v: jaccard(mask, truth == v))
            if identity not in given:
                self._mask_scores.add(identity, mask, truth == self._true_ids.get(identity, -1))

    def _target_rows(self, rows: Boxes, count: int) -> dict[int, Array]:
        """Of the object under the first box."""
        now, first = rows[rows.frames == self._first], self._followed[0]
        assert first is not None
        if (target := track_under(first, dict(zip(now.ids.tolist(), now.boxes, strict=True)))) is None:
            return {}
        rows = rows[
            (rows.ids == target) & rows.scored & (rows.frames >= self._first) & (rows.frames < self._first + count)
        ]
        return dict(zip((rows.frames - self._first).tolist(), rows.boxes, strict=True))


def _value_under(truth: Array, pose: dict[str, Array], default: int) -> int:
    """The true mask's value under most of the joints."""
    x, y = np.clip(np.round(list(pose.values())), 0, np.subtract(truth.shape[::-1], 1)).astype(int).T
    values, counts = np.unique(truth[y, x][truth[y, x] > 0], return_counts=True)
    return int(values[counts.argmax()]) if len(values) else default
