"""supervision's and Ultralytics' objects going in, and rows, tables and ids coming out."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import supervision as sv
import torch
import walkers

from noougat_ros import DetectionsTracker, Tracker, WindowTracker
from noougat_ros.formats.video import VideoWriter

NAMES = {0: "person", 1: "dog", 2: "car"}


def shuffled(frame):
    """Each walker's lane is its class and is written in its mask. The order changes from frame to frame."""
    lanes = np.random.default_rng(frame).permutation(3)
    masks = np.arange(4 * 4).reshape(4, 4) == lanes[:, None, None]
    return sv.Detections(walkers.boxes_at(frame)[lanes], masks, np.full(3, 0.9), lanes)


class Boxes:
    """Ultralytics is AGPL and so is not installed. These are the attributes of its classes, as of 8.4."""

    def __init__(self, data, orig_shape):
        self.data, self.orig_shape, self.is_track = data, orig_shape, data.shape[1] == 7
        self.xyxy, self.conf, self.cls = data[:, :4], data[:, -2], data[:, -1]
        self.id = data[:, -3] if self.is_track else None

    def __len__(self):
        return len(self.data)

    def cpu(self):
        return self

    def numpy(self):
        return Boxes(np.asarray(self.data), self.orig_shape)


class Results(SimpleNamespace):
    def __len__(self):
        return len(self.boxes)


def result_of(detections, kind=torch.tensor):
    data = kind(np.column_stack([detections.xyxy, detections.confidence, detections.class_id]))
    return Results(boxes=Boxes(data, (480, 640)), obb=None, masks=detections.mask, names=NAMES, orig_shape=(480, 640))


def test_swapping_us_in_for_bytetrack_changes_two_lines(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text()
    lines = re.search(r"```diff\n(.*?)```", page, re.DOTALL)[1].splitlines()
    assert [sum(line.startswith(sign) for line in lines) for sign in "-+"] == [2, 2]
    monkeypatch.chdir(tmp_path)
    with VideoWriter(tmp_path / "clip.mp4", 25) as video:
        for _ in range(12):
            video.write(np.zeros((360, 240, 3), np.uint8))
    found, shown = map(shuffled, range(12)), []
    given = {"detect": lambda _: next(found), "show": lambda *both: shown.append(both)}
    exec("\n".join(line[1:] for line in lines if not line.startswith("-")), given)
    pairs = {pair for _, one in shown for pair in zip(one.mask.reshape(-1, 16).argmax(1), one.tracker_id, strict=True)}
    assert len(pairs) == len(dict(pairs)) == len({key for _, key in pairs}) == 3
    assert [(len(one), frame.any()) for frame, one in shown] == [(3, True)] * 12


@pytest.mark.parametrize("wrap", [lambda one: one, result_of, lambda one: [result_of(one)]])
def test_other_libraries_detections_give_what_their_arrays_do_with_ids_in_their_order(wrap):
    ours, theirs = Tracker(), Tracker(image_size=(0, 0))
    for frame in range(6):
        found = shuffled(frame)[: 0 if frame == 3 else 3]
        found["class_name"] = names = [NAMES[lane] for lane in found.class_id]
        tracks = theirs.update(frame / 20, wrap(found))
        ours.configure(image_size=theirs.settings.image_size)
        expected = ours.update(frame / 20, found.xyxy, found.confidence, names)
        pd.testing.assert_frame_equal(tracks.to_dataframe(), expected.to_dataframe())
        by_name = {track.label: track.id for track in tracks}
        assert tracks.ids_for(wrap(found)).tolist() == [by_name[name] for name in names]
    assert theirs.settings.image_size == ((0, 0) if wrap(found) is found else (640, 480))


def test_bare_and_empty_detections_are_taken_by_windows_too():
    tracker = WindowTracker(window=4)
    tracker.push(0.0, sv.Detections(walkers.boxes_at(0)))
    tracker.push(0.1, sv.Detections.empty())
    assert tracker.flush()[0].scores.tolist() == [1, 1, 1]


def test_a_box_without_a_row_gets_minus_one_and_the_input_is_left_alone():
    found = shuffled(0)
    found.xyxy[1] = np.nan
    tracked = DetectionsTracker().update(found)
    assert (tracked.tracker_id > 0).tolist() == [True, False, True]
    assert (tracked.tracker_id[1], found.tracker_id) == (-1, None)


@pytest.mark.parametrize("kind", [torch.tensor, np.array, lambda data: torch.tensor(data).half()])
def test_an_ultralytics_result_comes_back_with_ids_even_if_it_had_some(kind):
    tracker, result = DetectionsTracker(), result_of(shuffled(0), kind)
    once = tracker.update([result])
    twice = tracker.update(once)
    assert result.boxes.id is None
    assert sorted(once.boxes.id.tolist()) == [1, 2, 3]
    assert twice.boxes.data.tolist() == once.boxes.data.tolist()
    np.testing.assert_allclose(twice.boxes.data[:, [0, 1, 2, 3, 5, 6]], result.boxes.data, rtol=1e-6)
    assert twice.masks is result.masks


def test_calls_are_spaced_by_the_frame_rate_or_their_timestamps_and_may_bring_images():
    tracker, stamps = DetectionsTracker(frame_rate=20), []
    image = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
    for frame, timestamp in enumerate([None, None, 0.2, None]):
        tracker.update(shuffled(frame), image, timestamp)
        stamps.append(tracker.tracks.stamp)
    assert stamps == pytest.approx([0, 0.05, 0.2, 0.25])
    assert tracker.tracker.counts.frames_without_image == 0 < len(tracker.tracker.images.history.images)
    tracker.reset()
    assert not len(tracker.tracks)
    assert tracker.update(shuffled(0)).tracker_id.min() > 3


def test_wrong_input_is_named():
    tracker, result = Tracker(), result_of(shuffled(0))
    for wrong, said in [
        ([[1, 2, 3, 4]], "scores are missing"),
        ([result, result], "2 images"),
        (Results(**vars(result) | {"boxes": None}), "has no boxes"),
    ]:
        with pytest.raises(ValueError, match=said):
            tracker.update(0.0, wrong)
    with pytest.raises(ValueError, match="at least 3 detections"):
        tracker.update(0.0, result).ids_for(shuffled(0)[:2])
    with pytest.raises(ValueError, match="frame_rate"):
        DetectionsTracker(frame_rate=0)


def test_rows_masks_and_tables_agree_with_the_arrays():
    tracks = Tracker().update(2.0, walkers.boxes_at(0), [0.9, 0.8, 0.95], ["a", "b", "a"])
    assert [(one.stamp, one.id, one.label) for one in tracks] == list(
        zip([2.0] * 3, tracks.ids, tracks.classes, strict=True)
    )
    assert tracks[-1].box.tolist() == tracks.boxes[-1].tolist()
    for rows in (tracks.classes == "a", [2, 0], slice(1, None), [], np.zeros(3, bool)):
        picked = tracks[rows]
        expected = tracks.to_dataframe().iloc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(picked.to_dataframe(), expected, check_dtype=False)
        assert not picked.boxes.flags.writeable
    table = tracks.to_dataframe()
    assert table[["x1", "y1", "x2", "y2"]].to_numpy().tolist() == tracks.boxes.tolist()
    assert {"stamp", "id", "class", "score", "vx1", "existence"} < set(table)
    table.loc[0, "x1"] = -5.0
    assert tracks.boxes[0, 0] != -5


@pytest.mark.parametrize(
    ("rows", "error"), [("ids", TypeError), ([True], IndexError), (3, IndexError), ((0, 1), TypeError)]
)
def test_a_wrong_index_is_refused(rows, error):
    with pytest.raises(error):
        Tracker().update(2.0, walkers.boxes_at(0), [0.9] * 3)[rows]
